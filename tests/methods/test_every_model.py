"""What holds for every trained method in the table. A new network joins by its line."""

import shutil
from typing import NamedTuple

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import ray_summ
from ray_summ.decoding.sampling import log_probabilities
from ray_summ.methods import load_network, trainable
from ray_summ.methods.extractors.base_network import SentenceModel
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.text import parse
from ray_summ.training.checkpoint import CHECKPOINT
from tests import tiny
from tests.grounding.scripted import unjudged
from tests.tiny import NETWORKS

VARIANTS = [
    ("bottom-up", {"bigram": 4, "rankings": 2}),
    ("nam", {"encoder": "bag-of-words"}),
    ("nam", {"encoder": "convolutional"}),
    ("ras", {"cell": "lstm"}),
    ("summarunner", {"cell": "lstm"}),
    ("bertsum", {"head": "lstm"}),
    ("bertsum", {"head": "linear"}),
]
SLOW_LEARNERS = {
    "seq2seq": {"epochs": 6},
    "ras": {"epochs": 6},
    "bertsum": {"epochs": 5, "learning_rate": 0.003},
}
CASES = [(network, {}) for network in NETWORKS] + VARIANTS


class Trained(NamedTuple):
    method: str
    folder: str

    def summarize(self, texts, max_words=tiny.WORDS):
        return ray_summ.load(self.method, self.folder, max_words=max_words).summarize(texts)

    def model(self):
        return load_network(ModelFolder.open(self.folder)).eval()


@pytest.fixture(
    scope="module", params=CASES, ids=lambda case: "-".join([case[0], *map(str, case[1].values())])
)
def trained(request, tmp_path_factory):
    network, changes = request.param
    folder, config = tmp_path_factory.mktemp(network), SLOW_LEARNERS.get(network, {})
    if network == "bertsum":
        pytest.importorskip("transformers")
        changes = changes | {"encoder": tiny.save_bert(folder / "bert"), "dropout": 0}
    if getattr(trainable(network).objective, "side_columns", None):  # The task has none.
        config = config | {"objective": "references"}
    model = tiny.train(folder, network, config | {"model": tiny.settings_of(network, **changes)})
    # Whatever it started from, the model's folder must be enough.
    shutil.rmtree(folder / "bert", ignore_errors=True)
    return Trained(network, model)


@unjudged()
def test_learns_to_report_the_warning(trained):
    examples = tiny.warnings(40, seed=1)
    summaries = trained.summarize([text for text, *_ in examples])
    right = [
        summary.text.rstrip(".") == references[0].rstrip(".") and summary.method == trained.method
        for summary, (_, references, *_) in zip(summaries, examples, strict=True)
    ]
    assert np.mean(right) >= 0.9  # A guess is right one time in four.


def test_loads_the_weights_that_training_ended_with(trained):
    last = load_file(f"{trained.folder}/{CHECKPOINT}")
    model = trained.model()
    for name, values in model.named_parameters():
        torch.testing.assert_close(values.data, last[f"model/{name}"], rtol=1e-3, atol=1e-6)
    assert set(tiny.DANGERS) <= set(model.vocabulary.words)


@torch.no_grad()
def outputs(trained, texts, row):
    """The numbers that decide one text's summary."""
    model, documents = trained.model(), parse(texts)
    if isinstance(model, SentenceModel):
        chosen = torch.ones(len(texts), 1, dtype=torch.long)
        return model.scores(model.read(documents), chosen)[row, : len(documents.sentences_of(row))]
    if trainable(trained.method).writes_words:
        candidates = np.tile([[5, 6, 7], [8, 4, -1]], (len(texts), 1, 1))
        return log_probabilities(model.generator(), documents, candidates, model.like)[0][row]
    return model.select(documents).copied[slice(*documents.text_tokens[row : row + 2])]


def test_ignores_padding(trained):
    text = tiny.warnings(1, seed=2, sentences=(3, 3))[0].text
    longer = "Bakers sell wolves and count the storms and fires that sailors like. " * 9
    alone, padded = outputs(trained, [text], 0), outputs(trained, [longer, text, "Floods."], 1)
    torch.testing.assert_close(padded, alone, rtol=1e-4, atol=1e-4)


def test_keeps_to_max_words_on_long_and_odd_texts(trained):
    long = " ".join(text for text, *_ in tiny.warnings(500))
    odd = ["old " * 3000, "? ! " * 40, "Officials warn \ud83d about fires. " * 9]
    summaries = trained.summarize([long, *odd], max_words=30)
    assert any(summary.text for summary in summaries)
    for summary in summaries:
        assert summary.error or 0 < len(summary.text.split()) <= 30


def test_keeps_to_max_sentences_on_texts_within_max_words(trained):
    texts = [text for text, *_ in tiny.warnings(8)] + ["Fires. Floods.", "?\n!", "old\nkites"]
    summarizer = ray_summ.load(trained.method, trained.folder, max_words=80, max_sentences=1)
    summaries = summarizer.summarize(texts)
    assert any(summary.text for summary in summaries)
    assert all(len(summary.text.splitlines()) <= 1 for summary in summaries)
