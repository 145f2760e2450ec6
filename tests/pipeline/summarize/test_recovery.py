"""A run that dies at each storage call in turn. benchmarks/faults.py kills real processes."""

import shutil
from itertools import count

import pytest

from ray_summ.pipeline.summarize import engine
from ray_summ.pipeline.summarize.preflight import Preflight
from ray_summ.pipeline.summarize.worker import Worker
from ray_summ.storage.local import LocalStore
from ray_summ.storage.locking import Busy, lock_output
from ray_summ.storage.s3 import S3Store
from ray_summ.storage.store import FileChanged, StoreError
from tests.pipeline.corpus import expected, parquet, rows, text
from tests.pipeline.summarize.faults import Killed, at_each_call, hurry, killed_at


@pytest.mark.parametrize("first_run", [True, False])
def test_a_run_may_die_at_any_moment(site, tmp_path, monkeypatch, first_run):
    hurry(monkeypatch)
    old = site.fill(rows(range(40)))
    (tmp_path / "out").mkdir()
    if not first_run:
        site.run(shard_mb=0.012)
    shutil.copytree(tmp_path / "out", tmp_path / "before")
    new = site.fill(rows(range(10, 70)), name="other")
    unseen = set(range(10 if first_run else 40, 70))
    for changes in count(0, 4):  # test_commit.py leaves out none of the commit's.
        shutil.rmtree(tmp_path / "out")
        shutil.copytree(tmp_path / "before", tmp_path / "out")
        with at_each_call(killed_at(changes)):
            try:
                site.run(shard_mb=0.012)
                break
            except Killed:
                pass
        if not first_run or site.output.stat("manifest.json"):
            assert site.pairs(site.manifest_names()) in (expected(old), expected(new))
        finished = site.output.list("_work/", skip=lambda name: not name.endswith(".rows"))
        saved = [f.name for f in finished if site.output.stat(f.name.replace(".rows", ".cache"))]
        done = {row for name in saved for row, _ in site.pairs([name])}
        committed = site.output.stat("manifest.json") and site.pairs(site.manifest_names())
        left = 0 if committed == expected(new) else len(unseen - done)
        assert site.counts(shard_mb=0.012)[0] == left
        assert site.pairs() == expected(new)
        assert len(site.output.list("_work/")) == len(site.manifest_names()) + 2
    assert changes > 12


def test_a_copy_that_fails_leaves_the_last_result_alone_in_the_folder(site, monkeypatch):
    old = site.fill(rows(range(40)))
    site.run()
    site.fill(rows(range(100, 160)))
    copy = LocalStore.copy

    def full_disk(store, source, target):
        if "000002" in target:
            raise StoreError("No space left on device.")
        copy(store, source, target)

    monkeypatch.setattr(LocalStore, "copy", full_disk)
    with pytest.raises(StoreError):
        site.run()
    assert site.pairs() == expected(old)


def test_an_orphaned_actor_cannot_change_the_next_runs_output(site):
    site.fill(rows(range(40)))
    site.run()
    dead = Preflight.of(site.job(max_words=9))
    orphan, shards = Worker(dead.spec, dead.index([]), dead.contents.generation), dead.shards()
    table = site.table()
    for shard in shards:
        orphan(shard)
        assert site.table() == table
        assert site.counts() == (0, 40)
        assert site.table() == table


def test_a_second_run_is_refused_and_changes_nothing(any_site):
    any_site.fill(rows(range(3)))
    with lock_output(any_site.output):
        with pytest.raises(Busy):
            any_site.run()
        assert list(any_site.snapshot()) == ["_work/lock"]
    assert any_site.counts() == (3, 0)


def test_an_input_that_is_rewritten_during_the_run_stops_it(any_site, monkeypatch):
    any_site.fill(rows(range(100)))
    work = Worker.__call__

    def rewriting(self, shard):
        any_site.input.write("part-00080.parquet", parquet([{"id": 1, "text": text(1)}]))
        return work(self, shard)

    monkeypatch.setattr(Worker, "__call__", rewriting)
    with pytest.raises(FileChanged):
        any_site.run()
    assert not any_site.output.stat("manifest.json")


def test_a_shard_outlasts_an_s3_outage(s3_uri, site, monkeypatch):
    site.fill(rows(range(20)))
    write, tries = S3Store.write, count()

    def flaky(*arguments):
        if next(tries) < 2:
            raise StoreError("Cannot reach the server.", transient=True)
        write(*arguments)

    monkeypatch.setattr(S3Store, "write", flaky)
    monkeypatch.setattr(engine, "_PAUSES", (0, 0))
    assert site.counts(output=f"{s3_uri}/out") == (20, 0)
