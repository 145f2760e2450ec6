"""Which metadata file of an Iceberg table is the current one, when no catalog is there to say."""

import gzip
import json
import logging
import re
from collections import Counter
from contextlib import suppress
from typing import Any

from ray_summ.errors import UserError
from ray_summ.storage.inputs.tables.snapshot import refusal
from ray_summ.storage.store import Store

Metadata = dict[str, Any]

METADATA_FILE = re.compile(r"[^/]*\.metadata\.json(\.gz)?")
# A commit under way may be named by a bare UUID, which can start with digits too.
_VERSION = re.compile(r"v(\d+)\.|(\d+)-(?![\da-f]{4}-[\da-f]{4}-)")
_HINT = "version-hint.text"
_ADVICE = "Give as the input the *.metadata.json file that its catalog names"


def read_metadata(folder: Store, name: str) -> Metadata:
    data = folder.read(name)
    with suppress(ValueError, EOFError):
        return json.loads(gzip.decompress(data) if ".gz" in name else data)
    raise refusal(_root(folder), f"{name} is damaged or half written. {_ADVICE}")


def current_metadata(folder: Store) -> Metadata:
    """Refuses if the files show that the highest version may not be the current one."""
    listed = folder.list(skip=lambda name: not (name == _HINT or METADATA_FILE.fullmatch(name)))
    names = [entry.name for entry in listed]
    versions = {name: int(m[1] or m[2]) for name in names if (m := _VERSION.match(name))}
    if _HINT in names:
        return _from_hint(folder, names, versions)
    if not versions:
        raise refusal(_root(folder), f"it has no numbered metadata file. {_ADVICE}")
    name = max(versions, key=versions.__getitem__)
    newest = read_metadata(folder, name)
    for rival in _rivals(name, newest, versions):
        if versions[rival] == versions[name] or _is_later(read_metadata(folder, rival), newest):
            raise _doubt(folder, name, rival)
    if not _is_committed(name):
        logging.getLogger(__name__).warning(
            "Reading %s, the table's newest metadata file. If a commit may have failed or the "
            "table was dropped, give as the input the file that its catalog names.",
            folder.uri_of(name),
        )
    return newest


def _from_hint(folder: Store, names: list[str], versions: dict[str, int]) -> Metadata:
    """The hint is written after the commit, so it can be behind."""
    hint = folder.read(_HINT).decode(errors="replace").strip()
    stems = (hint, f"v{hint}")
    name = next((n for n in names if n == hint or n.partition(".")[0] in stems), None)
    if not name:
        raise refusal(_root(folder), f"its {_HINT} names no metadata file. {_ADVICE}")
    hinted = read_metadata(folder, name)
    last = max(versions, key=versions.__getitem__, default=name)
    if versions.get(last, 0) <= versions.get(name, 0):
        return hinted
    newest = read_metadata(folder, last)
    if _is_later(hinted, newest):
        return hinted
    if _is_committed(last) and newest.get("table-uuid") == hinted.get("table-uuid"):
        return newest
    raise _doubt(folder, name, last)


def _rivals(name: str, newest: Metadata, versions: dict[str, int]) -> list[str]:
    """Files that `newest` does not list as its ancestors, and that may end a line of commits."""
    logged = {item["metadata-file"].rpartition("/")[2] for item in newest.get("metadata-log", ())}
    logged.add(name)
    others = {other: version for other, version in versions.items() if other not in logged}
    counts, highest = Counter(versions.values()), max(others.values(), default=None)
    return [other for other, v in others.items() if v == highest or counts[v] > counts[v + 1]]


def _is_committed(name: str) -> bool:
    """Without a catalog, giving a file a name such as v3.metadata.json is the commit."""
    return name.startswith("v")


def _is_later(one: Metadata, other: Metadata) -> bool:
    return one["last-updated-ms"] > other["last-updated-ms"]


def _doubt(folder: Store, one: str, other: str) -> UserError:
    return refusal(
        _root(folder),
        f"either {one} or {other} may be current, as after a failed commit, or when a table is "
        f"dropped and created again. {_ADVICE}",
    )


def _root(folder: Store) -> str:
    return folder.uri.rpartition("/")[0]
