"""Beam search over a batch of documents. It knows nothing of words, models or masks.

Shapes: B documents, K hypotheses, A actions, N attended positions, t steps so far.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from ray_summ.nn.vocabulary import END


class Step(NamedTuple):
    scores: Tensor
    """(B, K, A) float32, usually log-probabilities. The search may overwrite them."""
    state: Any
    attention: Tensor | None = None
    """(B, K, N)"""


Stepper = Callable[[Any, Any, Tensor], Step]
"""(memory, state, history) -> Step.

`memory` is any nest of (B, ...) tensors, which a document's hypotheses share. `state` is a nest of
(B, K, ...) tensors, and starts with K = 1. `history` is (B, K, t).
"""


class Beam(NamedTuple):
    history: Tensor
    """(B, K, t) actions."""
    coverage: Tensor | None
    """(B, K, N) attention summed over the earlier steps."""


class Rule(Protocol):
    """A mask, penalty or reward: a NamedTuple, whose tensors are (B, ...) as memory is."""

    def apply(self, step: Step, beam: Beam) -> Tensor | None:
        """Changes `step.scores` in place, or returns (B, K) to add to all of a hypothesis's."""


class Result(NamedTuple):
    actions: list[int]
    """Without END."""
    score: float
    """-inf if the rules let no hypothesis end."""


def length_penalty(length: int, exponent: float) -> float:
    """Wu et al. 2016."""
    return ((5 + length) / 6) ** exponent


def search(
    stepper: Stepper,
    memory: Any,
    state: Any,
    rules: Sequence[Rule],
    width: int,
    max_steps: int,
    exponent: float = 0.0,
) -> list[Result]:
    """Each document's best hypothesis of at most `max_steps` actions before END.

    A hypothesis is worth the sum of its scores over its length penalty. A document leaves the
    batch once no hypothesis can overtake its best finished one unless its sum rises.
    """
    like = next(leaf for leaf in tree_leaves(state) if torch.is_tensor(leaf))
    count, device = len(like), like.device
    best = torch.full((count,), -torch.inf, device=device)
    best_history = torch.full((count, max_steps + 1), END, device=device)
    rows, totals = torch.arange(count, device=device), torch.zeros(count, 1, device=device)
    beam = Beam(torch.zeros(count, 1, 0, dtype=torch.long, device=device), None)

    for length in range(1, max_steps + 2):
        step = stepper(memory, state, beam.history)
        for rule in rules:
            if (addend := rule.apply(step, beam)) is not None:
                totals = totals + addend
        if length > max_steps:
            step.scores[..., END + 1 :] = -torch.inf
        totals, parents, actions = _best(step.scores, totals, width)
        state, beam = _follow((step.state, with_attention(beam, step)), parents)
        beam = beam._replace(history=torch.cat([beam.history, actions[..., None]], 2))
        del step  # Held over, its scores make glibc fetch fresh pages for every next step.

        ended = actions == END
        score, which = (totals.where(ended, -torch.inf) / length_penalty(length, exponent)).max(1)
        better = score > best[rows]
        best[rows] = score.where(better, best[rows])
        finished = _follow(beam.history, which[:, None]).squeeze(1)
        best_history[rows, :length] = finished.where(better[:, None], best_history[rows, :length])

        totals = totals.masked_fill(ended, -torch.inf)
        hopeful = totals.amax(1) / length_penalty(max_steps + 1, exponent) > best[rows]
        totals = totals.where(hopeful[:, None], -torch.inf)
        # Counting the rows makes the host wait for a GPU, so there it is done less often.
        if device.type != "cpu" and length % 8:
            continue
        kept = hopeful.nonzero().squeeze(1)
        if not len(kept):
            break
        if len(kept) <= 0.875 * len(rows):  # Dropping rows copies the memory.
            carried = (rows, totals, memory, state, beam, list(rules))
            rows, totals, memory, state, beam, rules = _keep(carried, kept)

    return [
        Result(history[: history.index(END)], score)
        for history, score in zip(best_history.tolist(), best.tolist(), strict=True)
    ]


def with_attention(beam: Beam, step: Step) -> Beam:
    """With the step's attention added to its coverage."""
    if beam.coverage is None or step.attention is None:
        return beam._replace(coverage=step.attention)
    return beam._replace(coverage=beam.coverage + step.attention)


def _best(scores: Tensor, totals: Tensor, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """The `width` best continuations: their totals, parents and actions, each (B, K)."""
    own, actions = top(scores, min(width, scores.shape[2]))
    flat = (own + totals[..., None]).flatten(1)
    totals, picked = flat.topk(min(width, flat.shape[1]))
    return totals, picked // own.shape[2], actions.flatten(1).gather(1, picked)


def top(scores: Tensor, count: int, block: int = 64) -> tuple[Tensor, Tensor]:
    """`topk` over the last axis. The best lie in the best blocks, and a maximum is far quicker."""
    size = scores.shape[-1]
    if size < 4 * count * block:
        return scores.topk(count)
    whole = size // block * block
    blocks = scores[..., :whole].unflatten(-1, (-1, block)).amax(-1).topk(count).indices
    inside = (blocks[..., None] * block + torch.arange(block, device=scores.device)).flatten(-2)
    rest = torch.arange(whole, size, device=scores.device).expand(*scores.shape[:-1], -1)
    shortlist = torch.cat([inside, rest], -1)
    values, picked = scores.gather(-1, shortlist).topk(count)
    return values, shortlist.gather(-1, picked)


def _follow(nest: Any, parents: Tensor) -> Any:
    def reorder(values: Tensor) -> Tensor:
        offsets = torch.arange(len(values), device=values.device)[:, None] * values.shape[1]
        picked = values.flatten(0, 1).index_select(0, (parents + offsets).flatten())
        return picked.unflatten(0, parents.shape)

    return tree_map_only(Tensor, reorder, nest)


def _keep(nest: Any, rows: Tensor) -> Any:
    return tree_map_only(Tensor, lambda values: values.index_select(0, rows), nest)
