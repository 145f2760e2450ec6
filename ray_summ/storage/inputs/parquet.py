"""Parquet, split between row groups, and by rows inside one that is too large."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ray_summ.arrays import Ints, bounds_of
from ray_summ.storage.inputs import sequential
from ray_summ.storage.inputs.files import (
    BATCH_BYTES,
    BATCH_ROWS,
    Batch,
    InputFile,
    Piece,
    even_parts,
)

_BUFFER_BYTES = 1 << 20
_SAMPLE_ROWS = 16
_SHORT_ROW_BYTES = 512


class _Footer(NamedTuple):
    metadata: pq.FileMetaData
    schema: pa.Schema
    bounds: Ints
    """Row group g has the rows from bounds[g] up to bounds[g + 1]."""


def columns(file: InputFile) -> pa.Schema:
    return pa.schema([(field.name, _decoded(field.type)) for field in _footer(file).schema])


def split(file: InputFile, target_bytes: int) -> list[Piece]:
    pieces: list[Piece] = []
    groups = pairwise(_footer(file).bounds.tolist())
    for (first, last), row_bytes in zip(groups, _row_bytes(file), strict=True):
        for start, stop in even_parts(last - first, (last - first) * row_bytes / target_bytes):
            piece = Piece(file, (stop - start) * row_bytes, first + start, first + stop)
            if pieces and pieces[-1].text_bytes + piece.text_bytes <= target_bytes:
                previous = pieces.pop()
                size = previous.text_bytes + piece.text_bytes
                piece = Piece(file, size, previous.start, piece.stop)
            pieces.append(piece)
    return pieces or [Piece(file, 0)]


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    file = piece.file
    _, schema, bounds = _footer(file)
    present = tuple(name for name in names if name in schema.names)
    stop = int(bounds[-1]) if piece.stop is None else piece.stop
    for group in np.flatnonzero((bounds[1:] > piece.start) & (bounds[:-1] < stop)).tolist():
        from_start = partial(_batches, file, group, present)
        early_stop = stop if stop < bounds[group + 1] else None
        spans = sequential.overlapping((file, group, present), from_start, piece.start, early_stop)
        for begin, end, batch in spans:
            first, last = max(begin, piece.start), min(end, stop)
            part = batch.slice(first - begin, last - first)
            part.validate(full=True)
            arrays = {name: part[name].cast(_decoded(part[name].type)) for name in present}
            yield Batch(arrays, [f":{row + 1}" for row in range(first, last)])


def _batches(
    file: InputFile, group: int, names: Sequence[str]
) -> Iterator[sequential.Span[pa.RecordBatch]]:
    row = int(_footer(file).bounds[group])
    rows = min(max(BATCH_BYTES // _row_bytes(file)[group], 1), BATCH_ROWS)
    for batch in _decode(file, [group], list(names), rows):
        yield row, row + batch.num_rows, batch
        row += batch.num_rows


def _decode(
    file: InputFile, groups: list[int] | None, names: list[str] | None, rows: int
) -> Iterator[pa.RecordBatch]:
    with file.open() as source:
        # By default a whole column of a row group is held in memory, and it can be the whole file.
        reader = pq.ParquetFile(
            source,
            metadata=_footer(file).metadata,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        yield from reader.iter_batches(rows, groups, names, use_threads=False)


@lru_cache(maxsize=2)
def _footer(file: InputFile) -> _Footer:
    with file.open() as source:
        metadata = pq.read_metadata(source)
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    return _Footer(metadata, metadata.schema.to_arrow_schema(), bounds_of(sizes))


@lru_cache(maxsize=2)
def _row_bytes(file: InputFile) -> list[int]:
    """For each row group. The footer counts a repeated text once, so short rows are measured."""
    metadata = _footer(file).metadata
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    stated = [group.total_byte_size // max(group.num_rows, 1) for group in groups]
    measured = 1
    if any(size < _SHORT_ROW_BYTES for size in stated):
        for batch in islice(_decode(file, None, None, _SAMPLE_ROWS), 1):
            measured += sum(c.cast(_decoded(c.type)).nbytes for c in batch.columns) // len(batch)
    return [size if size >= _SHORT_ROW_BYTES else max(size, measured) for size in stated]


def _decoded(kind: pa.DataType) -> pa.DataType:
    """Files written by different tools then agree on the type of their text."""
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return pa.string() if kind in (pa.large_string(), pa.string_view()) else kind
