"""The `mmr` method: maximal marginal relevance, or relevant sentences unlike those chosen so far.

Carbonell and Goldstein 1998, "The Use of MMR, Diversity-Based Reranking for Reordering Documents
and Producing Summaries".
"""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from ray_summ.arrays import Floats, Ints
from ray_summ.methods.classical.sentence_ranker import (
    Line,
    ScoreSettings,
    SentenceRanker,
    shortlists,
    whole_lines,
)
from ray_summ.methods.classical.tfidf import Vectors
from ray_summ.text import Budget

_CANDIDATES = 300


class MmrSettings(ScoreSettings):
    relevance: float = Field(0.7, ge=0, le=1)
    """MMR's lambda: 1 ranks by relevance alone, and less gives more weight to novelty."""


class Mmr(SentenceRanker[MmrSettings]):
    def choose(
        self, vectors: Vectors, scores: Floats, row: int, ranked: Iterator[int]
    ) -> list[Line]:
        documents, settings = vectors.documents, self.settings
        chosen: list[int] = []
        for sentences, budget in shortlists(documents, ranked, _CANDIDATES, Budget.of(settings)):
            words, similarity = documents.line_words[sentences], vectors.similarity(sentences)
            picks = select(scores[sentences], similarity, words, budget, settings.relevance)
            chosen.extend(sentences[picks])
        return whole_lines(documents, chosen)


def select(
    relevance: Floats, similarity: Floats, words: Ints, budget: Budget, weight: float
) -> list[int]:
    """Indexes in the order chosen. `weight` is the paper's lambda."""
    chosen: list[int] = []
    closest = np.zeros(len(words))
    left = budget.fits(words)
    while left.any() and not budget.nearly_full:
        best = int(np.where(left, weight * relevance - (1 - weight) * closest, -np.inf).argmax())
        chosen.append(best)
        closest = np.maximum(closest, similarity[best])
        budget = budget.after(words[best])
        left &= budget.fits(words)
        left[best] = False
    return chosen
