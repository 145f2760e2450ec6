"""jobs/train.py as users run it."""

import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

import ray_summ
from ray_summ.cli import main
from ray_summ.neural.settings import TrainJob
from ray_summ.neural.training.plan import Plan
from tests.neural.training.corpus import CONFIG, assert_has_learned, corpus_lines


@pytest.fixture
def options(tmp_path):
    (tmp_path / "corpus.jsonl").write_text(corpus_lines())
    (tmp_path / "config.yaml").write_text(json.dumps(CONFIG))
    names = {"input": "corpus.jsonl", "output": "model", "config": "config.yaml"}
    return {option: str(tmp_path / name) for option, name in names.items()}


def arguments(options):
    return [part for option, value in options.items() for part in (f"--{option}", value)]


def test_two_workers_killed_and_rerun_resume_and_their_model_summarizes(options, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    command = [sys.executable, "jobs/train.py", *arguments(options), "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        said = [first.stderr.readline(), first.stderr.readline()]
        first.kill()
    assert "with 2 worker" in said[0]
    assert "160 documents" in said[1]

    second = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert second.returncode == 0, second.stderr
    resumed = int(re.search(r"Resuming after ([\d,]+)", second.stderr)[1].replace(",", ""))
    # 16 of the 339 usable rows are held out, and the two workers take equal shares of the rest.
    assert 160 <= resumed < 3 * 322
    assert "100%  966 documents" in second.stderr
    ours = ("Training", "Resuming", "Stopped", "The model", "sample:")
    lines = [line.strip() for line in (second.stdout + second.stderr).splitlines()]
    assert [line for line in lines if not line.startswith(ours) and "ROUGE" not in line] == []
    assert_has_learned(options["output"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reference-column": "abstract"}, r"abstract.*'text', 'reference'"),
        ({"method": "lexrank"}, "nothing to train"),
        ({"config": "Makefile"}, "Makefile"),
        ({"output": "examples"}, "already holds flood-barrier.txt"),
        ({"validation": "no/such/folder"}, "no input"),
    ],
)
def test_a_mistake_is_named_before_ray_starts(options, monkeypatch, changes, message):
    monkeypatch.setattr("ray_summ.pipeline.train.ray_session", None)
    result = CliRunner().invoke(main, ["train", *arguments(options | changes)])
    assert result.exit_code == 2
    assert re.search(message, result.stderr)


def test_a_folder_is_not_shared_with_a_run_that_has_other_settings(options, tmp_path):
    def claim(**changes):
        (tmp_path / "config.yaml").write_text(json.dumps(CONFIG | changes))
        Plan.of(TrainJob(**options), "bottom-up").claim_output()

    claim()
    claim(epochs=7)
    with pytest.raises(ray_summ.UserError, match="other settings"):
        claim(learning_rate=0.1)
