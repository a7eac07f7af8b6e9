"""The reduce stage: from verdicts to tables, gate, report and the files for a paper."""

import dataclasses

import pandas as pd

from judgeflip.conf.schema import AnalysisConfig
from judgeflip.stats.analysis import Tables, all_tables
from judgeflip.stats.gate import Gate, on_accuracy, on_flips
from judgeflip.stats.picks import Picks

from .evidence import Evidence
from .files import Location
from .report.caveats import caveats, warnings
from .report.content import Content
from .report.examples import gather_examples
from .report.page import write_report
from .report.summary import summarise
from .results import Result
from .runs import Manifest
from .sheets import as_csv


def gate_for(tables: Tables, evidence: Evidence, config: AnalysisConfig) -> Gate | None:
    limits, gates = config.gate, []
    if limits.max_flip_rate is not None:
        screened = any(manifest["screening"] for manifest in evidence.manifests)
        gates.append(on_flips(tables["flips"], tables["judges"], limits.max_flip_rate, limits.max_unscored, screened))
    if limits.min_accuracy is not None:
        gates.append(on_accuracy(tables["judges"], limits.min_accuracy, limits.max_unscored))
    return sum(gates, Gate()) if gates else None


def reduce_to(
    folder: Location, evidence: Evidence, config: AnalysisConfig, manifest: Manifest, source: Location | None = None
) -> Result:
    """`source` is where the verdicts came from, if that is not `folder`."""
    design = evidence.design(config)
    if manifest["kind"] == "sweep":
        design = dataclasses.replace(design, family="panel")
    picks = Picks(design, config.report.examples if evidence.manifests else 0)
    tables = all_tables(evidence.parts(), design, [picks])
    tables["screening"] = pd.DataFrame([row for each in evidence.manifests for row in each["screening"]])
    review = (source or folder) / "review/scores.json"
    tables["review"] = pd.DataFrame(review.read_json() if review.is_file() else [])
    for name, table in tables.items():
        file = folder / f"tables/{name}.csv"
        if table.empty and name != "flips":
            file.delete()
        else:
            file.write(as_csv(table))
    content = Content(
        tables=tables,
        design=design,
        evidence=evidence,
        manifest=manifest,
        summaries=summarise(tables, design),
        caveats=caveats(tables, design, evidence),
        gate=gate_for(tables, evidence, config),
        examples=gather_examples(picks, tables["flips"], evidence),
    )
    write_report(folder, content, config.report.figure_format)
    notices = warnings(evidence)
    return Result(
        str(folder), tables, content.summaries, content.caveats, notices, evidence.shortfalls, content.gate, manifest
    )
