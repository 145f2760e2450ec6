"""JSON values as Arrow arrays, with no value rounded or lost."""

import json
import math
from contextlib import suppress
from decimal import Decimal
from typing import Any

import pyarrow as pa

from ray_summ.storage.inputs.cells import number_text

# A number that is no integer stays as it is written, in bytes, which nothing else in JSON becomes.
# pandas and json.dumps write NaN for a missing value.
DECODER = json.JSONDecoder(
    strict=False,
    parse_float=str.encode,
    parse_constant=lambda name: None if name == "NaN" else name.encode(),
)


def type_of(values: list[Any]) -> pa.DataType:
    """JSON, or a list of it, for a key that holds only objects or only lists that are not text."""
    if (kinds := set(map(type, values)) - {type(None)}) == {str}:
        return pa.string()
    if not pa.types.is_union(kind := array(values).type):
        return kind
    if not kinds <= {dict, list}:
        return pa.string()
    return pa.list_(pa.json_()) if list in kinds else pa.json_()


def array(values: list[Any]) -> pa.Array:
    """Numbers, booleans, strings or lists of strings. Whatever else becomes its JSON text."""
    kinds = set(map(type, values)) - {type(None)}
    with suppress(OverflowError, UnicodeEncodeError, pa.ArrowInvalid):
        if kinds == {str}:
            return pa.array(values, pa.string())
        if kinds <= {int} or kinds == {bool}:
            return pa.array(values)
        if kinds <= {int, bytes}:
            numbers = [_number(value) if isinstance(value, bytes) else value for value in values]
            if not any(isinstance(number, str) for number in numbers):
                return pa.array(numbers, pa.float64())  # Refuses an integer that it would round.
    lists = [value for value in values if isinstance(value, list)]
    if dict in kinds or not all(isinstance(item, str | None) for items in lists for item in items):
        return _marked(values)
    if lists:
        rows = [value if isinstance(value, list | None) else [value] for value in values]
        return pa.array([row and list(map(_text, row)) for row in rows], pa.list_(pa.string()))
    return pa.array(map(_text, values), pa.string())


def _marked(values: list[Any]) -> pa.Array:
    """A union of strings and JSON, so that an object's text is not taken for a string."""
    written = pa.array(map(_text, values), pa.string())
    is_json = pa.array([int(isinstance(value, dict | list)) for value in values], pa.int8())
    as_json = pa.ExtensionArray.from_storage(pa.json_(), written)
    return pa.UnionArray.from_sparse(is_json, [written, as_json])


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
        try:
            value = json.dumps(value, ensure_ascii=False, default=_nested_number)
        except RecursionError:  # It was nested just less deeply than the parser's own limit.
            return None
    return repaired(value)


def repaired(text: str) -> str:
    """JSON can hold half of an emoji, as cut-off posts do; UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
