"""An integer program over binary variables, solved by HiGHS."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from ray_summ.arrays import Bools, Floats, Ints, bounds_of
from ray_summ.text import Budget

if TYPE_CHECKING:  # It is slow to import, and checking a method's settings does not need it.
    import highspy


class Program:
    def __init__(self) -> None:
        self._gains: list[float] = []
        self._rows: list[tuple[ArrayLike, ArrayLike]] = []
        self._limits: list[float] = []

    def variables(self, gains: Floats | Sequence[float]) -> Ints:
        """Adds one for each gain."""
        first = len(self._gains)
        self._gains.extend(gains)
        return np.arange(first, len(self._gains))

    def limit(self, variables: ArrayLike, weights: ArrayLike, most: float) -> None:
        """Requires that the weighted sum of the variables be at most `most`."""
        self._rows.append((variables, weights))
        self._limits.append(most)

    def keep_within(self, budget: Budget, variables: ArrayLike, words: ArrayLike) -> None:
        """Requires that the chosen variables, which stand for so many words each, fit."""
        self.limit(variables, words, budget.room)

    def both(self, first: int, second: int) -> int:
        """A variable that can be 1 only if both of these are."""
        if first == second:
            return first
        [both] = self.variables([0])
        self.limit([both, first], [1, -1], 0)
        self.limit([both, second], [1, -1], 0)
        return both

    def maximize(self, max_nodes: int) -> Bools:
        """Which variables are 1; none, if no solution was found.

        The limit is on nodes, not time, so that a busy machine gives the same answer.
        """
        solution = _solve(self._model(), mip_max_nodes=max_nodes, mip_rel_gap=0)
        if not solution.value_valid:
            return np.zeros(len(self._gains), bool)
        return np.array(solution.col_value) > 0.5

    def _model(self) -> highspy.HighsLp:
        columns, weights = zip(*self._rows, strict=True)
        height, width = len(columns), len(self._gains)
        matrix = csr_array(
            (np.concatenate(weights), np.concatenate(columns), bounds_of(list(map(len, columns)))),
            (height, width),
        )
        matrix.sum_duplicates()
        import highspy

        matrix, model = matrix.tocsc(), highspy.HighsLp()
        model.num_row_, model.num_col_ = height, width
        model.col_cost_ = -np.array(self._gains)
        model.col_lower_, model.col_upper_ = [0] * width, [1] * width
        model.integrality_ = [highspy.HighsVarType.kInteger] * width
        model.row_lower_, model.row_upper_ = [-np.inf] * height, self._limits
        model.a_matrix_.start_, model.a_matrix_.index_ = matrix.indptr, matrix.indices
        model.a_matrix_.value_ = matrix.data
        return model


def _solve(model: highspy.HighsLp, **options: float) -> highspy.HighsSolution:
    """On one thread: HiGHS's others spin while they wait, and a forked child waits for them."""
    import highspy

    solver = highspy.Highs()
    for name, value in {"output_flag": False, "threads": 1, **options}.items():
        solver.setOptionValue(name, value)
    solver.passModel(model)
    # HiGHS keeps a scheduler for each thread that calls it, and refuses a run that asks for
    # another size. The caller's own use of HiGHS must not stop this run, nor this run theirs.
    solver.resetGlobalScheduler(False)
    try:
        solver.run()
    finally:
        solver.resetGlobalScheduler(False)
    return solver.getSolution()
