"""The bottom-up step: any content selector tells any pointer-generator what it may copy."""

from typing import Any, Protocol

import numpy as np
from torch import Tensor

from ray_summ.neural.layers import take
from ray_summ.text import Documents


class ContentSelector(Protocol):
    def select(self, documents: Documents) -> Any:
        """Something whose `copied` is each token's logit of being in a copied span."""


def copy_logits(selector: ContentSelector, documents: Documents, positions: int) -> Tensor:
    """(B, positions) for the first tokens of each text. Past a text's end they mean nothing."""
    index = documents.text_tokens[:-1, None] + np.arange(positions)
    return take(selector.select(documents).copied, index.clip(max=len(documents.ids) - 1))
