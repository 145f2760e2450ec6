"""However a path leads into a table, the table is read through its log, or refused."""

import shutil
from importlib import metadata

import pytest

from ray_summ import UserError
from ray_summ.storage.inputs import list_inputs
from ray_summ.storage.locations import open_store
from tests.pipeline.corpus import parquet
from tests.s3_proxy import refusal
from tests.storage.inputs.tables.lakes import Delta, Iceberg, copied, default_ids, ids, records

CURRENT = [2, 3, 4, 5, 6, 7]


@pytest.fixture(scope="module", params=[Delta, Iceberg])
def lake(request, tmp_path_factory):
    """Its first two files are deleted, and still there."""
    lake = request.param(tmp_path_factory.mktemp("lake") / "table", records(range(8)))
    lake.deleted = next(lake.root.glob("**/day=1/*.parquet"))
    lake.delete("id < 2")
    return lake


def test_each_path_gives_current_rows_alone(lake, any_uri):
    root = copied(lake.root, f"{any_uri}/db/table")
    odd = f"{root}{lake.data}/day=1"
    assert ids(root) == ids(f"{root}/**/*.parquet") == ids(f"{root}{lake.data}/day=*") == CURRENT
    [file] = list_inputs(odd)
    assert ids(odd) == ids(f"{any_uri}/*/*{lake.data}/day=1/*") == ids(file.uri) == [3, 5, 7]
    with pytest.raises(UserError, match=r"no file of its current snapshot\. Give the table's"):
        list_inputs(f"{odd}/{lake.deleted.name}")


def test_a_parent_folder_is_its_tables_and_its_plain_files(lake, tmp_path):
    for name in ("a", "b/c", "_old"):
        shutil.copytree(lake.root, tmp_path / name)
    (tmp_path / "plain.parquet").write_bytes(parquet({"id": [99]}))
    assert ids(tmp_path) == [*sorted(CURRENT * 2), 99]
    assert ids(f"{tmp_path}/*.parquet") == [99]
    assert default_ids(tmp_path / "b")[2] == f"c/{default_ids(lake.root)[2]}"


def test_what_else_lies_in_a_tables_folder_is_no_part_of_it(lake, tmp_path):
    root = shutil.copytree(lake.root, tmp_path / "table")
    shutil.copytree(lake.root, root / "backup")
    (root / "notes.csv").write_text("id\nnote\n")
    assert ids(root) == ids(root / "backup") == CURRENT
    assert ids(root / "notes.csv") == ids(root / "**/*.csv") == ["note"]


def test_links_lead_through_the_log(lake, tmp_path):
    odd = lake.deleted.parent
    [file] = list_inputs(odd)
    for number, (target, wanted) in enumerate(
        [(lake.root, CURRENT), (odd, [3, 5, 7]), (file.uri, [3, 5, 7])]
    ):
        (tmp_path / str(number)).mkdir()
        (link := tmp_path / f"{number}/link").symlink_to(target)
        assert ids(link) == ids(link.parent) == wanted
    (tmp_path / "old.parquet").symlink_to(lake.deleted)
    with pytest.raises(UserError, match="no file of its current snapshot"):
        list_inputs(tmp_path / "old.parquet")


def test_a_partition_that_was_moved_behind_a_link_is_still_in_its_table(lake, tmp_path):
    root = shutil.copytree(lake.root, tmp_path / "table")
    odd = root / lake.deleted.parent.relative_to(lake.root)
    odd.symlink_to(odd.rename(tmp_path / "other-disk"))
    assert ids(odd) == [3, 5, 7]
    assert ids(root) == CURRENT


def test_a_logs_own_files_are_not_rows(lake):
    with pytest.raises(UserError, match="Give the table's folder"):
        list_inputs(next(lake.root.glob("*/0*.json")).parent / "*.json")


@pytest.mark.parametrize("inside", ["", "/**/*.parquet", "/data/day=1", "/data/day=1/a.parquet"])
@pytest.mark.parametrize(
    ("log", "advice"),
    [
        ("_delta_log/00000000000000000000.json", r"pip install '\.\[delta\]'"),
        ("metadata/version-hint.text", r"pip install '\.\[iceberg\]'"),
        (".hoodie/hoodie.properties", "Hudi table.* Export it"),
    ],
)
def test_a_table_with_no_library_is_refused(tmp_path, monkeypatch, inside, log, advice):
    def absent(package):
        raise metadata.PackageNotFoundError(package)

    monkeypatch.setattr(metadata, "version", absent)
    for name in (log, "data/day=1/a.parquet"):
        open_store(tmp_path).write(name, b"x")
    with pytest.raises(UserError, match=advice):
        list_inputs(f"{tmp_path}{inside}")


def test_of_two_logs_one_must_be_named(tmp_path):
    iceberg = Iceberg(tmp_path / "table", records([1]))
    Delta(iceberg.root, records([2]))
    with pytest.raises(UserError, match="both a Delta Lake and an Iceberg log"):
        list_inputs(iceberg.root)
    assert (ids(iceberg.metadata), ids(iceberg.root / "_delta_log")) == ([1], [2])


def test_plain_folders_may_be_named_data_and_metadata(any_uri):
    store = open_store(any_uri)
    store.write("data/a.parquet", parquet({"id": [1]}))
    for name in ("v1.metadata.json", "00001-report.metadata.json"):
        store.write(f"metadata/{name}", b'{"id": 2}\n')
    assert ids(f"{any_uri}/data") == [1]
    assert ids(f"{any_uri}/metadata/v1.metadata.json") == [2]
    assert ids(any_uri) == [1, 2, 2]


def test_looking_for_a_table_costs_a_request_for_each_folder_above_parquet(s3_uri, s3_proxy):
    for name in ("a/b/x.parquet", "a/c/x.csv"):
        open_store(s3_uri).write(name, b"x")
    for folder, requests in [("a/c", 1), ("a/b", 1 + 3)]:
        s3_proxy.requests.clear()
        list_inputs(f"{s3_uri}/{folder}")
        assert len(s3_proxy.requests) == requests


def test_a_user_may_list_only_their_own_prefix(lake, s3_uri, s3_proxy):
    copied(lake.root, f"{s3_uri}/home/me/table")
    open_store(s3_uri).write("home/me/plain/a.parquet", parquet({"id": [1]}))

    def rule(request):
        if not (request.key or request.query["prefix"]).startswith("home/me/"):
            return refusal(403, "AccessDenied")
        return None

    s3_proxy.rule = rule
    assert ids(f"{s3_uri}/home/me/plain") == [1]
    assert ids(f"{s3_uri}/home/me/table{lake.data}/day=1") == [3, 5, 7]


def test_a_log_is_found_in_a_folder_too_large_for_one_listing(lake, s3_uri, monkeypatch):
    copied(lake.root, s3_uri)
    open_store(s3_uri).write("0.txt", b"x")
    for module in ("s3", "inputs.tables.finding"):
        monkeypatch.setattr(f"ray_summ.storage.{module}.PAGE", 1)
    assert ids(f"{s3_uri}{lake.data}/day=1") == [3, 5, 7]
