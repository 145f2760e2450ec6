"""When the job turns to Ray. Ray itself is tested in test_on_ray.py."""

from types import SimpleNamespace

import pytest

from ray_summ.evaluation import RowStats
from ray_summ.pipeline.summarize import engine
from ray_summ.pipeline.summarize.spec import JobSpec
from ray_summ.pipeline.summarize.worker import ShardResult
from ray_summ.storage.store import StoreError

ARTICLE_BYTES = 4000


@pytest.fixture
def run_here(site, monkeypatch):
    """How many shards, of 1,000 articles each, run in the process, given each one's new rows."""
    monkeypatch.setattr(engine.Engine, "_on_ray", lambda *_: [])
    monkeypatch.setattr(engine, "available_cores", lambda: 2)
    monkeypatch.setattr(JobSpec, "seconds_per_byte", 1 / (400 * ARTICLE_BYTES))

    def work(shard):
        return ShardResult("", shard.text_bytes, RowStats(total=1000, reused=1000 - shard.new))

    def count(new_rows, cached, choice="auto"):
        job = site.job(engine=choice)
        shards = [SimpleNamespace(text_bytes=1000 * ARTICLE_BYTES, new=new) for new in new_rows]
        running = engine.Engine(job, JobSpec.of(job), site.input)
        return len(list(running.run(lambda: work, shards, float(not cached))))

    return count


def test_a_small_job_stays_and_a_large_one_goes(run_here):
    assert run_here([1000] * 2, cached=False) == 2
    assert run_here([1000] * 100, cached=False) == 0


def test_a_few_edits_stay_even_if_they_come_first(run_here):
    assert run_here([10] * 100, cached=True) == 100
    assert run_here([1000] + [0] * 99, cached=True) == 100


def test_a_corpus_that_turns_out_to_be_new_goes_soon(run_here):
    assert 0 < run_here([1000] * 100, cached=True) <= 3


def test_a_cluster_gets_smaller_jobs(run_here, monkeypatch):
    assert run_here([1000] * 6, cached=False) == 6
    monkeypatch.setattr(engine, "has_cluster", lambda: True)
    assert run_here([1000] * 6, cached=False) == 0


def test_a_job_with_one_core_starts_no_ray(run_here, monkeypatch):
    monkeypatch.setattr(engine, "available_cores", lambda: 1)
    assert run_here([1000] * 100, cached=False) == 100


def test_the_option_overrides_the_estimate(run_here):
    assert run_here([1], cached=True, choice="ray") == 0
    assert run_here([1000] * 100, cached=False, choice="local") == 100


@pytest.mark.parametrize(("transient", "expected"), [(True, 3), (False, 1)])
def test_a_shard_is_tried_again_only_if_its_error_can_pass(transient, expected):
    tries = []

    def work(shard):
        tries.append(shard)
        raise StoreError("The server said no.", transient=transient)

    with pytest.raises(StoreError):
        engine._with_retries(lambda: work, (0, 0))("shard")
    assert len(tries) == expected
