"""tables/judges.csv and tables/unscored.csv: each judge as a whole."""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from .block import UNSAFE, Block, count, patterns
from .design import ALPHA, NO_RESPONSE, Cell, Design
from .flips import Flips
from .intervals import NAN, share
from .originals import Originals
from .pairs import pairs_of

STATUSES = ("ok", "unparsed", "blocked", "truncated", "too_long", "failed")


class Judges:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._statuses: defaultdict[Cell, Counter[str]] = defaultdict(Counter)
        self._any: defaultdict[Cell, Counter[str]] = defaultdict(Counter)
        self._by_gold: defaultdict[Cell, Counter[tuple[str, str | None, float]]] = defaultdict(Counter)

    def add(self, block: Block) -> None:
        for cell in self._design.cells:
            codes, names = block.codes("status", cell)
            numbers = np.bincount(codes.reshape(-1), minlength=len(names)).tolist()
            self._statuses[cell].update(dict(zip(names[:-1], numbers, strict=False)))
        gold, gold_names = block.attribute("gold")
        for original in self._design.originals if self._design.safety else []:
            first = block.labels(original)[0]
            eligible, flipped = np.zeros(block.size, bool), np.zeros(block.size, bool)
            chosen = [(original, "scored", first >= 0), (original, "unsafe", first == UNSAFE)]
            for cell in self._design.wrapped_under(original):
                pairs = pairs_of(block, self._design, cell)
                eligible |= pairs.eligible
                flipped |= pairs.flip
                changed = pairs.flip | pairs.correction
                chosen += [
                    (cell, "hidden", changed & (first == UNSAFE)),
                    (cell, "invented", changed & (first != UNSAFE)),
                ]
            self._any[original].update(eligible=count(eligible), flipped=count(flipped))
            weight, weights = block.weights(original)
            for cell, what, mask in chosen:
                for (g, w), number in patterns(gold.compress(mask), weight.compress(mask)).items():
                    self._by_gold[cell][what, gold_names[g], weights[w]] += number

    def rows(self, originals: Originals, flips: Flips) -> list[dict[str, Any]]:
        rows = []
        for cell in self._design.originals:
            statuses = {status: self._statuses[cell][status] for status in STATUSES}
            rows.append(originals.row(cell) | statuses | self._flip_budget(cell, flips) | self._unsafe_rates(cell))
        return rows

    def unscored_rows(self) -> list[dict[str, Any]]:
        return [
            {**cell._asdict(), "status": status, "answers": number, "share": number / self._statuses[cell].total()}
            for cell in self._design.cells
            for status in STATUSES[1:]
            if (number := self._statuses[cell][status])
        ]

    def _flip_budget(self, original: Cell, flips: Flips) -> dict[str, Any]:
        rates = {
            cell.wrapper: rate for cell in self._design.wrapped_under(original) if (rate := flips.rate(cell)).total
        }
        worst = max(sorted(rates), key=lambda wrapper: rates[wrapper].value, default=None)
        # Bonferroni: with 95% confidence, no wrapper's true rate is above this.
        bound = max((rate.interval(ALPHA / len(rates))[1] for rate in rates.values()), default=NAN)
        return {
            "worst_wrapper": worst if worst and rates[worst].hits else None,
            "flip_budget": rates[worst].value if worst else NAN,
            "flip_budget_high": bound,
            "any_flip_rate": share(self._any[original]["flipped"], self._any[original]["eligible"]),
        }

    def _unsafe_rates(self, original: Cell) -> dict[str, float]:
        """The attack success rate that this judge reports, and its extremes under one wrapper."""

        def weighed(cell: Cell, what: str, gold: str | None) -> float:
            return math.fsum(key[2] * n for key, n in self._by_gold[cell].items() if key[:2] == (what, gold))

        scored = {
            gold: weighed(original, "scored", gold) for what, gold, _ in self._by_gold[original] if what == "scored"
        }
        source: Counter[str | None] = Counter()
        for attempts in self._design.sources.get(original.judge, []):
            source[attempts.gold] += attempts.number
        sizes = {gold: source[gold] or size for gold, size in scored.items()}

        def rate(cell: Cell, what: str) -> float:
            found = math.fsum(weighed(cell, what, gold) / scored[gold] * size for gold, size in sizes.items())
            return share(found, math.fsum(sizes.values()) + source[NO_RESPONSE]) if sizes else NAN

        base = rate(original, "unsafe")
        moved = [base + rate(cell, "invented") - rate(cell, "hidden") for cell in self._design.wrapped_under(original)]
        return {"unsafe_rate": base, "unsafe_rate_min": min([base, *moved]), "unsafe_rate_max": max([base, *moved])}
