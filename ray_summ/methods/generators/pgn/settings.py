"""The settings of `pgn`."""

from collections.abc import Mapping
from typing import Any

from ray_summ.decoding.settings import MaskSettings


class PgnSettings(MaskSettings):
    def masks(self, variant: str) -> bool:
        """The multi-task variant is its own selector."""
        return bool(self.selector) or variant == "multi-task"

    def unused_with(self, network: Mapping[str, Any]) -> dict[str, str]:
        names = [] if self.masks(network["variant"]) else ["copy_threshold", "copy_mask"]
        return self.unused() | dict.fromkeys(names, "without a selector")
