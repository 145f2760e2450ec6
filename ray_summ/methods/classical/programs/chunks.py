"""Sentences as trees of chunks, which are the variables of the integer programs.

A chunk is the words that stay or go together, and it can stay only if its parent does. Each cut is
a chunk, and a sentence's root chunk is all that cannot be cut. A sentence with no cuts is just its
root, so the same programs also extract whole sentences.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, ranges
from ray_summ.grounding.compressions import Range, nested
from ray_summ.grounding.context import Context
from ray_summ.methods.classical.programs.solver import Program
from ray_summ.text import Budget, Documents
from ray_summ.text.documents import Span
from ray_summ.text.duplicates import wording

_LEAST_CHANCE = 0.8


@dataclass(frozen=True)
class Chunks:
    documents: Documents
    tokens: Ints
    """The sentences' tokens, in the text's order."""
    owners: Ints
    """(tokens,) each token's chunk."""
    parents: Ints
    """(chunks,) a root is its own parent."""
    root_of: Ints
    """(chunks,) the root of each chunk's sentence."""

    @property
    def roots(self) -> Ints:
        """(sentences,) each one's root chunk."""
        return np.unique(self.root_of)

    @cached_property
    def words(self) -> Floats:
        """(chunks,) their lengths. A root also pays for an earlier sentence's speaker label."""
        documents, words = self.documents, self.total(self.documents.word_starts[self.tokens])
        labels = np.zeros(len(words))
        sentences = documents.sentences_at(self.tokens)
        labels[self.root_of[self.owners]] = (
            documents.line_words[sentences] - documents.sentence_words[sentences]
        )
        return words + labels

    def total(self, values: Floats | Bools) -> Floats:
        """Sums a value of each token by chunk."""
        return np.bincount(self.owners, values, len(self.parents)).astype(float)

    def program(self, gains: Floats, budget: Budget) -> Program:
        """A program whose first variables are the chunks, which must fit and keep their parents."""
        program = Program()
        program.keep_within(budget, program.variables(gains), self.words)
        for chunk, parent in enumerate(self.parents):
            if chunk != parent:
                program.limit([chunk, parent], [1, -1], 0)
        return program

    def merged(self, kept: Bools) -> "Chunks":
        """The sentences with only their kept chunks, merged into one root each."""
        stays = kept[self.owners]
        roots, owners = np.unique(self.root_of[self.owners[stays]], return_inverse=True)
        alone = np.arange(len(roots))
        return Chunks(self.documents, self.tokens[stays], owners, alone, alone)

    def lines(self, kept: Bools) -> dict[bytes, list[Span]]:
        """The kept spans of each kept sentence, by wording: deletion can make duplicates."""
        merged = self.merged(kept)
        lines: dict[bytes, list[Span]] = {}
        for tokens in np.split(merged.tokens, np.flatnonzero(np.diff(merged.owners)) + 1):
            if len(tokens):
                runs = np.split(tokens, np.flatnonzero(np.diff(tokens) > 1) + 1)
                spans = [self.documents.span(run[0], run[-1] + 1) for run in runs]
                line = self.documents.line(self.documents.sentences_at(tokens)[0], spans)
                lines.setdefault(wording(self.documents, tokens), line)
        return lines


def chunk_by_cuts(context: Context, sentences: Ints) -> Chunks:
    """With a chunk for each of the grounding network's surest cuts."""
    from ray_summ.grounding.cuts import find_spans  # It imports torch.

    documents = context.documents
    may_cut = context.english & context.whole & ~context.governing
    cuts, _ = find_spans(documents, sentences, may_cut[sentences])
    return chunk_sentences(documents, sentences, nested(documents, cuts, _LEAST_CHANCE))


def chunk_sentences(
    documents: Documents, sentences: Ints, cuts: Sequence[Iterable[Range]] | None = None
) -> Chunks:
    """`cuts` are the runs of tokens that each sentence can lose, nested or apart."""
    firsts = documents.sentence_tokens[sentences]
    sizes = documents.sentence_tokens[sentences + 1] - firsts
    owners: list[Ints] = []
    parents: list[int] = []
    root_of: list[int] = []
    for first, size, spans in zip(firsts, sizes, cuts or [()] * len(sentences), strict=True):
        root = len(parents)
        parents.append(root)
        owner = np.full(size, root)
        for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
            parents.append(owner[start - first])
            owner[start - first : end - first] = len(parents) - 1
        root_of.extend([root] * (len(parents) - root))
        owners.append(owner)
    tokens = ranges(firsts, sizes)
    return Chunks(documents, tokens, np.concatenate(owners), np.array(parents), np.array(root_of))
