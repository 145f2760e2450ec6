"""Writes the mix of corpora that the shipped model is trained on.

    python jobs/mix_corpora.py DATA OUTPUT

DATA holds each corpus as NAME/train and NAME/validation, in Parquet; docs/model-card.md names their
sources. None of them has non-commercial terms.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from ray_summ.training.grounding.sources import labelled_rows

# How many copies of each row an epoch has, so that news does not drown the small corpora.
COPIES = {
    "cnn": 1,
    "cnndm": 1,
    "scitldr": 1,
    "compressions": 2,
    "issues": 1,
    "design_docs": 2,
    "papers": 2,
    "earnings_calls": 1,
    "judgments": 1,
    "meetings": 1,
    "clinic_talks": 2,
    "reviews": 8,
    "stories": 3,
    "french": 1,
    "vietnamese": 1,
    "russian": 2,
}
# A text of these is a group, whose paragraphs may come in any order.
GROUPS = {"reviews"}
VALIDATION_ROWS = 100
LINES, LINE_COPIES = Path(__file__).resolve().parents[1] / "labels/lines.jsonl", 2


def rows_of(data: Path, name: str, split: str) -> Iterator[dict[str, Any]]:
    rng, table = random.Random(0), ds.dataset(data / name / split).to_table()
    copies = COPIES[name] if split == "train" else 1
    for row in table.to_pylist()[: None if split == "train" else VALIDATION_ROWS]:
        references = [row["reference"]] if isinstance(row["reference"], str) else row["reference"]
        paragraphs = row["text"].split("\n\n")
        for _ in range(copies):
            if name in GROUPS:
                rng.shuffle(paragraphs)
            yield {"text": "\n\n".join(paragraphs), "reference": references}


def one_line_rows(data: Path) -> Iterator[dict[str, Any]]:
    """Texts with a model-labelled line, since the corpora have few references so short."""
    for row, prose in labelled_rows(LINES, data):
        line = " ".join(prose.text[start:end] for start, end in row["kept"])
        yield {"text": prose.source or prose.text, "reference": [line]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    for split in ("train", "validation"):
        (options.output / split).mkdir(parents=True)
        for name in COPIES:
            table = pa.Table.from_pylist(list(rows_of(options.data, name, split)))
            pq.write_table(table, options.output / split / f"{name}.parquet", row_group_size=2000)
    lines = pa.Table.from_pylist(list(one_line_rows(options.data)) * LINE_COPIES)
    pq.write_table(lines, options.output / "train/lines.parquet", row_group_size=2000)


if __name__ == "__main__":
    main()
