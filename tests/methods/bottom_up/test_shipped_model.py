"""A floor under the shipped model's ROUGE, on the model-written stories in news.yaml."""

from pathlib import Path
from statistics import mean

import pytest
import torch
import yaml

import ray_summ

STORIES = yaml.safe_load(Path(__file__).with_name("news.yaml").read_text())

# About three points under its scores: processors round differently, and may change a sentence.
FLOOR = {"rouge1": 53, "rouge2": 35, "rougeLsum": 51}


def metrics_under_the_floor(summarizer):
    summaries = summarizer.summarize(story["text"] for story in STORIES)
    scores = ray_summ.rouge([s.text for s in summaries], [story["reference"] for story in STORIES])
    return {name for name in FLOOR if mean(row[name].f for row in scores) < FLOOR[name]}


@pytest.mark.parametrize("precision", ["float32", "auto"])
@pytest.mark.parametrize("method", ["bottom-up", "selector"])
def test_the_shipped_model_is_above_the_floor(method, precision):
    assert not metrics_under_the_floor(ray_summ.load(method, precision=precision))


def test_the_same_search_with_untrained_weights_is_under_it():
    summarizer = ray_summ.load(precision="float32")
    model = summarizer.model
    torch.manual_seed(0)
    model.load_state_dict(type(model)(model.settings, model.vocabulary).state_dict())
    assert metrics_under_the_floor(summarizer) == set(FLOOR)


@pytest.mark.parametrize("method", ["lead", "lexrank"])
def test_so_are_the_methods_with_no_model(method):
    assert metrics_under_the_floor(ray_summ.load(method)) == set(FLOOR)
