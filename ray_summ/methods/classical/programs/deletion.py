"""Compression by deletion (Clarke and Lapata 2008): the chunks of most tf-idf weight stay."""

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints
from ray_summ.methods.classical.programs.chunks import Chunks
from ray_summ.text import Budget


def compress_to_budget(
    chunks: Chunks, weights: Floats, roots: Ints, budget: Budget, max_nodes: int
) -> Bools:
    """Keeps as long a run of `roots` as fits, and fills the room left with their best chunks."""
    words = chunks.words
    roots = roots[budget.first_run(words[roots])]
    kept = np.zeros(len(words), bool)
    kept[roots] = True
    allowed = kept[chunks.root_of]
    if budget.fits(words[allowed].sum()):
        return allowed
    program = chunks.program(chunks.total(weights[chunks.tokens]), budget)
    program.limit(roots, -np.ones(len(roots)), -len(roots))
    program.limit(np.arange(len(words)), ~allowed, 0)
    return kept | program.maximize(max_nodes)


def compress_to_ratio(chunks: Chunks, weights: Floats, ratio: float, max_nodes: int) -> Bools:
    """Keeps each sentence's best chunks within `ratio` of its length, and always its root."""
    words = chunks.words
    program = chunks.program(chunks.total(weights[chunks.tokens]), Budget(int(words.sum())))
    for root in chunks.roots:
        own = np.flatnonzero(chunks.root_of == root)
        program.limit(own, words[own], max(words[root], int(ratio * words[own].sum())))
    kept = program.maximize(max_nodes)
    kept[chunks.roots] = True
    return kept
