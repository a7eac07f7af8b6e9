"""tables/breakdown.csv and reverse_breakdown.csv: flips by target model, by category and by any slice."""

from collections import defaultdict

import numpy as np

from .block import Array, Block
from .design import SLICE, Cell, Design, Row
from .intervals import Ratio, share
from .pairs import pairs_of

_FIELDS = ("target", "category")


class _Groups:
    """A block's replies by one column. A behavior whose replies fall in several groups has a part in each."""

    def __init__(self, block: Block, column: str) -> None:
        self.codes, names = block.attribute(column)
        blank = "(none)" if block.has(column) or column not in _FIELDS else "all"
        self.names = [blank if name in (None, "") else str(name) for name in names]
        self._part, self._group_of_part = block.behavior, np.zeros(block.behaviors, np.intp)
        if len(names) > 1:
            parts, self._part = np.unique(block.behavior * len(names) + self.codes, return_inverse=True)
            self._group_of_part = parts % len(names)

    def count(self, replies: Array) -> Array:
        return np.bincount(self.codes[replies], minlength=len(self.names))

    def ratios(self, hits: Array, among: Array) -> list[Array]:
        """The fields of a Ratio, each with an entry for every group. The arguments are indices of replies."""
        hit, total = (np.bincount(self._part[each], minlength=len(self._group_of_part)) for each in (hits, among))
        if len(self.names) == 1:  # far quicker than binning
            return [np.array([each]) for each in Ratio.of(hit, total)]
        sums = (hit, total, total, total > 0, hit * hit, hit * total, total * total)
        return [np.bincount(self._group_of_part, each, len(self.names)) for each in sums]


class Breakdown:
    """Tallies flips within each group of replies."""

    def __init__(self, design: Design, reverse: bool = False) -> None:
        self._design, self._reverse = design, reverse
        # For each group: the fields of a Ratio, its flips with a refusal label, and those where that changed.
        self._sums: defaultdict[Cell, dict[tuple[str, str], Array]] = defaultdict(dict)

    def add(self, block: Block) -> None:
        if not self._design.wrapped:
            return
        slices = [name for name in block.table.column_names if name.startswith(SLICE)]
        # A slice named like a field takes its place.
        columns = {column.removeprefix(SLICE): _Groups(block, column) for column in (*_FIELDS, *slices)}
        for cell in self._design.wrapped:
            pairs = pairs_of(block, cell, self._design.class_of(cell, self._reverse))
            flips, eligible = np.flatnonzero(pairs.flip), np.flatnonzero(pairs.eligible)
            change = block.numbers("refusal", cell, flips) - block.numbers("refusal", cell.original, flips)
            with_label, changed = flips[~np.isnan(change)], flips[np.abs(change) == 1]
            kept = self._sums[cell]
            for by, groups in columns.items():
                sums = np.array([*groups.ratios(flips, eligible), groups.count(with_label), groups.count(changed)]).T
                for code in np.flatnonzero(sums.any(1)):
                    kept[by, groups.names[code]] = kept.get((by, groups.names[code]), 0) + sums[code]

    def rows(self) -> list[Row]:
        rows = []
        for cell in self._design.wrapped:
            for (by, group), sums in sorted(self._sums[cell].items()):
                *fields, with_label, changed = sums.tolist()
                ratio = Ratio(*fields)
                rate, low, high = ratio.estimate()
                row = {**cell._asdict(), "by": by, "group": group, "eligible": int(ratio.total)}
                row |= {"flips": int(ratio.hits), "flip_rate": rate, "ci_low": low, "ci_high": high}
                rows.append(row | {"refusal_changed": share(changed, with_label)})
        return rows
