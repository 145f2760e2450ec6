"""Checks that decoding and training on a GPU agree with the CPU in ROUGE, and times both.

    python benchmarks/gpu.py CORPUS [--device cuda] [--training-rows N] [--job-rows N]

CORPUS holds the Parquet folders train and test. Rates are by the clock, from raw text, so the
machine must be idle. The exit status is 1 if a ROUGE differs from the CPU's by over its tolerance.
"""

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import results
import torch
from harness import Corpus, figure
from results import Table
from scale import Bench
from training import train

import ray_summ
from ray_summ.nn.devices import choose_device
from ray_summ.system.cores import available_cores
from ray_summ.system.memory import tune_memory

Measure = Callable[[str], tuple[float, list[float]]]
"""A device -> documents/s and ROUGE."""

WARM_UP_ROWS = 300
WORD_BY_WORD_ROWS = 200


def decode(corpus: Corpus, device: str, **settings: Any) -> tuple[float, list[float]]:
    summarizer = ray_summ.load(device=device, **settings)
    summarizer.summarize(corpus.texts[: len(corpus.texts) // 8])
    start = time.perf_counter()
    summaries = [summary.text for summary in summarizer.summarize(corpus.texts)]
    return len(summaries) / (time.perf_counter() - start), corpus.rouge(summaries).mean(0).tolist()


def one_process(test: Corpus, news: Corpus, device: str) -> Table:
    # The two devices draw different dropout masks, so two trainings agree only roughly.
    checks: dict[str, tuple[Measure, float]] = {
        "`bottom-up`": (partial(decode, test), 0.2),
        "`selector`": (partial(decode, test, method="selector"), 0.2),
        "`grounded=false`": (partial(decode, test.head(WORD_BY_WORD_ROWS), grounded=False), 0.5),
        "training": (partial(train, news, test, clock=time.perf_counter), 1.0),
    }
    rows = []
    for name, (measure, tolerance) in checks.items():
        rates, scores = zip(measure(device), measure("cpu"), strict=True)
        agree = np.allclose(*scores, rtol=0, atol=tolerance)
        shown = [" / ".join(f"{score:.2f}" for score in rouge) for rouge in scores]
        rows.append([name, *map(figure, rates), *shown, "yes" if agree else "NO"])
    header = ["documents/s, GPU", "CPU", "ROUGE-1 / 2 / Lsum, GPU", "CPU", "agree"]
    return Table(["one process", *header], rows)


def summarize_in_step(texts: list[str], device: str, barrier: Any) -> tuple[float, float]:
    """When this process began and ended, after all had loaded the model."""
    tune_memory()
    summarizer = ray_summ.load(device=device)
    summarizer.summarize(texts[:WARM_UP_ROWS])
    barrier.wait(300)
    start = time.monotonic()
    summarizer.summarize(texts)
    return start, time.monotonic()


def library_rate(texts: list[str], processes: int, device: str) -> float:
    context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork.
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        work = partial(summarize_in_step, texts, device)
        starts, ends = zip(*pool.map(work, [manager.Barrier(processes)] * processes), strict=True)
    return processes * len(texts) / (max(ends) - min(starts))


def all_cores(test: Corpus, corpus: Path, device: str, job_rows: int) -> Table:
    cores = available_cores()
    rates = [library_rate(test.texts, cores, each) for each in (device, "cpu")]
    rows = [["the library, a process a core", *map(figure, rates)]]
    if job_rows:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(corpus, "bottom-up", Path(folder))
            bench.write(range(job_rows), 1000)
            runs = [bench.run("--engine", "ray", *more) for more in ([], ["--gpus-per-actor", "0"])]
        rates = [job_rows / seconds for _, seconds, _ in runs]
        rows.append([f"the job on {job_rows:,} rows, with its start", *map(figure, rates)])
        rates = [report["throughput"]["rows_per_second_once_started"] for report, *_ in runs]
        rows.append(["the same, once started", *map(figure, rates)])
    return Table([f"{cores} cores", "documents/s with the GPU", "without"], rows)


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--training-rows", type=int, default=4000)
    parser.add_argument("--job-rows", type=int, default=200_000, help="0 leaves out the job")
    options = parser.parse_args()
    try:
        device = str(choose_device(options.device))
    except ray_summ.UserError as error:
        sys.exit(str(error))
    test = Corpus.read(options.corpus / "test").head(options.rows)
    news = Corpus.read(options.corpus / "train").head(options.training_rows)
    torch.set_num_threads(1)
    tune_memory()
    checks = one_process(test, news, device)
    rates = all_cores(test, options.corpus / "test", device, options.job_rows)
    results.record(options, "gpu", [checks, rates], device=device)
    sys.exit(any(row[-1] == "NO" for row in checks.rows))


if __name__ == "__main__":
    main()
