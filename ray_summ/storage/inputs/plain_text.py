"""A text file is one row, whose id is its name."""

import io
from collections.abc import Iterator, Sequence

import pyarrow as pa

from ray_summ.storage.inputs import bad_rows, streams
from ray_summ.storage.inputs.files import Batch, InputFile, Piece


def columns(file: InputFile) -> pa.Schema:
    return pa.schema({"id": pa.string(), "text": pa.string()})


def split(file: InputFile, target_bytes: int, names: Sequence[str] | None) -> list[Piece]:
    return [Piece(file, streams.estimate_size(file))]


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    text = io.StringIO(newline=None)  # Line ends become "\n", as in Python's own open().
    for offset, line in streams.lines(piece.file):
        if offset > streams.MAX_ROW_BYTES:
            raise piece.file.corrupt(streams.TOO_LONG)
        if isinstance(line, streams.Undecodable):
            raise streams.corrupt_at(piece.file, offset, streams.NOT_UTF8)
        text.write(line)
    bad_rows.check_ending(piece.file, whole := text.getvalue())
    yield one_row(piece.file, whole.rstrip())


def one_row(file: InputFile, text: str | None, error: str | None = None) -> Batch:
    row = {"id": file.label, "text": text}
    arrays = {name: pa.array([cell], pa.string()) for name, cell in row.items()}
    return Batch(arrays, [""], {0: error} if error else {})
