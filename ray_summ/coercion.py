"""Converts the library's arguments to Python values: lists, or Arrow, pandas and NumPy columns."""

import math
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from ray_summ.errors import UserError


def to_list(column: object, usage: str) -> list[Any]:
    """Its cells, each as `to_python` gives it. `usage` opens the message if it is no column."""
    kind = type(column).__name__
    if _is_table(column):
        raise _table_error(kind, usage)
    if not is_collection(column):
        raise UserError(f"{usage}, not one {kind}: put it in a list.")
    if isinstance(column, pa.Array | pa.ChunkedArray):
        column = column.to_pylist()
    return list(map(to_python, column))  # type: ignore[call-overload]


def to_texts(
    column: object, usage: str, as_text: Callable[[Any], str | None] = lambda cell: None
) -> list[Any]:
    """As `to_list`, where a cell is one text: rows of several cells are a table too.

    `as_text` gives the text of a cell that is no string, if it has one.
    """
    if isinstance(column, np.ndarray) and column.ndim > 1:
        raise _table_error(f"array of {column.ndim} dimensions", usage, "rows[:, 0]")
    cells = [as_text(cell) or cell for cell in to_list(column, usage)]
    if cells and all(map(_is_table, cells)):
        kind = f"table as a list of {type(cells[0]).__name__}"
        raise _table_error(kind, usage, "[row['text'] for row in rows]")
    return cells


def to_python(cell: Any) -> Any:
    """A plain Python value. Any missing value is None, and UTF-8 is decoded, as the job does."""
    if type(cell) is str:
        return cell
    if isinstance(cell, pa.Scalar):
        cell = cell.as_py()
    elif isinstance(cell, np.generic):
        cell = cell.item()
    return None if _is_missing(cell) else decoded(cell)


def decoded(cell: Any) -> Any:
    """Bytes that are UTF-8 become a string. Anything else stays as it is."""
    if isinstance(cell, bytes):
        with suppress(UnicodeDecodeError):
            return cell.decode()
    return cell


def is_collection(value: object) -> bool:
    """Whether it holds cells. A text and a scalar can be iterated too, but are one cell."""
    single = isinstance(value, str | bytes | bytearray | memoryview | pa.Scalar)
    return isinstance(value, Iterable) and not single and getattr(value, "ndim", 1) != 0


def _is_table(value: object) -> bool:
    """Whether it has named columns. Hugging Face's datasets call them `column_names`."""
    if isinstance(value, np.ndarray):
        return value.dtype.names is not None
    named = hasattr(type(value), "columns") or hasattr(type(value), "column_names")
    return named or isinstance(value, Mapping | pa.RecordBatchReader)


def _table_error(kind: str, usage: str, example: str = "rows['text']") -> UserError:
    return UserError(f"{usage}, not a whole {kind}: pass one column, such as {example}.")


def _is_missing(cell: object) -> bool:
    if isinstance(cell, float):
        return math.isnan(cell)
    pandas = sys.modules.get("pandas")  # Whoever holds one of its values has imported it.
    marks = [getattr(pandas, name, None) for name in ("NA", "NaT")]
    return any(cell is mark for mark in (*marks, np.ma.masked))
