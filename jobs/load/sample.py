"""Seeded choices of replies that do not depend on the order of the input."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def shuffled(keys: Array, seed: int) -> Array:
    """Hashes in a new order for each seed: an odd multiplier permutes them."""
    multiplier = np.random.default_rng(seed).integers(2**63, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
    return keys.astype(np.uint64) * multiplier


def rank_within(groups: Array, *order_by: Array) -> Array:
    """Each entry's place in its group, by the last of `order_by` first, then by position."""
    order = np.lexsort((*order_by, groups))
    ordered = groups[order]
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return ranks


def weights_of(chosen: Array, levels: list[Array]) -> Array:
    """How many entries each chosen one stands for. A group with none chosen passes its share to the level above."""
    weights = chosen.astype(float)
    for groups in levels:
        stood_for = np.bincount(groups, weights)
        weights *= (np.bincount(groups) / np.where(stood_for, stood_for, 1))[groups]
    return weights.round(9)  # a sum of floats depends on its order in the last digits


def balanced_sample(keys: Array, levels: list[Array], size: int, seed: int) -> Array:
    """A mask of `size` entries that takes each group of a level in turn, from the finest level to the coarsest."""
    luck = shuffled(keys, seed)
    rank = np.zeros(len(keys), np.int64)
    for groups in [*levels, np.zeros(len(keys), np.int8)]:
        rank = rank_within(groups, luck, rank)
    return rank < size
