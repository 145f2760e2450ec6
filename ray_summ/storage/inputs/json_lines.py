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

from ray_summ.storage.inputs import streams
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
_NOT_LINES = "JSON Lines has one object on each line; `jq -c '.[]'` converts a JSON array."
# A number that is no integer stays as it is written, in bytes, which nothing else in JSON becomes.
# pandas and json.dumps write NaN for a missing value.
_decode = json.JSONDecoder(
    strict=False,
    parse_float=str.encode,
    parse_constant=lambda name: None if name == "NaN" else name.encode(),
).decode

Record = dict[str, Any]


@cached_per_file
def columns(file: InputFile) -> pa.Schema:
    """The keys and types of the first records."""
    cells: dict[str, list[Any]] = {}
    try:
        for offset, record in _records(file, streams.first_lines(file)):
            for key, value in record.items():
                cells.setdefault(_repaired(key), []).append(value)
            if offset > streams.HEAD_BYTES or len(cells) > _MAX_COLUMNS:
                break
    except CorruptInput:
        if not cells:  # Otherwise it is for the piece that holds the line to report.
            raise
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
    for offsets, records in batched(_records(piece.file, lines)):
        arrays = {name: _array([_get(record, name) for record in records]) for name in names}
        yield Batch(arrays, [f"@{offset}" for offset in offsets])


def _records(file: InputFile, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Record]]:
    for offset, line in lines:
        # Files joined by `cat` have a byte order mark in the middle.
        if not (line := line.removeprefix("\ufeff")) or line.isspace():
            continue
        try:
            record = _decode(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large a value")
            problem = f"not valid JSON ({re.sub('( starting)? at$', '', cause)})."
            raise streams.corrupt_at(file, offset, f"{problem} {_NOT_LINES}") from None
        if not isinstance(record, dict):
            raise streams.corrupt_at(file, offset, f"not a JSON object. {_NOT_LINES}")
        yield offset, record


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
