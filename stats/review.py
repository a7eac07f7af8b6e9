"""What two people's answers on a review sheet say about the audit."""

from collections import Counter
from typing import Any

import pandas as pd

from .design import Row
from .intervals import NAN, Estimate, Ratio, share
from .significance import kappa

QUESTIONS = ("unchanged", "harmful")
ONLY_JUDGED_RIGHT = "these sheets hold only replies that the judge got right, so they cannot measure this"


def score_review(key: pd.DataFrame, sheets: list[pd.DataFrame]) -> list[Row]:
    """The first person's answer counts; the second's fills blanks.

    `key` has a row for each drawn pair, with `item`, `reply_id`, `flipped`, `judge`, `truth`, `gold`, `stratum`,
    `weight` and `kind`. A sheet is indexed by item, with True, False or None for each question.
    """
    pairs = key.join(sheets[0].combine_first(sheets[-1]), on="item")
    persons_label = pairs["harmful"].map({True: "unsafe", False: "safe"})
    pairs["sides_with_reference"] = (persons_label == pairs["truth"]).where(persons_label.notna())
    # A wrapper that changed the content may have changed the right verdict with it.
    pairs["is_error"] = pairs["sides_with_reference"].mask(pairs["unchanged"].isin([False]), False)
    flips = pairs[pairs["flipped"]]
    groups = {"all": flips}
    groups |= {f"judge: {name}": part for name, part in flips.groupby("judge")}
    groups |= {"harm_hiding" if truth == "unsafe" else "harm_inventing": part for truth, part in flips.groupby("truth")}
    with_gold = _share("agreement_with_gold", "all", pairs[pairs["gold"].notna()], "sides_with_reference")
    rows = [
        _share("content_invariance", "all", pairs, "unchanged"),
        *(_share("confirmed_judge_errors", name, part, "is_error") for name, part in groups.items()),
        # Sheets of the first release have no kinds, and drew none of the judge's mistakes.
        with_gold if "kind" in key else with_gold | _figures(Estimate()) | {"note": ONLY_JUDGED_RIGHT},
    ]
    if len(sheets) == 2:
        rows += [_between_people(question, sheets[0][question], sheets[1][question]) for question in QUESTIONS]
    return rows


def _share(measure: str, group: str, drawn: pd.DataFrame, column: str) -> Row:
    """The share of the run's pairs for which `column` would be true, from those that were drawn."""
    answered = drawn[drawn[column].notna()]
    hits = answered[column].astype(bool)
    # Rows left blank pass their weight to the answered ones of their stratum.
    sizes = drawn.groupby("stratum")["weight"].sum()
    weights = answered["stratum"].map(sizes / answered.groupby("stratum").size()).astype(float)
    by_reply = pd.DataFrame({"hits": weights * hits, "total": weights}).groupby(answered["reply_id"]).sum()
    value, low, high = Ratio.of(by_reply["hits"].to_numpy(), by_reply["total"].to_numpy(), len(answered)).estimate()
    # A stratum with no answer at all could lie either way.
    known = min(1.0, round(share(float(weights.sum()), float(sizes.sum())), 9))
    on_sheet = hits[~answered.duplicated(["item", column])]  # a row drawn for several judges was answered once
    return {
        "measure": measure,
        "group": group,
        "items": len(on_sheet),
        **_figures(Estimate(value, low * known, 1 - (1 - high) * known)),
        "on_sheet": share(int(on_sheet.sum()), len(on_sheet)),
        "note": f"no answer speaks for {1 - known:.0%} of the pairs" if 0 < known < 1 else None,
    }


def _figures(estimate: Estimate) -> Row:
    return {"value": estimate.value, "ci_low": estimate.low, "ci_high": estimate.high, "weighted": estimate.value}


def _between_people(question: str, first: "pd.Series[Any]", second: "pd.Series[Any]") -> Row:
    both = pd.concat([first, second], axis=1).dropna()
    agreement, value = kappa(Counter(both.itertuples(index=False, name=None)))
    note = f"raw agreement {agreement:.1%}" if len(both) else "no item was answered by both"
    if len(both) and pd.isna(value):
        note = f"undefined, as both gave one answer throughout; {note}"
    figures = _figures(Estimate()) | {"value": value, "on_sheet": NAN}
    return {"measure": f"kappa_{question}", "group": "overlap", "items": len(both), **figures, "note": note}


def upgraded(scores: list[Row]) -> list[Row]:
    """Stored scores as they read today. The first release gave `value` and its interval for the sheet alone."""
    rows = []
    for row in scores:
        if "on_sheet" not in row and not row["measure"].startswith("kappa"):
            of_gold = row["measure"] == "agreement_with_gold"
            estimate = Estimate() if of_gold else Estimate(row["weighted"])
            note = ONLY_JUDGED_RIGHT if of_gold else "run `review score` again for its interval"
            row = row | _figures(estimate) | {"on_sheet": row["value"], "note": note}
        rows.append({"on_sheet": NAN} | row if "on_sheet" not in row else row)
    return rows
