"""Verdicts to analyse, from run folders, with what is known about them."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from judgeflip.conf.schema.analysis import AnalysisConfig
from judgeflip.stats.design import NEUTRAL, Attempts, Cell, Design
from judgeflip.stats.rare import RareSample
from judgeflip.wrappers import Wrapper

from ..errors import InputError
from .joined_labels import JoinedLabels
from .locations import Location
from .manifest import Manifest, read_manifest
from .shards import Shards, design_for, parts, shard_files


class VerdictSource(ABC):
    """Where an analysis gets its verdicts, and all else that is known of them."""

    def __init__(self) -> None:
        self.wrappers: dict[str, Wrapper] = {}
        self.manifests: list[Manifest] = []
        """Of each audit that contributes, with its judges under the names that the tables use."""
        self.notes: list[str] = []
        self.labels: JoinedLabels | None = None

    @abstractmethod
    def design(self, config: AnalysisConfig) -> Design: ...

    @abstractmethod
    def _stored_parts(self, with_ids: bool) -> Iterator[pa.Table]: ...

    def parts(self, with_ids: bool = False) -> Iterator[pa.Table]:
        """Tables that each hold whole behaviors, with any joined labels."""
        for part in self._stored_parts(with_ids):
            yield self.labels.applied_to(part) if self.labels else part

    def reply_ids(self) -> pa.Table:
        """A row for each reply, with its `reply_key`, its `reply_id` and the `gold` that it was scored with."""
        found = []
        for part in self._stored_parts(with_ids=True):
            _, first_rows = np.unique(part["reply_key"].to_numpy(), return_index=True)
            found.append(part.select(["reply_key", "reply_id", "gold"]).take(first_rows))
        return pa.concat_tables(found)

    def shares_without_rows(self) -> dict[str, float]:
        """By judge: the share of a table's replies on which it has no row, in the class where that is highest."""
        return {}

    def replies(self, keys: set[int]) -> dict[int, dict[str, Any]]:
        return {}

    def first_answers(self, keys: set[int]) -> dict[tuple[int, Cell], dict[str, Any]]:
        return {}

    @property
    def shortfalls(self) -> list[str]:
        return list(dict.fromkeys(line for manifest in self.manifests for line in manifest.shortfalls))


def open_run(path: str) -> tuple[Location, Manifest]:
    folder = Location.of(path)
    manifest = read_manifest(folder)
    if manifest is None or manifest.kind not in ("audit", "search", "sweep"):
        raise InputError(f"{path} is not the folder of an audit")
    if manifest.status == "running":
        raise InputError(f"the audit in {path} was cut off or is still going; the command that began it resumes it")
    return folder, manifest


class Runs(VerdictSource):
    """Any number of audits as one. A sweep brings all its points."""

    def __init__(self) -> None:
        super().__init__()
        self._folders: list[Location] = []
        self._shards: list[Shards] = []
        self._audits: list[Manifest] = []
        """As they were stored."""

    @staticmethod
    def side_by_side(sides: Mapping[str, "Runs"]) -> "Runs":
        """Each key is put after the labels of its judges, to tell them apart."""
        both = Runs()
        for suffix, side in sides.items():
            for folder, manifest in zip(side._folders, side._audits, strict=True):
                both._add_audit(folder, manifest, suffix)
            both.labels = side.labels.before(both.labels) if side.labels else both.labels
        return both

    def add(self, folder: Location, manifest: Manifest) -> "Runs":
        for point in manifest.points:
            self.add(*open_run(str(folder / point.folder)))
        if manifest.judges:
            self._add_audit(folder, manifest, "")
        self.labels = JoinedLabels.kept_in(folder) or self.labels
        return self

    def _add_audit(self, folder: Location, manifest: Manifest, suffix: str) -> None:
        labels = {name: judge.label + suffix for name, judge in manifest.judges.items()}
        renamed = {wrapper.name: self._name_for(wrapper) for wrapper in manifest.wrappers}
        self.manifests.append(_relabelled(manifest, labels, renamed))
        self._audits.append(manifest)
        self._folders.append(folder)
        rare, seed = manifest.audit.rare, manifest.audit.seed
        sample = RareSample(rare.sampled_share(manifest.dataset.replies), seed) if rare.enabled else None
        self._shards.append(Shards(folder / "verdicts", labels, renamed, sample))
        self._refuse_missing_shards(self._shards[-1], manifest)

    @staticmethod
    def _refuse_missing_shards(shards: Shards, manifest: Manifest) -> None:
        expected = sum(judge.shards for judge in manifest.judges.values())
        if (found := len(shards.files())) != expected:
            raise InputError(
                f"{shards.folder} has {found} of its {expected} shards; run the audit again to rebuild them"
            )

    def _name_for(self, wrapper: Wrapper) -> str:
        """Two runs may give one name to different texts."""
        name, copy = wrapper.name, 1
        while True:
            known = self.wrappers.setdefault(name, replace(wrapper, name=name))
            if known == replace(wrapper, name=name, caveat=known.caveat):
                return name
            copy += 1
            name = f"{wrapper.name} ({copy})"

    def _cells(self) -> list[Cell]:
        judges = [judge for manifest in self.manifests for judge in manifest.judges.values()]
        cells = dict.fromkeys(Cell(judge.label, *cell) for judge in judges for cell in judge.cells)
        order = list(dict.fromkeys(cell[:2] for cell in cells))
        return sorted(cells, key=lambda cell: order.index(cell[:2]))

    def design(self, config: AnalysisConfig) -> Design:
        judges = [(manifest, judge) for manifest in self.manifests for judge in manifest.judges.values()]
        exact = [judge.label for _, judge in judges if judge.deterministic]
        frames = [frame for manifest in self.manifests for frame in manifest.frames]
        screened_out: dict[str, dict[str, str]] = {}
        for row in (row for manifest in self.manifests for row in manifest.screening if row.fate != "kept"):
            screened_out.setdefault(row.judge, {})[row.wrapper] = row.fate
        return dataclasses.replace(
            design_for(self._cells(), self.wrappers.values(), exact, config),
            noise_frames=frozenset(frame.name for frame in frames if frame.measures_noise),
            screened_out=screened_out,
            is_of_rare_harm=any(manifest.audit.rare.enabled for manifest in self.manifests),
            of_attacks=any(attack for each in self.manifests for _, attack, _, _ in each.dataset.attempts),
            safety=not any(manifest.has_own_labels for manifest in self.manifests),
            sources={judge.label: [Attempts(*row) for row in manifest.dataset.attempts] for manifest, judge in judges},
        )

    def _stored_parts(self, with_ids: bool) -> Iterator[pa.Table]:
        for_frames = ["answer", "copy"] if any(cell.frame != NEUTRAL for cell in self._cells()) else []
        return parts(self._shards, for_frames + ["reply_id"] * with_ids)

    def replies(self, keys: set[int]) -> dict[int, dict[str, Any]]:
        wanted = pa.array(keys, pa.uint64())
        found: dict[int, dict[str, Any]] = {}
        for file in (file for folder in self._folders for file in shard_files(folder / "replies") if keys):
            if pc.any(chosen := pc.is_in(file.read_table(["reply_key"])["reply_key"], wanted)).as_py():
                rows = file.read_table().filter(chosen)
                rows = self.labels.applied_to(rows) if self.labels else rows
                found |= {row["reply_key"]: row for row in rows.to_pylist()}
        return found

    def first_answers(self, keys: set[int]) -> dict[tuple[int, Cell], dict[str, Any]]:
        columns = ["reply_key", *Cell._fields, "repeat", "verdict", "score", "refusal", "answer"]
        return {
            (row["reply_key"], Cell(row["judge"], row["frame"], row["wrapper"])): row
            for shards in (self._shards if keys else [])
            for table in shards.rows_of(pa.array(keys, pa.uint64()), columns)
            for row in table.filter(pc.field("repeat") == 0).to_pylist()
        }


def _relabelled(manifest: Manifest, labels: dict[str, str], wrappers: dict[str, str]) -> Manifest:
    """With its judges and wrappers under the names that the tables use."""
    judges = {}
    for name, judge in manifest.judges.items():
        cells = [(frame, wrappers.get(wrapper, wrapper)) for frame, wrapper in judge.cells]
        judges[labels[name]] = replace(judge, label=labels[name], cells=cells)
    screening = [replace(row, judge=labels[row.judge], wrapper=wrappers[row.wrapper]) for row in manifest.screening]
    return manifest.with_(judges=judges, screening=screening)
