"""The methods that write one line about a text's opening. It is not checked, and can be false."""

from typing import NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import pad

from ray_summ.neural.family_settings import HeadlineSettings, NamSettings
from ray_summ.neural.generation import generate_summaries
from ray_summ.neural.generators import WordByWord
from ray_summ.neural.models.headline import HeadlineModel
from ray_summ.neural.models.nam import Nam
from ray_summ.neural.models.ras import Ras
from ray_summ.neural.search.beam import Beam, Rule, Step
from ray_summ.neural.vocabulary import END, UNKNOWN
from ray_summ.summary import Summary
from ray_summ.text import Documents

S = TypeVar("S", bound=HeadlineSettings)
M = TypeVar("M", bound=HeadlineModel)


class Headlines(WordByWord[S, M]):
    def write(self, documents: Documents) -> list[Summary]:
        rules = self.rules(documents)
        return generate_summaries(
            self.generator(), documents, self.settings, self.name, rules=rules
        )

    def rules(self, documents: Documents) -> list[Rule]:
        return [MaximumLength(self.settings.max_words)]


class RasMethod(Headlines[HeadlineSettings, Ras]):
    name = "ras"


class NamMethod(Headlines[NamSettings, Nam]):
    name = "nam"

    def rules(self, documents: Documents) -> list[Rule]:
        rules = super().rules(documents)
        if self.settings.source_features:
            rules.append(SourceFeatures.of(self.model, documents))
        return rules


class MaximumLength(NamedTuple):
    """A headline is one sentence, so it must end in time: there is no earlier one to keep."""

    actions: int

    def apply(self, step: Step, beam: Beam) -> None:
        if beam.history.shape[2] >= self.actions:
            step.scores[..., END + 1 :] = -torch.inf


class SourceFeatures(NamedTuple):
    """ABS+: rewards a word of the source, one that ends a bigram or a trigram of the source, and
    one that the source has somewhere before the last word.
    """

    words: Tensor
    """(B, N) UNKNOWN where the model cannot write the word."""
    same: Tensor
    """(B, N, N) whether two positions hold the same word."""
    weights: Tensor
    """(B, 4)"""

    @classmethod
    def of(cls, model: Nam, documents: Documents) -> "SourceFeatures":
        words, real = model.source(documents)
        words = words.where(real & (words < model.generated), UNKNOWN)
        same = (words[:, None] == words[..., None]).float()
        return cls(words, same, model.feature_weights.float().expand(len(words), -1))

    def apply(self, step: Step, beam: Beam) -> None:
        recent = pad(beam.history, (2, 0), value=-1)[..., -2:]
        second_last, last = (self.words[:, None, None] == recent[..., None]).unbind(2)
        bigram = pad(last, (1, 0))[..., :-1]
        trigram = bigram & pad(second_last, (2, 0))[..., :-2]
        reordered = last.cumsum(2) < last.sum(2, keepdim=True)
        at_position = torch.stack([torch.ones_like(last), bigram, trigram, reordered], 2)
        anywhere = (at_position.flatten(1, 2).float() @ self.same).view_as(at_position).clamp(max=1)
        # A word's positions share its reward.
        rewards = (anywhere * self.weights[:, None, :, None]).sum(2) / self.same.sum(2)[:, None]
        step.scores.scatter_add_(2, self.words[:, None].expand_as(rewards), rewards)
