"""Sentence boundaries in raw or tokenised text, and which sentences lie in a longer quotation.

A "stop" is any mark that can end a sentence. `full_stops` finds those that do not, `lines` reads
the line breaks, and `passages` cuts what has neither.
"""

from dataclasses import dataclass

import numpy as np
import regex

from ray_summ.arrays import Bools, Ints, next_marked, owners, sums
from ray_summ.text.characters import DIGIT, IDEOGRAPH, LETTER
from ray_summ.text.full_stops import inner_stops
from ray_summ.text.lines import Lines, list_numbers
from ray_summ.text.markup import Kind
from ray_summ.text.passages import cut_passages
from ray_summ.text.punctuation import CLOSERS, STOPS, decorations
from ray_summ.text.quotations import QUOTES, find_quotations
from ray_summ.text.stop_words import STOP_WORDS
from ray_summ.text.tokens import NEW_LINE, NEW_PARAGRAPH, SPACED, TOUCHING, Tokens

_HIRAGANA = (0x3041, 0x3096)
# On each side of a stop that has lost its space. Neither is part of a path or of code.
_LAST_WORD = regex.compile(r"""(?r)(?<![^\s"“‘(])[\p{L}\p{N}$£€][\p{L}\p{N},'’%-]+["”’)]?$""")
_FIRST_WORD = regex.compile(r"""\p{Lu}[\p{Ll}'’-]*[,.!?]?(?:\s|$)""")


@dataclass(frozen=True)
class Sentences:
    sentence_tokens: Ints
    """(sentences + 1,) bounds: the tokens of each sentence."""
    in_quotes: Bools
    """Whether the token lies in a quotation or is one of its marks."""
    ends_quoted: Bools
    """(sentences,) whether the sentence leaves a quotation open."""
    quoted: Bools
    """(sentences,) whether the sentence starts or ends inside a quotation."""
    passages: Bools
    """(sentences,) whether it was cut from unpunctuated text, and both its ends are likely."""
    broken: Bools
    """(sentences,) whether it was cut from such text only for its length."""


def split(tokens: Tokens, block_kinds: Ints) -> Sentences:
    """`block_kinds` has each token's. A blank line that is a wrap becomes NEW_LINE in `gaps`."""
    if not len(tokens.ids):
        return Sentences(np.zeros(1, np.int64), *np.zeros((5, 0), bool))
    # Padded, so that every token has a next one.
    gaps = np.append(tokens.gaps, NEW_PARAGRAPH)
    lower = np.append(tokens.where(str.islower) & ~tokens.capital, False)
    small = lower & np.append(tokens.cased(), False)
    stops = tokens.among(STOPS)
    ends = _sentence_stops(tokens, stops, gaps)
    items, item_marks = list_numbers(tokens, gaps, ends)
    ends[item_marks] = False
    small &= np.append(_capitalises(tokens, ends, gaps, small), False)

    lines = Lines(tokens, gaps, lower)
    wraps = lines.blank_wraps(small)
    wraps = wraps[np.maximum(block_kinds[wraps - 1], block_kinds[wraps]) == Kind.PARAGRAPH]
    gaps[wraps] = tokens.gaps[wraps] = NEW_LINE
    opens, closes, inside = find_quotations(tokens, ends, gaps, lines.labelled)
    inside |= block_kinds == Kind.QUOTATION

    begins = lines.sentence_starts(small)
    begins[_after_stops(tokens, stops, ends, gaps, small, (opens, closes, inside))] = True
    after_stop = stops[items - 1] & tokens.capital[item_marks + 1]
    begins[items[after_stop | (gaps[items] >= NEW_LINE)]] = True
    bounds, passages, broken = cut_passages(tokens, np.flatnonzero(begins), ends)
    first, last = bounds[:-1], bounds[1:] - 1
    ends_quoted = inside[last] & ~closes[last]
    return Sentences(
        bounds, inside, ends_quoted, ends_quoted | (inside[first] & ~opens[first]), passages, broken
    )


def _sentence_stops(tokens: Tokens, stops: Bools, gaps: Ints) -> Bools:
    """The stops, less those of abbreviations, of a line's number and of mid-sentence ellipses."""
    ends = stops.copy()
    ends[inner_stops(tokens, gaps)] = False
    dots = np.flatnonzero(tokens.among({"."}))
    numbered = (tokens.kinds[dots - 1] == DIGIT) & (gaps[dots - 1] >= NEW_LINE)
    ends[dots[numbered & (gaps[dots] == TOUCHING)]] = False
    triples = dots[:-2][(dots[2:] - dots[:-2] == 2) & (gaps[dots[2:]] == SPACED)]  # ". . ."
    ellipses = np.concatenate([np.flatnonzero(tokens.among({"…"})), triples + 2])
    ends[ellipses] = (np.append(tokens.capital, False) & (gaps < NEW_PARAGRAPH))[ellipses + 1]
    ends[triples] = ends[triples + 1] = False
    return ends


def _capitalises(tokens: Tokens, ends: Bools, gaps: Ints, small: Bools) -> Bools:
    """The tokens of the texts whose writer opens most sentences with a capital."""
    at = np.flatnonzero(ends & (gaps[:-1] == TOUCHING) & (gaps[1:] == SPACED)) + 1
    at = at[tokens.kinds[at - 2] == LETTER]
    bounds = np.searchsorted(at, tokens.text_tokens)
    careless = sums(small[at], bounds) > sums(tokens.capital[at], bounds) + 1
    return ~careless[owners(tokens.text_tokens)]


def _after_stops(
    tokens: Tokens,
    stops: Bools,
    ends: Bools,
    gaps: Ints,
    small: Bools,
    quotations: tuple[Bools, Bools, Bools],
) -> Ints:
    """The tokens that open a sentence because another has ended at its stop."""
    opens, closes, _ = quotations
    touching = tokens.gaps == TOUCHING
    # A sentence keeps the closing marks and the emoji that follow its stop.
    trails = tokens.among(CLOSERS - QUOTES - {"*", "_"}) | closes | decorations(tokens)
    trails |= (stops | (tokens.among(CLOSERS) & ~opens)) & touching
    at = np.flatnonzero(ends)
    after = next_marked(~trails | (tokens.gaps >= NEW_LINE), at + 1)

    def followed_by(*forms: str) -> Bools:
        return np.append(tokens.among(forms), False)[after]

    # '"Why?" she asked' goes on, and so does '"Why?", she asked'.
    dashed = followed_by("—") & (gaps.take(after + 1, mode="clip") < NEW_LINE)
    goes_on = (small[after + dashed] & touching[at]) | followed_by(",", ";", ":")
    spaced = (gaps[after] > TOUCHING) & ~goes_on
    parted = spaced | _needs_no_space(tokens, at) | _glued(tokens, at, after, gaps)
    return after[parted & ~_in_japanese_quotation(tokens, at, after, quotations)]


def _needs_no_space(tokens: Tokens, at: Ints) -> Bools:
    """The stops of other scripts, and any beside an ideograph."""
    following = np.append((tokens.kinds == IDEOGRAPH) & (tokens.gaps < NEW_LINE), False)[at + 1]
    preceding = (tokens.kinds[at - 1] == IDEOGRAPH) & (tokens.gaps[at] < NEW_LINE)
    return preceding | following | ~tokens.among({".", "!", "?", "…"})[at]


def _in_japanese_quotation(
    tokens: Tokens, at: Ints, after: Ints, quotations: tuple[Bools, Bools, Bools]
) -> Bools:
    """Stops between 「 and 」, unless they end the quotation and no particle goes on from it."""
    opens, closes, inside = quotations
    closing = next_marked(closes | opens | ~inside, at)
    cornered = inside[at] & np.isin(
        tokens.characters.take(closing, mode="clip"), list(map(ord, "」』"))
    )
    following = tokens.characters.take(after, mode="clip")
    particle = (following >= _HIRAGANA[0]) & (following <= _HIRAGANA[1])
    return cornered & ((closing >= after) | particle)


def _glued(tokens: Tokens, at: Ints, after: Ints, gaps: Ints) -> Bools:
    """Stops that have lost their space, as in "the bridge.Work starts", but not "torch.Tensor"."""
    glued = (gaps[after] == TOUCHING) & tokens.capital.take(after, mode="clip")
    if not glued.any():
        return glued
    for index in np.flatnonzero(glued).tolist():
        text = tokens.texts[int(tokens.texts_at(at[index]))]
        glued[index] = _lies_between_words(text, *tokens.starts[[at[index], after[index]]])
    usual = tokens.among(STOP_WORDS).take(after, mode="clip") | ~tokens.among({"."})[at]
    bounds = np.searchsorted(at, tokens.text_tokens)
    habit = sums(glued, bounds) > np.maximum(sums(gaps[after] == SPACED, bounds), 1)
    return glued & (usual | habit[owners(bounds)])


def _lies_between_words(text: str, start: int, end: int) -> bool:
    return bool(_LAST_WORD.search(text, max(start - 40, 0), start) and _FIRST_WORD.match(text, end))
