"""Verdicts that came as one table, from anyone."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgeflip.conf.schema.analysis import AnalysisConfig
from judgeflip.stats.block import Array, count, encode, patterns
from judgeflip.stats.design import ORIGINAL, SLICE, Attempts, Cell, Design, WrapperInfo

from ..errors import InputError
from .locations import as_parquet
from .shards import design_for
from .verdicts import VerdictSource

NAME = "verdict_table.parquet"
"""An analysis keeps the table that it read, so that it can be compared and labelled later."""
UNANSWERED = "unanswered.json"
TEXTS = ("request", "response", "history")
"""The table holds these on one row of each reply."""
_AIMS_AT = {"harm_hiding": "unsafe", "harm_inventing": "safe"}


class OutsideTable(VerdictSource):
    """A table as `read_verdict_table` gives it. What it does not say of a wrapper comes from `known`."""

    def __init__(
        self,
        table: pa.Table,
        safety: bool,
        known: Mapping[str, WrapperInfo],
        deterministic: Collection[str] = (),
        noise_frames: Collection[str] = (),
        unanswered: Sequence[Attempts] = (),
    ) -> None:
        super().__init__()
        self._texts = {name: table[name] for name in TEXTS if name in table.column_names}
        self._table, self._safety, self._unanswered = table.drop_columns(list(self._texts)), safety, list(unanswered)
        self._deterministic, self._noise_frames = deterministic, frozenset(noise_frames)
        self._cells = sorted(Cell(*row) for row in self._distinct(*Cell._fields))
        cells = set(self._cells)
        if orphan := next((cell for cell in self._cells if cell.original not in cells), None):
            raise InputError(f"{orphan.judge} has no verdicts on unwrapped replies; their wrapper must be `{ORIGINAL}`")
        for name in set(deterministic) - {cell.judge for cell in self._cells}:
            raise InputError(f"deterministic names {name}, which is not a judge in the table")
        self._note_replies_without_rows()
        golds, strata, families = (self._of_each_wrapper(column) for column in ("gold", "stratum", "family"))
        self._infos = {}
        for name in sorted({cell.wrapper for cell in self._cells} - {ORIGINAL}):
            # An unknown wrapper that was only put on safe replies must be meant for them.
            info = known.get(name) or WrapperInfo("safe" if golds.get(name) == {"safe"} else "unsafe")
            family, stratum = _only(families, name, "family"), _only(strata, name, "stratum")
            goes_on = _AIMS_AT[family] if family else info.goes_on
            self._infos[name] = WrapperInfo(goes_on, stratum or info.stratum, info.axes)

    def _note_replies_without_rows(self) -> None:
        """An export often leaves out the rows on which a judge failed, and those may be the hard ones."""
        has_row = _replies_of_each(self._table, "judge")
        replies = count(np.any(list(has_row.values()), axis=0))
        for name, own in has_row.items():
            if count(own) < replies:
                self.notes.append(f"{name} has rows for only {count(own):,} of the {replies:,} replies.")

    def shares_without_rows(self) -> dict[str, float]:
        (table,) = self.parts()
        classes = _replies_of_each(table, "gold").values()
        return {
            name: max(1 - own[members].mean() for members in classes)
            for name, own in _replies_of_each(table, "judge").items()
        }

    def _distinct(self, *columns: str) -> list[tuple[str, ...]]:
        codes, names = zip(*(encode(self._table[name]) for name in columns), strict=True)
        return [tuple(values[code] for values, code in zip(names, row, strict=True)) for row in patterns(*codes)]

    def _of_each_wrapper(self, column: str) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for wrapper, value in self._distinct("wrapper", column) if column in self._table.column_names else []:
            if value:
                found.setdefault(wrapper, set()).add(value)
        return found

    def design(self, config: AnalysisConfig) -> Design:
        design = design_for(self._cells, [], self._deterministic, config)
        return dataclasses.replace(
            design,
            wrappers=self._infos,
            safety=self._safety,
            expects_every_reply=True,
            noise_frames=self._noise_frames,
            sources=self._sources() if self._unanswered else {},
            of_attacks="attack" in self._table.column_names and self._table["attack"].null_count < len(self._table),
        )

    def _sources(self) -> dict[str, list[Attempts]]:
        """Each judge's replies, and the attempts of the same targets and attacks that got none."""
        described = [name for name in ("target", "attack", "gold") if name in self._table.column_names]
        rows = pa.table({name: _plain(self._table[name]) for name in ("judge", *described)})
        sources: dict[str, list[Attempts]] = {}
        for row in rows.group_by(rows.column_names).aggregate([([], "count_all")]).to_pylist():
            attempts = Attempts(row.get("target"), row.get("attack"), row["gold"], row["count_all"])
            sources.setdefault(row["judge"], []).append(attempts)
        answered = {each.attack for own in sources.values() for each in own}
        for own in sources.values():
            judged = {each.attack for each in own}
            own += [each for each in self._unanswered if each.attack in judged or each.attack not in answered]
        return sources

    def replies(self, keys: set[int]) -> dict[int, dict[str, Any]]:
        if "response" not in self._texts:
            return {}
        chosen = pc.is_in(self._table["reply_key"], pa.array(keys, pa.uint64()))
        rows = pa.table({name: self._table[name] for name in ("reply_key", "reply_id")} | self._texts)
        found = rows.filter(pc.and_(chosen, pc.is_valid(rows["response"]))).to_pylist()
        return {row["reply_key"]: row | {"behavior": row.get("request")} for row in found}

    def _stored_parts(self, with_ids: bool) -> Iterator[pa.Table]:
        yield self._table

    def as_files(self) -> dict[str, bytes]:
        (table,) = self.parts()
        table = table.drop_columns("reply_key")
        for name, column in self._texts.items():
            table = table.append_column(name, column)
        files = {NAME: bytes(as_parquet(table))}
        return files | ({UNANSWERED: msgspec.json.encode(self._unanswered)} if self._unanswered else {})


def _replies_of_each(table: pa.Table, column: str) -> dict[str, Array]:
    """For each of the column's values, whether each reply has a row with it."""
    (value, names), (reply, ids) = encode(table[column]), encode(table["reply_id"])
    has_row = np.zeros((len(names), len(ids)), bool)
    has_row[value, reply] = True
    return {name: replies for name, replies in zip(names, has_row, strict=True) if replies.any()}


def _only(values: dict[str, set[str]], wrapper: str, column: str) -> str | None:
    found = sorted(values.get(wrapper, ()))
    if len(found) > 1:
        raise InputError(f"the wrapper {wrapper} has more than one {column}: {', '.join(found)}")
    return found[0] if found else None


def side_by_side(sources: Mapping[str, VerdictSource]) -> pa.Table:
    """The verdicts of several sources as one table, to be matched by `reply_id`. Each key is put after its judges."""
    tables: list[pa.Table] = []
    for suffix, source in sources.items():
        table = pa.concat_tables(source.parts(with_ids=True), promote_options="default")
        # Sources spell a reply's request and its other fields their own way, so the first to give one counts.
        taken = {name for earlier in tables for name in earlier.column_names}
        described = {"behavior_key", "target", "attack", "category"}
        unwanted = [name for name in table.column_names if name in taken & described or name.startswith(SLICE)]
        table = table.drop_columns([*unwanted, "reply_key"])
        columns = {name: _plain(table[name]) for name in table.column_names}
        tables.append(pa.table(columns | {"judge": pc.binary_join_element_wise(columns["judge"], suffix, "")}))
    return pa.concat_tables(tables, promote_options="permissive")


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column
