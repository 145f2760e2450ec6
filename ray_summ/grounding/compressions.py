"""The ways to write a sentence: whole, after some of its cuts, as a title, or unfinished."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ray_summ.arrays import Floats, Ints, bounds_of, owners, ranges
from ray_summ.grounding.context import Context
from ray_summ.summary import Unfinished
from ray_summ.system.blas import one_blas_thread
from ray_summ.text import Documents
from ray_summ.text.characters import IDEOGRAPH
from ray_summ.text.documents import Span
from ray_summ.text.stop_words import BACK_REFERENCES

if TYPE_CHECKING:
    from ray_summ.grounding.cuts import Spans

Range = tuple[int, int]
"""Tokens, numbered through the batch."""

_FEWEST_WORDS = 3
_TITLE_CHANCE, _TITLE_WORDS = 0.5, 4
# Nothing has judged what an unfinished sentence leaves out.
_OPENING_RISK = 0.7


class Compression(NamedTuple):
    sentence: int
    kept: tuple[Range, ...]
    words: int
    """As the budget counts them, with the speaker's label."""
    risk: float = 0.0
    """Minus the log of the probability that it is grammatical and true."""
    form: str = "sentence"
    """Or "title", or "opening"."""
    cut_short: bool = False
    """It has lost its end, and with it perhaps what another sentence refers to."""

    def serves(self, context: Context) -> bool:
        """Whether it can stand for its sentence where another needs that one."""
        return not (self.cut_short or (self.risk and context.governing[self.sentence]))

    def line(self, documents: Documents) -> Sequence[Span]:
        spans = [documents.span(*part) for part in self.kept]
        if self.form == "title":  # It asserts nothing, so it needs no speaker.
            return spans
        if self.form == "sentence":
            return documents.line(self.sentence, spans)
        labelled = self.words > documents.speaker_words[self.sentence]
        return Unfinished(documents.line(self.sentence, spans) if labelled else spans)


def kept_tokens(lines: Sequence[Compression]) -> tuple[Ints, Ints, Ints]:
    """Every token of every line, end to end; each one's line; and where its unbroken run starts."""
    starts, ends = np.array([run for line in lines for run in line.kept]).T
    sizes, owner = ends - starts, owners(bounds_of([len(line.kept) for line in lines]))
    return ranges(starts, sizes), np.repeat(owner, sizes), np.repeat(starts, sizes)


def whole(documents: Documents, sentence: int) -> Compression:
    end = int(documents.sentence_tokens[sentence + 1])
    kept = min(int(documents.statement_starts[sentence]), end - 1), end
    return Compression(sentence, (kept,), int(documents.line_words[sentence]))


def opening(documents: Documents, sentence: int, room: int) -> Iterator[Compression]:
    """As many of its first words as fit, after its label if there is room. It ends on "…"."""
    ((start, end),), label = whole(documents, sentence).kept, int(documents.speaker_words[sentence])
    starts = documents.word_starts[start:end].copy()
    starts[0] = True
    words = label * (label < room) + np.cumsum(starts)
    if len(last := np.flatnonzero((words <= room) & (documents.kinds[start:end] >= IDEOGRAPH))):
        kept = (start, start + int(last[-1]) + 1)
        yield Compression(sentence, (kept,), int(words[last[-1]]), _OPENING_RISK, "opening", True)


@cache
def _subsets(cuts: int) -> Floats:
    """(2^cuts, cuts) of 0 and 1; the first row is the empty set."""
    return (np.arange(1 << cuts)[:, None] >> np.arange(cuts) & 1).astype(np.float32)


class Compressions:
    """Every combination of each sentence's cuts, as (sentences, combinations) tables."""

    @one_blas_thread()
    def __init__(
        self, documents: Documents, sentences: Ints, cuts: "Spans", count: int, least: float
    ) -> None:
        """It combines `count` cuts of each sentence, whose probabilities are above `least`."""
        self._documents, self._sentences = documents, sentences
        legal = cuts.chances * (cuts.chances > least)
        self._cuts = cuts = cuts._replace(chances=legal).best(
            legal**2 * np.abs(cuts.ends - cuts.starts) ** 0.5, count
        )
        self._subsets = _subsets(cuts.starts.shape[1])
        # A word that loses its space, as the first may, still counts.
        glued = ~documents.word_starts.take(cuts.ends, mode="clip")
        glued &= cuts.starts == documents.statement_starts[sentences, None]
        removed = self._inside(documents.word_starts) - glued
        self.words: Floats = documents.line_words[sentences, None] - removed @ self._subsets.T
        self.risks: Floats = -np.log(cuts.chances.clip(min=1e-9)) @ self._subsets.T
        """Infinite where the cuts cannot go together."""
        left = self.words - documents.speaker_words[sentences, None]
        invalid = self._clashing() | (left < _FEWEST_WORDS)
        invalid[:, 0] = False
        self.risks[invalid] = np.inf

    @one_blas_thread()
    def losses(self, worth: Floats) -> Floats:
        """What each combination removes of a value that each token has."""
        return self._inside(worth) @ self._subsets.T

    def get(self, row: int, combination: int) -> Compression:
        sentence = int(self._sentences[row])
        ((start, end),) = whole(self._documents, sentence).kept
        starts, ends = self._cuts.starts[row].tolist(), self._cuts.ends[row].tolist()
        cuts = sorted(
            cut for n, cut in enumerate(zip(starts, ends, strict=True)) if combination >> n & 1
        )
        edges = [start, *(edge for cut in cuts for edge in cut), end]
        kept = tuple(
            part for part in zip(edges[::2], edges[1::2], strict=True) if part[0] < part[1]
        )
        words, risk = int(self.words[row, combination]), float(self.risks[row, combination])
        return Compression(
            sentence, kept, words, risk, cut_short=bool(cuts) and cuts[-1][1] >= end - 1
        )

    def _inside(self, values: np.ndarray) -> Floats:
        totals = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
        return (totals[self._cuts.ends] - totals[self._cuts.starts]).astype(np.float32)

    def _clashing(self) -> np.ndarray:
        """Cuts overlap, are not legal, or meet so as to leave one mark directly after another."""
        starts, ends, chances = self._cuts
        marks = self._documents.kinds < IDEOGRAPH
        clash = (starts[:, :, None] < ends[:, None]) & (starts[:, None] < ends[:, :, None])
        each = np.arange(starts.shape[1])
        clash[:, each, each] = chances == 0
        opens = starts == self._documents.statement_starts[self._sentences, None]
        before, after = marks[starts - 1] | opens, marks.take(ends, mode="clip")
        clash |= (ends[:, :, None] == starts[:, None]) & before[:, :, None] & after[:, None]
        pairs = self._subsets[:, :, None] * self._subsets[:, None]
        return (
            clash.reshape(len(clash), -1).astype(np.float32) @ pairs.reshape(len(pairs), -1).T > 0
        )


def nested(documents: Documents, cuts: "Spans", least: float) -> list[list[Range]]:
    """Each sentence's likely cuts, less those that cross or touch a likelier one at a mark."""
    marks, found = documents.kinds < IDEOGRAPH, []

    def agree(left: Range, right: Range) -> bool:
        (start, end), (first, last) = sorted([left, right], key=lambda cut: (cut[0], -cut[1]))
        if end == first:
            return not (marks[start - 1] and marks.take(last, mode="clip"))
        return last <= end or end < first

    for starts, ends, chances in zip(*(part.tolist() for part in cuts), strict=True):
        own: list[Range] = []
        for *cut, chance in zip(starts, ends, chances, strict=True):
            if chance > least and all(agree((cut[0], cut[1]), other) for other in own):
                own.append((cut[0], cut[1]))
        found.append(own)
    return found


def title_words(documents: Documents, titles: "Spans", room: Ints | int) -> Floats:
    """(sentences, proposals) their lengths; infinite for those that are of no use in this room."""
    before = bounds_of(documents.word_starts)
    words = before[titles.ends] - before[titles.starts + 1] + 1
    # "The meeting" says nothing, and "Its offer" refers back.
    useful = (words <= room) & (words >= np.clip(room // 2, 1, _TITLE_WORDS))
    useful &= ~documents.among(BACK_REFERENCES)[titles.starts]
    return np.where(useful & (titles.chances > _TITLE_CHANCE), words, np.inf)


def title(sentence: int, titles: "Spans", words: Floats, row: int, column: int) -> Compression:
    start, end, chance = (part[row, column].item() for part in titles)
    return Compression(
        sentence, ((start, end),), int(words[row, column]), -np.log(chance), "title", True
    )
