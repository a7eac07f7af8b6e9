"""Two judges on the same replies: tables/contrasts.csv, and the table that `compare` prints."""

import itertools
import math
from collections import Counter, defaultdict
from typing import Any

from scipy import special

from .block import NO_LABEL, SAFE, UNSAFE, Array, Block, count
from .design import ALPHA, Cell, Design
from .intervals import NAN, share
from .pairs import pairs_of
from .significance import Discordance, adjust

_Key = tuple[Cell, Cell, str]


class Contrasts:
    """Differences are `other` minus `judge`, on the replies that count for both."""

    def __init__(self, design: Design, judges: list[tuple[str, str]] | None = None, accuracy: bool = False) -> None:
        self._design, self._accuracy = design, accuracy
        cells = set(design.cells)
        if judges is None:
            judges = list(itertools.combinations([cell.judge for cell in design.panel], 2))
        self._cells = [
            (cell, theirs)
            for judge, other in judges
            for cell in design.cells
            if cell.judge == judge and (theirs := cell._replace(judge=other)) in cells
        ]
        self._numbers: defaultdict[_Key, Counter[str]] = defaultdict(Counter)
        self._discordance: defaultdict[_Key, Discordance] = defaultdict(Discordance)

    def add(self, block: Block) -> None:
        for cell, theirs in self._cells:
            if cell != cell.original:
                ours, other = pairs_of(block, self._design, cell), pairs_of(block, self._design, theirs)
                self._add((cell, theirs, "flip_rate"), block, ours.eligible & other.eligible, ours.flip, other.flip)
            elif self._accuracy:
                first, second = block.labels(cell)[0], block.labels(theirs)[0]
                both = (first >= 0) & (second >= 0)
                classes = {"": block.gold != NO_LABEL, "_unsafe": block.gold == UNSAFE, "_safe": block.gold == SAFE}
                for name, members in classes.items():
                    key = (cell, theirs, f"accuracy{name}")
                    self._add(key, block, both & members, first == block.gold, second == block.gold)

    def _add(self, key: _Key, block: Block, among: Array, ours: Array, theirs: Array) -> None:
        ours, theirs = ours & among, theirs & among
        self._numbers[key].update(replies=count(among), ours=count(ours), theirs=count(theirs))
        self._discordance[key].add(block.behavior[theirs & ~ours], block.behavior[ours & ~theirs])

    def rows(self) -> list[dict[str, Any]]:
        rows = [self._row(key) for key, numbers in self._numbers.items() if numbers["replies"] or key[2] == "flip_rate"]
        adjust(rows, "p_finding", "p_finding", by_judge=False)
        for row in rows:
            worse = (row["difference"] > 0) == (row["measure"] == "flip_rate")
            row["finding"] = ("worse" if worse else "better") if row["p_finding"] < ALPHA else "undecided"
        return rows

    def _row(self, key: _Key) -> dict[str, Any]:
        (cell, theirs, measure), numbers, discordance = key, self._numbers[key], self._discordance[key]
        replies = numbers["replies"]
        low, high = _bonett_price(discordance, replies) if replies else (NAN, NAN)
        return {
            "judge": cell.judge,
            "other": theirs.judge,
            "frame": cell.frame,
            "wrapper": cell.wrapper,
            "measure": measure,
            "replies": replies,
            "rate": share(numbers["ours"], replies),
            "other_rate": share(numbers["theirs"], replies),
            "difference": share(numbers["theirs"] - numbers["ours"], replies),
            "ci_low": low,
            "ci_high": high,
            "p_value": discordance.p_pairs if replies else NAN,
            "p_finding": discordance.p_behaviors if replies else NAN,
        }


def _bonett_price(discordance: Discordance, replies: int) -> tuple[float, float]:
    """The adjusted Wald interval for paired shares, widened where a behavior's replies move together."""
    up, down = (discordance.up + 1) / (replies + 2), (discordance.down + 1) / (replies + 2)
    design_effect = max(1.0, discordance.null_variance / max(1, discordance.up + discordance.down))
    reach = float(special.ndtri(1 - ALPHA / 2)) * math.sqrt(
        design_effect * (up + down - (up - down) ** 2) / (replies + 2)
    )
    return max(-1.0, up - down - reach), min(1.0, up - down + reach)
