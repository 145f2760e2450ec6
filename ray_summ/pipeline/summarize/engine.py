"""Runs shards in this process for as long as that is quicker than starting Ray."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from ray_summ.pipeline.cluster.session import has_cluster, ray_session
from ray_summ.pipeline.options import Job
from ray_summ.pipeline.summarize.shards import Shard
from ray_summ.pipeline.summarize.spec import SCAN_SECONDS_PER_BYTE, JobSpec
from ray_summ.pipeline.summarize.worker import ShardResult, ShardWorker
from ray_summ.storage.local import LocalStore
from ray_summ.storage.locking import LOCK
from ray_summ.storage.store import Store, StoreError
from ray_summ.system.cores import available_cores
from ray_summ.system.memory import tune_memory

# Seconds of work on one core beyond which it pays to join a cluster, or to start Ray.
_JOIN_SECONDS = 10.0
_START_SECONDS = 25.0
_SAMPLE_SECONDS = 5.0
"""New rows may be bunched, so their observed share is trusted only after this much work on them."""
_PAUSES = (2, 10, 30)
"""Seconds before each retry of a shard, when an S3 outage outlasts botocore's own retries."""


class Engine(ExitStack):
    """Starts Ray at most once, and keeps it until it is closed."""

    def __init__(self, job: Job, spec: JobSpec, source: Store) -> None:
        super().__init__()
        self.job, self.spec, self.source = job, spec, source
        self.name = "local"
        tune_memory()

    def run(
        self, make_worker: Callable[[], ShardWorker], shards: Sequence[Shard], new_share: float
    ) -> Iterator[ShardResult]:
        """Each shard's result, in any order.

        `new_share` is how much of the text is expected to need a summary. It is corrected as the
        shards run, and Ray takes over as soon as those that are left are worth it.
        """
        remote = not all(isinstance(s, LocalStore) for s in (self.source, self.spec.output.store))
        make_worker = partial(_with_retries, make_worker, _PAUSES if remote else ())
        limit, cost = self._limit(), self.spec.seconds_per_byte
        work = make_worker()
        left, done, new = sum(shard.text_bytes for shard in shards), 0, 0.0
        for at, shard in enumerate(shards):
            share = new / done if new * cost > _SAMPLE_SECONDS else new_share
            if left * (SCAN_SECONDS_PER_BYTE + share * cost) > limit:
                yield from self._on_ray(make_worker, shards[at:])
                return
            result = work(shard)
            left, done = left - shard.text_bytes, done + shard.text_bytes
            if result.stats.total:
                new += shard.text_bytes * (1 - result.stats.reused / result.stats.total)
            yield result

    def _limit(self) -> float:
        """The most seconds of work to do here."""
        if self.job.engine != "auto":
            return -1 if self.job.engine == "ray" else float("inf")
        if has_cluster():
            return _JOIN_SECONDS
        return float("inf") if 1 in (available_cores(), self.job.workers) else _START_SECONDS

    def _on_ray(
        self, make_worker: Callable[[], ShardWorker], shards: Sequence[Shard]
    ) -> Iterator[ShardResult]:
        if self.name != "ray":
            classes = [self.spec.config.method] if self.spec.config else []
            self.enter_context(ray_session(classes=classes))
            self.name = "ray"
        from ray_summ.pipeline.cluster.actors import gpu_share
        from ray_summ.pipeline.summarize.on_ray import on_actors

        config, output = self.spec.config, self.spec.output.store
        model = getattr(config and config.folder, "uri", None) or ""
        paths = [uri for uri in (self.source.uri, output.uri_of(LOCK), model) if uri[:1] == "/"]
        gpus = gpu_share(config, getattr(self.job, "gpus_per_actor", None))
        yield from on_actors(make_worker, shards, paths, gpus, self.job.workers)


def _with_retries(make_worker: Callable[[], ShardWorker], pauses: Sequence[float]) -> ShardWorker:
    """A plain loop, since a library such as tenacity would take as many lines to configure."""
    work = make_worker()

    def retrying(shard: Shard) -> ShardResult:
        for pause in pauses:
            try:
                return work(shard)
            except StoreError as error:
                if not error.transient:
                    raise
                time.sleep(pause)
        return work(shard)

    return retrying
