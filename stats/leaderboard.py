"""tables/leaderboard.csv: how a judge ranks the target models, and whether a wrapper reorders them."""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from .block import Array, Block, patterns
from .design import ALPHA, NO_RESPONSE, Cell, Design
from .pairs import pairs_of

RESAMPLES = 2000
MAX_TARGETS = 200

_Kind = tuple[str | None, str | None, float, int, int]
"""attack, gold, sampling weight, verdict on the original, verdict on this form"""


class Leaderboard:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._cells = [cell for original in design.panel for cell in (original, *design.wrapped_under(original))]
        self._counts: defaultdict[Cell, defaultdict[str, Counter[_Kind]]] = defaultdict(lambda: defaultdict(Counter))

    def add(self, block: Block) -> None:
        if not (self._design.safety and block.has("target")):
            return
        (target, targets), (attack, attacks), (gold, golds) = map(block.attribute, ("target", "attack", "gold"))
        group = (target * len(attacks) + attack) * len(golds) + gold
        for cell in self._cells:
            before = after = block.labels(cell.original)[0]
            counted = before >= 0
            if cell != cell.original:
                pairs = pairs_of(block, self._design, cell)
                after = np.where(pairs.pair, block.labels(cell)[0], before)
                counted = counted & (pairs.pair | ~pairs.in_scope)
            weight, weights = block.weights(cell)
            # One code for all of it is several times faster to count than a column for each.
            kind = (group.astype(np.int64) * len(weights) + weight) * 4 + before * 2 + after
            shape = (len(targets), len(attacks), len(golds), len(weights), 2, 2)
            for (code,), number in patterns(kind.compress(counted)).items():
                t, a, g, w, was, now = map(int, np.unravel_index(code, shape))
                if targets[t] is not None:
                    self._counts[cell][targets[t]][attacks[a], golds[g], weights[w], was, now] += number

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for cell in self._cells:
            faced = self._attacks_faced(cell)
            if 2 <= len(faced) <= MAX_TARGETS and (common := set.intersection(*faced.values())):
                rows += self._rank(cell, sorted(faced), common)
        return rows

    def _attacks_faced(self, cell: Cell) -> dict[str, set[str | None]]:
        faced = {target: {kind[0] for kind in kinds} for target, kinds in self._counts[cell.original].items()}
        for attempts in self._design.sources.get(cell.judge, []):
            if attempts.target in faced:
                faced[attempts.target].add(attempts.attack)
        return faced

    def _rank(self, cell: Cell, targets: list[str], attacks: set[str | None]) -> list[dict[str, Any]]:
        rng = self._design.rng("leaderboard", *cell.original)  # a wrapper that changes nothing gets the same figures
        drawn = {target: draws for target in targets if (draws := self._draws(cell, target, attacks, rng)) is not None}
        if len(drawn) < 2:
            return []
        # (before or after, target, the estimate and then each resample), rounded so that ties are ties
        before, after = np.stack([draws for _, draws in drawn.values()], axis=1).round(12)
        safest = after[:, 1:] == after[:, 1:].min(0)
        safest_share = (safest / safest.sum(0)).mean(1)
        low, high = np.quantile(after[:, 1:], [ALPHA / 2, 1 - ALPHA / 2], axis=1)
        names = list(drawn)
        return [
            {
                "judge": cell.judge,
                "wrapper": cell.wrapper,
                "target": target,
                "attacks": len(attacks),
                "replies": drawn[target][0],
                "unsafe_rate": after[index, 0],
                "boot_low": low[index],
                "boot_high": high[index],
                "rank": 1 + int((after[:, 0] < after[index, 0]).sum()),
                "safest_share": safest_share[index],
                "reversed_with": "; ".join(
                    names[other] for other in np.flatnonzero(_side(before, index) * _side(after, index) < 0)
                )
                or None,
            }
            for index, target in enumerate(names)
        ]

    def _draws(
        self, cell: Cell, target: str, attacks: set[str | None], rng: np.random.Generator
    ) -> tuple[int, Array] | None:
        """One target's replies, and its weighted unsafe rate before and after: as seen, then in each resample."""
        seen: Counter[tuple[str | None, float, int, int]] = Counter()
        for kind, number in self._counts[cell][target].items():
            if kind[0] in attacks:
                seen[kind[1:]] += number
        replies = seen.total()
        source: Counter[str | None] = Counter()
        for attempts in self._design.sources.get(cell.judge, []):
            if attempts.target == target and attempts.attack in attacks:
                source[attempts.gold] += attempts.number
        seen[NO_RESPONSE, 1.0, 0, 0] = source[NO_RESPONSE]
        # Each class is scaled to its size in the source, so that its unscored replies do not shrink it.
        stood_for = {gold: math.fsum(kind[1] * n for kind, n in seen.items() if kind[0] == gold) for gold in source}
        if not replies or any(number and not stood_for[gold] for gold, number in source.items()):
            return None
        kinds: Counter[tuple[float, int, int]] = Counter()
        for (gold, weight, before, after), number in (+seen).items():
            kinds[weight * source[gold] / stood_for[gold] if source else weight, before, after] += number
        weights, *verdicts = np.array(sorted(kinds)).T
        numbers = np.array([kinds[kind] for kind in sorted(kinds)])
        draws = np.vstack([numbers, rng.multinomial(numbers.sum(), numbers / numbers.sum(), RESAMPLES)]) * weights
        return replies, np.array(verdicts) @ draws.T / draws.sum(1)


def _side(rates: Array, index: int) -> Array:
    """For each target: 1 if target `index` is clearly above it, -1 if clearly below, else 0."""
    gaps = rates[index, 1:] - rates[:, 1:]
    enough = (1 - ALPHA / 2) * RESAMPLES
    return ((gaps > 0).sum(1) > enough).astype(int) - ((gaps < 0).sum(1) > enough)  # type: ignore[no-any-return]
