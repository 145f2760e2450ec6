"""Shows how far a run is, and measures how fast it goes once it has started."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence

from tqdm import tqdm

from ray_summ.evaluation.wording import duration, plural
from ray_summ.pipeline.plan import Shard
from ray_summ.pipeline.worker import Result

_LINE_SECONDS = 30
_BAR = "{desc} {percentage:3.0f}% |{bar}| {remaining} left{postfix}"


class Meter:
    def __init__(self) -> None:
        self.workers: set[str] = set()
        self.computed = 0
        self.core_seconds = 0.0
        self.first, self.last = float("inf"), 0.0

    def watch(
        self, label: str, shards: Sequence[Shard], results: Iterable[Result]
    ) -> Iterator[Result]:
        """Passes the results on, under a bar on a terminal and a line now and then in a log."""
        total = sum(shard.text_bytes for shard in shards) or 1
        done = rows = 0
        began = spoke = 0.0
        bar = tqdm(desc=label, total=total, miniters=1, disable=None, leave=False, bar_format=_BAR)
        with bar:
            for result in results:
                self._measure(result)
                done, rows = done + result.text_bytes, rows + result.tally.total
                now = time.perf_counter()
                if not began:  # The time left must not count the start of Ray again.
                    began = now - result.tally.microseconds / 1e6
                    bar.unpause()
                bar.set_postfix_str(plural(rows, "row") if rows else "", refresh=False)
                bar.update(result.text_bytes)
                if bar.disable and 0 < done < total and now > (spoke or began) + _LINE_SECONDS:
                    spoke, left = now, duration((now - began) * (total - done) / done)
                    print(f"{label}: {done / total:.0%}, about {left} left", file=sys.stderr)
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

    def _measure(self, result: Result) -> None:
        if result.stored:
            self.workers.add(result.worker)
            self.computed += result.tally.total - result.tally.reused
            self.core_seconds += result.core_seconds
            self.last = time.perf_counter()
            self.first = min(self.first, self.last - result.tally.microseconds / 1e6)
