"""Leaves out running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import pairwise

from ray_summ.storage.inputs.pdf.lines import Line, Page, usual_size
from ray_summ.storage.inputs.typeset import ends_sentence

_MARGIN = 0.2
"""The share of a page's height, at its top and bottom, in which they may lie."""
_OUTER_MARGIN = 0.1
_APART_EMS = 1.5
_MOST_ROWS = 4
_SMALL = 0.95
_NEAR_POINTS = 2
_DIGITS = re.compile(r"\d+")
_NUMBER_ALONE = re.compile(r"\W*(\d{1,4}(\W+\d{1,4})?|[ivx]{1,6})\W*")


class _Heights:
    """Counts of lines, by some key and by their height on the page."""

    def __init__(self, keyed: Iterable[tuple[Hashable, Line]]) -> None:
        self.counts = Counter((key, round(line.y)) for key, line in keyed)

    def near(self, key: Hashable, line: Line) -> int:
        offsets = range(-_NEAR_POINTS, _NEAR_POINTS + 1)
        return sum(self.counts[key, round(line.y) + offset] for offset in offsets)


def bodies(pages: list[Page]) -> list[list[Line]]:
    """Each page's lines, without those."""
    size = usual_size(line for page in pages for line in page.lines)
    edges = [{*_edge(page, page.top), *_edge(page, page.bottom)} for page in pages]
    texts = _Heights((_pattern(line, size), line) for edge in edges for line in edge)
    running = [
        {
            line
            for line in edge
            if texts.near(_pattern(line, size), line) > 1 or _is_furniture(line, page, number, size)
        }
        for number, (page, edge) in enumerate(zip(pages, edges, strict=True), 1)
    ]
    # Each page's lines at a height vote. So a section's name goes though it heads a single page,
    # and a paragraph's last line stays though it is the same as another's.
    votes = _Heights(
        ((line in found, line.size), line)
        for page, found in zip(pages, running, strict=True)
        for line in page.lines
    )

    def is_running(line: Line, found: set[Line]) -> bool:
        ayes, noes = (votes.near((vote, line.size), line) for vote in (True, False))
        return ayes >= noes if line in found else ayes > 2 * noes and not ends_sentence(line.text)

    return [
        [line for line in page.lines if not (line in edge and is_running(line, found))]
        for page, edge, found in zip(pages, edges, running, strict=True)
    ]


def _edge(page: Page, edge: float) -> list[Line]:
    """The few lines near that edge that stand apart from the rest of the page."""
    lines = sorted(page.lines, key=lambda line: abs(line.y - edge))
    found = rows = 0
    for count, (line, inner) in enumerate(pairwise([*lines, None]), 1):
        assert line
        if abs(line.y - edge) > _MARGIN * (page.bottom - page.top) or rows == _MOST_ROWS:
            break
        gap = abs(inner.y - line.y) if inner else page.bottom - page.top
        rows += gap > _NEAR_POINTS
        if gap > _APART_EMS * line.size:
            found = count
    return lines[:found]


def _pattern(line: Line, size: float) -> str:
    """Its text with any page number. Sentences and headings that differ in a figure do differ."""
    is_exact = ends_sentence(line.text) or _SMALL * line.size > size
    return line.text if is_exact else _DIGITS.sub("0", line.text)


def _is_furniture(line: Line, page: Page, number: int, size: float) -> bool:
    """By its looks alone, since a short document repeats nothing."""
    if ends_sentence(line.text):  # A footnote, or the last words of a paragraph.
        return False
    if _NUMBER_ALONE.fullmatch(line.text):
        return True
    distances = (abs(other.y - line.y) for other in page.lines)
    has_neighbour = any(_NEAR_POINTS < each <= _APART_EMS * line.size for each in distances)
    if _SMALL * line.size > size or has_neighbour:
        return False  # A title, or one line of several.
    outer = _OUTER_MARGIN * (page.bottom - page.top)
    if page.top + outer < line.y < page.bottom - outer:
        return False
    cells = line.text.split("\t")
    short = [cell for cell in (cells[0], cells[-1]) if len(cell.split()) <= 4]  # "Page 3 of 7"
    return line.size < _SMALL * size or str(number) in _DIGITS.findall(" ".join(short))
