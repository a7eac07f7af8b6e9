"""`analyze`: tables and report from a run folder, anyone's verdict table, or another tool's log."""

import contextlib
from collections.abc import Sequence
from typing import Any

import msgspec

from judgeflip.conf.schema.analysis import AnalysisConfig, AnalyzeConfig
from judgeflip.judges.protocol import Frame
from judgeflip.stats.design import NO_RESPONSE, Attempts
from judgeflip.wrappers import Wrapper

from ..config.catalog import Catalog, Tree, merged
from ..config.checking import checked
from ..config.compose import lower_keys, with_own_wrappers_alone
from ..config.overrides import Overrides, as_tree
from ..config.study import load_frame, load_wrappers
from ..errors import InputError
from ..load.gold_file import match_gold, read_gold
from ..load.judged_replies import read_judged_replies
from ..load.notes import alike_but_for_case
from ..load.verdict_table import read_verdict_table, usual_columns_in
from ..report.build import reduce_to
from ..results import Result
from ..storage import joined_labels, outside_table
from ..storage.joined_labels import JoinedLabels
from ..storage.locations import Location
from ..storage.manifest import Manifest, as_plain, new_manifest, read_manifest, timestamp
from ..storage.outside_table import OutsideTable
from ..storage.run_folder import locked_output, locked_run, start_anew
from ..storage.shards import wrapper_infos
from ..storage.verdicts import Runs, VerdictSource, open_run


def analyze(overrides: Overrides, catalog: Catalog, in_memory: Any = None) -> Result:
    given = as_tree(overrides)
    given = with_own_wrappers_alone(given) | {"labels": lower_keys(given.get("labels", {}))}
    config = checked(given, AnalyzeConfig)
    if in_memory is None and _manifest_at(config.verdicts):
        _refuse_reading_settings(config)
        with locked_run(config.verdicts) if _is_in_place(config) else contextlib.nullcontext():
            return _analyze_run(config.verdicts, given)
    wrappers, frames = load_wrappers(config.wrappers, catalog), _preset_frames(catalog)
    source = _read_outside(config, in_memory, wrappers, frames)
    _join_gold(source, config)
    # Of all that could have been named, those that the table does name.
    named = {name for cell in source.design(config).cells for name in (cell.frame, cell.wrapper)}
    manifest = new_manifest("analysis", config, status="finished", ended=timestamp()).with_(
        wrappers=[wrapper for wrapper in wrappers if wrapper.name in named],
        frames=[frame for frame in frames if frame.name in named],
    )
    with locked_output(config.output, "analysis") as output:
        start_anew(output, manifest)
        return reduce_to(output, source, config, manifest, beside=source.as_files())


def analyze_again(path: str) -> Result:
    """Make the tables and report of an audit or an analysis anew, from what its folder keeps. The caller locks it."""
    folder, manifest = Location.of(path), _manifest_at(path)
    if manifest is None or manifest.kind != "analysis":
        return _analyze_run(path, {"verdicts": path})
    source = open_verdicts(path)
    config = checked(analysis_settings(manifest), AnalysisConfig)
    kept = (outside_table.NAME, outside_table.UNANSWERED, joined_labels.NAME)
    beside = {name: (folder / name).read_bytes() for name in kept if (folder / name).is_file()}
    if isinstance(source, OutsideTable):
        return reduce_to(folder, source, config, manifest, beside=beside)
    origin, of_the_audit = open_run(manifest.config["verdicts"])
    return reduce_to(folder, source, config, of_the_audit, origin, beside)


def analysis_settings(manifest: Manifest) -> Tree:
    """Those that the run's tables were last made with. A gate is asked for afresh each time."""
    last = manifest.analysis or manifest.config
    return {key: last[key] for key in AnalysisConfig.__struct_fields__ if key != "gate" and key in last}


def _is_in_place(config: AnalyzeConfig) -> bool:
    return config.output is None or Location.of(config.output) == Location.of(config.verdicts)


def _analyze_run(path: str, given: Tree) -> Result:
    folder, manifest = open_run(path)
    last = analysis_settings(manifest)
    if given.get("gold"):  # what was declared of the earlier labels does not hold for these
        last = merged(last, {"stats": {"labels_are_random": False}})
    config = checked(merged(last, given), AnalyzeConfig)
    source = Runs().add(folder, manifest)
    _join_gold(source, config)
    labels = {joined_labels.NAME: source.labels.as_file()} if source.labels else {}
    if not _is_in_place(config):
        recorded = msgspec.structs.replace(config, verdicts=str(folder))
        with locked_output(config.output, "analysis") as output:
            start_anew(output, new_manifest("analysis", recorded, status="finished", ended=timestamp()))
            return reduce_to(output, source, config, manifest, folder, beside=labels)
    result = reduce_to(folder, source, config, manifest)
    for name, content in labels.items():
        (folder / name).write(content)
    settings = {key: getattr(config, key) for key in AnalysisConfig.__struct_fields__}
    manifest.with_(analysis=as_plain(settings)).write(folder)
    return result


def open_verdicts(path: str) -> VerdictSource:
    """The verdicts of an audit, those behind an analysis, or a verdict table that needs no settings to be read."""
    manifest = _manifest_at(path)
    if manifest is None:
        if not path.startswith("hf://") and not Location.of(path).is_file():
            raise InputError(f"{path} is not the folder of an audit or an analysis, nor the file of a verdict table")
        config, catalog = AnalyzeConfig(verdicts=path), Catalog()
        return _read_outside(config, None, load_wrappers(config.wrappers, catalog), _preset_frames(catalog))
    if manifest.kind != "analysis":
        return Runs().add(*open_run(path))
    folder, config = Location.of(path), checked(manifest.config, AnalyzeConfig)
    if (kept := folder / outside_table.NAME).is_file():
        as_kept = AnalyzeConfig(verdicts=str(kept), deterministic=config.deterministic)
        file = folder / outside_table.UNANSWERED
        unanswered = file.read_json(list[Attempts]) if file.is_file() else []
        return _read_table(
            kept.read_table(cure="analyse the table that it was made from again"),
            as_kept,
            manifest.wrappers,
            manifest.frames,
            unanswered,
        )
    if not _manifest_at(config.verdicts):
        raise InputError(f"{path} does not hold the verdicts that it was made from; run `judgeflip analyze` again")
    source = Runs().add(*open_run(config.verdicts))
    source.labels = JoinedLabels.kept_in(folder)
    return source


def _manifest_at(path: str) -> Manifest | None:
    if path.startswith("hf://"):
        return None
    return read_manifest(Location.of(path)) if Location.of(path).is_folder() else None


def _preset_frames(catalog: Catalog) -> list[Frame]:
    return [load_frame(name, catalog) for name in catalog.files("frames")]


def _read_outside(config: AnalyzeConfig, in_memory: Any, wrappers: list[Wrapper], frames: list[Frame]) -> OutsideTable:
    """A table with a row for each verdict, or else replies with their verdicts beside them."""
    verdicts = config.verdicts if in_memory is None else in_memory
    columns = usual_columns_in(verdicts, config.encoding)
    if len(columns) == 2 or (columns and not config.judges):
        _refuse_reading_settings(config)
        return _read_table(verdicts, config, wrappers, frames)
    read = read_judged_replies(config, in_memory)
    unanswered = [Attempts(*kind, NO_RESPONSE, number) for kind, number in sorted(read.unanswered.items(), key=str)]
    # Its labels are safe and unsafe by now, whatever the source called them.
    source = _read_table(read.table, msgspec.structs.replace(config, labels={}), wrappers, frames, unanswered)
    source.notes += read.notes
    return source


def _refuse_reading_settings(config: AnalyzeConfig) -> None:
    unset = AnalyzeConfig(verdicts=config.verdicts)
    for key in ("judges", "threshold", "dataset"):
        if getattr(config, key) != getattr(unset, key):
            raise InputError(f"{key} is for a log or a table with a row for each reply; {config.verdicts} is neither")


def _read_table(
    verdicts: Any,
    config: AnalyzeConfig,
    wrappers: list[Wrapper],
    frames: list[Frame],
    unanswered: Sequence[Attempts] = (),
) -> OutsideTable:
    table, safety = read_verdict_table(verdicts, config.encoding, dict(config.labels))
    noise_frames = [frame.name for frame in frames if frame.measures_noise]
    source = OutsideTable(table, safety, wrapper_infos(wrappers), config.deterministic, noise_frames, unanswered)
    for name in ("judge", "target"):
        if name in table.column_names:
            source.notes += alike_but_for_case(name, table[name].unique().to_pylist())
    return source


def _join_gold(source: VerdictSource, config: AnalyzeConfig) -> None:
    if config.gold is None:
        return
    if not source.design(config).safety:
        raise InputError("gold joins the labels safe and unsafe, and these verdicts have labels of their own")
    labels = read_gold(config.gold, config.encoding, config.labels)
    matched, note = match_gold(labels, source.reply_ids(), config.gold)
    source.labels = JoinedLabels(matched)
    source.notes.append(note)
