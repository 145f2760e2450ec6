"""From a page's words to its lines. Distances are in points, or in ems of the font at hand."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple
from unicodedata import bidirectional

from ray_summ.storage.inputs import typeset
from ray_summ.storage.inputs.pdf.gutters import in_reading_order
from ray_summ.storage.inputs.pdf.words import HYPHEN, Word

_SAME_LINE_EMS = 0.6
_RAISED_EMS = 0.15
_SPACE_EMS = 0.15
_CELL_GAP_EMS = 2.0
"""Wider than any space in a justified line."""
_BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·➢➤►✓\ue000-\uf8ff\ufffd]\s+(?=\S)")


class Line(NamedTuple):
    text: str
    """A tab stands for a wide gap, as between a table's cells."""
    left: float
    right: float
    y: float
    size: float
    first_width: float
    """Of its first word."""
    has_bullet: bool


class Page(NamedTuple):
    top: float
    bottom: float
    lines: list[Line]


def page_of(top: float, bottom: float, found: list[tuple]) -> Page:
    words = list(map(Word._make, found))
    if 2 * sum(bidirectional(word.text[0]) in ("R", "AL") for word in words) > len(words):
        words = [word._replace(left=-word.right, right=-word.left) for word in words]
    return Page(top, bottom, list(map(_line, in_reading_order(list(_grouped(words))))))


def usual_size(texts: Iterable[Word | Line]) -> float:
    """That of most of the characters."""
    lengths: Counter[float] = Counter()
    for each in texts:
        lengths[round(each.size, 1)] += len(each.text)
    return max(lengths, key=lengths.__getitem__, default=0) or 1.0


def _grouped(words: list[Word]) -> Iterator[list[Word]]:
    line: list[Word] = []
    for word in words:
        if line and abs(word.y - line[-1].y) > _SAME_LINE_EMS * max(word.size, line[-1].size):
            yield line
            line = []
        line.append(word)
    if line:
        yield line


def _line(words: list[Word]) -> Line:
    size = usual_size(words)
    y = min(words, key=lambda word: abs(word.size - size)).y
    parts = [_text(words[0], y, size)]
    for before, word in pairwise(words):
        parts += [_between(before, word, size), _text(word, y, size)]
    text = "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    bullet = _BULLET.match(text)
    text = typeset.without_note_marks(text[bullet.end() :] if bullet else text)
    first = words[0]
    for word in words[1:]:
        if word.is_spaced:
            break
        first = word
    left, right = min(word.left for word in words), max(word.right for word in words)
    return Line(text, left, right, y, size, first.right - words[0].left, bool(bullet))


def _text(word: Word, y: float, size: float) -> str:
    is_raised = word.size < size and y - word.y > _RAISED_EMS * size
    return typeset.raised(word.text) if is_raised else word.text.replace(HYPHEN, "-")


def _between(before: Word, word: Word, size: float) -> str:
    gap = max(word.left - before.right, before.left - word.right) / size
    if gap > _CELL_GAP_EMS:
        return "\t"
    # PDFium may put a line break beside a superscript.
    is_shifted = abs(word.y - before.y) > _RAISED_EMS * size
    return " " * (gap > _SPACE_EMS if is_shifted else word.is_spaced)
