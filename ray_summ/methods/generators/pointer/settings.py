"""The settings of `pointer`."""

from collections.abc import Mapping
from typing import Any

from ray_summ.decoding.settings import SearchSettings


class PointerSettings(SearchSettings):
    def unused_with(self, network: Mapping[str, Any]) -> dict[str, str]:
        unused = dict.fromkeys(["coverage_penalty", "show_unknown"], "on a pointer network")
        if network["kind"] == "boundary":
            exact = ["beam", "min_tokens", "length_penalty", "block_trigrams"]
            unused |= dict.fromkeys(exact, "on a boundary model")
        return self.unused() | unused
