"""An input file, what its name says about it, and the pieces that it is read in."""

import io
import math
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple, TypeVar
from urllib.parse import unquote

import pyarrow as pa

from ray_summ.errors import UserError
from ray_summ.storage.store import Entry, Range, Store

_TABLES = {
    **dict.fromkeys(["parquet", "parq", "pq"], "parquet"),
    **dict.fromkeys(["arrow", "arrows", "feather", "ipc"], "arrow"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
    **dict.fromkeys(["csv", "tsv"], "csv"),
    "": "unnamed",  # Athena, Hive and Firehose add no extension, or only .gz.
}
DOCUMENTS = {
    **dict.fromkeys(["txt", "md", "markdown", "rst", "srt", "vtt"], "text"),
    **dict.fromkeys(["html", "htm", "xhtml"], "html"),
    **dict.fromkeys(["eml", "mbox"], "mail"),
    "pdf": "pdf",
    "docx": "word",
}
FORMATS = _TABLES | DOCUMENTS
COMPRESSIONS = {"gz": "gzip", "gzip": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd"}
_MARKS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
_MARK_BYTES = 8
_JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*[{[]")

BATCH_BYTES = 4 << 20
BATCH_ROWS = 4096
_SMALL_BYTES = 1 << 20
_USUAL_COMPRESSION = 3

T = TypeVar("T")

_last_fetched = threading.local()  # Several threads split files at once.


class CorruptInput(UserError):  # noqa: N818
    """A file that cannot be read as it is. The message names it; other files are unaffected."""


@dataclass(frozen=True)
class InputFile:
    store: Store
    name: str
    """Relative to the input folder, or to the last folder before a glob's first wildcard."""
    size: int
    version: str
    notes: dict[str, Any] = field(default_factory=dict, init=False, compare=False, repr=False)
    """See `cached_per_file`."""

    @property
    def uri(self) -> str:
        return self.store.uri_of(self.name)

    @property
    def label(self) -> str:
        """The name, for ids. On a disk a name is any bytes, and Arrow holds only UTF-8."""
        return self.name.encode(errors="surrogateescape").decode(errors="backslashreplace")

    @property
    def compression(self) -> str | None:
        """A file with no extension at all is opened to find it."""
        if last := _extensions(self.name)[1]:
            return COMPRESSIONS.get(last)
        return next((name for mark, name in _MARKS.items() if _mark(self).startswith(mark)), None)

    @property
    def extension(self) -> str:
        return _extensions(self.name)[0]

    @property
    def format(self) -> str | None:
        """By its name. See `found_format`."""
        return FORMATS.get(self.extension)

    @property
    def found_format(self) -> str | None:
        """An unnamed file is opened to find it."""
        if (named := self.format) != "unnamed":
            return named
        is_json = self.compression or _JSON_START.match(_mark(self))
        return "jsonl" if is_json else "parquet"

    @property
    def is_document(self) -> bool:
        """Whether it is no table. Documents of any formats may share a folder."""
        return self.extension in DOCUMENTS

    @property
    def partitions(self) -> dict[str, str | None]:
        """The Hive partitions in its path: .../year=2024/x.parquet has {"year": "2024"}."""
        pairs = (folder.split("=", 1) for folder in self.uri.split("/")[:-1] if "=" in folder)
        return {
            unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, value in pairs
        }

    @property
    def is_compressed(self) -> bool:
        """Whether it may be, so that the file's size says little about the size of its text."""
        return self.format in ("parquet", "arrow", "unnamed") or bool(self.compression)

    @property
    def is_small(self) -> bool:
        """Whether it is fetched whole, once, however it is read."""
        return self.size <= _SMALL_BYTES

    @property
    def text_bytes(self) -> int:
        """An estimate that does not open the file. Splitting it gives a better one."""
        return self.size * (_USUAL_COMPRESSION if self.is_compressed else 1)

    def open(self, ranges: Sequence[Range] = ()) -> BinaryIO:
        """`ranges` are the parts that will be read, as far as is known."""
        return io.BytesIO(_fetch(self)) if self.is_small else _open(self, ranges)

    def corrupt(self, problem: str, line: int | None = None) -> CorruptInput:
        return CorruptInput(f"{self.uri}{f', line {line}' if line else ''}: {problem}")


@dataclass(frozen=True)
class Piece:
    """A range of a file (an input split). A file's pieces hold each of its rows once, in order."""

    file: InputFile
    text_bytes: int
    """An estimate."""
    start: int = 0
    stop: int | None = None
    """Rows of a Parquet file; bytes of an Arrow file; else bytes of the text. None is the end."""
    rows_before: int = 0
    """CSV only."""
    batch_rows: int = 0
    """Parquet only: how many rows to decode at a time. 0 for a whole file that is not measured."""


class Batch(NamedTuple):
    columns: Mapping[str, pa.Array]
    places: Sequence[str]
    """For each row, what follows the file's name in its default id."""
    errors: Mapping[int, str] = {}
    """Why some rows, by their number in the batch, could not be read."""


def even_ranges(total: int, wanted: float) -> Iterator[tuple[int, int]]:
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


def cached_per_file(function: Callable[[InputFile], T]) -> Callable[[InputFile], T]:
    """Caches a result on a large file, so that it is pickled with the pieces and saves requests."""
    recent, key = lru_cache(maxsize=2)(function), f"{function.__module__}.{function.__name__}"

    @wraps(function)
    def recall(file: InputFile) -> T:
        if file.is_small:
            return recent(file)
        if key not in file.notes:
            file.notes[key] = function(file)
        return file.notes[key]

    return recall


@lru_cache(maxsize=8)
def _extensions(name: str) -> tuple[str, str]:
    """The format's extension, and the last one, which may be a compression's."""
    if name.rpartition("/")[2] == "mbox":  # Apple Mail exports Inbox.mbox/mbox.
        return "mbox", "mbox"
    *_, before, last = ["", "", *name.rpartition("/")[2].lower().split(".")[1:]]
    return before if last in COMPRESSIONS else last, last


@cached_per_file
def _mark(file: InputFile) -> bytes:
    with file.open([(0, _MARK_BYTES)]) as source:
        return source.read(_MARK_BYTES)


def _open(file: InputFile, ranges: Sequence[Range]) -> BinaryIO:
    return file.store.open_ranges(Entry(file.name, file.size, file.version), ranges)


def _fetch(file: InputFile) -> bytes:
    """Finding a small file's columns and then reading it costs one request."""
    if getattr(_last_fetched, "file", None) != file:
        with _open(file, ()) as source:
            _last_fetched.data, _last_fetched.file = source.read(), file
    return _last_fetched.data
