"""Text that remembers where in a source each part of it came from."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

Span = tuple[int, int]
"""Character offsets in a text, as in `text[start:end]`."""


class Run(NamedTuple):
    """Text that stands for `source[start:end]`.

    If the two are of one length they match character by character. Otherwise they match only as
    wholes, as "&" does "&amp;". Text that the source lacks has `start == end`.
    """

    text: str
    start: int
    end: int

    @classmethod
    def copy(cls, source: str, start: int, end: int) -> "Run":
        return cls(source[start:end], start, end)

    @classmethod
    def added(cls, text: str) -> "Run":
        return cls(text, 0, 0)


class Traced:
    """The text of some runs, laid end to end."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs = [run for run in runs if run.text]
        self.text = "".join([run.text for run in self.runs])
        self._bounds = [0, *accumulate([len(run.text) for run in self.runs])]

    def between(self, start: int, end: int) -> Iterator[Run]:
        """The runs of `text[start:end]`."""
        at = bisect_right(self._bounds, start) - 1
        while start < end and at < len(self.runs):
            run, origin = self.runs[at], self._bounds[at]
            first, last = start - origin, min(end - origin, len(run.text))
            if len(run.text) == run.end - run.start:
                yield Run(run.text[first:last], run.start + first, run.start + last)
            else:
                yield Run(run.text[first:last], run.start, run.end)
            start, at = origin + last, at + 1

    def to_source(self, runs: Iterable[Run]) -> list[Run]:
        """Runs that point into this text, made to point into its source."""
        traced: list[Run] = []
        for run in runs:
            found = list(self.between(run.start, run.end))
            if run.text == self.text[run.start : run.end]:
                traced += found
            elif real := [each for each in found if each.start < each.end]:
                traced.append(Run(run.text, real[0].start, real[-1].end))
            else:
                traced.append(Run.added(run.text))
        return traced


def edited(source: str, edits: Iterable[Run], start: int = 0, end: int | None = None) -> list[Run]:
    """`source[start:end]` with each edit's text in place of its span. Edits come in order."""
    runs = []
    for edit in edits:
        if edit.start >= start:  # Of two that overlap, the first wins.
            runs += [Run.copy(source, start, edit.start), edit]
            start = edit.end
    return [*runs, Run.copy(source, start, len(source) if end is None else end)]
