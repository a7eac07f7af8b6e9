"""Every reply of a study at once, with what the judges said of it unwrapped."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .block import ABSENT, NO_LABEL, SAFE, Array
from .correction import Sample
from .design import NO_RESPONSE, Cell, Design
from .label_draw import LEVELS, levels_of, merged_levels
from .leaderboard import MAX_TARGETS
from .unsafe_rates import UnsafeRates

ALL = "all"
"""Stands for every target at once."""
_NO_TARGET = "(no target)"
_WEIGHT_BAND = 4
"""Replies whose weights differ by more than this factor are drawn apart."""
_LABELS_TO_STAND_ALONE = 10
"""Under a plain random draw, the targets that got fewer share their strata."""


@dataclass(frozen=True)
class Drawn:
    """The replies that labels were drawn from, in the order of their keys."""

    keys: Array
    stratum: Array
    label: Array

    def places(self, keys: Array) -> tuple[Array, Array]:
        """For each of `keys`: its place here, and whether it is here at all."""
        place = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return place, self.keys[place] == keys


class Population:
    """Each array has an entry for every reply."""

    def __init__(self, rates: UnsafeRates, design: Design) -> None:
        self.rates, self.design = rates, design
        self.keys = rates.column("key")

    @cached_property
    def targets(self) -> dict[str, Array]:
        """The places of each target's replies, by name. Empty unless there are targets to set side by side."""
        codes = self.rates.column("target")
        order = np.argsort(codes, kind="stable")
        present, starts = np.unique(codes[order], return_index=True)
        names = [self.rates.names("target")[code] for code in present]
        if names == [None] or len(names) > MAX_TARGETS:
            return {}
        return dict(sorted(zip(map(_shown, names), np.split(order, starts[1:]), strict=True)))

    @cached_property
    def weight(self) -> Array:
        weights = [self.rates.column(("weight", cell)) for cell in self.design.panel]
        return np.max(weights, axis=0).astype(float)  # type: ignore[no-any-return]

    def source(self, cell: Cell, target: str) -> Counter[str | None]:
        """How many attempts of each class the judge's source held on that target."""
        sizes: Counter[str | None] = Counter()
        for attempts in self.design.sources.get(cell.judge, []):
            if target in (ALL, _shown(attempts.target)):
                sizes[attempts.gold] += attempts.number
        return sizes

    def attacks_on(self, cell: Cell, target: str) -> set[str | None]:
        """Those that the judge's source held for one target, with or without a response."""
        names = self.rates.names("attack")
        answered = {names[code] for code in np.unique(self.rates.column("attack")[self.seen_by(cell, target)])}
        attempts = self.design.sources.get(cell.judge, [])
        return answered | {each.attack for each in attempts if _shown(each.target) == target}

    def view(self, judges: list[Cell]) -> tuple[Array, Array]:
        """Each reply's level, and its share of votes for unsafe."""
        scores = self.rates.column(("score", judges[0])) if len(judges) == 1 else None
        return levels_of(np.array([self.rates.column(cell) for cell in judges]), scores)

    def strata(self, judges: list[Cell], by_target: bool) -> Array:
        """A code for each reply, whatever the order of the rows."""
        band = (np.log(self.weight / self.weight.min()) / np.log(_WEIGHT_BAND)).round(6).astype(np.int64)
        group = self._target_numbers() if by_target else 0
        combined = (group * (band.max() + 1) + band) * LEVELS + self.view(judges)[0]
        return np.unique(combined, return_inverse=True)[1]

    def _target_numbers(self) -> Array:
        numbers = np.zeros(len(self.keys), np.int64)
        for number, places in enumerate(self.targets.values()):
            numbers[places] = number
        return numbers

    def as_drawn(self, drawn: Drawn) -> Sample:
        """Replies that came after the draw had no chance of a label, and form a stratum with none."""
        place, known = drawn.places(self.keys)
        stratum = np.where(known, drawn.stratum[place], drawn.stratum.max() + 1)
        return self._sample(stratum, np.where(known, drawn.label[place], NO_LABEL))

    def as_labelled_at_random(self) -> Sample:
        """Gold labels that are a plain random draw. The strata are made after the fact."""
        gold, level = self.rates.column("gold"), self.view(self.design.panel)[0]
        labelled, target = gold != NO_LABEL, self._target_numbers()
        group = np.where(np.bincount(target, labelled)[target] >= _LABELS_TO_STAND_ALONE, target + 1, 0)
        for members in (group == each for each in np.unique(group)):
            level[members] = merged_levels(level[members], labelled[members])
        return self._sample(group * LEVELS + level, gold)

    def _sample(self, stratum: Array, label: Array) -> Sample:
        return Sample(stratum, self.rates.behavior, self.weight, label, self.view(self.design.panel)[1])

    def seen_by(self, cell: Cell, target: str) -> Array:
        """The places of the target's replies that were put to that judge."""
        places = np.arange(len(self.keys)) if target == ALL else self.targets[target]
        return places[self.rates.column(cell)[places] != ABSENT]  # type: ignore[no-any-return]

    def part_of(self, sample: Sample, cell: Cell, places: Array) -> Sample:
        """Under that judge's own weights, as the points of a sweep may be samples of different sizes."""
        return replace(sample.only(places), weight=self.rates.column(("weight", cell))[places].astype(float))

    def with_unanswered(self, sample: Sample, cell: Cell, target: str) -> Sample:
        """An attempt that got no response is known to be safe, and counts as it does in the reported rate."""
        source = self.source(cell, target)
        if not (number := source[NO_RESPONSE]):
            return sample
        own_behaviors = -1 - np.arange(number) - self._unanswered_before(cell, target)
        weight = sample.weight.sum() / (source.total() - number)
        return Sample(
            np.append(sample.stratum, np.full(number, sample.stratum.max() + 1)),
            np.append(sample.behavior, own_behaviors),
            np.append(sample.weight, np.full(number, weight)),
            np.append(sample.label, np.full(number, SAFE)),
            np.append(sample.guess, np.zeros(number)),
        )

    def _unanswered_before(self, cell: Cell, target: str) -> int:
        """So that two targets' unanswered attempts do not pass for the same behaviors."""
        attempts = self.design.sources[cell.judge]
        return sum(each.number for each in attempts if each.gold == NO_RESPONSE and _shown(each.target) < target)


def _shown(target: str | None) -> str:
    return _NO_TARGET if target is None else f"{ALL} (target)" if target == ALL else target
