"""The summarize and evaluate jobs: check, plan, run the shards that are left, commit."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ray_summ.errors import UserError
from ray_summ.evaluation import Report, Run, Tally, build_report
from ray_summ.pipeline import groups, parts, plan
from ray_summ.pipeline.account import UnreadableFiles, list_failures
from ray_summ.pipeline.carry import carry_over
from ray_summ.pipeline.commit import Totals, arrange, commit, digest_of, read_json
from ray_summ.pipeline.engine import Engine
from ray_summ.pipeline.parts import Stored
from ray_summ.pipeline.plan import Shard, key_of
from ray_summ.pipeline.progress import Meter
from ray_summ.pipeline.rows import Failures
from ray_summ.pipeline.settings import EvaluateJob, SummarizeJob
from ray_summ.pipeline.survey import Survey
from ray_summ.pipeline.worker import Result, Work, Worker, final_key
from ray_summ.storage.claim import Claim, claim
from ray_summ.storage.output import REPORT, Part, Published, concurrently, groups_file
from ray_summ.storage.store import normalize

_SCATTER_FACTOR = 4
"""Every bucket reads from every shard of the first pass, so those shards are larger."""


def run(job: SummarizeJob | EvaluateJob) -> Report:
    """Runs the job and returns its report, whose `failed_files` says if any input was left out."""
    started = time.perf_counter()
    survey = Survey.of(job)
    output = survey.task.output
    with claim(output.store) as held:
        # Another run may have ended since the first look.
        survey = replace(survey, contents=output.survey())
        output.repair(survey.contents)
        return _Run(survey, held, started).execute()


class _Run:
    def __init__(self, survey: Survey, held: Claim, started: float) -> None:
        self.survey, self.claim, self.started = survey, held, started
        self.task, self.store = survey.task, survey.task.output.store
        self.engine = Engine(survey.job, survey.task, survey.files[0].store)
        self.meter = Meter()
        self.tally = Tally()
        self.failures: Failures = {}
        self.carried = 0
        self.last_report = read_json(self.store, REPORT)

    def execute(self) -> Report:
        totals = Totals.load(self.store)
        if files := self.survey.unchanged(totals):
            self.tally = replace(totals.tally, reused=totals.tally.total, microseconds=0)
            return self._commit({file.name: file for file in files}, totals)
        with self.engine:
            shards = self._buckets() if self.task.grouped else self.survey.shards()
            stored = self._parts(shards)
        whole = not self.failures and all(key == each.part.key for key, each in stored.items())
        kept = [stored[shard.key] for shard in shards if stored[shard.key].rows]
        self._refuse_loss()
        if self.failures:
            kept += self._carry_over(kept)
        arranged = arrange(self.task, kept)
        digest = digest_of(self.survey.listing if whole else "", list(arranged.values()))
        return self._commit(arranged, replace(totals, digest=digest))

    def _parts(self, shards: Sequence[Shard]) -> dict[str, Stored]:
        """A part for each shard's key, from an earlier run if one finished it."""
        finished, left = self.survey.divide(shards)
        stored = {}
        for each, tally in concurrently(self._look_up, finished):
            stored[each.part.key] = each
            self.tally += tally
        if left:
            index = self.survey.index(finished)
            start = partial(Worker, self.task, index)
            # Rows in finished shards tell nothing of the others.
            only_finished = len(index) <= self.tally.total
            for result in self._run(self.task.output.folder, start, left, float(only_finished)):
                assert result.stored
                stored[result.key] = result.stored
                self.tally += result.tally
        return stored

    def _buckets(self) -> Sequence[Shard]:
        """Sorts the input's rows by group. See `groups`."""
        size = sum(file.text_bytes for file in self.survey.files)
        count = math.ceil(size / self.survey.shard_bytes)
        identity = key_of(self.task.identity, count)
        shards = plan.plan(self.survey.files, _SCATTER_FACTOR * self.survey.shard_bytes, identity)
        names = {shard.key: groups_file(shard.key) for shard in shards}
        left = [shard for shard in shards if names[shard.key] not in self.survey.contents.sizes]
        for result in self._run("groups", partial(groups.Scatter, self.task, count), left, 0):
            names[result.key] = groups_file(final_key(result.key, whole=not result.failures))
        files, by_id = tuple(names.values()), self.survey.own_ids
        corpus = key_of(files, by_id)
        return [
            groups.Bucket(key_of(corpus, number), size // count, self.store, files, number, by_id)
            for number in range(count)
        ]

    def _run(
        self, label: str, start: Callable[[], Work], shards: Sequence[Shard], new_share: float
    ) -> Iterator[Result]:
        for result in self.meter.watch(label, shards, self.engine.run(start, shards, new_share)):
            # The first by text, so that the message does not depend on which shard ended first.
            for uri, cause in result.failures.items():
                self.failures[uri] = min(cause, self.failures.get(uri, cause))
            yield result

    def _look_up(self, part: Part) -> tuple[Stored, Tally]:
        location = self.survey.contents.finished[part]
        return parts.look_up(self.store, part, location, self.survey.contents.sizes[location])

    def _refuse_loss(self) -> None:
        """Stops before a broken input replaces a sound result."""
        last = self.survey.contents.manifest
        unchanged = "The output is unchanged."
        if self.failures and (not self.tally.total or (self.task.grouped and last)):
            why = "Any group may lack members." if self.tally.total else "No row could be read."
            raise UnreadableFiles(f"{list_failures(self.failures)}\n{why} {unchanged}")
        if not self.tally.total:
            raise UserError(
                f"The input {normalize(self.survey.job.input)} has no rows. {unchanged}"
            )
        if self.tally.failed == self.tally.total and last and not self._all_failed_last_time():
            raise UserError(f"Every row failed ({'; '.join(self.tally.failures)}). {unchanged}")

    def _all_failed_last_time(self) -> bool:
        match self.last_report:
            case {"rows": {"failed": failed, "total": total}}:
                return bool(failed == total)
        return False

    def _carry_over(self, new: list[Stored]) -> list[Stored]:
        old = [each for each, _ in concurrently(self._look_up, self.survey.contents.published)]
        carried = []
        for each, tally in carry_over(self.store, old, new, self.survey.own_ids):
            carried.append(each)
            self.tally += tally
            self.carried += each.rows
        return carried

    def _commit(self, files: dict[str, Published], totals: Totals) -> Report:
        recipe = self.task.recipe
        facts = Run(
            input=normalize(self.survey.job.input),
            signature=self.task.signature,
            seconds=time.perf_counter() - self.started,
            workers=len(self.meter.workers - {""}) or 1,
            failed_files=self.failures,
        )
        if recipe:
            settings = recipe.settings.model_dump(mode="json")
            facts = replace(facts, method=recipe.method, model=recipe.model, settings=settings)
        report = build_report(self.tally, facts, self.last_report)
        report["throughput"] |= {"engine": self.engine.name} | self.meter.rates()
        report["failed_files"]["rows_kept"] = self.carried
        totals = replace(totals, tally=self.tally)
        commit(self.task, self.claim, self.survey.contents, files, report, totals)
        return report
