"""Proposes cuts from punctuation and word lists, with no parser: asides and trailing clauses.

The default method uses these. The rules are cautious: a missed cut costs a little ROUGE, and a
wrong one makes the summary false.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from ray_summ.grounding.legal_cuts import GUARDS, cut_points
from ray_summ.text import english
from ray_summ.text.punctuation import BULLETS
from ray_summ.text.tokens import words

Range = tuple[int, int]

# A trailing clause goes only where the selector gives the sentence this probability of ending.
_MIN_STOP_AT_COMMA, _MIN_STOP_IN_CLAUSE = 0.01, 0.02
_LEAST_KEPT, _LEAST_DROPPED = 6, 4

_ASIDE_OPENERS = english.RELATIVES | english.ARTICLES | words("aged from of pictured formerly")
_TAIL_OPENERS = english.RELATIVES | words(
    "where with including after following despite amid as and a an ahead"
)
_AGENCIES = words("cnn reuters ap afp")
_CONTRASTS = words("but although though while whilst whereas")
_BARE_TAIL_OPENERS = words(
    "after following despite amid while when during because ahead and but as"
)
_TAIL_MARKS = _BARE_TAIL_OPENERS | {",", ";"}
_SEPARATORS = words(", ; : - —")
_NOT_GERUNDS = words(
    "according during nothing something anything everything morning evening king spring thing "
    "including beijing"
)
# In a rule, as in "The tenant may sublet, with the owner's consent", a tail is a condition.
_RULE_MODALS = words("may must shall should")
_RETRACTIONS = words("proved turned false untrue wrong retracted overturned quashed withdrawn")
_OCCASIONS = words("time times point period era age stage occasion occasions")
_NAMING = words("voted named elected appointed crowned declared considered rated ranked hailed")
_PRONOUNS = words("he she it they")
_CLAUSE_OPENERS = english.RELATIVES | english.SUBORDINATORS | words("that where and but with")

# With no parse to show what a word does, any word that could report, except or compare counts.
_GUARDS = GUARDS.extended(
    protected=english.REPORTING | words("or other save apart"),
    limiting=english.MODALS | english.COMPARISONS,
)


@dataclass(frozen=True)
class Sentence:
    """Lists have one entry a token."""

    tokens: Sequence[str]
    quoted: Sequence[bool]
    """The token lies in a quotation or is one of its marks."""
    spaced: Sequence[bool]
    capital: Sequence[bool]
    could_stop: Sequence[float]
    stop: int
    """Where the closing punctuation starts."""


@dataclass(frozen=True)
class Cuts:
    asides: list[Range]
    """Brackets, and phrases between commas or dashes. Any of them may go."""
    tails: list[Range]
    """Trailing clauses. They overlap, so only one of them may go."""


def skip_opener(sentence: Sentence, near_top: bool) -> int:
    """Where the sentence starts once it has lost a dateline, a bullet or a connective."""
    tokens = sentence.tokens
    start = _dateline(sentence) if near_top else 0
    if tokens[start] in BULLETS and sentence.spaced[start + 1]:
        start += 1
    first, second, third = [*tokens[start : start + 3], "", "", ""][:3]
    if (first, second, third) == ("in", "addition", ","):
        return start + 3
    if second == "," and (first in english.CONNECTIVES or first in english.CONJUNCTIONS):
        # In "But, he said, it failed" the comma is one of a pair.
        return start + 2 * (first in english.CONNECTIVES)
    if first in english.CONJUNCTIONS or first in ("meanwhile", "yet"):
        return start + (second not in ("for", "another", "again", "yet"))
    return start


def _dateline(sentence: Sentence) -> int:
    """The length of "LONDON, England (Reuters) -", "Boston (CNN)" or the like; else 0."""
    tokens = sentence.tokens[: min(14, sentence.stop - 4)]
    if "prnewswire" in tokens and "—" in tokens:
        return tokens.index("—") + 1
    if ")" in tokens and "(" in tokens:
        left, right = tokens.index("("), tokens.index(")")
        dashed = sentence.tokens[right + 1] in ("—", "-")
        place = not any(map(english.may_be_finite, tokens[:left]))
        if (
            1 < right - left <= 5
            and place
            and (dashed or left == 0 or tokens[left + 1] in _AGENCIES)
        ):
            return right + 1 + dashed
    return 0


def find_cuts(sentence: Sentence, start: int) -> Cuts:
    """The cuts that lie after `start`."""
    tokens = sentence.tokens
    brackets = list(_brackets(sentence, start))
    enclosed = list(sentence.quoted)
    for left, right in brackets:
        enclosed[left:right] = [True] * (right - left)
    points = cut_points(enclosed, start, sentence.stop)
    commas = [at for at in points if tokens[at] == ","]
    dashes = [at for at in points if tokens[at] in ("—", "-") and _is_dash(sentence, at)]

    asides = [span for span in brackets if _is_parenthetical(sentence, *span)]
    set_off = []
    if len(dashes) == 2:
        left, right = dashes
        if tokens[left + 1] not in ("and", "but") and _GUARDS.may_drop(tokens[left:right]):
            set_off.append((left, right + 1))
    elif commas and not dashes:
        set_off.extend(_after_subject(sentence, start, commas))
    if set_off:
        left, right = set_off[0]
        asides = sorted([*(span for span in asides if not left < span[0] < right), *set_off])
        points = [at for at in points if not left <= at < right]
    tails = _tails(sentence, points, commas, dashes) if set_off or len(dashes) < 2 else ()
    return Cuts(asides, list(tails))


def _brackets(sentence: Sentence, start: int) -> Iterator[Range]:
    if "(" not in sentence.tokens:
        return
    depth = left = 0
    for at in range(start, sentence.stop):
        if sentence.tokens[at] == "(":
            left, depth = left if depth else at, depth + 1
        elif sentence.tokens[at] == ")" and depth:
            depth -= 1
            if not depth:
                yield left, at + 1


def _is_parenthetical(sentence: Sentence, left: int, right: int) -> bool:
    """Not an argument as in f(x), a list's "(ii)", or an abbreviation that is used later."""
    inner = sentence.tokens[left + 1 : right - 1]
    label = len(inner) == 1 and len(inner[0]) <= 3 and not inner[0].isdecimal()
    label |= len(inner) == 1 and (len(inner[0]) == 1 or sentence.capital[left + 1])
    attached = left == 0 or not sentence.spaced[left] or sentence.quoted[left]
    return not (label or attached) and _GUARDS.may_drop(inner)


def _is_dash(sentence: Sentence, at: int) -> bool:
    tokens = sentence.tokens
    if tokens[at - 1][0].isdecimal() and tokens[at + 1][0].isdecimal():
        return False
    if tokens[at] == "—":
        return sentence.spaced[at] or not (sentence.capital[at - 1] and sentence.capital[at + 1])
    # In tokenised text, whose stops are spaced, hyphens are spaced too.
    return sentence.spaced[at] and sentence.spaced[at + 1] and not sentence.spaced[sentence.stop]


def _after_subject(sentence: Sentence, start: int, commas: list[int]) -> Iterator[Range]:
    """In "Ana Silva, 34, who lives in Leeds, was hurt", all from the first comma to the last."""
    tokens, left = sentence.tokens, commas[0]
    subject, opener = tokens[start:left], tokens[left + 1]
    if not subject or subject[0] in english.SUBORDINATORS or subject[0] in english.PREPOSITIONS:
        return
    if subject[0].endswith(("ing", "ly")) or any(sentence.quoted[start:left]):
        return
    if any(map(english.may_be_finite, subject)) or subject[-1] in english.CALENDAR:
        return
    if opener not in _ASIDE_OPENERS and not (opener.isdecimal() and len(opener) <= 2):
        return
    verbs = [at for at in commas[1:] if english.may_be_finite(tokens[at + 1])]
    if len(verbs) != 1 or tokens[verbs[0] + 2] == "by":
        return
    right = verbs[0]
    # In "Prices, the bank said, will rise" the aside is the claim's source.
    own_clause = opener in english.RELATIVES and tokens[right - 1] not in english.REPORTING
    listed = any(tokens[at + 1] in ("and", "or") for at in commas if left <= at < right)
    if not listed and (own_clause or _GUARDS.may_drop(tokens[left:right])):
        yield left, right + 1


def _tails(
    sentence: Sentence, points: list[int], commas: list[int], dashes: list[int]
) -> Iterator[Range]:
    """Trailing clauses. `points` are the main clause's tokens at which a cut may start."""
    tokens = sentence.tokens
    if sentence.quoted[sentence.stop]:
        return
    end = _attribution(sentence, commas)
    for count, at in enumerate(points):
        token = tokens[at]
        if token not in _TAIL_MARKS and at not in dashes:
            continue
        if count < _LEAST_KEPT or at > end - _LEAST_DROPPED:
            continue
        if sentence.could_stop[at - 1] < _MIN_STOP_AT_COMMA or tokens[at - 1] in _SEPARATORS:
            continue
        kept, tail = [tokens[point] for point in points[:count]], tokens[at:end]
        if not _is_clause(kept) or not english.CONDITIONS.isdisjoint([*kept[1:], *tail]):
            continue
        if ";" in kept and ";" in tail:  # The middle of a list.
            continue
        if token == ",":
            detaches = _detaches_at_comma(kept, tail)
        elif token in _BARE_TAIL_OPENERS:
            sure = sentence.could_stop[at - 1] >= _MIN_STOP_IN_CLAUSE
            detaches = sure and _detaches_in_clause(kept, tail)
        else:
            # A capital after a dash may go on with a title.
            detaches = ":" not in kept and not sentence.capital[at + 1] and _keeps_claim(kept, tail)
        # An unrecognised "..., officials have long suspected" must not go with the tail.
        if detaches and not (end == sentence.stop and _ends_on_attribution(tail)):
            yield at, end


def _attribution(sentence: Sentence, commas: list[int]) -> int:
    """Where a closing ", police said" or ", according to ..." starts; else where the stop does."""
    tokens = sentence.tokens
    for comma, end in zip(commas, [*commas[1:], sentence.stop], strict=False):
        part = tokens[comma + 1 : end]
        if english.REPORTING.isdisjoint(part) or part[0] in _CLAUSE_OPENERS:
            continue
        if part[0] in english.REPORTING and tuple(part[1:2]) == ("to",):  # ..., said to be large
            continue
        if any(map(english.may_be_finite, tokens[:comma])) or part[0] == "according":
            return comma
    return sentence.stop


def _ends_on_attribution(tail: Sequence[str]) -> bool:
    return "according" in tail or not english.REPORTING.isdisjoint(tail[-3:])


def _is_clause(kept: list[str]) -> bool:
    """Whether the words hold a main verb, and no first half of a pair such as "not only"."""
    if kept[0] in english.SUBORDINATORS or kept[0].endswith("ing"):
        if "," not in kept:
            return False
        kept = kept[kept.index(",") + 1 :]
    verbs = sum(map(english.may_be_finite, kept))
    paired = "either" in kept or "between" in kept[-5:] or ("not" in kept and "only" in kept)
    return verbs > sum(word in english.RELATIVES for word in kept) and not paired


def _keeps_claim(kept: list[str], tail: Sequence[str]) -> bool:
    """Whether a tail that may contradict what came before, as one after "but" may, does not."""
    doubtful = (english.EXPECTATIONS, english.MODALS, english.NEGATIONS)
    reversing = (english.NEGATIONS, english.REVERSALS, {"only"})
    if not (english.REPORTING.isdisjoint(kept) or english.REPORTING.isdisjoint(tail)):
        return False  # One side of a dispute would be left.
    if tail[1] == "and" and "but" in kept:  # "in all towns but Leeds - and there from May"
        return False
    return all(group.isdisjoint(kept) for group in doubtful) and all(
        group.isdisjoint(tail) for group in reversing
    )


def _detaches_at_comma(kept: list[str], tail: Sequence[str]) -> bool:
    opener = tail[1]
    if ":" in kept:  # What follows a colon may be a list.
        return False
    if "," in tail[1:] and not _NAMING.isdisjoint(kept):  # "voted it, a fable, the winner"
        return False
    if opener in _CONTRASTS:
        return _keeps_claim(kept, tail)
    if "with" in kept and kept[kept.index("with") - 1] == ",":  # Its predicate may be in the tail.
        return False
    if opener in english.RELATIVES:
        return _RETRACTIONS.isdisjoint(tail)
    if not _RULE_MODALS.isdisjoint(kept) and opener in ("with", "where", "after", "following"):
        return False
    if opener in ("and", "a", "an") and "," in kept[-8:]:  # The rest of a list.
        return False
    if opener in ("a", "an") and _has_own_verb(tail):  # "..., but come August, a runner was left."
        return False
    gerund = opener.endswith("ing") and opener not in _NOT_GERUNDS
    return (gerund or opener in _TAIL_OPENERS) and tuple(tail[1:3]) != ("as", "long")


def _has_own_verb(tail: Sequence[str]) -> bool:
    """Whether it is a clause, and not a noun phrase that may hold one."""
    own = takewhile(lambda word: word not in _CLAUSE_OPENERS, tail)
    return any(word in english.AUXILIARIES or word in english.MODALS for word in own)


def _detaches_in_clause(kept: list[str], tail: Sequence[str]) -> bool:
    """With no comma, only a circumstance of a plain past event or a second predicate can go."""
    opener, following = tail[0], tail[1]
    if _GUARDS.limits_claim(kept) or kept[-1] in english.TIME_UNITS:
        return False
    if opener == "ahead" and following != "of":  # "..., leaving them 2-1 ahead at the break."
        return False
    if opener == "when" and kept[-1] in _OCCASIONS:
        return False
    if opener == "and":
        return english.may_be_finite(following) and "," not in kept[-4:] and "both" not in kept
    if opener == "but":  # Not the "but" that means "except".
        clause = english.may_be_finite(following) or following in _PRONOUNS
        return clause and _keeps_claim(kept, tail)
    if opener == "as" and (following not in _PRONOUNS or "as" in kept):
        return False
    if opener == "despite":
        return True
    last_verb = next(word for word in reversed(kept) if english.may_be_finite(word))
    present = not {"is", "are", "be"}.isdisjoint(kept)
    return english.is_past(last_verb) and not present
