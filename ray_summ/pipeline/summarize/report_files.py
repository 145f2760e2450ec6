"""The files that a run writes beside its rows: report.json, report.html and totals.json."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from ray_summ.errors import UserError
from ray_summ.evaluation import Report, render_page
from ray_summ.pipeline.inference import cached_summarizer
from ray_summ.pipeline.summarize.last_run import LastRun
from ray_summ.pipeline.summarize.shards import key_of
from ray_summ.pipeline.summarize.spec import JobSpec
from ray_summ.storage.output.names import PAGE, REPORT, TOTALS
from ray_summ.summary import Explanation


def report_files(spec: JobSpec, report: Report, last_run: LastRun) -> dict[str, bytes]:
    """By name. Explanations in `last_run` are reused, so that a rerun need not load the model."""
    explained: dict[str, Any] = {}

    def explain(text: str) -> Explanation | None:
        key = key_of(spec.signature, text)
        known = key in last_run.explanations
        explained[key] = last_run.explanations[key] if known else _explain(spec, text)
        return explained[key] and Explanation(**explained[key])

    page = render_page(report, last_run.stats, explain)
    return {
        REPORT: json.dumps(report, indent=2, ensure_ascii=False).encode(errors="replace"),
        PAGE: page.encode(errors="replace"),
        TOTALS: replace(last_run, explanations=explained).to_json(),
    }


def _explain(spec: JobSpec, text: str) -> dict[str, Any] | None:
    if spec.config is None or not spec.config.entry.network:
        return None
    # The driver may lack the actors' GPU, and a missing chart must not fail a finished run.
    with suppress(UserError):
        if explanation := cached_summarizer(spec.config).explain(text):
            return asdict(explanation)
    return None
