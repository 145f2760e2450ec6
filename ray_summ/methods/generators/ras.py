"""RAS: Chopra, Auli and Rush 2016, "Abstractive Sentence Summarization with Attentive Recurrent
Neural Networks". A convolution says where to look, and what is read there is plain embeddings.
"""

from typing import Literal, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn

from ray_summ.decoding.beam import Step
from ray_summ.methods.generators.headline import HeadlineModel, Headlines, attend
from ray_summ.methods.generators.settings import HeadlineModelSettings, HeadlineSettings
from ray_summ.nn.vocabulary import START, Vocabulary
from ray_summ.text import Documents


class RasModelSettings(HeadlineModelSettings):
    embedding: int = Field(512, ge=1)
    """The width of every vector."""
    cell: Literal["elman", "lstm"] = "elman"


class Memory(NamedTuple):
    aggregates: Tensor
    """(B, N, d) the paper's z."""
    embedded: Tensor
    real: Tensor


class State(NamedTuple):
    """Each is (B, K, d)."""

    hidden: Tensor
    cell: Tensor
    context: Tensor


class Ras(HeadlineModel[RasModelSettings]):
    def __init__(self, settings: RasModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        width = settings.embedding
        self.embedding = nn.Embedding(len(vocabulary), width)
        self.positions = nn.Parameter(torch.randn(settings.source_tokens, width) * 0.1)
        self.convolution = nn.Conv1d(width, width, 5, padding=2)
        if settings.cell == "lstm":
            self.cell: nn.Module = nn.LSTMCell(2 * width, width)
        else:
            self.cell = elman = nn.Linear(3 * width, width)
            elman.weight.data *= 4  # A sigmoid's slope is a quarter.
        self.output = nn.Linear(2 * width, self.generated)

    def encode(self, documents: Documents) -> tuple[Memory, State]:
        words, real = self.source(documents)
        embedded = self.embedding(words)
        placed = (embedded + self.positions[: words.shape[1]]) * real[..., None]
        # Unscaled, attention saturates before it has learned where to look.
        aggregates = self.convolution(placed.mT).mT.contiguous() / placed.shape[2]
        zero = torch.zeros_like(aggregates[:, :1])
        return Memory(aggregates, embedded.to(zero.dtype), real), State(zero, zero, zero)

    def teach(self, memory: Memory, state: State, previous: Tensor) -> Tensor:
        features = []
        for word in self.embedding(previous).split(1, 1):
            state, _ = self._advance(memory, state, word)
            features.append(torch.cat([state.hidden, state.context], 2))
        return torch.cat(features, 1)

    def step(self, memory: Memory, state: State, history: Tensor) -> Step:
        word = self.embedding(nn.functional.pad(history, (1, 0), value=START)[..., -1])
        state, attention = self._advance(memory, state, word)
        features = torch.cat([state.hidden, state.context], 2)
        return Step(self.log_probabilities(features), state, attention)

    def _advance(self, memory: Memory, state: State, word: Tensor) -> tuple[State, Tensor]:
        attention, context = attend(state.hidden, *memory)
        if self.settings.cell == "elman":
            hidden = self.cell(torch.cat([word, state.hidden, context], 2)).sigmoid()
            return State(hidden, state.cell, context), attention
        flat = [part.flatten(0, 1) for part in (torch.cat([word, context], 2), *state[:2])]
        hidden, cell = (part.view_as(context) for part in self.cell(flat[0], tuple(flat[1:])))
        return State(hidden, cell, context), attention


class RasMethod(Headlines[HeadlineSettings, Ras]):
    pass
