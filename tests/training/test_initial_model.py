"""Fine-tuning that changes a model's shape."""

from types import SimpleNamespace

import pytest
import torch

from ray_summ.nn.vocabulary import SPECIAL, Vocabulary
from ray_summ.text import parse
from ray_summ.training import initial_model
from ray_summ.training.settings import TrainingSettings
from tests import tiny

CORPUS = Vocabulary([*SPECIAL, "zebras", "floods", "yaks", "gnus"])


@pytest.fixture
def start():
    return tiny.untrained("bottom-up", vocabulary=100, generated=100)


def adjusted(start, **settings):
    plan = SimpleNamespace(settings=TrainingSettings(**settings))
    return initial_model._adjusted(start, plan, lambda *sizes: CORPUS).eval()


@torch.no_grad()
def test_a_model_that_becomes_general_starts_with_the_same_scores(start):
    model, documents = adjusted(start, model={"general": True}), parse([tiny.warnings(1)[0].text])
    assert model.selector.features.in_features > start.selector.features.in_features
    torch.testing.assert_close(model.select(documents, 30).copied, start.select(documents).copied)


def test_a_vocabulary_grows_by_new_words_whose_rows_follow_the_pretrained_ones(start, monkeypatch):
    table = start.selector.embedding.weight.data
    vectors = torch.randn(len(table) + 3, 4)
    expected = vectors @ torch.randn(4, table.shape[1])
    table.copy_(expected[:-3])
    monkeypatch.setattr(initial_model, "pretrained_embeddings", lambda *_: vectors)
    model = adjusted(start, model={"vocabulary": 200}, vectors="scripted")
    assert model.vocabulary.words == [*start.vocabulary.words, "zebras", "yaks", "gnus"]
    torch.testing.assert_close(model.selector.embedding.weight.data, expected, atol=1e-4, rtol=0)
