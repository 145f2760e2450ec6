"""What the decoder adds to one-line summaries, and how well `confidence` ranks rows.

python benchmarks/one_line.py DATA
"""

from pathlib import Path

import numpy as np
import results
from harness import interval
from kinds import KINDS, SIMPLE, rouge1

import ray_summ

RANKED = ["cnn", "earnings_calls", "howto", "chats"]


def ablation(name: str, data: Path) -> list[object]:
    kind = KINDS[name]
    corpus = kind.read(data)
    both, alone = (
        [s.text for s in ray_summ.load(max_words=kind.max_words, **more).summarize(corpus.texts)]
        for more in ({}, {"decoder_weight": 0})
    )
    scores = rouge1(corpus, both), rouge1(corpus, alone)
    gains, changed = scores[0] - scores[1], np.not_equal(both, alone).mean()
    gain = f"{gains.mean():+.1f} {interval(gains)}"
    return [f"`{name}`", *(f"{each.mean():.1f}" for each in scores), gain, f"{changed:.0%}"]


def by_confidence(name: str, data: Path) -> list[object]:
    corpus = KINDS[name].read(data)
    summaries = ray_summ.load(max_words=KINDS[name].max_words).summarize(corpus.texts)
    scores = rouge1(corpus, [summary.text for summary in summaries])
    order = np.argsort([summary.confidence or 0 for summary in summaries], kind="stable")
    order = order[np.array([summaries[row].confidence != 1 for row in order])]
    return [f"`{name}`", *(f"{scores[fifth].mean():.1f}" for fifth in np.array_split(order, 5))]


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    header = ["ROUGE-1", "with the decoder", "without", "gain", "lines that differ"]
    rows = [ablation(name, options.data) for name in SIMPLE["one line"]]
    results.record(options, "decoder", [results.Table(header, rows)])
    header = ["ROUGE-1 by `confidence`", "lowest fifth", "second", "third", "fourth", "highest"]
    rows = [by_confidence(name, options.data) for name in RANKED]
    results.record(options, "confidence", [results.Table(header, rows)])


if __name__ == "__main__":
    main()
