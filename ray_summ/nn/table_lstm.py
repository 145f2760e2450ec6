"""A `RaggedBiLSTM` over words and their features, for inference on a CPU in float32.

There the arithmetic is the limit, and two thirds of it multiplies a word's embedding by the same
weights at each of its uses. Here that product is a table, made once for the words of a batch.
"""

import numpy as np
import torch
from torch import Tensor

from ray_summ.arrays import Ints, bounds_of, owners, places
from ray_summ.nn.layers import RaggedBiLSTM, take

# Sequences that run side by side: their gates stay in the cache.
_TOGETHER = 256
# With fewer, the calls of a step cost more than its arithmetic.
_FEWEST_TOGETHER = 8


def pays(weight: Tensor, bounds: Ints) -> bool:
    """Whether it suits a model with this weight, and these sequences fill enough of its steps."""
    plain = weight.device.type == "cpu" and weight.dtype == torch.float32
    inferring = torch.is_inference_mode_enabled()
    return plain and inferring and bounds[-1] > _FEWEST_TOGETHER * np.diff(bounds).max(initial=1)


def read_words(
    lstm: RaggedBiLSTM,
    embeddings: Tensor,
    words: Ints,
    features: Tensor,
    projection: Tensor,
    bounds: Ints,
) -> tuple[Tensor, Tensor]:
    """As `lstm(embeddings[words] + features @ projection.T, bounds)`."""
    table, weights = _weights(lstm, embeddings, projection)
    hidden = weights.shape[2] // 4
    tokens, sizes, opens_group = _schedule(bounds)
    rows = torch.from_numpy(words[tokens] + np.array([[0], [len(embeddings)]]))
    described = take(features.contiguous(), tokens)
    places_in_result = torch.from_numpy(2 * tokens + np.array([[0], [1]]))
    states = torch.empty(2 * len(words), hidden)
    inputs, cells = torch.empty(2, _TOGETHER, weights.shape[1]), torch.empty(2, _TOGETHER, hidden)
    for start, size, first in zip(
        bounds_of(sizes).tolist(), sizes.tolist(), opens_group, strict=False
    ):
        if first:
            inputs.zero_(), cells.zero_()
        own, cell, step = inputs[:, :size], cells[:, :size], slice(start, start + size)
        own[..., hidden:] = described[:, step]
        gates = table.index_select(0, rows[:, step].flatten()).view(2, size, -1)
        admit, forget, new, show = gates.baddbmm_(own, weights).sigmoid_().chunk(4, 2)
        # tanh(x) = 2 sigmoid(2x) - 1, and torch's sigmoid is three times as fast. `cell` is 2c.
        cell.mul_(forget).addcmul_(admit, new, value=4).sub_(admit, alpha=2)
        state = torch.addcmul(-show, cell.sigmoid(), show, value=2)
        own[..., :hidden] = state
        states.index_copy_(0, places_in_result[:, step].flatten(), state.flatten(0, 1))
    return states[::2], states[1::2]


def _weights(lstm: RaggedBiLSTM, embeddings: Tensor, projection: Tensor) -> tuple[Tensor, Tensor]:
    """(2 words, gates) for the words, and (2, hidden + features, gates) for the rest."""
    tables, weights = [], []
    for direction in (lstm.rightward, lstm.leftward):
        of_input, of_state, *biases = direction.parameters()
        doubled = torch.tensor([1.0, 1.0, 2.0, 1.0]).repeat_interleave(direction.hidden_size)
        tables.append(torch.addmm(sum(biases) * doubled, embeddings, of_input.T * doubled))
        weights.append(torch.cat([of_state, of_input @ projection], 1).T * doubled)
    return torch.cat(tables), torch.stack(weights)


def _schedule(bounds: Ints) -> tuple[Ints, Ints, list[bool]]:
    """(2, tokens) as each direction reads them; each step's size; whether it opens a group.

    Sequences go in groups, the longest first, so those that are still running come first in a step.
    """
    lengths, owner, place = np.diff(bounds), owners(bounds), places(bounds)
    order = np.argsort(-lengths, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    first_steps = bounds_of(lengths[order[::_TOGETHER]])
    step = first_steps[rank // _TOGETHER][owner] + place
    sizes = np.bincount(step)
    tokens = np.empty((2, len(owner)), np.int64)
    slots = bounds_of(sizes)[step] + (rank % _TOGETHER)[owner]
    tokens[:, slots] = np.arange(len(owner)), bounds[1:][owner] - 1 - place
    return tokens, sizes, np.isin(np.arange(len(sizes)), first_steps).tolist()
