"""Keeps the last run's rows while a file that may hold them cannot be read.

Nobody can tell which rows an unreadable file has, since the corpus may have been re-sharded. So
every old row stays that has no successor, and deletions wait for a run that reads every file.
"""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pyarrow.parquet as pq

from ray_summ.arrays import Bools, Ints, bounds_of
from ray_summ.evaluation import Tally
from ray_summ.pipeline.parts import Finished, Stored, unpack
from ray_summ.pipeline.plan import key_of
from ray_summ.storage import cache
from ray_summ.storage.inputs import labels
from ray_summ.storage.store import Store


def carry_over(
    store: Store, old: Sequence[Stored], new: Sequence[Stored], own_ids: bool
) -> Iterator[tuple[Stored, Tally]]:
    """Parts with the old rows that have no successor: the same row, or a new text for its id."""
    old_ids, old_rows = _hashes(store, old, own_ids)
    new_ids, new_rows = _hashes(store, new, own_ids)
    missing = ~np.isin(old_rows, new_rows)
    if own_ids:
        # Only an id that named one row shows which row was edited.
        ids, counts = np.unique(old_ids, return_counts=True)
        missing &= ~np.isin(old_ids, np.intersect1d(ids[counts == 1], new_ids))
    bounds = bounds_of([stored.rows for stored in old])
    for stored, kept in zip(old, np.split(missing, bounds[1:-1]), strict=False):
        if kept.any():
            rest = _subset(Finished.load(store, stored.part, stored.location), kept)
            key = key_of(stored.part.key, "carried")
            yield rest.save(store, stored.part.signature, key), rest.tally


def _hashes(store: Store, parts: Sequence[Stored], own_ids: bool) -> tuple[Ints, Ints]:
    """Of each row's id, and of the row itself. An id made from a file's name is no part of it."""
    ids, rows = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for stored in parts:
        with store.open(stored.location) as file:
            column = pq.ParquetFile(file).read(["id"], use_threads=False)[0]
        ids.append(np.array([hash(str(cell)) for cell in labels(column)], np.int64))
        texts = cache.read_fingerprints(store, stored.part.cache).view(np.int64)[::2]
        rows.append(texts ^ (ids[-1] * own_ids))
    return np.concatenate(ids), np.concatenate(rows)


def _subset(whole: Finished, kept: Bools) -> Finished:
    table, entries = whole.table.filter(kept), list(compress(whole.entries, kept))
    scores, summaries = unpack(entries)
    tally = Tally.of(labels(table["id"]), summaries, scores=scores, reused=len(table))
    return Finished(table, list(compress(whole.fingerprints, kept)), entries, tally)
