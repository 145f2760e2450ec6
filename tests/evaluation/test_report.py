import json
from datetime import UTC, datetime

import numpy as np
import pytest

from ray_summ.evaluation import METRICS, RowStats, RunInfo, build_report, lead3, rouge_array


def report_of(columns, previous=None, **facts):
    run = RunInfo(finished=datetime(2030, 1, 2, tzinfo=UTC), **facts)
    report = build_report(RowStats.of(**columns), run, previous)
    return json.loads(json.dumps(report, allow_nan=False))


def test_scores_are_exact_means_beside_lead_3(corpus):
    columns = corpus(100)
    report = report_of(columns)
    rows = [r for r in range(100) if columns["texts"][r] and columns["references"][r]]
    references = [columns["references"][row] for row in rows]
    assert report["scored_rows"] == len(rows)
    for side, texts in [
        ("rouge", [columns["summaries"][row].text for row in rows]),
        ("lead3", lead3(columns["texts"][row] for row in rows)),
    ]:
        means = [[report[side][m][part] for part in ("precision", "recall", "f")] for m in METRICS]
        np.testing.assert_allclose(means, rouge_array(texts, references).mean(axis=0), atol=1e-8)
        assert all(score["low"] < score["f"] < score["high"] for score in report[side].values())
    margin = report["rouge"]["rouge1"]["f"] - report["lead3"]["rouge1"]["f"]
    assert report["over_lead3"]["rouge1"]["f"] == pytest.approx(margin)


def test_the_same_rows_give_the_same_report(corpus):
    backwards = {name: column[::-1] for name, column in corpus(60).items()}
    assert report_of(backwards) == report_of(corpus(60))


def test_rows_failures_and_throughput(corpus):
    columns = corpus(50) | {"reused": 10, "seconds": 2}
    report = report_of(columns, seconds=4, failed_files={f"{n}.csv": "bad" for n in range(500)})
    empty = columns["texts"].count("")
    assert report["rows"] == {"total": 50, "computed": 40, "reused": 10, "failed": empty}
    assert [(f["cause"], f["rows"]) for f in report["failures"]] == [("the text is empty", empty)]
    assert report["methods"] == {"lead": 50 - empty}
    assert report["throughput"]["rows_per_second"] == 10
    assert report["throughput"]["rows_per_worker_second"] == 20
    assert (report["failed_files"]["total"], len(report["failed_files"]["causes"])) == (500, 100)


def test_without_references_there_are_still_lengths_and_positions(corpus):
    report = report_of(corpus(50) | {"references": None})
    assert report["rouge"] == report["lead3"] == report["over_lead3"] == {}
    assert 10 < report["summary_words"]["mean"] <= 20
    assert 10 < report["percent_kept"]["median"] < 60
    assert sum(report["positions"]) == pytest.approx(100)


def test_without_texts_there_is_rouge_but_no_baseline(corpus):
    report = report_of(corpus(50) | {"texts": None})
    assert report["rouge"] == report_of(corpus(50))["rouge"]
    assert report["lead3"] == report["percent_kept"] == {} and report["positions"] == []


def test_the_change_since_the_last_run(corpus):
    before = report_of(corpus(40), signature="old")
    after = report_of(corpus(50, max_words=40), before, signature="new")
    change = after["change"]
    assert (change["rows"], change["same_settings"]) == (10, False)
    assert (
        change["rouge"]["rouge2"] == after["rouge"]["rouge2"]["f"] - before["rouge"]["rouge2"]["f"]
    )
    assert change["summary_words"] > 5


def test_scores_under_another_signature_or_format_are_not_compared(corpus):
    before = report_of(corpus(20))
    assert report_of(corpus(20), before | {"rouge_signature": "x"})["change"]["rouge"] == {}
    assert report_of(corpus(20), {"version": 99})["change"] == {}
