"""What the benchmarks share: one core, a corpus, a clock, ROUGE and Markdown tables."""

import os
import random
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import pyarrow.dataset as ds

from ray_summ.arrays import Floats
from ray_summ.evaluation import MAIN_METRICS, F, rouge_array

T = TypeVar("T")

WORK = Path("build/benchmarks")
ROUGE_COLUMNS = ("ROUGE-1", "ROUGE-2", "ROUGE-Lsum")


class Corpus(NamedTuple):
    texts: list[str]
    references: list[str | list[str]]

    @classmethod
    def read(cls, path: Path, rows: slice = slice(None)) -> "Corpus":
        """Parquet with `text` and `reference`, in one fixed random order: any head is a sample."""
        table = ds.dataset(path).to_table(columns=["text", "reference"])
        kept = [row for row in table.to_pylist()[rows] if row["text"]]
        random.Random(0).shuffle(kept)
        return cls([row["text"] for row in kept], [row["reference"] for row in kept])

    def head(self, rows: int | None) -> "Corpus":
        return Corpus(self.texts[:rows], self.references[:rows])

    def rouge(self, summaries: Sequence[str]) -> Floats:
        """(rows, 3) F of ROUGE-1, 2 and Lsum. There may be more summaries than rows."""
        own = summaries[: len(self.texts)]
        return rouge_array(own, self.references, metrics=MAIN_METRICS)[..., F]


def use_one_core() -> None:
    """Pins this process and its later threads and children."""
    import torch  # Here, so that the benchmarks without a network do not load it.

    os.environ.update(OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")
    torch.set_num_threads(1)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """The result and its CPU seconds, over all of this process's threads."""
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def figure(value: float) -> str:
    """Three significant digits, or all those of a whole number."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
