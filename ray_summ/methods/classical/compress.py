"""Sentence compression as an integer program (after Clarke and Lapata 2008).

The method says more of the text's opening than `lead` can, by deleting its least weighty words.
"""

from collections.abc import Sequence

import numpy as np

from ray_summ.arrays import Ints
from ray_summ.methods.classical.duplicates import distinct
from ray_summ.methods.classical.lead import opening
from ray_summ.methods.classical.programs.deletion import squeeze
from ray_summ.methods.classical.programs.parser import divide_by_grammar
from ray_summ.methods.classical.programs.settings import SolverSettings
from ray_summ.methods.classical.sentence_ranker import whole
from ray_summ.methods.classical.tfidf import vectorize
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary, assemble
from ray_summ.text import Budget, Documents


class Compress(Summarizer[SolverSettings]):
    def shorten(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        budget, weights = Budget.of(self.settings), vectorize(documents, queries).weights
        summaries = []
        for row, text in enumerate(documents.texts):
            parts = divide_by_grammar(documents, row, _reach(documents, row, budget))
            kept = squeeze(parts, weights, parts.roots, budget, self.settings.max_nodes)
            lines = parts.lines(kept).values() or whole(documents, opening(documents, row, budget))
            summaries.append(assemble(text, lines, self.name))
        return summaries


def _reach(documents: Documents, row: int, budget: Budget) -> Ints:
    """The opening sentences, as many as could fit once compressed: few lose a third."""
    sentences, widened = [], budget.scaled(1.5)
    for sentence in distinct(documents, documents.sentences_of(row)):
        sentences.append(sentence)
        if not widened.fits(words := documents.sentence_words[sentence]):
            break
        widened = widened.after(words)
    return np.array(sentences)
