"""The default model's pointer-generator, after See, Liu and Manning 2017, "Get To The Point".

It writes a summary from a whole text, or a shortened sentence from one sentence. There it treats
each word as out of the vocabulary and unique, so the same weights and code serve both. For speed,
and to need less data, it differs from the paper in three ways:

- There is no input feeding, so teacher forcing is one LSTM call.
- Attention is a dot product, with terms for items that continue the last copy or are written.
- The LSTM reads the state of the item just copied, as in CopyNet's selective read.

Shapes: B texts, K hypotheses, N items, Q queries (steps or hypotheses), G generated words.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, logsigmoid

from ray_summ.nn.copying import Source, Target, mixed_loss
from ray_summ.nn.vocabulary import START

_COMMON_WORDS = 4096
# Finite, as after the last item all are barred.
_BARRED = 1e4


class Memory(NamedTuple):
    """What all hypotheses of a document share."""

    source: Source
    states: Tensor
    """(B, N, width)"""
    salience: Tensor
    """(B, N) the selector's logit."""
    before: Tensor
    """(B, N) the action of the item before this one in the document, or -1."""
    two_before: Tensor
    in_order: bool = False
    """Only an item after the last one copied may come next."""


class State(NamedTuple):
    hidden: Tensor
    cell: Tensor
    """(B, K, decoder)"""
    written: Tensor
    """(B, K, N)"""


class DecoderOutput(NamedTuple):
    generate: Tensor
    """(B, Q, G) log-probabilities, times p_gen."""
    copy_gate: Tensor
    """(B, Q, 1) 1 - p_gen"""
    attention: Tensor
    """(B, Q, N)"""


class CopyDecoder(nn.Module):
    """Its methods take `generated`, the size of the vocabulary: in one sentence, END alone."""

    def __init__(
        self,
        embed: Callable[[Tensor], Tensor],
        embedding: int,
        width: int,
        hidden: int,
        generated: int,
    ) -> None:
        super().__init__()
        self.embed = embed
        self.initial = nn.Linear(width, 2 * hidden)
        self.lstm = nn.LSTM(embedding + width, hidden, batch_first=True)
        # A query, then the weights of the four terms that attention adds.
        self.query = nn.Linear(hidden, width + 4)
        self.combine = nn.Linear(hidden + width, hidden)
        self.p_gen = nn.Linear(hidden, 1)
        self.output = nn.Linear(hidden, generated)
        self._rare: tuple[Tensor, Tensor] | None = None

    def lower_rare_words(self, dtype: torch.dtype) -> None:
        """For inference: scores rare words in `dtype`. They are many, and seldom win a step."""
        self._rare = (
            self.output.weight[_COMMON_WORDS:].to(dtype),
            self.output.bias[_COMMON_WORDS:].to(dtype),
        )

    def start(self, memory: Memory) -> State:
        weights = memory.salience.sigmoid() * memory.source.real
        weights = weights / weights.sum(1, keepdim=True).clamp(min=1e-9)
        gist = weights[:, None].to(memory.states.dtype) @ memory.states
        hidden, cell = self.initial(gist).tanh().chunk(2, 2)
        return State(hidden, cell, torch.zeros_like(memory.source.real)[:, None])

    def loss(self, memory: Memory, target: Target, generated: int) -> Tensor:
        generate, gate, attention = self.teach(memory, target.previous, generated)
        return mixed_loss(generate, gate * attention, memory.source, target)

    def teach(self, memory: Memory, last: Tensor, generated: int) -> DecoderOutput:
        """Teacher forcing: all steps at once. `last` is (B, T), and begins with START."""
        last = last.where(torch.arange(last.shape[1], device=last.device) > 0, -2)
        second_last = nn.functional.pad(last[:, :-1], (1, 0), value=-2)
        inputs, matches = self._read(memory, last, second_last, generated)
        hidden, cell, _ = (part.transpose(0, 1).contiguous() for part in self.start(memory))
        outputs, _ = self.lstm(inputs, (hidden, cell))
        written = matches.cummax(1).values
        return self._predict(memory, outputs, last, second_last, written, generated)

    def step(
        self, memory: Memory, state: State, history: Tensor, generated: int
    ) -> tuple[DecoderOutput, State]:
        """One step of K hypotheses, whose actions so far are `history` (B, K, t)."""
        second_last, last = nn.functional.pad(history, (2, 0), value=-2)[..., -2:].unbind(2)
        inputs, matches = self._read(memory, last, second_last, generated)
        flat = torch.lstm_cell(
            inputs.flatten(0, 1),
            (state.hidden.flatten(0, 1), state.cell.flatten(0, 1)),
            *self.lstm.all_weights[0],
        )
        hidden, cell = (part.view_as(state.hidden) for part in flat)
        written = state.written | matches
        output = self._predict(memory, hidden, last, second_last, written, generated)
        return output, State(hidden, cell, written)

    def _read(
        self, memory: Memory, last: Tensor, second_last: Tensor, generated: int
    ) -> tuple[Tensor, Tensor]:
        """The LSTM's input, and where the source has the last action. Before any, it is -2."""
        matches = memory.source.actions[:, None] == last[..., None]
        dtype = memory.states.dtype
        # Of a word's uses, those that continue the word before are the ones that were copied.
        continued = matches & (memory.before[:, None] == second_last[..., None])
        weights = matches.to(dtype).add_(continued, alpha=15)
        read = (weights @ memory.states) / weights.sum(2, keepdim=True).clamp(min=1)
        words = memory.source.words_of(last, generated).where(last >= 0, START)
        return torch.cat([self.embed(words).to(read.dtype), read], 2), matches

    def _predict(
        self,
        memory: Memory,
        outputs: Tensor,
        last: Tensor,
        second_last: Tensor,
        written: Tensor,
        generated: int,
    ) -> DecoderOutput:
        width = memory.states.shape[2]
        query, weights = self.query(outputs).split([width, 4], 2)
        follows = memory.before[:, None] == last[..., None]
        follows_two = follows & (memory.two_before[:, None] == second_last[..., None])
        terms = (follows, follows_two, written, memory.salience[:, None])
        scores = (query * width**-0.5 @ memory.states.transpose(1, 2)).float()
        scores = scores + torch.where(memory.source.real, 0, -torch.inf)[:, None]
        for term, weight in zip(terms, weights.float().split(1, 2), strict=True):
            scores = scores.addcmul(term, weight)
        if memory.in_order:
            scores = scores - _BARRED * (memory.source.actions[:, None] <= last[..., None])
        attention = scores.softmax(2)
        context = attention.to(memory.states.dtype) @ memory.states
        combined = self.combine(torch.cat([outputs, context], 2)).tanh()
        gate = self.p_gen(combined).float()
        words = self._logits(combined, generated).log_softmax(2)
        return DecoderOutput(words + logsigmoid(gate), (-gate).sigmoid(), attention)

    def _logits(self, combined: Tensor, generated: int) -> Tensor:
        weight, bias = self.output.weight, self.output.bias
        if self._rare is None or generated <= _COMMON_WORDS:
            return linear(combined, weight[:generated], bias[:generated])
        logits = combined.new_empty(*combined.shape[:2], generated)
        logits[..., :_COMMON_WORDS] = self._logits(combined, _COMMON_WORDS)
        logits[..., _COMMON_WORDS:] = linear(combined.to(self._rare[0].dtype), *self._rare)
        return logits
