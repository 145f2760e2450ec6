"""The methods that run the recurrent generators. What they write can be false."""

from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from ray_summ.neural.generation import Generator, generate_summaries
from ray_summ.neural.layers import tensor
from ray_summ.neural.models import pointer, seq2seq
from ray_summ.neural.models.base import Model
from ray_summ.neural.models.copynet import CopyNet
from ray_summ.neural.models.pgn import Pgn
from ray_summ.neural.pairing import ContentSelector, copy_logits
from ray_summ.neural.search.beam import Beam, Step, search
from ray_summ.neural.settings import MaskSettings, SearchSettings
from ray_summ.neural.summarizer import NeuralSummarizer
from ray_summ.neural.vocabulary import END
from ray_summ.summary import Summary, assemble
from ray_summ.text import Documents, parse

S = TypeVar("S", bound=SearchSettings)
M = TypeVar("M", bound=Model)

# A search's memory grows with its texts' number, since each is cut off and has a whole vocabulary.
_TEXTS_AT_ONCE = {"cpu": 32, "other": 512}


class WordByWord(NeuralSummarizer[S, M]):
    def lower_precision(self, dtype: torch.dtype) -> None:
        if self.settings.precision != "auto":
            self.model.to(dtype)
        elif output := getattr(self.model, "output", None):
            output.to(dtype)

    def decode(self, documents: Documents) -> list[Summary]:
        texts, size = documents.texts, _TEXTS_AT_ONCE["cpu" if self.model.like.is_cpu else "other"]
        if len(texts) <= size:
            return self.write(documents)
        parts = (parse(texts[start : start + size]) for start in range(0, len(texts), size))
        return [summary for part in parts for summary in self.write(part)]

    def write(self, documents: Documents) -> list[Summary]:
        return generate_summaries(self.generator(), documents, self.settings, self.name)

    def generator(self) -> Generator:
        return self.model  # type: ignore[return-value]


class Seq2SeqMethod(WordByWord[SearchSettings, seq2seq.Seq2Seq]):
    name = "seq2seq"


class CopyNetMethod(WordByWord[SearchSettings, CopyNet]):
    name = "copynet"


class PgnMethod(WordByWord[MaskSettings, Pgn]):
    name = "pgn"

    def generator(self) -> Generator:
        if self.selector or self.model.settings.variant == "multi-task":
            return _Masked(self.model, self.selector, self.settings)
        return self.model


class _Masked:
    """A pointer-generator under the copy mask of `selector`, or else of its own tagger."""

    def __init__(
        self, model: Pgn, selector: ContentSelector | None, settings: MaskSettings
    ) -> None:
        self.model, self.selector, self.settings = model, selector, settings
        self.vocabulary, self.generated = model.vocabulary, model.generated

    def encode(self, documents: Documents) -> tuple[seq2seq.Memory, seq2seq.State]:
        memory, state = self.model.encode(documents)
        real = memory.source.real
        if self.selector:
            logits = copy_logits(self.selector, documents, real.shape[1])
        else:
            logits = self.model.copied(memory)
        allowed = real & (logits.sigmoid() > self.settings.copy_threshold)
        renormalise = self.settings.copy_mask == "renormalised"
        return memory._replace(copy_mask=(allowed, renormalise)), state

    def step(self, memory: seq2seq.Memory, state: seq2seq.State, history: Tensor) -> Step:
        return self.model.step(memory, state, history)


class PointerMethod(WordByWord[SearchSettings, pointer.Pointer]):
    name = "pointer"

    def write(self, documents: Documents) -> list[Summary]:
        if self.model.settings.kind == "sequence":
            return super().write(documents)
        memory, state = self.model.encode(documents)
        rule = _WholeSentences.of(documents, memory.real, self.settings.max_words)
        # A hypothesis for every start makes the search exact.
        width = int(rule.starts.sum(1).max())
        results = search(self.model.step, memory, state, [rule], width, max_steps=2)
        summaries = []
        for row, (actions, _) in enumerate(results):
            tokens = np.add(actions, documents.text_tokens[row] - pointer.FIRST)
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
    max_words: int

    @classmethod
    def of(cls, documents: Documents, real: Tensor, max_words: int) -> "_WholeSentences":
        index = documents.text_tokens[:-1, None] + np.arange(real.shape[1]) - pointer.FIRST
        inside = real & tensor(np.arange(real.shape[1]) >= pointer.FIRST, real)
        starts, ends = (
            tensor(np.isin(index + shift, documents.sentence_tokens), real) & inside
            for shift in (0, 1)
        )
        words = np.cumsum(documents.word_starts.take(index, mode="clip"), 1)
        return cls(starts, ends, tensor(words, real), max_words)

    def apply(self, step: Step, beam: Beam) -> None:
        if beam.history.shape[2] == 0:
            step.scores.masked_fill_(~self.starts[:, None], -torch.inf)
        elif beam.history.shape[2] == 1:
            later = torch.arange(self.ends.shape[1], device=self.ends.device) >= beam.history
            words = self.words[:, None] - self.words.gather(1, beam.history[..., 0])[..., None] + 1
            fits = self.ends[:, None] & later & (words <= self.max_words)
            step.scores.masked_fill_(~fits, -torch.inf)
        else:
            step.scores[..., END] = 0
