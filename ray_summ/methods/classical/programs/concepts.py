"""Concept coverage (Gillick and Favre 2009): a summary is worth its distinct bigrams' weights."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, owners
from ray_summ.methods.classical.programs.trees import Parts
from ray_summ.methods.classical.tfidf import Vectors, renumber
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

    The paper counts them, which is the same where all score 1.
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
    ids[at] = renumber(pair_ids(vectors.stems[tokens], at))
    concepts, holders = np.divmod(np.unique(ids[at] * len(text) + sentences[at]), len(text))
    weights = np.bincount(concepts, scores[text.start + holders] ** 2).astype(float)
    return Concepts(bounds[0], ids, weights)


def cover(
    parts: Parts, concepts: Concepts, budget: Budget, max_nodes: int, min_share: float = 0
) -> Bools:
    """The parts that cover most, keeping at least `min_share` of each sentence that they use."""
    ids = concepts.ids[parts.tokens[:-1] - concepts.first]
    at = np.flatnonzero((ids >= 0) & (np.diff(parts.tokens) == 1))
    homes: dict[int, set[tuple[int, int]]] = defaultdict(set)
    for concept, *pair in np.stack([ids[at], parts.owners[at], parts.owners[at + 1]], 1).tolist():
        homes[concept].add(tuple(pair))

    # Most concepts lie in one part only. As its gain they need no variable.
    words = parts.words
    gains = -_WORD_COST * words
    for concept, pairs in list(homes.items()):
        if len(holders := {part for pair in pairs for part in pair}) == 1:
            gains[holders.pop()] += concepts.weights[concept]
            del homes[concept]

    program = parts.program(gains, budget)
    for concept, pairs in homes.items():
        covered = program.variables([concepts.weights[concept]])
        occurrences = [program.both(*pair) for pair in sorted(pairs)]
        program.limit([*covered, *occurrences], [1] + [-1] * len(occurrences), 0)
    for root in parts.roots:
        own = np.flatnonzero(parts.trunks == root)
        if min_share * words[own].sum() > words[root]:
            program.limit([root, *own], [min_share * words[own].sum(), *-words[own]], 0)
    return program.maximize(max_nodes)[: len(words)]
