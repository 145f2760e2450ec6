"""The default method's tokens/s on short, long and mixed texts, by each way of running it.

    python benchmarks/width.py DATA [--tokens N] [--training-rows N]

DATA holds the Parquet corpora scitldr, qmsum and cnndm. The library and training are timed in CPU
seconds. summarize_dataset and the job get one CPU of a private Ray and are timed by the clock, once
started, so they need a quiet machine.
"""

import os
import random
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")

import pyarrow as pa
import pyarrow.parquet as pq
import results
from harness import SPEED, Corpus, figure, timed
from training import train

import ray_summ
from ray_summ.pipeline.cluster.session import ray_session
from ray_summ.pipeline.options import SummarizeJob
from ray_summ.pipeline.summarize import job
from ray_summ.text.tokens import tokenize


def count_tokens(texts: list[str]) -> int:
    return sum(len(tokenize(texts[at : at + 64]).ids) for at in range(0, len(texts), 64))


def about(tokens: int, corpus: Path) -> list[str]:
    """The corpus's texts, repeated if they are too few. A number on each keeps them distinct."""
    texts = Corpus.read(corpus).texts
    rows = max(tokens * len(texts[:256]) // count_tokens(texts[:256]), 1)
    return [f"{text} ({row})" for row, text in enumerate(islice(cycle(texts), rows))]


def library(texts: list[str]) -> float:
    summarizer = ray_summ.load()
    summarizer.summarize(texts[:8])
    return timed(summarizer.summarize, texts)[1]


def dataset(texts: list[str]) -> float:
    import ray.data

    for rows in (texts[:8], texts):  # The first run starts a worker, which loads the model.
        source = ray.data.from_arrow(pa.table({"text": rows}))
        start = time.perf_counter()
        ray_summ.summarize_dataset(source).materialize()
    return time.perf_counter() - start


def whole_job(texts: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        source, output = f"{folder}/texts.parquet", f"{folder}/output"
        pq.write_table(pa.table({"text": texts}), source)
        report = job.run(SummarizeJob(input=source, output=output, engine="ray", workers=1))
    assert report["rows"]["computed"] == len(texts)
    return report["throughput"]["seconds_once_started"]


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tokens", type=int, default=2_000_000, help="in each kind of text")
    parser.add_argument("--training-rows", type=int, default=16_000)
    options = parser.parse_args()
    short, long = (about(options.tokens, options.data / name) for name in ("scitldr", "qmsum"))
    mix = short[::2] + long[::2]
    random.Random(0).shuffle(mix)
    kinds = {"abstracts": short, "transcripts": long, "mix": mix}
    tokens = {kind: count_tokens(texts) for kind, texts in kinds.items()}

    def row(name: str, way: Callable[[list[str]], float]) -> list[str]:
        return [name, *(figure(tokens[kind] / way(texts)) for kind, texts in kinds.items())]

    rows = [row("the library", library)]
    # Before Ray starts threads in this process, whose time would count.
    news = Corpus.read(options.data / "cnndm/train").head(options.training_rows)
    rate, _ = train(news, news.head(8), "cpu", time.process_time)
    with ray_session(cpus=1):
        rows += [row("`summarize_dataset`", dataset), row("the job", whole_job)]
    lengths = {kind: tokens[kind] // len(kinds[kind]) for kind in ("abstracts", "transcripts")}
    columns = [f"{kind} of {length:,} tokens" for kind, length in lengths.items()]
    training = [f"the shipped model's recipe, {len(news.texts):,} articles", figure(rate)]
    tables = [
        results.Table(["tokens/s/core", *columns, "a mix"], rows),
        results.Table(["training", SPEED], [training]),
    ]
    results.record(options, "width", tables)


if __name__ == "__main__":
    main()
