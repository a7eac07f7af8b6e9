"""Every table, from one pass over the verdicts."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import pandas as pd
import pyarrow as pa

from .agreement import Agreement
from .block import Block
from .breakdown import Breakdown
from .contrasts import Contrasts
from .design import Cell, Design
from .ensembles import Ensembles
from .flips import COLUMNS, Flips
from .frames import Frames
from .judges import Judges
from .leaderboard import Leaderboard
from .originals import Originals
from .pooled import Pooled, by_axis, by_stratum
from .thresholds import Thresholds
from .vocabulary import Vocabulary

Tables = dict[str, pd.DataFrame]


class Tally(Protocol):
    """Keeps counts that add up over blocks, so its size does not grow with the replies."""

    def add(self, block: Block) -> None: ...


class TableTally(Tally, Protocol):
    def rows(self) -> list[dict[str, Any]]: ...


def tally(parts: Iterable[pa.Table], tallies: Sequence[Tally]) -> None:
    """Each part holds whole behaviors, under all forms and judges."""
    for part in parts:
        if part.num_rows:
            block = Block(part)
            for each in tallies:
                each.add(block)


def flip_rows(parts: Iterable[pa.Table], design: Design) -> list[dict[str, Any]]:
    originals, flips = Originals(design), Flips(design)
    tally(parts, [originals, flips])
    return flips.rows(originals)


def all_tables(parts: Iterable[pa.Table], design: Design, also: Sequence[Tally] = ()) -> Tables:
    """A table that does not apply to this study is empty."""
    originals, flips, judges = Originals(design), Flips(design), Judges(design)
    frames, vocabulary = Frames(design), Vocabulary(design)
    standalone: dict[str, TableTally] = {
        "strata": Pooled(design, by_stratum),
        "axes": Pooled(design, by_axis),
        "breakdown": Breakdown(design),
        "agreement": Agreement(design),
        "leaderboard": Leaderboard(design),
        "contrasts": Contrasts(design),
        "ensembles": Ensembles(design),
        "thresholds": Thresholds(design),
        "vocabulary": vocabulary,
    }
    tally(parts, [originals, flips, judges, frames, *standalone.values(), *also])
    rows = {
        "judges": judges.rows(originals, flips),
        "unscored": judges.unscored_rows(),
        "frames": [row | vocabulary.changes(Cell(row["judge"], row["frame"])) for row in frames.rows(originals)],
        **{name: each.rows() for name, each in standalone.items()},
    }
    return {"flips": pd.DataFrame(flips.rows(originals), columns=COLUMNS)} | {
        name: pd.DataFrame(found) for name, found in rows.items()
    }
