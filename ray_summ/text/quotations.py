"""Which quotation marks open and which close.

Spacing tells in raw text. In tokenised text a straight mark has a space on both sides, and may be
an apostrophe too, so there the rest of its sentence decides.
"""

from typing import NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Ints
from ray_summ.text.characters import IDEOGRAPH
from ray_summ.text.tokens import NEW_LINE, NEW_PARAGRAPH, TOUCHING, Tokens, words

QUOTES = words("\" '")

_OPENS = {ord(mark): True for mark in "‘“„«「『`"} | {ord(mark): False for mark in "’”»」』"}
_SPEECH = words("i me my we our you your 'm 're 've 'll")
_ELIDED = words("cause cos cuz em til till tis twas kay bout n")
# Tokenised text has no paragraphs to end a quotation whose closing mark was missed.
_UNCLOSED_SENTENCES = 2


class _Open(NamedTuple):
    start: int
    limit: int
    """The end of its paragraph: news opens each paragraph of a long quotation anew."""
    if_unclosed: int


def find_quotations(
    tokens: Tokens, stops: Bools, gaps: Ints, labelled: Bools
) -> tuple[Bools, Bools, Bools]:
    """Which tokens open a quotation, close one, and lie in one (the marks included).

    `stops` marks those that end sentences, and `labelled` those that open a speaker's line. It and
    `gaps` have an entry after the last token too.
    """
    count = len(tokens.ids)
    opens, closes, inside = np.zeros((3, count), bool)
    marks = np.flatnonzero(tokens.among(QUOTES))
    paragraphs = np.flatnonzero((gaps == NEW_PARAGRAPH) | labelled)
    limits = paragraphs[np.searchsorted(paragraphs, marks, "right")]
    ends = np.append(np.flatnonzero(stops), count)
    sentence = np.searchsorted(ends, marks)
    sentence_ends = np.minimum(ends[sentence], limits)
    far_ends = np.minimum(ends.take(sentence + _UNCLOSED_SENTENCES - 1, mode="clip") + 1, limits)
    # Where lines are paragraphs, a stray apostrophe or mark must not swallow all those that follow.
    lines = np.append(np.flatnonzero(stops & (gaps[1:] >= NEW_LINE)) + 1, count)
    line_ends = np.minimum(lines[np.searchsorted(lines, marks, "right")], limits)
    limits = np.where(tokens.among({"'"})[marks], line_ends, limits)
    pending: dict[str, _Open] = {}

    def give_up(mark: str, at: int) -> None:
        if unclosed := pending.pop(mark, None):
            inside[unclosed.start : min(at, unclosed.if_unclosed)] = True

    free = gaps[marks] > TOUCHING, gaps[marks + 1] > TOUCHING
    columns = marks, tokens.ids[marks], limits, sentence_ends, far_ends, line_ends, *free
    for at, form, limit, end, far_end, line_end, *spacing in np.stack(columns, 1).tolist():
        free_before, free_after = spacing
        mark = tokens.forms[form]
        if mark in pending and pending[mark].limit <= at:
            give_up(mark, at)
        if free_before != free_after:
            opening = free_before and not (mark == "'" and _is_elision(tokens, at, limit))
        elif tokens.characters[at] in _OPENS:
            opening = _OPENS[tokens.characters[at]]
        elif free_before:
            opening = _opens_in_tokenised(tokens, stops, at, end, mark in pending)
        else:
            opening = mark not in pending and tokens.kinds[at + 1] >= IDEOGRAPH
        if opening:
            give_up(mark, at)
            opens[at], pending[mark] = True, _Open(at, limit, far_end if free_after else line_end)
        elif mark in pending:
            closes[at] = inside[pending.pop(mark).start : at + 1] = True
        else:
            closes[at] = free_before and free_after and gaps[at] < NEW_LINE and stops[at - 1]
    for mark in list(pending):
        give_up(mark, count)
    return opens, closes, inside


def _opens_in_tokenised(tokens: Tokens, stops: Bools, at: int, end: int, is_open: bool) -> bool:
    """`end` is where the next stop is."""
    if tokens.gaps[at] >= NEW_LINE:
        return True
    # Only a sentence's worth, or text with no stops would take quadratic time.
    previous, mark, *rest = tokens.forms_between(at - 1, min(end, at + 100))
    if stops[at - 1]:
        if mark in rest and rest[rest.index(mark) - 1] == ",":
            return True
        return not _SPEECH.isdisjoint(rest) if mark == "'" else not is_open
    if is_open or previous == ",":
        return previous == ":"
    possessive = mark == "'" and previous.endswith("s")
    return rest.count(mark) % 2 == 1 or not possessive


def _is_elision(tokens: Tokens, at: int, limit: int) -> bool:
    """The apostrophe of "'90s", or of "'em" unless the next few words close a quotation."""
    mark, *following = tokens.forms_between(at, min(at + 8, limit))
    decade = following[1:2] == ["s"] and following[0].isdecimal()
    elided = not _ELIDED.isdisjoint(following[:1]) and mark not in following
    return decade or elided
