"""ROUGE, intervals, the report and the comparison of methods. Uses no Ray, torch or storage.

A job scores and tallies each shard, adds the tallies and reports on their sum:

    scores = score_rows(summaries, references, texts)
    tally += Tally.of(ids, summaries, texts, references, scores=scores, reused=0, seconds=1.5)
    report = build_report(tally, Run(method="lead", seconds=9.0), previous=None)
    html = render_page(report, tally, explain=summarizer.explain)
"""

from ray_summ.evaluation.baseline import lead3
from ray_summ.evaluation.comparison import Trial, comparison_table
from ray_summ.evaluation.page import render_page
from ray_summ.evaluation.report import Report, Run, build_report
from ray_summ.evaluation.scoring import (
    MAIN_METRICS,
    METRICS,
    PRECISION,
    RECALL,
    F,
    Score,
    rouge,
    rouge_array,
)
from ray_summ.evaluation.tally import LEAD3, SYSTEM, Tally, score_rows

__all__ = [
    "LEAD3",
    "MAIN_METRICS",
    "METRICS",
    "PRECISION",
    "RECALL",
    "SYSTEM",
    "F",
    "Report",
    "Run",
    "Score",
    "Tally",
    "Trial",
    "build_report",
    "comparison_table",
    "lead3",
    "render_page",
    "rouge",
    "rouge_array",
    "score_rows",
]
