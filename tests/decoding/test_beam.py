from itertools import product

import pytest
import torch

from ray_summ.decoding.beam import Step, length_penalty, search, top
from ray_summ.decoding.rules import BlockTrigrams, CoveragePenalty, MinimumLength
from ray_summ.nn.vocabulary import END

A, B = 1, 2


def scripted(table):
    """A decoder that looks up [END, A, B] by the actions so far, and otherwise ends."""

    def step(memory, state, history):
        rows = [[table.get(tuple(h), [1, 0, 0]) for h in beam] for beam in history.tolist()]
        return Step(torch.tensor(rows, dtype=torch.float).log(), state)

    return step


def run(table, width, rules=(), max_steps=5, exponent=0.0):
    (result,) = search(scripted(table), (), torch.zeros(1, 1), rules, width, max_steps, exponent)
    return result


# A then END has 0.6 * 0.4 = 0.24; B then END has 0.4 * 0.9 = 0.36.
GARDEN_PATH = {(): [0, 0.6, 0.4], (A,): [0.4, 0.3, 0.3], (B,): [0.9, 0.1, 0]}


def test_a_beam_of_one_is_greedy_and_a_wider_one_looks_ahead():
    assert run(GARDEN_PATH, 1) == ([A], pytest.approx(torch.tensor(0.24).log().item()))
    assert run(GARDEN_PATH, 2) == ([B], pytest.approx(torch.tensor(0.36).log().item()))


def test_the_length_penalty_lets_a_longer_hypothesis_overtake_a_finished_one():
    # log 0.55 = -0.60, against log 0.45 / (9 / 6) = -0.53.
    table = {(): [0.55, 0.45, 0], (A,): [0, 1, 0], (A, A): [0, 0, 1]}
    assert run(table, 2).actions == []
    assert run(table, 2, exponent=1.0).actions == [A, A, B]
    assert length_penalty(1, 0.9) == 1


def test_no_hypothesis_ends_before_the_minimum_length():
    assert run(GARDEN_PATH, 2, [MinimumLength(2)]).actions in ([A, A], [A, B])


def test_a_repeated_trigram_is_blocked():
    table = {(A,) * length: [0.01, 0.9, 0.09] for length in range(5)}
    assert run(table, 2, [MinimumLength(4)]).actions == [A] * 5
    assert run(table, 2, [MinimumLength(4), BlockTrigrams()]).actions == [A, A, A, B]


def test_a_search_that_cannot_end_says_so():
    assert run({}, 2, [MinimumLength(1)]) == ([], -torch.inf)


def recurrent(memory, state, history):
    """A random decoder whose state holds its whole past, so that a mix-up of rows shows."""
    if history.shape[2]:
        state = (1.7 * state + history[..., -1:] + memory[:, None]).sin()
    scores = (3 * state * memory[:, None]).log_softmax(2)
    return Step(scores, state, (4 * state[..., :2]).softmax(2))


def worth(actions, memory, state, exponent):
    total, coverage = 0.0, 0
    for length, action in enumerate([*actions, END]):
        step = recurrent(memory, state, torch.tensor([[actions[:length]]], dtype=torch.long))
        total, state = total + step.scores[0, 0, action].item(), step.state
        coverage = coverage + step.attention
    penalty = 0.5 * (coverage - 1).clamp(min=0).sum().item()
    return (total - penalty) / length_penalty(len(actions) + 1, exponent)


@pytest.mark.parametrize("exponent", [0.0, 0.9, 2.0])
def test_a_beam_that_holds_everything_equals_exhaustive_search(exponent):
    torch.manual_seed(0)
    memory, state = torch.randn(8, 3), torch.randn(8, 1, 3)
    rules = [MinimumLength(1), BlockTrigrams(), CoveragePenalty(0.5)]
    results = search(recurrent, memory, state, rules, 100, 5, exponent)
    every = [list(actions) for size in range(1, 6) for actions in product((A, B), repeat=size)]
    legal = [a for a in every if len(set(zip(a, a[1:], a[2:], strict=False))) >= len(a) - 2]
    for row, result in enumerate(results):
        scores = [worth(a, memory[row : row + 1], state[row : row + 1], exponent) for a in legal]
        assert result.score == pytest.approx(max(scores), abs=1e-4)
        assert result.actions == legal[scores.index(max(scores))]


def test_finished_rows_leave_the_batch_and_change_no_other_row():
    torch.manual_seed(1)
    memory, state, sizes = torch.randn(24, 6), torch.randn(24, 1, 6), []

    def counting(memory, state, history):
        sizes.append(len(memory))
        return recurrent(memory, state, history)

    together = search(counting, memory, state, [MinimumLength(2)], 3, 12, 0.9)
    assert sizes[0] == 24 > sizes[-1]
    for row, result in enumerate(together):
        (alone,) = search(recurrent, memory[[row]], state[[row]], [MinimumLength(2)], 3, 12, 0.9)
        assert alone.actions == result.actions


def test_the_blockwise_top_equals_topk():
    scores = torch.randn(3, 4, 5003, generator=torch.Generator().manual_seed(0))
    scores[0, 0, -2:], scores[1, 1, 64:69] = torch.tensor([8.0, 9.0]), torch.arange(5.0) + 7
    for ours, theirs in zip(top(scores, 5), scores.topk(5), strict=True):
        assert torch.equal(ours, theirs)
