"""Decide which stored answers a judge may reuse, and check first that they are still what it would say."""

import math
import time
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa

from judgeflip.judges.judge import Constancy, Judge
from judgeflip.stats.drift import TRIAL, closer_look, compare_with_stored, spread_sample

from ..storage.manifest import CheckRecord
from ..storage.store import Trust
from .round import Round, Schedule, Scorings
from .store_only import stored_verdicts
from .workspace import Workspace

CHECKED_TRIALS = 40
_MORE_IF_ANY_DIFFER = 10
FRESH_SECONDS = 86_400.0
"""For this long, a run resumes without a check and a check stays good."""
_ENOUGH_STORED = 4000
"""To sample from, and to measure the judge's noise."""
_CHECK_REPEAT = 255
"""A repeat that no study has, so that a check's answers never replace the stored ones."""
_COLUMNS = [*TRIAL, "repeat", "status", "verdict", "model", "copy"]


@dataclass(frozen=True)
class Reuse:
    """The decision for one judge."""

    trust: Trust
    basis: str = ""
    """Why, as a sentence for the user."""
    obstacle: str | None = None
    """Why no decision could be reached."""


def decide_on_reuse(judge: Judge, workspace: Workspace) -> Schedule[Reuse]:
    if judge.space is None:
        return Reuse(Trust())
    attempt = workspace.attempt
    allowed, unchecked = _policy(judge, judge.space, workspace)
    check = attempt.checks.get(judge.space)
    if unchecked and (check is None or attempt.began - check.at > FRESH_SECONDS):
        stored = _stored_trials(workspace.point.every_form(judge, unchecked), workspace)
        if stored.empty:
            # Nothing was checked, so nothing older may slip in through a later round.
            return Reuse(replace(allowed.trust, others_since=max(allowed.trust.others_since, attempt.started)))
        # Answers to this very check count, so that an interrupted one is not paid for twice.
        since = check.at if check else attempt.began - FRESH_SECONDS
        found = yield from _check(judge, stored, replace(unchecked, own_since=since, others_since=math.inf), workspace)
        if isinstance(found, str):
            obstacle = f"its stored answers could not be checked: {found}; store_max_age=7d would trust them for a week"
            return Reuse(allowed.trust, obstacle=obstacle)
        check = found
        if check.change:
            workspace.store.note_change(judge.space, check.at)
        attempt.record_check(judge.space, check)
    return _in_the_light_of(check, allowed) if check else allowed


def _check(judge: Judge, stored: pd.DataFrame, trust: Trust, workspace: Workspace) -> Schedule[CheckRecord | str]:
    """Ask again for some of the stored trials. Returns what that showed, or why it could not be done."""
    sample = spread_sample(stored, CHECKED_TRIALS, workspace.point.study.config.seed)
    result = yield _asking_again(judge, sample, trust, workspace)
    if result.rehearsed:
        return CheckRecord(workspace.attempt.began, len(sample), 0)
    fresh = _as_frame(result.verdicts)
    if (fresh["status"] != "failed").sum() * 2 < len(sample) or result.totals.stopped:
        return result.totals.stopped or result.totals.causes["failed"]
    differed, change = compare_with_stored(sample, fresh, stored)
    if differed and not change and len(more := closer_look(sample, fresh, stored, _MORE_IF_ANY_DIFFER)):
        result = yield _asking_again(judge, more, trust, workspace)
        if result.totals.stopped:
            return result.totals.stopped
        sample, fresh = pd.concat([sample, more]), pd.concat([fresh, _as_frame(result.verdicts)])
        differed, change = compare_with_stored(sample, fresh, stored)
    return CheckRecord(time.time(), len(sample), differed, change)


def _policy(judge: Judge, space: str, workspace: Workspace) -> tuple[Reuse, Trust | None]:
    """What may be reused, and the part of that which needs a check first."""
    attempt, config = workspace.attempt, workspace.point.study.config
    max_age = config.max_age_seconds
    changed_at = workspace.store.changed_at(space)
    own = Trust(attempt.run_id, attempt.run_since, own_since=changed_at, others_since=math.inf)
    is_old_resume = attempt.began - attempt.started > max(FRESH_SECONDS, max_age or 0)

    if max_age is not None:
        allowed = Reuse(
            replace(own, others_since=attempt.started - max_age), f"store_max_age is {config.store_max_age}."
        )
    elif judge.constancy is Constancy.PINNED:
        allowed = Reuse(replace(own, others_since=0.0))
    elif judge.constancy is Constancy.UNKNOWN:
        allowed = Reuse(own, "Without a `version`, it reuses none from other runs.")
    elif config.is_gated:
        allowed = Reuse(own, "A gated audit reuses none from other runs.")
    else:
        allowed = Reuse(replace(own, others_since=changed_at))
        return allowed, allowed.trust if is_old_resume else replace(allowed.trust, own_since=math.inf)
    return allowed, allowed.trust if is_old_resume and judge.constancy is not Constancy.PINNED else None


def _in_the_light_of(check: CheckRecord, allowed: Reuse) -> Reuse:
    trust = allowed.trust
    if check.change is None:
        return Reuse(trust, f"It was asked again for {check.asked} stored trials first, and {check.differed} differed.")
    newer = replace(trust, own_since=max(trust.own_since, check.at), others_since=max(trust.others_since, check.at))
    return Reuse(newer, f"The judge has changed: {check.change}.")


def _stored_trials(round: Round, workspace: Workspace) -> pd.DataFrame:
    """Partitions are a random split of the behaviors, so the first few that hold enough are a fair sample."""
    found: list[pd.DataFrame] = []
    assert round.judge.space is not None
    if workspace.store.has_answers(round.judge.space):
        for name, replies in workspace.point.partitions():
            tables = stored_verdicts(round, workspace.store, name, replies, workspace.attempt.began)
            found.append(_as_frame(tables).assign(partition=name))
            if sum(map(len, found)) >= _ENOUGH_STORED:
                break
    return pd.concat(found, ignore_index=True).query("not copy") if found else pd.DataFrame()


def _as_frame(tables: list[pa.Table]) -> pd.DataFrame:
    rows = [row for table in tables for row in table.select(_COLUMNS).to_pylist()]
    return pd.DataFrame(rows, columns=_COLUMNS, dtype=object).astype({"reply_key": "uint64", "copy": bool})


def _asking_again(judge: Judge, sample: pd.DataFrame, trust: Trust, workspace: Workspace) -> Round:
    study = workspace.point.study
    wrappers = {wrapper.name: wrapper for wrapper in study.wrappers}
    frames = {frame.name: frame for frame in judge.frames(study.frames)}
    repeats = range(_CHECK_REPEAT, _CHECK_REPEAT + 1)
    scorings = [
        Scorings(wrappers.get(str(form)), (frames[str(frame)],), repeats, frozenset(rows["reply_key"].tolist()))
        for (frame, form), rows in sample.groupby(["frame", "wrapper"])
    ]
    partitions = frozenset(sample["partition"])
    return Round(judge, scorings, trust, partitions=partitions, shards=None, purpose="checking stored answers")
