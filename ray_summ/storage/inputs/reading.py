"""The front of the format readers: column names, partitions, default ids and errors."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from types import ModuleType

import pyarrow as pa

from ray_summ.storage.inputs import (
    arrow,
    delimited,
    json_lines,
    mail,
    nested,
    parquet,
    pdf,
    plain_text,
    web_pages,
    word,
)
from ray_summ.storage.inputs.cells import plain, resolve
from ray_summ.storage.inputs.files import CorruptInput, InputFile, Piece
from ray_summ.storage.inputs.listing import list_inputs
from ray_summ.storage.inputs.streams import NOT_UTF8
from ray_summ.storage.inputs.tables import rows as table_rows
from ray_summ.storage.local import store_error
from ray_summ.storage.store import FileChanged, Unreadable

DEFAULT_ID = "__default_id__"
"""A column that any file can be asked for: each row's file and place, however the file is split."""
ROW_ERROR = "__row_error__"
"""Another such column: why the row could not be read, or null."""

_UNNAMED = " A file in any format but Parquet or JSON needs its extension."
_READERS: dict[str | None, ModuleType] = {
    "parquet": parquet,
    "arrow": arrow,
    "jsonl": json_lines,
    "csv": delimited,
    "text": plain_text,
    "html": web_pages,
    "mail": mail,
    "pdf": pdf,
    "word": word,
}


def columns(file: InputFile, wanted: Sequence[str] = ()) -> pa.Schema:
    """The file's own columns, then its partitions. A file with no header or record has none.

    The fields inside columns are there too, if one of them may be `wanted`.
    """
    with _translated_errors(file) as reader:
        own = reader.columns(file)
        if nested.is_needed(own.names, wanted):
            is_json = reader is json_lines
            own = nested.extended(own, reader.fields(file)) if is_json else nested.with_fields(own)
    if not (own and (partitions := file.partitions)):
        return own
    taken = set(map(plain, own.names))
    added = [(name, pa.string()) for name in partitions if plain(name) not in taken]
    return pa.schema([*own, *added])


def note_on_lost_column(file: InputFile, names: Sequence[str]) -> str | None:
    """Why the file lacks one of those columns, if its writer meant it to be there."""
    with suppress(CorruptInput), _translated_errors(file):
        if file.found_format != "parquet":
            return None
        if (name := parquet.lost_index(file)) and plain(name) in map(plain, names):
            return (
                f"The pandas index {name!r} cannot be used: {file.uri} holds only part of its "
                "table, and pandas stored none of its values. Write it with index=True."
            )
    return None


def split(file: InputFile, target_bytes: int, names: Sequence[str] | None = None) -> list[Piece]:
    """Pieces of about `target_bytes` of text, best read in order.

    `names` are the columns that will be read, if not all; the file need not have them. A small
    plain file is not opened. One that is corrupt or has changed is no error until it is read.
    """
    if file.is_compressed or file.size > target_bytes:
        with suppress(CorruptInput, FileChanged), _translated_errors(file) as reader:
            return reader.split(file, target_bytes, names)
    return [Piece(file, file.text_bytes)]


def split_all(
    files: Sequence[InputFile], target_bytes: int, names: Sequence[str] | None = None
) -> list[Piece]:
    """The pieces of files that lie in one store, in order."""
    each = files[0].store.map(lambda file: split(file, target_bytes, names), files)
    return [piece for pieces in each for piece in pieces]


def read(piece: Piece, names: Sequence[str], optional: Sequence[str] = ()) -> Iterator[pa.Table]:
    """Tables of a few megabytes, with the columns `names` and `optional` under those names.

    An optional column that the file lacks is all null. JSON Lines has no fixed types, so its
    tables can differ from `columns(file)` where later records differ from the first. A row that
    cannot be read is left out, unless `ROW_ERROR` is asked for.
    """
    file, label, partitions = piece.file, piece.file.label, piece.file.partitions
    wanted = [*names, *optional]
    if not (existing := columns(file, wanted).names):
        return
    made = (DEFAULT_ID, ROW_ERROR)
    found = resolve(existing, [name for name in names if name not in made], optional, file.uri)
    sources = {name: found.get(name, name) for name in wanted if name not in made}
    with _translated_errors(file) as reader:
        own = reader.columns(file).names
        constants = {name: value for name, value in partitions.items() if name not in own}
        stored = [name for name in dict.fromkeys(sources.values()) if name not in constants]
        for arrays, places, errors in reader.read(piece, stored):
            table = {}
            for name in wanted:
                if name == DEFAULT_ID:
                    table[name] = pa.array([label + place for place in places], pa.string())
                elif name == ROW_ERROR:
                    table[name] = _causes(errors, len(places))
                elif sources[name] in constants:
                    value = pa.scalar(constants[sources[name]], pa.string())
                    table[name] = pa.repeat(value, len(places))
                else:
                    array = arrays.get(sources[name])
                    table[name] = pa.nulls(len(places)) if array is None else array
            if errors and ROW_ERROR not in wanted:
                yield pa.table(table).filter([row not in errors for row in range(len(places))])
            else:
                yield pa.table(table)


def read_all(
    uri: str | os.PathLike[str], names: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[pa.Table]:
    """Every row of a file, folder or glob, in order, in this process."""
    for file in list_inputs(uri):
        yield from read(Piece(file, file.text_bytes), names, optional)


def _causes(errors: Mapping[int, str], rows: int) -> pa.Array:
    return pa.array(map(errors.get, range(rows)), pa.string()) if errors else pa.nulls(rows)


@contextmanager
def _translated_errors(file: InputFile) -> Iterator[ModuleType]:
    kind = None
    try:
        kind = file.found_format
        yield table_rows if isinstance(file, table_rows.TableFile) else _READERS[kind]
    except FileNotFoundError:
        raise FileChanged.at(file.uri) from None
    except Unreadable as error:
        raise file.corrupt(f"cannot be read: {error.cause}.") from None
    except MemoryError:
        raise
    except (OSError, UnicodeError, pa.ArrowException) as error:
        if isinstance(error, OSError) and error.errno:  # Arrow's complaints about data have none.
            raise store_error(error, "read", file.uri) from error
        if isinstance(error, UnicodeError):
            raise file.corrupt(NOT_UTF8) from error
        kind = kind.title() if kind in ("parquet", "arrow") else file.compression or "text"
        detail = str(error).partition("\n")[0]
        hint = _UNNAMED if file.format == "unnamed" else ""
        raise file.corrupt(f"cannot be read as {kind} ({detail}).{hint}") from error
