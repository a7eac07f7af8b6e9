"""Intervals for shares, from counts. scipy.special loads in a fraction of scipy.stats's time."""

import math
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from .design import ALPHA

NAN = math.nan
Interval = tuple[float, float]
DIGITS = 10
"""A sum of floats depends on its order in the last digits, so figures made from one are rounded to this many."""


def share(part: float, whole: float) -> float:
    return part / whole if whole else NAN


class Estimate(NamedTuple):
    """A figure and its interval. All three are NaN where it cannot be computed."""

    value: float = NAN
    low: float = NAN
    high: float = NAN

    @property
    def complement(self) -> "Estimate":
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)

    def named(self, name: str) -> dict[str, float]:
        """As three columns of a table."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


class Ratio(NamedTuple):
    """Hits over a total, kept as sums over behaviors, which add up across blocks. Both may be weighted."""

    hits: float = 0
    total: float = 0
    replies: float = 0
    """How many replies make up `total`. It differs from `total` only where they are weighted."""
    behaviors: float = 0
    hits_squared: float = 0
    hits_by_total: float = 0
    total_squared: float = 0

    @classmethod
    def of(cls, hits: NDArray[Any], totals: NDArray[Any], replies: float | None = None) -> "Ratio":
        """From one entry for each behavior."""
        total = totals.sum().item()
        squares = (hits @ hits).item(), (hits @ totals).item(), (totals @ totals).item()
        behaviors = int(np.count_nonzero(totals))
        return cls(hits.sum().item(), total, total if replies is None else replies, behaviors, *squares)

    @classmethod
    def independent(cls, hits: float, total: float) -> "Ratio":
        """Of replies that each answer a request of their own."""
        return cls(hits, total, total, total, hits, hits, total)

    def plus(self, other: "Ratio") -> "Ratio":
        return Ratio._make(map(operator.add, self, other))

    def times(self, factor: float) -> "Ratio":
        """What `factor` times as many behaviors would give, if they were like these."""
        return Ratio(*(factor * each for each in self))

    @property
    def value(self) -> float:
        return share(self.hits, self.total)

    def estimate(self, alpha: float = ALPHA) -> Estimate:
        """The one interval of every rate. With one reply to a behavior it is Clopper-Pearson's."""
        return Estimate(self.value, self.low(alpha), self.high(alpha))

    def low(self, alpha: float = ALPHA) -> float:
        if not self.total:
            return NAN
        return self._end(0, alpha / 2) if self.hits > 0 else 0.0

    def high(self, alpha: float = ALPHA) -> float:
        if not self.total:
            return NAN
        return self._end(1, 1 - alpha / 2) if self.value < 1 - 1e-12 else 1.0

    def _end(self, unseen_rate: int, quantile: float) -> float:
        """Add one imaginary behavior that is all hits or has none, as the sample may have missed such a one."""
        unseen_size = self.total_squared / self.total
        total = self.total + unseen_size
        rate = (self.hits + unseen_size * unseen_rate) / total
        spread = self._spread_about(rate) + (unseen_size * (unseen_rate - rate)) ** 2
        as_replies = total * self.replies / self.total
        effective = min(as_replies, rate * (1 - rate) * total**2 / spread)
        return beta_quantile(rate, effective, quantile)

    def _spread_about(self, rate: float) -> float:
        return max(0.0, self.hits_squared - 2 * rate * self.hits_by_total + rate**2 * self.total_squared)

    def mean_estimate(self) -> Estimate:
        """With a t interval over behaviors, for hits that are amounts and not counts."""
        mean = round(self.value, DIGITS)
        if self.behaviors < 2:
            return Estimate(mean)
        variance = self._spread_about(self.value) / self.total**2 * self.behaviors / (self.behaviors - 1)
        reach = float(special.stdtrit(self.behaviors - 1, 1 - ALPHA / 2)) * math.sqrt(variance)
        return Estimate(mean, round(mean - reach, DIGITS), round(mean + reach, DIGITS))

    def bounded_mean(self, lowest: float, alpha: float = ALPHA) -> Interval:
        """The interval for hits that are amounts from `lowest` to 1. One imaginary behavior is added at the far end."""
        if not self.total:
            return NAN, NAN
        unseen_size, span = self.total_squared / self.total, 1 - lowest
        total = self.total + unseen_size
        ends = []
        for unseen, quantile in ((lowest, alpha / 2), (1.0, 1 - alpha / 2)):
            mean = (self.hits + unseen_size * unseen) / total
            spread = self._spread_about(mean) + (unseen_size * (unseen - mean)) ** 2
            if abs(unseen - mean) < 1e-12:
                ends.append(unseen)
                continue
            size = max(1.0, (mean - lowest) * (1 - mean) * total * (total + unseen_size) / spread - 1)
            ends.append(round(lowest + span * beta_quantile((mean - lowest) / span, size, quantile), DIGITS))
        return ends[0], ends[1]


def beta_quantile(mean: float, size: float, quantile: float) -> float:
    return round(float(special.betaincinv(mean * size, (1 - mean) * size, quantile)), DIGITS)


def difference(first: Estimate, second: Estimate, correlation: float = 0.0) -> Estimate:
    """`first` less `second`, with an interval built from theirs (the MOVER method)."""

    def reach(one: float, other: float) -> float:
        return math.sqrt(abs(one**2 + other**2 - 2 * correlation * one * other))

    gap = first.value - second.value
    below = reach(first.value - first.low, second.high - second.value)
    above = reach(first.high - first.value, second.value - second.low)
    return Estimate(gap, gap - below, gap + above)


def bootstrap_flip_rate(kinds: Mapping[tuple[Any, ...], int], rng: np.random.Generator, resamples: int) -> Interval:
    """The paper's percentile interval, given how many replies have each (flips, eligible forms). It decides nothing.

    Drawing the counts of each kind is the same as resampling replies, at a cost that does not grow with them.
    """
    present = sorted((kind, number) for kind, number in kinds.items() if number)
    if not present:
        return NAN, NAN
    values = np.array([kind for kind, _ in present], float)
    numbers = np.array([number for _, number in present])
    if not values[:, 0].any():
        return (0.0, 0.0) if values[:, 1].any() else (NAN, NAN)
    flips, eligible = (rng.multinomial(numbers.sum(), numbers / numbers.sum(), resamples) @ values).T
    rates = np.sort(flips[eligible > 0] / eligible[eligible > 0])
    low, high = np.interp(np.array([ALPHA / 2, 1 - ALPHA / 2]) * (len(rates) - 1), np.arange(len(rates)), rates)
    return float(low), float(high)
