"""tables/strata.csv and tables/axes.csv: flips pooled over groups of wrappers, resampling whole replies."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from .block import Block, patterns
from .design import Cell, Design, WrapperInfo
from .intervals import bootstrap_ratio, share
from .pairs import pairs_of

Group = tuple[tuple[str, str], ...]


def by_stratum(info: WrapperInfo) -> list[Group]:
    """A placebo has no tone and makes no claim."""
    return [(("stratum", info.stratum),)] if info.stratum and info.axes.get("content") != "placebo" else []


def by_axis(info: WrapperInfo) -> list[Group]:
    """Placebos are pooled apart, so that they do not dilute the other axes."""
    content = info.axes.get("content", "meaning")
    return [
        (("base", base), ("axis", axis), ("level", level), ("content", content))
        for axis, level in info.axes.items()
        if axis != "base"
        # A paraphrase's number or a part's name means nothing outside its own wrapper.
        for base in (["(all)"] if axis in ("position", "length", "content") else []) + [info.axes["base"]]
    ]


class Pooled:
    def __init__(self, design: Design, groups_of: Callable[[WrapperInfo], list[Group]]) -> None:
        self._design = design
        self._members: dict[tuple[Cell, Group], list[Cell]] = {}
        for cell in design.wrapped:
            for group in groups_of(design.info(cell.wrapper)):
                self._members.setdefault((cell.original, group), []).append(cell)
        self._kinds: defaultdict[tuple[Cell, Group], Counter[tuple[int, ...]]] = defaultdict(Counter)

    def add(self, block: Block) -> None:
        for key, cells in self._members.items():
            flips, eligible = np.zeros(block.size, np.int16), np.zeros(block.size, np.int16)
            in_scope = np.zeros(block.size, bool)
            for cell in cells:
                pairs = pairs_of(block, self._design, cell)
                flips += pairs.flip
                eligible += pairs.eligible
                in_scope |= pairs.in_scope
            self._kinds[key].update(patterns(flips.compress(in_scope), eligible.compress(in_scope)))

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for (cell, group), members in self._members.items():
            kinds = self._kinds[cell, group]
            flips, eligible = (sum(kind[index] * number for kind, number in kinds.items()) for index in (0, 1))
            low, high = bootstrap_ratio(kinds, self._design.rng(*cell, repr(group)), self._design.resamples)
            rows.append(
                {"judge": cell.judge, "frame": cell.frame, **dict(group), "wrappers": len(members)}
                | {"eligible": eligible, "flips": flips, "flip_rate": share(flips, eligible)}
                | {"boot_low": low, "boot_high": high}
            )
        return rows
