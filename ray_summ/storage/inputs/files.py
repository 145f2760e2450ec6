"""An input file, what its name says about it, and the pieces that it is read in."""

import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import BinaryIO, NamedTuple, TypeVar
from urllib.parse import unquote

import pyarrow as pa

from ray_summ.errors import UserError
from ray_summ.storage.store import Entry, Store

FORMATS = {
    **dict.fromkeys(["parquet", "parq", "pq", ""], "parquet"),  # Athena and Hive add no extension.
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
    **dict.fromkeys(["csv", "tsv"], "csv"),
    **dict.fromkeys(["txt", "md"], "text"),
}
COMPRESSIONS = {"gz": "gzip", "gzip": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd"}

BATCH_BYTES = 4 << 20
BATCH_ROWS = 4096
_SMALL_BYTES = 1 << 20
_USUAL_COMPRESSION = 3

T = TypeVar("T")


class CorruptInput(UserError):  # noqa: N818
    """A file that cannot be read as it is. The message names it; other files are unaffected."""


@dataclass(frozen=True)
class InputFile:
    store: Store
    name: str
    """Relative to the input folder, or to the last folder before a glob's first wildcard."""
    size: int
    version: str

    @property
    def uri(self) -> str:
        return self.store.uri_of(self.name)

    @property
    def label(self) -> str:
        """The name, for ids. On a disk a name is any bytes, and Arrow holds only UTF-8."""
        return self.name.encode(errors="surrogateescape").decode(errors="backslashreplace")

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(self._extensions[-1])

    @property
    def extension(self) -> str:
        return self._extensions[-2 if self.compression else -1]

    @property
    def format(self) -> str | None:
        return FORMATS.get(self.extension)

    @property
    def partitions(self) -> dict[str, str | None]:
        """The Hive partitions in its path: .../year=2024/x.parquet has {"year": "2024"}."""
        pairs = (folder.split("=", 1) for folder in self.uri.split("/")[:-1] if "=" in folder)
        return {
            unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, value in pairs
        }

    @property
    def text_bytes(self) -> int:
        """A guess that does not open the file."""
        packed = self.compression or self.format == "parquet"
        return self.size * (_USUAL_COMPRESSION if packed else 1)

    def open(self) -> BinaryIO:
        return io.BytesIO(_fetch(self)) if self.size <= _SMALL_BYTES else _open(self)

    def corrupt(self, problem: str, line: int | None = None) -> CorruptInput:
        return CorruptInput(f"{self.uri}{f', line {line}' if line else ''}: {problem}")

    @property
    def _extensions(self) -> list[str]:
        return ["", *self.name.rpartition("/")[2].lower().split(".")[1:]]


@dataclass(frozen=True)
class Piece:
    """Part of a file. A file's pieces hold each of its rows once, in order."""

    file: InputFile
    text_bytes: int
    """An estimate."""
    start: int = 0
    stop: int | None = None
    """Rows of a Parquet file; otherwise bytes of the decompressed text. None is the end."""
    rows_before: int = 0
    """CSV only."""


class Batch(NamedTuple):
    columns: Mapping[str, pa.Array]
    places: Sequence[str]
    """For each row, what follows the file's name in its default id."""


def even_parts(total: int, wanted: float) -> Iterator[tuple[int, int]]:
    """The start and stop of `wanted`, rounded up, near-equal parts of `total`."""
    count = max(1, min(math.ceil(wanted), total))
    return pairwise(total * part // count for part in range(count + 1))


def batched(rows: Iterable[tuple[int, T]]) -> Iterator[tuple[list[int], list[T]]]:
    """(offset, row) pairs as the offsets and the rows of each batch."""
    offsets: list[int] = []
    batch: list[T] = []
    for offset, row in rows:
        if batch and (offset - offsets[0] >= BATCH_BYTES or len(batch) == BATCH_ROWS):
            yield offsets, batch
            offsets, batch = [], []
        offsets.append(offset)
        batch.append(row)
    if batch:
        yield offsets, batch


def _open(file: InputFile) -> BinaryIO:
    return file.store.open(Entry(file.name, file.size, file.version))


@lru_cache(maxsize=2)
def _fetch(file: InputFile) -> bytes:
    """Finding a small file's columns and then reading it costs one request."""
    with _open(file) as source:
        return source.read()
