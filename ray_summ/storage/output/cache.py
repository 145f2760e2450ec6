"""The cache of summaries and scores, keyed by a hash (fingerprint) of each row's inputs.

A part's cache is a Parquet file with a fingerprint and an entry for each of the part's rows.
If it is damaged, missing or archived, its rows are computed again.
"""

import hashlib
import io
import os
import tempfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ray_summ.arrays import Ints, bounds_of
from ray_summ.storage.concurrency import concurrently
from ray_summ.storage.output.row_files import Damaged
from ray_summ.storage.store import FileChanged, Store, StoreError, Unreadable

VERSION = 3
FINGERPRINT_BYTES = 16
NO_FINGERPRINT = bytes(FINGERPRINT_BYTES)
"""Marks a row that is never to be reused."""

_FINGERPRINT = np.dtype(f"S{FINGERPRINT_BYTES}")
_SPILL_BYTES = 4 << 30


def fingerprint(text: object, *others: object) -> bytes:
    """A hash of a text, which may be long or not a string, and of a few short values."""
    # A subclass of str, such as a chat's transcript, keeps its structure in attributes.
    structure = getattr(text, "__dict__", {}).values()
    digest = hashlib.sha256(repr((others, type(text), *structure)).encode())
    digest.update((text if isinstance(text, str) else repr(text)).encode())
    return digest.digest()[:FINGERPRINT_BYTES]


def cache_bytes(
    fingerprints: Sequence[bytes], entries: Sequence[bytes], notes: Mapping[str, bytes]
) -> bytes:
    table = pa.table(
        {
            "fingerprint": pa.array(fingerprints, pa.binary(FINGERPRINT_BYTES)),
            "entry": pa.array(entries, pa.large_binary()),
        }
    )
    footer = {"version": b"%d" % VERSION, "rows": b"%d" % len(table), **notes}
    file = io.BytesIO()
    options = {"use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
    with pq.ParquetWriter(file, table.schema, store_schema=False, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(footer | {"checksum": _checksum(footer)})
    return file.getvalue()


def read_notes(store: Store, name: str) -> dict[str, bytes]:
    with _opened(store, name) as file:
        return _notes(file)


def read_entries(store: Store, name: str) -> list[bytes]:
    return _column(store, name, "entry").to_pylist()


def read_fingerprints(store: Store, name: str) -> np.ndarray:
    column = _column(store, name, "fingerprint").combine_chunks()
    return np.frombuffer(column.buffers()[1] or b"", _FINGERPRINT, len(column)).copy()


def _column(store: Store, name: str, column: str) -> pa.ChunkedArray:
    with _opened(store, name) as file:
        cells = file.read([column], use_threads=False)[0]
        if len(cells) != int(_notes(file)["rows"]) or cells.null_count:
            raise ValueError
        return cells


def _notes(file: pq.ParquetFile) -> dict[str, bytes]:
    """Parquet's checksums cover pages, and not the footer."""
    notes = {key.decode(): value for key, value in (file.metadata.metadata or {}).items()}
    if notes.pop("checksum") != _checksum(notes):
        raise ValueError
    return notes


def _checksum(notes: Mapping[str, bytes]) -> bytes:
    return b"%d" % zlib.crc32(b"".join(key.encode() + notes[key] for key in sorted(notes)))


def _any_fingerprints(store: Store, name: str) -> np.ndarray:
    try:
        return read_fingerprints(store, name)
    except Damaged:
        return np.zeros(0, _FINGERPRINT)


@contextmanager
def _opened(store: Store, name: str) -> Iterator[pq.ParquetFile]:
    try:
        with store.open(name) as source:
            yield pq.ParquetFile(source, pre_buffer=False, page_checksum_verification=True)
    except (pa.ArrowException, OSError, ValueError, LookupError, FileChanged, Unreadable):
        raise Damaged(f"{store.uri_of(name)} is damaged or missing.") from None


@dataclass(frozen=True)
class CacheIndex:
    """Where the entries of some cache files are: 24 bytes a row, and none of their text."""

    files: Sequence[str]
    bounds: Ints
    """Rows are numbered through all the files."""
    fingerprints: np.ndarray
    """Sorted."""
    rows: Ints
    """The row of each of `fingerprints`."""

    @classmethod
    def of(cls, store: Store, files: Sequence[str]) -> Self:
        each = list(concurrently(partial(_any_fingerprints, store), files))
        bounds = bounds_of(list(map(len, each)))
        fingerprints = np.concatenate([np.zeros(0, _FINGERPRINT), *each])
        del each
        rows = np.argsort(fingerprints, kind="stable")
        return cls(files, bounds, fingerprints[rows], rows)

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, fingerprints: Sequence[bytes]) -> Ints:
        """Each one's row, or -1."""
        if not len(self):
            return np.full(len(fingerprints), -1)
        wanted = np.array(fingerprints, _FINGERPRINT)
        at = np.searchsorted(self.fingerprints, wanted).clip(max=len(self) - 1)
        return np.where(self.fingerprints[at] == wanted, self.rows[at], -1)


class CacheReader:
    """Fetches entries for one worker, reading each cache file once.

    After a shuffle every shard wants a few rows of every file. So a file's entries are spilled to
    a local temporary file, where any one of them is a single read away and takes no memory.
    """

    def __init__(self, store: Store, index: CacheIndex) -> None:
        self.store, self.index = store, index
        self.spill = tempfile.TemporaryFile()  # noqa: SIM115 (It closes with this object.)
        self.offsets: dict[int, Ints | None] = {}

    def __call__(self, fingerprints: Sequence[bytes]) -> list[bytes | None]:
        entries: list[bytes | None] = [None] * len(fingerprints)
        rows = self.index.find(fingerprints)
        files = np.searchsorted(self.index.bounds, rows, "right") - 1
        for file in np.unique(files[rows >= 0]).tolist():
            if (offsets := self._spilled(file)) is None:
                continue
            asked = np.flatnonzero(files == file)
            places = rows[asked] - self.index.bounds[file]
            starts, ends = offsets[places].tolist(), offsets[places + 1].tolist()
            for row, start, end in zip(asked.tolist(), starts, ends, strict=True):
                entries[row] = os.pread(self.spill.fileno(), end - start, start)
        return entries

    def _spilled(self, file: int) -> Ints | None:
        if file not in self.offsets:
            try:
                entries = read_entries(self.store, self.index.files[file])
            except Damaged:
                return self.offsets.setdefault(file, None)
            if self.spill.tell() > _SPILL_BYTES:
                self.spill.seek(0)
                self.offsets.clear()
            self.offsets[file] = self.spill.tell() + bounds_of(list(map(len, entries)))
            try:
                self.spill.write(b"".join(entries))
                self.spill.flush()
            except OSError as error:
                raise StoreError(
                    f"Cannot write in {tempfile.gettempdir()}: {error.strerror}. "
                    "Make room there, or set TMPDIR."
                ) from error
        return self.offsets[file]
