"""Training on one Ray, which counts a GPU that torch cannot use."""

import json
import os
import signal
from contextlib import nullcontext
from functools import partial
from unittest.mock import Mock, patch

import pytest
import ray

from ray_summ.errors import UserError
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.pipeline import progress
from ray_summ.pipeline.cluster.session import ray_session
from ray_summ.pipeline.train import driver as train
from ray_summ.pipeline.train import ray_train as train_workers
from ray_summ.pipeline.train.relay import relayed
from ray_summ.settings import Settings
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import StoreError
from ray_summ.training.objectives.references import References
from ray_summ.training.schedule import Status
from ray_summ.training.settings import TrainJob
from tests.s3_server import aws_settings
from tests.training.corpus import CONFIG, corpus_lines


@pytest.fixture(scope="module", autouse=True)
def one_ray(no_cluster, s3_server):
    variables = aws_settings(s3_server.endpoint) | {"CUDA_VISIBLE_DEVICES": "99"}
    with (
        patch.dict(os.environ, variables),
        patch("ray.init", partial(ray.init, num_gpus=1)),
        ray_session(cpus=2),
    ):
        yield


def test_two_workers_fine_tune_on_cpus_from_a_mended_corpus_into_s3(tmp_path, s3_uri, capsys):
    corpus, config, output = tmp_path / "rows.jsonl", tmp_path / "config.yaml", f"{s3_uri}/my model"
    settings = {"epochs": 1, "validate_every": 32, "learning_rate": 0.003, "model": {}}
    config.write_text(json.dumps(CONFIG | settings))
    job = TrainJob(input=str(corpus), output=output, model="shipped", config=config, workers=2)
    corpus.write_text('{"text": "Owls hunt.", "reference": null}')
    with pytest.raises(UserError, match="both a text and a reference"):
        train.run(job)

    # Each worker has 51 rows, and so a short batch, which it shuffles to a place of its own.
    corpus.write_text("\n".join(corpus_lines().split("\n")[:107]))
    train.run(job)
    said, kept = capsys.readouterr().err, ModelFolder.open(output).training
    assert "with 2 workers on CPUs" in said
    assert "100%  102 documents" in said
    assert "Kept the model after" in said
    assert kept["rouge"]["rouge2"] > kept["start"]["rouge2"]
    assert len(open_store(output).list()) == 5


def test_a_bug_in_an_objective_is_told_from_a_fault_that_a_restart_may_cure():
    class Faulty(References):
        def losses(self, model, batch):
            raise batch

    def trace_of(function, error):
        with pytest.raises(type(error)) as caught:
            function(error)
        return train_workers._trace_of_a_bug(caught.value)

    losses = partial(Faulty(Settings()).losses, None)
    _, first_frame, *_, last = trace_of(losses, KeyError("teacher")).splitlines()
    assert (first_frame.endswith("in losses"), last) == (True, "KeyError: 'teacher'")
    assert not trace_of(losses, ConnectionError())
    assert not trace_of(losses, RuntimeError("CUDA error: uncorrectable ECC error"))
    assert not trace_of(lambda error: Mock(side_effect=error)(), RuntimeError("closed by peer"))


def test_the_relay_outlives_its_process_and_brings_progress_and_errors(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LINE_SECONDS", -1)
    with pytest.raises(StoreError, match="The disk is full"), relayed() as relay:
        os.kill(ray.get(relay.actor.__ray_call__.remote(lambda _: os.getpid())), signal.SIGKILL)
        relay.show(Status(0.25, "validating"))
        relay.send("Still here.")
        relay.send(StoreError("The disk is full."))
        raise RuntimeError("Ray's account of it")
    lines = capsys.readouterr().err.splitlines()
    assert "Still here." in lines
    assert lines[-1] == "training: 25%, validating"


@pytest.mark.parametrize(
    ("errors", "raised", "restarts"),
    [([OSError] * 3, None, 3), ([OSError] * 4, OSError, 3), ([OSError, StoreError], StoreError, 1)],
)
def test_workers_start_again_three_times_unless_the_run_is_refused(
    errors, raised, restarts, monkeypatch, capsys
):
    outcomes = [*(error("A trace.\nThe node died.") for error in errors), None]
    monkeypatch.setattr(train_workers, "_attempt", Mock(side_effect=outcomes))
    monkeypatch.setattr(train_workers, "relayed", nullcontext)
    with pytest.raises(raised) if raised else nullcontext():
        train_workers.train(None, None)
    assert capsys.readouterr().err.count("A worker failed: The node died.") == restarts
