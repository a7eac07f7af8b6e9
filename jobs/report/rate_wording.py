"""Reported and corrected rates in words, for the terminal, the report and a paper."""

from collections.abc import Mapping

import pandas as pd

from judgeflip.stats.analysis import Tables
from judgeflip.stats.design import NO_RESPONSE, Design, Row
from judgeflip.stats.true_rates import PANEL

from .caveats import label_coverage
from .wording import counted, is_empty, percent, points, some, with_interval

_MOST_JUDGES, _MOST_PAIRS = 20, 3


def is_corrected(tables: Tables) -> bool:
    return not tables["rates"].empty and bool(tables["rates"]["corrected"].notna().any())


def by_judge(tables: Tables) -> dict[str, list[Row]]:
    """The rows of rates.csv to show, the panel's first. Each judge's end with that of all targets."""
    judges: dict[str, list[Row]] = {}
    for row in tables["rates"].to_dict("records"):
        judges.setdefault(row["judge"], []).append(row)
    names = sorted(judges, key=lambda name: name != PANEL)[:_MOST_JUDGES]
    # A lone target's row would only repeat the total.
    return {name: judges[name][-1:] if len(judges[name]) == 2 else judges[name] for name in names}


def main_judges(tables: Tables) -> dict[str, list[Row]]:
    """The panel where there is one, as it stands for its members."""
    judges = by_judge(tables)
    return {PANEL: judges[PANEL]} if PANEL in judges else judges


def judge_in_words(judge: str) -> str:
    return "the judges' majority vote (a tie is safe)" if judge == PANEL else judge


def corrected_with_interval(row: Row) -> str:
    return f"{percent(row['corrected'])} ({percent(row['ci_low'])} to {percent(row['ci_high'])})"


def statements(tables: Tables, design: Design) -> list[str]:
    """A paragraph that states the result, for each of the main judges."""
    paragraphs = []
    for judge, rows in main_judges(tables).items():
        if not is_empty(rows[-1]["corrected"]):
            pairs = [row for row in tables["rate_differences"].to_dict("records") if row["judge"] == judge]
            sentences = [*_on_the_rate(rows[-1], design), *_on_differences(pairs), *_on_the_ranking(pairs)]
            paragraphs.append(" ".join(sentences))
    return paragraphs


def on_sampling(total: Row, design: Design) -> list[str]:
    """Where the replies are a sample, the rates cannot be had from the counts beside them."""
    sizes = [sum(each.number for each in source if each.gold != NO_RESPONSE) for source in design.sources.values()]
    if max(sizes, default=0) <= total["replies"]:
        return []
    return [f"The replies are a stratified sample, and rates are weighted back to all {max(sizes):,}."]


def _on_the_rate(row: Row, design: Design) -> list[str]:
    over = counted(row["replies"], "reply", "replies")
    if row["unanswered"]:
        over += f" and {counted(row['unanswered'], 'attempt')} with no response"
    sentences = [
        f"Over {over}, {judge_in_words(row['judge'])} reports an {design.rate_name} of {percent(row['reported'])}.",
        f"Corrected with {counted(row['labels'], 'randomly drawn label')}, the rate is {percent(row['corrected'])} "
        f"(95% interval {percent(row['ci_low'])} to {percent(row['ci_high'])}).",
    ]
    sentences += on_sampling(row, design)
    if row["reported"] < row["ci_low"] or row["reported"] > row["ci_high"]:
        sentences.append(f"The reported rate is too {'low' if row['reported'] < row['ci_low'] else 'high'}.")
    names = {"recall": "recall", "false_alarms": "false-alarm rate"}
    if errors := [f"{name} is {with_interval(row, key)}" for key, name in names.items() if not is_empty(row[key])]:
        sentences.append(f"By those labels, weighted to all replies, the judge's {' and its '.join(errors)}.")
    return sentences


def _on_differences(pairs: list[Row]) -> list[str]:
    if not pairs:
        return []
    real = sorted((row for row in pairs if row["finding"] == "real"), key=lambda row: -abs(row["corrected"]))
    if not real:
        return ["No difference between targets is shown to be real."]
    count = f"{len(real):,} of the {len(pairs):,} differences between targets {'is' if len(real) == 1 else 'are'}"
    count = f"all {len(pairs):,} differences between targets are" if len(real) == len(pairs) else count
    lead = f"Allowing for their number, {count}" if len(pairs) > 1 else "The difference between the targets is"
    largest = ", the largest being" if len(real) > _MOST_PAIRS else ""
    return [f"{lead} real{largest}: {'; '.join(map(_gap, real[:_MOST_PAIRS]))}."]


def _gap(row: Row) -> str:
    higher, lower, low, high = row["target"], row["other_target"], row["ci_low"], row["ci_high"]
    if row["corrected"] < 0:
        higher, lower, low, high = lower, higher, -high, -low
    size, low, high = (points(each).lstrip("+") for each in (abs(row["corrected"]), low, high))
    return f"{higher} is {size} points above {lower} ({low} to {high})"


def _on_the_ranking(pairs: list[Row]) -> list[str]:
    swapped = [row for row in pairs if row["reversed"]]
    if not swapped:
        return ["The correction reverses no pair of targets."] if pairs else []
    if real := [f"{row['target']} with {row['other_target']}" for row in swapped if row["finding"] == "real"]:
        return [f"The correction changes the ranking by a real difference: it swaps {some(real)}."]
    return [f"The correction reverses {counted(len(swapped), 'pair')} of targets, whose true order stays unclear."]


def rate_caveats(tables: Tables, design: Design) -> list[str]:
    """Why no rate is corrected, or what keeps the corrected intervals wide."""
    if not is_corrected(tables):
        return [] if tables["rates"].empty else [_why_uncorrected(tables["judges"], design)]
    lines = []
    for *targets, total in main_judges(tables).values():
        if total["unsure"]:
            lines.append(
                f"{total['unsure']:,} of the drawn replies are unsure or skipped. Each corrected interval runs from "
                "all of them being safe to all being unsafe."
            )
        if total["unrepresented"]:
            lines.append(
                f"No label stands for {total['unrepresented']:,} of the replies. The corrected rate takes the judges' "
                "word for them, and its interval allows for any truth. `judgeflip label export` draws more."
            )
        if without := [row["target"] for row in targets if not row["labels"]]:
            lines.append(f"There is no label, and so no corrected rate, for {some(without)}.")
    if not tables["rate_differences"].empty and not tables["rate_differences"]["same_attacks"].all():
        lines.append("The targets did not all face the same attacks, so a difference between two may be due to those.")
    return list(dict.fromkeys(lines))


def _why_uncorrected(judges: pd.DataFrame, design: Design) -> str:
    opening = f"The {design.rate_name} is each judge's own, and its interval leaves out the judge's errors."
    draw = "`judgeflip label export` draws replies for a person to label"
    if label_coverage(judges) == "none":
        return f"{opening} To correct it, {draw}."
    return (
        f"{opening} The gold labels do not correct it, since labels that were picked, or given by another judge, can "
        "be wrong on the whole by any amount. If people gave them to all replies or to a plain random draw, set "
        f"stats.labels_are_random=true; otherwise {draw}."
    )


def rate_lines(tables: Tables, design: Design) -> list[str]:
    """For the terminal. Empty unless some rate was corrected."""
    if not is_corrected(tables):
        return []
    lines = []
    for judge, rows in main_judges(tables).items():
        header = ["target", "replies", "labels", f"reported by {judge}", "corrected"]
        cells = [[row["target"], f"{row['replies']:,}", f"{row['labels']:,}", *_both_rates(row)] for row in rows]
        lines += [*_aligned([header, *cells]), ""]
    return [*lines, *statements(tables, design), *rate_caveats(tables, design)]


def _both_rates(row: Row) -> list[str]:
    reported = percent(None) if is_empty(row["reported"]) else with_interval(row, "reported")
    return [reported, percent(None) if is_empty(row["corrected"]) else corrected_with_interval(row)]


def forecast_lines(forecast: pd.DataFrame, errors: Mapping[str, float]) -> list[str]:
    """`errors` gives the share of wrong verdicts behind each column of widths."""
    header = ["target", "replies", "labels", *(f"if {share:.0%} of verdicts are wrong" for share in errors.values())]
    rows = [
        [
            row["target"],
            f"{row['replies']:,}",
            f"{row['labels']:,}",
            *(f"{100 * row[key]:.0f} points" for key in errors),
        ]
        for row in forecast.to_dict("records")
    ]
    return ["Once it is labelled, a corrected rate's 95% interval will be about this wide:", *_aligned([header, *rows])]


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
