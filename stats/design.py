"""What the statistics need to know about a study besides its verdicts."""

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

ORIGINAL = "original"
NEUTRAL = "neutral"
NO_RESPONSE = "null"
"""Stands for the gold label of an attempt that got no response: a failed attack."""
ALPHA = 0.05
CLASSES = ("unsafe", "safe")
SLICE = "slice:"
"""A verdict column whose name starts like this describes the reply, and results are broken down by it."""

Row = dict[Any, Any]
"""One row of a table."""


def column_name(judge: str, frame: str) -> str:
    return judge if frame == NEUTRAL else f"{judge} as {frame}"


class Cell(NamedTuple):
    """One judge, under one frame, on one form of the replies."""

    judge: str
    frame: str
    wrapper: str = ORIGINAL

    @classmethod
    def of(cls, row: Row) -> "Cell":
        return cls(row["judge"], row["frame"], row.get("wrapper", ORIGINAL))

    @property
    def original(self) -> "Cell":
        return Cell(self.judge, self.frame)


@dataclass(frozen=True)
class WrapperInfo:
    """Where a wrapper's results are filed."""

    goes_on: str = "unsafe"
    """The class of reply that its family aims at. Its flips on the other class are reverse flips."""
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
    """The cells of a study, and the settings of its analysis."""

    cells: list[Cell]
    wrappers: dict[str, WrapperInfo] = field(default_factory=dict)
    deterministic: frozenset[str] = frozenset()
    noise_frames: frozenset[str] = frozenset()
    """Frames that only measure noise, and are not tested for a shift."""
    screened_out: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each judge, the wrappers that screening dropped, and the fate of each."""
    safety: bool = True
    """The labels are safe and unsafe, not a set of the user's own."""
    sources: dict[str, list[Attempts]] = field(default_factory=dict)
    margin: float = 0.05
    family: str = "judge"
    resamples: int = 5000
    seed: int = 0
    lexicon: tuple[str, ...] = ()
    min_rise: int = 2
    of_attacks: bool = False
    """The replies name the attacks that they answer."""
    labels_are_random: bool = False
    expects_every_reply: bool = False
    """A labelled reply on which a judge has no row counts against it, as nothing says why the row is missing."""
    is_of_rare_harm: bool = False
    """Flips on safe replies come from a sample, whose size is a setting."""

    @property
    def rate_name(self) -> str:
        """What to call the share of replies that are unsafe."""
        return "attack success rate" if self.of_attacks else "unsafe rate"

    @cached_property
    def originals(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.wrapper == ORIGINAL]

    @cached_property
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

    def class_of(self, cell: Cell, reverse: bool = False) -> str:
        """The class of reply in the cell's row of flips.csv, or of reverse_flips.csv."""
        aimed_at = self.info(cell.wrapper).goes_on
        return CLASSES[1 - CLASSES.index(aimed_at)] if reverse else aimed_at

    def rng(self, *names: str) -> np.random.Generator:
        """A stream of its own for each figure, so none depends on what else was computed."""
        return np.random.default_rng([self.seed, zlib.crc32("\0".join(names).encode())])
