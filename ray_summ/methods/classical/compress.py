"""The `compress` method: the opening sentences, shortened by an integer program.

After Clarke and Lapata 2008, "Global Inference for Sentence Compression: An Integer Linear
Programming Approach". By deleting the least important words, it fits more sentences than `lead`.
"""

from collections.abc import Sequence

import numpy as np

from ray_summ.arrays import Ints
from ray_summ.grounding.completion import by_sentence, complete
from ray_summ.methods.classical.lead import lead_sentences
from ray_summ.methods.classical.programs.chunks import chunk_by_cuts
from ray_summ.methods.classical.programs.deletion import compress_to_budget
from ray_summ.methods.classical.programs.settings import SolverSettings
from ray_summ.methods.classical.tfidf import vectorize
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary, assemble
from ray_summ.text import Budget, Documents
from ray_summ.text.duplicates import distinct


class Compress(Summarizer[SolverSettings]):
    def shorten(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        budget, nodes = Budget.of(self.settings), self.settings.max_nodes
        vectors, summaries = vectorize(documents, queries), []
        weights, context = vectors.weights, vectors.context
        for row, text in enumerate(documents.texts):
            chunks = chunk_by_cuts(context, _opening_sentences(documents, row, budget))
            kept = compress_to_budget(chunks, weights, chunks.roots, budget, nodes)
            own = by_sentence(documents, row, chunks.lines(kept).values())
            chosen = sorted(own) or lead_sentences(documents, row, budget)
            lines = complete(context, row, chosen, budget, shortened=own)
            summaries.append(assemble(text, lines, self.name))
        return summaries


def _opening_sentences(documents: Documents, row: int, budget: Budget) -> Ints:
    """The opening sentences, as many as could fit once compressed: few lose a third."""
    sentences, widened = [], budget.scaled(1.5)
    for sentence in distinct(documents, documents.sentences_of(row)):
        sentences.append(sentence)
        if not widened.fits(words := documents.sentence_words[sentence]):
            break
        widened = widened.after(words)
    return np.array(sentences[: budget.max_sentences])
