import sys
import time
from types import SimpleNamespace

from ray_summ.pipeline import progress
from ray_summ.pipeline.summarize.throughput import Throughput
from ray_summ.pipeline.summarize.worker import ShardResult


def watch(seconds):
    results = [ShardResult("", 100) for _ in range(4)]
    paced = (time.sleep(seconds) or result for result in results)
    assert list(Throughput().watch("summaries", results, paced)) == results


def test_a_terminal_gets_a_bar_with_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    watch(0.15)
    assert any("75% |" in line and "left" in line for line in capsys.readouterr().err.split("\r"))


def test_a_log_gets_a_plain_line_now_and_then(capsys, monkeypatch):
    watch(0)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "_LINE_SECONDS", -1)
    watch(0)
    lines = capsys.readouterr().err.splitlines()
    assert [line.split(",")[0] for line in lines] == [f"summaries: {n}%" for n in (25, 50, 75)]


def test_the_time_left_counts_neither_earlier_runs_nor_the_wait_to_begin(capsys, monkeypatch):
    now = [0]
    monkeypatch.setattr(progress, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    with progress.Bar("training") as bar:
        for now[0], share in [(0, 0.5), (40, 0.5), (50, 0.55), (80, 0.7)]:
            bar.show(share, "busy")
    assert capsys.readouterr().err.splitlines() == [
        "training: 50%, busy",
        "training: 70%, about 60.0 s left, busy",
    ]
