"""The geometry of the report's charts. Positions are percentages, so that they fit any width.

A plotting library would draw at a fixed size, and be a large dependency for a few bar charts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from ray_summ.evaluation.distribution import Distribution, bin_width
from ray_summ.evaluation.excerpts import clip
from ray_summ.summary import Explanation

LEVELS = 10
"""Shades, from none to full, that the style sheet defines."""

_BARS = 30
_SCORED_WORDS = 900
_HEAT_SOURCES = 60
_HEAT_STEPS = 60


class Bar(NamedTuple):
    low: float
    high: float
    percent: float


@dataclass(frozen=True)
class Histogram:
    bars: list[Bar]
    ticks: list[tuple[float, float]]
    """The position and value of each."""
    open_ended: bool = False
    """Whether the last bar holds all the higher values too."""


def histogram(values: Distribution, scale: float = 1, zeros: bool = True) -> Histogram:
    """Bars of a round width. The top hundredth may not stretch the axis."""
    top = max(int(np.ceil(values.quantile(0.99))), 1)
    bottom = min(*values.bins, 0)
    step = _round_up(max((top - bottom) / _BARS, int(bin_width(top))))
    first, last = bottom // step, -(-top // step)
    keys = np.array(list(values.bins))
    # A key is the outer edge of its bin, which for a positive one is the upper.
    places = np.minimum((keys - (keys > 0)) // step, last - 1) - first
    drawn = [rows if key or zeros else 0 for key, (rows, _) in values.bins.items()]
    counts = np.bincount(places, drawn, last - first)
    stride = step * _round_up((last - first) / 6)
    return Histogram(
        bars=[
            Bar(index * step * scale, (index + 1) * step * scale, 100 * rows / len(values))
            for index, rows in enumerate(counts.tolist(), first)
        ],
        ticks=[
            (100 * (edge / step - first) / (last - first), edge * scale)
            for edge in range(first * step, last * step + 1, step)
            if edge % stride == 0
        ],
        open_ended=bool(keys.max() > last * step),
    )


def position_histogram(percents: Sequence[float]) -> Histogram:
    width = 100 / len(percents)
    bars = [Bar(i * width, (i + 1) * width, percent) for i, percent in enumerate(percents)]
    return Histogram(bars, [(edge, edge) for edge in range(0, 101, 25)])


def _round_up(least: float) -> int:
    """The first of 1, 2, 5, 10, 20, ... that is at least that."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return next(step for step in steps if step >= least)


@dataclass(frozen=True)
class Insight:
    """An explanation, cut down to what a page can show."""

    words: list[tuple[str, int]]
    """The text in pieces, each with the selector's score as a shade."""
    steps: list[str]
    sources: list[tuple[str, list[float]]]
    """Those that drew most attention, in order, each with its share at each step."""
    all_steps: int
    all_sources: int
    peak: float
    """The share that gets the full shade: attention spread over many sources is never near 1."""


def insight(text: str, explanation: Explanation) -> Insight:
    words: list[tuple[str, int]] = []
    at = 0
    shades = np.rint(np.nan_to_num(explanation.scores).clip(0, 1) * LEVELS).astype(int).tolist()
    for (start, end), shade in zip(explanation.words[:_SCORED_WORDS], shades, strict=False):
        # The space between two words takes the paler shade, so that no shade overhangs its word.
        if words and words[-1][1] < shade:
            words[-1], at = (words[-1][0] + text[at:start], words[-1][1]), start
        words.append((text[at:end], shade))
        at = end
    if len(explanation.words) > _SCORED_WORDS:
        words.append((" […]", 0))
    shape = len(explanation.steps), len(explanation.sources)
    attention = np.nan_to_num(explanation.attention).reshape(shape)[:_HEAT_STEPS].clip(0, 1)
    strongest = np.argsort(-attention.max(axis=0, initial=0), kind="stable")[:_HEAT_SOURCES]
    return Insight(
        words=words,
        steps=[clip(step, 400) for step in explanation.steps[:_HEAT_STEPS]],
        sources=[
            (clip(text[slice(*explanation.sources[source])], 400), attention[:, source].tolist())
            for source in sorted(strongest.tolist())
        ],
        all_steps=shape[0],
        all_sources=shape[1],
        peak=float(attention.max(initial=0)) or 1,
    )
