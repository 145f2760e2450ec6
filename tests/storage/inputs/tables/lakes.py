"""Tables written by the real libraries, on a disk. `copied` takes one to any store."""

import base64
import json
import uuid
import zlib
from pathlib import Path

import pyarrow as pa
import pytest

from ray_summ.storage.inputs import DEFAULT_ID, list_inputs, read, split_all
from ray_summ.storage.locations import open_store
from tests.pipeline.corpus import text

ID_TEXT_DAY = pa.schema({"id": pa.int64(), "text": pa.string(), "day": pa.int64()})
VECTORS = {"configuration": {"delta.enableDeletionVectors": "true"}}
TO_Z85 = bytes.maketrans(
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
    b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#",
)


def records(numbers):
    rows = [{"id": n, "text": text(n), "day": n % 2} for n in numbers]
    return pa.Table.from_pylist(rows, ID_TEXT_DAY)


class Delta:
    data = ""
    """Where the partitions' folders are."""

    def __init__(self, root, rows, partition_by=("day",), **options):
        self.library = pytest.importorskip("deltalake")
        self.root = Path(root)
        self.library.write_deltalake(root, rows, partition_by=list(partition_by), **options)

    @property
    def table(self):
        return self.library.DeltaTable(self.root)

    def append(self, rows, **options):
        self.library.write_deltalake(self.root, rows, mode="append", **options)

    def delete(self, condition):
        self.table.delete(condition)

    def compact(self):
        self.table.optimize.compact()

    def actions(self, kind, version=0):
        lines = (self.root / f"_delta_log/{version:020}.json").read_text().splitlines()
        return [action[kind] for action in map(json.loads, lines) if kind in action]

    def commit(self, *actions):
        """For what the library cannot write."""
        version = len(list(self.root.glob("_delta_log/*.json")))
        lines = "".join(json.dumps(action) + "\n" for action in actions)
        (self.root / f"_delta_log/{version:020}.json").write_text(lines)


class Iceberg:
    data = "/data"

    def __init__(self, root, rows, partition_by=("day",), **properties):
        pytest.importorskip("pyiceberg")
        pytest.importorskip("sqlalchemy")
        from pyiceberg.catalog.memory import InMemoryCatalog

        self.root = Path(root)
        catalog = InMemoryCatalog("test", warehouse=str(self.root.parent))
        catalog.create_namespace("db")
        self.table = catalog.create_table(
            "db.table", rows.schema, f"file://{root}", properties=properties
        )
        with self.table.update_spec() as spec:
            for name in partition_by:
                spec.add_identity(name)
        if len(rows):
            self.append(rows)

    @property
    def metadata(self):
        """The file that the catalog names."""
        return Path(self.table.metadata_location.removeprefix("file://"))

    def append(self, rows, **options):
        self.table.append(rows, **options)

    def delete(self, condition):
        self.table.delete(condition)

    def compact(self):
        self.table.overwrite(self.table.scan().to_arrow())


def z85(data):
    return base64.b85encode(data, pad=True).translate(TO_Z85).decode()


def mark_deleted(lake, rows, storage="u"):
    """Gives the first data file a deletion vector, which the library cannot write."""
    bitmap = pytest.importorskip("pyroaring").BitMap64(rows)
    data, name = (1681511377).to_bytes(4, "little") + bitmap.serialize(), uuid.uuid4()
    path = lake.root / f"ab/deletion_vector_{name}.bin"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"\1" + len(data).to_bytes(4) + data + zlib.crc32(data).to_bytes(4))
    place = {"i": z85(data), "u": "ab" + z85(name.bytes), "p": path.as_uri()}[storage]
    vector = {"storageType": storage, "pathOrInlineDv": place, "sizeInBytes": len(data)}
    vector |= {"cardinality": len(rows)} | ({} if storage == "i" else {"offset": 1})
    add = lake.actions("add")[0]
    remove = {"path": add["path"], "dataChange": True}
    lake.commit({"remove": remove}, {"add": add | {"deletionVector": vector}})


def copied(folder, uri):
    for path in Path(folder).rglob("*"):
        if path.is_file():
            open_store(uri).write(str(path.relative_to(folder)), path.read_bytes())
    return uri


def rows_of(uri, names=("id",), piece_bytes=1 << 20):
    pieces = split_all(list_inputs(uri), piece_bytes, names)
    return [row for piece in pieces for table in read(piece, names) for row in table.to_pylist()]


def ids(uri):
    return sorted(row["id"] for row in rows_of(uri))


def default_ids(uri, **options):
    return {row["id"]: row[DEFAULT_ID] for row in rows_of(uri, ["id", DEFAULT_ID], **options)}
