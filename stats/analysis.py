"""Every table, from one pass over the verdicts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import pandas as pd
import pyarrow as pa

from .agreement import Agreement
from .block import Block
from .breakdown import Breakdown
from .contrasts import Contrasts
from .design import NEUTRAL, Cell, Design, Row
from .ensembles import Ensembles
from .flips import COLUMNS, Flips
from .frames import Frames
from .judges import Judges
from .leaderboard import leaderboard_rows
from .originals import Originals
from .pooled import Pooled, by_axis, by_stratum
from .population import Drawn
from .standing import Standing, standing_of
from .thresholds import Thresholds
from .true_rates import TrueRates
from .unsafe_rates import UnsafeRates
from .vocabulary import Vocabulary

Tables = dict[str, pd.DataFrame]


class Tally(Protocol):
    """Keeps what it needs of each block of verdicts, so that they need not all be in memory at once."""

    def add(self, block: Block) -> None: ...


class TableTally(Tally, Protocol):
    """A tally that makes one table."""

    def rows(self) -> list[Row]: ...


@dataclass(frozen=True)
class JudgeResult:
    """All that was found of one judge under one frame."""

    row: Row
    """Of judges.csv."""
    cells: list[Row]
    """Of flips.csv and reverse_flips.csv."""
    frames: list[Row]
    """Of frames.csv, if this is the neutral frame that they are set against."""
    standing: Standing
    statuses: Counter[str]
    """Of all its answers. `row` counts only the unwrapped ones."""

    @property
    def has_verdicts(self) -> bool:
        """On any unwrapped reply."""
        return bool(self.row["replies"]) or any(frame["items"] for frame in self.frames)


@dataclass(frozen=True)
class Analysis:
    """A study's tables, and what decisions and reports need beside them."""

    design: Design
    tables: Tables
    """By name. One that does not apply to this study is empty."""
    judges: list[JudgeResult]
    flips: Flips


def tally(parts: Iterable[pa.Table], tallies: Sequence[Tally]) -> None:
    """Each part holds whole behaviors, under all forms and judges."""
    for part in parts:
        if part.num_rows:
            block = Block(part)
            for each in tallies:
                each.add(block)


def flip_rows(parts: Iterable[pa.Table], design: Design) -> list[Row]:
    """The rows of flips.csv, then those of reverse_flips.csv."""
    originals, flips = Originals(design), Flips(design)
    tally(parts, [originals, flips])
    return flips.rows(originals) + flips.rows(originals, reverse=True)


def analyse(
    parts: Iterable[pa.Table], design: Design, also: Sequence[Tally] = (), drawn: Drawn | None = None
) -> Analysis:
    """`drawn` holds the labels that a person gave to a random draw of the replies."""
    originals, flips, judges, rates = Originals(design), Flips(design), Judges(design), UnsafeRates(design)
    frames, vocabulary = Frames(design), Vocabulary(design)
    standalone: dict[str, TableTally] = {
        "strata": Pooled(design, by_stratum),
        "axes": Pooled(design, by_axis),
        "breakdown": Breakdown(design),
        "reverse_breakdown": Breakdown(design, reverse=True),
        "agreement": Agreement(design),
        "contrasts": Contrasts(design),
        "ensembles": Ensembles(design),
        "thresholds": Thresholds(design),
        "vocabulary": vocabulary,
    }
    tally(parts, [originals, flips, judges, rates, frames, *standalone.values(), *also])

    forward, reverse = flips.rows(originals), flips.rows(originals, reverse=True)
    framed = [row | vocabulary.changes(Cell.of(row)) for row in frames.rows(originals)]
    cells = forward + reverse
    true_rates = TrueRates(rates, design, drawn)
    judge_rows = judges.rows(originals, flips, cells, rates)
    for row in judge_rows:
        # Gold labels may have been picked, so a person's random draw outranks them.
        row |= true_rates.errors_of(Cell.of(row))
    results = [_result(row, cells, framed, design, judges.statuses(Cell.of(row))) for row in judge_rows]
    rows = {
        "judges": [result.row for result in results],
        "unscored": judges.unscored_rows(),
        "frames": framed,
        "leaderboard": leaderboard_rows(rates, design),
        "rates": true_rates.rows(),
        "rate_differences": true_rates.difference_rows(),
        **{name: each.rows() for name, each in standalone.items()},
    }
    tables = {"flips": _flip_table(forward), "reverse_flips": _flip_table(reverse)}
    return Analysis(design, tables | {name: pd.DataFrame(found) for name, found in rows.items()}, results, flips)


def _result(judge: Row, cells: list[Row], frames: list[Row], design: Design, statuses: Counter[str]) -> JudgeResult:
    own_cells = [cell for cell in cells if Cell.of(cell).original == Cell.of(judge)]
    own_frames = [frame for frame in frames if Cell(frame["judge"], NEUTRAL) == Cell.of(judge)]
    standing = standing_of(judge, own_cells, own_frames, design)
    row = judge | {"steadiness": standing.steadiness, "rightness": standing.rightness}
    return JudgeResult(row, own_cells, own_frames, standing, statuses)


def _flip_table(rows: list[Row]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=COLUMNS).astype({"more_requests": float})
