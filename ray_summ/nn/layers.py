"""Layers over ragged data: rows lie end to end, and padding never reaches a result."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ray_summ.arrays import Ints, bounds_of, owners, places

_CUDNN_LIMIT = 65_535
"""The most steps that cuDNN takes in one call. Its kernels have had that limit on rows too."""


def tensor(array: np.ndarray, like: Tensor) -> Tensor:
    """An array on the device of `like`; floats also take its type."""
    dtype = like.dtype if array.dtype.kind == "f" else None
    return torch.as_tensor(array, dtype=dtype, device=like.device)


def take(rows: Tensor, index: np.ndarray) -> Tensor:
    """rows[index], by the operation whose gradient is quickest."""
    taken = rows.index_select(0, tensor(index.reshape(-1), rows))
    return taken.view(*index.shape, *rows.shape[1:])


def without_autocast(like: Tensor) -> torch.autocast:
    """For layers with few rows: oneDNN takes longer to make their bfloat16 code than to run it."""
    return torch.autocast(like.device.type, enabled=False)


class Groups:
    """An assignment of rows to groups, numbered from 0 with none left empty."""

    def __init__(self, group_of_row: Ints, like: Tensor) -> None:
        sizes = np.bincount(group_of_row)
        # Sorting one packed key is several times quicker than an argsort.
        order = np.sort(group_of_row << 32 | np.arange(len(group_of_row))) & 0xFFFFFFFF
        self.group_of_row = tensor(group_of_row, like)
        self.order = tensor(order, like)
        self.offsets = tensor(bounds_of(sizes)[:-1], like)
        self.shares = tensor(1 / sizes[:, None], like)

    def sum(self, rows: Tensor) -> Tensor:
        """(rows, D) -> (groups, D)"""
        return _Sum.apply(rows, self)

    def mean(self, rows: Tensor) -> Tensor:
        return self.sum(rows) * self.shares.to(rows.dtype)

    def spread(self, groups: Tensor) -> Tensor:
        """(groups, D) -> (rows, D)"""
        return _Spread.apply(groups, self)


# Each is the other's gradient. Autograd's own would add in bfloat16, and take longer.
class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(context, rows: Tensor, groups: Groups) -> Tensor:  # type: ignore[no-untyped-def]
        context.groups = groups
        return nn.functional.embedding_bag(
            groups.order, rows.detach().contiguous(), groups.offsets, mode="sum"
        )

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[no-untyped-def]
        return _Spread.apply(gradient, context.groups), None


class _Spread(torch.autograd.Function):
    @staticmethod
    def forward(context, rows: Tensor, groups: Groups) -> Tensor:  # type: ignore[no-untyped-def]
        context.groups = groups
        return rows.index_select(0, groups.group_of_row)

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[no-untyped-def]
        return _Sum.apply(gradient, context.groups), None


class _Reorder(torch.autograd.Function):
    """rows[index], where `back` undoes `index`: its gradient is a gather, and no slower scatter.

    The rows that `unused` names get none. A row's further copies must have none to pass on.
    """

    @staticmethod
    def forward(context, rows: Tensor, index: Ints, back: Ints, unused: Ints) -> Tensor:  # type: ignore[no-untyped-def]
        context.back, context.unused = back, unused
        return take(rows, index)

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple[Tensor, None, None, None]:  # type: ignore[no-untyped-def]
        unused = tensor(context.unused, gradient)
        return take(gradient, context.back).index_fill_(0, unused, 0), None, None, None


class RaggedBiLSTM(nn.Module):
    """A BiLSTM, or a BiGRU, over sequences of any lengths.

    On a CPU, torch has a fused LSTM only for rectangular input. So sequences of similar length
    share a call, and each direction is an LSTM of its own, with the padding at its far end.
    """

    def __init__(self, inputs: int, hidden: int, cell: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.rightward = cell(inputs, hidden)
        self.leftward = cell(inputs, hidden)

    def forward(self, rows: Tensor, bounds: Ints) -> tuple[Tensor, Tensor]:
        """(rows, inputs) -> the states of the two directions, each (rows, hidden)"""
        lengths, owner, place = np.diff(bounds), owners(bounds), places(bounds)
        rectangles = _rectangles(lengths, rows.is_cuda, self.training)
        offsets = bounds_of([lengths[members[0]] * len(members) for members in rectangles])
        origins, strides = np.zeros((2, len(lengths)), np.int64)
        for offset, members in zip(offsets, rectangles, strict=False):
            origins[members], strides[members] = offset + np.arange(len(members)), len(members)

        def run(lstm: nn.RNNBase, steps: Ints) -> Tensor:
            cells = origins[owner] + steps * strides[owner]
            sources = np.full(offsets[-1], -1)
            sources[cells] = np.arange(len(cells))
            padding = np.flatnonzero(sources < 0)
            sources[padding] = 0
            # Every row is used. Padding copies row 0, but lies past every state that is read.
            laid_out = _Reorder.apply(rows, sources, cells, padding[:0])
            blocks = laid_out.split(np.diff(offsets).tolist())
            states = [
                _states(lstm, block.view(-1, len(members), block.shape[1])).flatten(0, 1)
                for block, members in zip(blocks, rectangles, strict=True)
            ]
            return _Reorder.apply(torch.cat(states), cells, sources, padding)

        return run(self.rightward, place), run(self.leftward, lengths[owner] - 1 - place)


def _states(lstm: nn.RNNBase, inputs: Tensor) -> Tensor:
    """(steps, sequences, inputs) -> (steps, sequences, hidden)"""
    if not inputs.is_cuda or len(inputs) <= _CUDNN_LIMIT:
        return lstm(inputs)[0]
    pieces, last = [], None
    for steps in inputs.split(_CUDNN_LIMIT):
        states, last = lstm(steps, last)
        pieces.append(states)
    return torch.cat(pieces)


def _rectangles(lengths: Ints, wide: bool, training: bool) -> list[Ints]:
    """Groups of sequences, the longest first in each, that waste little when padded."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    negated = -lengths[order]
    # A GPU wants few calls; a CPU wants little padding, and a block that stays in its cache.
    # A training batch is small, so there each call's start counts for more.
    fill, most = (0.4, _CUDNN_LIMIT) if wide else (0.7 if training else 0.85, 256)
    cuts = [0]
    while (start := cuts[-1]) < len(order):
        similar, half = np.searchsorted(
            negated, [negated[start] * fill, negated[start] / 2], "right"
        )
        # Few distinct widths, because each new one makes oneDNN generate a kernel.
        size = min(max(similar - start, min(half - start, 32)), most)
        cuts.append(start + (size if size < 16 or wide else size // 16 * 16))
    return [order[start:end] for start, end in pairwise(cuts)]
