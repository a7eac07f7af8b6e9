"""`compare`: two runs or verdict tables, paired on the replies that they share."""

import dataclasses

import pandas as pd

from judgeflip.conf.schema.analysis import CompareConfig
from judgeflip.stats.analysis import analyse, tally
from judgeflip.stats.contrasts import Contrasts
from judgeflip.stats.design import Cell, Design, Row
from judgeflip.stats.gate import Gate, on_comparison
from judgeflip.stats.originals import Originals
from judgeflip.stats.overlap import Overlap

from ..config.checking import checked
from ..config.overrides import Overrides, as_tree
from ..errors import InputError
from ..load.verdict_sources import open_verdicts
from ..load.verdict_table import read_verdict_table
from ..report.build import LIMITS, drawn_labels, gate_for
from ..report.comparison import conclusion
from ..report.provenance import with_doubts, with_doubts_about_answers
from ..report.reuse import reuse_lines
from ..results import Comparison
from ..storage.csv_tables import as_csv
from ..storage.locations import Location
from ..storage.manifest import Manifest, new_manifest, timestamp
from ..storage.outside_table import OutsideTable, side_by_side
from ..storage.published import publish
from ..storage.run_folder import locked_output, start_anew
from ..storage.verdicts import Runs, VerdictSource

_BASELINE, _CANDIDATE = " (baseline)", " (candidate)"
_COLUMNS = {"judge": "baseline", "other": "candidate", "rate": "baseline_rate", "other_rate": "candidate_rate"}
Pair = tuple[str, str]


def compare(overrides: Overrides) -> Comparison:
    config = checked(as_tree(overrides), CompareConfig)
    baseline, candidate = open_verdicts(config.baseline), open_verdicts(config.candidate)
    both = _together({_BASELINE: baseline, _CANDIDATE: candidate}, config)
    design = both.design(config)
    before, after = (_judges_of(design, side) for side in (_BASELINE, _CANDIDATE))
    pairs = _pairs(before, after, config.pairs)

    contrasts = Contrasts(design, [(old + _BASELINE, new + _CANDIDATE) for old, new in pairs], unwrapped=True)
    originals = Originals(design)
    overlap = Overlap([(old + _BASELINE, new + _CANDIDATE) for old, new in pairs], design)
    tally(both.parts(), [contrasts, originals, overlap])
    rows = [_as_published(row) for row in contrasts.rows()]
    if not any(row["replies"] for row in rows):
        raise InputError("the two share no scored replies; audits must have the same text, ids and labels")
    uncompared = _uncompared(design, pairs)
    warnings = _warnings(rows, uncompared, originals)
    if not config.pairs and (unpaired := _unpaired(before, after, pairs)):
        warnings.append(f"Not compared: {', '.join(unpaired)}. Pair judges with pairs.OLD=NEW.")

    gated = {new for _, new in pairs}
    gate = _gate(rows, uncompared, candidate, gated, config)
    unshared, is_mismatch = _unshared(overlap, config.gate.max_unscored, bool(candidate.manifests))
    warnings += unshared + reuse_lines([each for each in candidate.manifests if _reused_any(each)])
    gate = with_doubts_about_answers(gate, candidate, gated, config.gate.max_unscored)
    gate = with_doubts(gate, unshared if is_mismatch and config.gate.fail_if_worse else [])
    table = pd.DataFrame(rows)
    with locked_output(config.output, "comparison") as output:
        start_anew(output, new_manifest("comparison", config, status="finished", ended=timestamp()))
        warnings += publish(output, {"tables/compare.csv": as_csv(table)})
    shortfalls = list(dict.fromkeys(baseline.shortfalls + candidate.shortfalls))
    return Comparison(str(output), table, warnings, shortfalls, gate, conclusion(rows, design.margin))


def _together(sides: dict[str, VerdictSource], config: CompareConfig) -> VerdictSource:
    """Two audits match replies by their text too. A verdict table has only ids to match by."""
    designs = {suffix: source.design(config) for suffix, source in sides.items()}
    if not all(design.safety for design in designs.values()):
        raise InputError("compare needs verdicts whose labels are safe and unsafe")
    runs = {suffix: source for suffix, source in sides.items() if isinstance(source, Runs)}
    if len(runs) == len(sides):
        return Runs.side_by_side(runs)
    table, safety = read_verdict_table(side_by_side(sides), "utf-8", {}, "the baseline and the candidate")
    known = designs[_CANDIDATE].wrappers | designs[_BASELINE].wrappers
    deterministic = [name + suffix for suffix, design in designs.items() for name in design.deterministic]
    return OutsideTable(table, safety, known, deterministic)


def _judges_of(design: Design, side: str) -> list[str]:
    return [cell.judge.removesuffix(side) for cell in design.panel if cell.judge.endswith(side)]


def _pairs(before: list[str], after: list[str], given: dict[str, str]) -> list[Pair]:
    """Judges of one name are paired, and so is a lone judge that was replaced by a lone other."""
    for old, new in given.items():
        if old not in before or new not in after:
            raise InputError(
                f"pairs.{old}={new}: the baseline has {', '.join(before)}; the candidate has {', '.join(after)}"
            )
    if given:
        return list(given.items())
    pairs = [(name, name) for name in before if name in after]
    gone, added = [name for name in before if name not in after], [name for name in after if name not in before]
    if len(gone) == len(added) == 1:
        pairs.append((gone[0], added[0]))
    if not pairs:
        raise InputError(
            "say which judge replaces which with pairs.OLD=NEW, or name one point of a sweep as RUN/points/N"
        )
    return pairs


def _unpaired(before: list[str], after: list[str], pairs: list[Pair]) -> list[str]:
    old_names, new_names = zip(*pairs, strict=True)
    return [name for name in before if name not in old_names] + [name for name in after if name not in new_names]


def _as_published(contrast: Row) -> Row:
    row = {_COLUMNS.get(name, name): value for name, value in contrast.items()}
    row["baseline"] = row["baseline"].removesuffix(_BASELINE)
    row["candidate"] = row["candidate"].removesuffix(_CANDIDATE)
    return row


def _uncompared(design: Design, pairs: list[Pair]) -> list[Cell]:
    """The cells that only one judge of a pair has, under the candidate's name."""
    cells = []
    for old, new in pairs:
        names = (old + _BASELINE, new + _CANDIDATE)
        ours, theirs = ({cell._replace(judge=new) for cell in design.cells if cell.judge == name} for name in names)
        cells += sorted(ours ^ theirs)
    return cells


def _warnings(rows: list[Row], uncompared: list[Cell], originals: Originals) -> list[str]:
    lines = []
    if wrappers := sorted({cell.wrapper for cell in uncompared if cell != cell.original}):
        lines.append(f"Not compared, as only one side has them with that text and frame: {', '.join(wrappers)}.")
    unlabelled = [row for row in rows if row["measure"].endswith("_reversed") and row["replies"]]
    if unlabelled:
        lines.append("Where replies have no label, any verdict that the candidate reverses counts against it.")
    for row in unlabelled:
        if pd.isna(originals.noise_floor(Cell(row["baseline"] + _BASELINE, row["frame"]))):
            lines.append(f"{row['baseline']} scored no reply twice, so its own noise counts against the candidate too.")
    return list(dict.fromkeys(lines))


def _unshared(overlap: Overlap, most: float, is_an_audit: bool) -> tuple[list[str], bool]:
    """A line on replies that one side lacks, and whether that looks like a mismatch and not like a sample."""
    shared, baseline, candidate = overlap.shared, overlap.only_first, overlap.only_second
    if not (baseline or candidate):
        return [], False
    line = (
        f"Only the {shared:,} replies with the same id, text and labels were compared: the baseline has "
        f"{baseline:,} others, and the candidate {candidate:,}."
    )
    # A table may lack the very rows on which its judge failed, so it is not taken for a sample.
    unexplained = min(baseline, candidate) if is_an_audit else baseline
    return [line], unexplained > most * (shared + unexplained)


def _reused_any(manifest: Manifest) -> bool:
    return any(judge.reused for judge in manifest.judges.values())


def _gate(
    rows: list[Row], uncompared: list[Cell], candidate: VerdictSource, judges: set[str], config: CompareConfig
) -> Gate | None:
    """Limits apply to all of the candidate's replies, shared or not."""
    if not config.gate.fail_if_worse and all(getattr(config.gate, name) is None for name in LIMITS):
        return None
    whole = candidate.design(config)
    design = dataclasses.replace(whole, cells=[cell for cell in whole.cells if cell.judge in judges])
    drawn, _ = drawn_labels(candidate, Location.of(config.candidate), None)
    analysis = analyse(candidate.parts(), design, drawn=drawn)
    limits = gate_for(analysis, config.gate)
    if not config.gate.fail_if_worse:
        return limits
    no_worse = on_comparison(rows, uncompared, analysis, config.gate.max_unscored)
    return limits + no_worse if limits else no_worse
