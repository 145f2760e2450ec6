"""Keeps torch on the calling thread.

torch's OpenMP threads wait for each other by spinning. Where other work or a CPU quota takes a core
from one of them, the rest burn their own, and a model runs several times slower than on one thread.
A forked child has none of those threads, and waits for them for ever.
"""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import torch

from ray_summ.system.cores import available_cores


@contextmanager
def one_thread() -> Iterator[None]:
    """Affects only the calling thread. `torch.set_num_threads` would reach the whole process."""
    # A thread's first call applies torch's own setting, which must not come after ours.
    threads, library = torch.get_num_threads(), _torch_library()
    with ExitStack() as stack:
        if set_openmp := getattr(library, "omp_set_num_threads", None):
            set_openmp(1)
            stack.callback(set_openmp, threads)
        if set_mkl := getattr(library, "MKL_Set_Num_Threads_Local", None):
            stack.callback(set_mkl, set_mkl(1))  # It returns the number that it replaced.
        yield


def allowed_threads() -> int:
    """For work that is divided by batch. OMP_NUM_THREADS limits it, as Ray does in an actor."""
    return min(torch.get_num_threads(), available_cores())


@cache
def _torch_library() -> ctypes.CDLL:
    """A name is also sought in what this links to, so it finds the OpenMP that torch uses."""
    return ctypes.CDLL(torch._C.__file__)
