"""The `neusum` method: scores each sentence by what it would add to those chosen so far.

Zhou et al. 2018, "Neural Document Summarization by Jointly Learning to Score and Select Sentences".
"""

from typing import ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from ray_summ.arrays import Bools, Floats
from ray_summ.methods.extractors.base_method import Extraction
from ray_summ.methods.extractors.base_network import (
    EncodedSentences,
    HierarchicalEncoder,
    HierarchicalSettings,
    SentenceModel,
)
from ray_summ.methods.extractors.settings import ExtractionSettings
from ray_summ.nn.layers import tensor
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.text import Documents
from ray_summ.training.labels.oracle import greedy_oracle

_INVERSE_TEMPERATURE = 20
# Not -inf: a step at which no sentence is left would make the softmax NaN.
_NEVER = -1e4


class NeuSumSettings(HierarchicalSettings):
    embedding: int = Field(50, ge=1)
    """The width of a word's embedding."""
    hidden: int = Field(256, ge=1)
    """The width of the extractor's GRU, and of each direction of the encoder's layers."""
    source_sentences: int = Field(80, ge=1)
    """The model reads this many sentences of each text, and chooses among them."""


class NeuSum(SentenceModel[NeuSumSettings]):
    def __init__(self, settings: NeuSumSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        hidden = settings.hidden
        self.encoder = HierarchicalEncoder(settings, vocabulary)
        self.initial = nn.Linear(hidden, hidden)
        self.extractor = nn.GRU(2 * hidden, hidden, batch_first=True)
        self.query = nn.Linear(hidden, hidden)
        self.key = nn.Linear(2 * hidden, hidden, bias=False)
        self.v = nn.Linear(hidden, 1, bias=False)

    def read(self, documents: Documents) -> EncodedSentences:
        return self.encoder(documents)

    def scores(self, encoded: EncodedSentences, chosen: Tensor) -> Tensor:
        return self._score(
            encoded.values, self._extractor_states(encoded.values, chosen)[:, -1:]
        ).squeeze(1)

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        states, real = self.read(documents)
        chosen, gains = greedy_oracle(documents, references, real)
        picked = chosen[..., None] == np.arange(real.shape[1])
        free = real[:, None] & (picked.cumsum(1) == picked)
        logits = self._score(
            states, self._extractor_states(states, tensor(chosen[:, :-1].clip(0), states))
        )
        predicted = logits.where(tensor(free, logits), _NEVER).log_softmax(2)
        wanted = tensor(targets(gains[:, :, 1], free) * (chosen >= 0)[..., None], logits)
        return {"gains": nn.functional.kl_div(predicted, wanted, reduction="batchmean")}

    def _extractor_states(self, states: Tensor, chosen: Tensor) -> Tensor:
        """(B, t + 1, hidden) the extractor's state before each choice and after the last."""
        read = states.gather(1, chosen[..., None].expand(-1, -1, states.shape[2]))
        first = self.initial(states[None, :, 0, self.settings.hidden :]).tanh()
        return self.extractor(nn.functional.pad(read, (0, 0, 1, 0)), first.to(read.dtype))[0]

    def _score(self, states: Tensor, steps: Tensor) -> Tensor:
        features = self.key(states)[:, None] + self.query(steps)[:, :, None]
        return self.v(torch.tanh(features)).squeeze(3).float()


def targets(gains: Floats, free: Bools) -> Floats:
    """Along the last axis, a softmax over the free sentences' gains, scaled to span 0 to 1."""
    low = gains.min(-1, keepdims=True, where=free, initial=1)
    high = gains.max(-1, keepdims=True, where=free, initial=-1)
    weights = (
        np.exp(_INVERSE_TEMPERATURE * free * (gains - low) / np.maximum(high - low, 1e-9)) * free
    )
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1)


class NeuSumMethod(Extraction[ExtractionSettings, NeuSum]):
    training_defaults: ClassVar = {"learning_rate": 1e-3}
