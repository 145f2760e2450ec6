"""ROUGE-1 of the default method on many kinds of document, and its margin over simple methods.

    python benchmarks/kinds.py DATA [NAME...]

DATA holds the Parquet corpora that KINDS names. Without a NAME, all are run. A text that gets no
summary scores 0, and a row with several references scores their mean.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import results
from harness import Corpus, first_words

import ray_summ
from ray_summ.arrays import Floats
from ray_summ.evaluation.scoring import alternatives
from ray_summ.methods import find_method
from ray_summ.text import count_words

METHODS = ["lexrank", "mmr", "bottom-up"]
# The baseline of each margin: the best of the first words, `lexrank` and `mmr` in ray-summ 0.3.0.
SIMPLE = {
    "one line": {"bbc": 22.9, "issues": 12.1, "emails": 20.4, "compressions": 62.0},
    "trained on": {
        "clinic_talks": 14.2,
        "cnn": 31.4,
        "earnings_calls": 13.1,
        "reviews": 28.4,
        "design_docs": 29.0,
        "papers": 37.8,
        "meetings": 22.8,
        "stories": 41.6,
        "judgments": 56.1,
    },
    "never trained on": {"chats": 32.5, "support": 25.4, "howto": 27.1},
    "other languages": {"french": 28.5, "vietnamese": 29.1, "russian": 30.5},
}


class Kind(NamedTuple):
    folder: str
    max_words: int
    rows: slice = slice(None)
    """Without those that settings were tuned on."""
    query_column: str | None = None
    group_column: str | None = None

    def read(self, data: Path) -> Corpus:
        return Corpus.read(data / self.folder, self.rows, self.query_column, self.group_column)


_ODD = slice(1, None, 2)
KINDS = {
    "bbc": Kind("bbc", 10, slice(None, None, 4)),
    "issues": Kind("issues/test", 10),
    "emails": Kind("emails/test", 10),
    "compressions": Kind("compressions/test", 15),
    "clinic_talks": Kind("clinic_talks/test", 20),
    "chats": Kind("chats/test", 25),
    "opinosis": Kind("opinosis", 25, _ODD, group_column="topic"),
    "scitldr": Kind("scitldr/test", 40),
    "support": Kind("support/test", 40),
    "cnn": Kind("cnn/test", 45),
    "earnings_calls": Kind("earnings_calls/test", 50),
    "howto": Kind("howto/test", 50),
    "reviews": Kind("reviews/test", 65),
    "design_docs": Kind("design_docs/test", 75),
    "qmsum": Kind("qmsum", 80, _ODD),
    "qmsum+query": Kind("qmsum", 80, _ODD, query_column="query"),
    "papers": Kind("papers/test", 135),
    "meetings": Kind("meetings/test", 140),
    "stories": Kind("stories/test", 600),
    "judgments": Kind("judgments/test", 800),
    "french": Kind("french/test", 45),
    "vietnamese": Kind("vietnamese/test", 45),
    "russian": Kind("russian/test", 95),
    "csl": Kind("csl", 40, slice(300, None)),
}


def rouge1(corpus: Corpus, summaries: list[str]) -> Floats:
    """Each row's mean over its references."""
    pairs = [
        (row, reference)
        for row, references in enumerate(corpus.references)
        for reference in alternatives(references)
    ]
    rows = [row for row, _ in pairs]
    each = Corpus([summaries[row] for row in rows], [reference for _, reference in pairs])
    return np.bincount(rows, each.rouge(each.texts)[:, 0]) / np.bincount(rows)


def measure(name: str, data: Path) -> tuple[list[object], float | None]:
    """A row of the table, and the default method's margin if the kind has a baseline."""
    kind = KINDS[name]
    corpus = kind.read(data)
    written = {} if corpus.queries else {"first words": first_words(corpus.texts, kind.max_words)}
    for method in METHODS:
        if not corpus.queries or find_method(method).uses_query:
            summarizer = ray_summ.load(method, max_words=kind.max_words)
            written[method] = [s.text for s in summarizer.summarize(corpus.texts, corpus.queries)]
    scores = {system: rouge1(corpus, own).mean() for system, own in written.items()}
    cells = [f"{scores[s]:.1f}" if s in scores else "" for s in ["first words", *METHODS]]
    simple = next((own[name] for own in SIMPLE.values() if name in own), None)
    margin = simple and scores["bottom-up"] - simple
    cells.append("" if margin is None else f"{margin:+.1f}")
    if "bottom-up" in written:
        words = count_words(written["bottom-up"])
        cells += [f"{words.mean() / kind.max_words:.0%}", str(np.count_nonzero(words == 0))]
    return [f"`{name}`", len(corpus.texts), kind.max_words, *cells, "", ""][:10], margin


def group_table(margins: dict[str, float | None]) -> results.Table:
    rows = []
    for group, kinds in SIMPLE.items():
        if kinds.keys() <= margins.keys():
            own = np.array([margins[name] for name in kinds])
            rows.append([group, f"{own.mean():+.1f}", f"{own.min():+.1f}"])
    return results.Table(["kinds", "mean margin", "least margin"], rows)


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help=", ".join(KINDS))
    options = parser.parse_args()
    if unknown := set(options.names) - set(KINDS):
        parser.error(f"no kind {min(unknown)}. There are: {', '.join(KINDS)}")
    measured = {name: measure(name, options.data) for name in options.names or KINDS}
    header = ["ROUGE-1", "rows", "`max_words`", "first words", *(f"`{name}`" for name in METHODS)]
    header += ["margin", "limit used", "no summary"]
    tables = [
        results.Table(header, [row for row, _ in measured.values()]),
        group_table({name: margin for name, (_, margin) in measured.items()}),
    ]
    results.record(options, "kinds", tables, partial=bool(options.names))


if __name__ == "__main__":
    main()
