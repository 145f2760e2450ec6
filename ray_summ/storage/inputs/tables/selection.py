"""Replaces what a listing found inside tables with the current files of those tables."""

import glob
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain

from ray_summ.errors import UserError
from ray_summ.storage.inputs.files import InputFile
from ray_summ.storage.inputs.globs import matches
from ray_summ.storage.inputs.tables import finding
from ray_summ.storage.inputs.tables.finding import Finder, Table
from ray_summ.storage.inputs.tables.iceberg_versions import METADATA_FILE
from ray_summ.storage.inputs.tables.loading import load, load_iceberg
from ray_summ.storage.inputs.tables.rows import TableFile
from ray_summ.storage.inputs.tables.snapshot import DataFile, Snapshot, key_of, refusal, volume
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import Entry, Store


class Survey:
    """Watches the listing of a folder for signs of tables."""

    def __init__(self, store: Store, pattern: Sequence[str], hidden: re.Pattern[str]) -> None:
        self.store, self.pattern, self.hidden = store, pattern, hidden
        self.roots: set[str] = set()
        self.finder = Finder()

    def see(self, name: str) -> None:
        if (root := finding.root_hinted_by(name)) is not None:
            self.roots.add(root)

    def current(self, listed: list[InputFile]) -> list[InputFile]:
        """The listed files that lie in no table, and the current ones of each table."""
        mounts = self._mounts(listed)
        if not mounts:
            return listed
        owned = defaultdict(list)
        for file in listed:
            owned[next((name for name in _upward(file.name) if name in mounts), None)].append(file)
        files = owned.pop(None, [])
        read = [
            mount
            for name, mount in mounts.items()
            if any(map(_may_be_in_table, owned[name])) or mount.is_whole
        ]
        snapshots = {table: load(table) for table in dict.fromkeys(m.table for m in read)}
        for mount in read:
            files += mount.files(snapshots[mount.table], self.store, owned.pop(mount.name, []))
        files += chain.from_iterable(owned.values())  # Such as table/*.csv, which no table lists.
        if read and not files:
            raise read[0].nothing_current()
        return sorted(files, key=lambda file: file.name)

    def _mounts(self, listed: list[InputFile]) -> dict[str, "_Mount"]:
        places = {}
        for root in self.roots:
            wanted = not self.hidden.search(root) and matches(self.pattern, f"{root}/".split("/"))
            if (wanted or not root) and (table := self.finder.at(self._location(root))):
                places[root] = table, ""
        data = [file.name for file in listed if _may_be_in_table(file)]
        for name in ["", *self._links(data)] if data else ():
            if name not in places and (place := self.finder.around(self._location(name))):
                places[name] = place
        # All else in a table's folder is no part of it, not even another table.
        whole = {name for name, (_, inner) in places.items() if not inner}
        return {
            name: _Mount(name, *place, self.pattern)
            for name, place in sorted(places.items())
            if whole.isdisjoint(list(_upward(name))[1:])
        }

    def _links(self, names: Iterable[str]) -> list[str]:
        if self.store.uri.startswith("s3://"):
            return []
        paths = {path for name in names for path in _upward(name) if path}
        return [path for path in paths if os.path.islink(self._location(path))]  # noqa: PTH114

    def _location(self, name: str) -> str:
        return self.store.uri_of(name) if name else self.store.uri


def named_log(location: str) -> list[InputFile]:
    """The table's files, if the input is an Iceberg metadata file or a Delta Lake log."""
    real = location if location.startswith("s3://") else os.path.realpath(location)
    folder, _, name = real.rpartition("/")
    if name == finding.DELTA:
        snapshot = load(Table(folder, (name,)))
    elif METADATA_FILE.fullmatch(name) and finding.holds_iceberg_metadata(folder):
        snapshot = load_iceberg(folder, name)
    else:
        return []
    mount = _Mount("", Table(snapshot.root, ()), "", [])
    if files := mount.files(snapshot, open_store(snapshot.root), None):
        return sorted(files, key=lambda file: file.name)
    raise mount.nothing_current()


@dataclass(frozen=True)
class _Mount:
    """The name `name` in the input stands for the path `inner` in a table. Either may be ""."""

    name: str
    table: Table
    inner: str
    pattern: Sequence[str]

    @property
    def is_whole(self) -> bool:
        return not self.inner and matches(self.pattern, self.name.split("/") if self.name else [])

    def files(
        self, snapshot: Snapshot, store: Store, listed: Sequence[InputFile] | None
    ) -> list[InputFile]:
        names = {file.location: self._name_of(file, snapshot.root) for file in snapshot.files}
        chosen = [file for file in snapshot.files if names[file.location]]
        self._check_complete(snapshot, chosen)
        top, columns = open_store(volume(snapshot.root)), _digest(snapshot.columns)
        entries = store.list() if listed is None else listed
        known = {entry.name: (entry.size, entry.version) for entry in entries}

        def look_up(location: str) -> Entry | None:
            """It may lie outside the folder, or have been committed since the listing."""
            return top.stat(key_of(location))

        unlisted = [file.location for file in chosen if names[file.location] not in known]
        for location, entry in zip(unlisted, top.map(look_up, unlisted), strict=True):
            if entry:
                known[names[location]] = entry.size, entry.version

        def table_file(file: DataFile) -> TableFile:
            name = names[file.location]
            found = known.get(name)
            stored = InputFile(top, key_of(file.location), *found) if found else None
            version = _digest(found, columns, file.constants, file.deletes)
            return TableFile(store, name, file.size, version, stored, file, snapshot.columns)

        return list(map(table_file, chosen))

    def nothing_current(self) -> UserError:
        if self.is_whole:
            return UserError(f"The table {self.table.root} has no rows.")
        return UserError(
            f"The input lies in the table {self.table.root}, but has no file of its current "
            "snapshot. Give the table's folder, or copy the files out of it."
        )

    def _name_of(self, file: DataFile, root: str) -> str:
        """Its name in the input, or "" if it is no part of the input."""
        if not file.location.startswith(prefix := f"{root.rstrip('/')}/"):
            outside = "/".join(filter(None, [self.name, file.location]))
            return outside if self.is_whole else ""
        path = file.location.removeprefix(prefix)
        if self.inner and self.inner not in _upward(path):
            return ""
        name = f"{self.name}/{path.removeprefix(self.inner).lstrip('/')}".strip("/")
        return name if matches(self.pattern, name.split("/")) else ""

    def _check_complete(self, snapshot: Snapshot, chosen: Sequence[DataFile]) -> None:
        """A table need not keep a partition in one folder, nor name any folder after it."""
        path = [*map(glob.escape, self.inner.split("/")), *self.pattern]
        if not chosen or (len(chosen) == 1 and path[-1] == glob.escape(_base(chosen[0].location))):
            return
        asked = [segment for segment in path if "=" in segment]
        folders = {_folder(file.location) for file in chosen}
        partitions = {file.partition for file in chosen}
        for file in snapshot.files:
            if _folder(file.location) in folders:
                continue
            inside = file.location.removeprefix(snapshot.root)
            if file.partition in partitions or not _is_other_partition(inside, asked):
                raise refusal(
                    self.table.root,
                    "its folders do not follow its partitions, so the input may leave out rows, "
                    f"such as those in {file.location}. Give the table's own folder",
                )


def _is_other_partition(path: str, asked: Sequence[str]) -> bool:
    return any(
        folder.partition("=")[:2] == segment.partition("=")[:2] and not fnmatchcase(folder, segment)
        for folder in _folder(path).split("/")
        for segment in asked
    )


def _may_be_in_table(file: InputFile) -> bool:
    """Other files are spared the requests that look for a table above them."""
    is_log = METADATA_FILE.fullmatch(_base(file.name)) or finding.root_hinted_by(file.uri)
    return file.format in ("parquet", "unnamed") or bool(is_log)


def _upward(name: str) -> Iterator[str]:
    """a/b, a and ""."""
    while name:
        yield name
        name = _folder(name)
    yield ""


def _folder(name: str) -> str:
    return name.rpartition("/")[0]


def _base(name: str) -> str:
    return name.rpartition("/")[2]


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]
