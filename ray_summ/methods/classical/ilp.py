"""The `ilp` method: the best set of whole sentences, by an integer linear program.

It maximizes either the weight of the bigrams covered (Gillick and Favre 2009, "A Scalable Global
Model for Summarization") or relevance less pairwise redundancy (McDonald 2007, "A Study of Global
Inference Algorithms in Multi-Document Summarization").
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints
from ray_summ.methods.classical.programs.chunks import chunk_sentences
from ray_summ.methods.classical.programs.concepts import find_concepts, max_coverage
from ray_summ.methods.classical.programs.settings import ShortlistSettings
from ray_summ.methods.classical.programs.solver import Program
from ray_summ.methods.classical.sentence_ranker import Line, SentenceRanker, shortlists, whole_lines
from ray_summ.methods.classical.tfidf import Vectors
from ray_summ.text import Budget

# Relevance is scaled by length. Otherwise the best summary is as many short sentences as will fit.
_USUAL_WORDS = 20


class IlpSettings(ShortlistSettings):
    objective: Literal["concepts", "pairwise"] = "concepts"
    """Cover the weightiest bigrams, or maximise relevance less the similarity of each pair."""


class Ilp(SentenceRanker[IlpSettings]):
    def choose(
        self, vectors: Vectors, scores: Floats, row: int, ranked: Iterator[int]
    ) -> list[Line]:
        documents, settings = vectors.documents, self.settings
        concepts = find_concepts(vectors, scores, row) if settings.objective == "concepts" else None
        chosen: list[int] = []
        for sentences, budget in shortlists(
            documents, ranked, settings.candidates, Budget.of(settings)
        ):
            if concepts:
                chunks = chunk_sentences(documents, sentences)
                kept = max_coverage(chunks, concepts, budget, settings.max_nodes)
            else:
                words = documents.line_words[sentences]
                relevance = scores[sentences] * words / _USUAL_WORDS
                similarity = vectors.similarity(sentences)
                kept = pairwise(relevance, similarity, words, budget, settings.max_nodes)
            chosen.extend(sentences[kept])
        return whole_lines(documents, chosen)


def pairwise(
    relevance: Floats, similarity: Floats, words: Ints, budget: Budget, max_nodes: int
) -> Bools:
    """The sentences with the most relevance, less the similarity of each pair of them."""
    program = Program()
    sentences = program.variables(relevance)
    program.keep_within(budget, sentences, words)
    # The paper also bounds a pair by each of its sentences, which its cost makes needless.
    for first, second in np.argwhere(np.triu(similarity, 1) > 0):
        [pair] = program.variables([-similarity[first, second]])
        program.limit([first, second, pair], [1, 1, -1], 1)
    return program.maximize(max_nodes)[sentences]
