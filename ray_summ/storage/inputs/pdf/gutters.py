"""Two columns that are drawn across the page, a row at a time, put into reading order.

Word processors, browsers and TeX draw one column after the other, and need none of this.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from ray_summ.storage.inputs.pdf.words import Word

_GUTTER_EMS = 1.2
_LEAST_WIDTH_EMS = 10
_LEAST_ROWS = 3

Row = list[Word]


def in_reading_order(rows: list[Row]) -> list[Row]:
    starts = Counter(round(start) for row in rows for start in _second_columns(row))
    if max(starts.values(), default=0) < _LEAST_ROWS:
        return rows
    [(start, _)] = starts.most_common(1)
    gutter = start - 2
    ordered: list[Row] = []
    for crosses, stretch in groupby(rows, lambda row: _crosses(row, gutter)):
        own = list(stretch)
        if not crosses:
            left = [[word for word in row if word.left < gutter] for row in own]
            own = left + [[word for word in row if word.left >= gutter] for row in own]
        ordered += filter(None, own)
    return ordered


def _second_columns(row: Row) -> Iterator[float]:
    """Where long text starts after a gap and in mid-sentence, as a table's cell does not."""
    for before, word in pairwise(row):
        widths = before.right - row[0].left, row[-1].right - word.left
        is_apart = word.left - before.right > _GUTTER_EMS * word.size
        if is_apart and min(widths) > _LEAST_WIDTH_EMS * word.size and word.text[0].islower():
            yield word.left


def _crosses(row: Row, gutter: float) -> bool:
    return any(word.left < gutter < word.right + word.size / 2 for word in row)
