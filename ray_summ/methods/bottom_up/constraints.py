"""The masks, rewards and charges of a search that takes each action at most once."""

from typing import NamedTuple

import torch
from torch import Tensor

from ray_summ.decoding.beam import Beam, Step
from ray_summ.methods.bottom_up.expected_rouge import chosen_actions
from ray_summ.text import Budget


class Exclusive(NamedTuple):
    """No two actions that clash, as two compressions of one sentence do."""

    clashes: Tensor
    """(B, A, A)"""

    def apply(self, step: Step, beam: Beam) -> None:
        chosen = chosen_actions(beam, self.clashes.shape[1])
        step.scores.masked_fill_(chosen @ self.clashes > 0, -torch.inf)


class Antecedent(NamedTuple):
    """A sentence that leans on another comes only once that one is in the summary."""

    leans: Tensor
    """(B, 1, A)"""
    supports: Tensor
    """(B, A, A) whether the first action gives the second what it needs."""

    def apply(self, step: Step, beam: Beam) -> None:
        chosen = chosen_actions(beam, self.supports.shape[1])
        step.scores.masked_fill_(self.leans & (chosen @ self.supports == 0), -torch.inf)


class Cohesion(NamedTuple):
    """Charges for each thing that a summary takes as known and none of its sentences gives."""

    wants: Tensor
    gives: Tensor
    """(B, A, things) 0 or 1; no action both wants and gives a thing."""
    costs: Tensor
    """(B, 1, things)"""

    def apply(self, step: Step, beam: Beam) -> None:
        chosen = chosen_actions(beam, self.wants.shape[1])
        wanted, lacking = chosen @ self.wants > 0, self.costs * (chosen @ self.gives == 0)
        step.scores.add_((lacking * wanted) @ self.gives.transpose(1, 2))
        step.scores.sub_((lacking * ~wanted) @ self.wants.transpose(1, 2))


class Bonus(NamedTuple):
    points: Tensor
    """(B, 1, A)"""

    def apply(self, step: Step, beam: Beam) -> None:
        step.scores.add_(self.points)


class WordLimit(NamedTuple):
    words: Tensor
    """(B, 1, A); more than any limit where there is no such action."""
    budget: Budget

    def apply(self, step: Step, beam: Beam) -> None:
        used = self.words[:, 0].gather(1, beam.history.flatten(1)).view_as(beam.history).sum(2)
        step.scores.masked_fill_(~self.budget.after(used[..., None]).fits(self.words), -torch.inf)
