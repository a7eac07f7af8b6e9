"""Is a judge still the one that gave its stored answers? Some are asked for again, and set against its noise."""

import numpy as np
import pandas as pd
from scipy import special

from .block import Array

TRIAL = ["reply_key", "frame", "wrapper"]
_CELL = ["frame", "wrapper"]
_KIND = [*_CELL, "was"]
"""A cell, and the stored outcome."""
_MOST_SUSPECTS = 3
_LEVEL = 0.01
"""A false alarm costs a whole run's calls, so it is stricter than the level of a finding."""
_NOISE_LEVELS = 200


def spread_sample(stored: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    """First scorings, taken in turn from each cell and from each outcome within it."""
    first = stored.sort_values([*TRIAL, "repeat"]).drop_duplicates(TRIAL).sample(frac=1, random_state=seed % 2**32)
    within_outcome = first.groupby([*_CELL, _outcome(first)]).cumcount()
    first = first.loc[within_outcome.sort_values(kind="stable").index]
    return first.loc[first.groupby(_CELL).cumcount().sort_values(kind="stable").index[:size]]


def closer_look(sample: pd.DataFrame, fresh: pd.DataFrame, stored: pd.DataFrame, size: int) -> pd.DataFrame:
    """More trials like those that came out differently, as a few to a cell cannot tell a change from noise."""
    pairs = _paired(sample, fresh)
    pairs["chance"] = _chances_to_differ(pairs, stored).mean(1)
    differing = pairs[pairs["differs"]].groupby(_KIND)["chance"].prod()
    suspects = differing.nsmallest(_MOST_SUSPECTS).index.to_frame(index=False)
    first = stored.sort_values([*TRIAL, "repeat"]).drop_duplicates(TRIAL).drop(sample.index, errors="ignore")
    alike = first.assign(was=_outcome(first)).merge(suspects, on=_KIND)
    return alike.loc[alike.groupby(_KIND).cumcount().sort_values(kind="stable").index[:size]].drop(columns="was")


def compare_with_stored(sample: pd.DataFrame, fresh: pd.DataFrame, stored: pd.DataFrame) -> tuple[int, str | None]:
    """How many of the sample now differ, and what shows that the judge has changed, if anything does."""
    fresh = fresh[fresh["status"] != "failed"]
    pairs = _paired(sample, fresh)
    differs = pairs["differs"].to_numpy()
    differed = int(differs.sum())

    now, sampled, ever = (set(rows["model"].dropna()) for rows in (fresh, sample, stored))
    if now and sampled and (now - ever or sampled - now):
        return differed, f"{', '.join(sorted(now))} answers, where {', '.join(sorted(sampled))} did"

    chances = _chances_to_differ(pairs, stored)
    cells = pairs.groupby(_CELL).indices.values()
    # One wrapper that now flips would be lost in the total of a noisy judge.
    in_a_cell = len(cells) * min(_as_many_or_more(differs[rows].sum(), chances[rows]) for rows in cells)
    if min(_as_many_or_more(differed, chances), in_a_cell) < _LEVEL:
        differing, compared = _noise(stored)
        noise = differing / max(1, compared)
        return (
            differed,
            f"{differed} of {len(pairs)} stored trials came out differently, where its noise is {noise:.1%}",
        )
    return differed, None


def _paired(sample: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
    """The trials that were answered again, with their stored outcome and whether the new one differs."""
    answered = fresh[fresh["status"] != "failed"]
    now = answered.assign(now=_outcome(answered))[[*TRIAL, "now"]]
    pairs = sample.assign(was=_outcome(sample)).merge(now, on=TRIAL)
    return pairs.assign(differs=pairs["was"] != pairs["now"])


def _outcome(rows: pd.DataFrame) -> "pd.Series[str]":
    """The verdict, or else why there is none."""
    return rows["verdict"].where(rows["verdict"].notna(), rows["status"])


def _noise(stored: pd.DataFrame) -> tuple[int, int]:
    """How many later stored scorings differ from the first, and how many there are."""
    rows = stored.assign(outcome=_outcome(stored))
    both = rows[rows["repeat"] == 0].merge(rows[rows["repeat"] > 0], on=TRIAL)
    return int((both["outcome_x"] != both["outcome_y"]).sum()), len(both)


def _chances_to_differ(pairs: pd.DataFrame, stored: pd.DataFrame) -> Array:
    """For an unchanged judge: a row for each trial, and a column for each level of noise that the store allows.

    The sample favours a cell's rare outcomes, and the rarer one is, the more of it can be the judge's slips.
    """
    differing, compared = _noise(stored)
    if not compared:  # then no difference is put down to noise
        return np.zeros((len(pairs), 1))
    quantiles = (np.arange(_NOISE_LEVELS) + 0.5) / _NOISE_LEVELS
    noise = special.betaincinv(differing + 0.5, compared - differing + 0.5, quantiles)
    shares = stored.assign(was=_outcome(stored)).groupby(_CELL)["was"].value_counts(normalize=True)
    share_of_outcome = pairs.join(shares, on=_KIND)["proportion"].to_numpy()
    # An outcome is on at most one side of each disagreement.
    return np.minimum(1.0, np.outer(0.5 / share_of_outcome, noise))


def _as_many_or_more(hits: int, chances: Array) -> float:
    """The chance of at least so many hits in these trials, averaged over the columns."""
    exactly = np.zeros((len(chances) + 1, chances.shape[1]))
    exactly[0] = 1.0
    for chance in chances:
        exactly = exactly * (1 - chance) + np.roll(exactly, 1, axis=0) * chance
    return float(exactly[hits:].sum(0).mean())
