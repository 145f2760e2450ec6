"""Rules for a search whose actions are words."""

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
    """Gehrmann et al.'s cp, charged as it grows."""

    weight: float

    def apply(self, step: Step, beam: Beam) -> Tensor | None:
        if beam.coverage is None or step.attention is None:
            return None
        return self.of(beam.coverage) - self.of(beam.coverage + step.attention)

    def of(self, coverage: Tensor) -> Tensor:
        return self.weight * (coverage - 1).clamp_(min=0).sum(-1)


class MaximumLength(NamedTuple):
    """A headline is one sentence, so it must end in time: there is no earlier one to keep."""

    actions: int

    def apply(self, step: Step, beam: Beam) -> None:
        if beam.history.shape[2] >= self.actions:
            step.scores[..., END + 1 :] = -torch.inf
