"""The integer programs that delete words: the heaviest parts stay, each with its parent."""

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints
from ray_summ.methods.classical.programs.trees import Parts
from ray_summ.text import Budget


def squeeze(parts: Parts, weights: Floats, roots: Ints, budget: Budget, max_nodes: int) -> Bools:
    """Keeps a run of these sentences, as long as their trunks fit, and their weightiest words."""
    words = parts.words
    roots = roots[budget.first_run(words[roots])]
    kept = np.zeros(len(words), bool)
    kept[roots] = True
    allowed = kept[parts.trunks]
    if budget.fits(words[allowed].sum()):
        return allowed
    program = parts.program(parts.total(weights[parts.tokens]), budget)
    program.limit(roots, -np.ones(len(roots)), -len(roots))
    program.limit(np.arange(len(words)), ~allowed, 0)
    return kept | program.maximize(max_nodes)


def shrink(parts: Parts, weights: Floats, ratio: float, max_nodes: int) -> Bools:
    """Every sentence's weightiest words, within `ratio` of its length or else its trunk alone."""
    words = parts.words
    program = parts.program(parts.total(weights[parts.tokens]), Budget(int(words.sum())))
    for root in parts.roots:
        own = np.flatnonzero(parts.trunks == root)
        program.limit(own, words[own], max(words[root], int(ratio * words[own].sum())))
    kept = program.maximize(max_nodes)
    kept[parts.roots] = True
    return kept
