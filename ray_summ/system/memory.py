"""Keeps a model quick and its memory flat.

Left alone, glibc gives each batch's memory back to the system, and getting it anew takes up to a
quarter of the time.
"""

import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np

_HEAP_MEGABYTES = 512


def tune_memory() -> None:
    """Changes the whole process, so it is only for ours: the command, actors, training workers."""
    # oneDNN keeps about a megabyte for each shape that it has met, and most never come again.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "192")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "16")  # torch's own cache in front of that one.
    # A batch's many small lists form no cycle, yet make Python search all of torch's objects.
    gc.set_threshold(100_000)
    if glibc := _glibc():
        trim_threshold, mmap_threshold = -1, -3
        glibc.mallopt(trim_threshold, _HEAP_MEGABYTES << 20)
        glibc.mallopt(mmap_threshold, 32 << 20)


@contextmanager
def reserved_heap() -> Iterator[None]:
    """Within it, each batch reuses the last one's memory. It changes no setting of the allocator.

    glibc shrinks its heap only from the top, and uses a free stretch before it maps a new one. So
    this grows the heap and holds only the highest block. Pages take no memory until they are used.
    """
    blocks = []
    with suppress(MemoryError):  # Under a limit on address space, batches are only slower.
        blocks = [np.empty(1 << 20, np.uint8) for _ in range(_HEAP_MEGABYTES if _glibc() else 0)]
    blocks = sorted(blocks, key=lambda block: block.ctypes.data)[-1:]
    yield


def release_memory() -> None:
    """Gives back the holes that batches of many sizes leave in the heap."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
