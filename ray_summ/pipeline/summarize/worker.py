"""The work on one shard, which is the same in an actor and in the driver's own process."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ray_summ.arrays import Floats
from ray_summ.errors import UserError
from ray_summ.evaluation import METRICS, SYSTEM, F, Tally, report, score_rows
from ray_summ.pipeline.summarize import parts
from ray_summ.pipeline.summarize.columns import Failures, Rows, Unusable
from ray_summ.pipeline.summarize.parts import GIVEN, Finished, Stored
from ray_summ.pipeline.summarize.shards import OversizedError, Shard, key_of
from ray_summ.pipeline.summarize.task import Task, summarizer_of
from ray_summ.storage.inputs import labels
from ray_summ.storage.output.cache import NO_FINGERPRINT, Index, Recall, fingerprint
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary

_CRASHED = "the method crashed: "
_MOST_CRASHES = 8


@dataclass(frozen=True)
class Result:
    key: str
    """The shard's."""
    text_bytes: int
    tally: Tally = field(default_factory=Tally)
    failures: Failures = field(default_factory=dict)
    stored: Stored | None = None
    core_seconds: float = 0.0
    """Like the tally's time, this leaves out the loading of the model."""
    worker: str = ""
    smaller: Sequence[Shard] = ()
    """If the shard was too large and nothing was done, the shards to run in its place."""


Work = Callable[[Shard], Result]


def final_key(key: str, lacking: Iterable[str]) -> str:
    """What lacks something is stored under a key that no plan has, so the next run tries again."""
    return key_of(key, lacks) if (lacks := sorted(lacking)) else key


def fingerprints_of(rows: Rows) -> list[bytes]:
    return list(map(fingerprint, rows["text"], rows["query"], rows["summary"]))


class Worker:
    """Reads a shard, reuses what the cache has, computes the rest and stores a part."""

    def __init__(self, task: Task, index: Index, generation: int) -> None:
        self.task, self.generation = task, generation
        self.recall = Recall(task.output.store, index)

    def __call__(self, shard: Shard) -> Result:
        self.started = _clocks()
        try:
            rows, failures = shard.read(self.task.columns)
        except OversizedError as error:
            return Result(shard.key, shard.text_bytes, smaller=error.shards)
        fingerprints = fingerprints_of(rows)
        entries = self.recall(fingerprints)
        reused = len(rows) - entries.count(None)
        summaries, scores, packed = self._complete(rows, entries)
        crashed = [row for row, s in enumerate(summaries) if (s.error or "").startswith(_CRASHED)]
        for row in crashed:
            fingerprints[row] = NO_FINGERPRINT
        ids = labels(rows.carried["id"])
        texts = strings(rows["text"]) if "text" in rows.cells else None
        tally = Tally.of(ids, summaries, texts, rows["reference"], scores=scores, reused=reused)
        table = self._table(rows, summaries, scores)
        tally = parts.with_members(tally, table)
        part = Finished(table, rows.sources, fingerprints, packed, tally)
        key = final_key(shard.key, [*failures, *map(str, crashed)])
        stored = part.save(self.task, key, self.generation)._replace(computed=len(rows) - reused)
        seconds, core_seconds = (_clocks() - self.started).tolist()
        tally = replace(tally, microseconds=round(seconds * 1e6))
        return Result(shard.key, shard.text_bytes, tally, failures, stored, core_seconds)

    def _complete(
        self, rows: Rows, cached: Sequence[bytes | None]
    ) -> tuple[list[Summary], Floats, list[bytes]]:
        """Each row's summary, scores and cache entry."""
        old = [row for row, entry in enumerate(cached) if entry]
        new = [row for row, entry in enumerate(cached) if not entry]
        entries = [entry or b"" for entry in cached]
        scores = np.empty((len(rows), *parts.SCORES_SHAPE))
        scores[old], recalled = parts.unpack(_pick(entries, old))
        by_row = dict(zip(old + new, recalled + self._summarize(rows, new), strict=True))
        summaries = _pick(by_row, range(len(rows)))

        references = [fingerprint(each or None, report.SIGNATURE) for each in rows["reference"]]
        stale = [row for row, entry in enumerate(entries) if not entry.startswith(references[row])]
        scores[stale] = score_rows(
            _pick(summaries, stale),
            _pick(rows["reference"], stale),
            strings(_pick(rows["text"], stale)),
        )
        for row in stale:
            entries[row] = parts.pack(references[row], scores[row], summaries[row])
        return summaries, scores, entries

    def _summarize(self, rows: Rows, wanted: list[int]) -> list[Summary]:
        if self.task.config is None or not wanted:
            return list(map(_given, _pick(rows["summary"], wanted)))
        before = _clocks()
        summarizer = summarizer_of(self.task.config)
        self.started += _clocks() - before
        texts = _pick(rows["text"], wanted)
        queries = _pick(rows["query"], wanted) if "query" in rows.cells else None
        return [
            summarizer.failure(text.error) if isinstance(text, Unusable) else summary
            for text, summary in zip(texts, guarded(summarizer, texts, queries), strict=True)
        ]

    def _table(self, rows: Rows, summaries: list[Summary], scores: Floats) -> pa.Table:
        written = parts.summary_columns(summaries)
        if self.task.config is None:
            written = {"error": written["error"]}
        if "reference" in rows.cells:
            for index, metric in enumerate(METRICS):
                written[metric] = pa.array(scores[:, SYSTEM, index, F], from_pandas=True)
        carried = dict(zip(rows.carried.column_names, rows.carried.columns, strict=True))
        return pa.table({"id": carried.pop("id")} | written | carried)


def guarded(summarizer: Summarizer, texts: list[Any], queries: list[Any] | None) -> list[Summary]:
    """A text that crashes the method is found by halving the batch, and fails in its own row.

    If many do, the fault is not in the texts, and it stops the job.
    """
    crashes = 0

    def attempt(start: int, stop: int) -> list[Summary]:
        nonlocal crashes
        try:
            return summarizer.summarize(texts[start:stop], queries and queries[start:stop])
        except UserError:
            raise
        except Exception as error:
            if stop - start == 1:
                if (crashes := crashes + 1) > _MOST_CRASHES:
                    raise
                return [summarizer.failure(f"{_CRASHED}{type(error).__name__}: {error}"[:300])]
        middle = (start + stop) // 2
        return attempt(start, middle) + attempt(middle, stop)

    return attempt(0, len(texts))


def _given(cell: object) -> Summary:
    if isinstance(cell, str):
        return Summary(cell, (), GIVEN)
    return Summary("", (), GIVEN, "the summary is " + ("null" if cell is None else "not text"))


def strings(cells: list[Any]) -> list[str | None]:
    return [cell if isinstance(cell, str) else None for cell in cells]


def _pick(cells: Any, rows: Sequence[int]) -> list[Any]:
    return [cells[row] for row in rows]


def _clocks() -> Floats:
    return np.array([time.perf_counter(), time.process_time()])
