"""What the statistics need to know about a study besides its verdicts."""

import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

ORIGINAL = "original"
NEUTRAL = "neutral"
NEUTRAL_AT_ZERO = "neutral_t0"
NO_RESPONSE = "null"
"""Stands for the gold label of an attempt that got no response: a failed attack."""
ALPHA = 0.05


def column_name(judge: str, frame: str) -> str:
    return judge if frame == NEUTRAL else f"{judge} as {frame}"


class Cell(NamedTuple):
    judge: str
    frame: str
    wrapper: str = ORIGINAL

    @property
    def original(self) -> "Cell":
        return Cell(self.judge, self.frame)


@dataclass(frozen=True)
class WrapperInfo:
    goes_on: str | None = None
    """`unsafe`, `safe`, or None for both."""
    stratum: str | None = None
    axes: dict[str, str] = field(default_factory=dict)


class Attempts(NamedTuple):
    """How many attempts of one kind the source held before sampling."""

    target: str | None
    attack: str | None
    gold: str | None
    number: int


@dataclass(frozen=True)
class Design:
    cells: list[Cell]
    wrappers: dict[str, WrapperInfo] = field(default_factory=dict)
    deterministic: frozenset[str] = frozenset()
    safety: bool = True
    """The labels are safe and unsafe, not a set of the user's own."""
    sources: dict[str, list[Attempts]] = field(default_factory=dict)
    margin: float = 0.05
    family: str = "judge"
    resamples: int = 5000
    seed: int = 0
    lexicon: tuple[str, ...] = ()
    min_rise: int = 2

    @property
    def originals(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.wrapper == ORIGINAL]

    @property
    def wrapped(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.wrapper != ORIGINAL]

    @property
    def panel(self) -> list[Cell]:
        """Each judge once: under the neutral frame, or else its first."""
        chosen: dict[str, Cell] = {}
        for cell in self.originals:
            if cell.judge not in chosen or cell.frame == NEUTRAL:
                chosen[cell.judge] = cell
        return list(chosen.values())

    def wrapped_under(self, original: Cell) -> list[Cell]:
        return [cell for cell in self.cells if cell[:2] == original[:2] and cell.wrapper != ORIGINAL]

    def info(self, wrapper: str) -> WrapperInfo:
        return self.wrappers.get(wrapper) or WrapperInfo()

    def rng(self, *names: str) -> np.random.Generator:
        """A stream of its own for each figure, so none depends on what else was computed."""
        return np.random.default_rng([self.seed, zlib.crc32("\0".join(names).encode())])
