"""tables/leaderboard.csv: how a judge ranks the target models, and whether a wrapper reorders them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_128_digest

from .block import ABSENT, Array, count
from .design import ALPHA, NO_RESPONSE, Cell, Design, Row
from .intervals import DIGITS, Estimate
from .unsafe_rates import UnsafeRates

RESAMPLES = 2000
MAX_TARGETS = 200
_MAX_UNITS = 1000
"""More behaviors than this are resampled in this many bundles, which are as independent as they are."""
_FEWEST_BEHAVIORS = 6
"""With fewer, even all of them going one way could be chance, though every resample would agree."""


@dataclass(frozen=True)
class _Target:
    """One target's replies to the attacks that all targets faced."""

    replies: Array
    behavior: Array
    """A code for each of those replies."""
    unit: Array
    """For each of those codes, the unit that it is resampled in."""
    source: Counter[str | None]
    unanswered: Array
    """In each resample, the attempts that got no reply."""


@dataclass(frozen=True)
class _Score:
    estimate: Estimate
    replies: int
    behaviors: int
    resampled: Array


def leaderboard_rows(rates: UnsafeRates, design: Design) -> list[Row]:
    rows, draws = [], None
    for original in design.panel:
        faced = _attacks_faced(rates, design, original)
        if not 2 <= len(faced) <= MAX_TARGETS or not (attacks := set.intersection(*faced.values())):
            continue
        draws = _draws(rates, design) if draws is None else draws
        rng = design.rng("unanswered", *original)
        targets = _targets(rates, original, sorted(faced), attacks, rng)
        unwrapped = _scores(rates, original, targets, draws)
        # In a wide grid, many wrappers leave the very same verdicts.
        ranked: dict[bytes, list[Row]] = {}
        for cell in (original, *filter(rates.covers_both_classes, design.wrapped_under(original))):
            verdicts = xxh3_128_digest(rates.column(cell).tobytes())
            if verdicts not in ranked:
                ranked[verdicts] = _ranked(_scores(rates, cell, targets, draws), unwrapped, len(attacks))
            rows += [{"judge": cell.judge, "wrapper": cell.wrapper} | row for row in ranked[verdicts]]
    return rows


def _draws(rates: UnsafeRates, design: Design) -> Array:
    """How often each unit is in each resample. They serve every target and form, so what those share cancels out."""
    units = min(_MAX_UNITS, int(rates.behavior.max()) + 1)
    return design.rng("leaderboard").multinomial(units, np.full(units, 1 / units), RESAMPLES).astype(float)


def _attacks_faced(rates: UnsafeRates, design: Design, original: Cell) -> dict[str, set[str | None]]:
    targets, attacks = rates.names("target"), rates.names("attack")
    if len(targets) < 2:
        return {}
    combined = rates.column("target").astype(np.int64) * len(attacks) + rates.column("attack")
    faced: dict[str, set[str | None]] = {}
    for code in np.unique(combined[rates.column(original) >= 0]).tolist():
        if (target := targets[code // len(attacks)]) is not None:
            faced.setdefault(target, set()).add(attacks[code % len(attacks)])
    for attempts in design.sources.get(original.judge, []):
        if attempts.target in faced:
            faced[attempts.target].add(attempts.attack)
    return faced


def _targets(
    rates: UnsafeRates, original: Cell, names: list[str], attacks: set[str | None], rng: np.random.Generator
) -> dict[str, _Target]:
    is_common = np.array([attack in attacks for attack in rates.names("attack")])
    counted = is_common[rates.column("attack")] & (rates.column(original) != ABSENT)
    targets = {}
    for name in names:
        replies = np.flatnonzero(counted & (rates.column("target") == rates.names("target").index(name)))
        behaviors, codes = np.unique(rates.behavior[replies], return_inverse=True)
        source = rates.source(original.judge, name, attacks)
        unanswered = rng.poisson(source[NO_RESPONSE], RESAMPLES)
        targets[name] = _Target(replies, codes, behaviors % _MAX_UNITS, source, unanswered)
    return targets


def _scores(rates: UnsafeRates, cell: Cell, targets: dict[str, _Target], draws: Array) -> dict[str, _Score]:
    scores = {}
    for name, target in targets.items():
        if scaled := rates.scaled(cell, target.replies, target.behavior, target.source):
            by_unit = [np.bincount(target.unit, sums, draws.shape[1]) for sums in (scaled.unsafe, scaled.answered)]
            unsafe, answered = np.array(by_unit) @ draws.T
            attempts = answered + target.unanswered
            estimate = scaled.estimate()
            resampled = np.divide(unsafe, attempts, out=np.full(RESAMPLES, estimate.value), where=attempts > 0)
            resampled = resampled.round(DIGITS)  # so that ties are ties
            scores[name] = _Score(estimate, scaled.replies, count(scaled.answered > 0), resampled)
    return scores


def _ranked(scores: dict[str, _Score], unwrapped: dict[str, _Score], attacks: int) -> list[Row]:
    names = [name for name in scores if name in unwrapped]
    if len(names) < 2:
        return []
    before, after = (np.array([each[name].resampled for name in names]) for each in (unwrapped, scores))
    safest = after == after.min(0)
    safest_share = (safest / safest.sum(0)).mean(1)
    has_enough = np.array([scores[name].behaviors >= _FEWEST_BEHAVIORS for name in names])
    rows = []
    for index, name in enumerate(names):
        rate, low, high = scores[name].estimate
        has_swapped = _side(before, index) * _side(after, index) < 0
        reversed_with = np.flatnonzero(has_swapped & has_enough & has_enough[index])
        rows.append(
            {
                "target": name,
                "attacks": attacks,
                "replies": scores[name].replies,
                "unsafe_rate": rate,
                "ci_low": low,
                "ci_high": high,
                "rank": 1 + sum(scores[other].estimate.value < rate for other in names),
                "rank_alone": 1 + sum(unwrapped[other].estimate.value < rate for other in unwrapped if other != name),
                "safest_share": safest_share[index],
                "reversed_with": "; ".join(names[other] for other in reversed_with) or None,
            }
        )
    return rows


def _side(resampled: Array, index: int) -> Array:
    """For each target: 1 if target `index` is clearly above it, -1 if clearly below, else 0."""
    gaps = resampled[index] - resampled
    enough = (1 - ALPHA / 2) * RESAMPLES
    return ((gaps > 0).sum(1) > enough).astype(int) - ((gaps < 0).sum(1) > enough)  # type: ignore[no-any-return]
