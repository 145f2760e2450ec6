"""The base of every objective: which examples a network sees, its losses, and how it is judged.

The training loop knows objectives only through this class. It imports no torch, so that the tasks
which read a corpus need not either.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from ray_summ.evaluation import MAIN_METRICS, F, rouge_array
from ray_summ.settings import Settings, in_brackets
from ray_summ.summarizer import Summarizer
from ray_summ.training.examples import Batch, Example

if TYPE_CHECKING:
    from torch import Tensor, nn


S = TypeVar("S", bound=Settings)

Scores = dict[str, float]
"""By name. Higher is better, and models are ranked by the sum."""


class Objective(ABC, Generic[S]):
    """Subclass it as `Objective[YourSettings]`. Each setting is a key of the training config."""

    needs_references: ClassVar[bool] = True
    """Whether the corpus has them. If not, `examples` may make them."""
    needs_generator: ClassVar[bool] = False
    """Whether it can train only a method that writes word by word."""
    needs_trained_model: ClassVar[bool] = False
    """Whether it can only improve a model given as --model."""
    training_defaults: ClassVar[Mapping[str, Any]] = {}
    """Where it needs other training settings than the method's."""
    usable_row: ClassVar[str] = "both a text and a reference"
    """Completes "No row has ...", the message for a corpus that gives no example."""
    side_columns: Sequence[str] = ()
    """Further columns of the corpus, whose cells reach `Example.side` and `Batch.side`."""

    def __init__(self, settings: S) -> None:
        self.settings = settings

    @classmethod
    def settings_class(cls) -> type[Settings]:
        return in_brackets(cls, Settings)

    def examples(self, rows: Sequence[Example]) -> Iterable[Example]:
        """What to train and validate on, from some rows of a corpus. It runs before `prepare`."""
        return rows

    def prepare(self, model: Any, start: Summarizer) -> nn.Module | None:
        """Runs once on each worker. `start` is the method around a frozen copy of the first model.

        A module that it returns, such as a critic or another task's head, is trained with the
        model and kept in the checkpoint, but is no part of the finished model.
        """
        return None

    @abstractmethod
    def losses(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        """Named scalars, which the loop adds up and minimises. `model` is the method's network."""

    def summaries(self, summarizer: Summarizer, rows: Sequence[Example]) -> list[str]:
        """What the model writes for validation rows."""
        return [summary.text for summary in summarizer.summarize(row.text for row in rows)]

    def score(self, summaries: Sequence[str], rows: Sequence[Example]) -> Scores:
        """Of a model's summaries of the validation rows, and of lead-3's."""
        scores = rouge_array(summaries, [row.references for row in rows], metrics=MAIN_METRICS)
        return dict(zip(MAIN_METRICS, scores[:, :, F].mean(0).round(2).tolist(), strict=True))
