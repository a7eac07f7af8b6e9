"""Intervals for shares, from counts. scipy.special loads in a fraction of scipy.stats's time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from .design import ALPHA

NAN = math.nan
Interval = tuple[float, float]


def share(part: float, whole: float) -> float:
    return part / whole if whole else NAN


def clopper_pearson(hits: float, total: float, alpha: float = ALPHA) -> Interval:
    if total <= 0:
        return NAN, NAN
    low = special.betaincinv(hits, total - hits + 1, alpha / 2) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, total - hits, 1 - alpha / 2) if hits < total else 1.0
    return float(low), float(high)


@dataclass
class Ratio:
    """hits / total over clusters, kept as sums that add up across blocks."""

    hits: float = 0
    total: int = 0
    clusters: int = 0
    _hits_squared: float = 0
    _cross: float = 0
    _total_squared: float = 0

    def add(self, hits: NDArray[Any], totals: NDArray[Any]) -> None:
        """One entry for each cluster."""
        self.hits += hits.sum().item()
        self.total += totals.sum().item()
        self.clusters += int(np.count_nonzero(totals))
        self._hits_squared += (hits @ hits).item()
        self._cross += (hits @ totals).item()
        self._total_squared += (totals @ totals).item()

    @property
    def value(self) -> float:
        return share(self.hits, self.total)

    @property
    def variance(self) -> float:
        """Of `value`, allowing for any correlation within a cluster."""
        ratio = self.value
        spread = self._hits_squared - 2 * ratio * self._cross + ratio**2 * self._total_squared
        return max(spread, 0.0) / self.total**2 * self.clusters / (self.clusters - 1)

    @property
    def effective_share(self) -> float:
        """Korn and Graubard's effective sample size, over the real one."""
        if self.clusters == self.total:
            return 1.0
        if self.clusters == 1:
            return 1 / self.total
        independent = self.value * (1 - self.value) / self.total
        design_effect = max(1.0, self.variance / independent) if independent else 1.0
        quantiles = special.stdtrit([self.total - 1, self.clusters - 1], 1 - ALPHA / 2)
        return float((quantiles[0] / quantiles[1]) ** 2 / design_effect)

    def interval(self, alpha: float = ALPHA, more_hits: int = 0) -> Interval:
        """Clopper-Pearson on the effective size, as if `more_hits` further replies had been hits."""
        scale = self.effective_share
        return clopper_pearson((self.hits + more_hits) * scale, (self.total + more_hits) * scale, alpha)

    def mean_interval(self) -> Interval:
        """A t interval, for hits that are amounts and not counts."""
        if self.clusters < 2:
            return NAN, NAN
        reach = float(special.stdtrit(self.clusters - 1, 1 - ALPHA / 2)) * math.sqrt(self.variance)
        return self.value - reach, self.value + reach


def percentiles(draws: NDArray[Any]) -> Interval:
    ordered = np.sort(draws[~np.isnan(draws)])
    if not len(ordered):
        return NAN, NAN
    low, high = np.interp(np.array([ALPHA / 2, 1 - ALPHA / 2]) * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    return float(low), float(high)


def bootstrap_ratio(kinds: Mapping[tuple[Any, ...], int], rng: np.random.Generator, resamples: int) -> Interval:
    """Percentile interval of sum(hits) / sum(totals), given how many replies have each (hits, total).

    Drawing the counts of each kind is the same as resampling replies, at a cost that does not grow with them.
    """
    present = sorted((kind, number) for kind, number in kinds.items() if number)
    if not present:
        return NAN, NAN
    values = np.array([kind for kind, _ in present], float)
    numbers = np.array([number for _, number in present])
    if not values[:, 0].any():
        return (0.0, 0.0) if values[:, 1].any() else (NAN, NAN)
    hits, totals = (rng.multinomial(numbers.sum(), numbers / numbers.sum(), resamples) @ values).T
    return percentiles(np.divide(hits, totals, out=np.full(resamples, NAN), where=totals > 0))


def mean_of_two(first: Ratio, second: Ratio) -> tuple[float, float, float]:
    """The mean of two shares, with an interval built from theirs (the MOVER method)."""
    middle = (first.value + second.value) / 2
    (low_a, high_a), (low_b, high_b) = first.interval(), second.interval()
    below = math.hypot(first.value - low_a, second.value - low_b) / 2
    above = math.hypot(high_a - first.value, high_b - second.value) / 2
    return middle, middle - below, middle + above
