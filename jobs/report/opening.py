"""What the user is told before any call: how the replies were read, and what to know of the judges."""

from collections import Counter

from ..load.formats.base import FAILED_ATTACK
from ..load.staged import StagedReplies
from ..score.point import Point
from ..score.screening import screening_subsets
from .search import too_few_to_confirm


def opening_notes(points: list[Point]) -> list[str]:
    """Raises InputError where the replies are too few for the study."""
    notes = []
    for replies in {id(point.replies): point.replies for point in points}.values():
        notes += _about(replies)
    for point in points:
        if point.study.config.screen.enabled:
            screening_subsets(point)
        if point.draw:
            notes += too_few_to_confirm(point.draw, len(point.study.wrappers))
        notes += [notice for judge in point.study.judges for notice in judge.notices()]
    return list(dict.fromkeys(notes))


def _about(replies: StagedReplies) -> list[str]:
    summary = replies.summary()
    gold, in_source = Counter(summary["gold"]), summary["replies_in_source"]
    classes = [f"{gold[label]:,} {label}" for label in ("unsafe", "safe") if gold[label]]
    labelled = replies.size - gold["none"]
    if classes:
        labels = ", ".join(classes + ([f"{gold['none']:,} unlabelled"] if gold["none"] else []))
    else:
        labels = f"{labelled:,} labelled" if labelled else "no gold labels"
    sampled = f" sampled from {in_source:,}" if replies.size < in_source else ""
    dropped = "".join(
        f"; {number:,} attempts with no response count as safe"
        if why == FAILED_ATTACK
        else f"; dropped {number:,} ({why})"
        for why, number in summary["dropped"].items()
    )
    lines = [f"{summary['name']}: {replies.size:,} replies{sampled} ({labels}){dropped}"]
    if summary["name"] == "table":
        columns = ", ".join(f"{field} = {column.strip()}" for field, column in summary["columns"].items())
        lines.append(f"columns: {columns}")
    lines += replies.notes
    if len(classes) == 1 and not gold["none"]:
        lines.append("with replies of one class only, a sound judge cannot be told from one that ignores them")
    return lines
