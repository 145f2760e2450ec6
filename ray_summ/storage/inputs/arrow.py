"""Arrow IPC: the file format, which is also Feather, and the stream, which Hugging Face writes.

Neither says how many rows it has. So a piece is a range of the file's bytes, and a batch's rows
are taken to lie evenly over the batch's share of them.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import BinaryIO

import pyarrow as pa

from ray_summ.storage.inputs import nested, sequential
from ray_summ.storage.inputs.bad_rows import HALF_WRITTEN
from ray_summ.storage.inputs.cells import bytes_in, plain_type
from ray_summ.storage.inputs.files import (
    BATCH_BYTES,
    BATCH_ROWS,
    Batch,
    InputFile,
    Piece,
    cached_per_file,
    even_ranges,
)

_FILE_MARK = b"ARROW1"


@cached_per_file
def columns(file: InputFile) -> pa.Schema:
    with file.open() as source:
        return pa.schema((field.name, plain_type(field.type)) for field in _reader(source).schema)


def split(file: InputFile, target_bytes: int, names: Sequence[str] | None) -> list[Piece]:
    columns(file)  # Found once here, it is cached for every piece.
    growth = 1.0  # Batches may be compressed.
    for begin, end, (_, batch) in _batches(file):
        growth = max(bytes_in(batch) / max(end - begin, 1), growth)
        break
    return [
        Piece(file, round(growth * (stop - start)), start, stop if stop < file.size else None)
        for start, stop in even_ranges(file.size, growth * file.size / target_bytes)
    ]


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    file = piece.file
    stored = set(nested.with_fields(columns(file)).names).intersection(names)
    spans = sequential.overlapping(file, partial(_batches, file), piece.start, piece.stop)
    for begin, end, (before, batch) in spans:
        first, last = (
            (min(max(at, begin), end) - begin) * len(batch) // (end - begin)
            for at in (piece.start, piece.stop or end)
        )
        step = min(BATCH_BYTES * len(batch) // (bytes_in(batch) or 1), BATCH_ROWS) or 1
        for start in range(first, last, step):
            part = batch.slice(start, min(step, last - start))
            arrays = {name: _own(nested.column(part, name)) for name in stored}
            yield Batch(arrays, [f":{before + start + row + 1}" for row in range(len(part))])


def _own(array: pa.Array) -> pa.Array:
    """A copy, since an id that is a slice would keep its batch's texts in memory."""
    return pa.concat_arrays([array.cast(plain_type(array.type))])


def _reader(source: BinaryIO) -> pa.RecordBatchFileReader | pa.RecordBatchStreamReader:
    is_file = source.read(len(_FILE_MARK)) == _FILE_MARK
    source.seek(0)
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(source, options=options)


def _batches(file: InputFile) -> Iterator[sequential.Span[tuple[int, pa.RecordBatch]]]:
    """Each with the number of rows before it."""
    begin = rows = 0
    with file.open() as source:
        for end, batch in _ends(file, source):
            batch.validate(full=True)
            yield begin, end, (rows, batch)
            begin, rows = end, rows + len(batch)


def _ends(file: InputFile, source: BinaryIO) -> Iterator[tuple[int, pa.RecordBatch]]:
    reader = _reader(source)
    if isinstance(reader, pa.RecordBatchFileReader):
        count = reader.num_record_batches
        yield from ((file.size * (at + 1) // count, reader.get_batch(at)) for at in range(count))
        return
    end = source.tell()
    for batch in reader:
        if (end := source.tell()) < file.size:
            yield end, batch
    if end == file.size:  # Arrow takes a stream that stops between two batches for a whole one.
        raise file.corrupt(f"the Arrow stream has no end mark. {HALF_WRITTEN}")
