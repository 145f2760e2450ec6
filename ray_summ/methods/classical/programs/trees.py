"""Sentences as trees of parts. A part's words stay or go together, and never without its parent.

A sentence's trunk holds all that cannot go. Whole-sentence extraction is the case of trunks alone.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, ranges
from ray_summ.methods.classical.duplicates import wording
from ray_summ.methods.classical.programs.solver import Program
from ray_summ.text import Budget, Documents
from ray_summ.text.documents import Span


@dataclass(frozen=True)
class Parts:
    documents: Documents
    tokens: Ints
    """The sentences' tokens, in the text's order."""
    owners: Ints
    """(tokens,) each token's part."""
    parents: Ints
    """(parts,) a trunk is its own parent."""
    trunks: Ints
    """(parts,) the trunk of each part's sentence."""

    @property
    def roots(self) -> Ints:
        """(sentences,) their trunks."""
        return np.unique(self.trunks)

    @cached_property
    def words(self) -> Floats:
        """(parts,) a trunk's include a speaker's label from an earlier sentence."""
        documents, words = self.documents, self.total(self.documents.word_starts[self.tokens])
        labels = np.zeros(len(words))
        sentences = documents.sentences_at(self.tokens)
        labels[self.trunks[self.owners]] = (
            documents.line_words[sentences] - documents.sentence_words[sentences]
        )
        return words + labels

    def total(self, values: Floats | Bools) -> Floats:
        """Sums a value of each token by part."""
        return np.bincount(self.owners, values, len(self.parents)).astype(float)

    def program(self, gains: Floats, budget: Budget) -> Program:
        """A program whose first variables are the parts, within the budget and the tree's rules."""
        program = Program()
        program.keep_within(budget, program.variables(gains), self.words)
        for part, parent in enumerate(self.parents):
            if part != parent:
                program.limit([part, parent], [1, -1], 0)
        return program

    def fixed(self, kept: Bools) -> "Parts":
        """The kept parts of each sentence, as one."""
        stays = kept[self.owners]
        roots, owners = np.unique(self.trunks[self.owners[stays]], return_inverse=True)
        alone = np.arange(len(roots))
        return Parts(self.documents, self.tokens[stays], owners, alone, alone)

    def lines(self, kept: Bools) -> dict[bytes, list[Span]]:
        """The kept spans of each kept sentence, by wording: deletion can make duplicates."""
        fixed = self.fixed(kept)
        lines: dict[bytes, list[Span]] = {}
        for tokens in np.split(fixed.tokens, np.flatnonzero(np.diff(fixed.owners)) + 1):
            if len(tokens):
                runs = np.split(tokens, np.flatnonzero(np.diff(tokens) > 1) + 1)
                spans = [self.documents.span(run[0], run[-1] + 1) for run in runs]
                line = self.documents.line(self.documents.sentences_at(tokens)[0], spans)
                lines.setdefault(wording(self.documents, tokens), line)
        return lines


def divide(
    documents: Documents, sentences: Ints, cuts: Sequence[Iterable[Span]] | None = None
) -> Parts:
    """`cuts` are the spans of the text that each sentence can lose, nested or apart."""
    firsts = documents.sentence_tokens[sentences]
    sizes = documents.sentence_tokens[sentences + 1] - firsts
    owners: list[Ints] = []
    parents: list[int] = []
    trunks: list[int] = []
    for first, size, spans in zip(firsts, sizes, cuts or [()] * len(sentences), strict=True):
        trunk = len(parents)
        parents.append(trunk)
        owner = np.full(size, trunk)
        for span in sorted(spans, key=lambda span: span[0] - span[1]):
            start, end = np.searchsorted(documents.starts[first : first + size], span)
            parents.append(owner[start])
            owner[start:end] = len(parents) - 1
        trunks.extend([trunk] * (len(parents) - trunk))
        owners.append(owner)
    tokens = ranges(firsts, sizes)
    return Parts(documents, tokens, np.concatenate(owners), np.array(parents), np.array(trunks))
