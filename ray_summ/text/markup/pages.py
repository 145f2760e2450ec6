"""Page breaks in text from a PDF, with the page numbers, headers and footers around them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ray_summ.text.markup.runs import Run
from ray_summ.text.stop_words import STOP_WORDS

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_PAGE_NUMBER = re.compile(r"\W*(?:\w+ )?#(?: ?\S{1,3} ?#)?\W*")
_NUMBER = re.compile(r"\d+")
_MARGIN_LINES = 2
_FINISHED = re.compile(r"""[.!?:。]["”’)\]\d]*$""")
_SHORTEST_WRAP = 25


def page_breaks(text: str) -> Iterator[Run]:
    """Edits that make each form feed a blank line, or a wrap where a sentence runs over it."""
    if "\f" not in text:
        return
    feeds = [-1, *(found.start() for found in re.finditer("\f", text)), len(text)]
    pages = [list(_LINE.finditer(text, start + 1, end)) for start, end in pairwise(feeds)]
    uses = Counter(
        pattern
        for page in pages
        for pattern in set(map(_pattern, page[:_MARGIN_LINES] + page[-_MARGIN_LINES:]))
    )
    running = {pattern for pattern, count in uses.items() if count >= max(2, len(pages) / 3)}
    bodies = [body for page in pages if (body := _body(page, running))]
    for above, below in pairwise(bodies):
        last, first = above[-1], below[0]
        goes_on = first[0][0].islower() or (
            not _FINISHED.search(last[0][-8:]) and _is_running(above)
        )
        yield Run(
            ("\n" if last[0][-1] == "-" else " ") if goes_on else "\n\n", last.end(), first.start()
        )


def _pattern(line: re.Match) -> str:
    return _NUMBER.sub("#", line[0])


def _body(page: list[re.Match], running: set[str]) -> list[re.Match]:
    def in_margin(line: re.Match) -> bool:
        pattern = _pattern(line)
        return pattern in running or (len(pattern) < 20 and bool(_PAGE_NUMBER.fullmatch(pattern)))

    for edge in (0, -1):
        for _ in range(_MARGIN_LINES):
            if len(page) > 1 and in_margin(page[edge]):
                del page[edge]
    return page


def _is_running(page: list[re.Match]) -> bool:
    """Whether its last line is part of a paragraph, and no heading."""
    last = page[-1]
    attached = len(page) > 1 and last.string.count("\n", page[-2].end(), last.start()) == 1
    return (
        attached
        or len(last[0]) >= _SHORTEST_WRAP
        or last[0][0].islower()
        or last[0].split()[-1] in STOP_WORDS
    )
