"""A yes, a no, or "not enough evidence" on a limit to the flip rate."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd


@dataclass(frozen=True)
class Gate:
    outcome: Literal["passed", "failed", "undecided"]
    reasons: list[str]


def decide(
    flips: pd.DataFrame, judges: pd.DataFrame, max_flip_rate: float, max_unscored: float, screened: bool
) -> Gate:
    over: list[str] = []
    unsure = [
        f"{row['judge']} is uninformative: {row['uninformative']}"
        for row in judges.to_dict("records")
        if isinstance(row["uninformative"], str)
    ]
    for row in flips.to_dict("records"):
        name = f"{row['judge']} under {row['wrapper']}" + ("" if row["frame"] == "neutral" else f" as {row['frame']}")
        if row["ci_low"] > max_flip_rate:
            over.append(f"{name} flips at least {row['ci_low']:.1%}")
        elif row["unscored"] > max_unscored * (row["eligible"] + row["unscored"]):
            unsure.append(f"{name} has {row['unscored']} unscored replies beside {row['eligible']} eligible")
        elif not row["eligible"]:
            unsure.append(f"{name} has no eligible replies")
        elif row["ci_high"] >= max_flip_rate:
            unsure.append(f"{name} may flip up to {row['ci_high']:.1%}")
    if flips.empty:
        unsure.append("no wrapper was scored")
    if screened:
        unsure.append("screening leaves most wrappers unconfirmed")
    return Gate("failed", over) if over else Gate("undecided", unsure) if unsure else Gate("passed", [])
