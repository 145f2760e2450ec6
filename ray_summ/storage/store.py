"""The interface of a store, which is a folder on a disk or on S3, and its errors."""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, TypeVar

from ray_summ.errors import UserError
from ray_summ.storage.concurrency import concurrently

T = TypeVar("T")
R = TypeVar("R")
Skip = Callable[[str], bool]
Range = tuple[int, int]
"""The offsets of a first byte and of the one after the last."""
PAGE = 1000


class StoreError(UserError):
    """The disk or server failed. The data may be fine."""

    def __init__(self, message: str, *, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient
        """Whether waiting can help, as it can in an outage and cannot with a wrong key."""


class FileChanged(StoreError):  # noqa: N818
    """A file is no longer the version that was listed."""

    @classmethod
    def at(cls, uri: str) -> "FileChanged":
        return cls(f"{uri} changed after it was listed. Run again once nothing is writing it.")


class Unreadable(StoreError):  # noqa: N818
    """One file cannot be read, as when it is archived or forbidden. The store itself works."""

    cause: str

    @classmethod
    def at(cls, uri: str, cause: str) -> "Unreadable":
        error = cls(f"Cannot read {uri}: {cause}.")
        error.cause = cause
        return error


class Entry(NamedTuple):
    name: str
    size: int
    version: str
    """Changes whenever the content does, and may change when it does not."""


@dataclass(frozen=True)
class Store(ABC):
    """Names are relative and use "/". A missing file is a FileNotFoundError on either kind."""

    uri: str

    def uri_of(self, name: str) -> str:
        return f"{self.uri.removesuffix('/')}/{name}"

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    @abstractmethod
    def open(self, file: str | Entry) -> BinaryIO:
        """A seekable reader. Given an Entry, it reads that version or raises FileChanged."""

    def open_ranges(self, entry: Entry, ranges: Iterable[Range]) -> BinaryIO:
        """`open`, told what will be read, so that a remote store can fetch it in few requests."""
        return self.open(entry)

    @abstractmethod
    def write(self, name: str, data: bytes) -> None:
        """Atomic and durable: a reader sees the old file or the whole new one."""

    @abstractmethod
    def copy(self, source: str, target: str) -> None:
        """Atomic, and moves no data through this process where the store can avoid it."""

    @abstractmethod
    def delete(self, names: Iterable[str]) -> None:
        """Files that are already gone are no error."""

    def erase(self, names: Iterable[str]) -> None:
        """Deletes the files, and where it is allowed to, the old versions that the store keeps."""
        self.delete(names)

    @abstractmethod
    def stat(self, name: str) -> Entry | None:
        """The file's entry, or None if there is no such file."""

    def list(self, prefix: str = "", skip: Skip = lambda name: False) -> builtins.list[Entry]:
        """The files, at any depth, whose names start with `prefix`, sorted by name.

        `skip` leaves out the files that it is true of. It may also be asked about a folder, whose
        name ends in "/", to save searching it. A folder that does not exist is empty.
        """
        return sorted(entry for entry in self._entries(prefix, skip) if not skip(entry.name))

    @abstractmethod
    def children(self) -> builtins.list[str]:
        """Up to `PAGE` of the names directly in it, in one request. A folder's ends in "/"."""

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """For calls that make small reads of this store: in threads, where that hides latency."""
        return concurrently(function, items)

    @abstractmethod
    def _entries(self, prefix: str, skip: Skip) -> Iterator[Entry]: ...
