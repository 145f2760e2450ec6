"""The attention baseline of See, Liu and Manning 2017, "Get To The Point"."""

from abc import abstractmethod
from typing import Any, NamedTuple, TypeVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.utils._pytree import tree_map

from ray_summ.decoding.beam import Step
from ray_summ.decoding.settings import SearchSettings
from ray_summ.methods.generators.base_method import WordByWord
from ray_summ.nn.copying import Source, Target, word_source, word_target
from ray_summ.nn.model import Model
from ray_summ.nn.recurrent import Attention, Encoder, with_one_bias, word_embedding
from ray_summ.nn.settings import WindowSettings
from ray_summ.nn.truncation import head
from ray_summ.nn.vocabulary import START, Vocabulary
from ray_summ.text import Documents


class Seq2SeqSettings(WindowSettings):
    generated: int = Field(50_000, ge=16)
    """The most words that a decoder can write without copying them."""


M = TypeVar("M", bound=Seq2SeqSettings)


class Memory(NamedTuple):
    """What all hypotheses of a document share. Tensors are (B, N, ...)."""

    source: Source
    states: Tensor
    keys: Tensor
    copy_weights: Tensor | None = None
    """Scales the copy term of a pointer-generator."""
    copy_keys: Tensor | None = None
    """CopyNet's tanh(h W_c)."""


class State(NamedTuple):
    """All that a step leaves behind. Each is (B, Q, ...), or None if the model needs none.

    In the paper's terms, `context` is c_t and `inputs` is u_t.
    """

    hidden: Tensor
    cell: Tensor
    context: Tensor
    inputs: Tensor | None = None
    attention: Tensor | None = None
    coverage: Tensor | None = None
    """Attention summed over the earlier steps."""


class Last(NamedTuple):
    """What was just written."""

    actions: Tensor
    """(B, Q)"""
    embedded: Tensor


class AttentionModel(Model[M]):
    """An encoder, and a decoder that is fed its last context, so that it runs step by step."""

    output: nn.Linear

    def __init__(self, settings: M, vocabulary: Vocabulary, decoder_inputs: int) -> None:
        super().__init__(settings, vocabulary)
        self.embedding = word_embedding(len(vocabulary), settings.embedding)
        self.encoder = Encoder(settings.embedding, settings.hidden)
        self.decoder = nn.LSTMCell(decoder_inputs, settings.hidden)
        self.attention = Attention(2 * settings.hidden, 2 * settings.hidden)
        with_one_bias(self.decoder)

    @abstractmethod
    def advance(self, memory: Memory, state: State, last: Last) -> State:
        """One step of the decoder."""

    @abstractmethod
    def scores(self, memory: Memory, state: State) -> Tensor:
        """(B, Q, actions) log-probabilities."""

    def vocabulary_layer(self) -> nn.Module:
        return self.output

    def encode(self, documents: Documents) -> tuple[Memory, State]:
        documents = head(documents, self.settings.source_tokens)
        words = self.vocabulary.encode(documents)
        source = word_source(documents, words, self.generated, self.like)
        states, hidden, cell = self.encoder(self.embedding(source.words), source.real)
        memory = Memory(source, states, self.attention.keys_of(states))
        return memory, State(hidden, cell, torch.zeros_like(states[:, :1]))

    def step(self, memory: Memory, state: State, history: Tensor) -> Step:
        state = self.after(memory, state, history)
        return Step(self.scores(memory, state), state, state.attention)

    def after(self, memory: Memory, state: State, history: Tensor) -> State:
        """The state once it has read the last action of `history`."""
        last = nn.functional.pad(history, (1, 0), value=START)[..., -1]
        return self.advance(memory, state, Last(last, self._embed(memory, last)))

    def target(self, documents: Documents, references: Documents, copy: bool = True) -> Target:
        limit = self.settings.target_tokens
        return word_target(
            documents, references, self.vocabulary, self.generated, limit, self.like, copy
        )

    def teach(self, memory: Memory, state: State, target: Target) -> State:
        """The states of all steps, so that the output layer takes them in one product."""
        steps = []
        # One look-up for all steps: each would make a gradient as large as the table.
        embedded = self._embed(memory, target.previous).split(1, 1)
        for last in map(Last, target.previous.split(1, 1), embedded):
            steps.append(state := self.advance(memory, state, last))

        def join(*parts: Any) -> Tensor | None:
            return None if parts[0] is None else torch.cat(parts, 1)

        return tree_map(join, *steps)

    def _embed(self, memory: Memory, actions: Tensor) -> Tensor:
        words = memory.source.words_of(actions, self.generated)
        return self.embedding(words).to(memory.states.dtype)

    def recur(self, inputs: Tensor, state: State) -> tuple[Tensor, Tensor]:
        flat = self.decoder(
            inputs.flatten(0, 1), (state.hidden.flatten(0, 1), state.cell.flatten(0, 1))
        )
        return flat[0].view_as(state.hidden), flat[1].view_as(state.cell)

    def attend(
        self, memory: Memory, hidden: Tensor, cell: Tensor, coverage: tuple[Tensor, Tensor] | None
    ) -> tuple[Tensor, Tensor]:
        """The attention and the context."""
        query = torch.cat([cell, hidden], 2)
        attention = self.attention(memory.keys, query, memory.source.real, coverage).softmax(2)
        return attention, attention.to(memory.states.dtype) @ memory.states


class Seq2Seq(AttentionModel[M]):
    def __init__(self, settings: M, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary, settings.embedding)
        self.feed = nn.Linear(settings.embedding + 2 * settings.hidden, settings.embedding)
        self.combine = nn.Linear(3 * settings.hidden, settings.hidden)
        self.output = nn.Linear(settings.hidden, self.generated)

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        target = self.target(documents, references, copy=False)
        memory, state = self.encode(documents)
        scores = self.scores(memory, self.teach(memory, state, target))
        return {"words": target.mean(-scores.gather(2, target.actions[..., None]).squeeze(2))}

    def advance(
        self,
        memory: Memory,
        state: State,
        last: Last,
        coverage: tuple[Tensor, Tensor] | None = None,
    ) -> State:
        inputs = self.feed(torch.cat([last.embedded, state.context], 2))
        hidden, cell = self.recur(inputs, state)
        attention, context = self.attend(memory, hidden, cell, coverage)
        return State(hidden, cell, context, inputs, attention)

    def scores(self, memory: Memory, state: State) -> Tensor:
        """log P_vocab"""
        combined = self.combine(torch.cat([state.hidden, state.context], 2))
        return self.output(combined.to(self.output.weight.dtype)).float().log_softmax(2)


class Seq2SeqMethod(WordByWord[SearchSettings, Seq2Seq]):
    pass
