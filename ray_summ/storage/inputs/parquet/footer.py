"""A Parquet file's metadata, and reading its row groups in batches."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ray_summ.arrays import Ints, bounds_of
from ray_summ.storage.inputs import nested
from ray_summ.storage.inputs.cells import plain
from ray_summ.storage.inputs.files import InputFile
from ray_summ.storage.read_ahead import ReadAhead
from ray_summ.storage.store import Range

_BUFFER_BYTES = 1 << 20


class Chunk(NamedTuple):
    """One column's values in one row group. A nested column has a chunk for each of its leaves."""

    path: str
    metadata: pq.ColumnChunkMetaData

    @property
    def range(self) -> Range:
        data = self.metadata.data_page_offset
        start = min(self.metadata.dictionary_page_offset or data, data)
        return start, start + self.metadata.total_compressed_size


@dataclass(frozen=True)
class Footer:
    file: InputFile
    metadata: pq.FileMetaData
    schema: pa.Schema
    bounds: Ints
    """Row group g has the rows from bounds[g] up to bounds[g + 1]."""
    indexes: dict[str, range]
    """Columns that are stored nowhere but here."""
    lost_index: str | None
    """The name of a pandas index whose values are stored nowhere at all."""

    @cached_property
    def paths(self) -> list[str]:
        """Of its columns and of their fields. Asked for a field, Arrow reads only its leaves."""
        return nested.with_fields(self.schema).names

    def leaves(self, names: Iterable[str]) -> dict[int, pq.ColumnSchema]:
        """Of those columns, by their place among all leaves."""
        prefixes = tuple(f"{name}." for name in names)
        every = map(self.metadata.schema.column, range(self.metadata.num_columns))
        return {at: leaf for at, leaf in enumerate(every) if f"{leaf.path}.".startswith(prefixes)}

    def chunks(self, groups: Sequence[int], names: Sequence[str]) -> list[list[Chunk]]:
        """For each of the groups."""
        self._check_chunks(groups, names)
        leaves = self.leaves(names).items()
        return [
            [Chunk(leaf.path, group.column(at)) for at, leaf in leaves]
            for group in map(self.metadata.row_group, groups)
        ]

    def batches(
        self, source: BinaryIO, group: int, names: Sequence[str], rows: int, **options: Any
    ) -> Iterator[pa.RecordBatch]:
        # By default a whole column of a row group is held in memory, and it can be the whole file.
        reader = pq.ParquetFile(
            source,
            metadata=self.metadata,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
            **options,
        )
        return reader.iter_batches(rows, [group], list(names), use_threads=False)

    def _check_chunks(self, groups: Sequence[int], names: Sequence[str]) -> None:
        """Asked about a damaged or encrypted chunk, Arrow aborts the process.

        As it plans a read it asks the same, and raises. So a read is planned, and then called off.
        """

        def call_off(start: int, stop: int) -> bytes:
            raise _CalledOffError

        source = ReadAhead(call_off, self.file.size)
        reader = pq.ParquetFile(source, metadata=self.metadata, pre_buffer=True)
        with suppress(_CalledOffError):
            next(reader.iter_batches(1, list(groups), list(names), use_threads=False), None)


class _CalledOffError(Exception):
    pass


@lru_cache(maxsize=2)
def footer_of(file: InputFile) -> Footer:
    with file.open() as source:
        reader = pq.ParquetFile(source, coerce_int96_timestamp_unit="us")
        metadata, schema = reader.metadata, reader.schema_arrow
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    named = _indexes(metadata, schema.names)
    # Each part of a table that was split as it was written has the whole one's range.
    rows = metadata.num_rows
    whole = {name: values for name, values in named.items() if len(values[: rows + 1]) == rows}
    lost = next((name for name in named if name not in whole), None)
    return Footer(file, metadata, schema, bounds_of(sizes), whole, lost)


def _indexes(metadata: pq.FileMetaData, columns: Sequence[str]) -> dict[str, range]:
    """pandas stores a named index of evenly spaced integers as a start, a stop and a step."""
    with suppress(ArithmeticError, KeyError, TypeError, ValueError):
        match json.loads(metadata.metadata[b"pandas"])["index_columns"]:
            case [{"kind": "range", "name": str(name), "start": start, "stop": stop, "step": step}]:
                if plain(name) not in map(plain, columns):
                    return {name: range(start, stop, step)}
    return {}
