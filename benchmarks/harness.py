"""What the benchmarks share: one core, a corpus, a clock and ROUGE."""

import os
import random
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow.dataset as ds

from ray_summ.arrays import Floats
from ray_summ.evaluation import MAIN_METRICS, F, rouge_array

T = TypeVar("T")

WORK = Path("build/benchmarks")
ROUGE = "ROUGE-1 / 2 / Lsum"
SPEED = "documents/s/core"


class Corpus(NamedTuple):
    texts: list[str]
    references: list[str | list[str]]
    queries: list[str] | None = None

    @classmethod
    def read(
        cls,
        path: Path,
        rows: slice = slice(None),
        query_column: str | None = None,
        group_column: str | None = None,
    ) -> "Corpus":
        """Parquet with `text` and `reference`, in one fixed random order: any head is a sample."""
        columns = ["text", "reference", *filter(None, [query_column, group_column])]
        records = ds.dataset(path).to_table(columns=columns).to_pylist()
        records = _joined(records, group_column) if group_column else records
        kept = [row for row in records[rows] if row["text"]]
        random.Random(0).shuffle(kept)
        queries = [row[query_column] for row in kept] if query_column else None
        return cls([row["text"] for row in kept], [row["reference"] for row in kept], queries)

    def head(self, rows: int | None) -> "Corpus":
        return Corpus(*(column and column[:rows] for column in self))

    def rouge(self, summaries: Sequence[str]) -> Floats:
        """(rows, 3) F of ROUGE-1, 2 and Lsum. There may be more summaries than rows."""
        own = summaries[: len(self.texts)]
        return rouge_array(own, self.references, metrics=MAIN_METRICS)[..., F]


def _joined(records: list[dict[str, Any]], column: str) -> list[dict[str, Any]]:
    groups: dict[object, list[dict[str, Any]]] = {}
    for row in records:
        if row["text"]:
            groups.setdefault(row[column], []).append(row)
    return [own[0] | {"text": "\n\n".join(row["text"] for row in own)} for own in groups.values()]


def first_words(texts: Iterable[str], count: int) -> list[str]:
    return [" ".join(text.split()[:count]) for text in texts]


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


def mean_scores(scores: Floats) -> str:
    """Of (rows, 3) scores. A row without a reference has none, and is left out."""
    return " / ".join(f"{score:.1f}" for score in np.nanmean(scores, axis=0))


def interval(differences: Floats) -> str:
    """Half the width of the 95% interval of their mean."""
    return f"± {1.96 * differences.std(ddof=1) / len(differences) ** 0.5:.1f}"


def figure(value: float) -> str:
    """Three significant digits, or all those of a whole number."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
