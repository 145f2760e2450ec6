"""What a run publishes: its parts in one schema, and its reports."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from ray_summ.errors import UserError
from ray_summ.evaluation import Report, Tally, render_page
from ray_summ.pipeline.summarize.shards import key_of
from ray_summ.pipeline.summarize.task import Task, summarizer_of
from ray_summ.storage.output.manifest import Published
from ray_summ.storage.output.names import PAGE, REPORT, TOTALS
from ray_summ.storage.store import Store, Unreadable
from ray_summ.summary import Explanation

_VERSION = 2


@dataclass(frozen=True)
class Totals:
    """What lets a run on an unchanged corpus write its report with no shard and no model."""

    digest: str = ""
    """Of the input's listing and the published files; empty if the run left something to retry."""
    tally: Tally = field(default_factory=Tally)
    explanations: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, store: Store) -> Self:
        """Empty unless the file is just as this version wrote it."""
        found = read_json(store, TOTALS)
        if found.pop("checksum", None) != key_of(found) or found["version"] != _VERSION:
            return cls()
        return cls(found["digest"], Tally.from_json(found["tally"]), found["explanations"])

    def to_json(self) -> bytes:
        saved = vars(self) | {"version": _VERSION, "tally": self.tally.to_json().decode()}
        saved = json.loads(json.dumps(saved, default=lambda array: np.asarray(array).tolist()))
        return json.dumps(saved | {"checksum": key_of(saved)}).encode()


def read_json(store: Store, name: str) -> dict[str, Any]:
    """Empty if the file is missing or damaged: these are files that a run can do without."""
    with suppress(FileNotFoundError, ValueError, Unreadable):
        if isinstance(found := json.loads(store.read(name)), dict):
            return found
    return {}


def digest_of(listing: str, files: Sequence[Published]) -> str:
    return listing and key_of(listing, [file.part for file in files])


def documents(task: Task, report: Report, totals: Totals) -> dict[str, bytes]:
    """`totals` comes with the last run's explanations, which are used again where they fit."""
    explained: dict[str, Any] = {}

    def explain(text: str) -> Explanation | None:
        key = key_of(task.signature, text)
        known = key in totals.explanations
        explained[key] = totals.explanations[key] if known else _explain(task, text)
        return explained[key] and Explanation(**explained[key])

    page = render_page(report, totals.tally, explain)
    return {
        REPORT: json.dumps(report, indent=2, ensure_ascii=False).encode(errors="replace"),
        PAGE: page.encode(errors="replace"),
        TOTALS: replace(totals, explanations=explained).to_json(),
    }


def _explain(task: Task, text: str) -> dict[str, Any] | None:
    if task.config is None or not task.config.entry.network:
        return None
    # The driver may lack the actors' GPU, and a picture is not worth a finished run.
    with suppress(UserError):
        if explanation := summarizer_of(task.config).explain(text):
            return asdict(explanation)
    return None
