"""Keeps a process's own signal handlers in force while it uses Ray."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any


@contextmanager
def own_handlers() -> Iterator[None]:
    """Ends with the handlers as they were, and with whatever one of them has raised.

    While Ray waits, it turns what a handler raises into a bare KeyboardInterrupt. And before 2.53
    its C++ core takes SIGTERM as it starts and resets it as it stops, unknown to Python.
    """
    raised: list[BaseException] = []
    try:
        with ExitStack() as stack:
            for number in (signal.SIGINT, signal.SIGTERM):
                handler = signal.getsignal(number)
                if handler is None or threading.current_thread() is not threading.main_thread():
                    continue
                stack.callback(signal.signal, number, handler)
                if callable(handler):
                    signal.signal(number, partial(_noting, raised, handler))
            yield
    finally:
        if raised:
            raise raised[0] from None


def _noting(raised: list[BaseException], handler: Callable[..., Any], *arguments: Any) -> None:
    try:
        handler(*arguments)
    except BaseException as stop:
        raised.append(stop)
        raise
