"""Teaches a generator to prefer those of its own summaries that have the higher ROUGE.

Liu, Liu, Radev and Neubig 2022, "BRIO: Bringing Order to Abstractive Summarization". It needs
only `encode` and `step`. Shapes: B documents, K candidates, T steps.
"""

from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only
from torch.utils.checkpoint import checkpoint

from ray_summ.arrays import Floats, Ints
from ray_summ.errors import UserError
from ray_summ.evaluation import MAIN_METRICS, F, rouge_array
from ray_summ.neural.bottom_up import FreeDecoding
from ray_summ.neural.copying import Target
from ray_summ.neural.generation import Generator, generate, max_steps, spell
from ray_summ.neural.layers import tensor, without_autocast
from ray_summ.neural.models.base import Model
from ray_summ.neural.models.bottom_up import BottomUpModel
from ray_summ.neural.models.pointer import Pointer
from ray_summ.neural.search.beam import Beam, Step
from ray_summ.neural.settings import BottomUpSettings, RankingSettings, SearchSettings
from ray_summ.neural.vocabulary import UNKNOWN
from ray_summ.text import Documents


class Ranked(nn.Module):
    """A model with the ranking loss added to its own."""

    def __init__(self, model: Model, settings: RankingSettings, search: SearchSettings) -> None:
        super().__init__()
        self.model, self.settings = model, settings
        self.search = search.model_copy(update={"beam": 1, "coverage_penalty": 0})
        self.generator = generator_of(model)

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        settings, like = self.settings, self.model.like
        usual = self.model(documents, references)
        # The margins are finer than bfloat16.
        with without_autocast(like):
            candidates = self.candidates(documents)
            order = np.argsort(-self._rouge(candidates, documents, references), 1, kind="stable")
            ranked = np.take_along_axis(candidates, order[..., None], 1)
            totals, lengths = log_probabilities(self.generator, documents, ranked, like)
            loss = ranking_loss(totals / lengths**settings.length_exponent, settings.margin)
        weighted = {name: settings.reference_weight * value for name, value in usual.items()}
        return weighted | {"ranking": settings.weight * loss}

    @torch.no_grad()
    def candidates(self, documents: Documents) -> Ints:
        """(B, K, T) actions, filled with -1: diverse beam search, with one hypothesis a group."""
        shape = (len(documents.texts), self.settings.candidates, max_steps(self.search) + 1)
        found, training = np.full(shape, -1), self.model.training
        self.model.eval()
        for group in range(shape[1]):
            earlier = tensor(found[:, :group].clip(min=UNKNOWN), self.model.like)
            rules = [Diversity(earlier, self.settings.diversity)]
            results = generate(self.generator, documents, self.search, rules=rules)
            for row, (actions, _) in enumerate(results):
                found[row, group, : len(actions)] = actions
        self.model.train(training)
        return found[..., :-1]

    def _rouge(self, candidates: Ints, documents: Documents, references: Documents) -> Floats:
        texts = [
            " ".join(spell(self.generator, documents, row, actions[actions >= 0].tolist()))
            for row, own in enumerate(candidates)
            for actions in own
        ]
        wanted = [text for text in references.texts for _ in range(candidates.shape[1])]
        scores = rouge_array(texts, wanted, metrics=MAIN_METRICS)
        return scores[..., F].mean(1).reshape(candidates.shape[:2])


class Diversity(NamedTuple):
    """A word costs `penalty` for each earlier candidate that wrote it at this step."""

    earlier: Tensor
    """(B, candidates, T), filled with an action that is never taken."""
    penalty: float

    def apply(self, step: Step, beam: Beam) -> None:
        taken = self.earlier[:, None, :, beam.history.shape[2]]
        step.scores.scatter_add_(2, taken, step.scores.new_full(taken.shape, -self.penalty))


def generator_of(model: Model) -> Generator:
    if isinstance(model, BottomUpModel):  # With no copy mask, as it was trained.
        return FreeDecoding(model, BottomUpSettings(copy_threshold=0))
    if isinstance(model, Pointer) and model.settings.kind == "boundary":
        raise UserError("The boundary model writes no words, so it has no summaries to rank.")
    return cast(Generator, model)


def log_probabilities(
    generator: Generator, documents: Documents, candidates: Ints, like: Tensor
) -> tuple[Tensor, Tensor]:
    """(B, K) each candidate's log-probability and length.

    One that fills its row was cut off. Scoring an END there would teach stopping mid-sentence.
    """
    shape, rows = candidates.shape[:2], candidates.reshape(-1, candidates.shape[2])
    target = Target.of(rows, like, ended=rows[:, -1] < 0)
    actions, real = target.actions.view(*shape, -1), target.real.view(*shape, -1)
    memory, state = generator.encode(documents)
    state = tree_map_only(Tensor, lambda part: part.repeat_interleave(shape[1], 1), state)

    def advance(state: Any, length: int) -> tuple[Tensor, Any]:
        step = generator.step(memory, state, actions[..., :length])
        return step.scores.gather(2, actions[..., length, None]), step.state

    scores = []
    for length in range(actions.shape[2]):
        # Kept for the backward pass, every step's attention would take tens of gigabytes.
        score, state = checkpoint(advance, state, length, use_reentrant=False)
        scores.append(score)
    return torch.cat(scores, 2).where(real, 0).sum(2), real.sum(2)


def ranking_loss(scores: Tensor, margin: float) -> Tensor:
    """`scores` is (B, K), the best candidate first. Pairs equally far apart are averaged."""
    terms = [
        (scores[:, apart:] - scores[:, :-apart] + margin * apart).relu().mean()
        for apart in range(1, scores.shape[1])
    ]
    return torch.stack(terms).sum()
