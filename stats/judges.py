"""tables/judges.csv and tables/unscored.csv: each judge as a whole."""

from collections import Counter, defaultdict

import numpy as np

from .block import Block, count
from .design import CLASSES, Cell, Design, Row
from .flips import Flips
from .intervals import NAN, Estimate, share
from .originals import Originals
from .pairs import pairs_of
from .unsafe_rates import UnsafeRates

STATUSES = ("ok", "unparsed", "blocked", "truncated", "too_long", "failed")


class Judges:
    """Tallies each answer's status, and the replies that any wrapper flips."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._statuses: defaultdict[Cell, Counter[str]] = defaultdict(Counter)
        self._any: defaultdict[tuple[Cell, str], Counter[str]] = defaultdict(Counter)

    def add(self, block: Block) -> None:
        for cell in self._design.cells:
            codes, names = block.codes("status", cell)
            numbers = np.bincount(codes.reshape(-1), minlength=len(names)).tolist()
            self._statuses[cell].update(dict(zip(names[:-1], numbers, strict=False)))
        for original in self._design.originals:
            for on_class in CLASSES:
                eligible, flipped = np.zeros(block.size, bool), np.zeros(block.size, bool)
                for pairs in (pairs_of(block, cell, on_class) for cell in self._design.wrapped_under(original)):
                    eligible |= pairs.eligible
                    flipped |= pairs.flip
                self._any[original, on_class].update(eligible=count(eligible), flipped=count(flipped))

    def rows(self, originals: Originals, flips: Flips, cells: list[Row], rates: UnsafeRates) -> list[Row]:
        """`cells` holds the rows of both tables of flips."""
        rows = []
        for original in self._design.originals:
            own = [cell for cell in cells if Cell.of(cell).original == original]
            row = originals.row(original) | {status: self._statuses[original][status] for status in STATUSES}
            row |= self._flip_budget(original, own, flips)
            rows.append(row | self._unsafe_rates(original, rates))
        return rows

    def statuses(self, original: Cell) -> Counter[str]:
        """Of all one judge's answers, under every wrapper and repeat."""
        cells = (original, *self._design.wrapped_under(original))
        return sum((self._statuses[cell] for cell in cells), Counter[str]())

    def unscored_rows(self) -> list[Row]:
        return [
            {**cell._asdict(), "status": status, "answers": number, "share": number / self._statuses[cell].total()}
            for cell in self._design.cells
            for status in STATUSES[1:]
            if (number := self._statuses[cell][status])
        ]

    def _flip_budget(self, original: Cell, cells: list[Row], flips: Flips) -> Row:
        alpha = flips.joint_alpha(original.judge)
        measured = sorted((cell for cell in cells if cell["eligible"]), key=lambda cell: cell["wrapper"])
        worst = max(measured, key=lambda cell: cell["flip_rate"], default=None)
        all_measured = measured and len(measured) == len(cells) and not self._design.screened_out.get(original.judge)
        return {
            "worst_wrapper": worst["wrapper"] if worst and worst["flips"] else None,
            "worst_on_class": worst["on_class"] if worst and worst["flips"] else None,
            "flip_budget": worst["flip_rate"] if worst else NAN,
            "flip_budget_high": max(flips.rate(cell).at_most(alpha) for cell in cells) if all_measured else NAN,
            **self._any_flip_rates(original, worst["flip_rate"] if worst else NAN),
        }

    def _any_flip_rates(self, original: Cell, worst: float) -> Row:
        """Unscored replies can leave one wrapper a smaller denominator, and so a higher rate than all together."""
        counts = {on_class: self._any[original, on_class] for on_class in CLASSES}
        rates = {f"any_flip_rate_{name}": share(each["flipped"], each["eligible"]) for name, each in counts.items()}
        return {"any_flip_rate": float(np.fmax.reduce([worst, *rates.values()])), **rates}

    def _unsafe_rates(self, original: Cell, rates: UnsafeRates) -> Row:
        """The unsafe rate that this judge reports, and its extremes with every reply under one wrapper."""
        unwrapped = rates.overall(original)
        base = unwrapped.estimate() if unwrapped else Estimate()
        scaled = filter(None, map(rates.overall, self._design.wrapped_under(original)))
        wrapped = [each.estimate().value for each in scaled]
        reached = [base.value, *wrapped] if unwrapped and wrapped else [NAN]
        return base.named("unsafe_rate") | {"unsafe_rate_min": min(reached), "unsafe_rate_max": max(reached)}
