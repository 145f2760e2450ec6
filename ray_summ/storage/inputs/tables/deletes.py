"""The rows that were deleted from a data file without rewriting it. A worker reads these."""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ray_summ.arrays import Ints
from ray_summ.storage.store import Store

_MAGIC = bytes.fromhex("d1d33964")


@dataclass(frozen=True)
class InlineVector:
    """A deletion vector, in the format that Delta Lake and Iceberg share."""

    data: bytes
    count: int

    def rows(self, store: Store) -> Ints:
        from pyroaring import BitMap64

        if not self.data.startswith(_MAGIC):
            raise ValueError("its deletion vector is in an unknown format")
        rows = np.array(BitMap64.deserialize(self.data[len(_MAGIC) :]).to_array(), np.int64)
        if len(rows) != self.count:
            raise ValueError(f"its deletion vector has {len(rows)} rows, not {self.count}")
        return rows


@dataclass(frozen=True)
class StoredVector:
    """One of several in a file, between its length and its checksum."""

    key: str
    offset: int
    count: int

    def rows(self, store: Store) -> Ints:
        file, start = _content(store, self.key), self.offset + 4
        stop = start + int.from_bytes(file[self.offset : start])
        if file[stop : stop + 4] != zlib.crc32(file[start:stop]).to_bytes(4):
            raise ValueError(f"its deletion vector in {store.uri_of(self.key)} is damaged")
        return InlineVector(file[start:stop], self.count).rows(store)


@dataclass(frozen=True)
class PositionDeletes:
    """An Iceberg file of data files' paths and row numbers."""

    key: str
    data_file: str
    """As the table spelled it when it wrote it."""

    def rows(self, store: Store) -> Ints:
        source = pa.BufferReader(_content(store, self.key))
        reader = pq.ParquetFile(source, read_dictionary=["file_path"])
        table = reader.read(["file_path", "pos"], use_threads=False)
        return table["pos"].filter(pc.equal(table["file_path"], self.data_file)).to_numpy()


@lru_cache(maxsize=8)
def _content(store: Store, key: str) -> bytes:
    """One file often serves the next data files too. A table never rewrites it."""
    try:
        return store.read(key)
    except FileNotFoundError:
        raise ValueError(f"its list of deleted rows, {store.uri_of(key)}, is missing") from None
