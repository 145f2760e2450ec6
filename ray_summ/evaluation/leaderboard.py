"""The table of `ray-summ compare`: each method's scores, their significance, and its speed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from ray_summ.arrays import Floats
from ray_summ.evaluation.baseline import lead3
from ray_summ.evaluation.distribution import Distribution
from ray_summ.evaluation.formatting import (
    SIGNIFICANCE,
    duration,
    figure,
    metric_name,
    p_value,
    plural,
)
from ray_summ.evaluation.scoring import MAIN_METRICS, METRICS, F, Reference
from ray_summ.evaluation.stats import SYSTEM, RowStats, score_rows
from ray_summ.summary import Summary

_BASELINE = "(lead-3)"
_SIGN_TRIALS = 10_000

_SCORE_KEY = f"""\
ROUGE    mean F and its 95% interval, on the {{rows}} with a reference; a failed row scores 0
vs best  ROUGE-1 less the first line's, on the same rows; * marks p < {SIGNIFICANCE} in a paired
         randomisation test, corrected for the number of pairs of lines"""
_SHAPE_KEY = """\
No row of the sample has a reference, so there is no ROUGE.
kept     a summary's characters as a share of its source's (median)
opening  how much of a summary comes from the first quarter of its source
whole    texts returned as they were"""
_COST_KEY = "corpus   time for all {corpus} on one core, projected from a sample of {sample:,}"

Cells = dict[str, str]


@dataclass(frozen=True)
class Trial:
    """One method's work on the sample."""

    method: str
    summaries: Sequence[Summary]
    seconds: float
    """On one core, without the time to load it."""


def comparison_table(
    trials: Sequence[Trial],
    texts: Sequence[str | None],
    references: Sequence[Reference] | None,
    corpus_rows: int,
) -> str:
    """A plain-text table with a line for each method, the best first, and a key to it."""
    baseline = [Summary(lead, (), _BASELINE, None if lead else "no text") for lead in lead3(texts)]
    written = {trial.method: trial.summaries for trial in trials} | {_BASELINE: baseline}
    scores = np.array([score_rows(each, references)[:, SYSTEM, :, F] for each in written.values()])
    # Every line is scored on the same rows, so that no method gains by failing on the hard ones.
    scores = np.nan_to_num(scores[:, ~np.isnan(scores).all(axis=(0, 2))])
    scored = scores.shape[1]
    lines = _ranked(dict(zip(written, scores, strict=True))) if scored else {}
    for trial in trials:
        stats = RowStats.of(range(len(texts)), trial.summaries, texts)
        cells = _shape(stats, in_full=not scored) | _cost(stats, trial.seconds, corpus_rows)
        lines[trial.method] = lines.get(trial.method, {}) | cells
    key = _SCORE_KEY.format(rows=plural(scored, "row")) if scored else _SHAPE_KEY
    cost_key = _COST_KEY.format(corpus=plural(corpus_rows, "row"), sample=len(texts))
    return "\n".join([*_aligned(lines), "", key, cost_key])


def _ranked(scores: Mapping[str, Floats]) -> dict[str, Cells]:
    """`scores` is (rows, metrics) for each method."""
    order = sorted(scores, key=lambda method: -scores[method][:, 0].mean())
    lines: dict[str, Cells] = {method: {} for method in order}
    for method, cells in lines.items():
        for metric in MAIN_METRICS:
            f_scores = Distribution.of(scores[method][:, METRICS.index(metric)])
            low, high = f_scores.interval()
            cells[metric_name(metric)] = f"{f_scores.mean:.1f} ({low:.1f}-{high:.1f})"
        gap = Distribution.of(scores[method][:, 0] - scores[order[0]][:, 0])
        # The best was picked after the fact, so any pair might have been tested (Bonferroni).
        p = min(gap.p_value(_SIGN_TRIALS) * comb(len(order), 2), 1)
        verdict = f"{gap.mean:+.1f}, {p_value(p)}" + ("*" if p < SIGNIFICANCE else " ")
        cells["vs best"] = "" if method == order[0] else verdict
    return lines


def _shape(stats: RowStats, in_full: bool) -> Cells:
    words, kept = stats.measures.get("summary_words"), stats.measures.get("kept_per_mille")
    cells = {"words": f"{words.mean:.0f}" if words else "-"}
    if in_full:
        opening = sum(stats.positions[: len(stats.positions) // 4])
        cells["kept"] = f"{kept.quantile(0.5) / 1000:.1%}" if kept else "-"
        cells["opening"] = f"{opening / sum(stats.positions):.0%}" if any(stats.positions) else "-"
        cells["whole"] = f"{stats.unchanged:,}"
    return cells | {"failed": f"{stats.failed:,}"}


def _cost(stats: RowStats, seconds: float, corpus_rows: int) -> Cells:
    if not (stats.total and seconds):
        return {"rows/s": "-", "corpus": "-"}
    rate = stats.total / seconds
    return {"rows/s": figure(rate), "corpus": duration(corpus_rows / rate)}


def _aligned(lines: Mapping[str, Cells]) -> list[str]:
    headings: list[str] = max([[], *map(list, lines.values())], key=len)
    table = [["method", *headings]]
    table += [[method, *(cells.get(h, "") for h in headings)] for method, cells in lines.items()]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return [
        "  ".join([method.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for method, *cells in table
    ]
