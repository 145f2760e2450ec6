"""Ragged data as flat arrays: group g owns the items from bounds[g] up to bounds[g + 1]."""

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]


def bounds_of(sizes: ArrayLike) -> Ints:
    """[2, 0, 3] -> [0, 2, 2, 5]"""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def owners(bounds: Ints) -> Ints:
    """Each item's group: [0, 2, 2, 5] -> [0, 0, 2, 2, 2]"""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def places(bounds: Ints) -> Ints:
    """Each item's place in its group: [0, 2, 2, 5] -> [0, 1, 0, 1, 2]"""
    return np.arange(bounds[-1]) - np.repeat(bounds[:-1], np.diff(bounds))


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """Ranges laid end to end: starts [7, 1], sizes [2, 3] -> [7, 8, 1, 2, 3]"""
    return np.repeat(starts, sizes) + places(bounds_of(sizes))


def sums(values: NDArray, bounds: Ints) -> NDArray:
    """Each group's total; 0 for an empty group."""
    return np.diff(np.concatenate([[0], np.cumsum(values)])[bounds])


def next_marked(marked: Bools, at: Ints) -> Ints:
    """The first marked item at or after each of `at`; the count of all items if there is none."""
    found = np.flatnonzero(marked)
    return np.append(found, len(marked))[np.searchsorted(found, at)]


def number(keys: Ints) -> Ints:
    """Numbers keys in order of first appearance: [7, 3, 7, 9] -> [0, 1, 0, 2]"""
    keys = np.ascontiguousarray(keys, np.int64)
    column = pa.Array.from_buffers(pa.int64(), len(keys), [None, pa.py_buffer(keys)])
    return np.from_dlpack(column.dictionary_encode().indices).astype(np.int64)


def firsts(numbers: Ints) -> Ints:
    """Where each of `number`'s results first appears: [0, 1, 0, 2] -> [0, 1, 3]"""
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def padded(bounds: Ints) -> tuple[Ints, Bools]:
    """(groups, longest) item indexes, and which of them are real. Padding points at item 0."""
    sizes = np.diff(bounds)
    steps = np.arange(max(sizes.max(initial=0), 1))
    real = steps < sizes[:, None]
    return (bounds[:-1, None] + steps) * real, real
