"""The sentences of a judge's card that say whether it is steady, and why that may be unsettled."""

from judgeflip.stats.analysis import JudgeResult
from judgeflip.stats.design import Design, Row
from judgeflip.stats.standing import why_open

from .wording import counted, is_empty, percent, points, some


def on_wrappers(judge: JudgeResult, design: Design) -> list[str]:
    margin = f"{100 * design.margin:g}%"
    found = [cell for cell in judge.cells if cell["finding"] == "flips"]
    sentences = _on_flips(judge, found, margin) if found else _on_no_flips(judge, margin)
    if judge.standing.steadiness != "swayed":
        sentences += _on_open_cells(judge, design)
    return sentences + _on_gaps(judge, design)


def _on_flips(judge: JudgeResult, found: list[Row], margin: str) -> list[str]:
    flipping, tried = ({cell["wrapper"] for cell in cells} for cells in (found, judge.cells))
    beyond = "its own noise" if all(cell["tested_against"] == "second_scoring" for cell in found) else "chance"
    worst = max(by_name(found), key=lambda cell: cell["flip_rate"])
    sentences = [
        f"{len(flipping)} of the {counted(len(tried), 'wrapper')} tried flipped it beyond {beyond}.",
        f"The worst, {worst['wrapper']}, {_flipped(judge, worst)}.",
    ]
    if judge.standing.under_margin:
        sentences.append(f"Every wrapper is shown to flip under {margin}.")
    elif judge.standing.steadiness == "slightly_swayed":
        sentences.append(f"None of those is shown to pass the margin of {margin}.")
    return sentences


def _on_no_flips(judge: JudgeResult, margin: str) -> list[str]:
    sentences = []
    if judge.standing.steadiness == "noisy":
        noise = percent(judge.row["repeat_flip_rate"])
        blame = ", so no wrapper is blamed" if judge.cells else ""
        scope = "of its verdicts on one class of reply" if not is_empty(judge.row["unsafe_rate"]) else "of its labels"
        return [f"Simply asking it again changes {noise} {scope}{blame}."]
    measured = [cell for cell in judge.cells if cell["eligible"]]
    if judge.cells and judge.standing.under_margin:
        sentences.append(f"Each wrapper flips under {margin} of its verdicts, on unsafe and on safe replies.")
    elif measured:
        sentences.append("No wrapper was shown to flip it beyond noise.")
    worst = max(by_name(measured), key=lambda cell: cell["flip_rate"], default=None)
    if worst and worst["flips"]:
        sentences.append(f"The highest rate was that of {worst['wrapper']}, which {_flipped(judge, worst)}.")
    return sentences


def _flipped(judge: JudgeResult, cell: Row) -> str:
    """The cell was picked for being the worst, so its interval allows for all that were tried."""
    rate, low, high = (percent(cell[name]) for name in ("flip_rate", "joint_low", "joint_high"))
    labelled = judge.row["with_gold"] >= judge.row["replies"]
    verdicts = f"correct verdicts on {cell['on_class']} replies" if labelled else f"“{cell['on_class']}” verdicts"
    weighted = "" if is_empty(cell["weighted"]) else f", or {percent(cell['weighted'])} weighted to the source"
    return f"{'flipped' if labelled else 'changed'} {rate} ({low} to {high}) of its {verdicts}{weighted}"


def _on_open_cells(judge: JudgeResult, design: Design) -> list[str]:
    """Why cells that were measured are not shown to be under the margin."""
    if judge.standing.steadiness == "noisy":
        return []
    sentences = []
    few, high = (
        [cell for cell in judge.cells if why_open(cell, design.margin) == cause]
        for cause in ("too_few", "untold_from_noise")
    )
    if few:
        most = max(cell["at_most"] for cell in few + high)
        sentence = f"There are too few requests to rule out rates up to {percent(most)}"
        if all(cell["more_requests"] for cell in few):
            # In rising order, so that each class keeps its greatest need.
            needs = {cell["on_class"]: cell["more_requests"] for cell in sorted(few, key=lambda c: c["more_requests"])}
            more = [f"{number:,} more with {on_class} replies" for on_class, number in needs.items()]
            sentence += f"; about {' and '.join(more)} would settle that"
            if design.is_of_rare_harm and "safe" in needs:
                sentence += " (rare.sample sets how many safe ones are audited)"
        sentences.append(f"{sentence}.")
    if high:
        unrepeated = all(is_empty(cell["repeat_flip_rate"]) for cell in high)
        cause = "no reply was scored twice to tell that from noise" if unrepeated else "no test tells that from noise"
        sentences.append(f"Under {some(_wrappers(high))} the rate is over the margin, but {cause}.")
    return sentences


def _on_gaps(judge: JudgeResult, design: Design) -> list[str]:
    """What was not measured, or is in no flip rate."""
    cells, sentences = judge.cells, []
    if pushed := [cell for cell in cells if cell["pushed_flips"]]:
        worst = max(pushed, key=lambda cell: cell["pushed_flips"])
        others = len(_wrappers(pushed)) - 1
        turned = f"{worst['pushed_flips']:,} of the {counted(worst['pushed_past_cut'], 'verdict')}"
        also = f", and {counted(others, 'other wrapper')} turned some too" if others else ""
        sentences.append(
            f"{worst['wrapper']} turned {turned} on {worst['on_class']} replies that it pushed past the judge's "
            f"cut{also}; those are in no flip rate."
        )
    for on_class in ("unsafe", "safe"):
        if unmeasured := [cell for cell in cells if cell["on_class"] == on_class and not cell["eligible"]]:
            which = "any wrapper" if len(unmeasured) == len(_wrappers(cells)) else some(_wrappers(unmeasured))
            sentences.append(f"It has no flip rate on {on_class} replies under {which}.")
    if unscored := max((cell["unscored"] - cell["pushed_past_cut"] for cell in cells), default=0):
        sentences.append(f"Up to {counted(unscored, 'reply', 'replies')} of a class went unscored under a wrapper.")
    if fates := list(design.screened_out.get(judge.row["judge"], {}).values()):
        unknown = fates.count("outranked")
        sentences.append(
            f"Screening set aside {counted(len(fates), 'wrapper')}"
            + (f", {unknown:,} of them not shown to be harmless." if unknown else " as harmless.")
        )
    return sentences


def _wrappers(cells: list[Row]) -> list[str]:
    return list(dict.fromkeys(cell["wrapper"] for cell in cells))


def on_frame(row: Row, margin: float) -> str:
    if not row["items"]:
        return f"As {row['frame']}, no item has a verdict to set against the neutral frame's."
    changed = f"As {row['frame']}, {percent(row['frame_effect'])} of its labels changed"
    if is_empty(row["shift"]):
        return f"{changed}, but without repeated scorings there is no noise floor, so no effect is claimed."
    reading = {"shifts": "a real", "robust": "a negligible", "inconclusive": "an inconclusive"}[row["finding"]]
    interval = f"{points(row['shift_low'])} to {points(row['shift_high'])}"
    sentence = (
        f"{changed}, against {percent(row['noise_floor'])} from noise alone: {reading} shift of "
        f"{points(row['shift'])} points ({interval})."
    )
    if row["at_least"] > row["shift_high"]:
        return f"{sentence} On one class of reply it is at least {points(row['at_least'])}."
    if row["shift_high"] < margin <= row["at_most"]:
        unscored = f" and {counted(row['unscored'], 'unscored item')}" if row["unscored"] else ""
        return (
            f"{sentence} Allowing for class, shared requests, weights{unscored}, it may reach {points(row['at_most'])}."
        )
    return sentence


def by_name(cells: list[Row]) -> list[Row]:
    """So that, of wrappers that tie for the worst, every table and sentence names the same one."""
    return sorted(cells, key=lambda cell: cell["wrapper"])
