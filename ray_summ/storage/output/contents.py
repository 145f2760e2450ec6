"""A scan of an output folder: the last result, its damaged files, and unpublished parts."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from ray_summ.errors import UserError
from ray_summ.storage.concurrency import concurrently
from ray_summ.storage.local import LocalStore
from ray_summ.storage.output import names
from ray_summ.storage.output.manifest import Manifest, PublishedFile
from ray_summ.storage.output.names import MANIFEST, REPORT_FILES, STAGED, Part
from ray_summ.storage.output.row_files import Damaged, describe, is_intact
from ray_summ.storage.store import Entry, Store


@dataclass(frozen=True)
class Output:
    store: Store
    folder: str
    """Where the rows go: "summaries" or "scores"."""

    @property
    def on_disk(self) -> bool:
        return isinstance(self.store, LocalStore)

    def entries(self) -> dict[str, Entry]:
        # Finder leaves its file in any folder that is opened.
        found = self.store.list(skip=lambda name: name.endswith(".DS_Store"))
        return {entry.name: entry for entry in found}

    def scan(self) -> "Contents":
        """Refuses a folder that holds anything that the job did not write."""
        entries = self.entries()
        manifest = Manifest.load(self.store) if MANIFEST in entries else None
        # Any program might write a report.json or a manifest.json.
        written_by_us = manifest or entries.keys() - {MANIFEST, *REPORT_FILES}
        for name in entries:
            if not (written_by_us and names.is_ours(self.folder, name)):
                raise self.foreign(name)
        rows = self.store.uri_of(self.folder)
        if self.on_disk and (os.path.islink(rows) or os.path.ismount(rows)):  # noqa: PTH114
            raise UserError(
                f"{rows} is a link or a mount point, which a run cannot replace in one step. "
                "Make it a plain folder; the output as a whole may be a link or a mount."
            )
        return Contents(self, entries, manifest)

    def foreign(self, name: str) -> UserError:
        return UserError(
            f"The output {self.store.uri} holds {name}, which this job did not write. "
            "Move it, or choose a new or empty folder."
        )


@dataclass(frozen=True)
class Contents:
    """What an output held when it was listed. Files are read only when something asks."""

    output: Output
    entries: dict[str, Entry]
    manifest: Manifest | None

    @cached_property
    def last(self) -> list[PublishedFile]:
        """The files of the last complete run: the manifest's, or without one those found."""
        files = self.manifest.files if self.manifest else self._found()
        if all(file.failed is not None for file in files):
            return files
        return list(concurrently(self._counted, files))

    @cached_property
    def damaged(self) -> set[str]:
        """The names of those of `last` that are missing, or are not what was written."""
        intact = concurrently(self._is_intact, self.last)
        return {file.name for file, ok in zip(self.last, intact, strict=True) if not ok}

    @cached_property
    def generation(self) -> int:
        """The number of the next commit."""
        if self.manifest:
            return self.manifest.generation + 1
        return max((file.part.generation for file in self.last), default=0) + 1

    @cached_property
    def cached(self) -> list[Part]:
        parts = filter(None, map(Part.named_in, self.entries))
        return [part for part in dict.fromkeys(parts) if part.cache in self.entries]

    @cached_property
    def finished(self) -> dict[Part, str]:
        """Where the rows are, for each part that a run may publish without doing it again."""
        # An earlier generation's were dropped by a commit, whose deletions may still be on the way.
        new = [p for p in self.cached if p.generation == self.generation and p.rows in self.entries]
        intact = concurrently(lambda part: is_intact(self.output.store, part.rows), new)
        unpublished = {part: part.rows for part, ok in zip(new, intact, strict=True) if ok}
        return unpublished | {
            file.part: file.name
            for file in self.last
            if file.name not in self.damaged and file.part.cache in self.entries
        }

    def _is_intact(self, file: PublishedFile) -> bool:
        if not (entry := self.entries.get(file.name)):
            return False
        return entry.version == file.etag or is_intact(self.output.store, file.name)

    def _counted(self, file: PublishedFile) -> PublishedFile:
        with suppress(Damaged):
            return describe(self.output.store, file.name, file.bytes)
        return file

    def _found(self) -> list[PublishedFile]:
        """The files of rows, except those of a run that did not commit."""
        staged = {name.split("/")[1] for name in self.entries if name.startswith(STAGED)}
        found: dict[int, PublishedFile] = {}
        for name, size, _ in self.entries.values():
            named = names.place_and_run(self.output.folder, name)
            if not named or named[1] in staged:
                continue
            if named[0] in found:
                raise UserError(
                    f"{self.output.store.uri_of(self.output.folder)} holds the rows of two runs, "
                    f"and {MANIFEST}, which told them apart, is missing or damaged. "
                    "Move that folder away and run again."
                )
            found[named[0]] = PublishedFile(name=name, rows=0, bytes=size)
        return list(found.values())
