"""Where a model runs, and in which precision."""

import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ray_summ.errors import UserError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise UserError(f"Cannot use the device {name!r}: {error}") from None


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """auto is bfloat16 only where there are instructions for it: emulated, it is slower."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        # oneDNN can be built or told not to use them.
        native = native and torch.backends.mkldnn.is_available()
        native = native and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def tune_memory() -> None:
    """Settings for the whole process, which keep a CPU quick and its memory flat."""
    # oneDNN keeps about a megabyte for each shape that it has met, and most never come again.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "192")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "16")  # torch's own cache in front of that one.
    # glibc would give each batch's memory back, and getting it anew takes a quarter of the time.
    if glibc := _glibc():
        trim_threshold, mmap_threshold = -1, -3
        glibc.mallopt(trim_threshold, 512 << 20)
        glibc.mallopt(mmap_threshold, 32 << 20)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A batch's many small lists form no cycle, yet make Python search all of torch's objects."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def release_memory() -> None:
    """Gives back the holes that batches of many sizes leave in the heap."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
