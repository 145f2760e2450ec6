"""Concept coverage (Gillick and Favre 2009): a summary is worth its distinct bigrams' weights."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, number, owners
from ray_summ.methods.classical.programs.chunks import Chunks
from ray_summ.methods.classical.tfidf import Vectors
from ray_summ.text import Budget
from ray_summ.text.characters import IDEOGRAPH
from ray_summ.text.stems import pair_ids

# Breaks ties against words that cover nothing new.
_WORD_COST = 1e-4


@dataclass(frozen=True)
class Concepts:
    """One text's pairs of stems, without punctuation and not made of stop words alone."""

    first: int
    """The text's first token."""
    ids: Ints
    """(the text's tokens,) the concept that starts at each, or -1."""
    weights: Floats
    """(concepts,) the sum of the squared scores of the sentences that hold each.

    The paper counts the sentences instead, which is the same if every score is 1.
    """


def find_concepts(vectors: Vectors, scores: Floats, row: int) -> Concepts:
    documents = vectors.documents
    text = documents.sentences_of(row)
    bounds = documents.sentence_tokens[text.start : text.stop + 1]
    tokens = slice(bounds[0], bounds[-1])
    sentences = owners(bounds)
    wordy, content = documents.kinds[tokens] >= IDEOGRAPH, vectors.columns[tokens] >= 0
    at = np.flatnonzero(
        wordy[:-1] & wordy[1:] & (content[:-1] | content[1:]) & (sentences[:-1] == sentences[1:])
    )
    ids = np.full(len(sentences), -1)
    ids[at] = number(pair_ids(vectors.stems[tokens], at))
    concepts, holders = np.divmod(np.unique(ids[at] * len(text) + sentences[at]), len(text))
    weights = np.bincount(concepts, scores[text.start + holders] ** 2).astype(float)
    return Concepts(bounds[0], ids, weights)


def max_coverage(
    chunks: Chunks, concepts: Concepts, budget: Budget, max_nodes: int, min_share: float = 0
) -> Bools:
    """The chunks whose concepts weigh most. A sentence keeps `min_share` of its words, or none."""
    ids = concepts.ids[chunks.tokens[:-1] - concepts.first]
    at = np.flatnonzero((ids >= 0) & (np.diff(chunks.tokens) == 1))
    places: dict[int, set[tuple[int, int]]] = defaultdict(set)
    for concept, *pair in np.stack([ids[at], chunks.owners[at], chunks.owners[at + 1]], 1).tolist():
        places[concept].add(tuple(pair))

    # Most concepts lie in one chunk only. As its gain they need no variable.
    words = chunks.words
    gains = -_WORD_COST * words
    for concept, pairs in list(places.items()):
        if len(holders := {chunk for pair in pairs for chunk in pair}) == 1:
            gains[holders.pop()] += concepts.weights[concept]
            del places[concept]

    program = chunks.program(gains, budget)
    for concept, pairs in places.items():
        covered = program.variables([concepts.weights[concept]])
        occurrences = [program.both(*pair) for pair in sorted(pairs)]
        program.limit([*covered, *occurrences], [1] + [-1] * len(occurrences), 0)
    for root in chunks.roots:
        own = np.flatnonzero(chunks.root_of == root)
        if min_share * words[own].sum() > words[root]:
            program.limit([root, *own], [min_share * words[own].sum(), *-words[own]], 0)
    return program.maximize(max_nodes)[: len(words)]
