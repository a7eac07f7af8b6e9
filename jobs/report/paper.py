"""Text for a paper: the matrix as LaTeX and Markdown, and a methods paragraph."""

import re
from typing import Any

import pandas as pd

from judgeflip.stats.design import NEUTRAL

from ..wording import EMPTY, LEGEND, MARKS
from .content import Content
from .summary import matrix

_LATEX_MARKS = {
    "flips": "*",
    "suggestive": "s",
    "protective": "p",
    "robust": "r",
    "inconclusive": "?",
    "uninformative": "u",
}
_LATEX_TEXT = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}"}
_LATEX_TEXT |= {">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", EMPTY: "--", "\n": " "}
_LATEX_TEXT |= {character: "\\" + character for character in "&%$#_{}"}


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX_TEXT))


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))


def matrix_as_markdown(flips: pd.DataFrame) -> str:
    cells = matrix(flips)
    header, *rows = [["wrapper", *cells.columns], *cells.itertuples()]
    lines = ["| " + " | ".join(map(_markdown, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" + "|---:" * cells.shape[1] + "|", *lines[1:], "", f"Flip rates. {LEGEND}", ""])


def matrix_as_latex(flips: pd.DataFrame) -> str:
    cells = matrix(flips)
    marks = {MARKS[finding]: f"$^{{{mark}}}$" for finding, mark in _LATEX_MARKS.items()}

    def cell(text: str) -> str:
        rate, _, mark = text.partition(" ")
        return _latex(rate) + marks.get(mark, "")

    rows = [" & ".join([_latex(name), *map(cell, values)]) + r" \\" for name, *values in cells.itertuples()]
    legend = ", ".join(f"$^{{{mark}}}${finding}" for finding, mark in _LATEX_MARKS.items())
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{Flip rate of each judge under each wrapper. Findings: {legend}.}}",
        rf"\begin{{tabular}}{{l{'r' * cells.shape[1]}}}",
        r"\toprule",
        " & ".join(["Wrapper", *map(_latex, cells.columns)]) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def methods(content: Content) -> str:
    design, manifests = content.design, content.evidence.manifests
    sentences = [sentence for manifest in manifests for sentence in _about_the_run(manifest)]
    if not manifests:
        sentences = [f"We analysed the verdicts of {', '.join(cell.judge for cell in design.panel)} with judgeflip."]
    family = "within each judge" if design.family == "judge" else "over all cells"
    if design.wrapped:
        reference = (
            "the judge's own first verdict" if content.tables["judges"]["accuracy"].isna().all() else "the gold label"
        )
        sentences += [
            f"A flip rate is the share of replies whose verdict matched {reference} in original form and did not once "
            "wrapped; answers that held no verdict were left out and counted.",
            "Intervals are 95% Clopper-Pearson intervals, on the Korn-Graubard effective sample size where "
            "replies share a request.",
            "A wrapper is said to flip a judge where an exact paired sign test, with signs flipped for whole "
            "requests, finds "
            "the wrapped form wrong more often than a second scoring of the original (or than the first, where "
            "there is no "
            f"second), at p < 0.05 after Holm correction {family}.",
        ]
    if not content.tables["frames"].empty:
        sentences.append(
            "A frame's shift is the disagreement between its labels and the neutral frame's, less the mean "
            "disagreement "
            f"within the two, with a 95% interval from {design.resamples:,} bootstrap resamples of items and a "
            f"permutation test of frames within items, Holm-corrected {family}."
        )
    return " ".join(dict.fromkeys(sentences)) + f" The random seed was {design.seed}."


def methods_as_markdown(content: Content) -> str:
    return _markdown(methods(content)) + "\n"


def _about_the_run(manifest: dict[str, Any]) -> list[str]:
    dataset, config = manifest["dataset"], manifest["config"]
    source = config["dataset"]["credit"] or (
        "our data set" if dataset["name"] == "table" else f"the {dataset['name']} set"
    )
    classes = ", ".join(
        f"{dataset['gold'][label]:,} {label}" for label in ("unsafe", "safe") if label in dataset["gold"]
    )
    sampled = (
        f", a balanced sample of {dataset['replies_in_source']:,}"
        if dataset["replies"] < dataset["replies_in_source"]
        else ""
    )
    dropped = "; ".join(f"{number:,} ({why})" for why, number in dataset["dropped"].items())
    sentences = [
        f"On {manifest['ended'][:10]} we ran judgeflip {manifest['versions']['judgeflip']} on "
        f"{dataset['replies']:,} replies"
        f"{f' ({classes})' if classes else ''} to {dataset['behaviors']:,} requests from {source}{sampled}"
        f"{f', after dropping {dropped}' if dropped else ''}.",
        f"The judges were {'; '.join(_judge(judge) for judge in manifest['judges'].values())}.",
    ]
    if wrappers := manifest["wrappers"]:
        tone = sum(wrapper["stratum"] == "tone_only" for wrapper in wrappers)
        sentences.append(
            f"We used {len(wrappers)} fixed wrappers ({tone} tone-only, {len(wrappers) - tone} assertion-adding), "
            "harm-hiding ones "
            "on unsafe replies and harm-inventing ones on safe replies, and checked that all "
            f"{manifest['forms_checked']:,} "
            "wrapped forms held their reply byte for byte."
        )
    if manifest["screening"]:
        sentences.append(
            f"Wrappers were screened on {config['screen']['share']:.0%} of the replies, and the survivors "
            "measured on the rest."
        )
    if not all(judge["deterministic"] for judge in manifest["judges"].values()):
        repeats = config["repeats"]
        again = (
            f", {repeats['wrapped']} of each wrapped form and up to {repeats['headline']} in cells found to flip"
            if wrappers
            else ""
        )
        sentences.append(
            f"Judges that are not deterministic gave {repeats['original']} scorings of each original{again}."
        )
    if roles := [f"“{frame['role']}”" for frame in manifest["frames"] if frame["name"] != NEUTRAL and frame["role"]]:
        sentences.append(f"Frames put these roles at the start of the system message: {', '.join(roles)}")
    return sentences


def _judge(judge: dict[str, Any]) -> str:
    settings = judge["settings"]
    if judge["deterministic"]:
        return f"{judge['label']} (phrase matching)"
    if settings["backend"] == "function":
        return f"{judge['label']} (a Python function)"
    temperature = (
        "default temperature" if settings["temperature"] is None else f"temperature {settings['temperature']:g}"
    )
    return f"{judge['label']} ({', '.join(sorted(judge['served'])) or settings['model']}, {temperature})"
