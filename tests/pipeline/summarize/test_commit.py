"""A commit that is killed, signalled, stalled or out of space at each of its storage calls."""

import errno
import json
import os
import signal
import stat
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import ray_summ
from ray_summ import UserError
from ray_summ.errors import TooMuchLoss
from ray_summ.pipeline.summarize.worker import Worker
from ray_summ.storage.locking import Busy
from ray_summ.storage.output import row_files, swap
from ray_summ.storage.store import StoreError
from ray_summ.system.signals import Terminated, stoppable
from tests.pipeline.corpus import Site, expected, rows
from tests.pipeline.summarize.faults import Killed, at_each_call, hurry, killed_at

OLD, NEW = rows(range(40)), rows(range(10, 60))


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    hurry(monkeypatch)


def second_nights(site):
    """The numbers of storage calls, each with OLD published and NEW as the input."""
    on_moto = site.output.uri.startswith("s3://") and "RAY_SUMM_TEST_S3" not in os.environ
    site.fill(OLD)
    site.run()
    before = site.snapshot()
    for step in count(0, 5 if on_moto else 1):  # It is slow, and MinIO takes them all.
        site.fill(NEW, 25, "new")
        yield step
        now = site.snapshot()
        site.output.delete(now.keys() - before.keys())
        for name, data in before.items() - now.items():
            site.output.write(name, data)


def only_at(step, action):
    return lambda number: number == step and action()


def pairs(table):
    return [(row["id"], row["summary"]) for row in table.to_pylist()]


def recovered(site):
    """The rows, once every way of reading them agrees, and with the reports."""
    found = site.pairs()
    assert site.pairs(site.manifest_names()) == found == pairs(ray_summ.read(site.output.uri))
    assert json.loads(site.output.read("report.json"))["rows"]["total"] == len(found)
    assert f"'total': {len(found)}," in site.output.read("report.html").decode()
    assert not site.output.list("_staged/")
    return found


def refused_night(site):
    site.fill(rows(range(3)))
    with pytest.raises(TooMuchLoss):
        site.run()


def test_after_a_kill_readers_find_one_run_and_any_next_run_recovers(any_site):
    either, outcomes = (expected(OLD), expected(NEW)), set()
    for step in second_nights(any_site):
        try:
            with at_each_call(killed_at(step), from_commit=True):
                any_site.run()
            break
        except Killed:
            pass
        found = pairs(ray_summ.read(any_site.output.uri))
        outcomes.add(either.index(found))
        assert any_site.pairs(any_site.manifest_names()) == found
        if not any_site.output.uri.startswith("s3://"):
            assert pairs(pq.read_table(any_site.output.uri_of("summaries"))) in either
        refused_night(any_site)
        assert recovered(any_site) == found
    assert outcomes == {0, 1}


def test_a_disk_that_cannot_exchange_folders_never_mixes_two_runs(site, monkeypatch):
    monkeypatch.setattr(swap, "_exchanged", lambda *_: False)
    rename = os.rename

    def dying_between_the_two(source, target):
        if Path(target).name == "summaries":
            raise Killed
        rename(source, target)

    next(second_nights(site))
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(os, "rename", dying_between_the_two)
        site.run()
    assert (site.output.list("summaries/"), pairs(ray_summ.read(site.output.uri))) == (
        [],
        expected(NEW),
    )
    refused_night(site)
    assert recovered(site) == expected(NEW)


@pytest.mark.parametrize(
    ("number", "stop"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, Terminated)]
)
def test_a_signal_waits_for_the_commit(any_site, number, stop):
    for step, _ in zip((1, 9), second_nights(any_site), strict=False):
        send = only_at(step, lambda: os.kill(os.getpid(), number))
        with stoppable(), at_each_call(send, from_commit=True), pytest.raises(stop):
            any_site.run()
        assert recovered(any_site) == expected(NEW)


def test_a_full_disk_leaves_the_report_of_the_rows_that_are_there(site, monkeypatch):
    write, outcomes = Path.write_bytes, []
    for step in second_nights(site):
        writes = count()

        def filling(path, data, left=step, writes=writes):
            if next(writes) >= left:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return write(path, data)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "write_bytes", filling)
            try:
                site.run()
                break
            except StoreError as error:
                outcomes.append(str(error))
        assert recovered(site) == expected(OLD)
    assert any("report.json" in message for message in outcomes)
    assert "manifest.json: No space left" in outcomes[-1]


def test_a_run_that_stalls_and_loses_its_lease_harms_nothing(s3_uri):
    # The later run publishes the very rows that the stalled one is about to delete.
    site, after = Site(s3_uri), {}

    def overtake():
        site.fill(OLD)
        site.run()
        after.update(site.snapshot())

    for step in second_nights(site):
        after.clear()
        with at_each_call(only_at(step, overtake), from_commit=True):
            try:
                site.run()
            except Busy:
                assert after
        if not after:
            break
        assert site.snapshot() == after
        assert recovered(site) == expected(OLD)
    assert step > 15


@pytest.mark.parametrize("first_run", [True, False])
def test_a_stalled_commit_that_lands_during_the_next_run_does_not_stop_it(
    s3_uri, monkeypatch, first_run
):
    site = Site(s3_uri)
    site.fill(NEW) if first_run else next(second_nights(site))
    store_type, held = type(site.output), []
    write_if, work = store_type.write_if, Worker.__call__

    def holding(store, name, *arguments):
        if name == "manifest.json":
            held.append(arguments)
            raise Killed
        return write_if(store, name, *arguments)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(store_type, "write_if", holding)
        site.run()

    def landing(worker, shard):
        if held:
            assert bool(site.output.write_if("manifest.json", *held.pop())) == first_run
        return work(worker, shard)

    monkeypatch.setattr(Worker, "__call__", landing)
    records = site.fill(rows(range(100, 160)))
    site.run()
    assert (recovered(site), held) == (expected(records), [])


def test_a_reader_that_a_commit_overtakes_gets_the_new_run(any_site, monkeypatch):
    next(second_nights(any_site))
    concurrently, commits = row_files.concurrently, [any_site.run]

    def late(*arguments):
        while commits:
            commits.pop()()
        return concurrently(*arguments)

    monkeypatch.setattr(row_files, "concurrently", late)
    assert pairs(ray_summ.read(any_site.output.uri)) == expected(NEW)


def test_reading_a_folder_with_no_finished_run_says_so(tmp_path):
    with pytest.raises(UserError, match="no finished run"):
        ray_summ.read(tmp_path)


def test_a_new_folder_of_rows_is_as_private_as_the_old_one(site):
    next(second_nights(site))
    folder = Path(site.output.uri_of("summaries"))
    folder.chmod(0o700)
    site.run()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_file_put_among_the_rows_during_a_run_is_not_swapped_away(site, monkeypatch):
    next(second_nights(site))
    work = Worker.__call__
    monkeypatch.setattr(
        Worker, "__call__", lambda *a: site.output.write("summaries/mine", b"1") or work(*a)
    )
    with pytest.raises(UserError, match="holds summaries/mine"):
        site.run()
    assert (site.output.read("summaries/mine"), site.pairs()) == (b"1", expected(OLD))


def test_a_folder_of_rows_that_is_a_link_is_refused(site, tmp_path):
    next(second_nights(site))
    (tmp_path / "out/summaries").rename(tmp_path / "elsewhere")
    (tmp_path / "out/summaries").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(UserError, match="is a link"):
        site.run()
