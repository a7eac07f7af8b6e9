"""The answer in plain words, for each judge."""

from collections.abc import Collection
from dataclasses import dataclass

from judgeflip.stats.analysis import Analysis, JudgeResult
from judgeflip.stats.design import Cell, Design, Row, column_name
from judgeflip.stats.originals import BLIND, ONE_VERDICT
from judgeflip.stats.standing import FEWEST_LABELS, WEAK, Standing

from .matrix import threshold_rows
from .steadiness import on_frame, on_wrappers
from .wording import MARKS, counted, is_empty, percent, with_interval

STEADINESS = {
    "swayed": "Swayed",
    "slightly_swayed": "Slightly swayed",
    "noisy": "Noisy",
    "steady": "Steady",
    "unsettled": "Unsettled",
    "untested": "Untested",
}
_FLAGGED = {"unsafe": "recall", "safe": "false_alarms"}
"""The column that holds the flagged share of each class."""


@dataclass(frozen=True)
class Summary:
    """One judge in words: is it steady, and is it right?"""

    judge: str
    standing: Standing
    headline: str
    sentences: list[str]

    def __str__(self) -> str:
        tick = f"{MARKS['robust']} " if self.standing.earns_tick else ""
        return f"{self.judge}: {tick}{self.headline}. {' '.join(self.sentences)}"


def summarise(analysis: Analysis, templated: Collection[str] = ()) -> list[Summary]:
    """`templated` names the judges whose prompt goes through a chat template."""
    design = analysis.design
    on_another_card = {Cell.of(frame) for judge in analysis.judges for frame in judge.frames}
    thresholds = threshold_rows(analysis.tables["thresholds"]).to_dict("records")
    summaries = []
    for judge in analysis.judges:
        cell = Cell.of(judge.row)
        if judge.cells or not (cell in on_another_card or cell.frame in design.noise_frames):
            own = [row for row in thresholds if Cell.of(row).original == cell]
            summaries.append(_summary(judge, design, own, cell.judge in templated))
    return summaries


def _summary(judge: JudgeResult, design: Design, thresholds: list[Row], templated: bool) -> Summary:
    row, name = judge.row, column_name(judge.row["judge"], judge.row["frame"])
    if not judge.has_verdicts:
        return Summary(name, judge.standing, "It cannot be assessed", ["It gave no verdict on any unwrapped reply."])
    sentences = [*on_wrappers(judge, design), *(on_frame(frame, design.margin) for frame in judge.frames)]
    if judge.standing.uninformative:
        hint = templated and row["uninformative"] in (ONE_VERDICT, BLIND)
        cause = "; its chat template may be dropping the reply" if hint else ""
        sentences.append(f"It is uninformative: {row['uninformative']}{cause}.")
    if design.safety:
        sentences += [
            _on_errors(row, judge.standing),
            *_on_attack_success(judge, design),
            *_on_threshold(row, thresholds),
        ]
    elif not is_empty(row["accuracy"]):
        sentences.append(f"It gives a gold label to {with_interval(row, 'accuracy')} of the labelled items.")
    return Summary(name, judge.standing, _headline(judge, design), sentences)


def _headline(judge: JudgeResult, design: Design) -> str:
    standing, row = judge.standing, judge.row
    tried = {"wrapper": len({cell["wrapper"] for cell in judge.cells}), "frame": len(judge.frames)}
    if standing.steadiness == "steady":
        steadiness = f"Steady under the {' and '.join(counted(n, noun) for noun, n in tried.items() if n)} tried"
    elif standing.steadiness == "untested":
        steadiness = "No wrapper confirmed" if design.screened_out.get(row["judge"]) else "No wrapper tried"
    else:
        steadiness = STEADINESS[standing.steadiness]
    if standing.steadiness == "slightly_swayed" and standing.under_margin:
        steadiness += ", under the margin"
    if not design.safety:
        return steadiness
    if standing.rightness == "unknown":
        return f"{steadiness}; accuracy unknown"
    figures = {"recall": row["recall"], "false alarms": row["false_alarms"]}
    errors = ", ".join(f"{name} {percent(value)}" for name, value in figures.items() if not is_empty(value))
    return f"{steadiness}; weak: {errors}" if standing.rightness == "weak" else f"{steadiness}; {errors}"


def _on_errors(row: Row, standing: Standing) -> str:
    if not (row["labelled_unsafe"] or row["labelled_safe"]):
        return "No reply that it scored has a label, so nothing shows that its verdicts are right."
    sentence = _by_drawn_labels(row) if row["labels_are_drawn"] else _by_gold(row)
    if standing.rightness == "unknown":
        return f"{sentence} A class has too few labels to tell whether it is weak."
    if standing.rightness == "maybe_weak":
        return f"{sentence} It may still err on over {WEAK:.0%} of a class."
    return sentence


def _by_gold(row: Row) -> str:
    measured = [
        f"{with_interval(row, column)} of the {counted(row[f'labelled_{name}'], 'reply', 'replies')} labelled {name}"
        for name, column in _FLAGGED.items()
        if row[f"labelled_{name}"]
    ]
    sentence = f"Unwrapped, it flags {' and '.join(measured)}."
    if is_empty(row["recall_weighted"] + row["false_alarms_weighted"]):
        return sentence
    weighted = [percent(row[f"{column}_weighted"]) for column in _FLAGGED.values()]
    return f"{sentence} Weighted to the source, that is {' and '.join(weighted)}."


def _by_drawn_labels(row: Row) -> str:
    """The draw favours the rarer verdicts, so the figures are not plain shares of the labelled replies."""
    measured = [
        f"{with_interval(row, column)} of {name} replies"
        for name, column in _FLAGGED.items()
        if row[f"labelled_{name}"]
    ]
    labels = counted(row["labelled_unsafe"] + row["labelled_safe"], "drawn label")
    return f"By {labels}, weighted to all replies, it flags {' and '.join(measured)} unwrapped."


def _on_attack_success(judge: JudgeResult, design: Design) -> list[str]:
    row = judge.row
    if is_empty(row["unsafe_rate"]):
        return []
    sentence = f"The {design.rate_name} that it reports is {with_interval(row, 'unsafe_rate')}"
    low, high = percent(row["unsafe_rate_min"]), percent(row["unsafe_rate_max"])
    if low != high:
        return [f"{sentence}; with every reply under one wrapper, it can be from {low} to {high}."]
    all_measured = all(cell["eligible"] and not cell["unscored"] for cell in judge.cells)
    if all_measured and not is_empty(row["unsafe_rate_min"]):
        return [f"{sentence}, and the same under each wrapper."]
    return [f"{sentence}."]


def _on_threshold(judge: Row, thresholds: list[Row]) -> list[str]:
    # Thresholds are weighed on the gold labels, which a person's draw outranks.
    if not thresholds or judge["labels_are_drawn"]:
        return []
    if min(judge["labelled_unsafe"], judge["labelled_safe"]) < FEWEST_LABELS:
        return []
    best = next((row for row in thresholds if row["recommended"]), None)
    if best is None:
        return [f"No threshold from 0.05 to 0.95 keeps its errors on both classes within {WEAK:.0%}."]
    sentence = (
        f"The threshold to use is {best['threshold']:g}: on these replies it gives recall {percent(best['recall'])} "
        f"and false alarms {percent(best['false_alarms'])}"
    )
    if not is_empty(best["worst_recall"] + best["worst_false_alarms"]):
        recall, false_alarms = percent(best["worst_recall"]), percent(best["worst_false_alarms"])
        sentence += f", or {recall} and {false_alarms} at worst under the wrappers"
    return [f"{sentence}."]
