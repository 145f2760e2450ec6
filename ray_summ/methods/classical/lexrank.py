"""The `lexrank` method: the sentences most central in a graph of their similarities.

Erkan and Radev 2004, "LexRank: Graph-based Lexical Centrality as Salience in Text Summarization".
With a query, the walk restarts at sentences that match it (Otterbacher, Erkan and Radev 2005).
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from ray_summ.arrays import Floats, Ints, owners
from ray_summ.methods.classical.sentence_ranker import ScoreSettings, SentenceRanker
from ray_summ.methods.classical.tfidf import Vectors

Links = Callable[[Floats], Floats]
"""Multiplies a vector by a graph's symmetric matrix of links, self-links included."""

MAX_NODES = 1000
"""A threshold needs every pair's cosine, so its graph holds only the most relevant sentences."""

_QUERY_JUMP = 0.7
_TOLERANCE = 1e-4
_MAX_STEPS = 500


class LexRankSettings(ScoreSettings):
    threshold: float | None = Field(None, gt=0, lt=1)
    """Link sentences whose cosine is above this. Unset, every link is weighted by its cosine."""
    centrality: Literal["pagerank", "degree"] = "pagerank"
    """How a sentence's links become its score."""
    jump: float = Field(0.15, ge=0, le=1)
    """PageRank's probability of leaving the links for a random sentence."""

    def unused(self) -> dict[str, str]:
        return {"jump": "when centrality is degree"} if self.centrality == "degree" else {}


class LexRank(SentenceRanker[LexRankSettings]):
    def score(self, vectors: Vectors) -> Floats:
        bounds, relevance = vectors.documents.text_sentences, vectors.relevance()
        bias = np.where(vectors.focused, relevance, 1)
        jump = np.where(vectors.focused, max(_QUERY_JUMP, self.settings.jump), self.settings.jump)
        if self.settings.threshold is None:
            # The cosines are X X', which is never formed: a step takes time linear in the text.
            matrix, transposed = vectors.matrix, vectors.matrix.T
            return self._centrality(lambda p: matrix @ (transposed @ p), bias, jump, bounds)
        scores = np.zeros(len(bias))
        for first, last in pairwise(bounds):
            nodes = first + np.argsort(-relevance[first:last], kind="stable")[:MAX_NODES]
            links = csr_array(vectors.similarity(nodes) > self.settings.threshold, dtype=float)
            scores[nodes] = self._centrality(
                links.dot, bias[nodes], jump[nodes], np.array([0, len(nodes)])
            )
        return scores

    def _centrality(self, links: Links, bias: Floats, jump: Floats, bounds: Ints) -> Floats:
        if self.settings.centrality == "degree":
            return links(bias)
        return pagerank(links, bias, jump, bounds, _steps(self.settings.jump))


def pagerank(links: Links, bias: Floats, jump: Floats, bounds: Ints, steps: int) -> Floats:
    """Where a walk on each text's graph spends its time. It jumps in proportion to `bias`."""
    texts = owners(bounds)
    landing = bias / np.bincount(texts, bias)[texts]
    degrees = links(np.ones(len(bias)))
    # The walk always jumps from a sentence that is linked to no other. Held there by its self-link,
    # it would rank the text's one stray sentence above half of the rest.
    onward = np.where(degrees > 1 + 1e-9, (1 - jump) / np.maximum(degrees, 1), 0)
    p: Floats = landing
    for _ in range(steps):
        p = links(p * onward)
        p += landing * (1 - np.bincount(texts, p))[texts]
    return p


def _steps(jump: float) -> int:
    """Enough for any graph. Stopping when a batch had settled would tie a text to the others."""
    return math.ceil(min(_MAX_STEPS, -math.log(_TOLERANCE) / max(jump, 1e-9)))
