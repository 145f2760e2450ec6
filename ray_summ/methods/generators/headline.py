"""What the headline writers share: they read a text's opening, and copy no word."""

from abc import abstractmethod
from typing import Any, TypeVar

import numpy as np
from torch import Tensor, nn

from ray_summ.arrays import bounds_of, padded, ranges
from ray_summ.decoding.beam import Rule
from ray_summ.decoding.rules import MaximumLength
from ray_summ.methods.generators.base_method import WordByWord
from ray_summ.methods.generators.settings import HeadlineModelSettings, HeadlineSettings
from ray_summ.nn.copying import word_target
from ray_summ.nn.layers import tensor
from ray_summ.nn.model import Model
from ray_summ.text import Documents, parse

M = TypeVar("M", bound=HeadlineModelSettings)


class HeadlineModel(Model[M]):
    output: nn.Linear

    @abstractmethod
    def encode(self, documents: Documents) -> tuple[Any, Any]:
        """The search's memory and first state."""

    @abstractmethod
    def teach(self, memory: Any, state: Any, previous: Tensor) -> Tensor:
        """What `output` reads after each of the (B, T) words, of which the first is START."""

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        sizes = (self.generated, self.settings.target_tokens)
        wanted = parse(_headlines(references))
        target = word_target(documents, wanted, self.vocabulary, *sizes, self.like, copy=False)
        features = self.teach(*self.encode(documents), target.previous)[target.real]
        words = target.actions[target.real]
        return {"words": nn.functional.cross_entropy(self.output(features), words)}

    def vocabulary_layer(self) -> nn.Module:
        return self.output

    def source(self, documents: Documents) -> tuple[Tensor, Tensor]:
        """(B, N) the words that the model reads, and which of them are real."""
        first, end = documents.text_sentences[:-1], documents.text_sentences[1:]
        starts = documents.sentence_tokens[first]
        ends = documents.sentence_tokens[np.minimum(first + self.settings.source_sentences, end)]
        lengths = (ends - starts).clip(max=self.settings.source_tokens)
        index, real = padded(bounds_of(lengths))
        words = self.vocabulary.encode(documents)[ranges(starts, lengths)][index]
        return tensor(words, self.like), tensor(real, self.like)

    def log_probabilities(self, features: Tensor) -> Tensor:
        return self.output(features.to(self.output.weight.dtype)).float().log_softmax(2)


def _headlines(references: Documents) -> list[str]:
    """Each first sentence, without the full stop that a headline has no room for."""
    spans = map(references.sentence_span, references.text_sentences[:-1])
    lines = (text[slice(*span)] for text, span in zip(references.texts, spans, strict=True))
    return [line.rstrip(".。").rstrip() or line for line in lines]


def attend(queries: Tensor, keys: Tensor, values: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """Dot-product attention: (B, Q, N) weights, and the (B, Q, D) weighted values."""
    scores = (queries @ keys.transpose(1, 2)).float()
    attention = scores.where(real[:, None], -np.inf).softmax(2)
    return attention, attention.to(values.dtype) @ values


S = TypeVar("S", bound=HeadlineSettings)
N = TypeVar("N", bound=HeadlineModel)


class Headlines(WordByWord[S, N]):
    def rules(self, documents: Documents) -> list[Rule]:
        return [MaximumLength(self.settings.word_limit)]
