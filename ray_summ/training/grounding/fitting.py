"""A plain training loop for batches that fit in memory, and how a detector is scored."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

T = TypeVar("T")


def fit(
    network: nn.Module, rate: float, batches: Sequence[T], loss: Callable[[T], Tensor], epochs: int
) -> None:
    """AdamW, whose rate rises to its peak and falls to zero."""
    parameters = list(network.train().parameters())
    optimizer = torch.optim.AdamW(parameters, rate, (0.9, 0.98), weight_decay=0.02, fused=True)
    steps, rng = epochs * len(batches), random.Random(0)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.04 * steps + 1), 1 - step / steps)
    )
    for epoch in range(epochs):
        losses = []
        for batch in rng.sample(batches, len(batches)):
            (value := loss(batch)).backward()
            nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            losses.append(value.detach())
        print(f"Epoch {epoch + 1}: loss {torch.stack(losses).mean():.3f}", flush=True)
    network.eval()


def average_precision(chances: Tensor, wanted: Tensor) -> str:
    """With the precision and recall above a probability of a half."""
    ranked = wanted[chances.argsort(descending=True)]
    precisions = ranked.cumsum(0) / torch.arange(1, len(ranked) + 1)
    found = chances > 0.5
    hits = (found & wanted).sum()
    return (
        f"average precision {precisions[ranked].mean():.3f}, "
        f"precision {hits / found.sum():.3f}, recall {hits / wanted.sum():.3f}"
    )
