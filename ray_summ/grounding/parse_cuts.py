"""Proposes cuts from a dependency parse, for `compress` and `extract-compress`.

Clarke and Lapata (2008) list the dependencies that must stay, and let any other word go. That turns
"a former minister" into "a minister". Here every word stays, except in the few patterns below, in
whose examples square brackets mark the cut. Labels and tags are those of spaCy's English models.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ray_summ.grounding.legal_cuts import GUARDS, cut_points
from ray_summ.text import english
from ray_summ.text.tokens import words

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

# spaCy leaves the apostrophe of "n’t" as it is. The rest mark a condition on a figure or a claim.
_QUALIFIERS = words("n’t excludes subject conditional otherwise least adjusted compared measured")
_GUARDS = GUARDS.extended(
    protected=_QUALIFIERS
    | words("likely unconfirmed rumoured rumored citing quoting claiming saying"),
    limiting=_QUALIFIERS
    | words("all each any few little enough respectively both or same stopped"),
)
# Modals, superlatives and comparatives limit a claim too.
_LIMITING_TAGS = words("MD JJS RBS JJR RBR")

_ASSERTING = words("said says added told announced reported confirmed revealed")
_RELATIVES = english.RELATIVES | {"where"}
_OPENERS = words("however meanwhile moreover furthermore nevertheless nonetheless indeed also")
_FILLERS = words("also very really actually extremely hugely indeed")
_EVALUATIVE_ADJECTIVES = words(
    "huge massive famous stunning dramatic brilliant superb impressive prestigious spectacular "
    "thrilling magnificent stylish lavish hefty whopping"
)
_CIRCUMSTANCES = words("after following despite amid because while although")
_DAYS = english.WEEKDAYS | {"yesterday"}
# These say little without their circumstance: "The move came after ...".
_LIGHT_VERBS = words(
    "was were been came come happened occurred went gone named looked began begun started made "
    "followed took taken arose emerged sought modelled modeled got did done"
)
_PAIRS = (('"“”', '"“”'), ("'‘’`", "'‘’`"), ("«", "»"), ("([{", ")]}"))
_DASHES = words("- -- – —")


def find_cuts(sentence: Doc) -> list[range]:
    """Runs of tokens, each with its own commas, nested or apart. Any set of them can go."""
    roots = [token for token in sentence if token.dep_ == "ROOT"]
    depths = _depths(sentence)
    stop = next((t for t in reversed(sentence) if t.text not in "\"”'’)"), sentence[0])
    if len(roots) > 1 or not _is_clause(roots[0]) or stop.text != "." or depths[-1]:
        return []
    found = [*_opener(sentence), *_brackets(sentence), *_dashes(sentence)]
    limited = _GUARDS.limits_claim(token.lower_ for token in sentence)
    plain = not (limited or any(token.tag_ in _LIMITING_TAGS for token in sentence))
    for token in sentence:
        found += _aside(token)
        found += _trailing(token, plain)
        if plain:
            found += _modifier(token)
    points = set(cut_points(depths, 0, stop.i + 1))
    cuts: list[range] = []
    for cut in sorted(dict.fromkeys(found), key=len, reverse=True):
        outside = cut.start in points and cut.stop in points
        if outside and _detaches(sentence, cut) and not any(_cross(cut, other) for other in cuts):
            cuts.append(cut)
    return cuts


def _opener(sentence: Doc) -> Iterator[range]:
    """[However,] prices fell."""
    first, second = sentence[0].lower_, sentence[1].lower_
    if first in _OPENERS and second == ",":
        yield range(2)
    elif first in ("but", "and") and second.isalpha() and second != "for":
        yield range(1)


def _brackets(sentence: Doc) -> Iterator[range]:
    """It cost £5m [($9m)]."""
    opening = [token.i for token in sentence if token.text == "("]
    closing = [token.i for token in sentence if token.text == ")"]
    for start, end in zip(opening, closing, strict=False):
        inside = sentence[start + 1 : end].text
        if start < 5 or not _is_noun(sentence[start - 1]):  # A dateline may end there.
            continue
        notation = len(inside) < 2 or set(inside) & set("=+<>^*\\") or inside[:-1].isupper()
        # "(before tax)" and "(gross)" are conditions; "($9m)" only restates.
        condition = sentence[start + 1].tag_ in ("IN", "TO", "VBN", "RB") or (
            _has_number(sentence[start - 3 : start]) and not _has_number(sentence[start:end])
        )
        if not notation and not condition:
            yield range(start, end + 1)


def _dashes(sentence: Doc) -> Iterator[range]:
    """The firm [- Europe's largest -] was sold."""
    dashes = [t.i for t in sentence[1:-1] if t.text in _DASHES and t.whitespace_]
    tokenised = bool(sentence[-2].whitespace_)  # There, every hyphen looks like a dash.
    if len(dashes) == 2 and not any(
        (tokenised and sentence[at].text == "-") or sentence[at + 1].like_num for at in dashes
    ):
        yield range(dashes[0], dashes[1] + 1)


def _aside(token: Token) -> Iterator[range]:
    """Lee[, who is 45,] left. The cut takes all that follows the noun, as asides share commas."""
    noun, sentence = token.head, token.doc
    if not (token.i > noun.i and _is_noun(noun) and _after_comma(token)):
        return
    opening = sentence[token.left_edge.i : token.left_edge.i + 3]
    if not (
        (token.dep_ == "relcl" and any(word.lower_ in _RELATIVES for word in opening))
        or (token.dep_ == "acl" and token.tag_ == "VBN")
        or (
            token.dep_ == "prep"
            and token.lower_ == "including"
            and not _has_number(noun.lefts)
            and not noun.like_num
        )
        # Two names are as likely one title, or a list.
        or (token.dep_ == "appos" and not (_is_name(token) and _is_name(noun)))
    ):
        return
    named = [word for word in noun.subtree if word == noun or word.dep_ == "appos"]
    if any(child.dep_ in ("cc", "conj") for word in named for child in word.rights):
        return
    if noun.dep_ == "conj" or any(_after_comma(w) for w in noun.rights if w.i < token.i):
        return
    start, end = token.left_edge.i - 1, _end(noun)
    # The parser may let an aside run on: "rose from 5, a low, to 9", "found Lee, 44, dead".
    resumes = [sentence[at + 1] for at in range(start + 1, end) if sentence[at].text == ","]
    if any(w.tag_ in ("JJ", "RB", "IN", "TO") and w.lower_ not in ("of", "from") for w in resumes):
        return
    if sentence[end].text == ".":
        yield range(start, end)
    elif sentence[end].text == "," and end + 1 < len(sentence):
        yield from (range(start, end + owned) for owned in _owns_comma(noun, end))


def _owns_comma(noun: Token, comma: int) -> Iterator[bool]:
    """Whether the comma after the noun's aside is there for the aside alone; nothing, in doubt."""
    phrases = [noun, *(word for word in noun.ancestors if _end(word) == comma)]
    widest, following = phrases[-1], noun.doc[comma + 1]
    if any(_after_comma(phrase) and phrase.i > phrase.head.i for phrase in phrases):
        yield False
    elif widest.i < widest.head.i:
        if widest.dep_ in ("nsubj", "nsubjpass"):
            # In "Prices fell in Ely, a town, said Lee", it can mistake the speaker.
            if following.lower_ not in _ASSERTING or not any(map(_is_finite, noun.doc[: noun.i])):
                yield True
        elif widest.dep_ in ("advcl", "prep", "ccomp"):
            yield False
    elif following.tag_ == "CC":
        yield False


def _trailing(token: Token, plain: bool) -> Iterator[range]:
    """Prices fell[, hurting farmers]. They fell [after the rain came][, and Lee left]."""
    verb, sentence = token.head, token.doc
    start, end = token.left_edge.i, _end(token)
    if token.i <= verb.i or not _is_asserted(verb) or not _ends_clause(verb, end):
        return
    opening, before = sentence[start], sentence[start - 1]
    past = plain and verb.tag_ in ("VBD", "VBN") and verb.lower_ not in _LIGHT_VERBS
    if token.dep_ == "advcl" and opening == token and token.tag_ == "VBG" and before.text == ",":
        yield range(start - 1, end)
    elif past and token.dep_ in ("advcl", "prep") and opening.lower_ in _CIRCUMSTANCES:
        # Not the end of "two days after" or "partly because", nor the condition "while using".
        modified = before.dep_ in ("npadvmod", "advmod", "cc") or before.tag_ == "RB"
        if not modified and (opening.lower_ != "while" or _is_clause(token)):
            yield range(start - (before.text == ","), end)
    elif past and token.dep_ == "conj" and before.lower_ == "and" and _is_finite(token):
        comma = sentence[start - 2].text == ","
        # In "rose 4% and fell 3% in May", and "bought and sold shares", the end belongs to both.
        shared = start - verb.i < 4 or _has_number(sentence[verb.i : start])
        if (comma or not shared) and len(verb.conjuncts) == 1:
            yield range(start - 1 - comma, end)


def _modifier(token: Token) -> Iterator[range]:
    """She [also] won a [stunning] victory [on Monday]."""
    head, sentence = token.head, token.doc
    start, end = token.left_edge.i, _end(token)
    if start == 0 or not sentence[start - 1].is_alpha or end == len(sentence):
        return
    before, after = sentence[start - 1].lower_, sentence[end].lower_
    if (token.dep_ == "advmod" and token.lower_ in _FILLERS and before != "the") or (
        token.dep_ == "amod" and token.lower_ in _EVALUATIVE_ADJECTIVES and before in ("a", "an")
    ):
        article = "an" if after[0] in "aeio" else "a" if after[0] not in "uh" else None
        if (
            end - start == 1
            and after.isalpha()
            and (before == article or before not in ("a", "an"))
        ):
            yield range(start, end)
    elif (
        token.dep_ in ("prep", "npadvmod")
        and sentence[end - 1].lower_ in _DAYS
        and sentence[start : end - 1].text in ("on", "")
        and head.tag_ == "VBD"
        and head.lower_ not in _LIGHT_VERBS
        and _is_asserted(head)
        and not head.conjuncts
        and any(child.dep_ in ("dobj", "ccomp") for child in head.children)
        # "Shares lost 4% on Monday" is not "Shares lost 4%".
        and (head.lower_ in _ASSERTING or not _has_number(sentence))
    ):
        yield range(start, end)


def _detaches(sentence: Doc, cut: range) -> bool:
    """Whether nothing that stays depends on the cut, and the words either side stay apart."""
    inside = sentence[cut.start : cut.stop]
    following = sentence[cut.stop]
    if not _GUARDS.may_drop(word.lower_ for word in inside):
        return False
    if any(word.dep_ == "ROOT" for word in inside):
        return False
    if any(word.head.i in cut and word.i not in cut and not word.is_punct for word in sentence):
        return False
    # In "The firm, run by Lee, said he had left", the cut holds the only one whom "he" can mean.
    if (
        any(map(_is_name, inside))
        and not (cut.start and _is_name(sentence[cut.start - 1]))
        and any(word.lower_ in ("he", "she", "him", "his", "her") for word in sentence[cut.stop :])
    ):
        return False
    opens = cut.start == 0 or inside[0].text == "," or sentence[cut.start - 1].whitespace_
    return bool(opens and (inside[-1].whitespace_ or following.text in ",.;:"))


def _depths(sentence: Doc) -> list[int]:
    """How many quotations and brackets are open before each token, and at the end."""
    closers: list[str] = []
    depths = [0]
    for token in sentence:
        mark = token.text if len(token) == 1 else {"``": '"', "''": '"'}.get(token.text, "word")
        if closers and mark in closers[-1]:
            closers.pop()
        elif token.tag_ != "POS":
            closers += [closing for opening, closing in _PAIRS if mark in opening]
        depths.append(len(closers))
    return depths


def _end(token: Token) -> int:
    """Where the token's phrase ends, less the commas and stops that the parser hung on it."""
    end = token.right_edge.i + 1
    while end - 1 > token.i and token.doc[end - 1].text in ",.":
        end -= 1
    return min(end, len(token.doc) - 1)


def _after_comma(token: Token) -> bool:
    start = token.left_edge.i
    return start > 0 and token.doc[start - 1].text == "," and not token.is_punct


def _ends_clause(verb: Token, end: int) -> bool:
    """At the sentence's stop, or before its closing ", he said"."""
    mark = verb.doc[end].text
    return mark == "." or (mark == "," and verb.head.i > end and _end(verb) == end)


def _is_clause(verb: Token) -> bool:
    subjects = ("nsubj", "nsubjpass", "expl")
    return verb.tag_.startswith("VB") and any(child.dep_ in subjects for child in verb.children)


def _is_asserted(verb: Token) -> bool:
    """The main verb, or that of what someone said; not of what someone denied or hoped."""
    said = verb.dep_ == "ccomp" and verb.head.dep_ == "ROOT" and verb.head.lower_ in _ASSERTING
    return _is_clause(verb) and (verb.dep_ == "ROOT" or said)


def _is_finite(verb: Token) -> bool:
    return (verb.is_lower and verb.tag_ in ("VBD", "VBN")) or verb.text in ("is", "are", "has")


def _has_number(tokens: Iterable[Token]) -> bool:
    return any(token.like_num or any(map(str.isdigit, token.text)) for token in tokens)


def _is_noun(token: Token) -> bool:
    return token.tag_.startswith(("NN", "CD"))


def _is_name(token: Token) -> bool:
    return token.tag_.startswith("NNP")


def _cross(short: range, long: range) -> bool:
    return (short[0] in long) != (short[-1] in long)
