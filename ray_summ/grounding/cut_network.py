"""The network that scores every span of an English sentence, in two ways.

As a cut: without the span, the sentence is still grammatical and true. As a title: the span is a
whole noun phrase. `training/grounding/cuts.py` distils it from a large encoder.
"""

from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from torch import Tensor, nn

from ray_summ.arrays import Floats, Ints, bounds_of, padded, ranges
from ray_summ.grounding.weights import FOLDER, load_network
from ray_summ.nn.layers import RaggedBiLSTM, take, tensor
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.text import Documents
from ray_summ.text.characters import DIGIT
from ray_summ.text.tokens import TOUCHING

WEIGHTS = FOLDER / "cuts.safetensors"
CUT, TITLE = range(2)
LONGEST = 96
"""The most tokens in a sentence that it reads."""

_FEATURES, _ENDINGS, _RANK = 5, 1024, 32


class Inputs(NamedTuple):
    """The tokens of some sentences, end to end."""

    words: Ints
    endings: Ints
    """A hash of the last three letters, which says something even of an unknown word."""
    features: Floats
    bounds: Ints

    @classmethod
    def of(cls, documents: Documents, starts: Ints, ends: Ints, vocabulary: Vocabulary) -> "Inputs":
        tokens = ranges(starts, ends - starts)
        distinct, which = np.unique(documents.ids[tokens], return_inverse=True)
        forms = [documents.forms[form] for form in distinct.tolist()]
        endings = np.array([crc32(form[-3:].encode(errors="replace")) for form in forms]) % _ENDINGS
        columns = [
            documents.capital[tokens],
            documents.cased()[tokens],
            documents.kinds[tokens] == DIGIT,
            documents.gaps[tokens] == TOUCHING,
            documents.in_quotes[tokens],
        ]
        features = np.stack(columns, 1, dtype=np.float32)
        return cls(vocabulary.ids(forms)[which], endings[which], features, bounds_of(ends - starts))


class SpanScorer(nn.Module):
    """A span's score comes from its two ends, less what each token in it costs."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, hidden)
        self.output = nn.Linear(hidden, 2 * (2 * _RANK + 3))

    def forward(self, states: Tensor, bounds: Ints) -> Tensor:
        """(tokens, width) -> (sentences, 2, first token, last token) logits; -inf for no span."""
        index, real = padded(bounds)
        parts = take(self.output(self.hidden(states).relu()).float(), index)
        parts = parts.unflatten(2, (2, -1)).transpose(1, 2)
        as_first, as_last, opens, closes, costs = parts.split([_RANK, _RANK, 1, 1, 1], 3)
        costs = nn.functional.softplus(costs - 3)
        so_far = costs.cumsum(2)
        with torch.autocast(states.device.type, enabled=False):
            scores = as_first @ as_last.transpose(2, 3) * _RANK**-0.5
        scores = scores + (opens + so_far - costs - 4) + (closes - so_far).transpose(2, 3)
        exists = np.triu(np.ones(index.shape[1], bool)) & real[:, None]
        return scores.masked_fill(~tensor(exists[:, None], scores), -torch.inf)


class CutNetwork(nn.Module):
    def __init__(self, vocabulary: Vocabulary, embedding: int = 80, hidden: int = 96) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.embedding = nn.Embedding(len(vocabulary), embedding)
        self.endings = nn.Embedding(_ENDINGS, embedding)
        self.features = nn.Linear(_FEATURES, embedding, bias=False)
        self.lower = RaggedBiLSTM(embedding, hidden)
        self.upper = RaggedBiLSTM(2 * hidden, hidden)
        self.spans = SpanScorer(2 * hidden, 2 * hidden)
        nn.init.normal_(self.endings.weight, std=0.1)

    def forward(self, inputs: Inputs) -> Tensor:
        """As `SpanScorer` gives them."""
        like = self.embedding.weight
        words = take(like, inputs.words) + take(self.endings.weight, inputs.endings)
        words = words + self.features(tensor(inputs.features, like))
        lower = torch.cat(self.lower(words, inputs.bounds), 1)
        return self.spans(lower + torch.cat(self.upper(lower, inputs.bounds), 1), inputs.bounds)


@cache
def shipped_cut_network() -> CutNetwork:
    weights, vocabulary = load_network(WEIGHTS)
    sizes = weights["embedding.weight"].shape[1], len(weights["spans.hidden.bias"]) // 2
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
        network = CutNetwork(vocabulary, *sizes)
        network.load_state_dict({name: torch.from_numpy(each) for name, each in weights.items()})
    return network.eval().requires_grad_(False)
