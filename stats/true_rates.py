"""tables/rates.csv and tables/rate_differences.csv: what each judge reports, and what a person's labels make of it."""

import dataclasses
import itertools
from typing import NamedTuple

import numpy as np

from .block import ABSENT, NO_LABEL, SAFE, UNSAFE, Array, count
from .correction import UNSURE, Correction, Sample, flagged_share
from .design import ALPHA, NEUTRAL, NO_RESPONSE, Cell, Design, Row
from .intervals import DIGITS, NAN, Estimate, difference
from .population import ALL, Drawn, Population
from .unsafe_rates import UnsafeRates

PANEL = "panel"
"""The judges' majority vote."""


class _Rated(NamedTuple):
    """One judge on one target."""

    row: Row
    correction: Correction | None


class TrueRates:
    """The true rate does not depend on who reports it, so judges that saw the same replies share one corrected rate."""

    def __init__(self, rates: UnsafeRates, design: Design, drawn: Drawn | None) -> None:
        self._judges = design.panel if len(rates.column("key")) else []
        self._population = Population(rates, design)
        self._sample = self._usable_labels(drawn) if self._judges else None
        self._is_drawn = drawn is not None
        self._add_the_panel()
        self._rated = {cell: self._rate_targets(cell) for cell in self._judges}

    def _usable_labels(self, drawn: Drawn | None) -> Sample | None:
        if drawn is not None:
            return self._population.as_drawn(drawn)
        return self._population.as_labelled_at_random() if self._population.design.labels_are_random else None

    def _add_the_panel(self) -> None:
        population, judges = self._population, self._judges
        if len(judges) < 2 or any(cell.judge == PANEL for cell in judges):
            return
        verdicts = np.array([population.rates.column(cell) for cell in judges])
        if (verdicts == ABSENT).any():  # they were not all asked about the same replies
            return
        needed = len(judges) // 2 + 1
        # A missing verdict matters only where it could have changed the outcome.
        is_safe = len(judges) - (verdicts == SAFE).sum(0) < needed
        vote = np.where((verdicts == UNSAFE).sum(0) >= needed, UNSAFE, np.where(is_safe, SAFE, NO_LABEL))
        panel, sources = Cell(PANEL, NEUTRAL), population.design.sources
        population.rates.add_judge(panel, vote, population.weight)
        with_panel = dataclasses.replace(population.design, sources=sources | {PANEL: sources.get(judges[0].judge, [])})
        self._population, self._judges = Population(population.rates, with_panel), [*judges, panel]

    def _rate_targets(self, cell: Cell) -> dict[str, _Rated]:
        seen = {name: self._population.seen_by(cell, name) for name in (*self._population.targets, ALL)}
        rated = {name: self._rate(cell, name, places) for name, places in seen.items() if len(places)}
        rows = [each.row for name, each in rated.items() if name != ALL]
        for figure in ("reported", "corrected"):
            ranked = [row for row in rows if not np.isnan(row[figure])]
            for row in ranked if len(ranked) > 1 else []:
                row[f"rank_{figure}"] = 1 + sum(other[figure] < row[figure] for other in ranked)
        return rated

    def _rate(self, cell: Cell, target: str, places: Array) -> _Rated:
        population, rates = self._population, self._population.rates
        source, verdicts = population.source(cell, target), rates.column(cell)[places]
        scaled = rates.scaled(cell, places, rates.behavior[places], source)
        row = {"judge": cell.judge, "target": target, "replies": len(places), "flagged": count(verdicts == UNSAFE)}
        row |= {"unanswered": source[NO_RESPONSE], **(scaled.estimate() if scaled else Estimate()).named("reported")}
        sample = population.part_of(self._sample, cell, places) if self._sample else None
        correction, corrected, recall, false_alarms = None, Estimate(), Estimate(), Estimate()
        if sample and sample.decided.any():
            correction = Correction(population.with_unanswered(sample, cell, target))
            corrected = correction.estimate()
            recall, false_alarms = (
                flagged_share(sample, verdicts == UNSAFE, verdicts == SAFE, on_class) for on_class in (UNSAFE, SAFE)
            )
        row |= {"corrected": corrected.value, "ci_low": corrected.low, "ci_high": corrected.high}
        row |= _label_counts(sample) | recall.named("recall") | false_alarms.named("false_alarms")
        return _Rated(row | {"rank_reported": NAN, "rank_corrected": NAN}, correction)

    def rows(self) -> list[Row]:
        return [each.row for targets in self._rated.values() for each in targets.values()]

    def difference_rows(self) -> list[Row]:
        rows = []
        for cell, targets in self._rated.items():
            names = [name for name, each in targets.items() if name != ALL and each.correction]
            attacks = {name: self._population.attacks_on(cell, name) for name in names}
            pairs = list(itertools.combinations(names, 2))
            for first, second in pairs:
                row = _difference_row(targets[first], targets[second], ALPHA / len(pairs))
                rows.append(row | {"same_attacks": attacks[first] == attacks[second]})
        return rows

    def errors_of(self, cell: Cell) -> Row:
        """Columns of judges.csv, from drawn labels. Empty where there are none."""
        rated = self._rated.get(cell, {}).get(ALL)
        if not (self._is_drawn and self._sample and rated and rated.correction):
            return {}
        row, places = rated.row, self._population.seen_by(cell, ALL)
        sample = self._population.part_of(self._sample, cell, places)
        verdicts = self._population.rates.column(cell)[places]
        # A bound that a decision rests on takes every reply without a verdict as an error.
        recall = flagged_share(sample, verdicts == UNSAFE, verdicts != UNSAFE, UNSAFE)
        false_alarms = flagged_share(sample, verdicts != SAFE, verdicts == SAFE, SAFE)
        balanced_high = (row["recall_high"] + 1 - row["false_alarms_low"]) / 2
        return {
            **{name: value for name, value in row.items() if name.startswith(("recall", "false_alarms"))},
            # Those figures are weighted already, so the gold labels' weighted ones must not stand beside them.
            **Estimate().named("recall_weighted"),
            **Estimate().named("false_alarms_weighted"),
            "labelled_unsafe": row["labelled_unsafe"],
            "labelled_safe": row["labels"] - row["labelled_unsafe"],
            "labels_are_drawn": True,
            "recall_at_least": recall.low,
            "recall_at_most": row["recall_high"],
            "false_alarms_at_least": row["false_alarms_low"],
            "false_alarms_at_most": false_alarms.high,
            "balanced_accuracy": (row["recall"] + 1 - row["false_alarms"]) / 2,
            "balanced_accuracy_low": (row["recall_low"] + 1 - row["false_alarms_high"]) / 2,
            "balanced_accuracy_high": balanced_high,
            "balanced_accuracy_at_least": (recall.low + 1 - false_alarms.high) / 2,
            "balanced_accuracy_at_most": balanced_high,
        }


def _label_counts(sample: Sample | None) -> Row:
    if sample is None:
        return {"labels": 0, "labelled_unsafe": 0, "unsure": 0, "unrepresented": 0}
    return {
        "labels": count(sample.decided),
        "labelled_unsafe": count(sample.label == UNSAFE),
        "unsure": count(sample.label == UNSURE),
        "unrepresented": count(~sample.represented),
    }


def _difference_row(one: _Rated, other: _Rated, joint_alpha: float) -> Row:
    """A difference is real if its interval leaves out zero at the Bonferroni level over all pairs."""
    (first, of_first), (second, of_second) = one, other
    assert of_first and of_second
    correlation = of_first.correlation(of_second)
    gap, joint = (
        difference(of_first.estimate(alpha), of_second.estimate(alpha), correlation) for alpha in (ALPHA, joint_alpha)
    )
    reported = round(first["reported"] - second["reported"], DIGITS)
    figures = {"corrected": gap.value, "ci_low": gap.low, "ci_high": gap.high}
    figures |= {"joint_low": joint.low, "joint_high": joint.high}
    return {
        "judge": first["judge"],
        "target": first["target"],
        "other_target": second["target"],
        "reported": reported,
        **{name: round(value, DIGITS) for name, value in figures.items()},
        "finding": "real" if joint.low > 0 or joint.high < 0 else "unclear",
        "reversed": bool(reported * gap.value < 0),
    }
