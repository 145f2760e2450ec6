"""Tables with deletes that neither library can write.

engines.tar.xz has two, each of the ids 0 to 29. The ids 0, 15 and 29 were deleted, then 1 and 11.
Spark 3.5 with Iceberg 1.10 wrote `iceberg`: three data files, gzipped metadata, one file of
position deletes, and after an upgrade to version 3, two deletion vectors. Sail 0.7 wrote `delta`:
column mapping, deletion vectors, and a V2 checkpoint with a sidecar.
"""

import shutil
from pathlib import Path

import pytest

from ray_summ import UserError
from ray_summ.storage.inputs import CorruptInput, list_inputs
from tests.storage.inputs.tables.lakes import copied, ids, rows_of

pytest.importorskip("deltalake")
pytest.importorskip("pyiceberg")


@pytest.fixture
def tables(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("engines.tar.xz"), tmp_path, filter="data")
    return tmp_path


def without(*deleted):
    return [n for n in range(30) if n not in deleted]


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_deleted_rows_are_left_out(tables, any_uri, kind):
    rows = rows_of(copied(tables / kind, any_uri), ["id", "text"])
    assert rows == [{"id": n, "text": f"Text {n}."} for n in without(0, 15, 29, 1, 11)]


def test_only_the_files_whose_deletes_changed_have_a_new_version(tables):
    older = tables / "iceberg/metadata/v5.gz.metadata.json"
    assert ids(older) == without(0, 15, 29)
    pairs = zip(list_inputs(older), list_inputs(tables / "iceberg"), strict=True)
    assert [was.version == now.version for was, now in pairs] == [False, False, True]


def test_a_file_whose_position_deletes_are_missing_is_unreadable(tables):
    next(tables.glob("iceberg/data/*-deletes.parquet")).unlink()
    with pytest.raises(CorruptInput, match=r"deletes\.parquet, is missing"):
        ids(tables / "iceberg")


def test_a_checkpoint_cannot_name_a_sidecar_on_another_host(tables):
    [checkpoint] = tables.glob("delta/_delta_log/*.checkpoint.*")
    checkpoint.write_text(checkpoint.read_text().replace('"path":"', '"path":"http://127.0.0.1:1/'))
    with pytest.raises(UserError, match="sidecar"):
        list_inputs(tables / "delta")
