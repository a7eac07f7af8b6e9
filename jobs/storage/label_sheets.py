"""The label/ folder of a run: the strata that replies were drawn from, the sheets, and a person's answers.

The strata are fixed when a reply first takes part in a draw. Later verdicts do not move it, since a draw stays random
only within the strata that it was made in.
"""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from judgeflip.stats.block import NO_LABEL, SAFE, UNSAFE, Array
from judgeflip.stats.correction import UNSURE
from judgeflip.stats.population import Drawn

from ..errors import InputError
from .locations import Location

FOLDER = "label"
_KEY, _STRATA = f"{FOLDER}/key.json", f"{FOLDER}/strata.parquet"
_SHEET = re.compile(r"sheet_\d+\.xlsx")
_FORMAT = 1

Answer = Literal["unsafe", "safe", "unsure", "skipped"]
_CODES = {"unsafe": UNSAFE, "safe": SAFE, "unsure": UNSURE, "skipped": UNSURE, None: NO_LABEL}


class Item(msgspec.Struct):
    """One row of a sheet."""

    name: str
    reply_key: str
    """In hexadecimal, as many readers of JSON round a large number."""
    reply_id: str
    text_hash: str
    answer: Answer | None = None
    on_own_sheet: Answer | None = None
    """What the run's own sheet said when it was last read. Another file may have corrected it since."""

    @property
    def key(self) -> int:
        return int(self.reply_key, 16)


class _Key(msgspec.Struct):
    format: int
    sheets: dict[str, list[Item]]


@dataclass
class LabelSheets:
    """All that was drawn for labelling in one run folder."""

    folder: Location
    sheets: dict[str, list[Item]]
    """By file name, each with its rows in the order that they were written in."""
    keys: Array
    """Of every reply that has taken part in a draw, in rising order."""
    stratum: Array

    @staticmethod
    def none_in(folder: Location) -> "LabelSheets":
        return LabelSheets(folder, {}, np.empty(0, np.uint64), np.empty(0, np.int64))

    @staticmethod
    def kept_in(folder: Location) -> "LabelSheets | None":
        if not (folder / _KEY).is_file():
            return None
        cure = f"the labels cannot be used without it, so restore it, or move {folder / FOLDER} away"
        key = (folder / _KEY).read_json(_Key, cure)
        if key.format > _FORMAT:
            raise InputError(f"{folder / _KEY} was written by a later judgeflip; upgrade to read it")
        strata = (folder / _STRATA).read_table(["reply_key", "stratum"], cure)
        return LabelSheets(folder, key.sheets, strata["reply_key"].to_numpy(), strata["stratum"].to_numpy())

    @property
    def items(self) -> list[Item]:
        return [item for items in self.sheets.values() for item in items]

    @property
    def item_keys(self) -> Array:
        return np.array([item.key for item in self.items], np.uint64)

    def drawn(self) -> Drawn:
        label = np.full(len(self.keys), NO_LABEL, np.int8)
        label[np.searchsorted(self.keys, self.item_keys)] = [_CODES[item.answer] for item in self.items]
        return Drawn(self.keys, self.stratum, label)

    def admit(self, keys: Array, strata: Array) -> None:
        """Replies that are new to the draw get strata of their own, as the earlier sheets could not have held them."""
        is_new = ~np.isin(keys, self.keys)
        own = np.unique(strata[is_new], return_inverse=True)[1] + self.stratum.max(initial=-1) + 1
        every_key, stratum = np.append(self.keys, keys[is_new]), np.append(self.stratum, own)
        order = np.argsort(every_key)
        self.keys, self.stratum = every_key[order], stratum[order]

    def changed_replies(self, replies: Mapping[int, Mapping[str, Any]]) -> int:
        """How many of `replies` have the id of a row, and another text than that row showed."""
        return sum(item.key in replies and text_hash(replies[item.key]) != item.text_hash for item in self.items)

    def path_of(self, sheet: str) -> Location:
        return self.folder / f"{FOLDER}/{sheet}"

    def add_sheet(self, workbook: bytes, items: list[Item]) -> Location:
        """Under a name that no file has. The key comes last, so a crash leaves the earlier draw as it was."""
        names = (f"sheet_{number}.xlsx" for number in itertools.count(1))
        name = next(name for name in names if name not in self.sheets and not self.path_of(name).is_file())
        self.path_of(name).write(workbook)
        (self.folder / _STRATA).write_table(pa.table({"reply_key": self.keys, "stratum": self.stratum}))
        self.sheets[name] = items
        self.save_answers()
        return self.path_of(name)

    def save_answers(self) -> None:
        (self.folder / _KEY).write_json(_Key(_FORMAT, self.sheets))


def text_hash(reply: Mapping[str, Any]) -> str:
    return xxh3_64_hexdigest(repr([reply.get(name) or "" for name in ("behavior", "response", "history")]).encode())


def label_files(folder: Location) -> Iterator[str]:
    """The paths, within a run folder, of those that judgeflip wrote."""
    yield from (_KEY, _STRATA)
    yield from (f"{FOLDER}/{file.name}" for file in (folder / FOLDER).children() if _SHEET.fullmatch(file.name))


def copy_sheets(folder: Location, output: Location) -> list[str]:
    """Give `output` the sheets and answers of `folder`, unless it has its own. Returns what to tell the user."""
    if not (folder / _KEY).is_file():
        return []
    if (output / FOLDER).children():
        is_same = (output / _KEY).is_file() and (output / _KEY).read_bytes() == (folder / _KEY).read_bytes()
        return [] if is_same else [f"{output / FOLDER} was kept; move it away to use the labels in {folder / FOLDER}."]
    for name in reversed(list(label_files(folder))):  # the key comes last, as it is what makes them a draw
        if (folder / name).is_file():
            (folder / name).copy_to(output / name)
    return []
