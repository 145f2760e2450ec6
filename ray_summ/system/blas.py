"""Keeps NumPy's matrix products on one thread: for small ones, the others would only spin."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy  # noqa: F401  Its library must be loaded before it can be found.
from threadpoolctl import ThreadpoolController

# The setting is the whole process's, so one thread must restore it before another reads it.
_LOCK = threading.RLock()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(internal_api="openblas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _LOCK, _controller().limit(limits=1):
        yield
