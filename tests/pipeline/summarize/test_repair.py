"""Damage to the output's own files costs some work, and never a row."""

import json

import pytest

import ray_summ
from ray_summ import UserError
from ray_summ.pipeline.summarize.worker import Worker
from ray_summ.storage.store import StoreError
from tests.pipeline.corpus import Site, expected, parquet, rows
from tests.s3_proxy import refusal


def zeroed(data, at):
    return data[:at] + bytes(400) + data[at + 400 :]


def test_a_published_file_with_some_bytes_zeroed_is_found_and_repaired(any_site):
    records = any_site.fill(rows(range(60)))
    any_site.run()
    name = any_site.manifest_names()[1]
    any_site.output.write(name, zeroed(any_site.output.read(name), 200))
    with pytest.raises(UserError, match="is damaged"):
        ray_summ.read(any_site.output.uri)
    report = any_site.run()
    assert (report["repaired_files"], report["rows"]["computed"]) == (1, 0)
    assert not any(report["row_changes"].values())
    assert any_site.pairs() == expected(records)
    assert any_site.run()["repaired_files"] == 0


def test_a_published_file_that_was_deleted_or_cut_is_written_again(site):
    records = site.fill(rows(range(60)))
    site.run()
    first, second, *_ = site.manifest_names()
    site.output.delete([first])
    site.output.write(second, b"PAR1")
    assert site.counts() == (0, 60)
    assert site.pairs() == expected(records)


@pytest.mark.parametrize("place", [0.01, 0.1, 0.3, 0.6, 0.97, 0.999])
def test_a_damaged_cache_or_finished_shard_is_computed_again(site, place):
    site.fill(rows(range(60)))
    site.run()
    site.fill(rows(range(100, 120)))
    with pytest.raises(UserError, match="--max-loss"):
        site.run()
    for name, size, _ in site.output.list("_work/"):
        if name.endswith((".cache", ".rows")):
            site.output.write(name, zeroed(site.output.read(name), int(size * place)))
    records = rows(range(100, 120)) + rows(range(60))
    for start in (20, 40, 60):
        site.input.write(f"z{start}.parquet", parquet(records[start:][:20]))
    assert site.run()["rows"]["total"] == 80
    assert site.pairs() == expected(records)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("_work/totals.json", b'{"version": 2}'),
        ("_work/totals.json", b"[]"),
        ("manifest.json", b""),
        ("manifest.json", b'{"format": "ray-summ", "version": 2}'),
        ("report.json", b""),
    ],
)
def test_a_damaged_record_is_written_again(any_site, name, data):
    records = any_site.fill(rows(range(40)))
    first = any_site.run()
    any_site.output.write(name, data)
    report = any_site.run()
    assert (report["rows"]["reused"], report["rouge"]) == (40, first["rouge"])
    assert not any(report["row_changes"].values())
    assert any_site.pairs() == any_site.pairs(any_site.manifest_names()) == expected(records)


@pytest.mark.parametrize("kept", [slice(0), slice(1, None)])
def test_a_manifest_that_lacks_files_is_not_believed(site, kept):
    records = site.fill(rows(range(60)))
    site.run()
    manifest = json.loads(site.output.read("manifest.json"))
    edited = manifest | {"files": manifest["files"][kept]}
    site.output.write("manifest.json", json.dumps(edited).encode())
    with pytest.raises(UserError, match="missing or damaged"):
        ray_summ.read(site.output.uri)
    site.input.write("part-00000.parquet", b"not Parquet")
    site.run()
    assert sorted(site.pairs()) == expected(records)


def test_damaged_groups_are_sorted_again(site):
    records = [record | {"topic": record["id"] // 4} for record in rows(range(80))]
    site.fill(records)
    site.run(group_column="topic")
    site.fill(records[:20])
    with pytest.raises(UserError, match="--max-loss"):
        site.run(group_column="topic")
    for name, size, _ in site.output.list("_work/"):
        if name.endswith((".groups", ".rows")):
            site.output.write(name, zeroed(site.output.read(name), size // 2))
    assert site.run(group_column="topic", max_loss=1)["members"] == {"total": 20, "failed": 0}


def test_archived_caches_are_computed_again(s3_uri, s3_proxy):
    site = Site(s3_uri)
    site.fill(rows(range(20)))
    site.run()
    old = {entry.name for entry in site.output.list("_work/")} - {"_work/lock"}
    s3_proxy.rule = lambda request: (
        request.method == "GET"
        and request.key.removeprefix("out/") in old
        and refusal(403, "InvalidObjectState")
    )
    records = site.fill(rows(range(21)))
    assert site.counts() == (21, 0)
    assert site.pairs() == expected(records)


def test_totals_that_were_edited_are_not_believed(site):
    site.fill(rows(range(40)))
    site.run()
    totals = json.loads(site.output.read("_work/totals.json"))
    site.output.write("_work/totals.json", json.dumps(totals | {"tally": "{}"}).encode())
    assert site.counts() == (0, 40)


def test_the_rows_of_two_runs_with_no_manifest_are_refused_with_the_cause(site):
    site.fill(rows(range(10)))
    site.run()
    [name] = site.manifest_names()
    site.output.write(f"{name[:-20]}{'0' * 12}.parquet", site.output.read(name))
    site.output.write("manifest.json", b"")
    with pytest.raises(UserError, match="rows of two runs"):
        site.run()


def test_a_work_area_that_is_deleted_during_the_run_costs_only_that_run(any_site, monkeypatch):
    old = any_site.fill(rows(range(40)))
    any_site.run()
    any_site.fill(rows(range(100, 160)))
    work = Worker.__call__

    def deleting(worker, shard):
        any_site.output.delete(
            e.name for e in any_site.output.list("_work/") if "lock" not in e.name
        )
        return work(worker, shard)

    monkeypatch.setattr(Worker, "__call__", deleting)
    with pytest.raises(StoreError, match=r"is missing\. Run the job again"):
        any_site.run()
    assert any_site.pairs() == expected(old)
