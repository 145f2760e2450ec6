"""What a job finds before it does anything: its input, its output, and what is left to do."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from ray_summ.errors import UserError
from ray_summ.evaluation import RowStats
from ray_summ.pipeline.cluster.ray_internals import UPLOAD_FOLDER
from ray_summ.pipeline.options import EvaluateJob, SummarizeJob
from ray_summ.pipeline.progress import say
from ray_summ.pipeline.summarize import parts
from ray_summ.pipeline.summarize.last_run import LastRun, digest_of
from ray_summ.pipeline.summarize.shards import FileShard, Shard, key_of, plan, shard_bytes
from ray_summ.pipeline.summarize.spec import JobSpec
from ray_summ.storage.concurrency import concurrently
from ray_summ.storage.inputs import InputFile, note_on_lost_column
from ray_summ.storage.inputs.globs import matches
from ray_summ.storage.inputs.listing import list_files, with_rows
from ray_summ.storage.locations import normalize
from ray_summ.storage.output import Contents, Output
from ray_summ.storage.output.cache import CacheIndex
from ray_summ.storage.output.names import REPORT, Part
from ray_summ.storage.store import Store

_FULL_INDEX_BYTES = 1 << 30
"""Up to this size of cache files, the index also covers the shards that are unchanged."""


@dataclass(frozen=True)
class Preflight:
    job: SummarizeJob | EvaluateJob
    spec: JobSpec
    files: list[InputFile]
    empty_files: set[str]
    """The names of those that were passed over for having 0 bytes."""
    own_ids: bool
    contents: Contents

    @classmethod
    def of(cls, job: SummarizeJob | EvaluateJob) -> Self:
        """Makes every check that needs no Ray, and writes nothing."""
        spec = JobSpec.of(job)
        _check_locations(normalize(job.input), spec.output)
        listed = list_files(job.input)
        files = with_rows(listed, job.input)
        empty = {file.name for file in listed} - {file.name for file in files}
        if note := note_on_lost_column(files[0], spec.columns.names):
            say(note)
        roles = spec.columns.check(files)
        return cls(job, spec, files, empty, "id" in roles, spec.output.scan())

    def rescanned(self) -> Self:
        """With a fresh scan of the output."""
        return replace(self, contents=self.spec.output.scan())

    @property
    def store(self) -> Store:
        """The output's store."""
        return self.spec.output.store

    @cached_property
    def listing(self) -> str:
        """A hash of the settings and the input files' versions, which decide the output."""
        return key_of(self.spec.identity, [(f.uri, f.name, f.version) for f in self.files])

    @cached_property
    def shard_bytes(self) -> int:
        if self.job.shard_mb:
            return round(self.job.shard_mb * 2**20)
        return shard_bytes(self.files, self.spec.seconds_per_byte)

    def unchanged(self, last_run: LastRun) -> bool:
        """Whether the published files are intact, and were made from this very input."""
        files = self.contents.last
        same = last_run.digest == digest_of(self.listing, files)
        return same and all(file.part in self.contents.finished for file in files)

    def shards(self, scale: int = 1) -> Sequence[FileShard]:
        target = scale * self.shard_bytes
        shards = plan(self.files, target, self.spec.identity, self.spec.columns.names)
        if finished := {part.key for part in self.contents.finished}:
            return [each for shard in shards for each in shard.resumed(finished)]
        return shards

    def finished(self, shards: Sequence[Shard]) -> Iterator[tuple[parts.PartInfo, RowStats]]:
        """The parts of those shards that an earlier run has finished."""
        locations, entries = self.contents.finished, self.contents.entries
        by_key = {part.key: part for part in locations}

        def look_up(part: Part) -> tuple[parts.PartInfo, RowStats] | None:
            return parts.look_up(self.store, part, locations[part], entries[locations[part]].size)

        wanted = (by_key[shard.key] for shard in shards if shard.key in by_key)
        return filter(None, concurrently(look_up, wanted))

    def index(self, finished: Sequence[Part]) -> CacheIndex:
        """An index of the reusable summaries. A row that moved is in a changed shard's cache."""
        signature = self.spec.signature
        usable = {part.cache for part in self.contents.cached if part.signature == signature}
        if sum(self.contents.entries[name].size for name in usable) > _FULL_INDEX_BYTES:
            usable -= {part.cache for part in finished}
        return CacheIndex.of(self.store, sorted(usable))


def _check_locations(source: str, output: Output) -> None:
    pattern, folder = _path_segments(source), _path_segments(output.store.uri)
    if UPLOAD_FOLDER in folder:
        raise UserError(
            f"The output {output.store.uri} lies in the uploaded working folder, which Ray deletes "
            "after the job. Give an s3:// URI, or an absolute path on a shared disk."
        )
    if pattern[: len(folder)] == folder:
        raise UserError(
            f"The input {source} lies in the output {output.store.uri}: keep them apart."
        )
    written = [[REPORT], [output.folder, "part-0.parquet"]]
    if folder[: len(pattern)] == pattern or any(matches(pattern, folder + w) for w in written):
        raise UserError(
            f"The output {output.store.uri} lies in the input {source}, so the next run would "
            "read it as input. Choose a folder outside."
        )


def _path_segments(uri: str) -> list[str]:
    return (uri if uri.startswith("s3://") else os.path.realpath(uri)).rstrip("/").split("/")
