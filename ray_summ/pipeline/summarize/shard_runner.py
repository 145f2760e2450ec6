"""Gets a finished part for every shard: from an earlier run, or by running the shard."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ray_summ.evaluation import RowStats
from ray_summ.pipeline.columns import Failures
from ray_summ.pipeline.summarize import groups
from ray_summ.pipeline.summarize.engine import Engine
from ray_summ.pipeline.summarize.parts import PartInfo
from ray_summ.pipeline.summarize.preflight import Preflight
from ray_summ.pipeline.summarize.shards import SLACK, Shard, key_of
from ray_summ.pipeline.summarize.throughput import Throughput
from ray_summ.pipeline.summarize.worker import ShardResult, ShardWorker, Worker
from ray_summ.storage.output.names import groups_file

_SCATTER_FACTOR = 4
"""Every bucket reads from every shard of the first pass, so those shards are larger."""


class ShardRunner:
    def __init__(self, preflight: Preflight) -> None:
        self.preflight, self.spec, self.store = preflight, preflight.spec, preflight.store
        self.engine = Engine(preflight.job, preflight.spec, preflight.files[0].store)
        self.throughput = Throughput()
        self.stats = RowStats()
        self.failures: Failures = {}
        self.cut: dict[str, Sequence[Shard]] = {}
        """The smaller shards that took the place of each that proved too large."""

    def run(self) -> list[tuple[Shard, PartInfo]]:
        """In the input's order."""
        with self.engine:
            planned = self._buckets() if self.spec.grouped else self.preflight.shards()
            stored = self._parts(planned)
        return [(shard, stored[shard.key]) for shard in self._as_cut(planned)]

    def _parts(self, shards: Sequence[Shard]) -> dict[str, PartInfo]:
        """A part for each shard's key, from an earlier run if one finished it."""
        stored: dict[str, PartInfo] = {}
        if not (left := self._reuse(shards, stored)):
            return stored
        index = self.preflight.index([each.part for each in stored.values()])
        make_worker = partial(Worker, self.spec, index, self.preflight.contents.generation)
        while left:
            # If the cache holds only the reused parts, expect every other row to be new.
            only_finished = len(index) <= self.stats.reused
            for result in self._run(
                self.spec.output.folder, make_worker, left, float(only_finished)
            ):
                if result.stored:
                    stored[result.key] = result.stored
                    self.stats += result.stats
            left = self._reuse(self._as_cut([s for s in left if s.key not in stored]), stored)
        return stored

    def _reuse(self, shards: Sequence[Shard], stored: dict[str, PartInfo]) -> list[Shard]:
        """Adds the finished parts to `stored`, and gives the shards that have none."""
        for each, stats in self.preflight.finished(shards):
            stored[each.part.key] = each
            self.stats += stats
        return [shard for shard in shards if shard.key not in stored]

    def _as_cut(self, shards: Sequence[Shard]) -> list[Shard]:
        return [each for shard in shards for each in self.cut.get(shard.key, [shard])]

    def _buckets(self) -> Sequence[Shard]:
        """Sorts the input's rows by group. See `groups`.

        Every run does it anew: checking what an earlier one wrote would cost about as much.
        """
        shards: Sequence[Shard] = self.preflight.shards(_SCATTER_FACTOR)
        keys: dict[str, str] = {}
        count = 0
        while any(shard.key not in keys for shard in shards):
            size = sum(shard.text_bytes for shard in shards)
            # Shards that were cut can show that there are too few buckets, and all start again.
            if not count or size > SLACK * count * self.preflight.shard_bytes:
                count, keys = math.ceil(size / self.preflight.shard_bytes) or 1, {}
            keys |= self._scatter([shard for shard in shards if shard.key not in keys], count)
            shards = self._as_cut(shards)
            self.cut.clear()
        written, by_id = [keys[shard.key] for shard in shards], self.preflight.own_ids
        files = [groups_file(key, self.preflight.contents.generation) for key in written]
        corpus = key_of(written, by_id)
        return [
            groups.Bucket(key_of(corpus, number), size // count, self.store, files, number, by_id)
            for number in range(count)
        ]

    def _scatter(self, shards: Sequence[Shard], count: int) -> dict[str, str]:
        """For each shard that was not cut, the key of the file that it wrote."""
        make_worker = partial(groups.Scatter, self.spec, count, self.preflight.contents.generation)
        results = (r for r in self._run("groups", make_worker, shards, 0) if not r.smaller)
        return {r.key: groups.file_key(r.key, count, r.failures) for r in results}

    def _run(
        self,
        label: str,
        make_worker: Callable[[], ShardWorker],
        shards: Sequence[Shard],
        new_share: float,
    ) -> Iterator[ShardResult]:
        for result in self.throughput.watch(
            label, shards, self.engine.run(make_worker, shards, new_share)
        ):
            # The first by text, so that the message does not depend on which shard ended first.
            for uri, cause in result.failures.items():
                self.failures[uri] = min(cause, self.failures.get(uri, cause))
            if result.smaller:
                self.cut[result.key] = result.smaller
            yield result
