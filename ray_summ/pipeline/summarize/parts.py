"""A shard's result in the store: its output rows, its cache entries and its stats."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from ray_summ.arrays import Floats, bounds_of
from ray_summ.evaluation import METRICS, RowStats
from ray_summ.pipeline.columns import SUMMARY_COLUMNS
from ray_summ.pipeline.summarize.shards import key_of
from ray_summ.pipeline.summarize.spec import JobSpec
from ray_summ.storage.inputs import labels
from ray_summ.storage.output import cache
from ray_summ.storage.output.manifest import PublishedFile
from ray_summ.storage.output.names import Part
from ray_summ.storage.output.row_files import (
    Damaged,
    Origin,
    Sources,
    count_members,
    encode_rows,
    read_rows,
)
from ray_summ.storage.schemas import common_schema, conform
from ray_summ.storage.store import Store
from ray_summ.summary import Summary

SCORES_SHAPE = (2, len(METRICS), 3)
"""The shape of one row's scores from `score_rows`."""
GIVEN = "given"
"""The method of a summary that came in the input."""

_SCORES_AT = cache.FINGERPRINT_BYTES
_SUMMARY_AT = _SCORES_AT + 8 * int(np.prod(SCORES_SHAPE))
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=int).encode


def pack(reference: bytes, scores: Floats, summary: Summary) -> bytes:
    """A cache entry: the reference's fingerprint, the scores against it, and the summary."""
    # As a plain float: the encoder takes any of NumPy's numbers for an offset, and would round it.
    confidence = None if summary.confidence is None else float(summary.confidence)
    written = _encode(
        [summary.text, summary.source_spans, summary.method, summary.error, confidence]
    )
    return reference + scores.astype("<f8").tobytes() + written.encode()


def unpack(entries: Sequence[bytes]) -> tuple[Floats, list[Summary]]:
    scores = np.frombuffer(b"".join(entry[_SCORES_AT:_SUMMARY_AT] for entry in entries), "<f8")
    written = json.loads(b"[%b]" % b",".join(entry[_SUMMARY_AT:] for entry in entries))
    summaries = [Summary(text, tuple(map(tuple, spans)), *rest) for text, spans, *rest in written]
    return scores.reshape(-1, *SCORES_SHAPE), summaries


class PartInfo(NamedTuple):
    """A written part's location and counts: all that the driver holds of it."""

    part: Part
    location: str
    """The name of its file of rows."""
    rows: int
    failed: int
    good_members: int
    size: int
    schema: pa.Schema
    computed: int = 0
    """How many of its rows this run computed."""

    @classmethod
    def of(cls, part: Part, location: str, size: int, schema: pa.Schema, stats: RowStats) -> Self:
        good_members = stats.members - stats.failed_members
        return cls(part, location, stats.total, stats.failed, good_members, size, schema)

    @property
    def published(self) -> PublishedFile:
        return PublishedFile(
            name=self.location,
            rows=self.rows,
            failed=self.failed,
            good_members=self.good_members,
            bytes=self.size,
        )


def look_up(store: Store, part: Part, location: str, size: int) -> tuple[PartInfo, RowStats] | None:
    """A part that an earlier run wrote, all of it reused. None if its cache is damaged."""
    try:
        stats, schema = _notes(store, part)
    except Damaged:
        return None
    return PartInfo.of(part, location, size, schema, stats), replace(stats, reused=stats.total)


def with_members(stats: RowStats, table: pa.Table) -> RowStats:
    members, good = count_members(table)
    return replace(stats, members=members, failed_members=members - good)


def stats_of(store: Store, stored: PartInfo) -> RowStats:
    return replace(_notes(store, stored.part)[0], reused=stored.rows - stored.computed)


@dataclass(frozen=True)
class PartData:
    """A part's contents, in memory."""

    table: pa.Table
    sources: Sources | None
    fingerprints: Sequence[bytes]
    entries: Sequence[bytes]
    stats: RowStats

    @classmethod
    def load(cls, store: Store, location: str) -> Self:
        return cls.with_cache(store, location, *read_rows(store, location))

    @classmethod
    def with_cache(cls, store: Store, location: str, table: pa.Table, origin: Origin) -> Self:
        """Adds their cache to the rows read from `location`.

        If the cache is damaged the rows are kept, but they are never reused and have no scores.
        """
        part = Part.named_in(location)
        assert part
        with suppress(Damaged):
            prints = cache.read_fingerprints(store, part.cache).view(f"V{cache.FINGERPRINT_BYTES}")
            entries, (stats, _) = cache.read_entries(store, part.cache), _notes(store, part)
            return cls(table, origin.sources, prints.tolist(), entries, stats)
        unscored = np.full(SCORES_SHAPE, np.nan)
        entries = [pack(cache.NO_FINGERPRINT, unscored, each) for each in _summaries_in(table)]
        never = [cache.NO_FINGERPRINT] * len(table)
        return cls(table, origin.sources, never, entries, _stats(table, entries))

    def subset(self, wanted: Callable[[str], bool]) -> Self:
        """The rows that came from the wanted input files."""
        sources = self.sources or []
        chosen, counts = [wanted(name) for name, _ in sources], [rows for _, rows in sources]
        kept = np.repeat(chosen, counts)
        # Slices, since Arrow cannot filter every type that it can read.
        slices = compress(map(self.table.slice, bounds_of(counts).tolist(), counts), chosen)
        table = pa.concat_tables([self.table.slice(0, 0), *slices])
        prints, entries = (list(compress(each, kept)) for each in (self.fingerprints, self.entries))
        files = list(compress(sources, chosen))
        return type(self)(table, files, prints, entries, _stats(table, entries))

    def save(self, spec: JobSpec, key: str, generation: int) -> PartInfo:
        """The cache goes last, and marks the part as finished.

        Both files are named for the rows' content. So whoever else still works on this shard,
        such as the actor of a dead run, writes either the same again or another part.
        """
        rows, digest = encode_rows(self.table, Origin(spec.identity, self.sources))
        part = Part(spec.signature, key, digest, generation)
        store = spec.output.store
        notes = {
            "tally": replace(self.stats, reused=0, microseconds=0).to_json(),
            "schema": self.table.schema.serialize().hex(),
        }
        store.write(part.rows, rows)
        store.write(part.cache, cache.cache_bytes(self.fingerprints, self.entries, notes))
        return PartInfo.of(part, part.rows, len(rows), self.table.schema, self.stats)


def _notes(store: Store, part: Part) -> tuple[RowStats, pa.Schema]:
    notes = cache.read_notes(store, part.cache)
    schema = pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(notes["schema"].decode())))
    return RowStats.from_json(notes["tally"]), schema


def _stats(table: pa.Table, entries: Sequence[bytes]) -> RowStats:
    scores, summaries = unpack(entries)
    return with_members(RowStats.of(labels(table["id"]), summaries, scores=scores), table)


def _summaries_in(table: pa.Table) -> list[Summary]:
    if "summary" not in table.column_names:
        return [Summary("", (), GIVEN, error) for error in table["error"].to_pylist()]
    columns = table.select(SUMMARY_COLUMNS).to_pydict().values()
    return [
        Summary(text, tuple((span["start"], span["end"]) for span in spans), *rest)
        for text, spans, *rest in zip(*columns, strict=True)
    ]


def with_one_schema(spec: JobSpec, parts: Sequence[PartInfo], generation: int) -> list[PartInfo]:
    """A part is rewritten if its types differ from those that all have in common."""
    store = spec.output.store
    schemas = [stored.schema for stored in parts]
    schema = common_schema(schemas, lambda at: read_rows(store, parts[at].location)[0])

    def widened(stored: PartInfo) -> PartInfo:
        data = PartData.load(store, stored.location)
        data = replace(data, table=conform(data.table, schema))
        # Under a key of its own, or the wider types would outlast the file that caused them.
        return data.save(spec, key_of(stored.part.key, "widened"), generation)

    return [stored if stored.schema == schema else widened(stored) for stored in parts]
