"""Runs PDFium in a child process that has limits on its time and memory.

PDFium expands whatever a file tells it to, cannot be interrupted, and aborts its process when
memory runs out. So a PDF that is a bomb ends the child, and costs the job that one file.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_SCRIPT = Path(__file__).with_name("words.py")
_ENDED = "it needs too much time or memory, as a decompression bomb does, or it crashed PDFium"
_one_at_a_time = threading.Lock()
_cpu_seconds = 0.0


def _unlock() -> None:
    """A fork copies a lock that is held, but not the thread that would release it."""
    global _one_at_a_time
    _one_at_a_time = threading.Lock()


os.register_at_fork(after_in_child=_unlock)


class EncryptedError(Exception):
    pass


class BrokenError(Exception):
    pass


def pages(data: bytes) -> Iterator[Any]:
    """As `words.page_words` gives them. They must be read to the end."""
    with _one_at_a_time:
        if _child(os.getpid()).poll() is not None:
            _child.cache_clear()
        child = _child(os.getpid())
        try:
            last = yield from _replies(child, data)
        except BaseException as error:
            _stop(child)  # It may be in the middle of this file.
            if isinstance(error, EOFError | BrokenPipeError | pickle.UnpicklingError):
                raise BrokenError(_ENDED) from None
            raise
    if last:
        raise EncryptedError if last == "encrypted" else BrokenError(last)


def cpu_seconds() -> float:
    """Those that PDFium has used so far, which this process's own clock leaves out."""
    return _cpu_seconds


def _replies(child: subprocess.Popen[bytes], data: bytes) -> Generator[Any, None, str]:
    global _cpu_seconds
    assert child.stdin and child.stdout
    pickle.dump(data, child.stdin)
    child.stdin.flush()
    while True:
        reply, seconds = pickle.load(child.stdout)
        _cpu_seconds += seconds
        if isinstance(reply, str):
            return reply
        yield reply


@cache
def _child(parent: int) -> subprocess.Popen[bytes]:
    """One for each process, as starting it costs more than a PDF. It ends with its input."""
    child = subprocess.Popen(
        [sys.executable, "-P", _SCRIPT],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,  # Ctrl-C is for the job, which may be finishing its work.
    )
    atexit.register(_stop, child)
    return child


def _stop(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:
        child.kill()
