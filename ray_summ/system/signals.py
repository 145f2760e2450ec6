"""Ctrl-C and SIGTERM: both stop a command cleanly, and both wait for a commit."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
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
def handlers_preserved() -> Iterator[None]:
    """Ends with the handlers as they were, and with whatever one of them has raised.

    While Ray waits, it turns what a handler raises into a bare KeyboardInterrupt. And before 2.53
    its C++ core takes SIGTERM as it starts and resets it as it stops, unknown to Python.
    """
    raised: list[BaseException] = []
    try:
        with ExitStack() as stack:
            for number in _SIGNALS:
                handler = signal.getsignal(number)
                if handler is None or threading.current_thread() is not threading.main_thread():
                    continue
                stack.callback(signal.signal, number, handler)
                if callable(handler):
                    signal.signal(number, partial(_recording, raised, handler))
            yield
    finally:
        if raised:
            raise raised[0] from None


def _recording(raised: list[BaseException], handler: Callable[..., Any], *arguments: Any) -> None:
    try:
        handler(*arguments)
    except BaseException as stop:
        raised.append(stop)
        raise


@contextmanager
def _handled(handler: Callable[[int, Any], None]) -> Iterator[None]:
    with ExitStack() as stack:
        # Python runs handlers on the main thread alone, and cannot put back one that C installed.
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    stack.callback(signal.signal, number, signal.signal(number, handler))
        yield
