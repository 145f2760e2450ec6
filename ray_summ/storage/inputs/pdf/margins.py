"""Leaves out running headers, footers and page numbers."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from ray_summ.storage.inputs.pdf.lines import Line, Page, usual_size
from ray_summ.storage.inputs.typeset import ends_sentence

_MARGIN = 0.16
"""The share of a page's height, at its top and bottom, in which they may lie."""
_OUTER_MARGIN = 0.1
_APART_EMS = 1.5
_MOST_ROWS = 4
_SMALL = 0.95
_NEAR_POINTS = 2
_DIGITS = re.compile(r"\d+")
_NUMBER_ALONE = re.compile(r"\W*(\d{1,4}(\W+\d{1,4})?|[ivx]{1,6})\W*")


def bodies(pages: list[Page]) -> list[list[Line]]:
    """Each page's lines, without those."""
    size = usual_size(line for page in pages for line in page.lines)
    edges = [[*_edge(page, page.top), *_edge(page, page.bottom)] for page in pages]
    places: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for edge in edges:
        for line in edge:
            places[_pattern(line)][round(line.y)] += 1

    def recurs(line: Line) -> bool:
        seen, y = places[_pattern(line)], round(line.y)
        return sum(seen[y + off] for off in range(-_NEAR_POINTS, _NEAR_POINTS + 1)) > 1

    def is_running(line: Line, page: Page, number: int) -> bool:
        if line.size * _SMALL > size and not recurs(line):
            return False  # A title.
        return recurs(line) or _numbers_page(line, number) or _is_small_print(line, page, size)

    kept = []
    for number, (page, edge) in enumerate(zip(pages, edges, strict=True), 1):
        running = {line for line in edge if is_running(line, page, number)}
        kept.append([line for line in page.lines if line not in running])
    return kept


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


def _pattern(line: Line) -> str:
    return _DIGITS.sub("0", line.text)


def _numbers_page(line: Line, number: int) -> bool:
    """A number alone, or the page's own in a cell of a few words, as in "Page 3 of 7"."""
    cells = line.text.split("\t")
    return bool(_NUMBER_ALONE.fullmatch(line.text)) or any(
        str(number) in _DIGITS.findall(cell) and len(cell.split()) <= 4 and not ends_sentence(cell)
        for cell in (cells[0], cells[-1])
    )


def _is_small_print(line: Line, page: Page, size: float) -> bool:
    """What a browser prints around a page, or a journal's name. A footnote is a sentence."""
    outer = _OUTER_MARGIN * (page.bottom - page.top)
    is_outside = not page.top + outer < line.y < page.bottom - outer
    return is_outside and line.size < _SMALL * size and not ends_sentence(line.text)
