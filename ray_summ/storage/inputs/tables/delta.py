"""The current snapshot of a Delta Lake table.

The library reads a temporary copy of the log's end. So it needs no credentials and contacts
nothing, and S3 is reached with the job's own settings, retries and errors.
"""

import base64
import json
import re
import string
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable

from ray_summ.storage.inputs.tables.deletes import InlineVector, StoredVector
from ray_summ.storage.inputs.tables.projection import Column, bare_type, children_of
from ray_summ.storage.inputs.tables.snapshot import (
    DataFile,
    Deletes,
    Snapshot,
    key_of,
    located,
    refusal,
)
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import Store

_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "typeWidening-preview",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
    "variantType-preview",
}
_COMMIT = re.compile(r"\d{20}\.json")
_CHECKPOINT = re.compile(
    r"(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10})|(\.[\da-f-]{36}))?\.(?:parquet|json)"
)
_Z85 = string.digits + string.ascii_letters + ".-:+=^!/*?&<>()[]{}@%$#"
_BASE85 = string.digits + string.ascii_letters.swapcase() + "!#$%&()*+-;<=>?@^_`{|}~"
_UUID_CHARACTERS = 20


def snapshot(root: str) -> Snapshot:
    with tempfile.TemporaryDirectory() as folder:
        _copy_log(root, Path(folder, "_delta_log"))
        table = DeltaTable(folder)
        if unknown := set(table.protocol().reader_features or ()) - _FEATURES:
            raise refusal(root, f"it needs the reader feature {min(unknown)}. Export it to Parquet")
        metadata, adds = table.metadata(), pa.table(table.get_add_actions())
        mode = metadata.configuration.get("delta.columnMapping.mode", "none").lower()
        columns = [_column(field, mode) for field in pa.schema(table.schema().to_arrow())]
    # A partition's value is the log's, even where the file has a column for it too.
    columns = [
        replace(c, field_id=None, stored_names=()) if c.name in metadata.partition_columns else c
        for c in columns
    ]
    used = {"path", "size_bytes", "partition", "deletion_vector"}.intersection(adds.column_names)
    files = [_data_file(root, add) for add in adds.select(list(used)).to_pylist()]
    return Snapshot(root, tuple(columns), files)


def _copy_log(root: str, folder: Path) -> None:
    log = open_store(f"{root}/_delta_log")

    def copy(name: str) -> None:
        (folder / name).write_bytes(log.read(name))

    (folder / "_sidecars").mkdir(parents=True)
    checkpoint, commits = _latest(log)
    if not (checkpoint or commits):
        raise refusal(root, "its Delta Lake log has no commit")
    list(log.map(copy, checkpoint + commits))
    sidecars = [unquote(path) for name in checkpoint for path in _sidecars(folder / name)]
    if any(re.search(r"[/\\:]", name) for name in sidecars):
        raise refusal(root, "its checkpoint names a sidecar file by more than its name")
    list(log.map(copy, [f"_sidecars/{name}" for name in sidecars]))


def _latest(log: Store) -> tuple[list[str], list[str]]:
    """The files of the last complete checkpoint, and the commits from its version on."""
    names = [entry.name for entry in log.list(skip=lambda name: "/" in name)]
    parts = defaultdict(list)
    for found in filter(None, map(_CHECKPOINT.fullmatch, names)):
        parts[found.groups("")].append(found[0])
    complete = [key for key, files in parts.items() if len(files) == int(key[1] or 1)]
    last = max(complete, default=("",))
    return parts[last], [name for name in names if _COMMIT.fullmatch(name) and name >= last[0]]


def _sidecars(checkpoint: Path) -> Iterator[str]:
    """The files that hold the rest of a V2 checkpoint."""
    if checkpoint.suffix == ".json":
        actions = list(map(json.loads, filter(None, checkpoint.read_bytes().splitlines())))
    else:
        with pq.ParquetFile(checkpoint) as file:
            actions = file.read(["sidecar"]).drop_null().to_pylist()
    return (action["sidecar"]["path"] for action in actions if "sidecar" in action)


def _column(field: pa.Field, mode: str) -> Column:
    notes = {} if mode == "none" else field.metadata or {}
    number = notes.get(b"delta.columnMapping.id") if mode == "id" else None
    stored = notes.get(b"delta.columnMapping.physicalName", field.name.encode()).decode()
    children = tuple(_column(child, mode) for child in children_of(field.type))
    return Column(field.name, bare_type(field.type), number and int(number), (stored,), children)


def _data_file(root: str, add: dict[str, Any]) -> DataFile:
    values, vector = add.get("partition") or {}, add.get("deletion_vector")
    deletes = (_deletes(root, vector),) if vector else ()
    location = _location(root, add["path"])
    return DataFile(location, add["size_bytes"], tuple(values.values()), values, deletes)


def _location(root: str, uri: str) -> str:
    """A shallow clone names its source's files in full."""
    is_absolute = re.match(r"/|[A-Za-z][\w+.-]*:/", uri)
    return located(unquote(uri) if is_absolute else f"{root}/{unquote(uri)}", root)


def _deletes(root: str, vector: dict[str, Any]) -> Deletes:
    """The library would read every vector here, on the driver, as a list of booleans."""
    text, count = vector["pathOrInlineDv"], vector["cardinality"]
    match vector["storageType"]:
        case "i":
            return InlineVector(_from_z85(text)[: vector["sizeInBytes"]], count)
        case "u":
            folder, name = text[:-_UUID_CHARACTERS], _from_z85(text[-_UUID_CHARACTERS:])
            path = f"{folder}/deletion_vector_{uuid.UUID(bytes=name)}.bin".lstrip("/")
            location = located(f"{root}/{path}", root)
        case "p":
            location = _location(root, text)
        case other:
            raise refusal(root, f"it has a deletion vector of the unknown type {other!r}")
    # The file's first byte is its version.
    return StoredVector(key_of(location), vector["offset"] or 1, count)


def _from_z85(text: str) -> bytes:
    """`base64.z85decode` needs Python 3.13. Z85 is Base85 with another alphabet."""
    return base64.b85decode(text.translate(str.maketrans(_Z85, _BASE85)))
