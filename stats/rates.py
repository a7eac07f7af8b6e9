"""A rate of errors or flips, with the bounds that a decision may rest on."""

import math
from dataclasses import dataclass, field

import numpy as np

from .block import Array, Block, count
from .design import ALPHA
from .intervals import DIGITS, NAN, Estimate, Ratio

_MOST_GROWTH = 1000


@dataclass
class View:
    """One way to count the replies: each as one, or by its weight in a sample."""

    scored: Ratio = field(default_factory=Ratio)
    at_worst: Ratio = field(default_factory=Ratio)
    """As if every unscored reply had been a hit."""

    def add(self, other: "View") -> None:
        self.scored, self.at_worst = self.scored.plus(other.scored), self.at_worst.plus(other.at_worst)


@dataclass
class Rate:
    """The share of replies on which something bad happened. A decision must hold in both of its views."""

    plain: View = field(default_factory=View)
    weighted: View = field(default_factory=View)
    has_weights: bool = False

    def add(
        self, block: Block, hit: Array, among: Array, unscored: Array | None = None, weights: Array | None = None
    ) -> None:
        """Each argument has an entry for every reply. `hit` lies within `among`, and `unscored` outside it.

        `hit` may hold amounts of up to 1, for a mean in place of a share.
        """
        plain = _view(block, hit, among, unscored, None)
        self.plain.add(plain)
        self.weighted.add(plain if weights is None else _view(block, hit, among, unscored, weights))
        self.has_weights |= weights is not None

    @property
    def views(self) -> list[View]:
        return [self.plain, self.weighted] if self.has_weights else [self.plain]

    @property
    def hits(self) -> int:
        return int(self.plain.scored.hits)

    @property
    def total(self) -> int:
        return int(self.plain.scored.total)

    @property
    def behaviors(self) -> int:
        return int(self.plain.scored.behaviors)

    @property
    def value(self) -> float:
        return self.plain.scored.value

    def estimate(self, alpha: float = ALPHA) -> Estimate:
        return self.plain.scored.estimate(alpha)

    def weighted_estimate(self) -> Estimate:
        """For the source that the sample was drawn from. Empty where there is no sample."""
        if not self.has_weights:
            return Estimate()
        value, low, high = self.weighted.scored.estimate()
        return Estimate(round(value, DIGITS), low, high)

    def at_least(self, alpha: float = ALPHA) -> float:
        return min(view.scored.low(alpha) for view in self.views)

    def at_most(self, alpha: float = ALPHA) -> float:
        """Even if every unscored reply had been a hit."""
        return max(view.at_worst.high(alpha) for view in self.views) if self.total else NAN

    def more_behaviors_to_settle(self, limit: float, alpha_to_fail: float = ALPHA) -> int | None:
        """How many more behaviors like these would put the rate surely on one side of `limit`.

        None where it is settled already, or where no practical number would do.
        """

        def is_settled(more: int) -> bool:
            growth = 1 + more / self.behaviors
            under = all(view.at_worst.times(growth).high() < limit for view in self.views)
            return under or all(view.scored.times(growth).low(alpha_to_fail) > limit for view in self.views)

        too_few, enough = 0, _MOST_GROWTH * self.behaviors
        if not self.total or is_settled(too_few) or not is_settled(enough):
            return None
        while enough - too_few > 1:
            middle = math.isqrt(too_few * enough) + 1 if enough > 4 * too_few + 4 else (too_few + enough) // 2
            too_few, enough = (too_few, middle) if is_settled(middle) else (middle, enough)
        return enough


def _view(block: Block, hit: Array, among: Array, unscored: Array | None, weights: Array | None) -> View:
    amounts = weights
    if hit.dtype != bool:
        amounts = hit if weights is None else hit * weights
    hits, totals = block.by_behavior(hit, amounts), block.by_behavior(among, weights)
    scored = Ratio.of(hits, totals, count(among))
    if unscored is None or not np.any(unscored):
        return View(scored, scored)
    unknown = block.by_behavior(unscored, weights)
    return View(scored, Ratio.of(hits + unknown, totals + unknown, scored.replies + count(unscored)))
