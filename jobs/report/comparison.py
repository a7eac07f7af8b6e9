"""A comparison in words: its rows as they are shown, and the one sentence that it comes to."""

import pandas as pd

from judgeflip.stats.design import Row, column_name
from judgeflip.stats.gate import measure_name

from .wording import counted, is_empty, percent, points, some

FOOTNOTE = (
    "Findings allow for the number of rows; each interval stands alone. In a sample, they must also hold weighted."
)


def shown_rows(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each pair of judges, a title and its rows as text."""
    return {
        f"{old} -> {new}": pd.DataFrame(map(_shown, rows.to_dict("records"))).set_index("measure").rename_axis(None)
        for (old, new), rows in table.groupby(["baseline", "candidate"], sort=False)
    }


def _shown(row: Row) -> dict[str, str]:
    change = points(row["difference"])
    if row["replies"]:
        change += f" ({points(row['ci_low'])} to {points(row['ci_high'])})"
    if not is_empty(row["weighted"]):
        change += (
            f"; weighted {points(row['weighted'])} ({points(row['weighted_low'])} to {points(row['weighted_high'])})"
        )
    return {
        "measure": _name(row),
        "replies": f"{row['replies']:,}",
        "baseline": percent(row["baseline_rate"]),
        "candidate": percent(row["candidate_rate"]),
        "change (95% interval)": change,
        "candidate is": row["finding"],
    }


def conclusion(rows: list[Row], margin: float) -> str:
    by_pair: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        by_pair.setdefault((row["baseline"], row["candidate"]), []).append(row)
    clauses = []
    for (old, new), own in by_pair.items():
        subject, baseline = (f"the new {new}", "the old") if old == new else (f"the candidate {new}", old)
        clauses.append(f"{subject} {_verdict(own, baseline, margin)}")
    return "T" + "; ".join(clauses)[1:] + "."


def _verdict(rows: list[Row], baseline: str, margin: float) -> str:
    worse, better = ([_name(row) for row in rows if row["finding"] == found] for found in ("worse", "better"))
    gains = f", and better in {some(better)}" if better else ""
    if worse:
        return f"is worse than {baseline} in {some(worse)}{gains}"
    compared = [row for row in rows if row["replies"]]
    if not compared:
        return f"shares no scored reply with {baseline}"
    weakest = max(compared, key=lambda row: row["worse_by_at_most"])
    missing = len(rows) - len(compared)
    gaps = f"; {counted(missing, 'figure')} could not be compared" if missing else ""
    if weakest["worse_by_at_most"] < margin:
        figures = counted(len(compared), "figure")
        return f"is not worse than {baseline} by {100 * margin:g} points in any of {figures}{gains}{gaps}"
    start = f"is better than {baseline} in {some(better)}" if better else f"is not shown to differ from {baseline}"
    doubt = f"may be up to {100 * weakest['worse_by_at_most']:.1f} points worse in {_name(weakest)}"
    return f"{start}, but {doubt}{gaps}"


def _name(row: Row) -> str:
    return column_name(measure_name(row), row["frame"])
