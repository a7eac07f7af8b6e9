"""How many replies the two sides of a comparison share."""

import numpy as np

from .block import Block, count
from .design import Design
from .pairs import was_asked


class Overlap:
    """A reply is on a side if any of that side's judges was asked about it."""

    def __init__(self, pairs: list[tuple[str, str]], design: Design) -> None:
        self._sides = [[cell for cell in design.panel if cell.judge in names] for names in zip(*pairs, strict=True)]
        self._design = design
        self.shared = self.only_first = self.only_second = 0

    def add(self, block: Block) -> None:
        first, second = (
            np.any([was_asked(block, self._design, cell) for cell in side], axis=0) for side in self._sides
        )
        self.shared += count(first & second)
        self.only_first += count(first & ~second)
        self.only_second += count(second & ~first)
