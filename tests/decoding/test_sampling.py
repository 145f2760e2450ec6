"""Sampling, on a scripted decoder whose chances are known."""

from collections import Counter

import numpy as np
import pytest
import torch

from ray_summ.decoding.beam import Step
from ray_summ.decoding.rules import MinimumLength
from ray_summ.decoding.sampling import log_probabilities, sample, sample_words
from ray_summ.decoding.settings import SearchSettings
from ray_summ.text import parse
from tests import tiny

# For each of two documents, the chances of END, 1 and 2 at every step.
CHANCES = torch.tensor([[0.5, 0.4, 0.1], [0.0, 0.0, 1.0]])
DRAWS = 4000


def scripted(memory, state, history):
    return Step(memory.log()[:, None].repeat(1, history.shape[1], 1), state)


def shares(rules=(), temperature=1.0):
    torch.manual_seed(0)
    drawn = sample(scripted, CHANCES, torch.zeros(2, 1), rules, DRAWS, 2, temperature)
    assert (drawn[1] == 2).all()
    return {row: count / DRAWS for row, count in Counter(map(tuple, drawn[0].tolist())).items()}


def test_each_summary_is_drawn_as_often_as_its_probability_says():
    ended = {(-1, -1): 0.5, (1, -1): 0.2, (2, -1): 0.05}
    cut_off = {(1, 1): 0.16, (1, 2): 0.04, (2, 1): 0.04, (2, 2): 0.01}
    assert shares() == pytest.approx(ended | cut_off, abs=0.02)


def test_a_rule_masks_and_a_low_temperature_takes_the_likeliest():
    assert shares([MinimumLength(2)])[1, 1] == pytest.approx(0.64, abs=0.02)
    assert shares([MinimumLength(1)], temperature=0.01) == {(1, -1): 1}


def test_a_hypothesis_that_the_rules_leave_no_action_ends():
    only_end = torch.tensor([[1.0, 0, 0]])
    assert (sample(scripted, only_end, torch.zeros(1, 1), [MinimumLength(2)], 3, 2) == -1).all()


@pytest.mark.parametrize("network", tiny.GENERATORS)
def test_any_generators_samples_differ_and_can_be_scored(network):
    model, documents = tiny.untrained(network), parse([row.text for row in tiny.warnings(2)])
    drawn = sample_words(model.generator(), documents, SearchSettings(max_words=8), 5)
    assert drawn.shape == (2, 5, 10)
    assert all(len(np.unique(own, axis=0)) > 1 for own in drawn)
    totals, lengths = log_probabilities(model.generator(), documents, drawn, model.like)
    assert (totals > -15 * lengths).all()
    assert (lengths >= 4).all()
