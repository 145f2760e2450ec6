"""Each rule on tables worked out on paper. Action 0 ends the summary."""

from itertools import permutations
from math import inf

import pytest
import torch

from ray_summ.decoding.beam import Beam, Step
from ray_summ.methods.bottom_up.constraints import Cohesion, Exclusive, Fill, Limit, RequireContext


def table(*rows):
    return torch.tensor([rows], dtype=torch.float32)


def scores(rule, *history):
    step = Step(torch.zeros(1, 1, 4), None)
    rule.apply(step, Beam(torch.tensor([[history]], dtype=torch.long), None))
    return step.scores[0, 0].tolist()


def test_an_action_rules_out_those_that_clash_with_it():
    rule = Exclusive(table([0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]))
    assert scores(rule) == [0] * 4
    assert scores(rule, 1) == [0, -inf, -inf, 0]


def test_an_action_waits_for_all_that_it_needs():
    rule = RequireContext(
        table([0, 0], [0, 0], [0, 0], [1, 1]), table([0, 0], [1, 0], [0, 1], [0, 0])
    )
    assert scores(rule) == scores(rule, 1) == [0, 0, 0, -inf]
    assert scores(rule, 1, 2) == [0] * 4


@pytest.mark.parametrize(("actions", "total"), [([1], 0), ([2], -4), ([2, 3], -4), ([1, 2, 3], 0)])
def test_what_is_not_introduced_is_paid_for_once_in_any_order(actions, total):
    rule = Cohesion(table([0], [0], [1], [1]), table([0], [1], [0], [0]), table([4]))
    for path in permutations(actions):
        assert sum(scores(rule, *path[:at])[each] for at, each in enumerate(path)) == total


def test_a_limit_may_be_reached_but_not_passed():
    assert scores(Limit(table([0, 4, 6, 7]), table([10])), 1) == [0, 0, 0, -inf]


def test_a_summary_pays_for_each_word_by_which_it_ends_short():
    rule = Fill(table([0, 4, 6, 7]), table([10]), table([0.5]))
    assert scores(rule, 1) == [-3, 0, 0, 0]
    assert scores(rule, 1, 3) == [0] * 4
