"""ROUGE against rouge-score, side by side on one core.

    python benchmarks/rouge.py CORPUS [--rows N] [--peer-rows N]

CORPUS is Parquet with the columns `text` and `reference`. Each text's lead-3 is the summary.
"""

from pathlib import Path

import numpy as np
import pyarrow.dataset as ds
import results
from harness import figure, timed
from rouge_score.rouge_scorer import RougeScorer

from ray_summ.evaluation import METRICS, lead3, rouge_array
from ray_summ.evaluation.rouge_tokens import with_line_breaks
from ray_summ.evaluation.scoring import alternatives


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--peer-rows", type=int, default=500, help="spread evenly over the rows")
    options = parser.parse_args()
    table = ds.dataset(options.corpus).head(options.rows, columns=["text", "reference"])
    summaries = lead3(table["text"].to_pylist())
    references = [alternatives(reference) for reference in table["reference"].to_pylist()]

    rates = {}
    for name in ("ray-summ, first call", "ray-summ, stems cached"):
        ours, seconds = timed(rouge_array, summaries, references)
        rates[name] = len(summaries) / seconds

    # rouge-score is given its sentences, outside the time; ours has to find them.
    rows = range(0, len(summaries), max(len(summaries) // options.peer_rows, 1))
    pairs = [(with_line_breaks(references[r]), *with_line_breaks([summaries[r]])) for r in rows]
    scorer = RougeScorer(METRICS, use_stemmer=True)
    scores, seconds = timed(lambda: [scorer.score_multi(*pair) for pair in pairs])
    rates["rouge-score"] = len(rows) / seconds

    theirs = 100 * np.array([[score[metric] for metric in METRICS] for score in scores])
    equal = f"{(ours[rows] == theirs).all(axis=(1, 2)).sum()} of {len(rows)}"
    lines = [[name, figure(rate), equal * (name == "rouge-score")] for name, rate in rates.items()]
    table = results.Table(["scorer", "rows/s/core", "rows with our scores"], lines)
    results.record(options, "rouge", [table], precision=results.NO_NETWORK)


if __name__ == "__main__":
    main()
