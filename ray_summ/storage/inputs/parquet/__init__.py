"""Parquet, split between row groups, and by rows inside one that is too large."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
import pyarrow as pa

from ray_summ.storage.inputs import nested, sequential
from ray_summ.storage.inputs.cells import plain, plain_type
from ray_summ.storage.inputs.files import BATCH_BYTES, BATCH_ROWS, Batch, InputFile, Piece
from ray_summ.storage.inputs.parquet import int96, sizes
from ray_summ.storage.inputs.parquet.footer import Chunk, Footer, footer_of
from ray_summ.storage.read_ahead import MAX_REQUEST_BYTES

_UNPLANNED_PIECE_BYTES = 4 * BATCH_BYTES

_Run = dict[int, list[Chunk]]
"""Row groups that are fetched together, with their wanted chunks."""


def columns(file: InputFile) -> pa.Schema:
    footer = footer_of(file)
    stored = [(field.name, plain_type(field.type)) for field in footer.schema]
    return pa.schema(stored + [(name, pa.int64()) for name in footer.indexes])


def lost_index(file: InputFile) -> str | None:
    return footer_of(file).lost_index


def split(file: InputFile, target_bytes: int, names: Sequence[str] | None) -> list[Piece]:
    footer = footer_of(file)
    wanted = set(map(plain, footer.schema.names if names is None else names))
    stored = [name for name in footer.paths if plain(name) in wanted]
    pieces: list[Piece] = []
    for group, profile in sizes.profiles(footer, stored):
        for piece in _cut(file, int(footer.bounds[group]), profile, target_bytes):
            if pieces and (size := pieces[-1].text_bytes + piece.text_bytes) <= target_bytes:
                rows = min(pieces[-1].batch_rows, piece.batch_rows)
                pieces[-1] = replace(pieces[-1], text_bytes=size, stop=piece.stop, batch_rows=rows)
            else:
                pieces.append(piece)
    return pieces or [Piece(file, 0, batch_rows=1)]


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    footer = footer_of(piece.file)
    if not piece.batch_rows and sizes.most_bytes(footer) > _UNPLANNED_PIECE_BYTES:
        for part in split(piece.file, _UNPLANNED_PIECE_BYTES, names):
            yield from read(part, names)
        return
    stored = tuple(name for name in names if name in footer.paths)
    stop = int(footer.bounds[-1]) if piece.stop is None else piece.stop
    for run in _runs(footer, piece.start, stop, stored):
        from_start = partial(_batches, footer, run, stored, piece.batch_rows or BATCH_ROWS)
        early_stop = stop if stop < footer.bounds[max(run) + 1] else None
        key = (piece.file, tuple(run), stored)
        for begin, end, batch in sequential.overlapping(key, from_start, piece.start, early_stop):
            first, last = max(begin, piece.start), min(end, stop)
            part = batch.slice(first - begin, last - first)
            part.validate(full=True)
            found = {name: nested.column(part, name) for name in stored}
            arrays = {name: array.cast(plain_type(array.type)) for name, array in found.items()}
            arrays |= {name: pa.array(ids[first:last]) for name, ids in footer.indexes.items()}
            yield Batch(arrays, [f":{row + 1}" for row in range(first, last)])


def _cut(file: InputFile, first: int, profile: sizes.Profile, target_bytes: int) -> list[Piece]:
    """A row group that starts at the row `first`, as pieces of near-equal size."""
    count = min(math.ceil(profile.bytes[-1] / target_bytes), int(profile.rows[-1]))
    marks = np.linspace(0, profile.bytes[-1], count + 1)
    cuts = np.unique(np.interp(marks, profile.bytes, profile.rows).round().astype(int))
    lengths = np.diff(np.interp(cuts, profile.rows, profile.bytes))
    # A reader passes through the earlier pieces of its group, so the longest rows decide.
    rows = int(np.clip(BATCH_BYTES // (lengths / np.diff(cuts)).max(), 1, BATCH_ROWS))
    return [
        Piece(file, math.ceil(length), first + int(start), first + int(stop), batch_rows=rows)
        for length, start, stop in zip(lengths, cuts[:-1], cuts[1:], strict=True)
    ]


def _runs(footer: Footer, start: int, stop: int, names: Sequence[str]) -> Iterator[_Run]:
    """The groups with any of those rows. One that is shared with another piece is fetched alone."""
    firsts, lasts = footer.bounds[:-1], footer.bounds[1:]
    groups = np.flatnonzero((lasts > start) & (firsts < stop) & (firsts < lasts)).tolist()
    if footer.file.is_small:  # It is in memory, so there is no fetch to plan.
        return ({group: []} for group in groups)
    chunks = dict(zip(groups, footer.chunks(groups, names), strict=True))

    def place(group: int) -> tuple[bool, int]:
        if firsts[group] < start or lasts[group] > stop:
            return True, group
        return False, min((c.range[0] for c in chunks[group]), default=0) // MAX_REQUEST_BYTES

    return ({group: chunks[group] for group in run} for _, run in groupby(groups, place))


def _batches(
    footer: Footer, run: _Run, names: Sequence[str], rows: int
) -> Iterator[sequential.Span[pa.RecordBatch]]:
    with footer.file.open([chunk.range for chunks in run.values() for chunk in chunks]) as source:
        for group in run:
            row = int(footer.bounds[group])
            for batch in int96.batches(footer, source, group, names, rows):
                yield row, row + batch.num_rows, batch
                row += batch.num_rows
