"""Counts the rows that a run adds, changes and removes, by hashing its output and the last one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from ray_summ.arrays import Bools, Ints, places, sums
from ray_summ.evaluation import METRICS
from ray_summ.storage.concurrency import concurrently
from ray_summ.storage.output import Contents
from ray_summ.storage.output.manifest import PublishedFile
from ray_summ.storage.output.row_files import read_rows
from ray_summ.storage.schemas import as_text, is_list, list_items
from ray_summ.storage.store import Store

_ODD = 0x2545F4914F6CDD1D


class Changes(NamedTuple):
    added: int = 0
    changed: int = 0
    removed: int = 0


@dataclass(frozen=True)
class RowHashes:
    """32 bytes a row. They can be compared only within one process."""

    ids: Ints
    values: Ints
    """Hashes of all the other columns together."""
    results: Ints
    """Hashes of the summary alone, or for `evaluate` of the scores."""
    sources: Ints
    """Hashes of the input file's name, or 0 if that is not recorded."""

    @classmethod
    def of(cls, store: Store, files: Sequence[PublishedFile]) -> Self:
        each = concurrently(lambda file: _row_hashes(store, file.name), files)
        return cls(*np.concatenate([np.zeros((4, 0), np.int64), *each], axis=1))

    def rows(self, own_ids: bool) -> Ints:
        """A hash of each row. It leaves out a default id, which is only a file and a position."""
        return self.values ^ (self.ids * own_ids)


def count_changes(before: Contents, files: Sequence[PublishedFile], own_ids: bool) -> Changes:
    """Reads only the files that differ. A changed row is one whose id stays."""
    same = {file.part.content for file in before.last} & {file.part.content for file in files}
    gone = [f for f in before.last if f.part.content not in same and f.name not in before.damaged]
    fresh = [file for file in files if file.part.content not in same]
    if not (gone and fresh):
        return Changes(added=sum(f.rows for f in fresh), removed=sum(f.rows for f in gone))
    old, new = (RowHashes.of(before.output.store, each) for each in (gone, fresh))
    old_rows, new_rows = old.rows(own_ids), new.rows(own_ids)
    old_ids = old.ids[unmatched(old_rows, new_rows)]
    new_ids = new.ids[unmatched(new_rows, old_rows)]
    added = int(unmatched(new_ids, old_ids).sum())
    changed = len(new_ids) - added
    return Changes(added, changed, len(old_ids) - changed)


def unmatched(ours: Ints, theirs: Ints) -> Bools:
    """A mask of the multiset difference, `ours` minus `theirs`."""
    order, theirs = np.argsort(ours), np.sort(theirs)
    ours, left = ours[order], np.empty(len(ours), bool)
    matches = np.searchsorted(theirs, ours, "right") - np.searchsorted(theirs, ours)
    left[order] = np.arange(len(ours)) - np.searchsorted(ours, ours) >= matches
    return left


def hashes(values: Iterable[object]) -> Ints:
    return np.fromiter(map(hash, values), np.int64)


def _row_hashes(store: Store, name: str) -> Ints:
    table, origin = read_rows(store, name)
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    # As text, since the column's type can change with any one input file.
    ids = _cell_hashes(as_text(columns.pop("id")))
    names, counts = zip(*origin.sources or [("", len(table))], strict=True)
    each = _named_hashes(columns.items())
    results = each["summary"] if "summary" in each else sum(each[metric] for metric in METRICS)
    return np.stack([ids, sum(each.values()), results, np.repeat(hashes(names), counts)])


def _named_hashes(columns: Iterable[tuple[str, pa.Array]]) -> dict[str, Any]:
    """They can be added up, and a column of nulls then counts as none at all."""
    return {name: _mixed(_cell_hashes(cells) * (hash(name) | 1)) for name, cells in columns}


def _cell_hashes(column: pa.Array) -> Ints:
    """0 for null."""
    kind = column.type
    if is_list(kind):
        items, bounds = list_items(column)
        found = sums(_mixed(_cell_hashes(items) + places(bounds)), bounds)
    elif pa.types.is_struct(kind):
        found = np.sum([*_named_hashes(zip(kind.names, column.flatten(), strict=True)).values()], 0)
    elif pa.types.is_integer(kind):
        found = _mixed(column.fill_null(0).to_numpy().astype(np.int64))
    elif pa.types.is_floating(kind):
        numbers = column.cast(pa.float64()).fill_null(0).to_numpy()
        with np.errstate(invalid="ignore"):
            whole = numbers.astype(np.int64)
        found = _mixed(np.where(whole == numbers, whole, numbers.view(np.int64)))
    else:
        found = hashes(as_text(column).to_pylist())
    return (found + 1) * column.is_valid().to_numpy(zero_copy_only=False)


def _mixed(values: Ints) -> Ints:
    """Spreads each bit over the others, so that sums of hashes do not collide. 0 stays 0."""
    values = (values ^ (values >> 32)) * _ODD
    return (values ^ (values >> 29)) * _ODD
