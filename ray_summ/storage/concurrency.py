"""Many calls to a store at once.

`Executor.map` alone submits every item at once, and so can hold every result in memory.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

_THREADS = 16

T = TypeVar("T")
R = TypeVar("R")


def concurrently(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, for calls that wait on a store. It runs only a few calls ahead of its reader."""
    waiting = iter(items)
    with ThreadPoolExecutor(_THREADS) as pool:
        while batch := list(islice(waiting, 2 * _THREADS)):
            yield from pool.map(function, batch)
