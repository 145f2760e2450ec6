"""On a real GPU, every network learns, and writes what it writes on the CPU.

Speed, and ROUGE on real articles, are for benchmarks/gpu.py.
"""

import copy
import json
from pathlib import Path

import numpy as np
import pytest
import torch

import ray_summ
from ray_summ.decoding.sampling import log_probabilities, sample_words
from ray_summ.methods import with_model
from ray_summ.text import parse
from ray_summ.training.loop import Trainer
from tests import tiny
from tests.tiny import GENERATORS, NETWORKS

GPU = "cuda"
ARTICLES = [Path(f"examples/{name}.txt").read_text() for name in ("flood-barrier", "seed-vault")]
UNSEEN = tiny.warnings(40, seed=1)
TEXTS = [text for text, *_ in UNSEEN]

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device"),
    # What torch warns of, a user sees on the console.
    pytest.mark.filterwarnings("error::UserWarning"),
]


def written(method, model, device, texts, **settings):
    summaries = ray_summ.load(method, model, device=device, **settings).summarize(texts)
    return [summary.text for summary in summaries]


def share_right(method, model, device, **settings):
    summaries = written(method, model, device, TEXTS, max_words=tiny.WORDS, **settings)
    pairs = zip(summaries, UNSEEN, strict=True)
    return np.mean([text.rstrip(".") == row.references[0].rstrip(".") for text, row in pairs])


def training_record(folder):
    return json.loads(Path(folder, "model.json").read_text())["training"]


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("bottom-up", {}),
        ("bottom-up", {"grounded": False}),
        ("selector", {}),
        ("selector", {"unit": "phrases"}),
    ],
)
def test_the_shipped_model_writes_what_it_writes_on_the_cpu(method, settings):
    settings = settings | {"max_words": 30}
    expected = written(method, None, "cpu", ARTICLES, precision="float32", **settings)
    assert written(method, None, GPU, ARTICLES, precision="float32", **settings) == expected
    for precision in ("auto", "bfloat16"):
        assert all(written(method, None, GPU, ARTICLES, precision=precision, **settings))


def test_the_gpu_is_used_unasked_and_explains_a_summary():
    summarizer = ray_summ.load(max_words=30)
    assert summarizer.model.like.is_cuda
    assert summarizer.explain(ARTICLES[0]).steps


@pytest.mark.parametrize("network", NETWORKS)
def test_a_network_learns_there_and_then_runs_anywhere(network, tmp_path):
    changes, config = {}, {"epochs": 6}
    if network == "bertsum":
        pytest.importorskip("transformers")
        changes = {"encoder": tiny.save_bert(tmp_path / "bert"), "dropout": 0}
        config["learning_rate"] = 0.003
    config["model"] = tiny.settings_of(network, **changes)
    model = tiny.train(tmp_path, network, config, device=GPU)
    assert share_right(network, model, "cpu") >= 0.9  # A guess is right one time in four.
    for precision in ("auto", "float32", "bfloat16"):
        assert share_right(network, model, GPU, precision=precision) >= 0.9


def test_gap_sentences_train_a_generator(tmp_path):
    lines = [row.references[0] for row in tiny.warnings(320)]
    rows = [{"text": f"{line} Bakers sell old kites. {line}"} for line in lines]
    config = {"objective": "gap-sentences", "model": tiny.settings_of("pgn")}
    model = tiny.train(tmp_path, "pgn", config, rows, device=GPU)
    assert training_record(model)["rouge"]["rouge2"] > 90


@pytest.mark.parametrize("network", GENERATORS)
def test_ranking_trains_a_generator(network, tmp_path):
    rows = tiny.records(tiny.warnings(176))
    weak = {"model": tiny.settings_of(network), "epochs": 1, "learning_rate": 1e-4}
    start = tiny.train(tmp_path / "first", network, weak, rows[:32])
    ranking = {"objective": "ranking", "ranking": {"candidates": 4, "weight": 0.1}}
    end = tiny.train(tmp_path / "second", network, ranking, rows, Path(start), device=GPU)
    before, after = (training_record(model)["rouge"]["rouge1"] for model in (start, end))
    assert after > before + 10


@pytest.mark.parametrize("network", GENERATORS)
def test_a_sample_is_as_likely_as_it_is_on_the_cpu(network):
    here, documents = tiny.untrained(network), parse(TEXTS[:4])
    there = copy.deepcopy(here).to(GPU)
    settings = with_model(network, {"max_words": 6}, copy.deepcopy(here)).settings
    drawn = sample_words(there.generator(), documents, settings, count=8)
    assert len(np.unique(drawn[0], axis=0)) > 1
    found, expected = (
        log_probabilities(model.generator(), documents, drawn, model.like)[0].detach().cpu()
        for model in (there, here)
    )
    assert expected.isfinite().all()
    torch.testing.assert_close(found, expected, rtol=1e-2, atol=1e-2)


@pytest.mark.parametrize(("first", "second"), [(GPU, "cpu"), ("cpu", GPU)])
def test_a_checkpoint_resumes_on_the_other_device(first, second, tmp_path, monkeypatch, capsys):
    def stop(trainer):
        validate(trainer)
        raise InterruptedError

    model = tiny.settings_of("bottom-up", width=48, decoder=48)  # Wide enough for Muon.
    muon = {"muon_rate": 0.005} if hasattr(torch.optim, "Muon") else {}
    config, validate = {"model": model, "validate_every": 160} | muon, Trainer._validate
    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(Trainer, "_validate", stop)
        tiny.train(tmp_path, "bottom-up", config, device=first)
    folder = tiny.train(tmp_path, "bottom-up", config, device=second)
    assert "Resuming after 160 documents" in capsys.readouterr().err
    assert share_right("bottom-up", folder, second) >= 0.9


@pytest.mark.parametrize(
    "filler", ["Bakers sell kites. " * 66_000, "old " * 66_000 + "kites."], ids=["many", "long"]
)
def test_a_text_may_pass_the_limits_of_cudnn(filler):
    texts = [f"{ARTICLES[0]}\n\n{filler}"]
    expected = written("bottom-up", None, "cpu", texts, precision="float32")
    assert written("bottom-up", None, GPU, texts, precision="float32") == expected
    assert all(written("bottom-up", None, GPU, texts))
