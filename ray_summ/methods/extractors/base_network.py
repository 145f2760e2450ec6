"""What the models that choose whole sentences share.

Shapes: B documents, S sentences. A model reads only the first sentences of a text.
"""

from abc import abstractmethod
from typing import Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ray_summ.arrays import Bools, bounds_of, owners, padded, ranges
from ray_summ.nn.layers import Groups, RaggedBiLSTM, take, tensor
from ray_summ.nn.model import M, Model
from ray_summ.nn.settings import ModelSettings
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.text import Documents
from ray_summ.training.labels.oracle import greedy_oracle


class HierarchicalSettings(ModelSettings):
    embedding: int = Field(100, ge=1)
    """The width of a word's embedding."""
    hidden: int = Field(200, ge=1)
    """The width of each direction of the two recurrent layers."""
    cell: Literal["gru", "lstm"] = "gru"
    """The papers use GRUs. On a CPU, torch runs LSTMs faster."""
    source_sentences: int = Field(100, ge=1)
    """The model reads this many sentences of each text, and chooses among them."""
    sentence_tokens: int = Field(50, ge=1)
    """It reads this many tokens of each sentence."""

    def unused(self) -> dict[str, str]:
        return {"target_tokens": "on a network with no decoder"}


class EncodedSentences(NamedTuple):
    values: Tensor
    """(B, S) logits, or (B, S, width) states that the model's `scores` makes them from."""
    real: Bools
    """(B, S)"""


class SentenceModel(Model[M]):
    """Unless `scores` is overridden, a sentence's score does not depend on those chosen."""

    @abstractmethod
    def read(self, documents: Documents) -> EncodedSentences:
        """Encodes each text's sentences, once for all the steps of the selection."""

    def scores(self, encoded: EncodedSentences, chosen: Tensor) -> Tensor:
        """(B, S) logits for the next sentence, after the (B, t) chosen ones."""
        return encoded.values

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        logits, real = self.read(documents)
        labels = tensor(greedy_oracle(documents, references, real).labels()[real], logits)
        total = cross_entropy(logits[tensor(real, logits)].float(), labels.float(), reduction="sum")
        return {"sentences": total / len(real)}


class HierarchicalEncoder(nn.Module):
    """One bidirectional layer reads each sentence's words, and another the sentences' means."""

    def __init__(self, settings: HierarchicalSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        cell = nn.GRU if settings.cell == "gru" else nn.LSTM
        self.embedding = nn.Embedding(len(vocabulary), settings.embedding)
        self.words = RaggedBiLSTM(settings.embedding, settings.hidden, cell)
        self.sentences = RaggedBiLSTM(2 * settings.hidden, settings.hidden, cell)

    def forward(self, documents: Documents) -> EncodedSentences:
        """(B, S, 2 hidden) states, rightward then leftward, and zero in the padding."""
        counts = np.diff(documents.text_sentences).clip(max=self.settings.source_sentences)
        sentences = ranges(documents.text_sentences[:-1], counts)
        lengths = np.diff(documents.sentence_tokens)[sentences]
        lengths = lengths.clip(max=self.settings.sentence_tokens)
        tokens = ranges(documents.sentence_tokens[sentences], lengths)
        inputs = take(self.embedding.weight, self.vocabulary.encode(documents)[tokens])
        by_sentence = Groups(owners(bounds_of(lengths)), inputs)
        means = [by_sentence.mean(states) for states in self.words(inputs, bounds_of(lengths))]
        states = torch.cat(self.sentences(torch.cat(means, 1), bounds_of(counts)), 1)
        index, real = padded(bounds_of(counts))
        return EncodedSentences(take(states, index) * tensor(real[..., None], states), real)
