"""jobs/train.py as users run it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import ray_summ
from ray_summ.cli import main
from ray_summ.methods import trainable
from ray_summ.storage.inputs import read_all
from ray_summ.storage.locations import open_store
from ray_summ.training.checkpoint import CHECKPOINT
from ray_summ.training.plan import Plan
from ray_summ.training.settings import TrainJob
from tests.storage.inputs.tables.lakes import VECTORS, Delta, mark_deleted, records
from tests.training.corpus import CONFIG, assert_has_learned, corpus_lines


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
        said = [next(line for line in first.stderr if mark in line) for mark in ("Train", "ROUGE")]
        first.kill()
    assert "with 2 worker" in said[0]
    assert "160 documents" in said[1]

    second = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert second.returncode == 0, second.stderr
    resumed = int(re.search(r"Resuming after ([\d,]+)", second.stderr)[1].replace(",", ""))
    # 16 of the 339 usable rows are held out, and the two workers take equal shares of the rest.
    assert 160 <= resumed < 3 * 322
    assert "100%  966 documents" in second.stderr
    ours = ("Reading", "Training", "Resuming", "training:", "Stopped", "To use", "sample:")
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
    monkeypatch.setattr("ray_summ.pipeline.train.driver.ray_session", None)
    result = CliRunner().invoke(main, ["train", *arguments(options | changes)])
    assert result.exit_code == 2
    assert re.search(message, result.stderr)


def claim(options, **changes):
    Path(options["config"]).write_text(json.dumps(CONFIG | changes))
    plan = Plan.of(TrainJob(**options), trainable("bottom-up"))
    plan.claim_output()
    return plan


def test_the_text_may_be_a_nested_field(options):
    record = {"ticket": {"body": "Rain fell."}, "reference": "Rain."}
    Path(options["input"]).write_text(f"{json.dumps(record)}\nError 503\n{json.dumps(record)}\n")
    plan = Plan.of(TrainJob(**options, text_column="ticket.body"), trainable("bottom-up"))
    [table] = read_all(options["input"], plan.reader.columns)
    assert [example.text for example in plan.reader.examples(table)] == ["Rain fell."] * 2


def test_a_folder_is_not_shared_with_a_run_that_has_other_settings(options):
    claim(options).output.write(CHECKPOINT, b"")
    claim(options, epochs=7)
    with pytest.raises(ray_summ.UserError, match="other settings"):
        claim(options, learning_rate=0.1)


def test_a_run_is_not_resumed_after_its_table_deleted_rows(options, tmp_path):
    rows = records(range(4))
    lake = Delta(tmp_path / "table", rows.append_column("reference", rows["text"]), [], **VECTORS)
    options |= {"input": str(lake.root)}
    claim(options).output.write(CHECKPOINT, b"")
    claim(options)
    mark_deleted(lake, [0])
    with pytest.raises(ray_summ.UserError, match="other input"):
        claim(options)


def test_a_folder_is_not_shared_with_a_run_that_has_other_validation(options, tmp_path):
    first, other = (shutil.copy(options["input"], tmp_path / f"{name}.jsonl") for name in "ab")
    claim(options | {"validation": str(first)}).output.write(CHECKPOINT, b"")
    for changed in (options | {"validation": str(other)}, options):
        with pytest.raises(ray_summ.UserError, match="other validation"):
            claim(changed)
    claim(options | {"validation": str(first)})


def test_of_two_runs_that_start_in_one_folder_only_the_later_trains(options):
    first, second = claim(options), claim(options, learning_rate=0.1)
    second.check_claim()
    with pytest.raises(ray_summ.UserError, match="other settings"):
        first.check_claim()


def test_a_worker_that_cannot_see_the_folder_says_so(options):
    plan = claim(options)
    shutil.rmtree(options["output"])
    with pytest.raises(ray_summ.UserError, match="on S3 or on a shared disk"):
        plan.check_claim()


@pytest.mark.parametrize("content", [b"", b"[]", b'{"theirs": 1}'])
def test_a_run_file_of_someone_else_is_left_alone(options, content):
    (output := open_store(options["output"])).write("run.json", content)
    with pytest.raises(ray_summ.UserError, match="no training run's"):
        claim(options)
    assert output.read("run.json") == content
