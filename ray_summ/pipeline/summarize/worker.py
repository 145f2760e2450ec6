"""The work on one shard, which is the same in an actor and in the driver's own process."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ray_summ.arrays import Floats
from ray_summ.evaluation import METRICS, SYSTEM, F, RowStats, report, score_rows
from ray_summ.pipeline.columns import Failures, Rows, Unusable, strings
from ray_summ.pipeline.inference import CRASHED, cached_summarizer, summarize_batch, summary_columns
from ray_summ.pipeline.summarize import parts
from ray_summ.pipeline.summarize.parts import GIVEN, PartData, PartInfo
from ray_summ.pipeline.summarize.shards import OversizedError, Shard, key_of
from ray_summ.pipeline.summarize.spec import JobSpec
from ray_summ.storage.inputs import labels
from ray_summ.storage.inputs.pdf import process as pdfium
from ray_summ.storage.output.cache import NO_FINGERPRINT, CacheIndex, CacheReader, fingerprint
from ray_summ.summary import Summary
from ray_summ.text.markup import plain_text


@dataclass(frozen=True)
class ShardResult:
    key: str
    """The shard's key."""
    text_bytes: int
    stats: RowStats = field(default_factory=RowStats)
    failures: Failures = field(default_factory=dict)
    stored: PartInfo | None = None
    core_seconds: float = 0.0
    """CPU time, without the loading of the model."""
    worker: str = ""
    smaller: Sequence[Shard] = ()
    """If the shard was too large and nothing was done, the shards to run in its place."""


ShardWorker = Callable[[Shard], ShardResult]


def part_key(key: str, lacking: Iterable[str]) -> str:
    """A part with failed files or rows gets a key that no shard has, so the next run retries it."""
    return key_of(key, lacks) if (lacks := sorted(lacking)) else key


def fingerprints_of(rows: Rows) -> list[bytes]:
    return list(map(fingerprint, rows["text"], rows["query"], rows["summary"]))


class Worker:
    """Reads a shard, reuses what the cache has, computes the rest and stores a part."""

    def __init__(self, spec: JobSpec, index: CacheIndex, generation: int) -> None:
        self.spec, self.generation = spec, generation
        self.cache = CacheReader(spec.output.store, index)

    def __call__(self, shard: Shard) -> ShardResult:
        self.started = _clocks()
        try:
            rows, failures = shard.read(self.spec.columns)
        except OversizedError as error:
            return ShardResult(shard.key, shard.text_bytes, smaller=error.shards)
        fingerprints = fingerprints_of(rows)
        entries = self.cache(fingerprints)
        reused = len(rows) - entries.count(None)
        summaries, scores, packed = self._complete(rows, entries)
        crashed = [row for row, s in enumerate(summaries) if (s.error or "").startswith(CRASHED)]
        for row in crashed:
            fingerprints[row] = NO_FINGERPRINT
        ids = labels(rows.carried["id"])
        texts = strings(rows["text"]) if "text" in rows.cells else None
        stats = RowStats.of(
            ids,
            summaries,
            texts,
            rows["reference"],
            scores=scores,
            reused=reused,
            text_format=self.spec.text_format,
        )
        table = self._table(rows, summaries, scores)
        stats = parts.with_members(stats, table)
        part = PartData(table, rows.sources, fingerprints, packed, stats)
        key = part_key(shard.key, [*failures, *map(str, crashed)])
        stored = part.save(self.spec, key, self.generation)._replace(computed=len(rows) - reused)
        seconds, core_seconds = (_clocks() - self.started).tolist()
        stats = replace(stats, microseconds=round(seconds * 1e6))
        return ShardResult(shard.key, shard.text_bytes, stats, failures, stored, core_seconds)

    def _complete(
        self, rows: Rows, cached: Sequence[bytes | None]
    ) -> tuple[list[Summary], Floats, list[bytes]]:
        """Each row's summary, scores and cache entry."""
        old = [row for row, entry in enumerate(cached) if entry]
        new = [row for row, entry in enumerate(cached) if not entry]
        entries = [entry or b"" for entry in cached]
        scores = np.empty((len(rows), *parts.SCORES_SHAPE))
        scores[old], reused = parts.unpack(_pick(entries, old))
        by_row = dict(zip(old + new, reused + self._summarize(rows, new), strict=True))
        summaries = _pick(by_row, range(len(rows)))

        references = [fingerprint(each or None, report.SIGNATURE) for each in rows["reference"]]
        stale = [row for row, entry in enumerate(entries) if not entry.startswith(references[row])]
        scores[stale] = score_rows(
            _pick(summaries, stale),
            _pick(rows["reference"], stale),
            self._prose(_pick(rows["text"], stale), _pick(rows["reference"], stale)),
        )
        for row in stale:
            entries[row] = parts.pack(references[row], scores[row], summaries[row])
        return summaries, scores, entries

    def _prose(self, texts: list[Any], references: list[Any]) -> list[str | None]:
        """For the lead-3 baseline, which only a row with a reference has."""
        text_format = self.spec.text_format
        pairs = zip(texts, references, strict=True)
        return [plain_text(text, text_format) if scored else None for text, scored in pairs]

    def _summarize(self, rows: Rows, wanted: list[int]) -> list[Summary]:
        if self.spec.config is None or not wanted:
            return list(map(_given, _pick(rows["summary"], wanted)))
        before = _clocks()
        summarizer = cached_summarizer(self.spec.config)
        self.started += _clocks() - before
        texts = _pick(rows["text"], wanted)
        queries = _pick(rows["query"], wanted) if "query" in rows.cells else None
        return summarize_batch(summarizer, texts, queries)

    def _table(self, rows: Rows, summaries: list[Summary], scores: Floats) -> pa.Table:
        written = summary_columns(summaries)
        if self.spec.config is None:
            written = {"error": written["error"]}
        if "reference" in rows.cells:
            for index, metric in enumerate(METRICS):
                written[metric] = pa.array(scores[:, SYSTEM, index, F], from_pandas=True)
        carried = dict(zip(rows.carried.column_names, rows.carried.columns, strict=True))
        return pa.table({"id": carried.pop("id")} | written | carried)


def _given(cell: object) -> Summary:
    if isinstance(cell, str):
        return Summary(cell, (), GIVEN)
    if isinstance(cell, Unusable):
        return Summary("", (), GIVEN, cell.error)
    return Summary("", (), GIVEN, "the summary is " + ("null" if cell is None else "not text"))


def _pick(cells: Any, rows: Sequence[int]) -> list[Any]:
    return [cells[row] for row in rows]


def _clocks() -> Floats:
    return np.array([time.perf_counter(), time.process_time() + pdfium.cpu_seconds()])
