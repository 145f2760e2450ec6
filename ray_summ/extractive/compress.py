"""Sentence compression as an integer program (after Clarke and Lapata 2008).

The method says more of the text's opening than `lead` can, by deleting its least weighty words.
"""

from collections.abc import Sequence

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints
from ray_summ.extractive.duplicates import distinct
from ray_summ.extractive.extractor import whole
from ray_summ.extractive.lead import opening
from ray_summ.extractive.parser import divide_by_grammar
from ray_summ.extractive.parts import Parts
from ray_summ.extractive.settings import SolverSettings
from ray_summ.extractive.vectors import vectorize
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary, assemble
from ray_summ.text import Documents


class Compress(Summarizer[SolverSettings]):
    name = "compress"

    def shorten(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        budget, weights = self.settings.max_words, vectorize(documents, queries).weights
        summaries = []
        for row, text in enumerate(documents.texts):
            parts = divide_by_grammar(documents, row, _reach(documents, row, budget))
            kept = squeeze(parts, weights, parts.roots, budget, self.settings.max_nodes)
            lines = parts.lines(kept).values() or whole(documents, opening(documents, row, budget))
            summaries.append(assemble(text, lines, self.name))
        return summaries


def _reach(documents: Documents, row: int, budget: int) -> Ints:
    """The opening sentences, as many as could fit once compressed: few lose a third."""
    sentences, words = [], 0
    for sentence in distinct(documents, documents.sentences_of(row)):
        sentences.append(sentence)
        words += documents.sentence_words[sentence]
        if words > 1.5 * budget:
            break
    return np.array(sentences)


def squeeze(parts: Parts, weights: Floats, roots: Ints, budget: int, max_nodes: int) -> Bools:
    """Keeps a run of these sentences, as long as their trunks fit, and their weightiest words."""
    words = parts.words
    roots = roots[np.argmax(words[roots] <= budget) :]
    roots = roots[np.cumsum(words[roots]) <= budget]
    kept = np.zeros(len(words), bool)
    kept[roots] = True
    allowed = kept[parts.trunks]
    if words[allowed].sum() <= budget:
        return allowed
    program = parts.program(parts.total(weights[parts.tokens]), budget)
    program.limit(roots, -np.ones(len(roots)), -len(roots))
    program.limit(np.arange(len(words)), ~allowed, 0)
    return kept | program.maximize(max_nodes)


def shrink(parts: Parts, weights: Floats, ratio: float, max_nodes: int) -> Bools:
    """Every sentence's weightiest words, within `ratio` of its length or else its trunk alone."""
    words = parts.words
    program = parts.program(parts.total(weights[parts.tokens]), words.sum())
    for root in parts.roots:
        own = np.flatnonzero(parts.trunks == root)
        program.limit(own, words[own], max(words[root], int(ratio * words[own].sum())))
    kept = program.maximize(max_nodes)
    kept[parts.roots] = True
    return kept
