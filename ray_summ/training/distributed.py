"""The workers of a data-parallel run, and the only ways in which they talk to each other."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch.distributed as distributed
from torch import nn

from ray_summ.errors import UserError

T = TypeVar("T")


class Ranks:
    """This worker among those of torch's process group, or alone if there is none.

    Each method waits for all workers, so they must make the same calls in the same order.
    """

    def __init__(self) -> None:
        grouped = distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if grouped else 0
        self.count = distributed.get_world_size() if grouped else 1

    def gather(self, value: T) -> list[T]:
        """Every worker's value, by rank."""
        values = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value)
        return values

    def broadcast(self, value: T) -> T:
        """The first worker's value."""
        values = [value]
        if self.count > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def on_first(self, action: Callable[..., T], *arguments: Any) -> T:
        """The first worker acts for all: each gets the result, or raises the UserError."""
        outcome: Any = None
        if self.rank == 0:
            try:
                outcome = action(*arguments)
            except UserError as error:
                outcome = error
        if isinstance(outcome := self.broadcast(outcome), UserError):
            raise outcome
        return outcome

    def averaging(self, network: nn.Module) -> nn.Module:
        """The network, with a backward pass that averages the workers' gradients."""
        if self.count == 1:
            return network
        return nn.parallel.DistributedDataParallel(network, find_unused_parameters=True)
