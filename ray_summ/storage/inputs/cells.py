"""Finding a column by the name that a user gave, and its cells as text."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import pyarrow as pa

from ray_summ.coercion import decoded
from ray_summ.errors import UserError
from ray_summ.storage.schemas import as_text, is_list
from ray_summ.text.markup.chats import transcript

_SHOWN_COLUMNS = 50


def plain(name: str) -> str:
    return name.replace("\ufeff", "").strip().casefold()


def resolve(
    names: Sequence[str],
    required: Iterable[str],
    optional: Iterable[str] = (),
    where: str = "The input",
) -> dict[str, str]:
    """Each wanted name's spelling among `names`. An optional one that is absent is left out."""
    found = {}
    for wanted, needed in (dict.fromkeys(optional, False) | dict.fromkeys(required, True)).items():
        alike = [name for name in names if plain(name) == plain(wanted)]
        matches = [name for name in alike if name == wanted] or alike
        if len(matches) > 1:
            raise UserError(f"{where} has more than one column named {wanted!r}: {_shown(alike)}.")
        if matches:
            found[wanted] = matches[0]
        elif needed:
            raise UserError(f"{where} has no column {wanted!r}. Its columns are: {_shown(names)}.")
    return found


def is_nested(kind: pa.DataType) -> bool:
    """Whether it is more than a plain value or a list of them."""
    item = getattr(kind, "value_type", kind)
    return item == pa.json_() or pa.types.is_map(kind) or pa.types.is_nested(item)


def may_be_chat(kind: pa.DataType) -> bool:
    """Whether it is a list of objects."""
    return is_list(kind) and (kind.value_type == pa.json_() or pa.types.is_struct(kind.value_type))


def plain_type(kind: pa.DataType) -> pa.DataType:
    """Files written by different tools then agree on the type of their text."""
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return pa.string() if kind in (pa.large_string(), pa.string_view()) else kind


def storable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parquet has no unions, so a mix of types becomes text."""
    return pa.chunked_array([as_text(column)]) if pa.types.is_union(column.type) else column


def texts(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """Each cell as a string. Paragraphs are joined by line breaks, and messages are a transcript.

    A cell that is not text, such as a null or an object, stays as it is, to fail in its own row.
    """
    return [cell if isinstance(cell, str | None) else _text(cell) for cell in _cells(column)]


def references(column: pa.Array | pa.ChunkedArray) -> list[list[str]]:
    """Each row's references, whether its cell holds one or a list. Blank ones are left out."""
    rows = []
    for cell in _cells(column):
        items = cell if isinstance(cell, list) else [cell]
        rows.append([item for item in items if isinstance(item, str) and item.strip()])
    return rows


def labels(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """Ids or groups' names. A time that Python cannot hold is given as its stored number."""
    return list(map(_label, column)) if pa.types.is_temporal(column.type) else column.to_pylist()


@lru_cache(maxsize=4096)
def number_text(number: float) -> str:
    """As it is spelled where a column of doubles becomes text."""
    return as_text(pa.array([number]))[0].as_py()


def bytes_in(cells: pa.Array | pa.Table) -> int:
    try:
        return cells.nbytes
    except pa.ArrowTypeError:  # pyarrow 23 cannot measure a slice of string views.
        return cells.get_total_buffer_size()


def _label(cell: pa.Scalar) -> Any:
    try:
        return cell.as_py()
    except (OverflowError, ValueError, KeyError):  # The last two are for an unknown zone.
        return cell.value


def _cells(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """With JSON parsed, and bytes decoded if they are UTF-8."""
    kind = column.type
    if pa.types.is_union(kind) or getattr(kind, "value_type", kind) == pa.json_():
        return list(map(_parsed, column))
    return list(map(_decoded_deeply, column.to_pylist()))


def _parsed(cell: pa.Scalar) -> Any:
    if not cell.is_valid:
        return None
    if isinstance(cell, pa.UnionScalar):
        return _parsed(cell.value)
    if isinstance(cell, pa.ListScalar):
        return list(map(_parsed, cell.values))
    try:
        return json.loads(cell.as_py()) if cell.type == pa.json_() else cell.as_py()
    except (ValueError, RecursionError):
        return {}  # It fails in its row, as any other object does.


def _decoded_deeply(cell: Any) -> Any:
    return list(map(_decoded_deeply, cell)) if isinstance(cell, list) else decoded(cell)


def _text(cell: Any) -> Any:
    return "\n".join(filter(None, cell)) if _is_strings(cell) else transcript(cell) or cell


def _is_strings(cell: Any) -> bool:
    return isinstance(cell, list) and all(isinstance(item, str | None) for item in cell)


def _shown(names: Sequence[str]) -> str:
    """A file with no header has a document where a name should be."""
    shown = [repr(name if len(name) <= 60 else f"{name[:60]}...") for name in names]
    return ", ".join(shown[:_SHOWN_COLUMNS] + ["..."] * (len(shown) > _SHOWN_COLUMNS)) or "none"
