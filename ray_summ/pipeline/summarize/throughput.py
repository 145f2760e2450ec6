"""Measures a run's speed from its shards' results, and shows its progress meanwhile."""

import time
from collections.abc import Iterable, Iterator, Sequence

from ray_summ.evaluation.formatting import plural
from ray_summ.pipeline.progress import Bar
from ray_summ.pipeline.summarize.shards import Shard
from ray_summ.pipeline.summarize.worker import ShardResult


class Throughput:
    def __init__(self) -> None:
        self.workers: set[str] = set()
        self.computed = 0
        self.core_seconds = 0.0
        self.first, self.last = float("inf"), 0.0

    def watch(
        self, label: str, shards: Sequence[Shard], results: Iterable[ShardResult]
    ) -> Iterator[ShardResult]:
        """Passes the results on, under a bar."""
        total = sum(shard.text_bytes for shard in shards) or 1
        done = rows = 0
        with Bar(label) as bar:
            for result in results:
                self._measure(result)
                if not done:  # The time left must not count the start of Ray again.
                    bar.begin(0, seconds_ago=result.stats.microseconds / 1e6)
                done, rows = done + result.text_bytes, rows + result.stats.total
                if done < total:
                    bar.show(done / total, plural(rows, "row") if rows else "")
                yield result

    def rates(self) -> dict[str, float | None]:
        """From the first shard's start to the last one's end, so without Ray's or a model's."""
        seconds = max(self.last - self.first, 0)
        return {
            "seconds_once_started": seconds,
            "core_seconds": self.core_seconds,
            "rows_per_second_once_started": self.computed / seconds if self.computed else None,
            "rows_per_core_second": self.computed / self.core_seconds if self.computed else None,
        }

    def _measure(self, result: ShardResult) -> None:
        if result.stored:
            self.workers.add(result.worker)
            self.computed += result.stats.total - result.stats.reused
            self.core_seconds += result.core_seconds
            self.last = time.perf_counter()
            self.first = min(self.first, self.last - result.stats.microseconds / 1e6)
