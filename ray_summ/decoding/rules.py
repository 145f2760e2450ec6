"""Masks and penalties for a beam search whose actions are words."""

from typing import NamedTuple

import torch
from torch import Tensor

from ray_summ.decoding.beam import Beam, Step
from ray_summ.nn.vocabulary import END, SPECIAL, UNKNOWN


class KnownWordsOnly(NamedTuple):
    """No unknown-word token, nor any other that is not text."""

    except_unknown: bool = False

    def apply(self, step: Step, beam: Beam) -> None:
        step.scores[..., UNKNOWN + self.except_unknown : len(SPECIAL)] = -torch.inf


class MinimumLength(NamedTuple):
    """A hypothesis may not end before it has taken so many actions."""

    actions: int

    def apply(self, step: Step, beam: Beam) -> None:
        if beam.history.shape[2] < self.actions:
            step.scores[..., END] = -torch.inf


class BlockTrigrams(NamedTuple):
    """A hypothesis may not repeat one of its own trigrams (Paulus et al. 2018)."""

    def apply(self, step: Step, beam: Beam) -> None:
        history = beam.history
        if history.shape[2] < 3:
            return
        same = (history[..., :-2] == history[..., -2:-1]) & (
            history[..., 1:-1] == history[..., -1:]
        )
        step.scores.scatter_add_(2, history[..., 2:], torch.where(same, -torch.inf, 0.0))


class CoveragePenalty(NamedTuple):
    """Penalizes a source word's total attention above 1 (Gehrmann et al. 2018), step by step."""

    weight: float

    def apply(self, step: Step, beam: Beam) -> Tensor | None:
        if beam.coverage is None or step.attention is None:
            return None
        return self.of(beam.coverage) - self.of(beam.coverage + step.attention)

    def of(self, coverage: Tensor) -> Tensor:
        return self.weight * (coverage - 1).clamp_(min=0).sum(-1)


class MaximumLength(NamedTuple):
    """Forces the end after so many actions.

    A sentence that the search cuts off is dropped, which would leave a headline empty.
    """

    actions: int

    def apply(self, step: Step, beam: Beam) -> None:
        if beam.history.shape[2] >= self.actions:
            step.scores[..., END + 1 :] = -torch.inf
