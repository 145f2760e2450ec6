"""JSON Lines, split by byte ranges: a piece has the lines that start in its range.

Arrow's JSON reader is not used because it turns ids that look like dates into timestamps, and
refuses a file in which any key, wanted or not, changes its type.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import pyarrow as pa

from ray_summ.storage.inputs import bad_rows, streams
from ray_summ.storage.inputs.bad_rows import BadRow
from ray_summ.storage.inputs.cells import number_text, plain
from ray_summ.storage.inputs.files import (
    Batch,
    CorruptInput,
    InputFile,
    Piece,
    batched,
    cached_per_file,
    even_ranges,
)

_MAX_COLUMNS = 1000
# A number that is no integer stays as it is written, in bytes, which nothing else in JSON becomes.
# pandas and json.dumps write NaN for a missing value.
_DECODER = json.JSONDecoder(
    strict=False,
    parse_float=str.encode,
    parse_constant=lambda name: None if name == "NaN" else name.encode(),
)
_KEY = re.compile(r'\s*[{,]\s*"([^"\\]*)"\s*:\s*')

Record = dict[str, Any]


@cached_per_file
def columns(file: InputFile) -> pa.Schema:
    """The keys and types of the first records."""
    cells: dict[str, list[Any]] = {}
    first_bad = None
    try:
        for offset, record in _records(file, streams.first_lines(file)):
            if isinstance(record, BadRow):
                first_bad = first_bad or (offset, record.problem)
            else:
                for key, value in record.items():
                    cells.setdefault(_repaired(key), []).append(value)
            if offset > streams.HEAD_BYTES or len(cells) > _MAX_COLUMNS:
                break
    except CorruptInput:
        if not (cells or first_bad):  # Otherwise it is for the piece that holds the line to report.
            raise
    if first_bad and not cells:
        raise streams.corrupt_at(file, *first_bad)
    return pa.schema({key: _type(values) for key, values in cells.items()})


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
    lines = streams.lines(piece.file, piece.start, piece.stop)
    for offsets, rows in batched(bad_rows.mostly_good(piece, _records(piece.file, lines))):
        records = [row.cells if isinstance(row, BadRow) else row for row in rows]
        arrays = {name: _array([_get(record, name) for record in records]) for name in names}
        places = [f"@{offset}" for offset in offsets]
        yield Batch(arrays, places, bad_rows.errors(piece.file, offsets, rows))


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
        if isinstance(record, BadRow):
            bad_rows.check_written(file, offset, line, record.problem)
        yield offset, record


def _record(text: str) -> Record | BadRow:
    try:
        record = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too large or too deep a value")
        problem = f"not valid JSON ({re.sub('( starting)? at$', '', cause)})."
        return BadRow(problem, _first_members(text))
    return record if isinstance(record, dict) else BadRow("not a JSON object.", {})


def _first_members(text: str) -> Record:
    """Those of a broken object that lie before the fault. The comma shows that one is whole."""
    members, at = {}, 0
    with suppress(ValueError, RecursionError):
        while key := _KEY.match(text, at):
            value, at = _DECODER.raw_decode(text, key.end())
            if text.startswith(",", at):
                members[key[1]] = value
    return members


def _get(record: Record, name: str) -> Any:
    if name in record:
        return record[name]
    return next((record[key] for key in record if plain(key) == plain(name)), None)


def _type(values: list[Any]) -> pa.DataType:
    """JSON for a key with no text but that of objects and lists, so that it is not summarized."""
    kind = _array(values).type
    written = kind == pa.string() and all(isinstance(v, dict | list | None) for v in values)
    return pa.json_() if written else kind


def _array(values: list[Any]) -> pa.Array:
    """Numbers, booleans, strings or lists of strings. Whatever else becomes its JSON text."""
    kinds = set(map(type, values)) - {type(None)}
    with suppress(OverflowError, UnicodeEncodeError, pa.ArrowInvalid):
        if kinds <= {int} or kinds in ({str}, {bool}):
            return pa.array(values)
        if kinds <= {int, bytes}:
            numbers = [_number(value) if isinstance(value, bytes) else value for value in values]
            if not any(isinstance(number, str) for number in numbers):
                return pa.array(numbers, pa.float64())  # Refuses an integer that it would round.
    lists = [value for value in values if isinstance(value, list)]
    if lists and all(isinstance(item, str | None) for items in lists for item in items):
        rows = [value if isinstance(value, list | None) else [value] for value in values]
        return pa.array([row and list(map(_text, row)) for row in rows], pa.list_(pa.string()))
    return pa.array(map(_text, values), pa.string())


def _number(written: bytes) -> float | str:
    """A double if that prints as the same number, or else the text."""
    text = written.decode()
    shortest = repr(number := float(text))
    with suppress(ArithmeticError):  # An exponent that is too large even for a Decimal.
        if shortest == text or Decimal(shortest) == Decimal(text):
            return number
    return text


def _nested_number(written: bytes) -> float | str:
    """JSON has no infinity."""
    number = _number(written)
    return number if isinstance(number, float) and math.isfinite(number) else written.decode()


def _text(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, bytes):
        return number if isinstance(number := _number(value), str) else number_text(number)
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, default=_nested_number)
    return _repaired(value)


def _repaired(text: str) -> str:
    """JSON can hold half of an emoji, as cut-off posts do; UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
