"""The table of networks, by the name that a model folder records. Imports no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ray_summ.neural.settings import BottomUpModelSettings, ModelSettings


@dataclass(frozen=True)
class Network:
    model: str
    """Where the class is, as module:name."""
    settings: type[ModelSettings]
    training: Mapping[str, Any] = field(default_factory=dict)
    """Where it needs other training settings than the usual ones."""


NETWORKS: dict[str, Network] = {
    "bottom-up": Network("ray_summ.neural.models.bottom_up:BottomUpModel", BottomUpModelSettings),
}
