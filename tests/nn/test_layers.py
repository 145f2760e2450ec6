import numpy as np
import torch

from ray_summ.arrays import bounds_of
from ray_summ.nn.layers import Groups, RaggedBiLSTM


def test_the_ragged_lstm_equals_one_call_for_each_sequence():
    torch.manual_seed(0)
    bounds = bounds_of(np.random.default_rng(0).integers(1, 40, 300))
    lstm, rows = RaggedBiLSTM(5, 4), torch.randn(bounds[-1], 5)
    left, right = lstm(rows, bounds)
    for own in map(slice, bounds[:-1:7], bounds[1::7]):
        torch.testing.assert_close(left[own], lstm.rightward(rows[own])[0])
        torch.testing.assert_close(right[own], lstm.leftward(rows[own].flip(0))[0].flip(0))


def test_pooling_and_its_gradient_equal_the_plain_formulation():
    rows = torch.randn(6, 3, dtype=torch.double, requires_grad=True)
    groups = Groups(np.array([0, 1, 0, 2, 1, 0]), rows)
    plain = torch.stack([rows[[0, 2, 5]].mean(0), rows[[1, 4]].mean(0), rows[3]])
    torch.testing.assert_close(groups.mean(rows), plain)
    assert torch.autograd.gradcheck(lambda x: groups.spread(groups.mean(x) ** 2), rows)


def test_the_ragged_lstms_gradient_equals_that_of_one_call_for_each_sequence():
    torch.manual_seed(0)
    bounds = bounds_of(np.random.default_rng(0).integers(5, 12, 40))
    lstm, rows = RaggedBiLSTM(5, 4), torch.randn(bounds[-1], 5, requires_grad=True)
    each = rows.split(np.diff(bounds).tolist())
    left = torch.cat([lstm.rightward(own)[0] for own in each])
    right = torch.cat([lstm.leftward(own.flip(0))[0].flip(0) for own in each])
    inputs, weights = [rows, *lstm.parameters()], list(torch.randn(2, *left.shape))
    torch.testing.assert_close(
        torch.autograd.grad(lstm(rows, bounds), inputs, weights),
        torch.autograd.grad((left, right), inputs, weights),
        rtol=1e-4,
        atol=1e-4,
    )
