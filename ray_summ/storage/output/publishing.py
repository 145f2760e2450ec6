"""The commit: how a finished run replaces the last one, whenever it is killed or stalled.

1. Stage. Everything new is written under names of this run's own, which nobody reads.
2. Commit. The manifest is replaced, if it is still the one that the run began with.
3. Finalize. The folder of rows and the reports are made to match the manifest. If the run dies
   here, the next one does it.
4. Clean up. What was there before the commit, and is not needed after it, is deleted.
"""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ray_summ.errors import UserError
from ray_summ.storage.concurrency import concurrently
from ray_summ.storage.locking import LOCK, Busy, OutputLock
from ray_summ.storage.output import names
from ray_summ.storage.output.contents import Contents
from ray_summ.storage.output.manifest import Manifest, PublishedFile
from ray_summ.storage.output.names import MANIFEST, REPORT_FILES, STAGED, WORK
from ray_summ.storage.output.swap import make_like, swap_in
from ray_summ.storage.store import Entry, StoreError
from ray_summ.system.signals import signals_deferred

if TYPE_CHECKING:
    from ray_summ.storage.s3 import S3Store


class CommitConflict(Busy):
    """The manifest has changed since the run read it. The run has published nothing."""


class Publisher(ABC):
    def __init__(self, lock: OutputLock, before: Contents) -> None:
        self.lock, self.before = lock, before
        self.output, self.store = before.output, before.output.store
        self.version = entry.version if (entry := before.entries.get(MANIFEST)) else None
        """Of the manifest, when this run last read or wrote it."""

    @staticmethod
    def of(lock: OutputLock, before: Contents) -> "Publisher":
        return (_OnDisk if before.output.on_disk else _OnS3)(lock, before)

    def recover(self) -> bool:
        """Finalizes a dead run's commit, or removes what it staged. True if there was any work."""
        manifest, entries = self.before.manifest, self.before.entries
        if not manifest:
            return False
        staged = [name for name in entries if name.startswith(STAGED)]
        # Files that the manifest does not name may be all that there is, if its own are gone.
        complete = all(file.name in entries for file in manifest.files)
        stray = self._unlisted(entries, manifest) if complete else []
        if not (staged or stray):
            return False
        with signals_deferred():
            self.lock.check()
            self._fence(manifest)
            self._finalize(manifest, stray)
            self._unstage(staged)
        return True

    def publish(
        self, manifest: Manifest, documents: Mapping[str, bytes], keep: Iterable[str] = ()
    ) -> None:
        """Commits a manifest whose files have their current names. Clean-up leaves `keep` alone."""
        with signals_deferred():
            self.lock.check()
            files = self._placed(manifest.files, manifest.run)
            sources = {new.name: old.name for new, old in zip(files, manifest.files, strict=True)}
            copies = {new: old for new, old in sources.items() if new != old}
            final = manifest.model_copy(update={"files": files})
            with self._undone_on_failure(final.run, copies):
                list(concurrently(lambda d: self._stage(final.run, d, documents[d]), documents))
                committed, entries = self._stage_rows(final, copies)
                self.lock.check()
            if not self._replace_manifest(committed):
                self._undo(final.run, copies)
                raise CommitConflict.at(self.store)
            self._finalize(committed, self._unlisted(entries, final))
            self._clean_up(entries, {*keep, *(file.part.cache for file in files)})

    def _clean_up(self, entries: Iterable[str], needed: set[str]) -> None:
        """`entries` were listed before the commit, so none of them is a later run's."""
        needed |= {LOCK, MANIFEST, *REPORT_FILES}
        obsolete = [n for n in entries if n not in needed and names.is_ours(self.output.folder, n)]
        self.lock.check()
        self.store.erase(name for name in obsolete if name.startswith((WORK, ".")))
        self._unstage([name for name in obsolete if name.startswith(STAGED)])

    def _stage(self, run: str, name: str, data: bytes) -> None:
        self.store.write(_staged(run, name), data)

    def _renamed(self, file: PublishedFile, place: int, run: str) -> PublishedFile:
        name = names.published_name(self.output.folder, place, file.part, run)
        return file.model_copy(update={"name": name})

    def _unlisted(self, found: Iterable[str], manifest: Manifest) -> list[str]:
        named, folder = {file.name for file in manifest.files}, self.output.folder
        inside = (name for name in found if name.startswith(f"{folder}/"))
        return [name for name in inside if name not in named and names.is_ours(folder, name)]

    @contextmanager
    def _undone_on_failure(self, run: str, copies: Iterable[str]) -> Iterator[None]:
        try:
            yield
        except Exception:
            with suppress(UserError):  # Then the next run removes them.
                self._undo(run, copies)
            self.lock.check()  # A run that has taken over is the true cause.
            raise

    @abstractmethod
    def _placed(self, files: Sequence[PublishedFile], run: str) -> list[PublishedFile]:
        """The files under the names that they are to have."""

    @abstractmethod
    def _stage_rows(
        self, final: Manifest, copies: Mapping[str, str]
    ) -> tuple[Manifest, dict[str, Entry]]:
        """The manifest to commit, and a listing of the output once all is staged."""

    @abstractmethod
    def _replace_manifest(self, manifest: Manifest) -> bool:
        """False if it is no longer at `self.version`."""

    @abstractmethod
    def _fence(self, manifest: Manifest) -> None:
        """Makes sure that no earlier run can still commit."""

    @abstractmethod
    def _finalize(self, manifest: Manifest, unlisted: Sequence[str]) -> None:
        """Safe to repeat. `unlisted` are the files of rows that the manifest does not name."""

    @abstractmethod
    def _undo(self, run: str, copies: Iterable[str]) -> None: ...

    @abstractmethod
    def _unstage(self, staged: Sequence[str]) -> None: ...


class _OnDisk(Publisher):
    """A new folder of rows is swapped in for the old one.

    That and the manifest cannot change in the same step. So the manifest that commits names a
    second set of links, which the swap does not move, and the final one follows the swap.
    """

    def _placed(self, files: Sequence[PublishedFile], run: str) -> list[PublishedFile]:
        present = [name for name in self.before.entries if name.startswith(self.output.folder)]
        if [file.name for file in files] == present:
            return list(files)
        # All of them, or a reader that is listing the old folder could find a part of it in the
        # new one, and take that for the whole.
        return [self._renamed(file, place, run) for place, file in enumerate(files)]

    def _stage_rows(
        self, final: Manifest, copies: Mapping[str, str]
    ) -> tuple[Manifest, dict[str, Entry]]:
        if not copies:
            return final, self.output.entries()
        run, folder = final.run, self.output.folder
        with self._translated_errors():
            make_like(self._path(_staged(run, folder)), self._path(folder))
        links = {_staged(run, name): source for name, source in copies.items()}
        links |= {_staged(run, f"held/{name}"): source for name, source in copies.items()}
        list(concurrently(lambda name: self.store.copy(links[name], name), links))
        self._stage(run, MANIFEST, final.to_json())
        entries = self.output.entries()
        for name in entries:  # The swap would take away what someone put there during the run.
            if name.startswith(f"{folder}/") and not names.is_ours(folder, name):
                raise self.output.foreign(name)
        linked = [
            f.model_copy(update={"name": _staged(run, f"held/{f.name}")}) for f in final.files
        ]
        return final.model_copy(update={"files": linked}), entries

    def _replace_manifest(self, manifest: Manifest) -> bool:
        entry = self.store.stat(MANIFEST)
        if unchanged := (entry and entry.version) == self.version:
            try:
                self.store.write(MANIFEST, manifest.to_json())
            except StoreError:
                found = Manifest.load(self.store)
                if not (found and found.run == manifest.run):
                    self._undo(manifest.run, ())
                raise
        return unchanged

    def _fence(self, manifest: Manifest) -> None:
        """Not needed: a file lock is held until its process ends."""

    def _finalize(self, manifest: Manifest, unlisted: Sequence[str]) -> None:
        run, folder = manifest.run, self.output.folder
        first = manifest.files[0].name
        if first.startswith(STAGED):
            if self.store.stat(first.replace("/held/", "/")):
                with self._translated_errors():
                    swap_in(self._path(_staged(run, folder)), self._path(folder))
        else:
            self.store.delete(unlisted)
        for name in (*REPORT_FILES, MANIFEST):
            if self.store.stat(_staged(run, name)):
                self.store.copy(_staged(run, name), name)

    def _undo(self, run: str, copies: Iterable[str]) -> None:
        shutil.rmtree(self._path(_staged(run, "")), ignore_errors=True)

    def _unstage(self, staged: Sequence[str]) -> None:
        with self._translated_errors(), suppress(FileNotFoundError):
            shutil.rmtree(self._path(STAGED))

    def _path(self, name: str) -> Path:
        return Path(self.store.uri_of(name))

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"Cannot publish in {self.store.uri}: {error.strerror}.") from error


class _OnS3(Publisher):
    """New files are copied in beside the old ones, which are deleted after the commit.

    Any request can be held up for longer than the lease lasts, so none relies on it: a write is to
    a name of this run's own or is conditional, and a deletion is of a name that nobody uses again.
    """

    store: "S3Store"

    def _placed(self, files: Sequence[PublishedFile], run: str) -> list[PublishedFile]:
        def stays(file: PublishedFile, place: int) -> bool:
            named = names.place_and_run(self.output.folder, file.name)
            return bool(named and named[0] == place and self.before.manifest)

        return [f if stays(f, at) else self._renamed(f, at, run) for at, f in enumerate(files)]

    def _stage_rows(
        self, final: Manifest, copies: Mapping[str, str]
    ) -> tuple[Manifest, dict[str, Entry]]:
        list(concurrently(lambda name: self.store.copy(copies[name], name), copies))
        entries = self.output.entries()
        # A file that stays was checked in the version that it had when the run began.
        known = entries | self.before.entries
        if missing := [file.name for file in final.files if file.name not in entries]:
            raise FileNotFoundError(self.store.uri_of(missing[0]))
        files = [file.model_copy(update={"etag": known[file.name].version}) for file in final.files]
        return final.model_copy(update={"files": files}), entries

    def _replace_manifest(self, manifest: Manifest) -> bool:
        self.version = self.store.write_if(MANIFEST, manifest.to_json(), self.version)
        return self.version is not None

    def _fence(self, manifest: Manifest) -> None:
        if not self._replace_manifest(manifest):
            raise CommitConflict.at(self.store)

    def _finalize(self, manifest: Manifest, unlisted: Sequence[str]) -> None:
        self.store.delete(unlisted)
        list(concurrently(lambda name: self._install(manifest.run, name), REPORT_FILES))

    def _install(self, run: str, name: str) -> None:
        """Replaces a report, unless a later run has the output."""
        try:
            data = self.store.read(_staged(run, name))
        except FileNotFoundError:
            return
        for _ in range(2):  # An earlier run's write may land first, but only once.
            old, manifest = self.store.stat(name), self.store.stat(MANIFEST)
            if not (manifest and manifest.version == self.version):
                return
            if self.store.write_if(name, data, old.version if old else None):
                return

    def _undo(self, run: str, copies: Iterable[str]) -> None:
        # If the reply to the commit was lost, a later run may have built on it.
        current = Manifest.load(self.store)
        self.store.delete(set(copies) - {file.name for file in (current.files if current else ())})
        if not (current and current.run == run):
            self._unstage([_staged(run, name) for name in REPORT_FILES])

    def _unstage(self, staged: Sequence[str]) -> None:
        self.store.erase(staged)


def _staged(run: str, name: str) -> str:
    return f"{STAGED}{run}/{name}"
