"""What the manifest says of a point: before it is scored, and after."""

from collections import Counter

import msgspec
from msgspec.structs import replace

from judgeflip.judges.judge import Constancy, Judge

from ..storage.manifest import DatasetRecord, JudgeRecord, Manifest, PointRecord, as_plain, new_manifest, timestamp
from .point import Point, fingerprint_of
from .schedule import Audited

Spending = Counter[tuple[str, str]]
"""By judge, and `calls` or `usd`."""


def draft_manifests(points: list[Point]) -> tuple[Manifest, list[Manifest]]:
    """That of the run as a whole, and one for each point. For a single audit they are the same."""
    fingerprint = fingerprint_of(points)
    drafts = [_draft(point, fingerprint) for point in points]
    if len(points) == 1:
        return drafts[0], drafts
    listed = [PointRecord(f"points/{index}", point.study.swept) for index, point in enumerate(points)]
    return new_manifest("sweep", drafts[0].audit, fingerprint=fingerprint, points=listed), drafts


def _draft(point: Point, fingerprint: str) -> Manifest:
    study = point.study
    judges = {judge.name: _judge_draft(judge, point.label(judge.name)) for judge in study.judges}
    # What was laid over the presets stands, resolved, under each judge.
    config = replace(study.config, judges=list(judges), panel=None, judge_settings={}, each_judge={})
    dataset = point.replies.summary() | (point.draw.summary() if point.draw else {})
    return new_manifest(
        "search" if config.search else "audit",
        config,
        fingerprint=fingerprint,
        dataset=msgspec.convert(dataset, DatasetRecord),
        wrappers=study.wrappers,
        frames=study.frames,
        judges=judges,
    )


def _judge_draft(judge: Judge, label: str) -> JudgeRecord:
    return JudgeRecord(
        label=label,
        settings=as_plain(judge.settings),
        deterministic=judge.deterministic,
        described_as=judge.described_as,
        makes_calls=judge.hosting is not None,
        remote=judge.constancy in (Constancy.REMOTE, Constancy.VERSIONED),
        priced=judge.cost(0, 0, 0) is not None,
    )


def as_placed(draft: Manifest, judges: list[Judge]) -> Manifest:
    """With the settings that the executor filled in, such as each model's GPUs."""
    return draft.with_(judges={judge.name: _judge_draft(judge, draft.judges[judge.name].label) for judge in judges})


def completed(draft: Manifest, audited: dict[str, Audited], spent: Spending) -> Manifest:
    judges = {name: _judge_completed(name, draft.judges[name], each, spent) for name, each in audited.items()}
    screening = [record for each in audited.values() for record in each.screening]
    found = [wrapper for each in audited.values() for wrapper in each.found]
    return draft.with_(
        status="finished" if all(judge.complete for judge in judges.values()) else "incomplete",
        ended=timestamp(),
        calls=sum(judge.calls for judge in judges.values()),
        spent_usd=sum(judge.spent_usd for judge in judges.values()),
        forms_checked=max(judge.forms_checked for judge in judges.values()),
        wrappers=draft.wrappers + found,
        judges=judges,
        screening=sorted(screening, key=lambda record: (record.judge, -record.round, record.wrapper)),
    )


def _judge_completed(name: str, draft: JudgeRecord, audited: Audited, spent: Spending) -> JudgeRecord:
    totals = audited.totals
    sums, reused = totals.sums, totals.sums["reused"]
    return replace(
        draft,
        cells=[(cell.frame, cell.wrapper) for cell in audited.cells],
        statuses=dict(totals.statuses),
        served=dict(totals.served),
        calls=int(spent[name, "calls"]),
        spent_usd=float(spent[name, "usd"]),
        answers_usd=float(sums["usd"]),
        tokens_in=sums["tokens_in"],
        tokens_out=sums["tokens_out"],
        cached=sums["cached"],
        copies=sums["copy"],
        forms_checked=sums["forms_checked"],
        shards=sums["shards"],
        causes=totals.causes,
        stopped=totals.why_stopped,
        complete=totals.complete,
        reused=reused,
        reused_from=timestamp(totals.reused_from) if reused else None,
        reused_until=timestamp(totals.reused_until) if reused else None,
        reuse_basis=audited.reuse_basis,
        searches=audited.searches,
    )
