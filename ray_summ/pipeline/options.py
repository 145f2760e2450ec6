"""What each command is asked to do. The command line's options derive from these."""

from typing import Any, Literal

from pydantic import Field

from ray_summ.errors import UserError
from ray_summ.methods import DEFAULT_METHOD
from ray_summ.settings import ReadsTexts

SHARED_SETTINGS = {"text_format", "max_words", "max_sentences"}
"""The settings of every method, which have options of their own."""


class Corpus(ReadsTexts):
    input: str
    """A file, folder or quoted glob, local or s3://, of tables or of documents."""
    text_column: str | None = None
    """The column of texts.  [default: text]"""
    reference_column: str | None = None
    """The column with a reference summary, or a list of them.  [default: reference]"""


class Job(Corpus):
    output: str
    """A folder, local or s3://, that is new, empty or this job's own from an earlier run."""
    id_column: str | None = None
    """The column that names each row.  [default: id, or else the row's file and place]"""
    keep_column: tuple[str, ...] = ()
    """An input column to carry into the output. Repeat it for more."""
    dry_run: bool = False
    """Say what would be done, and write nothing."""
    max_loss: float = Field(0.33, ge=0, le=1)
    """Publish nothing if the last result would lose over this share of its good rows."""
    max_failed: float = Field(0.5, ge=0, le=1)
    """End with status 7 if over this share of the rows fail."""
    engine: Literal["auto", "ray", "local"] = "auto"
    """Where shards run. auto stays in this process unless there is enough work for Ray to pay."""
    workers: int | None = Field(None, ge=1)
    """The most actors.  [default: as many as the machine or the cluster can hold]"""
    shard_mb: float | None = Field(None, ge=0.001, le=256)
    """Megabytes of text in a shard.  [default: by the method's speed and the corpus's size]"""


class MethodChoices(Corpus):
    model: str | None = None
    """A model folder, local or s3://, or `shipped`.  [default: shipped]"""
    max_words: int | None = Field(None, ge=1)
    """The most words in a summary.  [default: the method's]"""
    max_sentences: int | None = Field(None, ge=1)
    """The most sentences in a summary.  [default: as many as fit]"""
    set: tuple[str, ...] = ()
    """A setting of the method, as name=value; `ray-summ methods NAME` lists them. Repeatable."""
    query: str | None = None
    """One query that focuses every summary."""
    query_column: str | None = None
    """The column with each row's own query."""

    def method_settings(self) -> dict[str, Any]:
        settings = self.model_dump(include=SHARED_SETTINGS, exclude_none=True)
        for choice in self.set:
            name, equals, value = choice.partition("=")
            if not equals:
                raise UserError(f"--set takes name=value, not {choice!r}.")
            if name in ("method", "model"):
                raise UserError(f"Give the {name} as --{name}.")
            settings[name.replace("-", "_")] = value
        return settings


class SummarizeJob(MethodChoices, Job):
    input: str
    """A file, folder or quoted glob, local or s3://, of tables or of documents; - for one text."""
    output: str = ""
    """A folder, local or s3://: new, empty or this job's own.  [required unless --input -]"""
    method: str = DEFAULT_METHOD
    """How to summarize; `ray-summ methods` lists the choices. Your own is package.module:Class."""
    group_column: str | None = None
    """Write one summary for all the rows that share a value in this column."""
    gpus_per_actor: float | None = Field(None, ge=0, le=1)
    """An actor's share of a GPU.  [default: 0.25 if there are GPUs and the method can use one]"""


class EvaluateJob(Job):
    summary_column: str = "summary"
    """The column of summaries to score."""


class Comparison(MethodChoices):
    method: tuple[str, ...] = ()
    """A method to compare. Repeat it for more.  [default: all that are ready to run]"""
    sample: int = Field(200, ge=1, le=100_000)
    """How many rows to try them on."""
    seed: int = 0
    """Chooses the sample."""
