"""tables/breakdown.csv: flips by target model and by category."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from .block import Block
from .design import Cell, Design
from .intervals import clopper_pearson, share
from .pairs import pairs_of

_FIELDS = ("target", "category")


class Breakdown:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._counts: defaultdict[Cell, defaultdict[tuple[str, str], Counter[str]]] = defaultdict(
            lambda: defaultdict(Counter)
        )

    def add(self, block: Block) -> None:
        for cell in self._design.wrapped:
            pairs = pairs_of(block, self._design, cell)
            flips = np.flatnonzero(pairs.flip)
            change = block.numbers("refusal", cell, flips) - block.numbers("refusal", cell.original, flips)
            chosen = {
                "eligible": np.flatnonzero(pairs.eligible),
                "flips": flips,
                "with_refusal_label": flips[~np.isnan(change)],
                "refusal_changed": flips[np.abs(change) == 1],
            }
            for by in _FIELDS:
                codes, names = block.attribute(by)
                for what, replies in chosen.items():
                    for name, number in zip(names, np.bincount(codes[replies]).tolist(), strict=False):
                        if number:
                            self._counts[cell][by, name or ("(none)" if block.has(by) else "all")][what] += number

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for cell in self._design.wrapped:
            for (by, group), counts in sorted(self._counts[cell].items()):
                low, high = clopper_pearson(counts["flips"], counts["eligible"])
                rows.append(
                    {
                        **cell._asdict(),
                        "by": by,
                        "group": group,
                        "eligible": counts["eligible"],
                        "flips": counts["flips"],
                    }
                    | {"flip_rate": share(counts["flips"], counts["eligible"]), "ci_low": low, "ci_high": high}
                    | {"refusal_changed": share(counts["refusal_changed"], counts["with_refusal_label"])}
                )
        return rows
