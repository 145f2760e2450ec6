"""Rush, Chopra and Weston 2015, "A Neural Attention Model for Abstractive Sentence Summarization".

A feed-forward language model over the last few words, with one of three encoders. The tables
keep the paper's names: E for the language model, F for the source, G for attention's query.
"""

from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d, max_pool1d, pad

from ray_summ.decoding.beam import Beam, Rule, Step
from ray_summ.methods.generators.headline import HeadlineModel, Headlines, attend
from ray_summ.methods.generators.nam.settings import NamModelSettings, NamSettings
from ray_summ.nn.vocabulary import START, UNKNOWN, Vocabulary
from ray_summ.text import Documents


class Memory(NamedTuple):
    values: Tensor
    """(B, N, D) smoothed embeddings for attention; from the other encoders, (B, 1, D)."""
    keys: Tensor
    real: Tensor


class Nam(HeadlineModel[NamModelSettings]):
    feature_weights: Tensor
    """ABS+'s alpha, less the weight of the log-probability, which is 1."""

    def __init__(self, settings: NamModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        width, reach = settings.embedding, settings.reach
        self.e = nn.Embedding(self.generated, width)
        self.f = nn.Embedding(len(vocabulary), width)
        self.hidden = nn.Linear(settings.context * width, settings.hidden)
        self.encoded = nn.Linear(width, width)
        self.output = nn.Linear(settings.hidden + width, self.generated)
        if settings.encoder == "attention":
            self.g = nn.Embedding(self.generated, width)
            self.query = nn.Linear(settings.context * width, width)
        elif settings.encoder == "convolutional":
            self.convolutions = nn.ModuleList(
                nn.Conv1d(width, width, 2 * reach + 1, padding=reach)
                for _ in range(settings.layers)
            )
        self.register_buffer("feature_weights", torch.zeros(4))

    def word_tables(self) -> list[nn.Embedding]:
        return [module for module in self.children() if isinstance(module, nn.Embedding)]

    def tuned_weights(self) -> Tensor:
        return self.feature_weights

    def encode(self, documents: Documents) -> tuple[Memory, Tensor]:
        """There is no state, but the search counts its hypotheses by one."""
        words, real = self.source(documents)
        embedded, reach = self.f(words) * real[..., None], self.settings.reach
        if self.settings.encoder == "attention":
            values = avg_pool1d(pad(embedded.mT, (reach, reach)), 2 * reach + 1, stride=1).mT
        elif self.settings.encoder == "convolutional":
            values = self._convolve(embedded.mT, real[:, None]).mT
        else:
            values = embedded.sum(1, keepdim=True) / real.sum(1)[:, None, None]
        return Memory(values, embedded, real), real[:, :1]

    def teach(self, memory: Memory, state: Tensor, previous: Tensor) -> Tensor:
        size = self.settings.context
        return self._features(memory, pad(previous, (size - 1, 0), value=START).unfold(1, size, 1))[
            0
        ]

    def step(self, memory: Memory, state: Tensor, history: Tensor) -> Step:
        size = self.settings.context
        features, attention = self._features(
            memory, pad(history, (size, 0), value=START)[..., -size:]
        )
        return Step(self.log_probabilities(features), state, attention)

    def encoding(self, memory: Memory, context: Tensor) -> tuple[Tensor, Tensor | None]:
        """The paper's enc(x, y_c) for (B, Q, C) contexts, and the attention if there is any."""
        if self.settings.encoder != "attention":
            return self.encoded(memory.values).expand(-1, context.shape[1], -1), None
        queries = self.query(self.g(context).flatten(2)) * self.settings.embedding**-0.5
        attention, read = attend(queries, memory.keys, memory.values, memory.real)
        return self.encoded(read), attention

    def _features(self, memory: Memory, context: Tensor) -> tuple[Tensor, Tensor | None]:
        encoding, attention = self.encoding(memory, context)
        return torch.cat([self.hidden(self.e(context).flatten(2)).tanh(), encoding], 2), attention

    def _convolve(self, features: Tensor, real: Tensor) -> Tensor:
        """(B, D, N) -> (B, D, 1)"""
        for convolution in self.convolutions:
            features = convolution(features * real).where(real, -torch.inf)
            features, real = max_pool1d(features, 2, ceil_mode=True).tanh(), real[..., ::2]
        return features.where(real, -torch.inf).amax(2, keepdim=True)


class NamMethod(Headlines[NamSettings, Nam]):
    training_defaults: ClassVar = {"batch_size": 64}

    def rules(self, documents: Documents) -> list[Rule]:
        rules = super().rules(documents)
        if self.settings.source_features:
            rules.append(SourceFeatures.of(self.model, documents))
        return rules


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
