"""Pieces of what can only be read from its start: a compressed stream or a Parquet row group.

Each piece must decode all that lies before it. To keep that linear, a process parks its reader
at the end of a piece, and goes on from there if its next piece lies further on. Given pieces in
order, it makes one pass over the file however many of them it reads.
"""

import os
from collections.abc import Callable, Hashable, Iterator
from itertools import chain
from typing import Any, TypeVar

T = TypeVar("T")
Span = tuple[int, int, T]

_MOST_PARKED = 2
"""A file's reader, and the one that numbers its bad lines."""
_parked: dict[Hashable, tuple[int, Span, Iterator[Span]]] = {}


def overlapping(
    source: Hashable, from_start: Callable[[], Iterator[Span[T]]], start: int, stop: int | None
) -> Iterator[Span[T]]:
    """The (begin, end, item) spans of `source` that overlap the range from `start` to `stop`."""
    key = (os.getpid(), source)
    parked = _parked.pop(key, None)
    waiting: list[Any] = []
    if parked and parked[0] <= start:
        waiting, spans = [parked[1]], parked[2]
    else:
        spans = from_start()
    for span in chain(waiting, spans):
        begin, end, _ = span
        if end > start and (stop is None or begin < stop):
            yield span
        if stop is not None and end >= stop:
            _parked[key] = (stop, span, spans)
            for old in list(_parked)[:-_MOST_PARKED]:
                _parked.pop(old, None)
            return
