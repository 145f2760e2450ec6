"""ROUGE and speed of any methods on a corpus, on one core, as a Markdown table.

    python benchmarks/methods.py CORPUS lead lexrank lexrank:threshold=0.1,centrality=degree

CORPUS is Parquet with the columns `text` and `reference`. The time runs from raw text to final
text, after loading. A text that gets no summary scores 0.
"""

import argparse
import os

# Read when the numerical libraries load.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pyarrow.dataset as ds
from harness import ROUGE_COLUMNS, markdown, timed

import ray_summ
from ray_summ.evaluation import MAIN_METRICS
from ray_summ.methods import METHODS
from ray_summ.text import count_words, parse


def corpus_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus")
    parser.add_argument("--max-words", type=int, help="by default each method's own")
    parser.add_argument("--group-column", help="join the texts that share this value")
    parser.add_argument("--start", type=int, default=0, help="the first row or group")
    parser.add_argument("--step", type=int, default=1, help="take every nth")
    parser.add_argument("--rows", type=int, help="take at most this many")
    return parser


def read(options: argparse.Namespace) -> list[dict]:
    rows = [row for row in ds.dataset(options.corpus).to_table().to_pylist() if row["text"]]
    if options.group_column:
        groups: dict[object, list[dict]] = {}
        for row in rows:
            groups.setdefault(row[options.group_column], []).append(row)
        rows = [g[0] | {"text": "\n\n".join(row["text"] for row in g)} for g in groups.values()]
    return rows[options.start :: options.step][: options.rows]


def mean_rouge(summaries: list[str], rows: list[dict]) -> list[str]:
    scores = ray_summ.rouge(summaries, [row["reference"] for row in rows], metrics=MAIN_METRICS)
    return [f"{np.nanmean([score[m].f for score in scores]):.1f}" for m in MAIN_METRICS]


def measure(choice: str, rows: list[dict], options: argparse.Namespace) -> list[object]:
    method, _, given = choice.partition(":")
    settings = dict(setting.split("=", 1) for setting in given.split(",") if setting)
    limit = {"max_words": options.max_words} if options.max_words else {}
    summarizer = ray_summ.load(method, **limit | settings)
    texts = [row["text"] for row in rows]
    asked = options.query_column and METHODS[method].uses_query
    queries = [row[options.query_column] for row in rows] if asked else None
    summarizer.summarize([max(texts, key=len)])  # Loads what a method loads on first use.
    summaries, seconds = timed(summarizer.summarize, texts, queries)
    words = count_words(parse(texts)).sum()
    return [
        f"`{choice}`{' with the query' if asked else ''}",
        *mean_rouge([summary.text for summary in summaries], rows),
        sum(summary.error is not None for summary in summaries),
        f"{len(rows) / seconds:,.0f}",
        f"{words / seconds:,.0f}",
    ]


def main() -> None:
    parser = corpus_options(__doc__)
    parser.add_argument("methods", nargs="+", metavar="METHOD[:SETTING=VALUE,...]")
    parser.add_argument("--query-column", help="given to the methods that take a query")
    options = parser.parse_args()
    rows = read(options)
    lines = [measure(choice, rows, options) for choice in options.methods]
    print(f"{len(rows):,} texts. Most words a summary: {options.max_words or 'the default'}.\n")
    print(markdown(["method", *ROUGE_COLUMNS, "failed", "documents/s/core", "words/s/core"], lines))


if __name__ == "__main__":
    main()
