"""A job's validated method, columns and output, in a form that can be sent to a worker."""

from dataclasses import dataclass
from typing import Self

from ray_summ.evaluation import report
from ray_summ.methods import MethodConfig, configure
from ray_summ.pipeline.columns import Columns
from ray_summ.pipeline.inference import check_takes_query
from ray_summ.pipeline.options import EvaluateJob, SummarizeJob
from ray_summ.pipeline.summarize.shards import key_of
from ray_summ.storage.locations import open_store
from ray_summ.storage.output import Output, cache
from ray_summ.text.markup import TextFormat
from ray_summ.version import __version__

# Rough costs on one core, for sizing shards and for choosing an engine.
SCAN_SECONDS_PER_BYTE = 1 / 60e6
_SCORE_SECONDS_PER_BYTE = 1 / 10e6
_BYTES_PER_WORD = 6


@dataclass(frozen=True)
class JobSpec:
    output: Output
    columns: Columns
    config: MethodConfig | None
    """None if the summaries are in the input, and only to be scored."""
    text_format: TextFormat = "auto"

    @classmethod
    def of(cls, job: SummarizeJob | EvaluateJob) -> Self:
        store = open_store(job.output)
        named = {"id": job.id_column, "text": job.text_column, "reference": job.reference_column}
        if isinstance(job, EvaluateJob):
            named["summary"] = job.summary_column
            columns = Columns.choose(named, ["reference"], job.keep_column)
            return cls(Output(store, "scores"), columns, None, job.text_format)
        chosen = configure(job.method, job.model, **job.method_settings())
        if job.query is not None or job.query_column:
            check_takes_query(job.method)
        named |= {"query": job.query_column, "group": job.group_column}
        columns = Columns.choose(named, ["text"], job.keep_column, job.query)
        return cls(Output(store, "summaries"), columns, chosen, chosen.settings.text_format)

    @property
    def signature(self) -> str:
        """A cached summary is reused only under the signature that it was written with."""
        return key_of(
            cache.VERSION, self.config.signature if self.config else (__version__, self.text_format)
        )

    @property
    def identity(self) -> str:
        """A hash of everything that decides a shard's output, except the input."""
        return key_of(self.signature, report.SIGNATURE, self.columns)

    @property
    def grouped(self) -> bool:
        return "group" in self.columns.required

    @property
    def seconds_per_byte(self) -> float:
        """The estimated cost of text that has no summary in the cache."""
        if self.config is None:
            return _SCORE_SECONDS_PER_BYTE
        rate = self.config.entry.words_per_second * _BYTES_PER_WORD
        return _SCORE_SECONDS_PER_BYTE + 1 / rate
