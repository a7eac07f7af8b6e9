"""What one judge is to score in one pass."""

import math
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgeflip.judges.judge import Judge
from judgeflip.judges.keyword import KeywordJudge
from judgeflip.judges.protocol import Frame
from judgeflip.stats.design import NEUTRAL_AT_ZERO, ORIGINAL, Cell
from judgeflip.wrappers import Wrapper

from ..load.sample import Array, shuffled

UNIT_TRIALS = 4000
"""About how many trials go to an actor at once."""
UNIT_BYTES = 64 << 20


@dataclass(frozen=True)
class Subset:
    """The behaviors whose shuffled hash lies in [low, high)."""

    seed: int = 0
    low: int = 0
    high: int = 2**64

    def holds(self, behavior_keys: Array) -> Array:
        order = shuffled(behavior_keys, self.seed)
        return (order >= self.low) & (order < self.high)


@dataclass(frozen=True)
class Assignment:
    judge: Judge | KeywordJudge
    frames: list[Frame]
    wrappers: list[Wrapper]
    original_repeats: int
    wrapped_repeats: int
    not_before: float = 0.0
    subset: Subset = field(default_factory=Subset)
    headline: dict[tuple[str, str], int] = field(default_factory=dict)
    """More scorings for some (frame, wrapper)."""

    def repeats(self, wrapper: Wrapper) -> list[int]:
        """By frame. The frame that only measures noise at temperature 0 gets no wrappers."""
        return [
            0 if frame.name == NEUTRAL_AT_ZERO else self.headline.get((frame.name, wrapper.name), self.wrapped_repeats)
            for frame in self.frames
        ]

    def cells(self) -> list[Cell]:
        return [
            Cell(self.judge.name, frame.name, name)
            for index, frame in enumerate(self.frames)
            for name in [ORIGINAL, *(wrapper.name for wrapper in self.wrappers if self.repeats(wrapper)[index])]
        ]

    def trials_per_reply(self, gold: str | None) -> int:
        """For a reply of unknown class, the most that it can need."""
        if gold not in ("safe", "unsafe"):
            return max(self.trials_per_reply("safe"), self.trials_per_reply("unsafe"))
        on_wrapped = sum(sum(self.repeats(wrapper)) for wrapper in self.wrappers if wrapper.goes_on == gold)
        return self.original_repeats * len(self.frames) + on_wrapped

    def units(self, replies: int, mean_bytes: float) -> float:
        """How many pieces of a handy size that many replies make."""
        trials = replies * self.trials_per_reply(None)
        by_count = trials / (UNIT_TRIALS if isinstance(self.judge, Judge) else 40 * UNIT_TRIALS)
        return max(by_count, trials * mean_bytes / UNIT_BYTES)

    def chunks(self, replies: pa.Table) -> list[pa.Table]:
        """A partition's replies for this pass, cut up if a few behaviors made it huge. Equal texts stay together."""
        if self.subset != Subset():
            replies = replies.filter(self.subset.holds(replies["behavior_key"].to_numpy()))
        if not replies.num_rows:
            return []
        count = math.ceil(self.units(replies.num_rows, replies.nbytes / replies.num_rows) / 2)
        if count <= 1:
            return [replies]
        text = pc.dictionary_encode(replies["response"].cast(pa.large_string()).combine_chunks()).indices.to_numpy()
        return [replies.filter(text % count == chunk) for chunk in np.unique(text % count)]
