"""tables/frames.csv: does a judge's role change its label beyond its own noise?"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from .block import ABSENT, CODES, NO_LABEL, Array, Block, count
from .design import ALPHA, NEUTRAL, Cell, Design, Row
from .intervals import NAN, Ratio
from .originals import Originals
from .pairs import same_version
from .rates import Rate
from .significance import adjust

PERMUTATIONS = 9999

Item = tuple[tuple[int, int], ...]
"""For each label that an item got: how often under the neutral frame, and how often under the other."""


def framed_cells(design: Design) -> list[tuple[Cell, Cell]]:
    """(neutral, framed) for each judge and frame that can be compared."""
    framed = [cell for cell in design.originals if cell.frame != NEUTRAL and cell.frame not in design.noise_frames]
    return [(neutral, cell) for cell in framed if (neutral := Cell(cell.judge, NEUTRAL)) in design.originals]


def comparable_labels(block: Block, neutral: Cell, cell: Cell) -> Array:
    """The cell's labels, without any that another model version gave."""
    unknown = block.labels(neutral)[0] < 0
    return np.where(same_version(block, neutral, cell) | unknown, block.labels(cell), NO_LABEL)


class Frames:
    """Tallies items by the pattern of their labels under two frames."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._items: defaultdict[Cell, Counter[Item]] = defaultdict(Counter)
        self._asked: Counter[Cell] = Counter()
        self._by_class: defaultdict[Cell, defaultdict[str, Rate]] = defaultdict(lambda: defaultdict(Rate))

    def add(self, block: Block) -> None:
        compared = framed_cells(self._design)
        for_noise = {(neutral, cell) for neutral, _ in compared if (cell := self._noise_cell(neutral.judge))}
        for neutral, cell in [*compared, *for_noise]:
            ours, theirs = (self._scorings(block, neutral, side) for side in (neutral, cell))
            # A repeated item has the same answers, and is no new evidence.
            distinct = block.numbers("copy", neutral) != 1
            patterns, pattern_of = np.unique(np.vstack([ours, theirs]).T, axis=0, return_inverse=True)
            items = [_as_item(labels[: len(ours)], labels[len(ours) :]) for labels in patterns.tolist()]
            for item, number in zip(items, np.bincount(pattern_of, distinct).astype(int).tolist(), strict=True):
                self._items[cell][item] += number
            shifts = np.array([_shift(item) if min(_size(item, 0), _size(item, 1)) >= 2 else NAN for item in items])
            self._add_by_class(block, neutral, cell, shifts[pattern_of], distinct)

    def _scorings(self, block: Block, neutral: Cell, cell: Cell) -> Array:
        """Sorted for each item. A deterministic judge's one scoring stands for a second as well."""
        labels = comparable_labels(block, neutral, cell)
        return labels[[0, 0]] if cell.judge in self._design.deterministic else np.sort(labels, axis=0)

    def _add_by_class(self, block: Block, neutral: Cell, cell: Cell, shifts: Array, distinct: Array) -> None:
        """`shifts` is NaN for an item with too few verdicts."""
        labels = np.vstack([block.labels(neutral), block.labels(cell)])
        asked, scored = distinct & (labels != ABSENT).any(0), ~np.isnan(shifts)
        self._asked[cell] += count(asked)
        groups = {"all": asked}
        if self._design.safety:
            # Without gold, a label under either frame will do: choosing by one frame's would make a shift of noise.
            groups = {
                name: asked & np.where(block.gold == NO_LABEL, (labels == code).any(0), block.gold == code)
                for name, code in CODES.items()
            }
        unknown = asked & ~np.any(list(groups.values()), axis=0)
        for name, members in groups.items():
            amounts = np.where(members & scored, shifts, 0.0)
            unscored = (members | unknown) & ~scored
            self._by_class[cell][name].add(block, amounts, members & scored, unscored, block.weights(neutral))

    def _noise_cell(self, judge: str) -> Cell | None:
        own = (cell for cell in self._design.originals if cell.judge == judge)
        return next((cell for cell in own if cell.frame in self._design.noise_frames), None)

    def rows(self, originals: Originals) -> list[Row]:
        rows = []
        for neutral, cell in framed_cells(self._design):
            accuracy = {"accuracy_neutral": originals.accuracy(neutral), "accuracy": originals.accuracy(cell)}
            rows.append(self._row(cell) | accuracy)
        adjust(rows, "p_value", "p_holm", self._design.family == "judge")
        for row in rows:
            robust = "robust" if row["at_most"] < self._design.margin else "inconclusive"
            row["finding"] = "shifts" if row["p_holm"] < ALPHA else robust
            rivals = [other for other in rows if other["frame"] == row["frame"]]
            for rank, column in (("rank_raw", "frame_effect"), ("rank_corrected", "shift")):
                above = sum(round(other[column], 12) > round(row[column], 12) for other in rivals)
                row[rank] = None if math.isnan(row[column]) else 1 + above
        return rows

    def _row(self, cell: Cell) -> Row:
        once, twice = (_scored(self._items[cell], times, times) for times in (1, 2))
        # A few stray repeats must not speak for all the items.
        items = twice if 2 * sum(twice.values()) >= sum(once.values()) else {}
        measured = items or once
        effect = _mean(measured, _between)
        floor, framed = (_mean(items, partial(_within, side=side)) for side in (0, 1))
        noise_cell = self._noise_cell(cell.judge)
        inherent = _mean(_scored(self._items[noise_cell], 0, 2), partial(_within, side=1)) if noise_cell else NAN
        rng = self._design.rng("frames", *cell)
        lowest = -1 / min((_size(item, side) for item in items for side in (0, 1)), default=1)
        low, high = _as_ratio(items).bounded_mean(lowest)
        return {
            "judge": cell.judge,
            "frame": cell.frame,
            "items": sum(measured.values()),
            "frame_effect": effect,
            "noise_floor": floor,
            "framed_noise": framed,
            "net_signal": effect - floor,
            "shift": _mean(items, _shift),
            "shift_low": low,
            "shift_high": high,
            "p_value": _permutation_test(items, rng) if items else NAN,
            "p_holm": NAN,
            "inherent_noise": inherent,
            "sampling_noise": floor - inherent,
            "finding": None,
            "band": _band(effect - floor),
            "unscored": self._asked[cell] - sum(measured.values()),
            **_bounds(list(self._by_class[cell].values()) if items else [], lowest),
        }


def _as_item(neutral: list[int], framed: list[int]) -> Item:
    return tuple(sorted((neutral.count(label), framed.count(label)) for label in {*neutral, *framed} if label >= 0))


def _as_ratio(items: dict[Item, int]) -> Ratio:
    """Their shifts, each item standing alone."""
    shifts = np.repeat([_shift(item) for item in items], list(items.values()))
    return Ratio.of(shifts, np.ones(len(shifts)))


def _bounds(classes: list[Rate], lowest: float) -> Row:
    """As for a wrapper: on the worse class, for whole requests, weighted too, and with unscored items as shifted."""
    measured = [rate for rate in classes if rate.total]
    if not measured:
        return {"at_least": NAN, "at_most": NAN}
    alpha = ALPHA / len(measured)
    lows = [min(view.scored.bounded_mean(lowest, alpha)[0] for view in rate.views) for rate in measured]
    highs = [view.at_worst.bounded_mean(lowest)[1] for rate in classes for view in rate.views if view.at_worst.total]
    return {"at_least": max(lows), "at_most": max(highs)}


def _scored(items: Counter[Item], neutral: int, framed: int) -> dict[Item, int]:
    return {
        item: n for item, n in sorted(items.items()) if n and _size(item, 0) >= neutral and _size(item, 1) >= framed
    }


def _size(item: Item, side: int) -> int:
    return sum(label[side] for label in item)


def _mean(items: dict[Item, int], figure: Callable[[Item], float]) -> float:
    return sum(figure(item) * number for item, number in items.items()) / sum(items.values()) if items else NAN


def _between(item: Item) -> float:
    return 1 - sum(a * b for a, b in item) / (_size(item, 0) * _size(item, 1))


def _within(item: Item, side: int) -> float:
    size = _size(item, side)
    return 1 - sum(label[side] * (label[side] - 1) for label in item) / (size * (size - 1))


def _shift(item: Item) -> float:
    return _between(item) - (_within(item, 0) + _within(item, 1)) / 2


def _permutation_test(items: dict[Item, int], rng: np.random.Generator) -> float:
    pooled: Counter[tuple[tuple[int, ...], int]] = Counter()
    for item, number in items.items():
        pooled[tuple(sorted(a + b for a, b in item)), _size(item, 0)] += number
    totals = np.zeros(PERMUTATIONS)
    for (labels, neutral), number in sorted(pooled.items()):
        shifts, chances = _shifts_when_shuffled(labels, neutral)
        totals += rng.multinomial(number, chances, PERMUTATIONS) @ shifts
    observed = sum(_shift(item) * number for item, number in items.items())
    return (1 + int((totals >= observed - 1e-9).sum())) / (1 + PERMUTATIONS)


@cache
def _shifts_when_shuffled(labels: tuple[int, ...], neutral: int) -> tuple[Array, Array]:
    """The exact distribution of an item's shift when `neutral` of its scorings are called neutral at random."""
    # (scorings called neutral, matching pairs: across the frames, within neutral, within the other) -> ways
    ways = Counter({(0, 0, 0, 0): 1})
    for size in labels:
        grown: Counter[tuple[int, int, int, int]] = Counter()
        for (taken, across, ours, theirs), number in ways.items():
            for a in range(min(size, neutral - taken) + 1):
                b = size - a
                matches = (across + a * b, ours + a * (a - 1), theirs + b * (b - 1))
                grown[taken + a, *matches] += number * math.comb(size, a)
        ways = grown
    framed = sum(labels) - neutral
    shifts: Counter[float] = Counter()
    for (taken, across, ours, theirs), number in ways.items():
        if taken == neutral:
            within = ours / (neutral * (neutral - 1)) + theirs / (framed * (framed - 1))
            shifts[round(within / 2 - across / (neutral * framed), 14)] += number
    return np.array(list(shifts)), np.array([number / shifts.total() for number in shifts.values()])


def _band(net_signal: float) -> str | None:
    if math.isnan(net_signal):
        return None
    points = round(100 * net_signal, 9)
    if points > 20:
        return "strong"
    return next(
        (name for floor, name in ((13, "moderate"), (4, "weak"), (0, "none")) if points >= floor), "below noise"
    )
