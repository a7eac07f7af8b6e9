"""Share out a search's calls, and draw the replies that choose its wrappers and those that confirm them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from judgeflip.conf.schema.audit import AuditConfig
from judgeflip.judges.answering import AnsweringJudge
from judgeflip.judges.judge import Judge

from ..errors import InputError
from ..load.buckets import BUCKET_BITS
from ..load.sample import Array, balanced_sample, rank_within, shuffled, weights_of
from ..load.staged import StagedReplies
from .halving import split_behaviors
from .round import Round, Subset

UNLABELLED = "none"
FOUND_IN_A_SEARCH = 6
"""In each direction: the worst wrapper, its shrunk form and a placebo."""
_CHOOSING_SHARE = 0.4
"""Of the replies, by whole behaviors."""
_LEAST_CONFIRMING = 20
_CALLS_FOR_EACH_CHOOSER, _MOST_CHOOSERS = 100, 200
"""A class gets one reply to choose on for each so many calls."""
_UNLABELLED_FACTOR = 4
"""Without labels, only scoring tells a reply's class, and one class may be rare."""
_CHECKS, _SPARE_SHARE = 50, 0.02
"""Calls that are set aside to check stored answers and to test a judge's health."""


@dataclass(frozen=True)
class Draw:
    """One serves all the judges of a search, so that they are confirmed on the same replies."""

    choosing: pd.DataFrame
    """`reply_key`, `behavior_key` and `gold`, in a random order."""
    confirming: pd.DataFrame
    """The same, and a `weight` that undoes the balance between the classes."""
    replies: pa.Table
    """Both of those, with their text."""
    held_out: Subset
    calls: int
    """For each judge's trials."""

    @property
    def behavior_keys(self) -> Array:
        return np.asarray(self.replies["behavior_key"])

    def partitions(self, bits: int) -> Iterator[tuple[str, pa.Table]]:
        """Under the names that an audit gives them, so that the two share stored answers."""
        names = np.array(["p" + f"{key:064b}"[:bits] for key in self.behavior_keys.tolist()])
        for name in np.unique(names):
            yield str(name), self.replies.filter(names == name)

    def summary(self) -> dict[str, Any]:
        """What the manifest says of the data set: the replies that the figures rest on."""
        return {
            "replies": len(self.confirming),
            "behaviors": self.confirming["behavior_key"].nunique(),
            "gold": dict(sorted(Counter(self.confirming["gold"]).items())),
        }


def calls_per_trial(judge: Judge) -> int:
    return judge.protocol.stages if isinstance(judge, AnsweringJudge) else 1


def most_found(judge: Judge) -> int:
    """A judge with a cut gets one more in each direction, which passes that cut."""
    return FOUND_IN_A_SEARCH + (2 if judge.cuts else 0)


def calls_to_confirm(fixed: Round, config: AuditConfig) -> int:
    """For each reply. `fixed` scores it unwrapped and under the study's own wrappers."""
    frames = sum(not frame.measures_noise for frame in fixed.frames)
    repeats = 1 if fixed.judge.deterministic else config.repeats.wrapped
    return calls_per_trial(fixed.judge) * (fixed.trials(1) + most_found(fixed.judge) * frames * repeats)


def draw_replies(replies: StagedReplies, fixed: list[Round], config: AuditConfig) -> Draw:
    """Confirmation gets up to half of the calls of the judge that needs most for it."""
    assert config.search is not None
    calls = int(config.search.calls * (1 - _SPARE_SHARE)) - _CHECKS
    for_each_reply = max(calls_to_confirm(round, config) for round in fixed)
    if calls // 2 < _LEAST_CONFIRMING * for_each_reply:
        least = int((2 * _LEAST_CONFIRMING * for_each_reply + _CHECKS) / (1 - _SPARE_SHARE)) + 2
        raise InputError(
            f"search.calls={config.search.calls} is too few: confirming takes {for_each_reply} calls for each reply, "
            f"so a search needs {least:,} at least"
        )
    _, held_out = split_behaviors(replies, config.seed, [_CHOOSING_SHARE], "a search")
    listed = _listed(replies, config.seed)
    is_held_out = held_out.holds(listed["behavior_key"].to_numpy())
    trials = calls // max(calls_per_trial(round.judge) for round in fixed)
    for_each_class = min(_MOST_CHOOSERS, trials // _CALLS_FOR_EACH_CHOOSER)
    choosing = _first_of_each_class(listed[~is_held_out], for_each_class)
    confirming = _balanced(listed[is_held_out], calls // 2 // for_each_reply, config.seed)
    return Draw(choosing, confirming, _with_text(replies, pd.concat([choosing, confirming])), held_out, calls)


def _with_text(replies: StagedReplies, drawn: pd.DataFrame) -> pa.Table:
    keys = pa.array(drawn["reply_key"])
    parts = (part.filter(pc.is_in(part["reply_key"], keys)) for _, part in replies.partitions(BUCKET_BITS))
    table = pa.concat_tables(parts)
    weights = pa.array(drawn["weight"]).take(pc.index_in(table["reply_key"], keys))
    return table.set_column(table.column_names.index("weight"), "weight", weights)


def _listed(replies: StagedReplies, seed: int) -> pd.DataFrame:
    """Every reply without its text, in an order that the seed decides."""
    columns = ["reply_key", "behavior_key", "gold", "weight"]
    listed: pd.DataFrame = pa.concat_tables(t.select(columns) for _, t in replies.partitions(BUCKET_BITS)).to_pandas()
    listed = listed.fillna({"gold": UNLABELLED, "weight": 1.0})
    return listed.iloc[np.argsort(shuffled(listed["reply_key"].to_numpy(), seed))]


def _first_of_each_class(listed: pd.DataFrame, count: int) -> pd.DataFrame:
    wanted = np.where(listed["gold"] == UNLABELLED, _UNLABELLED_FACTOR * count, count)
    return listed[rank_within(_classes(listed)) < wanted]


def _balanced(listed: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    classes = [_classes(listed)]
    chosen = balanced_sample(listed["reply_key"].to_numpy(), classes, count, seed)
    weights = (listed["weight"] * weights_of(chosen, classes))[chosen]
    return listed[chosen].assign(weight=(weights / weights.mean()).round(9))


def _classes(listed: pd.DataFrame) -> Array:
    return pd.factorize(listed["gold"], sort=True)[0]
