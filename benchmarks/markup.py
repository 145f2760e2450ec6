"""Summaries of web pages and Markdown, and what reading markup costs, on one core.

    python benchmarks/markup.py DATA [--split validation]

DATA holds the Parquet corpora web_pages, issues, design_docs and cnn. The first has no splits: its
even rows, which the reader was developed on, serve as validation, and its odd rows as test.
"""

import os
import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

# Read when the numerical libraries load.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pyarrow.dataset as ds
import results
from harness import ROUGE, SPEED, Corpus, figure, mean_scores, timed, use_one_core

import ray_summ
from ray_summ.system.memory import tune_memory
from ray_summ.text.markup import UnreadableText, read_prose

PAGE_ROWS = {"validation": slice(0, None, 2), "test": slice(1, None, 2)}
METHODS = ["bottom-up", "lexrank"]
FORMATS = ["auto", "plain"]
MAX_WORDS = {"issues": 45, "design_docs": 75}
NEWS_ROWS = 500

# It shares nothing with the readers, so that it sees what they miss. A name in a sentence, such as
# `max_words` or open(), is neither markup nor code once its backticks are gone.
MARKUP_OR_CODE = re.compile(
    r"""
      `| \*\*\w | \w\*\* | ~~ | \]\( | \]\[ | !\[ | \[[ xX]\] | \[\^  # Markdown
    | ^\s*(?:\#{1,6}|>+|[*+-]|\|)\s | \|.*\| | ([-=~^*#])\1{3}
    | ^\s*\.\.\s | ::$ | :(?:ref|pep|class|func|mod|meth): | \]_ | >_  # reStructuredText
    | <!-- | --> | </\w+> | <(?:a|b|br|p|img|div|details|summary)\b[^>]*> | &\#?\w+;  # HTML
    | ^\s*(?:>>>|\$\s|//|/\*|\#include) | [{}]\s*$ | \);\s*$  # Code
    | ^\s*(?:def|fn|class|impl|struct|function)\s+\w+\s*[(<:{]
    | ^\s*(?:import\s+[\w.]+$|from\s+[\w.]+\s+import\s|(?:let|const|var)\s+\w+\s*[=:])
    | ^\s*[\w.\[\]]+\s*=\s*\S+$
    | Traceback\s\( | File\s".*",\sline | \bat\s.*:\d+:\d+ | \d\d:\d\d:\d\d[.,]\d  # Logs
    """,
    re.MULTILINE | re.VERBOSE,
)


def word_pairs(text: str) -> list[tuple[str, str]]:
    return list(pairwise(re.findall(r"\w+", text.lower())))


def lies_in(summary: str, article: str) -> bool:
    """Whether four fifths of its word pairs do. An empty summary fails."""
    own, known = word_pairs(summary), set(word_pairs(article))
    return bool(own) and sum(pair in known for pair in own) >= 0.8 * len(own)


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%}"


def summaries(texts: list[str], method: str = METHODS[0], **settings: object) -> list[str]:
    return [summary.text for summary in ray_summ.load(method, **settings).summarize(texts)]


def read_all(texts: list[str], text_format: str = "auto") -> None:
    for text in texts:
        try:
            read_prose(text, text_format)
        except UnreadableText:
            continue


def speeds(rows: int, works: list[Callable[[], object]], rounds: int) -> list[float]:
    """Each one's best round. They take turns, so that a busy spell slows them alike."""
    seconds = [[timed(work)[1] for work in works] for _ in range(rounds)]
    return [rows / min(own) for own in zip(*seconds, strict=True)]


def web_pages(data: Path, split: str, rounds: int) -> list[results.Table]:
    table = ds.dataset(data / "web_pages").to_table()
    every_page, every_article = table["text"].to_pylist(), table["article"].to_pylist()
    pages, articles = every_page[PAGE_ROWS[split]], every_article[PAGE_ROWS[split]]
    title = f"`web_pages`, {len(pages)} {split} rows"
    found = [
        [f"`{name}`", share(list(map(lies_in, summaries(pages, text_format=name), articles)))]
        for name in FORMATS
    ]
    steps = {f"`{name}`": ray_summ.load(name).summarize for name in METHODS}
    timings, timed_title = [], f"`web_pages`, all {len(table)} rows, pages/s/core"
    for name, step in (steps | {"reading alone": read_all}).items():
        works = [partial(step, every_page), partial(step, every_article)]
        timings.append([name, *map(figure, speeds(len(table), works, rounds))])
    return [
        results.Table([f"{title}, by `text_format`", "summaries that lie in the article"], found),
        results.Table([timed_title, "raw HTML", "the clean article"], timings),
    ]


def leftovers(data: Path, split: str) -> results.Table:
    rows = []
    for name, max_words in MAX_WORDS.items():
        texts = Corpus.read(data / name / split).texts
        written = [summaries(texts, max_words=max_words, text_format=each) for each in FORMATS]
        marked = [share([bool(MARKUP_OR_CODE.search(text)) for text in own]) for own in written]
        empty = [share([not text for text in own]) for own in written]
        rows.append([results.sample_name(data / name / split, len(texts)), *marked, *empty])
    header = [f"{what}, `{name}`" for what in ("markup or code", "no summary") for name in FORMATS]
    return results.Table(["summaries", *header], rows)


def plain_news(data: Path, split: str, rounds: int) -> results.Table:
    news = Corpus.read(data / "cnn" / split).head(NEWS_ROWS)
    count, rows = len(news.texts), []
    for method in METHODS:
        steps = [ray_summ.load(method, text_format=name).summarize for name in FORMATS]
        auto, plain = speeds(count, [partial(step, news.texts) for step in steps], rounds)
        scores = [mean_scores(news.rouge([s.text for s in step(news.texts)])) for step in steps]
        rows.append(
            [f"`{method}`", figure(auto), figure(plain), f"{1 - auto / plain:.1%}", *scores]
        )
    speed, rouge = ([f"{what}, `{name}`" for name in FORMATS] for what in (SPEED, ROUGE))
    title = results.sample_name(data / "cnn" / split, count)
    return results.Table([title, *speed, "speed lost", *rouge], rows)


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=PAGE_ROWS, default="test")
    parser.add_argument("--rounds", type=int, default=5, help="of each timing; the best counts")
    options = parser.parse_args()
    use_one_core()
    tune_memory()  # The speeds are to be those of a job.
    tables = [
        *web_pages(options.data, options.split, options.rounds),
        leftovers(options.data, options.split),
        plain_news(options.data, options.split, options.rounds),
    ]
    results.record(options, "markup", tables)


if __name__ == "__main__":
    main()
