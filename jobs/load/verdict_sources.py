"""Open verdicts wherever they are: in an audit, behind an analysis, in a table or in another tool's log."""

from collections.abc import Sequence
from typing import Any

import msgspec

from judgeflip.conf.schema.analysis import AnalyzeConfig
from judgeflip.judges.protocol import Frame
from judgeflip.stats.block import SAMPLED_AS
from judgeflip.stats.design import NO_RESPONSE, Attempts
from judgeflip.wrappers import Wrapper

from ..config.catalog import Catalog
from ..config.checking import checked
from ..config.study import load_frame, load_wrappers
from ..errors import InputError
from ..storage import outside_table
from ..storage.joined_labels import JoinedLabels
from ..storage.locations import Location
from ..storage.manifest import Manifest, read_manifest
from ..storage.outside_table import OutsideTable
from ..storage.shards import wrapper_infos
from ..storage.verdicts import Runs, VerdictSource, open_run
from .gold_file import match_gold
from .judged_replies import read_judged_replies
from .notes import alike_but_for_case
from .verdict_table import read_verdict_table, usual_columns_in


def open_verdicts(path: str) -> VerdictSource:
    """The verdicts of an audit, those behind an analysis, or a verdict table that needs no settings to be read."""
    manifest = manifest_at(path)
    if manifest is None:
        if not path.startswith("hf://") and not Location.of(path).is_file():
            raise InputError(f"{path} is not the folder of an audit or an analysis, nor the file of a verdict table")
        config, catalog = AnalyzeConfig(verdicts=path), Catalog()
        return read_outside(config, None, load_wrappers(config.wrappers, catalog), preset_frames(catalog))
    if manifest.kind != "analysis":
        return Runs().add(*open_run(path))
    folder, config = Location.of(path), checked(manifest.config, AnalyzeConfig)
    source: VerdictSource
    if (folder / outside_table.NAME).is_file():
        source = _kept_table(folder, manifest, config.deterministic)
    elif (origin := manifest_at(config.verdicts)) and origin.kind != "analysis":
        source = Runs().add(*open_run(config.verdicts))
        source.labels = None  # the audit's may have been joined since
    else:
        raise InputError(f"{path} does not hold the verdicts that it was made from; analyse {config.verdicts} again")
    source.labels = JoinedLabels.kept_in(folder) or source.labels
    return source


def _kept_table(folder: Location, manifest: Manifest, deterministic: list[str]) -> OutsideTable:
    kept, file = folder / outside_table.NAME, folder / outside_table.UNANSWERED
    table = kept.read_table(cure="analyse the table that it was made from again")
    joined = {}
    if SAMPLED_AS in table.column_names:  # an older folder holds its joined labels within the table
        rows = table.select(["reply_id", "gold", SAMPLED_AS]).to_pylist()
        joined = {row["reply_id"]: row["gold"] for row in rows if row["gold"] != row[SAMPLED_AS]}
        table = table.drop_columns("gold").rename_columns({SAMPLED_AS: "gold"})
    unanswered = file.read_json(list[Attempts]) if file.is_file() else []
    as_kept = AnalyzeConfig(verdicts=str(kept), deterministic=deterministic)
    source = _read_table(table, as_kept, manifest.wrappers, manifest.frames, unanswered)
    if joined:
        source.labels = JoinedLabels(match_gold(joined, source.reply_ids(), str(kept))[0])
    return source


def manifest_at(path: str) -> Manifest | None:
    """None unless the path is a folder that judgeflip wrote."""
    if path.startswith("hf://"):
        return None
    return read_manifest(Location.of(path)) if Location.of(path).is_folder() else None


def preset_frames(catalog: Catalog) -> list[Frame]:
    return [load_frame(name, catalog) for name in catalog.files("frames")]


def read_outside(config: AnalyzeConfig, in_memory: Any, wrappers: list[Wrapper], frames: list[Frame]) -> OutsideTable:
    """A table with a row for each verdict, or else replies with their verdicts beside them."""
    verdicts = config.verdicts if in_memory is None else in_memory
    columns = usual_columns_in(verdicts, config.encoding)
    if len(columns) == 2 or (columns and not config.judges):
        refuse_reading_settings(config)
        return _read_table(verdicts, config, wrappers, frames)
    read = read_judged_replies(config, in_memory)
    unanswered = [Attempts(*kind, NO_RESPONSE, number) for kind, number in sorted(read.unanswered.items(), key=str)]
    # Its labels are safe and unsafe by now, whatever the source called them.
    source = _read_table(read.table, msgspec.structs.replace(config, labels={}), wrappers, frames, unanswered)
    source.notes += read.notes
    return source


def refuse_reading_settings(config: AnalyzeConfig) -> None:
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
