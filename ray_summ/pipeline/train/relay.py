"""Relays messages and progress from the training workers to the driver's console."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ray_summ.errors import UserError
from ray_summ.pipeline.progress import Bar
from ray_summ.training.schedule import Status

_POLL_SECONDS = 0.25
_LAST_POLL_SECONDS = 30
_STARTING = Status(0, "starting the workers")

Message = str | Status | UserError


class _Messages:
    def __init__(self) -> None:
        self.waiting: list[Message] = []

    def put(self, message: Message) -> None:
        self.waiting.append(message)

    def take(self) -> list[Message]:
        taken, self.waiting = self.waiting, []
        return taken


class Relay:
    """Lives on the driver's node, so no other node's loss can take it. Ray restarts it there."""

    def __init__(self) -> None:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        self.actor: Any = (
            ray.remote(_Messages)
            .options(num_cpus=0, scheduling_strategy=here, max_restarts=-1, max_task_retries=-1)
            .remote()
        )

    def send(self, message: str | UserError) -> None:
        """Waits until it has arrived, since the worker may end next."""
        ray.get(self.actor.put.remote(message))

    def show(self, status: Status) -> None:
        self.actor.put.remote(status)

    def take(self) -> list[Message]:
        return ray.get(self.actor.take.remote())


@contextmanager
def relayed() -> Iterator[Relay]:
    """Prints lines and progress as they come. A worker's UserError replaces Ray's exception."""
    relay, ended, errors = Relay(), threading.Event(), list[UserError]()
    printer = threading.Thread(target=_print, args=(relay, ended, errors), daemon=True)
    printer.start()
    try:
        yield relay
    finally:
        ended.set()
        printer.join(_LAST_POLL_SECONDS)  # A signal may have ended Ray's own processes too.
        if errors:
            raise errors[0] from None


def _print(relay: Relay, ended: threading.Event, errors: list[UserError]) -> None:
    status, last = _STARTING, False
    with Bar("training") as bar, suppress(ray.exceptions.RayError):  # Ray is ending.
        while not last:
            last = ended.wait(_POLL_SECONDS)
            for message in relay.take():
                if isinstance(message, Status):
                    if status is _STARTING:  # A rerun does not begin at 0.
                        bar.begin(message.share)
                    status = message
                elif isinstance(message, UserError):
                    errors.append(message)
                else:
                    bar.say(message)
            bar.show(*status)  # Even if it is old, so that a long step is not silent.
