"""ROUGE and speed of any methods on a corpus, on one core.

    python benchmarks/methods.py CORPUS lead lexrank lexrank:threshold=0.1,centrality=degree

CORPUS is Parquet with the columns `text` and `reference`. The time runs from raw text to final
text, after loading. A text that gets no summary scores 0.
"""

import argparse
import os
from pathlib import Path

# Read when the numerical libraries load.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import results
from harness import ROUGE, SPEED, Corpus, figure, mean_scores, timed

import ray_summ
from ray_summ.methods import find_method

# The page gives each speed once, and links to it from here.
TIMED_ELSEWHERE = {
    "bottom-up": "[above](#against-other-summarizers)",
    "selector": "[above](#against-other-summarizers)",
    "lexrank": "[below](#lexrank-against-sumy)",
}


def corpus_options(description: str | None) -> argparse.ArgumentParser:
    parser = results.parser(description)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--max-words", type=int, help="by default each method's own")
    parser.add_argument("--query-column", help="given to the methods that take a query")
    parser.add_argument("--group-column", help="join the texts that share this value")
    parser.add_argument("--start", type=int, default=0, help="the first row or group")
    parser.add_argument("--step", type=int, default=1, help="take every nth")
    parser.add_argument("--rows", type=int, help="take at most this many")
    return parser


def read(options: argparse.Namespace) -> Corpus:
    rows = slice(options.start, None, options.step)
    corpus = Corpus.read(options.corpus, rows, options.query_column, options.group_column)
    return corpus.head(options.rows)


def measure(choice: str, corpus: Corpus, options: argparse.Namespace) -> list[object]:
    method, _, given = choice.partition(":")
    settings = dict(setting.split("=", 1) for setting in given.split(",") if setting)
    limit = {"max_words": options.max_words} if options.max_words else {}
    summarizer = ray_summ.load(method, **limit | settings)
    queries = corpus.queries if find_method(method).uses_query else None
    summarizer.summarize([max(corpus.texts, key=len)])  # Loads what a method loads on first use.
    summaries, seconds = timed(summarizer.summarize, corpus.texts, queries)
    if failed := sum(summary.error is not None for summary in summaries):
        print(f"{choice} gave no summary of {failed} texts.")
    speed = figure(len(summaries) / seconds)
    return [
        f"`{choice}`{' with the query' if queries else ''}",
        mean_scores(corpus.rouge([summary.text for summary in summaries])),
        TIMED_ELSEWHERE.get(choice, speed) if options.record else speed,
    ]


def main() -> None:
    parser = corpus_options(__doc__)
    parser.add_argument("methods", nargs="+", metavar="METHOD[:SETTING=VALUE,...]")
    options = parser.parse_args()
    corpus = read(options)
    title = results.sample_name(options.corpus, len(corpus.texts))
    title += f", at most {options.max_words} words" if options.max_words else ""
    rows = [measure(choice, corpus, options) for choice in options.methods]
    results.record(options, "methods", [results.Table([title, ROUGE, SPEED], rows)], partial=True)


if __name__ == "__main__":
    main()
