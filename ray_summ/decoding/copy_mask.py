"""The bottom-up step of Gehrmann, Deng and Rush 2018: any content selector tells any
pointer-generator which words of the source it may copy.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from ray_summ.decoding.beam import Step
from ray_summ.decoding.generation import Generator
from ray_summ.decoding.settings import MaskSettings
from ray_summ.nn.copying import Source, mix
from ray_summ.nn.layers import take
from ray_summ.text import Documents


class ContentSelector(Protocol):
    def select(self, documents: Documents) -> Any:
        """Something whose `copied` is each token's logit of being in a copied span."""


class CopyStep(NamedTuple):
    """One step of a pointer-generator, before generating and copying are mixed."""

    generate: Tensor
    """(B, K, G) log-probabilities, times p_gen."""
    copy_gate: Tensor
    """(B, K, 1) 1 - p_gen"""
    copy: Tensor
    """(B, K, N) where it would copy from."""
    state: Any
    attention: Tensor | None

    def mixed(self, source: Source) -> Step:
        scores = mix(self.generate, self.copy_gate * self.copy, source)
        return Step(scores, self.state, self.attention)


class PointerGenerator(Generator, Protocol):
    """Its memory has a `source`."""

    def copy_step(self, memory: Any, state: Any, history: Tensor) -> CopyStep: ...

    def copied(self, memory: Any) -> Tensor:
        """(B, N) the logits of the selector that it has itself, if any."""


class _MaskedMemory(NamedTuple):
    words: Any
    allowed: Tensor


class MaskedGenerator:
    """A pointer-generator under the copy mask of `selector`, or else of its own."""

    def __init__(
        self, inner: PointerGenerator, settings: MaskSettings, selector: ContentSelector | None
    ) -> None:
        self.inner, self.settings, self.selector = inner, settings, selector
        self.vocabulary, self.generated = inner.vocabulary, inner.generated

    def encode(self, documents: Documents) -> tuple[_MaskedMemory, Any]:
        memory, state = self.inner.encode(documents)
        real = memory.source.real
        if self.selector:
            logits = copy_logits(self.selector, documents, real.shape[1])
        else:
            logits = self.inner.copied(memory)
        allowed = real & (logits.sigmoid() > self.settings.copy_threshold)
        return _MaskedMemory(memory, allowed), state

    def step(self, memory: _MaskedMemory, state: Any, history: Tensor) -> Step:
        step = self.inner.copy_step(memory.words, state, history)
        copy = mask_copying(step.copy, memory.allowed, self.settings.copy_mask == "renormalised")
        return step._replace(copy=copy).mixed(memory.words.source)


def copy_logits(selector: ContentSelector, documents: Documents, positions: int) -> Tensor:
    """(B, positions) for the first tokens of each text. Past a text's end they mean nothing."""
    index = documents.text_tokens[:-1, None] + np.arange(positions)
    return take(selector.select(documents).copied, index.clip(max=len(documents.ids) - 1))


def mask_copying(attention: Tensor, allowed: Tensor, renormalise: bool) -> Tensor:
    """The bottom-up mask, as in the paper (renormalised) or in its code (doubled).

    attention: (B, Q, N); allowed: (B, N). A source with no allowed word is not masked.
    """
    passed = attention * allowed[:, None]
    masked = passed / passed.sum(2, keepdim=True).clamp(min=1e-30) if renormalise else 2 * passed
    return torch.where(allowed.any(1)[:, None, None], masked, attention)
