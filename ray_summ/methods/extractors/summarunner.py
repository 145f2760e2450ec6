"""The `summarunner` method: scores sentences in order, for content, salience, novelty and place.

Nallapati, Zhai and Zhou 2017, "SummaRuNNer: A Recurrent Neural Network based Sequence Model for
Extractive Summarization of Documents".
"""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from ray_summ.methods.extractors.base_method import Extraction
from ray_summ.methods.extractors.base_network import (
    EncodedSentences,
    HierarchicalEncoder,
    HierarchicalSettings,
    SentenceModel,
)
from ray_summ.methods.extractors.settings import ExtractionSettings
from ray_summ.nn.layers import take, tensor
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.text import Documents

_SEGMENTS = 10
# The log-odds of a sentence's being one of the oracle's, before anything is known of it.
_PRIOR = -2.5


class SummaRuNNer(SentenceModel[HierarchicalSettings]):
    def __init__(self, settings: HierarchicalSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        width = 2 * settings.hidden
        self.encoder = HierarchicalEncoder(settings, vocabulary)
        self.document = nn.Linear(width, width)
        self.content = nn.Linear(width, 1, bias=False)
        self.salience = nn.Linear(width, width, bias=False)
        self.redundancy = nn.Linear(width, width, bias=False)
        self.absolute = nn.Parameter(torch.zeros(settings.source_sentences))
        self.relative = nn.Parameter(torch.zeros(_SEGMENTS))
        self.bias = nn.Parameter(torch.tensor([_PRIOR]))

    def read(self, documents: Documents) -> EncodedSentences:
        sentences = self.encoder(documents)
        return EncodedSentences(self.classify(sentences)[0], sentences.real)

    def classify(self, sentences: EncodedSentences) -> tuple[Tensor, dict[str, Tensor]]:
        """The (B, S) logits, and the named terms that add up to them."""
        states, real = sentences
        counts, place = real.sum(1, keepdims=True), np.arange(real.shape[1])
        document = self.document(states.sum(1) * tensor(1 / counts, states)).tanh()
        terms = {
            "content": self.content(states).squeeze(2).float(),
            "salience": (states @ self.salience(document)[..., None]).squeeze(2).float(),
            "absolute": self.absolute[: len(place)],
            "relative": take(self.relative, place * _SEGMENTS // counts * real),
            "bias": self.bias,
        }
        alone = torch.stack(torch.broadcast_tensors(*terms.values())).sum(0)
        summary, logits, penalties = torch.zeros_like(document).float(), [], []
        steps = (part.float().unbind(1) for part in (alone, states, self.redundancy(states)))
        for logit, state, key in zip(*steps, strict=True):
            penalties.append(-(key * summary.tanh()).sum(1))
            logits.append(logit + penalties[-1])
            summary = summary.addcmul(logits[-1].sigmoid()[:, None], state)
        return torch.stack(logits, 1), terms | {"redundancy": torch.stack(penalties, 1)}


class SummaRuNNerMethod(Extraction[ExtractionSettings, SummaRuNNer]):
    training_defaults: ClassVar = {"learning_rate": 1e-3}
