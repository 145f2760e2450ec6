"""JSON records, split by byte ranges: a piece has the records that start in its range.

They are lines, unless the file is one for `json_stream`. Arrow's JSON reader is not used because
it turns ids that look like dates into timestamps, and refuses a file in which any key, wanted or
not, changes its type.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from ray_summ.storage.inputs import bad_rows, json_cells, json_stream, streams
from ray_summ.storage.inputs.bad_rows import BadRow
from ray_summ.storage.inputs.cells import plain
from ray_summ.storage.inputs.files import (
    Batch,
    CorruptInput,
    InputFile,
    Piece,
    batched,
    cached_per_file,
    even_ranges,
)
from ray_summ.storage.inputs.json_cells import DECODER
from ray_summ.storage.inputs.json_stream import is_stream

_MAX_COLUMNS = 1000
_MAX_PATH_KEYS = 16
_KEY = re.compile(r'\s*[{,]\s*"([^"\\]*)"\s*:\s*')

Record = dict[str, Any]


@cached_per_file
def columns(file: InputFile) -> pa.Schema:
    """The keys and types of the first records."""
    return _schema(file, dict.items)


@cached_per_file
def fields(file: InputFile) -> pa.Schema:
    """The same of the objects inside them, by their paths."""
    return _schema(file, _paths)


def split(file: InputFile, target_bytes: int, names: Sequence[str] | None) -> list[Piece]:
    if (size := streams.estimate_size(file)) > target_bytes:
        # Found once here, these are cached for every piece.
        columns(file)
        streams.is_seekable(file)
    return [
        Piece(file, stop - start, start, stop if stop < size else None)
        for start, stop in even_ranges(size, size / target_bytes)
    ]


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    file, by_line = piece.file, not is_stream(piece.file)
    texts = (streams.lines if by_line else json_stream.records)(file, piece.start, piece.stop)
    for offsets, rows in batched(bad_rows.mostly_good(piece, _records(file, texts))):
        records = [row.cells if isinstance(row, BadRow) else row for row in rows]
        arrays = {name: json_cells.array([_get(each, name) for each in records]) for name in names}
        places = [f"@{offset}" for offset in offsets]
        yield Batch(arrays, places, bad_rows.errors(file, offsets, rows, by_line))


def _schema(file: InputFile, members: Callable[[Record], Iterable[tuple[str, Any]]]) -> pa.Schema:
    cells: dict[str, list[Any]] = {}
    first_bad = None
    head = json_stream.first_records(file) if is_stream(file) else streams.first_lines(file)
    try:
        for offset, record in _records(file, head):
            if isinstance(record, BadRow):
                first_bad = first_bad or (offset, record.problem)
            else:
                for key, value in members(record):
                    cells.setdefault(key, []).append(value)
            if offset > streams.HEAD_BYTES or len(cells) > _MAX_COLUMNS:
                break
    except CorruptInput:
        if not (cells or first_bad):  # Otherwise it is for the piece that holds the line to report.
            raise
    if first_bad and not cells:
        raise streams.corrupt_at(file, *first_bad)
    return pa.schema({json_cells.repaired(k): json_cells.type_of(v) for k, v in cells.items()})


def _paths(record: Record, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield ".".join((*keys, key)), value
        if isinstance(value, dict) and len(keys) < _MAX_PATH_KEYS:
            yield from _paths(value, (*keys, key))


def _records(
    file: InputFile, lines: Iterable[tuple[int, str]]
) -> Iterator[tuple[int, Record | BadRow]]:
    for offset, line in lines:
        # Files joined by `cat` have a byte order mark in the middle.
        if not (text := line.removeprefix("\ufeff")) or text.isspace():
            continue
        record = _record(text)
        if isinstance(line, streams.Undecodable):
            cells = record.cells if isinstance(record, BadRow) else record
            record = BadRow(streams.NOT_UTF8, cells)
        if isinstance(record, BadRow) and not is_stream(file):
            bad_rows.check_written(file, offset, line, record.problem)
        yield offset, record


def _record(text: str) -> Record | BadRow:
    try:
        record = DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        return BadRow(json_stream.complaint(error), _first_members(text))
    return record if isinstance(record, dict) else BadRow("not a JSON object.", {})


def _first_members(text: str) -> Record:
    """Those of a broken object that lie before the fault. The comma shows that one is whole."""
    members, at = {}, 0
    with suppress(ValueError, RecursionError):
        while key := _KEY.match(text, at):
            value, at = DECODER.raw_decode(text, key.end())
            if text.startswith(",", at):
                members[key[1]] = value
    return members


def _get(record: Record, name: str) -> Any:
    """The value of a key, or else of a path of keys."""
    if name in record:
        return record[name]
    wanted = plain(name)
    keys = {plain(key): value for key, value in reversed(record.items())}
    if wanted in keys or "." not in wanted:
        return keys.get(wanted)
    inner = (
        _get(value, name.split(".", key.count(".") + 1)[-1])
        for key, value in keys.items()
        if isinstance(value, dict) and wanted.startswith(f"{key}.")
    )
    return next((value for value in inner if value is not None), None)
