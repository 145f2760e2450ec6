"""ROUGE, intervals, the report and the comparison of methods. Uses no Ray, torch or storage.

A job scores each shard, adds up the shards' statistics and reports on their sum:

    scores = score_rows(summaries, references, texts)
    stats += RowStats.of(ids, summaries, texts, references, scores=scores, reused=0, seconds=1.5)
    report = build_report(stats, RunInfo(method="lead", seconds=9.0), previous=None)
    html = render_page(report, stats, explain=summarizer.explain)
"""

from ray_summ.evaluation.baseline import lead3
from ray_summ.evaluation.html_report import render_page
from ray_summ.evaluation.leaderboard import Trial, comparison_table
from ray_summ.evaluation.report import Report, RunInfo, build_report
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
from ray_summ.evaluation.stats import LEAD3, SYSTEM, RowStats, score_rows

__all__ = [
    "LEAD3",
    "MAIN_METRICS",
    "METRICS",
    "PRECISION",
    "RECALL",
    "SYSTEM",
    "F",
    "Report",
    "RowStats",
    "RunInfo",
    "Score",
    "Trial",
    "build_report",
    "comparison_table",
    "lead3",
    "render_page",
    "rouge",
    "rouge_array",
    "score_rows",
]
