import datetime
import json
import shutil
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ray_summ import UserError
from ray_summ.storage.inputs import CorruptInput, list_inputs
from tests.storage.inputs.tables.lakes import Iceberg, ids, records, rows_of

pytest.importorskip("pyiceberg")

from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.transforms import DayTransform
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, StringType


@pytest.fixture
def lake(tmp_path):
    return Iceberg(tmp_path / "table", records(range(4)))


def add_entry(lake, path, partition=(0,), **fields):
    """For what the library cannot write."""
    usual = {"content": DataFileContent.DATA, "file_format": FileFormat.PARQUET}
    sizes = {"record_count": 1, "file_size_in_bytes": 1}
    file = DataFile.from_args(
        file_path=str(path), partition=Record(*partition), **usual | sizes | fields
    )
    file.spec_id = lake.table.spec().spec_id
    with lake.table.transaction() as change, change.update_snapshot().fast_append() as append:
        append.append_data_file(file)


def test_columns_are_found_by_field_id(tmp_path):
    rows = [
        {"text": "first", "gone": "old", "ticket": {"notes": [{"a": 1}, None]}, "tags": [("k", 2)]},
        {"text": None, "gone": None, "ticket": None, "tags": None},
    ] * 2
    ticket = pa.struct({"notes": pa.list_(pa.struct({"a": pa.int32()}))})
    kinds = {"ticket": ticket, "tags": pa.map_(pa.string(), pa.int32())}
    schema = pa.schema({"text": pa.string(), "gone": pa.string()} | kinds)
    lake = Iceberg(tmp_path / "table", pa.Table.from_pylist(rows, schema), [])
    [before] = list_inputs(lake.root)
    with lake.table.update_schema() as update:
        update.rename_column("text", "title").delete_column("gone")
        update.rename_column("ticket.notes.element.a", "b")
        update.update_column("tags.value", LongType())
    with lake.table.update_schema() as update:
        for name in ("text", "gone", ("ticket", "state")):
            update.add_column(name, StringType())
    nulls = dict.fromkeys(["title", "text", "gone", "ticket", "tags"])
    now = {"title": "first", "ticket": {"notes": [{"b": 1}, None], "state": None}}
    wanted = [nulls | now | {"tags": [("k", 2)]}, nulls] * 2
    assert rows_of(lake.root, list(nulls)) == rows_of(lake.root, list(nulls), 1) == wanted
    assert list_inputs(lake.root)[0].version != before.version


def test_older_files_take_a_new_columns_initial_default(lake):
    metadata = json.loads(lake.metadata.read_text())
    column = {"id": 9, "name": "due", "type": "date", "required": False}
    metadata["schemas"][0]["fields"].append(column | {"initial-default": "2024-02-29"})
    lake.metadata.write_text(json.dumps(metadata | {"format-version": 3, "next-row-id": 0}))
    assert rows_of(lake.root, ["due"]) == [{"due": datetime.date(2024, 2, 29)}] * 4


def test_an_imported_file_is_read_by_the_name_mapping_and_its_partition(lake, tmp_path):
    pq.write_table(pa.table({"id": [9], "text": ["imported"]}), path := tmp_path / "hive-file")
    add_entry(lake, path, partition=[7])
    with pytest.raises(CorruptInput, match="no field ids"):
        ids(lake.root)
    mapping = lake.table.schema().name_mapping.model_dump_json()
    with lake.table.transaction() as change:
        change.set_properties({"schema.name-mapping.default": mapping})
    assert {"text": "imported", "day": 7} in rows_of(lake.root, ["text", "day"])


def test_a_hidden_partition_is_no_column_and_a_changed_one_is_no_filter(tmp_path):
    times = [datetime.datetime(2024, 1, day, 12) for day in (1, 2)]
    rows = pa.table({"id": [1, 2], "time": times})
    lake = Iceberg(tmp_path / "day=above/table", rows, [])
    with lake.table.update_spec() as spec:
        spec.add_field("time", DayTransform(), "day")
    (path := lake.root / "data/day=2024-01-01/a.parquet").parent.mkdir()
    shutil.copy(next(lake.root.glob("data/*.parquet")), path)
    add_entry(lake, path, partition=[19723])
    assert [row["time"] for row in rows_of(lake.root, ["time"])] == times * 2
    with pytest.raises(UserError, match="no column 'day'"):
        rows_of(lake.root, ["day"])
    with pytest.raises(UserError, match="folders do not follow its partitions"):
        list_inputs(path.parent)


def test_the_current_snapshot_is_mains_and_not_the_latest(lake):
    first = lake.table.current_snapshot().snapshot_id
    lake.table.manage_snapshots().create_branch(first, "audit").commit()
    lake.append(records([4]))
    lake.append(records([5]), branch="audit")
    assert ids(lake.root) == [0, 1, 2, 3, 4]
    lake.table.manage_snapshots().rollback_to_snapshot(first).commit()
    assert ids(lake.root) == [0, 1, 2, 3]


def test_a_copy_reads_its_own_files(lake, tmp_path):
    copy = shutil.copytree(lake.root, tmp_path / "copy")
    assert all(file.uri.startswith(f"{copy}/") for file in list_inputs(copy))
    shutil.rmtree(lake.root)
    assert ids(copy) == [0, 1, 2, 3]


def test_metadata_may_be_kept_away_from_the_data(tmp_path):
    options = {"write.metadata.path": f"file://{tmp_path}/logs/one"}
    assert ids(Iceberg(tmp_path / "table", records([1]), **options).metadata) == [1]


def test_equality_deletes_are_refused_while_they_apply(lake):
    add_entry(lake, "unread", partition=[5], content=DataFileContent.EQUALITY_DELETES)
    assert ids(lake.root) == [0, 1, 2, 3]
    add_entry(lake, "unread", partition=[1], content=DataFileContent.EQUALITY_DELETES)
    with pytest.raises(UserError, match="equality deletes"):
        list_inputs(lake.root)


@pytest.mark.parametrize(
    ("path", "fields", "cause"),
    [
        ("s3a://bucket/a.parquet", {}, "files in s3://bucket, and"),
        ("hdfs://127.0.0.1:1/a.parquet", {}, "files in hdfs://127.0.0.1:1, and"),
        ("/a.orc", {"file_format": FileFormat.ORC}, "ORC files"),
        ("/a.parquet", {"key_metadata": b"key"}, "encrypted files"),
    ],
)
def test_files_that_cannot_be_read_are_refused_by_name(lake, path, fields, cause):
    add_entry(lake, path, **fields)
    with pytest.raises(UserError, match=cause):
        list_inputs(lake.root)


def test_a_tables_properties_choose_no_code_and_no_server(lake):
    metadata = json.loads(lake.metadata.read_text())
    metadata["properties"] = {"py-io-impl": "absent.FileIO", "s3.endpoint": "http://127.0.0.1:1"}
    lake.metadata.write_text(json.dumps(metadata))
    assert ids(lake.root) == [0, 1, 2, 3]


def test_a_missing_manifest_refuses_the_table(lake):
    next(lake.root.glob("metadata/*-m0.avro")).unlink()
    with pytest.raises(UserError, match=r"-m0\.avro, which is missing"):
        list_inputs(lake.root)


def test_the_newest_metadata_is_read_with_a_note_unless_one_is_named(lake, caplog):
    caplog.set_level("WARNING")  # A Ray session in this process has silenced pytest's handler.
    older = lake.metadata
    lake.append(records([4]))
    assert (ids(older), caplog.text) == ([0, 1, 2, 3], "")
    assert ids(lake.root) == [0, 1, 2, 3, 4]
    assert f"Reading {lake.metadata}, the table's newest" in caplog.text


def test_a_commit_that_lost_a_race_is_a_doubt_until_the_next_commit(lake):
    loser = lake.metadata.with_name(f"{lake.metadata.name[:6]}{uuid.uuid4()}.metadata.json")
    shutil.copy(lake.metadata, loser)
    with pytest.raises(UserError, match=r"may be current.* that its catalog names"):
        list_inputs(lake.root)
    lake.append(records([4]))
    assert ids(lake.root) == [0, 1, 2, 3, 4]


def test_a_table_that_was_dropped_does_not_pass_for_the_new_one(tmp_path):
    options = {"write.metadata.previous-versions-max": "1"}
    old = Iceberg(tmp_path / "table", records([0]), [], **options)
    for number in (1, 2, 3):
        old.append(records([number]))
    new = Iceberg(old.root, records([9]), [])
    with pytest.raises(UserError, match="dropped and created again"):
        list_inputs(new.root)
    assert ids(new.metadata) == [9]


def test_a_version_hint_is_followed_and_may_be_behind(lake):
    first, hint = lake.metadata, lake.root / "metadata/version-hint.text"
    lake.append(records([4]))
    hint.write_text(lake.metadata.name.removesuffix(".metadata.json"))
    assert ids(lake.root) == [0, 1, 2, 3, 4]
    hint.write_text(first.name)
    with pytest.raises(UserError, match="may be current"):
        list_inputs(lake.root)
    for path in lake.root.glob("metadata/*.json"):
        path.rename(path.with_name(f"v{int(path.name[:5]) + 8}.metadata.json"))
    hint.write_text("9\n")
    hint.with_name("12345678-abcd-abcd-abcd-123456789abc.metadata.json").write_text("{")
    assert ids(lake.root) == [0, 1, 2, 3, 4]
