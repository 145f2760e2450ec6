"""Checks that decoding and training run on a GPU and agree with the CPU in ROUGE, and times them.

    python benchmarks/gpu.py CORPUS [--device cuda] [--rows N] [--training-rows N]

CORPUS holds the Parquet folders train and test. Rates are by the clock, from raw text, in one
process. The exit status is 1 if any ROUGE differs from the CPU's by more than its tolerance.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from harness import Corpus, figure, markdown
from training import train

import ray_summ
from ray_summ.nn.devices import choose_device

Measure = Callable[[str], tuple[float, list[float]]]
"""A device -> documents/s and ROUGE."""


def decode(corpus: Corpus, grounded: bool, device: str) -> tuple[float, list[float]]:
    summarizer = ray_summ.load(device=device, grounded=grounded)
    assert summarizer.model.like.device.type == torch.device(device).type
    summarizer.summarize(corpus.texts[:16])
    start = time.perf_counter()
    summaries = [summary.text for summary in summarizer.summarize(corpus.texts)]
    return len(summaries) / (time.perf_counter() - start), corpus.rouge(summaries).mean(0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--training-rows", type=int, default=8000)
    options = parser.parse_args()
    try:
        device = str(choose_device(options.device))
    except ray_summ.UserError as error:
        sys.exit(str(error))
    test = Corpus.read(options.corpus / "test").head(options.rows)
    news = Corpus.read(options.corpus / "train").head(options.training_rows)
    # The two devices draw different dropout masks, so two trainings agree only roughly.
    checks: list[tuple[str, Measure, float]] = [
        ("grounded decoding", partial(decode, test, True), 0.2),
        ("free decoding", partial(decode, test.head(options.rows // 4), False), 0.5),
        ("training", partial(train, news, test, clock=time.perf_counter), 1.0),
    ]
    rows = []
    for name, measure, tolerance in checks:
        results = [measure(device), measure("cpu")]
        agree = np.allclose(*(rouge for _, rouge in results), rtol=0, atol=tolerance)
        scores = [" / ".join(f"{score:.2f}" for score in rouge) for _, rouge in results]
        rates = [figure(rate) for rate, _ in results]
        rows.append([name, *rates, *scores, tolerance, "yes" if agree else "NO"])
    columns = [
        f"{what} on {where}" for what in ("documents/s", "ROUGE") for where in (device, "cpu")
    ]
    print(markdown(["", *columns, "tolerance", "agree"], rows))
    sys.exit(any(row[-1] == "NO" for row in rows))


if __name__ == "__main__":
    main()
