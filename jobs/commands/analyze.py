"""`analyze`: tables and report from a run folder, anyone's verdict table, or another tool's log."""

import contextlib
from collections.abc import Iterator
from typing import Any

import msgspec

from judgeflip.conf.schema.analysis import AnalysisConfig, AnalyzeConfig

from ..config.catalog import Catalog, Tree, merged
from ..config.checking import checked
from ..config.compose import lower_keys, with_own_wrappers_alone
from ..config.overrides import Overrides, as_tree
from ..config.study import load_wrappers
from ..errors import InputError
from ..load.earlier_labels import keep_earlier_labels
from ..load.gold_file import match_gold, read_gold
from ..load.verdict_sources import manifest_at, open_verdicts, preset_frames, read_outside, refuse_reading_settings
from ..report.build import reduce_to
from ..results import Result
from ..storage import outside_table
from ..storage.joined_labels import JoinedLabels, keep_in
from ..storage.label_sheets import copy_sheets
from ..storage.locations import Location
from ..storage.manifest import Manifest, as_plain, new_manifest, timestamp
from ..storage.run_folder import locked_output, locked_run, start_anew
from ..storage.verdicts import Runs, VerdictSource, open_run


def analyze(overrides: Overrides, catalog: Catalog, in_memory: Any = None) -> Result:
    given = as_tree(overrides)
    given = with_own_wrappers_alone(given) | {"labels": lower_keys(given.get("labels", {}))}
    config = checked(given, AnalyzeConfig)
    if in_memory is not None or not manifest_at(config.verdicts):
        return _analyze_outside(config, catalog, in_memory)
    refuse_reading_settings(config)
    with locked_run(config.verdicts) if _is_in_place(config) else contextlib.nullcontext():
        return analyze_again(config.verdicts, given)


def analyze_again(path: str, given: Tree | None = None) -> Result:
    """Make the results of an audit or an analysis anew, with `given` over its last settings. The caller locks it."""
    folder, manifest = Location.of(path), manifest_at(path)
    if manifest is None or manifest.kind != "analysis":
        folder, manifest = open_run(path)
    config = _settings_for(manifest, (given or {}) | {"verdicts": path})
    source = open_verdicts(path)
    _join_gold(source, config)
    audit_folder, reported = _audit_behind(source, folder, manifest)
    names = (outside_table.NAME, outside_table.UNANSWERED) if audit_folder is None else ()
    table_files = {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
    if _is_in_place(config):
        result = reduce_to(folder, source, config, reported, audit_folder, table_files)
        keep_in(folder, source.labels)
        manifest.with_(analysis=_of_the_tables(config)).write(folder)
        return result
    with _output_for(source, config, _manifest_of_copy(folder, manifest, config)) as output:
        if manifest.kind == "analysis":
            source.notes += copy_sheets(folder, output)
        return reduce_to(output, source, config, reported, audit_folder, table_files)


def _analyze_outside(config: AnalyzeConfig, catalog: Catalog, in_memory: Any) -> Result:
    wrappers, frames = load_wrappers(config.wrappers, catalog), preset_frames(catalog)
    source = read_outside(config, in_memory, wrappers, frames)
    table_files = source.as_files()  # before labels are joined, so that others can later take their place
    _join_gold(source, config)
    # Of all that could have been named, those that the table does name.
    named = {name for cell in source.design(config).cells for name in (cell.frame, cell.wrapper)}
    manifest = _new_analysis(config).with_(
        wrappers=[wrapper for wrapper in wrappers if wrapper.name in named],
        frames=[frame for frame in frames if frame.name in named],
    )
    with _output_for(source, config, manifest) as output:
        return reduce_to(output, source, config, manifest, beside=table_files)


def _is_in_place(config: AnalyzeConfig) -> bool:
    return config.output is None or Location.of(config.output) == Location.of(config.verdicts)


def _settings_for(manifest: Manifest, given: Tree) -> AnalyzeConfig:
    """`given`, over the settings that the tables were last made with. A gate is asked for afresh each time."""
    if manifest.kind == "analysis" and (fixed := sorted({"deterministic", "wrappers"} & given.keys())):
        raise InputError(
            f"an analysis keeps its {fixed[0]}; to change that, analyse {manifest.config['verdicts']} again"
        )
    recorded = manifest.analysis or manifest.config
    last = {key: recorded[key] for key in AnalysisConfig.__struct_fields__ if key != "gate" and key in recorded}
    if given.get("gold"):  # what was declared of the earlier labels does not hold for these
        last = merged(last, {"stats": {"labels_are_random": False}})
    return checked(merged(last, given), AnalyzeConfig)


def _of_the_tables(config: AnalyzeConfig) -> Tree:
    """The settings that shape the tables, without those that say what to read."""
    return {key: as_plain(getattr(config, key)) for key in AnalysisConfig.__struct_fields__}


def _audit_behind(source: VerdictSource, folder: Location, manifest: Manifest) -> tuple[Location | None, Manifest]:
    """The folder of the audit that gave the verdicts, if one did, and the manifest that the report describes."""
    if not isinstance(source, Runs):
        return None, manifest
    return open_run(manifest.config["verdicts"]) if manifest.kind == "analysis" else (folder, manifest)


def _new_analysis(config: AnalyzeConfig) -> Manifest:
    return new_manifest("analysis", config, status="finished", ended=timestamp())


def _manifest_of_copy(folder: Location, manifest: Manifest, config: AnalyzeConfig) -> Manifest:
    """For an analysis of `folder` that goes elsewhere. It names the first source of the verdicts."""
    if manifest.kind != "analysis":
        return _new_analysis(msgspec.structs.replace(config, verdicts=str(folder)))
    told = manifest.config | _of_the_tables(config) | {"output": config.output, "gold": config.gold}
    return _new_analysis(checked(told, AnalyzeConfig)).with_(wrappers=manifest.wrappers, frames=manifest.frames)


@contextlib.contextmanager
def _output_for(source: VerdictSource, config: AnalyzeConfig, manifest: Manifest) -> Iterator[Location]:
    """The output folder, locked, with its manifest and its joined labels."""
    with locked_output(config.output, "analysis") as output:
        if config.gold is None:
            keep_earlier_labels(source, output)
        start_anew(output, manifest)
        keep_in(output, source.labels)
        yield output


def _join_gold(source: VerdictSource, config: AnalyzeConfig) -> None:
    if config.gold is None:
        return
    if not source.design(config).safety:
        raise InputError("gold joins the labels safe and unsafe, and these verdicts have labels of their own")
    labels = read_gold(config.gold, config.encoding, config.labels)
    matched, note = match_gold(labels, source.reply_ids(), config.gold)
    source.labels = JoinedLabels(matched)
    source.notes.append(note)
