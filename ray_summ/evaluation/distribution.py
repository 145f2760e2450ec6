"""A histogram that merges exactly, and the intervals and tests that are drawn from it.

Resampling a histogram is resampling its rows, so the result cannot depend on their order or on how
they were sharded, and a billion rows take no longer than a thousand.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ray_summ.arrays import Floats, Ints

RESAMPLES = 1000
SEED = 0
SIGNATURE = f"interval:95%-bootstrap|resamples:{RESAMPLES}|seed:{SEED}"

# Sums are whole numbers of this unit, because sums of floats depend on their order.
_UNIT = 2.0**-26


@dataclass(frozen=True)
class Distribution:
    bins: dict[int, tuple[int, int]] = field(default_factory=dict)
    """The count and the sum of the values that round away from zero to each key."""

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """NaN stands for no value."""
        known = np.asarray(values, float)
        units = np.rint(known[~np.isnan(known)] / _UNIT)
        sizes = np.abs(units) * _UNIT
        widths = bin_width(sizes)
        rounded = (np.sign(units) * np.ceil(sizes / widths) * widths).astype(np.int64)
        keys, inverse, counts = np.unique(rounded, return_inverse=True, return_counts=True)
        totals = np.zeros(len(keys), np.int64)
        np.add.at(totals, inverse, units.astype(np.int64))
        pairs = zip(counts.tolist(), totals.tolist(), strict=True)
        return cls(dict(zip(keys.tolist(), pairs, strict=True)))

    def __add__(self, other: Self) -> Self:
        bins = dict(self.bins)
        for key, (count, total) in other.bins.items():
            mine = bins.get(key, (0, 0))
            bins[key] = (mine[0] + count, mine[1] + total)
        return type(self)(dict(sorted(bins.items())))

    def __len__(self) -> int:
        return sum(count for count, _ in self.bins.values())

    @property
    def mean(self) -> float:
        return sum(total for _, total in self.bins.values()) / len(self) * _UNIT

    def quantile(self, share: float) -> float:
        """The mean of the bin in which that share of the values is reached."""
        counts, values = self._arrays()
        return float(values[np.searchsorted(np.cumsum(counts), share * len(self))])

    def share(self, sign: int) -> float:
        """The share of the values that have that sign."""
        return sum(count for key, (count, _) in self.bins.items() if np.sign(key) == sign) / len(
            self
        )

    def interval(self) -> tuple[float, float]:
        """The 95% percentile bootstrap interval of the mean (Efron 1979)."""
        counts, values = self._arrays()
        drawn = np.random.default_rng(SEED).multinomial(len(self), counts / len(self), RESAMPLES)
        low, high = np.percentile((drawn * values).sum(axis=1) / len(self), [2.5, 97.5])
        return min(float(low), self.mean), max(float(high), self.mean)

    def p_value(self, trials: int = RESAMPLES) -> float:
        """For paired differences: how often random signs give a mean as far from zero.

        This is the randomisation test, which unlike the bootstrap holds for a handful of rows.
        """
        counts, values = self._arrays()
        kept = np.random.default_rng(SEED).binomial(counts, 0.5, (trials, len(counts)))
        means = ((2 * kept - counts) * values).sum(axis=1) / len(self)
        return (int((np.abs(means) >= abs(self.mean) - _UNIT).sum()) + 1) / (trials + 1)

    def _arrays(self) -> tuple[Ints, Floats]:
        """Each bin's count and mean."""
        counts, totals = zip(*self.bins.values(), strict=True)
        return np.array(counts), np.array(totals, float) * _UNIT / np.array(counts)


def bin_width(size: ArrayLike) -> Ints:
    """1 up to 100, then 10 up to 1,000, and so on: the bins are few whatever the values."""
    return 10 ** np.searchsorted(10 ** np.arange(2, 18), size)
