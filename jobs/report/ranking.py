"""The table that answers at a glance: judges from best to worst, and what to do next."""

from dataclasses import dataclass

import pandas as pd

from judgeflip.judges.api.billing import OUT_OF_BUDGET
from judgeflip.stats.analysis import Analysis, JudgeResult
from judgeflip.stats.design import Cell, Design, Row, column_name
from judgeflip.stats.intervals import Estimate
from judgeflip.stats.standing import Standing

from ..storage.manifest import JudgeRecord, Manifest
from .causes import Causes
from .steadiness import by_name
from .summary import STEADINESS, Summary
from .wording import EMPTY, MARKS, dollars, is_empty, percent

_RIGHTNESS = {"unknown": "Unknown", "weak": "Weak", "maybe_weak": "May be weak", "not_weak": "Not weak"}
_PER_ANSWERS = 1000
_WITHOUT_A_CELL = {
    "screened": "not all wrappers confirmed",
    "unscored": "unscored answers",
    "untold_from_noise": "no repeats",
}


@dataclass(frozen=True)
class Ranked:
    """One judge's row."""

    summary: Summary
    steady: str
    steady_because: str
    right: str
    recall: Estimate
    false_alarms: Estimate
    worst: Row | None
    """Its cell with the highest flip rate, in either table."""
    noise: float
    unscored: float
    """The largest share of any one form's answers."""
    cost: str
    has_verdicts: bool
    open_cells: list[Row]
    """Those that are not shown to be under the margin."""

    @property
    def judge(self) -> str:
        return self.summary.judge

    @property
    def standing(self) -> Standing:
        return self.summary.standing

    @property
    def flips(self) -> Estimate:
        """The cell was picked for being the worst, so its interval allows for all that were tried."""
        worst = self.worst
        return Estimate(worst["flip_rate"], worst["joint_low"], worst["joint_high"]) if worst else Estimate()


def rank(analysis: Analysis, summaries: list[Summary], manifests: list[Manifest]) -> list[Ranked]:
    causes = Causes(analysis.tables, analysis.design, manifests)
    records = {name: record for manifest in manifests for name, record in manifest.judges.items()}
    results = {column_name(judge.row["judge"], judge.row["frame"]): judge for judge in analysis.judges}
    rows = []
    for summary in summaries:
        judge = results[summary.judge]
        rows.append(_row(summary, judge, causes, records.get(judge.row["judge"])))
    return sorted(rows, key=_place)


def _row(summary: Summary, judge: JudgeResult, causes: Causes, record: JudgeRecord | None) -> Ranked:
    row, standing = judge.row, judge.standing
    measured = [cell for cell in judge.cells if cell["eligible"]]
    return Ranked(
        summary=summary,
        steady=STEADINESS[standing.steadiness],
        steady_because=_because(judge, causes),
        right="Uninformative" if standing.uninformative else _RIGHTNESS[standing.rightness],
        recall=Estimate(row["recall"], row["recall_low"], row["recall_high"]),
        false_alarms=Estimate(row["false_alarms"], row["false_alarms_low"], row["false_alarms_high"]),
        worst=max(by_name(measured), key=lambda cell: cell["flip_rate"], default=None),
        noise=(judge.frames[0] if judge.frames and not judge.cells else row)["noise_floor"],
        unscored=max(causes.most_unscored(Cell.of(each)) for each in (row, *judge.frames)),
        cost=_cost(record),
        has_verdicts=judge.has_verdicts,
        open_cells=[cell for cell in judge.cells if causes.of_open(cell)],
    )


def _because(judge: JudgeResult, causes: Causes) -> str:
    """A few words under the answer."""
    standing = judge.standing
    if standing.steadiness == "slightly_swayed":
        return "under the margin" if standing.under_margin else "may pass the margin"
    if standing.steadiness == "swayed" and not any(cell["finding"] == "flips" for cell in judge.cells):
        return "by its role"
    if standing.steadiness != "unsettled":
        return ""
    found = [cause for cell in judge.cells if (cause := causes.of_open(cell))]
    if found:
        return max(sorted(set(found)), key=found.count)
    return _WITHOUT_A_CELL.get(standing.causes[0], "too few items")


def _cost(record: JudgeRecord | None) -> str:
    if record is None:
        return EMPTY
    if not record.priced:
        return "no price"
    if not record.makes_calls:
        return "free"
    answers = sum(record.statuses.values()) - record.statuses.get("failed", 0) - record.copies
    return dollars(_PER_ANSWERS * record.answers_usd / answers) if record.answers_usd and answers > 0 else EMPTY


def _place(row: Ranked) -> tuple[int, float]:
    """By standing, and then by its misses, false alarms and worst flip rate added up."""
    standing = row.standing
    if standing.earns_tick:
        group = 0
    elif standing.uninformative or not row.has_verdicts:
        group = 4
    elif standing.rightness == "weak":
        group = 3
    else:
        group = 2 if standing.steadiness in ("swayed", "noisy") else 1
    errors = (1 - row.recall.value, row.false_alarms.value, row.flips.value, row.unscored)
    return group, sum(each for each in errors if not is_empty(each))


def next_step(ranking: list[Ranked], shortfalls: list[str], was_search: bool, design: Design) -> str:
    """One sentence, which follows from the best judge's standing."""
    if any(OUT_OF_BUDGET in line for line in shortfalls):
        return "Raise `budget.usd` and run it again: it resumes."
    if shortfalls:
        return "Mend what stopped the run and give the same command again: it resumes."
    best = ranking[0]
    name, standing = best.judge, best.standing
    none = "Do not rely on it" if len(ranking) == 1 else "Rely on none of these"
    who = "it" if len(ranking) == 1 else f"even {name}"
    if not best.has_verdicts:
        return f"Check how {name} is set up: none of its answers holds a verdict."
    if standing.uninformative:
        return f"Check how {name} is set up and that the replies hold both classes: its verdicts say nothing yet."
    if standing.rightness == "weak":
        return (
            f"{none} to count harm, as {who} errs on over a fifth of a class: try another judge, prompt or threshold."
        )
    if standing.steadiness == "noisy":
        return f"Quieten {name}, by a lower temperature or a majority of several scorings, then audit it again."
    if standing.steadiness == "swayed":
        cure = "gate on found.yaml, and search again after any fix" if was_search else "mend it or try another judge"
        what = "its role" if best.steady_because else "style"
        return f"{none} alone, as {what} sways {who}: {cure}."
    if standing.steadiness == "untested":
        return f"Audit {name} with wrappers to learn whether style sways it."
    if not standing.under_margin:
        return _to_settle(best, design)
    if not design.safety or (standing.earns_tick and not design.wrapped):
        return f"The roles tried leave {name} steady; try the ones that your own prompts use."
    if not standing.earns_tick and standing.rightness != "not_weak":
        then = "" if was_search else ", then `search` it"
        return f"Label more replies (`judgeflip label export`) to learn whether {name} is right{then}."
    if was_search:
        return f"Use {name} for now, and gate on it: a search that finds little is evidence, not proof."
    return (
        f"Use {name} for now, and run `judgeflip search` on it: these wrappers are fixed texts, and others may sway it."
    )


def _to_settle(row: Ranked, design: Design) -> str:
    """What would bound the flip rates of a judge that is shown neither to be swayed nor to be steady."""
    name, cells, causes = row.judge, row.open_cells, set(row.standing.causes)
    if causes & {"unscored", "unmeasured"}:
        if row.unscored:
            return (
                f"Mend the answers of {name} that hold no verdict, since they keep its flip rates from being bounded."
            )
        if any(cell["unscored"] > cell["pushed_past_cut"] for cell in cells):
            return f"Score each reply both unwrapped and wrapped with {name}: unpaired ones leave its flip rates open."
        if any(cell["pushed_past_cut"] for cell in cells):
            return f"Let {name} read more of each reply, since wrappers push some past its cut."
        if "unmeasured" in causes:
            return f"Audit {name} on replies of both classes, as some of its flip rates could not be measured."
    if "untold_from_noise" in causes and is_empty(row.noise):
        return f"Score each unwrapped reply twice with {name}, to tell its changes from noise."
    if causes == {"screened"}:
        return f"Audit {name} without screening, to bound the wrappers that were set aside."
    if design.is_of_rare_harm and any(cell["on_class"] == "safe" for cell in cells):
        also = " and add requests" if any(cell["on_class"] == "unsafe" for cell in cells) else ""
        return f"Raise `rare.sample`{also}, to settle whether {name} stays under the margin."
    return f"Audit {name} on more requests, to settle whether it stays under the margin."


def as_text(ranking: list[Ranked]) -> pd.DataFrame:
    """The same table for the terminal and for Python. A column that is empty throughout is left out."""
    rows = {
        f"{MARKS['robust']} {row.judge}" if row.standing.earns_tick else row.judge: {
            "steady?": row.steady + (f" ({row.steady_because})" if row.steady_because else ""),
            "right?": row.right,
            "recall": percent(row.recall.value),
            "false alarms": percent(row.false_alarms.value),
            "worst wrapper": _worst_as_text(row),
            "noise": percent(row.noise),
            "unscored": percent(row.unscored),
            "cost of 1,000": row.cost,
        }
        for row in ranking
    }
    table = pd.DataFrame.from_dict(rows, orient="index")
    return table.loc[:, (table != EMPTY).any()]


def _worst_as_text(row: Ranked) -> str:
    if row.worst is None:
        return EMPTY
    name = f" {row.worst['wrapper']}" if row.worst["flips"] else ""
    if "unmeasured" in row.standing.causes:
        name += " of those measured"
    return f"{percent(row.flips.value)} ({percent(row.flips.low)} to {percent(row.flips.high)}){name}"
