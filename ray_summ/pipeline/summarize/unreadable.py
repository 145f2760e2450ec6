"""The rule for an input file that cannot be read: its rows stay as they were published.

Each published file records which input files its rows came from. Where that cannot be trusted to
keep every row once, under the run's own settings, the run publishes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ray_summ.arrays import Bools, Ints
from ray_summ.errors import UnreadableFiles
from ray_summ.pipeline.columns import Failures
from ray_summ.pipeline.console import list_failures
from ray_summ.pipeline.summarize.changes import RowHashes, hashes
from ray_summ.pipeline.summarize.parts import PartData, PartInfo
from ray_summ.pipeline.summarize.preflight import Preflight
from ray_summ.pipeline.summarize.shards import key_of
from ray_summ.pipeline.summarize.thresholds import FEW_ROWS
from ray_summ.storage.concurrency import concurrently
from ray_summ.storage.output.manifest import PublishedFile
from ray_summ.storage.output.row_files import Sources, read_rows

_UNIQUE_ID_SHARE = 0.9
"""Ids identify rows only if this share of them is unique: some restart in each file."""


@dataclass(frozen=True)
class UnreadableInputs:
    """The input files that a run could not read."""

    preflight: Preflight
    failures: Failures

    @cached_property
    def names(self) -> set[str]:
        return {file.name for file in self.preflight.files if file.uri in self.failures}

    def without_their_rows(self, stored: PartInfo) -> PartInfo:
        """The part without these files' rows: one bad piece makes a whole file unreadable."""
        part = PartData.load(self.preflight.store, stored.location)
        if not self._are_among(part.sources or ()):
            return stored
        others = part.subset(lambda name: name not in self.names)
        rest = self._save(others, key_of(stored.part.key, "readable"))
        return rest._replace(computed=min(stored.computed, rest.rows))

    def published_rows(self, new: Sequence[PartInfo]) -> list[PartInfo]:
        """These files' rows from the last result, as parts. `new` are the parts without them."""
        before, clear = self.preflight.contents, {stored.part.content for stored in new}
        if self.preflight.spec.grouped and before.last:
            raise self.refusal("Any group may lack members")
        files = [file for file in before.last if file.part.content not in clear]
        if any(file.name in before.damaged for file in files):
            raise self.refusal("Their rows may be in a published file that is damaged or missing")
        return list(filter(None, concurrently(self._carried, files)))

    def check_no_rows_moved(self, files: Sequence[PublishedFile]) -> None:
        """Refuses the run if rows have moved between input files since the last one.

        An unreadable file's old rows may then not be the ones that it holds now.
        """
        before, store = self.preflight.contents, self.preflight.store
        if not before.last:
            return
        old = RowHashes.of(store, [file for file in before.last if file.name not in before.damaged])
        new = RowHashes.of(store, files)
        own_ids = self.preflight.own_ids
        by_id = own_ids and len(old.ids) and _occurs_once(old.ids).mean() >= _UNIQUE_ID_SHARE
        was, now = (h.ids if by_id else h.results ^ (h.ids * own_ids) for h in (old, new))
        arrived = now[~np.isin(now ^ new.sources, was ^ old.sources)]
        moved, gone = _occurs_once(was) & np.isin(was, arrived), ~np.isin(was, now)
        # With no ids, a text or two that turn up elsewhere are more likely copies.
        if moved.sum() > (0 if by_id else FEW_ROWS):
            doubled = moved & np.isin(old.sources, hashes(self.names))
            if doubled.any() or gone.any():
                raise self.refusal(
                    "Rows have moved between files, so nothing shows which these hold"
                )
        seen = before.manifest.unreadable if before.manifest else []
        # A document's name is its id, so one that is renamed loses its old row in any case.
        tables = self.names.difference(f.name for f in self.preflight.files if f.is_document)
        new_names = not np.isin(hashes(tables.difference(seen)), old.sources).all()
        orphans = ~np.isin(old.sources, hashes(file.name for file in self.preflight.files))
        if new_names and (gone & orphans).any():
            raise self.refusal(
                "Another input file is gone, and may be one of these under a new name"
            )

    def refusal(self, why: str) -> UnreadableFiles:
        return UnreadableFiles(
            f"{list_failures(self.failures)}\n{why}. The output is unchanged. Mend them, or take "
            "them out of the input to go on without their rows."
        )

    def _carried(self, file: PublishedFile) -> PartInfo | None:
        store = self.preflight.store
        table, origin = read_rows(store, file.name)
        if origin.sources is None:
            raise self.refusal("The last result does not record which of its rows came from them")
        if not self._are_among(origin.sources):
            return None
        if origin.identity != self.preflight.spec.identity:
            raise self.refusal(
                "Their published rows cannot stay, as the method, a setting, the columns or "
                "ray-summ's version has changed"
            )
        theirs = PartData.with_cache(store, file.name, table, origin).subset(
            self.names.__contains__
        )
        return self._save(theirs, key_of(file.part.key, "carried"))

    def _are_among(self, sources: Sources) -> bool:
        return any(name in self.names for name, _ in sources)

    def _save(self, rows: PartData, key: str) -> PartInfo:
        return rows.save(self.preflight.spec, key, self.preflight.contents.generation)


def _occurs_once(values: Ints) -> Bools:
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return sizes[group] == 1
