"""From lines to paragraphs, which may run on over columns and pages.

A break where there is none would cut a sentence in two. So a line that goes on in lower case from
an unfinished sentence stays with it, whatever the layout suggests.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from unicodedata import east_asian_width

from ray_summ.storage.inputs.pdf.lines import Line, usual_size
from ray_summ.storage.inputs.pdf.words import STRUCK
from ray_summ.storage.inputs.typeset import ends_sentence

_SIZE_TOLERANCE = 0.04
_GAP = 1.15
"""Lines that are this many times as far apart as usual have space between them."""
_WIDEST_PITCH_EMS = 2.6
_INDENT_EMS = 0.7
_SLACK_EMS = 1.0
_LEAST_WIDTH_EMS = 8
_MOST_BETWEEN = 40
"""Paragraphs of footnotes, captions and tables that may interrupt a sentence."""
_HYPHENS = ("-", "\xad", "‐")
_STRUCK = re.compile(rf"\s?{STRUCK}[{STRUCK}\s]*(?=[\s.,;:]|$)|{STRUCK}[{STRUCK}\s]*")


@dataclass
class _Paragraph:
    lines: list[Line]
    column: int
    """Counts up at each new column or page."""
    right: float
    """Where its lines wrap."""


def of(pages: list[list[Line]]) -> list[str]:
    pitches = _pitches(pages)
    columns = [column for page in pages for column in _columns(page)]
    found = [
        paragraph
        for number, column in enumerate(columns)
        for paragraph in _paragraphs(column, number, pitches)
    ]
    body_size = usual_size(line for page in pages for line in page)
    texts = (_STRUCK.sub("", _text(each.lines)).strip() for each in _rejoined(found, body_size))
    return list(filter(None, texts))


def _pitches(pages: list[list[Line]]) -> dict[float, float]:
    """For each size of type, the usual distance between the lines of one sentence."""
    distances = defaultdict(list)
    for page in pages:
        for above, line in pairwise(page):
            distance = line.y - above.y
            is_near = 0 < distance < _WIDEST_PITCH_EMS * line.size
            if is_near and line.size == above.size and _wraps(above, line):
                distances[line.size].append(distance)
    return {size: median_low(each) for size, each in distances.items()}


def _columns(page: list[Line]) -> Iterator[list[Line]]:
    """Stretches of lines that go down the page, each under the last."""
    start = 0
    for at, (above, line) in enumerate(pairwise(page), 1):
        if line.y <= above.y:
            yield page[start:at]
            start = at
    if page:
        yield page[start:]


def _paragraphs(column: list[Line], number: int, pitches: dict[float, float]) -> list[_Paragraph]:
    found: list[_Paragraph] = []
    edges = _right_edges(column)
    for block in _blocks(column, pitches):
        right = max(line.right for line in block)
        if not _right_edges(block):  # Such as a list of short items, or a single line.
            right = max(right, edges.get(block[0].size, right))
        found.append(_Paragraph(block[:1], number, right))
        for line in block[1:]:
            if _starts_paragraph(line, found[-1]):
                found.append(_Paragraph([line], number, right))
            else:
                found[-1].lines.append(line)
    return found


def _right_edges(lines: list[Line]) -> dict[float, float]:
    """For each size of type, where the lines usually end that wrap in mid-sentence."""
    ends = defaultdict(list)
    for above, line in pairwise(lines):
        if _wraps(above, line):
            ends[above.size].append(above.right)
    return {size: median_low(each) for size, each in ends.items()}


def _blocks(column: list[Line], pitches: dict[float, float]) -> Iterator[list[Line]]:
    """Stretches of evenly spaced lines in one size of type."""
    start = 0
    for at, (above, line) in enumerate(pairwise(column), 1):
        is_apart = line.y - above.y > _GAP * pitches.get(line.size, 1.3 * line.size)
        if is_apart or not _same_size(above, line):
            yield column[start:at]
            start = at
    yield column[start:]


def _starts_paragraph(line: Line, paragraph: _Paragraph) -> bool:
    above = paragraph.lines[-1]
    if line.has_bullet or ("\t" in above.text and "\t" in line.text):
        return True
    if _goes_on(above, line):
        return False
    hangs = len(paragraph.lines) == 1  # As the second line of a list's item does.
    is_indented = not hangs and line.left - above.left > _INDENT_EMS * line.size
    return _ends_early(paragraph, line) or (is_indented and ends_sentence(above.text))


def _rejoined(paragraphs: list[_Paragraph], body_size: float) -> list[_Paragraph]:
    """Puts together what a page, a column or a figure has parted. What lay between comes after."""
    joined: list[_Paragraph] = []
    for paragraph in paragraphs:
        if earlier := _continued(joined, paragraph, body_size):
            earlier.lines += paragraph.lines
            earlier.column, earlier.right = paragraph.column, paragraph.right
        else:
            joined.append(paragraph)
    return joined


def _continued(before: list[_Paragraph], paragraph: _Paragraph, size: float) -> _Paragraph | None:
    """The paragraph that this one goes on from. Only body text goes on past other things."""
    line = paragraph.lines[0]
    if line.has_bullet:
        return None
    is_body = abs(line.size - size) <= _SIZE_TOLERANCE * size and "\t" not in line.text
    for skipped, earlier in enumerate(reversed(before[-(_MOST_BETWEEN if is_body else 1) :])):
        above = earlier.lines[-1]
        if above.size > (1 + _SIZE_TOLERANCE) * line.size:
            return None  # A heading.
        if not _same_size(above, line) or "\t" in above.text:
            continue
        is_full = _is_long(above) and not _ends_early(earlier, line)
        is_cut = is_full and not ends_sentence(above.text)
        if _goes_on(above, line) and (is_cut or not skipped):
            return earlier
        if is_cut and is_body and earlier.column != paragraph.column:
            return earlier
        if not line.text[:1].islower():
            return None
    return None


def _wraps(above: Line, line: Line) -> bool:
    """Probably, in a script with or without capitals."""
    return _is_long(above) and not (ends_sentence(above.text) or line.text[:1].isupper())


def _goes_on(above: Line, line: Line) -> bool:
    return line.text[:1].islower() and not ends_sentence(above.text)


def _ends_early(paragraph: _Paragraph, following: Line) -> bool:
    """Whether the following line's first word would have fitted on its last."""
    last = paragraph.lines[-1]
    word = following.size if _is_wide(following.text[:1]) else following.first_width
    return paragraph.right - last.right > word + _SLACK_EMS * last.size


def _is_long(line: Line) -> bool:
    return line.right - line.left > _LEAST_WIDTH_EMS * line.size


def _same_size(one: Line, other: Line) -> bool:
    return abs(one.size - other.size) <= _SIZE_TOLERANCE * one.size


def _is_wide(character: str) -> bool:
    """Chinese and Japanese wrap anywhere, and have no spaces. Korean has them."""
    return bool(character) and east_asian_width(character) in "WF" and not "가" <= character <= "힣"


def _text(lines: list[Line]) -> str:
    """One line, but for a break after a hyphen: the step that mends text decides if it stays."""
    parts = []
    for above, line in pairwise(lines):
        end = above.text[-2:]
        if end.endswith(_HYPHENS) and end[0].isalnum():
            parts.append(f"{above.text[:-1]}-\n")
        elif _is_wide(end[-1:]) or _is_wide(line.text[:1]) or (end[-1:] in "–—" and end[:1] != " "):
            parts.append(above.text)
        else:
            parts.append(f"{above.text} ")
    return "".join([*parts, lines[-1].text])
