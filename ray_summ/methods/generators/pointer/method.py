"""Vinyals, Fortunato and Jaitly 2015, "Pointer Networks": the attention is the output.

Action END is the added end position, and action FIRST + i points at element i.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ray_summ.arrays import padded
from ray_summ.decoding.beam import Beam, Step, search
from ray_summ.errors import UserError
from ray_summ.methods.generators.base_method import WordByWord
from ray_summ.methods.generators.pointer.settings import PointerSettings
from ray_summ.nn.copying import Target
from ray_summ.nn.layers import tensor
from ray_summ.nn.model import Model
from ray_summ.nn.recurrent import Attention, Encoder, word_embedding
from ray_summ.nn.settings import WindowSettings
from ray_summ.nn.truncation import head
from ray_summ.nn.vocabulary import END, SPECIAL, START, Vocabulary
from ray_summ.summary import Summary, assemble
from ray_summ.text import Budget, Documents
from ray_summ.text.alignment import longest_runs, translate

FIRST = len(SPECIAL)


class PointerModelSettings(WindowSettings):
    kind: Literal["sequence", "boundary"] = "sequence"
    """Point at words in any order, or at the first and last word of one passage."""


class Memory(NamedTuple):
    """Each is (B, FIRST + N, ...), so that an action is an index."""

    inputs: Tensor
    keys: Tensor
    real: Tensor


State = tuple[Tensor, Tensor]


class PointerNetwork(nn.Module):
    """Points at the elements of any sequence of vectors. With `once`, at none of them twice."""

    def __init__(self, inputs: int, hidden: int, once: bool = True) -> None:
        super().__init__()
        self.once = once
        self.encoder = Encoder(inputs, hidden)
        self.decoder = nn.LSTM(inputs, hidden, batch_first=True)
        self.attention = Attention(2 * hidden, hidden)
        self.end = nn.Parameter(torch.zeros(2 * hidden))

    def encode(self, inputs: Tensor, real: Tensor) -> tuple[Memory, State]:
        """inputs: (B, N, inputs); real: (B, N)"""
        states, hidden, cell = self.encoder(inputs, real)
        end = self.end.to(states.dtype).expand(len(states), FIRST, -1)
        keys = self.attention.keys_of(torch.cat([end, states], 1))
        real = nn.functional.pad(real, (FIRST, 0))
        real[:, END] = True
        return Memory(nn.functional.pad(inputs, (0, 0, FIRST, 0)), keys, real), (hidden, cell)

    def loss(self, memory: Memory, state: State, target: Target) -> Tensor:
        first = tuple(part.transpose(0, 1).contiguous() for part in state)
        outputs, _ = self.decoder(_chosen(memory, target.previous), first)
        taken = nn.functional.one_hot(target.previous, memory.real.shape[1]).cumsum(1) > 0
        scores = self._scores(memory, outputs, taken)
        return target.mean(-scores.gather(2, target.actions[..., None]).squeeze(2))

    def step(self, memory: Memory, state: State, history: Tensor) -> Step:
        last = nn.functional.pad(history, (1, 0), value=START)[..., -1]
        flat = [part.flatten(0, 1) for part in state]
        inputs = _chosen(memory, last).flatten(0, 1)
        advanced = torch.lstm_cell(inputs, flat, *self.decoder.all_weights[0])
        hidden, cell = (part.view_as(state[0]) for part in advanced)
        taken = memory.real.new_zeros(*last.shape, memory.real.shape[1]).scatter_(2, history, True)
        return Step(self._scores(memory, hidden, taken), (hidden, cell))

    def _scores(self, memory: Memory, outputs: Tensor, taken: Tensor) -> Tensor:
        logits = self.attention(memory.keys, outputs, memory.real)
        if self.once:
            taken[..., END] = False
            logits = logits.masked_fill(taken, -torch.inf)
        return logits.log_softmax(2)


def _chosen(memory: Memory, actions: Tensor) -> Tensor:
    return memory.inputs.gather(1, actions[..., None].expand(-1, -1, memory.inputs.shape[2]))


class Pointer(Model[PointerModelSettings]):
    """A pointer network over a text's words."""

    def __init__(self, settings: PointerModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.generated = FIRST
        self.embedding = word_embedding(len(vocabulary), settings.embedding)
        self.network = PointerNetwork(
            settings.embedding, settings.hidden, once=settings.kind == "sequence"
        )

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        documents = head(documents, self.settings.source_tokens)
        limit, sequence = self.settings.target_tokens, self.settings.kind == "sequence"
        wanted = np.split(translate(references, documents), references.text_tokens[1:-1])
        actions = np.full((len(wanted), (limit if sequence else 2) + 1), -1)
        for row, reference in enumerate(wanted):
            first, last = documents.text_tokens[row : row + 2]
            source = documents.ids[first:last].tolist()
            if sequence:
                found = positions(source, reference.tolist())[: limit + 1]
            else:
                sentences = documents.sentences_of(row)
                bounds = documents.sentence_tokens[sentences.start : sentences.stop + 1] - first
                found = passage(source, bounds.tolist(), reference[:limit].tolist())
            actions[row, : len(found)] = np.add(found, FIRST)
        target = Target.of(actions[:, :-1], self.like, sequence & (actions[:, -1] < 0))
        return {"positions": self.network.loss(*self.encode(documents), target)}

    def encode(self, documents: Documents) -> tuple[Memory, State]:
        documents = head(documents, self.settings.source_tokens)
        index, real = padded(documents.text_tokens)
        words = tensor(self.vocabulary.encode(documents)[index], self.like)
        return self.network.encode(self.embedding(words), tensor(real, self.like))

    def step(self, memory: Memory, state: State, history: Tensor) -> Step:
        return self.network.step(memory, state, history)

    def generator(self) -> "Pointer":
        if self.settings.kind == "boundary":
            raise UserError("The boundary model writes no words: it points at one passage.")
        return self


def positions(source: Sequence[int], reference: Sequence[int]) -> list[int]:
    """Where the source has the reference's words, run by run, and no position twice.

    A lone word is taken from its first unused place after the word before.
    """
    found: dict[int, None] = {}
    for start, at, length in longest_runs(reference, source):
        if length == 1:
            after = next(reversed(found), -1) + 1
            onward = (place % len(source) for place in range(after, after + len(source)))
            at = next((p for p in onward if source[p] == reference[start] and p not in found), at)
        found.update(dict.fromkeys(range(at, at + length)))
    return list(found)


def passage(source: Sequence[int], bounds: Sequence[int], reference: Sequence[int]) -> list[int]:
    """The first and last position of the run of sentences with the best unigram F1."""
    wanted, best = set(reference), (-1.0, 0, 0)
    for index, start in enumerate(bounds):
        for end in bounds[index + 1 :]:
            shared = len(wanted.intersection(source[start:end]))
            best = max(best, (shared / (end - start + len(reference)), -start, -end))
            if end - start > 2 * len(reference):
                break
    return [-best[1], -best[2] - 1]


class PointerMethod(WordByWord[PointerSettings, Pointer]):
    def write(self, documents: Documents) -> list[Summary]:
        if self.model.settings.kind == "sequence":
            return super().write(documents)
        memory, state = self.model.encode(documents)
        rule = _WholeSentences.of(documents, memory.real, Budget.of(self.settings))
        # A hypothesis for every start makes the search exact.
        width = int(rule.starts.sum(1).max())
        results = search(self.model.step, memory, state, [rule], width, max_steps=2)
        summaries = []
        for row, (actions, _) in enumerate(results):
            tokens = np.add(actions, documents.text_tokens[row] - FIRST)
            ends = np.searchsorted(documents.sentence_tokens, tokens, "right").tolist()
            chosen = range(ends[0] - 1, ends[1]) if actions else ()
            lines = [[documents.sentence_span(sentence)] for sentence in chosen]
            summaries.append(assemble(documents.texts[row], lines, self.name))
        return summaries


class _WholeSentences(NamedTuple):
    """The boundary model's passage is whole sentences that fit. Tensors are (B, actions)."""

    starts: Tensor
    ends: Tensor
    words: Tensor
    """The words up to and including this token."""
    budget: Budget

    @classmethod
    def of(cls, documents: Documents, real: Tensor, budget: Budget) -> "_WholeSentences":
        index = documents.text_tokens[:-1, None] + np.arange(real.shape[1]) - FIRST
        inside = real & tensor(np.arange(real.shape[1]) >= FIRST, real)
        starts, ends = (
            tensor(np.isin(index + shift, documents.sentence_tokens), real) & inside
            for shift in (0, 1)
        )
        words = np.cumsum(documents.word_starts.take(index, mode="clip"), 1)
        return cls(starts, ends, tensor(words, real), budget)

    def apply(self, step: Step, beam: Beam) -> None:
        if beam.history.shape[2] == 0:
            step.scores.masked_fill_(~self.starts[:, None], -torch.inf)
        elif beam.history.shape[2] == 1:
            later = torch.arange(self.ends.shape[1], device=self.ends.device) >= beam.history
            words = self.words[:, None] - self.words.gather(1, beam.history[..., 0])[..., None] + 1
            fits = self.ends[:, None] & later & self.budget.fits(words)
            step.scores.masked_fill_(~fits, -torch.inf)
        else:
            step.scores[..., END] = 0
