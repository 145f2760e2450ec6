"""Supervised training: the network's own loss on a text and its reference."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ray_summ.training.examples import Batch
from ray_summ.training.objectives.base import Objective, S

if TYPE_CHECKING:
    from torch import Tensor

    from ray_summ.nn.model import Model


class References(Objective[S]):
    """Any side inputs go to the network's `forward` as keywords."""

    def losses(self, model: Model, batch: Batch) -> dict[str, Tensor]:
        return model(batch.documents, batch.references, **batch.side)
