"""The store on a local or mounted disk."""

import errno
import io
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from stat import S_ISREG
from typing import Any, BinaryIO, TypeVar

from ray_summ.errors import UserError
from ray_summ.storage.store import PAGE, Entry, FileChanged, Skip, Store, StoreError, Unreadable

T = TypeVar("T")
R = TypeVar("R")

# How a network mount fails while its server is away.
_TRANSIENT = {errno.EAGAIN, errno.EHOSTDOWN, errno.EIO, errno.ESTALE, errno.ETIMEDOUT}


class LocalStore(Store):
    """Files being written are named `.NAME.RANDOM.tmp`; a killed process leaves its one behind."""

    def open(self, file: str | Entry) -> BinaryIO:
        name = file if isinstance(file, str) else file.name
        with self._translated_errors("read", name):
            try:
                if isinstance(file, str):
                    return self._path(name).open("rb")
                return io.BufferedReader(_PinnedFile(self._path(name), file.version))
            except PermissionError as error:
                self._path(name).stat()  # If this fails too, the fault is a folder's.
                raise Unreadable.at(self.uri_of(name), str(error.strerror)) from error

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
            with self._translated_errors("delete", name):
                self._path(name).unlink(missing_ok=True)

    def stat(self, name: str) -> Entry | None:
        path = self._path(name)
        with self._translated_errors("read", name):
            try:
                status = path.stat()
            except (FileNotFoundError, NotADirectoryError):
                if path.is_symlink():
                    raise StoreError(f"{path} is a link to a file that does not exist.") from None
                return None
        return Entry(name, status.st_size, _version(status)) if S_ISREG(status.st_mode) else None

    def children(self) -> list[str]:
        with self._translated_errors("list", ""), os.scandir(self.uri) as found:
            return [child.name + "/" * child.is_dir() for child in islice(found, PAGE)]

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        return map(function, items)

    def _entries(self, prefix: str, skip: Skip) -> Iterator[Entry]:
        folder = prefix[: prefix.rfind("/") + 1]
        with self._translated_errors("list", folder):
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
        with self._translated_errors("write", name):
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
    def _translated_errors(self, action: str, name: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except OSError as error:
            raise store_error(error, action, self.uri_of(name)) from error


def store_error(error: OSError, action: str, uri: str) -> StoreError:
    message = f"Cannot {action} {uri}: {error.strerror}."
    return StoreError(message, transient=error.errno in _TRANSIENT)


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
