"""CSV and TSV. Every cell stays text.

A line break may lie inside quotes, so rows can be told apart only from the start of the file:
splitting takes one pass over it. Python's parser is used because, unlike Arrow's, it has no block
that a cell must fit in and it can refuse a stray quote instead of merging rows.

`csv.Sniffer` is not used: it fails on a file of one column, and can take the commas in prose for
the separator.
"""

import csv
import importlib.util
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import pyarrow as pa

from ray_summ.storage.inputs import bad_rows, streams
from ray_summ.storage.inputs.bad_rows import BadRow
from ray_summ.storage.inputs.cells import plain
from ray_summ.storage.inputs.files import (
    Batch,
    CorruptInput,
    InputFile,
    Piece,
    batched,
    cached_per_file,
)

_HEAD_BYTES = 1 << 18
_HEAD_LINES = 200
_MAX_NAME = 200
_QUOTING = 'A cell that holds the separator, a line break or " must be in quotes, with " doubled.'

Row = list[str]
Dialect = dict[str, Any]


class _Layout(NamedTuple):
    dialect: Dialect
    header: Row
    header_offset: int


class _UnparsableError(Exception):
    """Its arguments are the offset of the row and the parser's complaint."""


def columns(file: InputFile) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in _layout(file).header if name.strip()])


def split(file: InputFile, target_bytes: int, names: Sequence[str] | None) -> list[Piece]:
    if (size := streams.estimate_size(file)) <= target_bytes:
        return [Piece(file, size)]
    streams.is_seekable(file)  # Found once here, it is cached for every piece.
    pieces, start, rows_before = [], 0, 0
    with suppress(CorruptInput):  # The last piece reports it.
        for row, (offset, _) in enumerate(_rows(Piece(file, size))):
            if offset - start >= target_bytes and row > rows_before:
                pieces.append(Piece(file, offset - start, start, offset, rows_before))
                start, rows_before = offset, row
    rest = size - start if size > start else target_bytes
    return [*pieces, Piece(file, rest, start, None, rows_before)]


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    header = _layout(piece.file).header
    wanted = {name: header.index(name) for name in names if name in header}
    done = piece.rows_before
    for offsets, rows in batched(bad_rows.mostly_good(piece, _rows(piece))):
        arrays = {
            name: pa.array(
                [row.cells.get(at) if isinstance(row, BadRow) else row[at] for row in rows],
                pa.string(),
            )
            for name, at in wanted.items()
        }
        places = [f":{done + row + 1}" for row in range(len(rows))]
        yield Batch(arrays, places, bad_rows.errors(piece.file, offsets, rows))
        done += len(rows)


def _rows(piece: Piece) -> Iterator[tuple[int, Row | BadRow]]:
    file = piece.file
    dialect, header, header_offset = _layout(file)
    lines = streams.lines(file, piece.start, piece.stop)
    try:
        for offset, row, source in _parse((x for x in lines if x[0] >= header_offset), dialect):
            filled = _filled(row)
            if offset == header_offset or _is_header(row, filled, header):
                continue
            if not filled and (len(header) > 1 or not row):
                continue
            if bad := _fault(offset, row, source, len(header)):
                bad_rows.check_written(file, offset, source[-1], bad.problem)
            yield offset, bad or row
    except _UnparsableError as error:
        offset, problem = error.args
        raise streams.corrupt_at(file, offset, f"{problem} {_QUOTING}") from None


def _fault(offset: int, row: Row, source: list[str], width: int) -> BadRow | None:
    """Raises where the fault puts the bounds of rows in doubt.

    A short row may be the rest of the one above. A long one of several lines may be two rows that
    stray quotes have merged.
    """
    if len(row) != width and (len(row) < width or _filled(row) > width):
        problem = f"the row has {len(row)} cells but the header has {width}."
        if len(row) < width or len(source) > 1:
            raise _UnparsableError(offset, problem)
        return BadRow(f"{problem} {_QUOTING}", {0: row[0]})  # Any other cell may have moved.
    if streams.Undecodable in map(type, source):
        return BadRow(streams.NOT_UTF8, dict(enumerate(row)))
    return None


def _parse(
    lines: Iterable[tuple[int, str]], dialect: Dialect
) -> Iterator[tuple[int, Row, list[str]]]:
    """Each row, after the offset of its first line and before its lines."""
    start = 0
    source: list[str] = []

    def feed() -> Iterator[str]:
        nonlocal start
        for offset, line in lines:
            if not source:
                start = offset
            source.append(line)
            yield line

    parser = _parser()
    try:
        for row in parser.reader(feed(), strict=True, **dialect):
            yield start, row, source
            source = []
    except parser.Error as error:
        raise _UnparsableError(start, f"the row cannot be read ({error}).") from None


@cache
def _parser() -> ModuleType:
    """A private instance of the module behind `csv`, whose limit on a cell is less than a book.

    Each instance has its own limit, so the rest of the process keeps the one that it has.
    """
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    parser = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(streams.MAX_ROW_BYTES)
    return parser


@cached_per_file
def _layout(file: InputFile) -> _Layout:
    """The dialect and header under which the first rows look most like a table."""
    head, is_whole = _head(file)
    delimiters = "\t,;|" if file.extension == "tsv" else ",;\t|"
    if head and (declared := re.fullmatch(r'"?sep=(.)"?\W*', head[0][1], re.IGNORECASE)):
        head, delimiters = head[1:], declared[1]
    dialects: list[Dialect] = [
        {"delimiter": delimiter, "skipinitialspace": spaced}
        for delimiter in delimiters
        for spaced in (False, True)
    ]
    if "\t" in delimiters:  # Databases and scripts write tabs with no quoting at all.
        dialects.append({"delimiter": "\t", "quoting": csv.QUOTE_NONE})
    _, layout = max((_try(d, head, is_whole) for d in dialects), key=lambda tried: tried[0])
    if any(at == layout.header_offset and isinstance(x, streams.Undecodable) for at, x in head):
        raise streams.corrupt_at(file, layout.header_offset, streams.NOT_UTF8)
    return layout


def _head(file: InputFile) -> tuple[list[tuple[int, str]], bool]:
    """The first lines, and whether they are all that there is."""
    head: list[tuple[int, str]] = []
    try:
        for offset, line in streams.first_lines(file):
            if offset > _HEAD_BYTES or len(head) == _HEAD_LINES:
                return head, False
            head.append((offset, line))
    except CorruptInput:
        if not head:  # Otherwise it is for the piece that holds the line to report.
            raise
        return head, False
    return head, True


def _try(dialect: Dialect, head: list[tuple[int, str]], is_whole: bool) -> tuple[tuple, _Layout]:
    """How well the dialect fits, higher being better, and the layout that it gives."""
    rows: list[tuple[int, Row]] = []
    broken = cut_off = False
    try:
        for offset, row, _ in _parse(head, dialect):
            if _filled(row):
                rows.append((offset, row))
    except _UnparsableError as error:
        cut_off = not is_whole and "end of data" in error.args[1]
        broken = not cut_off
    if not rows:
        return (), _Layout(dialect, [], 0)
    place = _header_place([row for _, row in rows])
    offset, cells = rows[place]
    header = cells[: _filled(cells)]
    if len(header) == 1 and "quoting" in dialect:  # Any file at all would fit.
        return (), _Layout(dialect, [], 0)
    fitting = sum(_filled(row) <= len(header) <= len(row) for _, row in rows[place:])
    score = (
        _names_text(header),
        len(header) > 1 and max(map(len, header)) <= _MAX_NAME,
        fitting / (len(rows) + broken),
        fitting + cut_off,  # Two stray quotes would merge the rows between them.
        not any(name.startswith((" ", '"')) for name in header),
    )
    return score, _Layout(dialect, header, offset)


def _header_place(rows: list[Row]) -> int:
    """Rows above the header, such as a title and a date, are narrower than the table."""
    widths = Counter(map(_filled, rows))
    usual = max(widths, key=lambda width: (widths[width], width))
    return next(n for n, row in enumerate(rows) if _filled(row) >= usual or _names_text(row))


def _names_text(row: Row) -> bool:
    return any(len(cell) <= _MAX_NAME and plain(cell) == "text" for cell in row)


def _is_header(row: Row, filled: int, header: Row) -> bool:
    """It comes again where files were joined by `cat`. With one column, it could be a row."""
    if not (filled == len(header) > 1 and row[1] == header[1]):
        return False
    return [row[0].removeprefix("\ufeff"), *row[1:filled]] == header


def _filled(row: Row) -> int:
    """The row's width without the empty cells that spreadsheets leave at its end."""
    width = len(row)
    while width and (not row[width - 1] or row[width - 1].isspace()):
        width -= 1
    return width
