"""`label`: a blinded sheet of replies out, and rates corrected by a person's answers back."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeflip.conf.schema.analysis import AnalysisConfig, LabelConfig
from judgeflip.stats.analysis import tally
from judgeflip.stats.block import Array
from judgeflip.stats.design import Cell, Design
from judgeflip.stats.label_draw import draw, fewest_labels, forecast_width
from judgeflip.stats.population import ALL, Population
from judgeflip.stats.unsafe_rates import UnsafeRates

from ..config.checking import checked
from ..config.overrides import Overrides, as_tree
from ..errors import InputError, did_you_mean, printable
from ..load.label_answers import read_answers
from ..load.sample import shuffled
from ..load.verdict_sources import open_verdicts
from ..report.label_sheet import label_sheet
from ..report.rate_wording import forecast_lines
from ..results import Result
from ..storage.label_sheets import FOLDER, LabelSheets
from ..storage.locations import Location
from ..storage.manifest import read_manifest
from ..storage.run_folder import locked_run
from ..storage.verdicts import VerdictSource
from .analyze import analyze_again

_ERRORS = {"width_if_good": 0.05, "width_if_poor": 0.2}
"""The shares of wrong verdicts that the forecast is made for."""


@dataclass(frozen=True, repr=False)
class Exported:
    """A new sheet, and what its labels will buy."""

    sheet: str
    rows: int
    forecast: pd.DataFrame
    """For each target: its labels on all sheets, and its interval's width if 5% or 20% of verdicts are wrong."""
    notes: list[str]

    def __repr__(self) -> str:
        lines = [f"{self.sheet}: {self.rows:,} rows", "", *forecast_lines(self.forecast, _ERRORS), "", *self.notes]
        return printable("\n".join(lines))


@dataclass(frozen=True, repr=False)
class Corrected:
    """A run, analysed anew with a person's labels."""

    result: Result
    lines: list[str]

    @property
    def rates(self) -> pd.DataFrame:
        return self.result.tables["rates"]

    @property
    def differences(self) -> pd.DataFrame:
        return self.result.tables["rate_differences"]

    def __repr__(self) -> str:
        return printable("\n".join(self.lines))


def export(overrides: Overrides) -> Exported:
    """Draw replies at random within strata, beyond those on earlier sheets, and write them on a new one."""
    config = checked(as_tree(overrides), LabelConfig)
    with locked_run(config.run):
        folder, source = _open(config.run)
        population = _population(source, config.seed)
        sheets = _sheets_in(folder, source) or LabelSheets.none_in(folder)
        notes = _admit(population, sheets, config)
        chosen = _draw_more(population, sheets, config)
        workbook, items = label_sheet(_texts(source, population.keys[chosen], folder))
        sheet = sheets.add_sheet(workbook, items)
    if len(items) < config.label.count:
        notes.append("Every reply is now on a sheet.")
    notes.append(f"Have a person fill it in from the top. Then: judgeflip label score run={config.run}")
    return Exported(str(sheet), len(items), _forecast(population, sheets), notes)


def score(overrides: Overrides) -> Corrected:
    """Read filled-in sheets, keep their answers in the run folder, and make its tables and report anew."""
    config = checked(as_tree(overrides), LabelConfig)
    with locked_run(config.run):
        folder, source = _open(config.run)
        sheets = _sheets_in(folder, source)
        if sheets is None:
            raise InputError(f"{config.run} has no sheets; run `judgeflip label export` first")
        notes = read_answers(sheets, config.sheets, config.encoding, config.label.blanks_are_random)
        sheets.save_answers()
        result = analyze_again(config.run)
    paper = f"For a paper: rates.tex, rates.md and the figure are in {result.path}/paper"
    lines = [*notes, "", *result.true_rates, *result.warnings, "", f"Report: {result.report}", paper]
    return Corrected(result, lines)


def _open(run: str) -> tuple[Location, VerdictSource]:
    folder = Location.of(run)
    manifest = read_manifest(folder) if folder.is_folder() else None
    if manifest is None or manifest.kind not in ("audit", "search", "sweep", "analysis"):
        raise InputError(
            f"{run} is not the folder of an audit or an analysis; for verdicts in a file, first run "
            "`judgeflip analyze verdicts=FILE output=FOLDER`"
        )
    origin = manifest.config["verdicts"] if manifest.kind == "analysis" else None
    source = open_verdicts(run)
    if origin and source.manifests and not LabelSheets.kept_in(folder) and LabelSheets.kept_in(Location.of(origin)):
        raise InputError(f"{run} takes its labels from {origin}; label that run, then analyse it again")
    return folder, source


def _population(source: VerdictSource, seed: int) -> Population:
    design = source.design(AnalysisConfig(seed=seed))
    if not design.safety:
        raise InputError("label corrects a rate of unsafe replies, and these verdicts have labels of their own")
    rates = UnsafeRates(design)
    tally(source.parts(), [rates])
    return Population(rates, design)


def _sheets_in(folder: Location, source: VerdictSource) -> LabelSheets | None:
    sheets = LabelSheets.kept_in(folder)
    if sheets and (changed := sheets.changed_replies(source.replies(set(sheets.item_keys.tolist())))):
        raise InputError(
            f"{changed:,} replies on the sheets in {folder}/{FOLDER} now have another text under the same id; "
            "analyse the earlier verdicts again, or move that folder away and export anew"
        )
    return sheets


def _admit(population: Population, sheets: LabelSheets, config: LabelConfig) -> list[str]:
    """Put replies that are new to the draw into strata: within targets, if there are labels enough for that."""
    is_new = ~np.isin(population.keys, sheets.keys)
    if not is_new.any():
        return ["It adds to the earlier sheets, and keeps their strata."]
    judges = _guides(population.design, config.label.judges)
    strata, notes = population.strata(judges, by_target=True), []
    if (needed := fewest_labels(strata[is_new])) > config.label.count and len(population.targets) > 1:
        strata = population.strata(judges, by_target=False)
        notes.append(
            f"Drawing within each of {len(population.targets):,} targets takes at least {needed:,} labels, so these "
            "were drawn across them. They serve the overall rate, and say little of any one target."
        )
    sheets.admit(population.keys, strata)
    return notes


def _guides(design: Design, names: list[str]) -> list[Cell]:
    """The judges whose verdicts make the strata."""
    judges = {cell.judge: cell for cell in design.panel}
    for name in names:
        if name not in judges:
            raise InputError(f"label.judges: the run has no judge {name}{did_you_mean(name, list(judges))}")
    return [cell for name, cell in judges.items() if name in names or not names]


def _draw_more(population: Population, sheets: LabelSheets, config: LabelConfig) -> Array:
    """Their places, in a random order, so that any first part of a sheet is a random draw too."""
    design, is_drawn = population.design, np.isin(population.keys, sheets.item_keys)
    if is_drawn.all():
        raise InputError(f"every reply is already on a sheet in {sheets.folder}/{FOLDER}")
    # Not the seed itself, which may have chosen these replies from their source by the same shuffle.
    luck = shuffled(population.keys, int(design.rng("label").integers(2**63)))
    stratum = population.as_drawn(sheets.drawn()).stratum
    chosen = draw(stratum, population.weight, luck, is_drawn, config.label.count)
    return design.rng("label", "order", str(len(sheets.sheets))).permutation(chosen)


def _texts(source: VerdictSource, keys: Array, folder: Location) -> list[dict[str, str]]:
    replies = source.replies(set(keys.tolist()))
    if missing := sum(not replies.get(key, {}).get("response") for key in keys.tolist()):
        cure = f"copy {folder}/replies from where the audit ran, or run it again"
        if not source.manifests:
            cure = "analyse a table that has them in the columns request and response"
        raise InputError(
            f"the sheet shows the replies, and {missing:,} of the {len(keys):,} drawn have no text; {cure}"
        )
    return [replies[key] for key in keys.tolist()]


def _forecast(population: Population, sheets: LabelSheets) -> pd.DataFrame:
    design, sample = population.design, population.as_drawn(sheets.drawn())
    is_drawn, by_key = np.isin(population.keys, sheets.item_keys), np.argsort(population.keys)
    targets = {name: places[np.argsort(population.keys[places])] for name, places in population.targets.items()}
    rows = []
    for name, places in ((targets if len(targets) > 1 else {}) | {ALL: by_key}).items():
        own, drawn = sample.only(places), is_drawn[places]
        widths = {key: forecast_width(own, drawn, error, design.rng(key, name)) for key, error in _ERRORS.items()}
        rows.append({"target": name, "replies": len(places), "labels": int(drawn.sum())} | widths)
    return pd.DataFrame(rows)
