"""Shows how far a run is, and measures how fast it goes once it has started."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from tqdm import tqdm

from ray_summ.evaluation.formatting import duration, plural, printable
from ray_summ.pipeline.summarize.shards import Shard
from ray_summ.pipeline.summarize.worker import Result

_LINE_SECONDS = 30
_BAR = " {percentage:3.0f}% |{bar}| {desc}"


def say(line: str) -> None:
    """On standard error, above any bar."""
    tqdm.write(printable(line), sys.stderr)


class Bar:
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.bar = tqdm(total=1, miniters=0, disable=None, leave=False, bar_format=label + _BAR)
        self.spoke = self.began = time.perf_counter()
        self.first_share: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.close()

    def begin(self, share: float, seconds_ago: float = 0) -> None:
        """The time left is judged by the speed from here on."""
        self.first_share, self.began = share, time.perf_counter() - seconds_ago

    def show(self, share: float, detail: str = "") -> None:
        now, facts = time.perf_counter(), [detail] if detail else []
        if self.first_share is None or share <= self.first_share:
            self.begin(share)
        elif share < 1:
            left = (now - self.began) * (1 - share) / (share - self.first_share)
            facts.insert(0, f"about {duration(left)} left")
        if not self.bar.disable:
            self.bar.set_description_str(", ".join(facts), refresh=False)
            self.bar.n = share
            self.bar.update(0)
        elif now > self.spoke + _LINE_SECONDS:
            self.say(", ".join([f"{self.label}: {share:.0%}", *facts]))

    def say(self, line: str) -> None:
        self.spoke = time.perf_counter()
        say(line)


class Meter:
    def __init__(self) -> None:
        self.workers: set[str] = set()
        self.computed = 0
        self.core_seconds = 0.0
        self.first, self.last = float("inf"), 0.0

    def watch(
        self, label: str, shards: Sequence[Shard], results: Iterable[Result]
    ) -> Iterator[Result]:
        """Passes the results on, under a bar."""
        total = sum(shard.text_bytes for shard in shards) or 1
        done = rows = 0
        with Bar(label) as bar:
            for result in results:
                self._measure(result)
                if not done:  # The time left must not count the start of Ray again.
                    bar.begin(0, seconds_ago=result.tally.microseconds / 1e6)
                done, rows = done + result.text_bytes, rows + result.tally.total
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

    def _measure(self, result: Result) -> None:
        if result.stored:
            self.workers.add(result.worker)
            self.computed += result.tally.total - result.tally.reused
            self.core_seconds += result.core_seconds
            self.last = time.perf_counter()
            self.first = min(self.first, self.last - result.tally.microseconds / 1e6)
