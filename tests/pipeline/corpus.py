"""Made-up corpora, and a place to run the job on them."""

import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq

import ray_summ
from ray_summ.pipeline.options import SummarizeJob
from ray_summ.pipeline.summarize.job import run
from ray_summ.storage.locations import open_store

MAX_WORDS = 20
_WORDS = "river council harbour budget storm bridge school market train farm vote court".split()  # noqa: SIM905


def text(seed, sentences=6):
    chance = random.Random(seed)
    lines = (" ".join(chance.choices(_WORDS, k=7)) for _ in range(sentences))
    return " ".join(f"The {line}." for line in lines)


def rows(ids):
    return [{"id": n, "text": text(n), "reference": text(f"reference {n}", 1)} for n in ids]


def parquet(records):
    """Of a list of rows, or a dictionary of columns."""
    file = io.BytesIO()
    table = pa.table(records) if isinstance(records, dict) else pa.Table.from_pylist(records)
    pq.write_table(table, file)
    return file.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def expected(records, method="lead"):
    """Each row's id and summary, by the library."""
    summaries = ray_summ.load(method, max_words=MAX_WORDS).summarize(r["text"] for r in records)
    return [(record["id"], s.text) for record, s in zip(records, summaries, strict=True)]


class Site:
    """An input folder and an output folder."""

    def __init__(self, root):
        self.input, self.output = open_store(f"{root}/in"), open_store(f"{root}/out")
        self.arguments = ["--input", self.input.uri, "--output", self.output.uri]

    def fill(self, records, per_file=20, name="part"):
        """Replaces the whole corpus."""
        self.input.delete(entry.name for entry in self.input.list())
        for start in range(0, len(records), per_file):
            self.input.write(f"{name}-{start:05}.parquet", parquet(records[start:][:per_file]))
        return records

    def job(self, **options):
        usual = {"method": "lead", "max_words": MAX_WORDS, "engine": "local", "shard_mb": 0.008}
        return SummarizeJob(
            **{"input": self.input.uri, "output": self.output.uri} | usual | options
        )

    def run(self, **options):
        return run(self.job(**options))

    def counts(self, **options):
        """(computed, reused) of a run."""
        counts = self.run(**options)["rows"]
        return counts["computed"], counts["reused"]

    def table(self, names=None):
        """The files that a reader of the folder finds. Fails unless they have one schema."""
        if names is None:
            names = [entry.name for entry in self.output.list("summaries/part")]
        return pa.concat_tables(
            pq.ParquetFile(pa.BufferReader(self.output.read(name))).read() for name in names
        )

    def pairs(self, names=None):
        return [(row["id"], row["summary"]) for row in self.table(names).to_pylist()]

    def manifest_names(self):
        return [file["name"] for file in json.loads(self.output.read("manifest.json"))["files"]]

    def snapshot(self):
        return {entry.name: self.output.read(entry.name) for entry in self.output.list()}
