"""Finding a column by the name that a user gave, and its cells as text."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import pyarrow as pa

from ray_summ.coercion import decoded
from ray_summ.errors import UserError
from ray_summ.storage.schemas import as_text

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
    return kind == pa.json_() or pa.types.is_map(kind) or pa.types.is_nested(item)


def texts(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """Each cell as a string; a list of paragraphs or sentences is joined by line breaks.

    A cell that is not text, such as a null, stays as it is, to fail in its own row.
    """
    cells = map(_decoded_deeply, column.to_pylist())
    return ["\n".join(filter(None, cell)) if _is_strings(cell) else cell for cell in cells]


def references(column: pa.Array | pa.ChunkedArray) -> list[list[str]]:
    """Each row's references, whether its cell holds one or a list. Blank ones are left out."""
    rows = []
    for cell in map(_decoded_deeply, column.to_pylist()):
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


def _decoded_deeply(cell: Any) -> Any:
    return list(map(_decoded_deeply, cell)) if isinstance(cell, list) else decoded(cell)


def _is_strings(cell: Any) -> bool:
    return isinstance(cell, list) and all(isinstance(item, str | None) for item in cell)


def _shown(names: Sequence[str]) -> str:
    """A file with no header has a document where a name should be."""
    shown = [repr(name if len(name) <= 60 else f"{name[:60]}...") for name in names]
    return ", ".join(shown[:_SHOWN_COLUMNS] + ["..."] * (len(shown) > _SHOWN_COLUMNS)) or "none"
