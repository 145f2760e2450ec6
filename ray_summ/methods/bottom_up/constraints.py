"""The grounded search's rules: masks, rewards and penalties. `actions` builds their tables.

Shapes: B parts of summaries, A actions. A hypothesis takes each action at most once.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ray_summ.decoding.beam import Beam, Step
from ray_summ.methods.bottom_up.expected_rouge import chosen_actions
from ray_summ.nn.vocabulary import END


class Exclusive(NamedTuple):
    """No two actions that clash, as two compressions of one sentence do."""

    clashes: Tensor
    """(B, A, A)"""

    def apply(self, step: Step, beam: Beam) -> None:
        chosen = chosen_actions(beam, self.clashes.shape[1])
        step.scores.masked_fill_(chosen @ self.clashes > 0, -torch.inf)


class RequireContext(NamedTuple):
    """A sentence that needs others comes only once they are in the summary."""

    needs: Tensor
    provides: Tensor
    """(B, A, sentences) 0 or 1; no action both needs and provides a sentence."""

    def apply(self, step: Step, beam: Beam) -> None:
        lacking = chosen_actions(beam, self.needs.shape[1]) @ self.provides == 0
        step.scores.masked_fill_(lacking.float() @ self.needs.transpose(1, 2) > 0, -torch.inf)


class Cohesion(NamedTuple):
    """A penalty for each name or passage that a summary presupposes and does not introduce."""

    presupposes: Tensor
    introduces: Tensor
    """(B, A, items) 0 or 1; no action both presupposes and introduces an item."""
    costs: Tensor
    """(B, 1, items)"""

    def apply(self, step: Step, beam: Beam) -> None:
        chosen = chosen_actions(beam, self.presupposes.shape[1])
        presupposed, lacking = (
            chosen @ self.presupposes > 0,
            self.costs * (chosen @ self.introduces == 0),
        )
        step.scores.add_((lacking * presupposed) @ self.introduces.transpose(1, 2))
        step.scores.sub_((lacking * ~presupposed) @ self.presupposes.transpose(1, 2))


class Bonus(NamedTuple):
    """A fixed reward for each action."""

    points: Tensor
    """(B, 1, A)"""

    def apply(self, step: Step, beam: Beam) -> None:
        step.scores.add_(self.points)


class Limit(NamedTuple):
    """No action for which there is no room, in words or in sentences."""

    sizes: Tensor
    """(B, 1, A); more than any limit where there is no such action."""
    most: Tensor
    """(B, 1, 1)"""

    def apply(self, step: Step, beam: Beam) -> None:
        step.scores.masked_fill_(_used(self.sizes, beam) + self.sizes > self.most, -torch.inf)


class Fill(NamedTuple):
    """A penalty for each word by which a summary ends short of the length that was asked for."""

    words: Tensor
    """(B, 1, A)"""
    wanted: Tensor
    points: Tensor
    """(B, 1, 1)"""

    def apply(self, step: Step, beam: Beam) -> None:
        short = (self.wanted - _used(self.words, beam)).clamp(min=0)
        step.scores[..., END, None] -= self.points * short


def _used(sizes: Tensor, beam: Beam) -> Tensor:
    """(B, K, 1)"""
    return sizes[:, 0].gather(1, beam.history.flatten(1)).view_as(beam.history).sum(2, keepdim=True)
