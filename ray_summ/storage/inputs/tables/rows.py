"""Reads a table's data files: Parquet, with the table's columns and without deleted rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import compress
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from ray_summ.arrays import Ints
from ray_summ.storage.inputs import nested, parquet
from ray_summ.storage.inputs.cells import plain
from ray_summ.storage.inputs.files import Batch, InputFile, Piece
from ray_summ.storage.inputs.parquet.footer import footer_of
from ray_summ.storage.inputs.tables.projection import Column, field_id
from ray_summ.storage.inputs.tables.snapshot import DataFile
from ray_summ.storage.store import Range


@dataclass(frozen=True)
class TableFile(InputFile):
    """A data file under its name in the input. Its version covers all that decides its rows."""

    stored: InputFile | None = field(compare=False)
    """The Parquet file itself, in the store of its whole volume. None if it is missing."""
    logged: DataFile = field(compare=False)
    columns: tuple[Column, ...] = field(compare=False)

    @property
    def uri(self) -> str:
        return self.logged.location

    @property
    def format(self) -> str:
        return "parquet"

    @property
    def partitions(self) -> dict[str, str | None]:
        """The log has them, with their types."""
        return {}

    def open(self, ranges: Sequence[Range] = ()) -> BinaryIO:
        return _stored(self).open(ranges)


def columns(file: TableFile) -> pa.Schema:
    return pa.schema([(column.name, column.type) for column in file.columns])


def split(file: TableFile, target_bytes: int, names: Sequence[str] | None) -> list[Piece]:
    sources = _sources(file, file.columns if names is None else _holding(file, names))
    pieces = parquet.split(_stored(file), target_bytes, list(sources.values()))
    return [replace(piece, file=file) for piece in pieces]


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    file = piece.file
    assert isinstance(file, TableFile)
    wanted, paths = _holding(file, names), nested.with_fields(columns(file)).names
    sources, deleted, stop = _sources(file, wanted), _deleted(file), piece.start
    for batch in parquet.read(replace(piece, file=_stored(file)), list(sources.values())):
        start, stop, places = stop, stop + len(batch.places), batch.places
        stored = {name: batch.columns[source] for name, source in sources.items()}
        rows = _as_now(file, wanted, stored, len(places))
        arrays = {name: nested.column(rows, name) for name in names if name in paths}
        if len(gone := deleted[slice(*deleted.searchsorted([start, stop]))]):
            # The rows that stay keep their numbers, and so their default ids.
            kept = np.isin(np.arange(start, stop), gone, invert=True)
            arrays = {name: array.filter(kept) for name, array in arrays.items()}
            places = list(compress(places, kept))
        if places:
            yield Batch(arrays, places)


def _holding(file: TableFile, names: Sequence[str]) -> list[Column]:
    """The columns with those names, or with a field that has one."""
    paths = [f"{plain(name)}." for name in names]
    return [c for c in file.columns if any(p.startswith(f"{plain(c.name)}.") for p in paths)]


def _as_now(
    file: TableFile, wanted: Sequence[Column], stored: dict[str, pa.Array], count: int
) -> pa.RecordBatch:
    def values(column: Column) -> pa.Array:
        if column.name in stored:
            return column.conformed(stored[column.name])
        return column.repeated(file.logged.constants.get(column.name, column.default), count)

    return pa.record_batch({column.name: values(column) for column in wanted})


def _stored(file: TableFile) -> InputFile:
    if not file.stored:
        raise file.corrupt("its table lists it, but it is missing.")
    return file.stored


def _sources(file: TableFile, wanted: Sequence[Column]) -> dict[str, str]:
    """The names in the file of those columns that it has."""
    schema = footer_of(_stored(file)).schema
    if not any(column.stored_names for column in file.columns) and all(
        field_id(stored) is None for stored in schema
    ):
        raise file.corrupt("it has no field ids, and its table has no name mapping.")
    found = {column.name: column.among(schema) for column in wanted}
    return {name: source for name, source in found.items() if source is not None}


@lru_cache(maxsize=2)
def _deleted(file: TableFile) -> Ints:
    try:
        rows = [deletes.rows(_stored(file).store) for deletes in file.logged.deletes]
    except ValueError as error:
        raise file.corrupt(f"{error}.") from error
    return np.unique(np.concatenate([np.empty(0, np.int64), *rows]))
