"""Ctrl-C and SIGTERM: both stop a command cleanly, and both wait for a commit."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

GRACE_SECONDS = 20
"""For cleaning up after a signal. Kubernetes waits 30 before it sends SIGKILL."""

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Terminated(KeyboardInterrupt):
    """SIGTERM, as a scheduler sends it. Whatever cleans up after Ctrl-C does so after this."""


def status_after(stop: KeyboardInterrupt) -> int:
    return 128 + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT)


@contextmanager
def stoppable() -> Iterator[None]:
    """A signal raises. If cleaning up then hangs, as on a silent server, the process just ends."""

    def handler(number: int, _: Any) -> None:
        stop = Terminated() if number == signal.SIGTERM else KeyboardInterrupt()
        deadline = threading.Timer(GRACE_SECONDS, os._exit, [status_after(stop)])
        deadline.daemon = True
        deadline.start()
        stack.callback(deadline.cancel)
        raise stop

    with ExitStack() as stack, _handled(handler):
        yield


@contextmanager
def signals_deferred() -> Iterator[None]:
    """A signal that comes meanwhile takes effect when the block has ended."""
    received: list[int] = []
    try:
        with _handled(lambda number, _: received.append(number)):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _handled(handler: Callable[[int, Any], None]) -> Iterator[None]:
    with ExitStack() as stack:
        # Python runs handlers on the main thread alone, and cannot put back one that C installed.
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    stack.callback(signal.signal, number, signal.signal(number, handler))
        yield
