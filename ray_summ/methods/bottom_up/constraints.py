"""The grounded search's rules: masks, rewards and penalties. `actions` builds their tables.

Shapes: B texts, A actions. A hypothesis takes each action at most once.
"""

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


class RequireAntecedent(NamedTuple):
    """A sentence that refers back to another comes only once that one is in the summary."""

    anaphoric: Tensor
    """(B, 1, A)"""
    supports: Tensor
    """(B, A, A) whether the first action is an antecedent for the second."""

    def apply(self, step: Step, beam: Beam) -> None:
        chosen = chosen_actions(beam, self.supports.shape[1])
        step.scores.masked_fill_(self.anaphoric & (chosen @ self.supports == 0), -torch.inf)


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


class WordLimit(NamedTuple):
    """No action that the word budget has no room for."""

    words: Tensor
    """(B, 1, A); more than any limit where there is no such action."""
    budget: Budget

    def apply(self, step: Step, beam: Beam) -> None:
        used = self.words[:, 0].gather(1, beam.history.flatten(1)).view_as(beam.history).sum(2)
        step.scores.masked_fill_(~self.budget.after(used[..., None]).fits(self.words), -torch.inf)
