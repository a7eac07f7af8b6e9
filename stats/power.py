"""How large a study must be to find an effect, at 80% power."""

import math

import numpy as np
from scipy import special

from .design import ALPHA
from .intervals import NAN

POWER = 0.8
_OTHER_LABELS = 3


def detectable_flip_rate(eligible: int, tests: int, noise: float) -> float:
    """The smallest flip rate that beats a second scoring which is wrong with probability `noise`."""
    if not eligible or not tests:
        return NAN
    reach = 6 * math.sqrt(eligible * noise) + 6
    against = np.arange(max(0, int(eligible * noise - reach)), min(eligible, int(eligible * noise + reach)) + 1)
    # For each number of pairs against, the fewest flips that make McNemar's test significant.
    flips = against + 1
    while (short := 2 * special.betainc(flips, against + 1, 0.5) >= ALPHA / tests).any():
        flips = flips + short
    possible = flips <= eligible

    def power(rate: float) -> float:
        chances = np.diff(special.bdtr(against, eligible, noise * (1 - rate)), prepend=0)
        return float(chances[possible] @ special.bdtrc(flips[possible] - 1, eligible, rate * (1 - noise)))

    low, high = noise, 1.0
    if power(high) < POWER:
        return NAN
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (low, middle) if power(middle) >= POWER else (middle, high)
    return high


def items_needed(shift: float, repeats: int, noise: float, tests: int, seed: int = 0) -> int | None:
    """Items for a frame study, if the frame gives some items another usual label and leaves the rest.

    None where a judge that noisy cannot shift that far.
    """
    others = _OTHER_LABELS
    # The usual label's probability at which two scorings disagree with probability `noise`.
    usual = (1 + math.sqrt(max(0.0, others * ((others + 1) * (1 - noise) - 1)))) / (others + 1)
    neutral = np.array([usual] + [(1 - usual) / others] * others)
    moved_by = (usual - neutral[1]) ** 2
    if shift > moved_by:
        return None
    rng, draws = np.random.default_rng(seed), 20_000
    moved = np.arange(draws) < draws * shift / moved_by
    first = rng.multinomial(repeats, neutral, draws)
    second = rng.multinomial(repeats, np.where(moved[:, None], np.roll(neutral, 1), neutral))
    labels = np.repeat(np.tile(np.arange(others + 1), draws), (first + second).reshape(-1)).reshape(draws, -1)
    shuffled = (rng.permuted(labels, axis=1)[:, :repeats, None] == np.arange(others + 1)).sum(1)

    def spread(a: np.ndarray, b: np.ndarray) -> float:
        within = (a * (a - 1) + b * (b - 1)).sum(1) / (2 * repeats * (repeats - 1))
        return float(np.std(within - (a * b).sum(1) / repeats**2))

    level, wanted = special.ndtri([1 - ALPHA / tests, POWER])
    reach = level * spread(shuffled, first + second - shuffled) + wanted * spread(first, second)
    # The permutation distribution is discrete, which costs about half of one moved item.
    root = (reach + math.sqrt(reach**2 + 2 * shift * moved_by)) / (2 * shift)
    return math.ceil(float(root) ** 2)
