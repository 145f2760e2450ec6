"""One summary for each group of rows, wherever in the corpus they lie.

It takes two passes. The first sorts each input shard's rows into buckets, by a hash of their
group, and writes them to the work area. In the second, a bucket is a shard and a group is a row.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from zlib import crc32

import numpy as np
import pyarrow as pa

from ray_summ.arrays import bounds_of
from ray_summ.pipeline.columns import GROUP, Columns, Failures, Rows, Unusable, strings
from ray_summ.pipeline.summarize.shards import OversizedError, Shard, key_of
from ray_summ.pipeline.summarize.spec import JobSpec
from ray_summ.pipeline.summarize.worker import ShardResult, part_key
from ray_summ.storage.inputs import labels, number_text
from ray_summ.storage.output.names import groups_file
from ray_summ.storage.store import Store
from ray_summ.summarizer import MAX_CHARACTERS
from ray_summ.text.markup import Joined
from ray_summ.text.markup.chats import Transcript

SEPARATOR = "\n\n"

_CELLS = {
    "text": pa.large_string(),
    "reference": pa.list_(pa.large_string()),
    "query": pa.large_string(),
    "turns": pa.list_(pa.list_(pa.int32(), 3)),
}
_STRINGS = ("text", "query")
_NO_GROUP = Unusable("the group is null")
_TOO_LONG = Unusable(f"the group is longer than the limit of {MAX_CHARACTERS:,} characters")
_DIGITS = re.compile(r"\d+")


def file_key(shard_key: str, buckets: int, failures: Failures) -> str:
    return part_key(key_of(shard_key, buckets), failures)


class Scatter:
    """Writes a shard as an Arrow file with one record batch for each bucket."""

    def __init__(self, spec: JobSpec, buckets: int, generation: int) -> None:
        self.spec, self.buckets, self.generation = spec, buckets, generation

    def __call__(self, shard: Shard) -> ShardResult:
        try:
            rows, failures = shard.read(self.spec.columns)
        except OversizedError as error:
            return ShardResult(shard.key, shard.text_bytes, smaller=error.shards)
        table = rows.carried
        turns = [text.turns if isinstance(text, Transcript) else None for text in rows["text"]]
        for role, cells in (rows.cells | ({"turns": turns} if any(turns) else {})).items():
            column = pa.array(strings(cells) if role in _STRINGS else cells, _CELLS[role])
            table = table.append_column(f"__{role}__", column)
        groups = _names(table) if len(table) else []
        buckets = np.array([crc32(repr(name).encode()) % self.buckets for name in groups], int)
        order = np.argsort(buckets, kind="stable")
        bounds = bounds_of(np.bincount(buckets, minlength=self.buckets))
        file = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        whole = pa.record_batch([c.combine_chunks() for c in table.columns], schema=table.schema)
        with pa.ipc.new_file(file, table.schema, options=options) as writer:
            for start, stop in pairwise(bounds):
                writer.write_batch(whole.take(order[start:stop]))
        name = groups_file(file_key(shard.key, self.buckets, failures), self.generation)
        self.spec.output.store.write(name, file.getvalue().to_pybytes())
        return ShardResult(shard.key, shard.text_bytes, failures=failures)


@dataclass(frozen=True)
class Bucket:
    key: str
    text_bytes: int
    store: Store
    files: Sequence[str]
    number: int
    by_id: bool
    """Whether the ids are the input's own. Those made from file names change with the sharding."""

    def read(self, columns: Columns) -> tuple[Rows, Failures]:
        rows, too_long = self._members()
        if not len(rows):
            return rows, {}
        ids, texts = labels(rows.carried["id"]), list(map(_member, rows["text"], rows["turns"]))
        members: dict[str | None, list[int]] = defaultdict(list)
        for row, name in enumerate(_names(rows.carried)):
            members[name].append(row)
        names = sorted(members, key=_natural)
        groups = [
            sorted(members[n], key=lambda r: (_natural(ids[r]) * self.by_id, texts[r] or ""))
            for n in names
        ]
        joined, spans = zip(*(_join([texts[row] for row in g]) for g in groups), strict=True)
        cells: dict[str, list[Any]] = {
            "text": [
                _NO_GROUP if name is None else _TOO_LONG if name in too_long else text
                for name, text in zip(names, joined, strict=True)
            ]
        }
        if references := rows.cells.get("reference"):
            cells["reference"] = [
                sorted({x for r in g for x in references[r] or ()}) for g in groups
            ]
        if queries := rows.cells.get("query"):
            cells["query"] = [next((queries[r] for r in g if queries[r]), None) for g in groups]
        return Rows(_carried(rows.carried, groups, spans), cells), {}

    def _members(self) -> tuple[Rows, set[str | None]]:
        """The bucket's rows, and the groups whose texts were dropped for passing the limit."""
        sizes: Counter[str | None] = Counter()
        batches = []
        for rows in self._batches():
            texts = rows.cells["text"]
            for row, name in enumerate(_names(rows.carried)):
                sizes[name] += len(texts[row] or "")
                if name is None or sizes[name] > MAX_CHARACTERS:
                    texts[row] = None
            batches.append(rows)
        return Rows.joined(batches), {name for name, size in sizes.items() if size > MAX_CHARACTERS}

    def _batches(self) -> Iterator[Rows]:
        for name in self.files:
            with self.store.open(name) as file:
                table = pa.table(pa.ipc.open_file(file).get_batch(self.number))
            roles = {role: f"__{role}__" for role in _CELLS if f"__{role}__" in table.column_names}
            if roles:
                cells = {role: table[column].to_pylist() for role, column in roles.items()}
                # `take` copies, so that the buffer which also holds the texts can go.
                carried = table.drop_columns(list(roles.values())).take(np.arange(len(table)))
                yield Rows(carried, cells)


class _WithChats(Joined):
    """A slice that is a whole chat keeps its turns, so that its words stay with their speakers."""

    turns: dict[tuple[int, int], Any]

    def __getitem__(self, key: Any) -> Any:
        span = (key.start, key.stop) if isinstance(key, slice) else (0, 0)
        return _member(super().__getitem__(key), self.turns.get(span))


def _member(text: str | None, turns: Any) -> str | None:
    if not (text and turns):
        return text
    chat = Transcript(text)
    chat.turns = turns
    return chat


def _names(table: pa.Table) -> list[str | None]:
    return list(map(_name, labels(table[GROUP])))


def _name(value: object) -> str | None:
    """As text, since CSV's "7", Parquet's 7 and pandas's 7.0 are one group. Blank is no group."""
    if isinstance(value, float):
        value = int(value) if value.is_integer() else number_text(value)
    return None if value is None or not str(value).strip() else str(value)


def _natural(value: object) -> tuple[str, str]:
    """Sorts "ch2" before "ch10"."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), str(value)), str(value)


def _join(texts: list[str | None]) -> tuple[str, list[tuple[int, int]]]:
    """One text, and where each member lies in it. One with no text has an empty span."""
    spans, end = [], 0
    for text in texts:
        start = end + len(SEPARATOR) * bool(end and text)
        end = start + len(text or "")
        spans.append((start, end))
    joined = SEPARATOR.join(filter(None, texts))
    pairs = zip(spans, texts, strict=True)
    if turns := {span: text.turns for span, text in pairs if isinstance(text, Transcript)}:
        chats = _WithChats(joined, spans)
        chats.turns = turns
        return chats, spans
    return Joined(joined, spans), spans


def _carried(
    table: pa.Table, groups: list[list[int]], spans: Sequence[list[tuple[int, int]]]
) -> pa.Table:
    """The group's value as its id, its members, and its first member's kept columns."""
    starts, ends = np.array([span for group in spans for span in group], np.int32).T
    ids = table["id"].take([row for group in groups for row in group]).combine_chunks()
    members = pa.ListArray.from_arrays(
        bounds_of(list(map(len, groups))).astype(np.int32),
        pa.StructArray.from_arrays([ids, starts, ends], ["id", "start", "end"]),
    )
    first = table.take([group[0] for group in groups])
    kept = first.drop_columns(["id", GROUP])
    return kept.add_column(0, "members", members).add_column(0, "id", first[GROUP])
