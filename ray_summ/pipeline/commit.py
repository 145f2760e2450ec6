"""Turns a run's parts into the output: one schema, the reports, and last the manifest."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from ray_summ.errors import UserError
from ray_summ.evaluation import Report, Tally, render_page
from ray_summ.methods import METHODS
from ray_summ.pipeline.parts import Finished, Stored
from ray_summ.pipeline.plan import key_of
from ray_summ.pipeline.task import Task, summarizer_of
from ray_summ.storage.claim import Claim
from ray_summ.storage.output import PAGE, REPORT, TOTALS, Contents, Manifest, Published
from ray_summ.storage.schemas import common_schema, conform
from ray_summ.storage.store import Store
from ray_summ.summary import Explanation

_VERSION = 1


@dataclass(frozen=True)
class Totals:
    """What lets a run on an unchanged corpus write its report with no shard and no model."""

    digest: str = ""
    """Of the input's listing and the published files; empty if the run left something to retry."""
    tally: Tally = field(default_factory=Tally)
    explanations: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, store: Store) -> Self:
        found = read_json(store, TOTALS)
        if found.get("version") != _VERSION:
            return cls()
        return cls(found["digest"], Tally.from_json(found["tally"]), found["explanations"])

    def to_json(self) -> bytes:
        saved = vars(self) | {"version": _VERSION, "tally": self.tally.to_json().decode()}
        return json.dumps(saved, default=lambda array: np.asarray(array).tolist()).encode()


def read_json(store: Store, name: str) -> dict[str, Any]:
    """Empty if the file is missing or damaged: these are files that a run can do without."""
    with suppress(FileNotFoundError, ValueError):
        if isinstance(found := json.loads(store.read(name)), dict):
            return found
    return {}


def digest_of(listing: str, files: Sequence[Published]) -> str:
    return listing and key_of(listing, [file.name for file in files])


def arrange(task: Task, parts: Sequence[Stored]) -> dict[str, Published]:
    """The published file for each part's location. A part is rewritten if its types differ."""
    store, files = task.output.store, {}
    schema = common_schema(stored.schema for stored in parts)
    for place, stored in enumerate(parts):
        if stored.schema != schema:
            whole = Finished.load(store, stored.part, stored.location)
            whole = replace(whole, table=conform(whole.table, schema))
            # Under a key of its own, or the wider types would outlast the file that caused them.
            stored = whole.save(store, stored.part.signature, key_of(stored.part.key, "widened"))
        name = task.output.published_name(place, stored.part)
        files[stored.location] = Published(name=name, rows=stored.rows, bytes=stored.size)
    return files


def commit(
    task: Task,
    claim: Claim,
    before: Contents,
    files: dict[str, Published],
    report: Report,
    totals: Totals,
) -> None:
    """`totals` comes with the last run's explanations, which are used again where they fit."""
    explained: dict[str, Any] = {}

    def explain(text: str) -> Explanation | None:
        key = key_of(task.signature, text)
        known = key in totals.explanations
        explained[key] = totals.explanations[key] if known else _explain(task, text)
        return explained[key] and Explanation(**explained[key])

    page = render_page(report, totals.tally, explain)
    documents = {
        REPORT: json.dumps(report, indent=2, ensure_ascii=False).encode(errors="replace"),
        PAGE: page.encode(errors="replace"),
        TOTALS: replace(totals, explanations=explained).to_json(),
    }
    manifest = Manifest(
        finished=report["finished"],
        signature=task.signature,
        rows=totals.tally.total,
        unreadable_files=report["failed_files"]["total"],
        files=list(files.values()),
    )
    task.output.publish(claim, before, manifest, list(files), documents)


def _explain(task: Task, text: str) -> dict[str, Any] | None:
    if task.recipe is None or not METHODS[task.recipe.method].network:
        return None
    # The driver may lack the actors' GPU, and a picture is not worth a finished run.
    with suppress(UserError):
        if explanation := summarizer_of(task.recipe).explain(text):
            return asdict(explanation)
    return None
