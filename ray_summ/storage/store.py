"""A folder of files that is the same to use on a local disk and on S3."""

import builtins
import io
import os
import re
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import Any, BinaryIO, NamedTuple

from ray_summ.errors import UserError

Skip = Callable[[str], bool]


class StoreError(UserError):
    """The disk or server failed. The data may be sound, so a later try may work."""


class FileChanged(StoreError):  # noqa: N818
    """A file is no longer the version that was listed."""

    @classmethod
    def at(cls, uri: str) -> "FileChanged":
        return cls(f"{uri} changed after it was listed. Run again once nothing is writing it.")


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

    @abstractmethod
    def write(self, name: str, data: bytes) -> None:
        """Atomic and durable: a reader sees the old file or the whole new one."""

    @abstractmethod
    def copy(self, source: str, target: str) -> None:
        """Atomic, and moves no data through this process where the store can avoid it."""

    @abstractmethod
    def delete(self, names: Iterable[str]) -> None:
        """Files that are already gone are no error."""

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
    def _entries(self, prefix: str, skip: Skip) -> Iterator[Entry]: ...


def open_store(uri: str | os.PathLike[str]) -> Store:
    """Checks only the URI's form: nothing is created or contacted until it is used."""
    location = normalize(uri)
    if not location.startswith("s3://"):
        return LocalStore(location)
    from ray_summ.storage.s3 import S3Store  # boto3 is slow to import.

    return S3Store(location)


def normalize(uri: str | os.PathLike[str]) -> str:
    """An absolute path, or s3://bucket/key, with no final slash."""
    text = os.fspath(uri).removeprefix("file://")
    if not text:
        raise UserError("A location is empty: give a path or s3://bucket/folder.")
    match = re.fullmatch(r"([A-Za-z][\w+.-]+)://(([^/]*).*)", text, re.DOTALL)
    if not match:
        return str(Path(text).expanduser().absolute())
    # These messages do not repeat the URI, as it may hold a secret.
    scheme, rest, bucket = match.groups()
    if scheme.lower() != "s3":
        raise UserError(f"{scheme}:// is not supported: give a path or s3://bucket/folder.")
    if not re.fullmatch(r"[\w.-]+", bucket) or re.search(r"[?&][\w-]+=", rest):
        raise UserError(
            "An S3 location is s3://bucket/folder, with no credentials or options in it. "
            "Give those in the standard AWS settings, such as AWS_PROFILE and AWS_ENDPOINT_URL."
        )
    return f"s3://{rest.rstrip('/')}"


class LocalStore(Store):
    """Files being written are named `.NAME.RANDOM.tmp`; a killed process leaves its one behind."""

    def open(self, file: str | Entry) -> BinaryIO:
        name = file if isinstance(file, str) else file.name
        with self._explained("read", name):
            if isinstance(file, str):
                return self._path(name).open("rb")
            return io.BufferedReader(_PinnedFile(self._path(name), file.version))

    def write(self, name: str, data: bytes) -> None:
        with self._replacing(name) as temporary:
            temporary.write_bytes(data)
            _sync(temporary)

    def copy(self, source: str, target: str) -> None:
        """A hard link, which gives `source` a new version too."""
        with self._replacing(target) as temporary:
            try:
                temporary.hardlink_to(self._path(source))
            except OSError:  # FAT and many network mounts have no hard links.
                shutil.copyfile(self._path(source), temporary)
                _sync(temporary)

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            with self._explained("delete", name):
                self._path(name).unlink(missing_ok=True)

    def stat(self, name: str) -> Entry | None:
        path = self._path(name)
        with self._explained("read", name):
            try:
                status = path.stat()
            except (FileNotFoundError, NotADirectoryError):
                if path.is_symlink():
                    raise StoreError(f"{path} is a link to a file that does not exist.") from None
                return None
        return Entry(name, status.st_size, _version(status)) if S_ISREG(status.st_mode) else None

    def _entries(self, prefix: str, skip: Skip) -> Iterator[Entry]:
        folder = prefix[: prefix.rfind("/") + 1]
        with self._explained("list", folder):
            try:
                with os.scandir(self._path(folder)) as found:
                    children = [(folder + child.name, child.is_dir()) for child in found]
            except FileNotFoundError:
                return
        for name, is_folder in children:
            if not name.startswith(prefix) or skip(name + "/" * is_folder):
                continue
            if not is_folder:
                yield from filter(None, [self.stat(name)])
            elif not self._leads_back(self._path(name)):
                yield from self._entries(f"{name}/", skip)

    @staticmethod
    def _leads_back(folder: Path) -> bool:
        return folder.is_symlink() and any(map(folder.samefile, folder.parents))

    def _path(self, name: str) -> Path:
        if name.startswith("/") or ".." in name.split("/"):
            raise UserError(f"The name {name!r} leads outside {self.uri}.")
        return Path(self.uri, name)

    @contextmanager
    def _replacing(self, name: str) -> Iterator[Path]:
        path = self._path(name)
        temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}.tmp")
        with self._explained("write", name):
            new_folders = [folder for folder in path.parents if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                yield temporary
                temporary.replace(path)
            finally:
                # Also after success: a rename does nothing if both names are links to one file.
                temporary.unlink(missing_ok=True)
            for created in (path, *new_folders):
                _sync(created.parent)

    @contextmanager
    def _explained(self, action: str, name: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except OSError as error:
            raise StoreError(f"Cannot {action} {self.uri_of(name)}: {error.strerror}.") from error


class _PinnedFile(io.FileIO):
    """Checks after each read, since a local file can be rewritten in place."""

    def __init__(self, path: Path, version: str) -> None:
        super().__init__(path)
        self.version = version

    def readinto(self, buffer: Any) -> Any:
        return self._checked(super().readinto(buffer))

    def readall(self) -> bytes:
        return self._checked(super().readall())

    def _checked(self, result: Any) -> Any:
        if _version(os.fstat(self.fileno())) != self.version:
            raise FileChanged.at(str(self.name))
        return result


def _version(status: os.stat_result) -> str:
    # `cp -p` and rsync set the modification time back, but nothing can set the change time.
    return f"{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_size}"


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
