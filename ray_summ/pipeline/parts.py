"""A shard's result in the store: its output rows, its cache entries and its tally."""

import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ray_summ.arrays import Floats, bounds_of
from ray_summ.evaluation import METRICS, Tally
from ray_summ.storage import cache
from ray_summ.storage.output import Part
from ray_summ.storage.store import Store
from ray_summ.summary import Summary

SCORES_SHAPE = (2, len(METRICS), 3)
"""A row's, as `score_rows` gives them."""

_SCORES_AT = cache.FINGERPRINT_BYTES
_SUMMARY_AT = _SCORES_AT + 8 * int(np.prod(SCORES_SHAPE))
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=int).encode


def pack(reference: bytes, scores: Floats, summary: Summary) -> bytes:
    """A cache entry: the reference's fingerprint, the scores against it, and the summary."""
    written = _encode([summary.text, summary.source_spans, summary.method, summary.error])
    return reference + scores.astype("<f8").tobytes() + written.encode()


def unpack(entries: Sequence[bytes]) -> tuple[Floats, list[Summary]]:
    scores = np.frombuffer(b"".join(entry[_SCORES_AT:_SUMMARY_AT] for entry in entries), "<f8")
    written = json.loads(b"[%b]" % b",".join(entry[_SUMMARY_AT:] for entry in entries))
    summaries = [
        Summary(text, tuple(map(tuple, spans)), method, error)
        for text, spans, method, error in written
    ]
    return scores.reshape(-1, *SCORES_SHAPE), summaries


def summary_columns(summaries: Sequence[Summary]) -> dict[str, pa.Array]:
    spans = chain.from_iterable(summary.source_spans for summary in summaries)
    starts, ends = np.fromiter(chain.from_iterable(spans), np.int32).reshape(-1, 2).T
    bounds = bounds_of([len(summary.source_spans) for summary in summaries]).astype(np.int32)
    return {
        "summary": pa.array([summary.text for summary in summaries], pa.string()),
        "method": pa.array([summary.method for summary in summaries], pa.string()),
        "source_spans": pa.ListArray.from_arrays(
            bounds, pa.StructArray.from_arrays([starts, ends], ["start", "end"])
        ),
        "error": pa.array([summary.error for summary in summaries], pa.string()),
    }


class Stored(NamedTuple):
    """What the driver keeps of a part."""

    part: Part
    location: str
    """Of its rows."""
    rows: int
    size: int
    schema: pa.Schema


def look_up(store: Store, part: Part, location: str, size: int) -> tuple[Stored, Tally]:
    """A part that an earlier run wrote, all of whose rows therefore count as reused."""
    notes = cache.read_notes(store, part.cache)
    tally = Tally.from_json(notes["tally"])
    schema = pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(notes["schema"].decode())))
    return Stored(part, location, tally.total, size, schema), replace(tally, reused=tally.total)


@dataclass(frozen=True)
class Finished:
    """A whole part, in memory."""

    table: pa.Table
    fingerprints: Sequence[bytes]
    entries: Sequence[bytes]
    tally: Tally

    @classmethod
    def load(cls, store: Store, part: Part, location: str) -> Self:
        table = pq.ParquetFile(pa.BufferReader(store.read(location))).read()
        prints = cache.read_fingerprints(store, part.cache).view(f"V{cache.FINGERPRINT_BYTES}")
        tally = Tally.from_json(cache.read_notes(store, part.cache)["tally"])
        return cls(table, prints.tolist(), cache.read_entries(store, part.cache), tally)

    def save(self, store: Store, signature: str, key: str) -> Stored:
        """The cache goes last, and marks the part as finished.

        Both files are named for the rows' content. So whoever else still works on this shard,
        such as the actor of a dead run, writes either the same again or another part.
        """
        file = io.BytesIO()
        pq.write_table(self.table, file, compression="zstd")
        rows = file.getvalue()
        part = Part(signature, key, hashlib.sha256(rows).hexdigest()[:8])
        notes = {
            "tally": replace(self.tally, reused=0, microseconds=0).to_json(),
            "schema": self.table.schema.serialize().hex(),
        }
        store.write(part.rows, rows)
        store.write(part.cache, cache.cache_bytes(self.fingerprints, self.entries, notes))
        return Stored(part, part.rows, len(self.table), len(rows), self.table.schema)
