"""--dry-run: says what a job would do, without locking or writing anything."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ray_summ.evaluation.formatting import duration, plural
from ray_summ.pipeline.columns import Columns, Failures
from ray_summ.pipeline.console import list_failures
from ray_summ.pipeline.options import EvaluateJob, SummarizeJob
from ray_summ.pipeline.summarize.last_run import LastRun
from ray_summ.pipeline.summarize.preflight import Preflight
from ray_summ.pipeline.summarize.shards import OversizedError, Shard
from ray_summ.pipeline.summarize.thresholds import exceeds, good_rows
from ray_summ.pipeline.summarize.worker import fingerprints_of
from ray_summ.storage.output.cache import CacheIndex

_SCAN_BYTES = 1 << 30
"""With more text than this to read, the counts come from a sample of the shards."""


def dry_run(job: SummarizeJob | EvaluateJob) -> str:
    preflight = Preflight.of(job)
    size = sum(file.size for file in preflight.files)
    lines = [f"The input is {plural(len(preflight.files), 'file')}, {size / 1e6:,.1f} MB."]
    if last := preflight.contents.manifest:
        lines.append(f"The output has {plural(last.rows, 'row')}, from {last.finished}.")
    if preflight.unchanged(LastRun.load(preflight.store)):
        lines.append("Nothing has changed: a run would compute 0 rows.")
    elif preflight.spec.grouped:
        lines.append("A run would form the groups, and compute those that are new or changed.")
    else:
        lines += _count(preflight)
    return "\n".join([*lines, "This was a dry run: nothing was written."])


def _count(preflight: Preflight) -> list[str]:
    shards = preflight.shards()
    finished = {stored.part.key: stored for stored, _ in preflight.finished(shards)}
    left = [shard for shard in shards if shard.key not in finished]
    scan = _Scan(
        preflight.spec.columns, preflight.index([stored.part for stored in finished.values()])
    )
    scan.add(left, _SCAN_BYTES)
    kept = sum(stored.rows for stored in finished.values())
    about = "about " * scan.is_sample
    seconds = scan.new_bytes * preflight.spec.seconds_per_byte
    lines = [
        f"A run would read {len(left) + scan.more_shards:,} of "
        f"{plural(len(shards) + scan.more_shards, 'shard')}, "
        f"compute {about}{plural(round(scan.new), 'row')} "
        f"and reuse {about}{kept + round(scan.rows - scan.new):,}.",
        f"That is roughly {duration(seconds)} of work for one core.",
    ]
    had = good_rows(preflight)
    if scan.failures:
        lines.append(list_failures(scan.failures))
    elif exceeds(had - kept - round(scan.rows), had, preflight.job.max_loss):
        lines.append("It would publish nothing, as it would lose more rows than --max-loss allows.")
    return lines


@dataclass
class _Scan:
    """Counts of the rows in some shards, scaled up from a sample if they are large."""

    columns: Columns
    index: CacheIndex
    rows: float = 0
    new: float = 0
    new_bytes: float = 0
    more_shards: int = 0
    """From cutting those that proved too large."""
    is_sample: bool = False
    failures: Failures = field(default_factory=dict)

    def add(self, shards: Sequence[Shard], max_bytes: float, weight: float = 1) -> None:
        size = sum(shard.text_bytes for shard in shards)
        sample = shards[:: math.ceil(size / max_bytes) or 1]
        weight *= size / (sum(shard.text_bytes for shard in sample) or 1) or 1
        self.is_sample |= len(sample) < len(shards)
        for shard in sample:
            try:
                rows, failed = shard.read(self.columns)
            except OversizedError as error:
                self.more_shards += round(weight * (len(error.shards) - 1))
                self.add(error.shards, max_bytes / len(sample), weight)
                continue
            new = weight * int((self.index.find(fingerprints_of(rows)) < 0).sum())
            self.failures |= failed
            self.rows += weight * len(rows)
            self.new += new
            self.new_bytes += shard.text_bytes * new / (len(rows) or 1)
