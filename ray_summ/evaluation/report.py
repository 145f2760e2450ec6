"""report.json: a run's facts and its stats, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ray_summ.evaluation import distribution, scoring
from ray_summ.evaluation.distribution import Distribution
from ray_summ.evaluation.excerpts import label
from ray_summ.evaluation.scoring import METRICS, Score
from ray_summ.evaluation.stats import RowStats
from ray_summ.version import __version__

FORMAT_VERSION = 1
SIGNATURE = f"{scoring.SIGNATURE}|{distribution.SIGNATURE}"

_LISTED_FILES = 100

Report = dict[str, Any]


@dataclass(frozen=True)
class RunInfo:
    """A run's metadata. All of it is written out, so none of it may hold a secret."""

    method: str | None = None
    """None if the summaries are someone else's."""
    model: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    signature: str | None = None
    """A hash of the method, its settings and its model."""
    input: str | None = None
    seconds: float = 0.0
    """Wall-clock time."""
    workers: int = 1
    failed_files: Mapping[str, str] = field(default_factory=dict)
    """The reason for each input file that could not be read."""
    row_changes: Mapping[str, int] = field(default_factory=dict)
    """How many rows were added, changed and removed since the last result."""
    finished: datetime = field(default_factory=lambda: datetime.now(UTC))


def build_report(stats: RowStats, run: RunInfo, previous: Report | None = None) -> Report:
    """`previous` is the last run's report. Members that there is no data for are empty."""
    computed, measures = stats.total - stats.reused, stats.measures
    report = {
        "version": FORMAT_VERSION,
        "ray_summ": __version__,
        "finished": run.finished.isoformat(timespec="seconds"),
        "input": run.input,
        "method": run.method,
        "model": run.model,
        "settings": dict(run.settings),
        "signature": run.signature,
        "rouge_signature": SIGNATURE,
        "rows": {
            "total": stats.total,
            "computed": computed,
            "reused": stats.reused,
            "failed": stats.failed,
        },
        "members": {"total": stats.members, "failed": stats.failed_members}
        if stats.members
        else {},
        "row_changes": dict(run.row_changes),
        "scored_rows": len(measures.get("rouge.rouge1.f", ())),
        "unchanged_rows": stats.unchanged,
        "rouge": _scores(measures, "rouge"),
        "lead3": _scores(measures, "lead3"),
        "over_lead3": {
            metric: _estimate(margin) | {"p": margin.p_value()}
            for metric in METRICS
            if (margin := measures.get(f"margin.{metric}"))
        },
        "summary_words": _spread(measures.get("summary_words")),
        "source_characters": _spread(measures.get("source_characters")),
        "percent_kept": _spread(measures.get("kept_per_mille"), 0.1),
        "positions": [
            100 * p / sum(stats.positions) for p in stats.positions if any(stats.positions)
        ],
        "methods": dict(sorted(stats.methods.items(), key=lambda item: (-item[1], item[0]))),
        "failures": _failures(stats),
        "failed_files": {
            "total": len(run.failed_files),
            "causes": {n: label(c) for n, c in sorted(run.failed_files.items())[:_LISTED_FILES]},
        },
        "throughput": {
            "seconds": run.seconds,
            "workers": run.workers,
            "worker_seconds": stats.microseconds / 1e6,
            "rows_per_second": _rate(computed, run.seconds),
            "rows_per_worker_second": _rate(computed, stats.microseconds / 1e6),
        },
    }
    try:
        return report | {"change": _change(report, previous)}
    except (KeyError, TypeError):  # Someone has edited the last report.
        return report | {"change": {}}


def _scores(measures: Mapping[str, Distribution], side: str) -> Report:
    return {
        metric: {part: measures[f"{side}.{metric}.{part}"].mean for part in Score._fields}
        | _estimate(f_scores)
        for metric in METRICS
        if (f_scores := measures.get(f"{side}.{metric}.f"))
    }


def _estimate(f_scores: Distribution) -> Report:
    low, high = f_scores.interval()
    return {"f": f_scores.mean, "low": low, "high": high}


def _spread(values: Distribution | None, scale: float = 1) -> Report:
    if not values:
        return {}
    shares = {"p5": 0.05, "median": 0.5, "p95": 0.95}
    return {"mean": scale * values.mean} | {
        n: scale * values.quantile(s) for n, s in shares.items()
    }


def _failures(stats: RowStats) -> list[Report]:
    causes = sorted(stats.failures.items(), key=lambda item: (-item[1].rows, item[0]))
    listed = [{"cause": cause, "rows": f.rows, "ids": list(f.ids)} for cause, f in causes]
    others = stats.failed - sum(failure.rows for _, failure in causes)
    return listed + [{"cause": "other causes", "rows": others, "ids": []}] * bool(others)


def _rate(rows: int, seconds: float) -> float | None:
    return rows / seconds if rows and seconds else None


def _change(now: Report, then: Report | None) -> Report:
    """This run less the last one."""
    if not isinstance(then, dict) or then.get("version") != FORMAT_VERSION:
        return {}
    comparable = then["rouge_signature"] == now["rouge_signature"]
    words = now["summary_words"], then["summary_words"]
    return {
        "since": then["finished"],
        "same_settings": then["signature"] == now["signature"],
        "rows": now["rows"]["total"] - then["rows"]["total"],
        "failed": now["rows"]["failed"] - then["rows"]["failed"],
        "summary_words": words[0]["mean"] - words[1]["mean"] if all(words) else None,
        "rouge": {
            metric: score["f"] - then["rouge"][metric]["f"]
            for metric, score in now["rouge"].items()
            if comparable and metric in then["rouge"]
        },
    }
