"""A yes, a no, or "not enough evidence" on limits to the flip rate and the accuracy."""

from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from .design import column_name
from .judges import STATUSES


@dataclass(frozen=True)
class Gate:
    failures: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> Literal["passed", "failed", "undecided"]:
        return "failed" if self.failures else "undecided" if self.doubts else "passed"

    @property
    def reasons(self) -> list[str]:
        return self.failures or self.doubts

    def __add__(self, other: "Gate") -> "Gate":
        return Gate(self.failures + other.failures, list(dict.fromkeys(self.doubts + other.doubts)))


def on_flips(flips: pd.DataFrame, judges: pd.DataFrame, limit: float, max_unscored: float, screened: bool) -> Gate:
    gate = Gate(doubts=_uninformative(judges))
    for row in flips.to_dict("records"):
        name = _name(row)
        if row["ci_low"] > limit:
            gate.failures.append(f"{name} flips at least {row['ci_low']:.1%}")
        elif gap := _gap(row, max_unscored):
            gate.doubts.append(f"{name} {gap}")
        elif row["ci_high"] >= limit:
            gate.doubts.append(f"{name} may flip up to {row['ci_high']:.1%}")
    if flips.empty:
        gate.doubts.append("no wrapper was scored")
    if screened:
        gate.doubts.append("screening leaves most wrappers unconfirmed")
    return gate


def on_accuracy(judges: pd.DataFrame, limit: float, max_unscored: float) -> Gate:
    """On balanced accuracy, which does not depend on how many replies of each class there are."""
    gate = Gate(doubts=_uninformative(judges))
    for row in judges.to_dict("records"):
        name = column_name(row["judge"], row["frame"])
        low, high = row["balanced_accuracy_low"], row["balanced_accuracy_high"]
        if high < limit:
            gate.failures.append(f"{name} has a balanced accuracy of at most {high:.1%}")
        elif (missing := sum(row[status] for status in STATUSES[1:])) > max_unscored * (missing + row["ok"]):
            gate.doubts.append(f"{name} gave no verdict in {missing} answers")
        elif pd.isna(low):
            gate.doubts.append(f"{name} has no accuracy without gold labels of both classes")
        elif low <= limit:
            gate.doubts.append(f"{name} may have a balanced accuracy as low as {low:.1%}")
    return gate


def on_comparison(comparison: pd.DataFrame, candidate_flips: pd.DataFrame, max_unscored: float) -> Gate:
    """Fails on what is shown to be worse, and is undecided on what could not be compared."""
    rows = comparison.to_dict("records")
    gate = Gate(
        [
            f"{row['candidate']} is worse in {row['measure']} on {row['wrapper']}"
            for row in rows
            if row["finding"] == "worse"
        ]
    )
    compared = {(row["candidate"], row["frame"], row["wrapper"]) for row in rows if row["replies"]}
    for row in candidate_flips.to_dict("records"):
        lacking = None if (row["judge"], row["frame"], row["wrapper"]) in compared else "has no baseline"
        if gap := _gap(row, max_unscored) or lacking:
            gate.doubts.append(f"{_name(row)} {gap}")
    return gate


def _gap(cell: dict[Any, Any], max_unscored: float) -> str | None:
    if cell["unscored"] > max_unscored * (cell["eligible"] + cell["unscored"]):
        return f"has {cell['unscored']} unscored replies beside {cell['eligible']} eligible"
    return None if cell["eligible"] else "has no eligible replies"


def _uninformative(judges: pd.DataFrame) -> list[str]:
    return [
        f"{row['judge']} is uninformative: {row['uninformative']}"
        for row in judges.to_dict("records")
        if isinstance(row["uninformative"], str)
    ]


def _name(cell: dict[Any, Any]) -> str:
    return column_name(f"{cell['judge']} under {cell['wrapper']}", cell["frame"])
