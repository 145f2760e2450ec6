"""Progress on standard error. tqdm draws the bar; it has no plain lines for a log file."""

import sys
import time
from typing import Self

from tqdm import tqdm

from ray_summ.evaluation.formatting import duration, printable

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
