"""The reduce stage: from verdicts to tables, gate, report and the files for a paper."""

import dataclasses
import functools
import operator
from collections.abc import Mapping
from typing import Any

import pandas as pd

from judgeflip.conf.schema.analysis import AnalysisConfig, GateSettings
from judgeflip.stats.analysis import Analysis, Tables, analyse
from judgeflip.stats.design import Design
from judgeflip.stats.flip_sample import FlipSample
from judgeflip.stats.gate import Gate, on_accuracy, on_false_alarms, on_flips, on_recall
from judgeflip.stats.population import Drawn
from judgeflip.stats.review import upgraded

from ..results import Result
from ..storage.csv_tables import as_csv
from ..storage.label_sheets import LabelSheets
from ..storage.locations import Location
from ..storage.manifest import Manifest, as_plain
from ..storage.published import publish
from ..storage.review_pin import review_is_stale
from ..storage.run_folder import PREVIOUS
from ..storage.verdicts import VerdictSource
from .caveats import caveats, templated_judges, warnings
from .content import Content
from .examples import gather_examples
from .page import report_files
from .plotting import Plot, styled
from .provenance import with_doubts_about_answers
from .ranking import as_text, next_step, rank
from .rate_paper import rate_files
from .rate_plots import rate_plots
from .rate_wording import rate_caveats, rate_lines, statements
from .reuse import reuse_lines
from .search import found_file, search_table
from .summary import summarise

LIMITS = {
    "max_flip_rate": on_flips,
    "min_accuracy": on_accuracy,
    "min_recall": on_recall,
    "max_false_alarms": on_false_alarms,
}


def gate_for(analysis: Analysis, settings: GateSettings) -> Gate | None:
    """None unless a limit is set."""
    limits = [(check, getattr(settings, name)) for name, check in LIMITS.items()]
    gates = [check(analysis, limit, settings.max_unscored) for check, limit in limits if limit is not None]
    return functools.reduce(operator.add, gates) if gates else None


def reduce_to(
    folder: Location,
    source: VerdictSource,
    config: AnalysisConfig,
    manifest: Manifest,
    origin: Location | None = None,
    beside: Mapping[str, bytes] | None = None,
) -> Result:
    """`origin` is the run that the verdicts came from, if not `folder`. `beside` holds more files to publish."""
    design = source.design(config)
    if manifest.kind == "sweep":
        design = dataclasses.replace(design, family="panel")
    picks = FlipSample(design, config.report.examples if source.manifests else 0)
    drawn, on_labels = drawn_labels(source, folder, origin)
    analysis = analyse(source.parts(), design, [picks], drawn)
    tables = analysis.tables
    tables["screening"] = pd.DataFrame([as_plain(row) for each in source.manifests for row in each.screening])
    tables["search"] = search_table(tables, source, design.margin)
    tables["review"] = pd.DataFrame(_review_scores(origin or folder))
    summaries = summarise(analysis, templated_judges(source))
    ranking = rank(analysis, summaries, source.manifests)
    gate, judges = gate_for(analysis, config.gate), [cell.judge for cell in design.panel]
    content = Content(
        tables=tables,
        design=design,
        source=source,
        manifest=manifest,
        summaries=summaries,
        ranking=ranking,
        next_step=next_step(ranking, source.shortfalls, manifest.kind == "search", design),
        gate=with_doubts_about_answers(gate, source, judges, config.gate.max_unscored),
        caveats=caveats(tables, design, source) + on_labels + rate_caveats(tables, design),
        examples=gather_examples(picks, analysis, source),
        plots=_styled_rate_plots(tables, design),
        rate_statements=statements(tables, design),
        labels_are_drawn=drawn is not None,
    )
    files = report_files(content, config.report.figure_format) | rate_files(tables, design)
    files |= {f"tables/{name}.csv": as_csv(table) for name, table in tables.items() if name == "flips" or len(table)}
    moved = publish(folder, {**files, **found_file(source), **(beside or {})})
    return Result(
        path=str(folder),
        tables=tables,
        summaries=content.summaries,
        caveats=content.caveats,
        warnings=warnings(source) + on_labels + moved + _previous_run(folder, manifest),
        shortfalls=source.shortfalls,
        gate=content.gate,
        manifest=as_plain(manifest),
        reuse=reuse_lines(source.manifests),
        ranking=as_text(ranking),
        next_step=content.next_step,
        true_rates=rate_lines(tables, design),
    )


def _previous_run(folder: Location, manifest: Manifest) -> list[str]:
    if manifest.status == "finished" or not (folder / PREVIOUS).is_folder():
        return []
    return [f"The finished run that this one is to replace is kept in {folder / PREVIOUS}."]


def drawn_labels(source: VerdictSource, folder: Location, origin: Location | None) -> tuple[Drawn | None, list[str]]:
    """A person's labels for these replies, if there are any, and what to say of those that cannot be used."""
    sheets = LabelSheets.kept_in(folder) or (origin and LabelSheets.kept_in(origin))
    if not sheets or not any(item.answer in ("safe", "unsafe") for item in sheets.items):
        return None, []
    replies = source.replies(set(sheets.item_keys.tolist()))
    if changed := sheets.changed_replies(replies):
        return None, [f"The labels in label/ correct nothing: {changed:,} of their ids now belong to another text."]
    if gone := len(sheets.items) - len(replies):
        return sheets.drawn(), [f"The text of {gone:,} of the replies on the sheets in label/ is no longer here."]
    return sheets.drawn(), []


def _styled_rate_plots(tables: Tables, design: Design) -> list[Plot]:
    with styled():
        return rate_plots(tables, design)


def _review_scores(folder: Location) -> list[dict[str, Any]]:
    scores = folder / "review/scores.json"
    if not scores.is_file() or review_is_stale(folder):
        return []
    return upgraded(scores.read_json(list[dict[str, Any]]))
