"""On one private Ray with two CPUs and a make-believe GPU."""

import gc
import os
import signal
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
import pytest
import ray
import torch
from packaging.version import Version

import ray_summ
from ray_summ import UserError
from ray_summ.methods import configure
from ray_summ.pipeline import dataset
from ray_summ.pipeline.cluster import actors, gpus
from ray_summ.pipeline.cluster.session import ray_session
from ray_summ.pipeline.columns import Columns
from ray_summ.pipeline.options import SummarizeJob
from ray_summ.pipeline.summarize.job import run
from ray_summ.pipeline.summarize.on_ray import on_actors
from ray_summ.pipeline.summarize.preflight import Preflight
from ray_summ.pipeline.summarize.worker import Worker
from ray_summ.system.signals import Terminated, stoppable
from tests.methods.bottom_up.test_shipped_model import STORIES
from tests.pipeline.corpus import MAX_WORDS, Site, expected, parquet, rows, text


@pytest.fixture(scope="module", autouse=True)
def private_ray(no_cluster):
    with patch("ray.init", partial(ray.init, num_gpus=1)), ray_session(cpus=2):
        yield


@dataclass
class DiesOnce:
    """Kills its actor just after the first shard that anyone finishes."""

    work: Worker
    mark: Path

    def __call__(self, shard):
        result = self.work(shard)
        if not self.mark.exists():
            self.mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return result


def test_actors_give_what_the_process_gives_and_reuse_its_work(site, tmp_path):
    records = site.fill(rows(range(100)))
    site.run()
    records = site.fill(records[::-1] + rows(range(100, 200)), 30, "other")
    site.input.write("torn.parquet", parquet(records)[:-9])
    report = site.run(engine="ray")
    assert (report["rows"]["computed"], report["throughput"]["engine"]) == (100, "ray")
    assert report["failed_files"]["total"] == 1
    local = Site(tmp_path / "local")
    local.fill(records)
    assert local.run()["rouge"] == report["rouge"]
    assert site.table() == local.table()


def test_the_default_method_gives_on_actors_what_the_library_gives(site):
    records = site.fill([story | {"id": n} for n, story in enumerate(STORIES)], per_file=2)
    job = SummarizeJob(
        input=site.input.uri, output=site.output.uri, engine="ray", workers=2, shard_mb=0.004
    )
    assert run(job)["throughput"]["engine"] == "ray"
    assert len(site.manifest_names()) > 2
    wanted = ray_summ.load().summarize(record["text"] for record in records)
    assert site.pairs() == [(n, summary.text) for n, summary in enumerate(wanted)]
    assert set(site.table()["method"].to_pylist()) == {"bottom-up"}


def test_an_actor_hands_back_a_shard_that_is_far_larger_than_it_looked(site):
    records = site.fill([{"id": n, "text": text(0, 200)} for n in range(40)], 40)
    site.run(engine="ray", shard_mb=0.06, workers=1)
    assert site.pairs() == expected(records)
    assert len(site.manifest_names()) >= 6


def test_groups_form_on_actors(site):
    site.fill([record | {"topic": record["id"] % 9} for record in rows(range(200))])
    assert site.counts(group_column="topic", engine="ray", workers=1) == (9, 0)
    assert sorted(len(m) for m in site.table()["members"].to_pylist()) == [22] * 7 + [23] * 2


def test_a_killed_actors_shard_is_done_again(site, tmp_path):
    site.fill(rows(range(60)))
    preflight = Preflight.of(site.job())
    shards, index, mark = preflight.shards(), preflight.index([]), tmp_path / "died"
    spec = preflight.spec
    results = on_actors(lambda: DiesOnce(Worker(spec, index, 1), mark), shards, [], 0, 1)
    assert sorted(result.key for result in results) == sorted(shard.key for shard in shards)
    assert mark.exists()


def test_an_actor_that_cannot_see_a_local_folder_says_so(site):
    site.fill(rows(range(3)))
    shards = Preflight.of(site.job()).shards()
    with pytest.raises(UserError, match="cannot see /elsewhere"):
        list(on_actors(lambda: None, shards, ["/elsewhere"], 0, 1))


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU is real")
def test_a_gpu_that_torch_cannot_use_is_not_asked_for():
    assert ray.cluster_resources()["GPU"] == 1
    assert actors.gpu_share(configure("bottom-up"), None) == 0


def test_a_gpus_own_node_is_asked_even_when_it_is_full(monkeypatch):
    driver = os.getpid()
    monkeypatch.setattr(gpus, "_answers", {})
    monkeypatch.setattr(gpus, "_probe", lambda: lambda: os.getpid() != driver)
    gc.collect()  # An older Ray keeps the actors of a run that failed until then.
    everything = ray.util.placement_group([{"CPU": 2, "GPU": 1}])
    try:
        assert everything.wait(120)
        monkeypatch.setattr(gpus, "_read", partial(ray.get, timeout=1))  # Silence is no yes.
        assert gpus.usable_gpus() == 1
    finally:
        ray.util.remove_placement_group(everything)


def test_only_a_method_that_can_use_a_gpu_asks_for_one(monkeypatch):
    monkeypatch.setattr(actors, "usable_gpus", lambda: 1)
    assert actors.gpu_share(configure("bottom-up"), None) > 0
    assert actors.gpu_share(configure("bottom-up"), 0) == 0
    assert actors.gpu_share(configure("bottom-up", device="cpu"), None) == 0
    assert actors.gpu_share(configure("lead"), 1) == 0


def test_a_dataset_of_small_files_keeps_its_rows_and_is_spread(site):
    records = site.fill([r | {"summary": "theirs"} for r in rows(range(120))], per_file=4)
    site.input.write("null.parquet", parquet([records[0] | {"id": -1, "text": ""}]))
    source = ray.data.read_parquet(site.input.uri)
    done = ray_summ.summarize_dataset(source, "lead", max_words=MAX_WORDS, batch_size=30)
    done = done.materialize()
    bad, *good = sorted(done.take_all(), key=lambda row: row["id"])
    assert [(row["id"], row["summary"]) for row in good] == expected(records)
    assert (bad["error"], bad["input_summary"]) == ("the text is empty", "theirs")
    # Before 2.53, Ray adds the ends of the blocks that it splits to their neighbours.
    assert done.num_blocks() >= (4 if Version(ray.__version__) >= Version("2.53") else 3)


def test_a_dataset_runs_on_actors_where_there_is_a_gpu():
    records = rows(range(4))
    source = ray.data.from_items(records, override_num_blocks=1)
    done = ray_summ.summarize_dataset(source, max_words=MAX_WORDS, gpus_per_actor=1).take_all()
    assert [(row["id"], row["summary"]) for row in done] == expected(records, "bottom-up")


def test_a_dataset_leaves_the_workers_that_it_shares_as_they_were(monkeypatch):
    summarize = dataset._summarize

    def watched(*arguments):
        before = dict(os.environ)
        done = summarize(*arguments)
        changed = {name for name, _ in os.environ.items() ^ before.items()}
        return done.append_column("changed", [[" ".join(changed)] * len(done)])

    monkeypatch.setattr(dataset, "_summarize", watched)
    source = ray.data.from_items(rows(range(2)), override_num_blocks=1)
    done = ray_summ.summarize_dataset(source, max_words=MAX_WORDS).take_all()
    assert [(row["method"], row["changed"]) for row in done] == [("bottom-up", "")] * 2


def test_a_datasets_text_may_be_a_nested_field():
    records = rows(range(2))
    batch = pa.Table.from_pylist([{"id": r["id"], "ticket": {"body": r["text"]}} for r in records])
    columns = Columns.choose({"text": "ticket.body"}, ["text"])
    done = dataset._summarize(batch, configure("lead", None, max_words=MAX_WORDS), columns)
    assert [(row["id"], row["summary"]) for row in done.to_pylist()] == expected(records)


def test_a_dataset_with_no_such_column_is_refused_at_once():
    with pytest.raises(UserError, match="no column 'text'"):
        ray_summ.summarize_dataset(ray.data.from_items([{"body": "x"}]), "lead")


def test_sigterm_is_not_taken_for_ctrl_c_while_ray_waits():
    @ray.remote(num_cpus=0)
    def terminate(driver):
        os.kill(driver, signal.SIGTERM)
        time.sleep(2)

    before = signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt) as stop, stoppable(), ray_session():
        ray.get(terminate.remote(os.getpid()))
    assert stop.type is Terminated
    assert (signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT)) == before
