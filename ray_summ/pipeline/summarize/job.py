"""The summarize and evaluate jobs: lock the output, run the shards, check the result, commit."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ray_summ.errors import UserError
from ray_summ.evaluation import Report, RowStats, RunInfo, build_report
from ray_summ.pipeline.options import EvaluateJob, SummarizeJob
from ray_summ.pipeline.summarize import parts
from ray_summ.pipeline.summarize.changes import Changes, count_changes
from ray_summ.pipeline.summarize.last_run import LastRun, digest_of, read_json
from ray_summ.pipeline.summarize.parts import PartInfo, with_one_schema
from ray_summ.pipeline.summarize.preflight import Preflight
from ray_summ.pipeline.summarize.report_files import report_files
from ray_summ.pipeline.summarize.shard_runner import ShardRunner
from ray_summ.pipeline.summarize.shards import FileShard, Shard
from ray_summ.pipeline.summarize.thresholds import check_loss
from ray_summ.pipeline.summarize.unreadable import UnreadableInputs
from ray_summ.storage.concurrency import concurrently
from ray_summ.storage.locations import normalize
from ray_summ.storage.locking import Busy, OutputLock, lock_output
from ray_summ.storage.output.manifest import Manifest, PublishedFile, new_id
from ray_summ.storage.output.names import REPORT
from ray_summ.storage.output.publishing import CommitConflict, Publisher
from ray_summ.storage.store import StoreError

_TRIES = 3


def run(job: SummarizeJob | EvaluateJob) -> Report:
    """Runs the job and returns its report, whose `failed_files` says if any input was left out."""
    started = time.perf_counter()
    preflight = Preflight.of(job)
    with lock_output(preflight.store) as lock:
        # The last request of a run that stalled can still change the manifest under this one.
        for _ in range(_TRIES):
            with suppress(CommitConflict):
                return _recover_and_run(preflight, lock, started)
            lock.check()
    raise Busy.at(preflight.store)


def _recover_and_run(preflight: Preflight, lock: OutputLock, started: float) -> Report:
    try:
        preflight = preflight.rescanned()  # Another run may have ended since the first look.
        if Publisher.of(lock, preflight.contents).recover():
            preflight = preflight.rescanned()
        return _Attempt(preflight, lock, started).execute()
    except FileNotFoundError as error:
        lock.check()
        name = error.filename or error
        raise StoreError(f"{name} was deleted during the run. Run again.") from error


class _Attempt:
    def __init__(self, preflight: Preflight, lock: OutputLock, started: float) -> None:
        self.preflight, self.lock, self.started = preflight, lock, started
        self.spec, self.store, self.before = preflight.spec, preflight.store, preflight.contents
        self.runner = ShardRunner(preflight)
        self.failures = self.runner.failures
        self.stats = RowStats()
        self.carried = 0
        self.keep: list[str] = []
        """Cache files of unpublished rows, kept for when their input file is readable again."""

    def execute(self) -> Report:
        last_run = LastRun.load(self.store)
        if self.preflight.unchanged(last_run):
            self.stats = replace(last_run.stats, reused=last_run.stats.total, microseconds=0)
            return self._commit(self.before.last, Changes(), last_run)
        done = self.runner.run()
        self.stats = self.runner.stats
        complete = not self.failures and all(shard.key == each.part.key for shard, each in done)
        files = self._files([shard for shard, _ in done], [each for _, each in done])
        changes = count_changes(self.before, files, self.preflight.own_ids or self.spec.grouped)
        check_loss(self.preflight, self.stats, changes)
        digest = digest_of(self.preflight.listing if complete else "", files)
        return self._commit(files, changes, replace(last_run, digest=digest))

    def _files(self, shards: Sequence[Shard], chosen: list[PartInfo]) -> list[PublishedFile]:
        """What the run would publish, each file where it lies now."""
        broken = UnreadableInputs(self.preflight, self.failures)
        if self.failures:
            chosen = self._with_rows_kept(broken, shards, chosen)
        if not self.stats.total:
            source = normalize(self.preflight.job.input)
            raise UserError(f"The input {source} has no rows. The output is unchanged.")
        alike = with_one_schema(self.spec, [s for s in chosen if s.rows], self.before.generation)
        files = [each.published for each in alike]
        if self.failures:
            broken.check_no_rows_moved(files)
        return files

    def _with_rows_kept(
        self, broken: UnreadableInputs, shards: Sequence[Shard], chosen: list[PartInfo]
    ) -> list[PartInfo]:
        readable = list(chosen)
        for at, shard in enumerate(shards):
            if isinstance(shard, FileShard) and broken.names & shard.file_names:
                readable[at] = broken.without_their_rows(chosen[at])
        self.keep = [
            old.part.cache for old, new in zip(chosen, readable, strict=True) if old != new
        ]
        if self.keep:
            self.stats = replace(self._stats_of(readable), microseconds=self.stats.microseconds)
        if not self.stats.total:
            raise broken.refusal("No row could be read")
        carried = broken.published_rows(readable)
        self.stats += self._stats_of(carried)
        self.carried = sum(each.rows for each in carried)
        return readable + carried

    def _stats_of(self, stored: Sequence[PartInfo]) -> RowStats:
        return sum(concurrently(partial(parts.stats_of, self.store), stored), RowStats())

    def _commit(self, files: list[PublishedFile], changes: Changes, last_run: LastRun) -> Report:
        report = self._report(changes)
        manifest = Manifest(
            finished=report["finished"],
            signature=self.spec.signature,
            rows=self.stats.total,
            unreadable_files=len(self.failures),
            unreadable=sorted(UnreadableInputs(self.preflight, self.failures).names),
            run=new_id(),
            generation=self.before.generation,
            files=files,
        )
        written = report_files(self.spec, report, replace(last_run, stats=self.stats))
        Publisher.of(self.lock, self.before).publish(manifest, written, self.keep)
        return report

    def _report(self, changes: Changes) -> Report:
        facts = RunInfo(
            input=normalize(self.preflight.job.input),
            signature=self.spec.signature,
            seconds=time.perf_counter() - self.started,
            workers=len(self.runner.throughput.workers - {""}) or 1,
            failed_files=self.failures,
            row_changes=changes._asdict(),
        )
        if config := self.spec.config:
            settings = config.settings.model_dump(mode="json")
            facts = replace(facts, method=config.method, model=config.model, settings=settings)
        report = build_report(self.stats, facts, read_json(self.store, REPORT))
        report["throughput"] |= {"engine": self.runner.engine.name} | self.runner.throughput.rates()
        report["failed_files"]["rows_kept"] = self.carried
        return report | {"repaired_files": len(self.before.damaged)}
