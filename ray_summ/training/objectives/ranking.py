"""Teaches a generator to prefer those of its own summaries that have the higher ROUGE.

Liu, Liu, Radev and Neubig 2022, "BRIO: Bringing Order to Abstractive Summarization". It needs
only `encode` and `step`. Shapes: B documents, K candidates, T steps.
"""

from typing import ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ray_summ.arrays import Ints
from ray_summ.decoding.beam import Beam, Step
from ray_summ.decoding.generation import generate, max_steps
from ray_summ.decoding.sampling import log_probabilities, texts_of
from ray_summ.nn.layers import tensor, without_autocast
from ray_summ.nn.model import Model
from ray_summ.nn.vocabulary import UNKNOWN
from ray_summ.settings import Settings
from ray_summ.summarizer import Summarizer
from ray_summ.text import Documents
from ray_summ.training.examples import Batch
from ray_summ.training.labels.rewards import rouge_rewards
from ray_summ.training.objectives.references import References


class RankingSettings(Settings):
    candidates: int = Field(16, ge=2, le=64)
    """How many summaries of each text the model writes and learns to rank."""
    diversity: float = Field(1.0, gt=0)
    """What a word costs a candidate, for each earlier candidate that has it at the same step."""
    length_exponent: float = Field(2.0, ge=0)
    """A candidate's log-probability is divided by its length to this power."""
    margin: float = Field(0.001, ge=0)
    """The lead that a candidate needs over another, for each rank between them."""
    weight: float = Field(10.0, gt=0)
    """Of the ranking loss."""
    reference_weight: float = Field(0.1, ge=0)
    """Of the model's usual loss."""


class RankingConfig(Settings):
    ranking: RankingSettings = RankingSettings()


class Ranking(References[RankingConfig]):
    """Adds the ranking loss to the model's own."""

    needs_generator = True
    needs_trained_model = True
    # It adjusts a trained model, and each of its examples is many summaries.
    training_defaults: ClassVar = {"learning_rate": 3e-4, "batch_size": 16, "validate_every": 2_000}

    def prepare(self, model: Model, start: Summarizer) -> None:
        self.generator = model.generator()
        # The candidates are as long as the summaries that validation asks for.
        self.search = start.settings.model_copy(update={"beam": 1, "coverage_penalty": 0})

    def losses(self, model: Model, batch: Batch) -> dict[str, Tensor]:
        settings, documents, like = self.settings.ranking, batch.documents, model.like
        usual = super().losses(model, batch)
        # The margins are finer than bfloat16.
        with without_autocast(like):
            candidates = self.candidates(model, documents)
            rewards = rouge_rewards(
                texts_of(self.generator, documents, candidates), batch.references
            )
            order = np.argsort(-rewards, 1, kind="stable")
            ranked = np.take_along_axis(candidates, order[..., None], 1)
            totals, lengths = log_probabilities(self.generator, documents, ranked, like)
            loss = ranking_loss(totals / lengths**settings.length_exponent, settings.margin)
        weighted = {name: settings.reference_weight * value for name, value in usual.items()}
        return weighted | {"ranking": settings.weight * loss}

    @torch.no_grad()
    def candidates(self, model: Model, documents: Documents) -> Ints:
        """(B, K, T) actions, filled with -1: diverse beam search, with one hypothesis a group."""
        settings = self.settings.ranking
        shape = (len(documents.texts), settings.candidates, max_steps(self.search) + 1)
        found, training = np.full(shape, -1), model.training
        model.eval()
        for group in range(shape[1]):
            earlier = tensor(found[:, :group].clip(min=UNKNOWN), model.like)
            rules = [Diversity(earlier, settings.diversity)]
            results = generate(self.generator, documents, self.search, rules=rules)
            for row, (actions, _) in enumerate(results):
                found[row, group, : len(actions)] = actions
        model.train(training)
        return found[..., :-1]


class Diversity(NamedTuple):
    """A word costs `penalty` for each earlier candidate that wrote it at this step."""

    earlier: Tensor
    """(B, candidates, T), filled with an action that is never taken."""
    penalty: float

    def apply(self, step: Step, beam: Beam) -> None:
        taken = self.earlier[:, None, :, beam.history.shape[2]]
        step.scores.scatter_add_(2, taken, step.scores.new_full(taken.shape, -self.penalty))


def ranking_loss(scores: Tensor, margin: float) -> Tensor:
    """`scores` is (B, K), the best candidate first. Pairs equally far apart are averaged."""
    terms = [
        (scores[:, apart:] - scores[:, :-apart] + margin * apart).relu().mean()
        for apart in range(1, scores.shape[1])
    ]
    return torch.stack(terms).sum()
