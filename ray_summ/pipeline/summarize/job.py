"""The summarize and evaluate jobs: claim the output, run the shards, check the result, commit."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ray_summ.errors import UserError
from ray_summ.evaluation import Report, Run, Tally, build_report
from ray_summ.pipeline.options import EvaluateJob, SummarizeJob
from ray_summ.pipeline.summarize import parts
from ray_summ.pipeline.summarize.changes import Changes, count_changes
from ray_summ.pipeline.summarize.guard import check_loss
from ray_summ.pipeline.summarize.parts import Stored, with_one_schema
from ray_summ.pipeline.summarize.preflight import Preflight
from ray_summ.pipeline.summarize.shard_runner import ShardRunner
from ray_summ.pipeline.summarize.shards import FileShard, Shard
from ray_summ.pipeline.summarize.totals import Totals, digest_of, documents, read_json
from ray_summ.pipeline.summarize.unreadable import BrokenFiles
from ray_summ.storage.concurrency import concurrently
from ray_summ.storage.locations import normalize
from ray_summ.storage.locking import Busy, Claim, claim
from ray_summ.storage.output.manifest import Manifest, Published, new_id
from ray_summ.storage.output.names import REPORT
from ray_summ.storage.output.publishing import Overtaken, Publisher
from ray_summ.storage.store import StoreError

_TRIES = 3


def run(job: SummarizeJob | EvaluateJob) -> Report:
    """Runs the job and returns its report, whose `failed_files` says if any input was left out."""
    started = time.perf_counter()
    preflight = Preflight.of(job)
    with claim(preflight.store) as held:
        # The last request of a run that stalled can still change the manifest under this one.
        for _ in range(_TRIES):
            with suppress(Overtaken):
                return _attempt(preflight, held, started)
            held.check()
    raise Busy.at(preflight.store)


def _attempt(preflight: Preflight, held: Claim, started: float) -> Report:
    try:
        preflight = preflight.again()  # Another run may have ended since the first look.
        if Publisher.of(held, preflight.contents).recover():
            preflight = preflight.again()
        return _Run(preflight, held, started).execute()
    except FileNotFoundError as error:
        held.check()
        name = error.filename or error
        raise StoreError(f"{name} was deleted during the run. Run again.") from error


class _Run:
    def __init__(self, preflight: Preflight, held: Claim, started: float) -> None:
        self.preflight, self.claim, self.started = preflight, held, started
        self.task, self.store, self.before = preflight.task, preflight.store, preflight.contents
        self.runner = ShardRunner(preflight)
        self.failures = self.runner.failures
        self.tally = Tally()
        self.carried = 0
        self.spare: list[str] = []
        """Caches of rows that are not published, which wait for their file to be mended."""

    def execute(self) -> Report:
        totals = Totals.load(self.store)
        if self.preflight.unchanged(totals):
            self.tally = replace(totals.tally, reused=totals.tally.total, microseconds=0)
            return self._commit(self.before.last, Changes(), totals)
        done = self.runner.run()
        self.tally = self.runner.tally
        whole = not self.failures and all(shard.key == each.part.key for shard, each in done)
        files = self._files([shard for shard, _ in done], [each for _, each in done])
        changes = count_changes(self.before, files, self.preflight.own_ids or self.task.grouped)
        check_loss(self.preflight, self.tally, changes)
        digest = digest_of(self.preflight.listing if whole else "", files)
        return self._commit(files, changes, replace(totals, digest=digest))

    def _files(self, shards: Sequence[Shard], chosen: list[Stored]) -> list[Published]:
        """What the run would publish, each file where it lies now."""
        broken = BrokenFiles(self.preflight, self.failures)
        if self.failures:
            chosen = self._with_rows_kept(broken, shards, chosen)
        if not self.tally.total:
            source = normalize(self.preflight.job.input)
            raise UserError(f"The input {source} has no rows. The output is unchanged.")
        alike = with_one_schema(self.task, [s for s in chosen if s.rows], self.before.generation)
        files = [each.published for each in alike]
        if self.failures:
            broken.check_no_rows_moved(files)
        return files

    def _with_rows_kept(
        self, broken: BrokenFiles, shards: Sequence[Shard], chosen: list[Stored]
    ) -> list[Stored]:
        readable = list(chosen)
        for at, shard in enumerate(shards):
            if isinstance(shard, FileShard) and broken.names & shard.file_names:
                readable[at] = broken.without_their_rows(chosen[at])
        self.spare = [
            old.part.cache for old, new in zip(chosen, readable, strict=True) if old != new
        ]
        if self.spare:
            self.tally = replace(self._tally_of(readable), microseconds=self.tally.microseconds)
        if not self.tally.total:
            raise broken.refusal("No row could be read")
        carried = broken.published_rows(readable)
        self.tally += self._tally_of(carried)
        self.carried = sum(each.rows for each in carried)
        return readable + carried

    def _tally_of(self, stored: Sequence[Stored]) -> Tally:
        return sum(concurrently(partial(parts.tally_of, self.store), stored), Tally())

    def _commit(self, files: list[Published], changes: Changes, totals: Totals) -> Report:
        report = self._report(changes)
        manifest = Manifest(
            finished=report["finished"],
            signature=self.task.signature,
            rows=self.tally.total,
            unreadable_files=len(self.failures),
            unreadable=sorted(BrokenFiles(self.preflight, self.failures).names),
            run=new_id(),
            generation=self.before.generation,
            files=files,
        )
        written = documents(self.task, report, replace(totals, tally=self.tally))
        Publisher.of(self.claim, self.before).publish(manifest, written, self.spare)
        return report

    def _report(self, changes: Changes) -> Report:
        facts = Run(
            input=normalize(self.preflight.job.input),
            signature=self.task.signature,
            seconds=time.perf_counter() - self.started,
            workers=len(self.runner.throughput.workers - {""}) or 1,
            failed_files=self.failures,
            row_changes=changes._asdict(),
        )
        if config := self.task.config:
            settings = config.settings.model_dump(mode="json")
            facts = replace(facts, method=config.method, model=config.model, settings=settings)
        report = build_report(self.tally, facts, read_json(self.store, REPORT))
        report["throughput"] |= {"engine": self.runner.engine.name} | self.runner.throughput.rates()
        report["failed_files"]["rows_kept"] = self.carried
        return report | {"repaired_files": len(self.before.damaged)}
