"""Minimum-error-rate tuning of a few weights, with the network frozen."""

import copy
from collections.abc import Callable, Sequence

from torch import Tensor

from ray_summ.nn.model import Model
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.nn.weights import load_model, save_model
from ray_summ.storage.store import Store
from ray_summ.summarizer import Summarizer
from ray_summ.training.examples import Example
from ray_summ.training.objectives.base import Objective, Scores
from ray_summ.training.validation import labelled, total

_STEPS = (2.0, 1.0, 0.5)
_MOST_MOVES = 4


def tune_folder(
    store: Store,
    network: type[Model],
    objective: Objective,
    summarizer_of: Callable[[Model], Summarizer],
    rows: Sequence[Example],
) -> str:
    """Tunes the folder's model for the objective's score on `rows`, and says what came of it."""
    folder = ModelFolder.open(store.uri)
    model = load_model(folder, network)
    summarizer = summarizer_of(copy.deepcopy(model))
    weights = summarizer.model.tuned_weights()  # type: ignore[attr-defined]

    def scores() -> Scores:
        return objective.score(objective.summaries(summarizer, rows), rows)

    # A fine-tuned model has its starting model's weights, which the search may not match.
    before = scores()
    tune(weights, lambda: total(scores()))
    if total(tuned := scores()) < total(before):
        return f"Tuning found no better weights: {labelled(before)}"
    model.tuned_weights().copy_(weights)  # type: ignore[union-attr]
    save_model(store, folder.network, model, folder.training | {"tuned": tuned})
    return f"Tuned the weights to {weights.tolist()}: {labelled(tuned)}"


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
