import datetime
import decimal
import json
import random

import pyarrow as pa
import pytest

from ray_summ import UserError
from ray_summ.storage.inputs import CorruptInput, list_inputs, split
from tests.storage.inputs.tables.lakes import (
    VECTORS,
    Delta,
    default_ids,
    ids,
    mark_deleted,
    records,
    rows_of,
)


@pytest.mark.parametrize("storage", "iup")
def test_a_deletion_vector_takes_its_rows_from_any_piece_and_renumbers_none(tmp_path, storage):
    lake = Delta(tmp_path, records(range(300)), [], **VECTORS)
    [before], names = list_inputs(tmp_path), default_ids(tmp_path)
    gone = {0, 299, *range(100, 200), *random.Random(storage).sample(range(300), 40)}
    mark_deleted(lake, gone, storage)
    [file] = list_inputs(tmp_path)
    assert file.version != before.version and len(split(file, 4000)) > 9
    kept = {n: name for n, name in names.items() if n not in gone}
    assert default_ids(tmp_path) == default_ids(tmp_path, piece_bytes=4000) == kept
    assert sorted(pa.table(lake.table.scan().read_all())["id"].to_pylist()) == sorted(kept)


@pytest.mark.parametrize("fault", ["missing", "damaged"])
def test_a_file_whose_vector_cannot_be_read_is_unreadable(tmp_path, fault):
    mark_deleted(Delta(tmp_path, records(range(5)), [], **VECTORS), [1])
    [path] = tmp_path.glob("ab/*.bin")
    path.write_bytes(path.read_bytes()[:-6] + b"\2\0" + path.read_bytes()[-4:])
    if fault == "missing":
        path.unlink()
    with pytest.raises(CorruptInput, match=f"{path}.* is {fault}"):
        ids(tmp_path)


def test_partition_values_keep_their_types_and_characters(tmp_path):
    values = {
        "name": "a b/c%20=é+:",
        "day": datetime.date(2024, 2, 29),
        "time": datetime.datetime(2024, 1, 2, 3, 4, 5, 6, datetime.UTC),
        "price": decimal.Decimal("1.50"),
        "open": False,
        "_number": -7,
    }
    rows = [{"id": 0} | values, {"id": 1} | dict.fromkeys(values)]
    Delta(tmp_path, pa.Table.from_pylist(rows), values)
    assert sorted(rows_of(tmp_path, list(rows[0])), key=lambda row: row["id"]) == rows


@pytest.mark.parametrize("mode", ["name", "id"])
def test_mapped_columns_have_their_present_names(tmp_path, mode):
    row = {"id": 1, "day": 2, "text": "dropped", "ticket": {"notes": [{"body": "kept"}, None]}}
    options = {"configuration": {"delta.columnMapping.mode": mode}}
    lake = Delta(tmp_path, pa.Table.from_pylist([row]), **options)
    [metadata] = lake.actions("metaData")
    schema = json.loads(metadata["schemaString"].replace('"body"', '"words"'))
    schema["fields"][2]["metadata"] = {
        "delta.columnMapping.id": 9,
        "delta.columnMapping.physicalName": "col-new",
    }
    metadata["configuration"]["delta.columnMapping.maxColumnId"] = "9"
    lake.commit({"metaData": metadata | {"schemaString": json.dumps(schema)}})
    now = {"text": None, "ticket": {"notes": [{"words": "kept"}, None]}}
    assert rows_of(tmp_path, list(row)) == [row | now]
    assert rows_of(tmp_path, ["Ticket.notes"]) == [{"Ticket.notes": now["ticket"]["notes"]}]


def test_a_column_that_was_added_is_null_in_older_files(tmp_path):
    lake = Delta(tmp_path, records([0]))
    lake.append(records([1]).append_column("reference", [["new"]]), schema_mode="merge")
    assert rows_of(tmp_path, ["reference"]) == [{"reference": None}, {"reference": "new"}]


def test_the_log_is_read_from_its_last_complete_checkpoint(tmp_path):
    lake = Delta(tmp_path, records(range(4)))
    lake.delete("id = 0")
    lake.table.create_checkpoint()
    lake.delete("id = 1")
    (tmp_path / f"_delta_log/{0:020}.json").unlink()
    (tmp_path / f"_delta_log/{2:020}.checkpoint.{1:010}.{2:010}.parquet").write_bytes(b"half")
    assert ids(tmp_path) == [2, 3]


def test_a_log_with_a_commit_missing_is_refused(tmp_path):
    lake = Delta(tmp_path, records(range(4)))
    lake.delete("id = 0")
    lake.append(records([4]))
    (tmp_path / f"_delta_log/{1:020}.json").unlink()
    with pytest.raises(UserError, match="Delta Lake log is damaged"):
        list_inputs(tmp_path)


@pytest.mark.parametrize("feature", ["fromTheFuture", "catalogManaged", "variantShredding"])
def test_a_reader_feature_that_is_not_known_is_refused_by_name(tmp_path, feature):
    features = dict.fromkeys(["readerFeatures", "writerFeatures"], (feature,))
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7} | features
    Delta(tmp_path, records([0])).commit({"protocol": protocol})
    with pytest.raises(UserError, match=feature):
        list_inputs(tmp_path)


def shallow_clone(tmp_path, prefix):
    source = Delta(tmp_path / "the source", records([1]))
    clone = Delta(tmp_path / "clone", records([3]))
    [add] = source.actions("add")
    clone.commit({"add": add | {"path": f"{prefix}{tmp_path}/the%20source/{add['path']}"}})
    return clone.root


@pytest.mark.parametrize("prefix", ["file://", "file:"])
def test_a_shallow_clone_is_read_whole_or_not_at_all(tmp_path, prefix):
    root = shallow_clone(tmp_path, prefix)
    assert ids(root) == [1, 3]
    for part in ("day=1", "**/*.parquet"):
        with pytest.raises(UserError, match="may leave out rows"):
            list_inputs(root / part)


@pytest.mark.parametrize("prefix", ["s3://bucket", "file://127.0.0.1", "http://127.0.0.1:1"])
def test_files_on_another_host_are_refused(tmp_path, prefix):
    with pytest.raises(UserError, match=f"it has files in {prefix}, and"):
        list_inputs(shallow_clone(tmp_path, prefix))


def test_a_table_with_all_rows_deleted_says_so(tmp_path):
    Delta(tmp_path, records([0])).delete("id = 0")
    with pytest.raises(UserError, match="has no rows"):
        list_inputs(tmp_path)
