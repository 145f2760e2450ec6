"""Tells whether a folder is a table, or lies in one. It needs neither library."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ray_summ.storage.inputs.tables.snapshot import key_of, volume
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import PAGE, StoreError

DELTA, HUDI, ICEBERG = LOGS = ("_delta_log", ".hoodie", "metadata")
"""The folder in which each kind of table keeps its log."""

_UUID = r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"
_ICEBERG_FILE = re.compile(
    rf"version-hint\.text|\d+-{_UUID}(\.gz)?\.metadata\.json(\.gz)?"
    rf"|snap-\d+-.*\.avro|{_UUID}-m\d+\.avro"
)
# On a disk a folder is seen, and perhaps not entered. On S3 only files are seen.
_LOG = re.compile(rf"(^|/)(_delta_log/|\.hoodie/|metadata/({_ICEBERG_FILE.pattern})?$)")


class Table(NamedTuple):
    root: str
    logs: tuple[str, ...]
    """Those of `LOGS` that it has."""


def root_hinted_by(name: str) -> str | None:
    """The folder that may be a table, if a listing has this name. "" is the listed folder."""
    return name[: found.start()] if (found := _LOG.search(name)) else None


def holds_iceberg_metadata(folder: str) -> bool:
    """Many a plain folder is named `metadata`, and many a plain file `*.metadata.json`."""
    return any(map(_ICEBERG_FILE.fullmatch, _children(folder) or ()))


class Finder:
    """Looks at each folder once. On S3 that is one request, or four if the folder is large."""

    def __init__(self) -> None:
        self._logs: dict[str, tuple[str, ...] | None] = {}

    def at(self, folder: str) -> Table | None:
        if folder not in self._logs:
            self._logs[folder] = _logs_in(folder)
        return Table(folder, logs) if (logs := self._logs[folder]) else None

    def around(self, location: str) -> tuple[Table, str] | None:
        """The nearest table that is or holds it, and its path inside that table."""
        for spelling in _spellings(location):
            top, names = volume(spelling), list(filter(None, key_of(spelling).split("/")))
            for depth in range(len(names), -1, -1):
                folder = (top + "/".join(names[:depth])).rstrip("/") or "/"
                if table := self.at(folder):
                    return table, "/".join(names[depth:])
                if self._logs[folder] is None:  # Who may not list a prefix may not list its parent.
                    break
        return None


def _spellings(location: str) -> list[str]:
    """A link may lead into a table, or out of one to where a partition was moved."""
    if location.startswith("s3://"):
        return [location]
    return [os.path.realpath(location), os.path.normpath(location)]


def _logs_in(folder: str) -> tuple[str, ...] | None:
    """None if it may not be listed."""
    if not folder.startswith("s3://"):
        found = [log for log in LOGS if os.path.isdir(Path(folder, log))]  # noqa: PTH112 (no error)
    elif (names := _children(folder)) is None:
        return None
    elif len(names) < PAGE:
        found = [log for log in LOGS if f"{log}/" in names]
    else:
        found = [log for log in LOGS if log == ICEBERG or _children(f"{folder}/{log}")]
    return tuple(
        log for log in found if log != ICEBERG or holds_iceberg_metadata(f"{folder}/{log}")
    )


def _children(folder: str) -> list[str] | None:
    """The first names in it, or None if it may not be listed."""
    try:
        return open_store(folder).children()
    except FileNotFoundError:
        return []
    except StoreError as error:
        if error.transient:
            raise
        return None
