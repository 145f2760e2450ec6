"""_work/totals.json: what the last run saved so that an unchanged rerun has nothing to do."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ray_summ.evaluation import RowStats
from ray_summ.pipeline.summarize.shards import key_of
from ray_summ.storage.output.manifest import PublishedFile
from ray_summ.storage.output.names import TOTALS
from ray_summ.storage.store import Store, Unreadable

_VERSION = 2


@dataclass(frozen=True)
class LastRun:
    """What lets a run on an unchanged corpus write its report with no shard and no model."""

    digest: str = ""
    """A hash of the input's listing and the published files; empty if anything needs a retry."""
    stats: RowStats = field(default_factory=RowStats)
    explanations: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, store: Store) -> Self:
        """Empty unless the file is just as this version wrote it."""
        found = read_json(store, TOTALS)
        if found.pop("checksum", None) != key_of(found) or found["version"] != _VERSION:
            return cls()
        return cls(found["digest"], RowStats.from_json(found["tally"]), found["explanations"])

    def to_json(self) -> bytes:
        saved = {
            "digest": self.digest,
            "tally": self.stats.to_json().decode(),
            "explanations": self.explanations,
            "version": _VERSION,
        }
        saved = json.loads(json.dumps(saved, default=lambda array: np.asarray(array).tolist()))
        return json.dumps(saved | {"checksum": key_of(saved)}).encode()


def read_json(store: Store, name: str) -> dict[str, Any]:
    """Empty if the file is missing or damaged: these are files that a run can do without."""
    with suppress(FileNotFoundError, ValueError, Unreadable):
        if isinstance(found := json.loads(store.read(name)), dict):
            return found
    return {}


def digest_of(listing: str, files: Sequence[PublishedFile]) -> str:
    return listing and key_of(listing, [file.part for file in files])
