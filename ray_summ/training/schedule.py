"""How far a run is, and what follows from that: its learning rate, and when to validate or stop.

Every answer here depends on `Progress` alone, of which each worker holds an equal copy.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ray_summ.training.settings import TrainingSettings

_WARM_UP_STEPS = 100


@dataclass
class Progress:
    documents: int = 0
    """Trained on, by all workers together."""
    steps: int = 0
    seconds: float = 0.0
    epoch: int = 0
    documents_in_epoch: int = 0
    best: float = -math.inf
    """The best validation score of the model in training."""
    stale: int = 0
    """Validations since then."""
    history: list[dict[str, Any]] = field(default_factory=list)

    @property
    def unvalidated(self) -> int:
        """Documents since the last validation."""
        return self.documents - (self.history[-1]["documents"] if self.history else 0)


class Status(NamedTuple):
    """For a progress bar."""

    share: float
    activity: str


@dataclass(frozen=True)
class Schedule:
    settings: TrainingSettings
    rows: int
    max_seconds: float | None

    def share_done(self, progress: Progress) -> float:
        by_data = progress.documents / (self.settings.epochs * self.rows)
        return max(by_data, progress.seconds / (self.max_seconds or math.inf))

    def share_of_peak_rate(self, progress: Progress) -> float:
        share = self.share_done(progress)
        warm = max((progress.steps + 1) / _WARM_UP_STEPS, 20 * share)
        return max(min(warm, 1 - share), 0)

    def validation_is_due(self, progress: Progress) -> bool:
        return progress.unvalidated >= self.settings.validate_every

    def reason_to_stop(self, progress: Progress) -> str | None:
        if progress.stale >= self.settings.patience:
            return f"no better score in {progress.stale} validations"
        if progress.epoch >= self.settings.epochs:
            return "the last epoch is done"
        if progress.seconds >= (self.max_seconds or math.inf):
            return "the time budget is spent"
        return None
