"""Minimum-error-rate tuning of a few weights, with the network frozen."""

from collections.abc import Callable

from torch import Tensor

_STEPS = (2.0, 1.0, 0.5)
_MOST_MOVES = 4


def tune(weights: Tensor, score: Callable[[], float]) -> None:
    """Coordinate ascent from zero, in place. `score` decodes with `weights` as they stand."""
    weights.zero_()
    best = score()
    for step in _STEPS:
        for index in range(len(weights)):
            for direction in (step, -step):
                before = best
                for _ in range(_MOST_MOVES):
                    weights[index] += direction
                    if (moved := score()) <= best:
                        weights[index] -= direction
                        break
                    best = moved
                if best > before:
                    break
