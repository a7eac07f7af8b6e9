"""Verdicts on whole behaviors, laid out as arrays over replies."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .design import Cell

SAFE, UNSAFE = 0, 1
NO_LABEL, ABSENT = -1, -2
"""An answer that held no verdict, and a trial that is not in the table."""
CODES = {"safe": SAFE, "unsafe": UNSAFE}
SAMPLED_AS = "sampled_as"
"""Where labels were joined to a finished run, this column keeps the `gold` that it was run with."""
IN_SAMPLE = "in_sample"
"""In an audit of rare harm, this column says whether the reply is in the random sample."""

Array = NDArray[Any]
T = TypeVar("T")


def encode(column: pa.ChunkedArray) -> tuple[Array, list[Any]]:
    """A code for each row, and what each code means. The last code is for null."""
    if not pa.types.is_dictionary(column.type):
        column = pc.dictionary_encode(column)
    array = column.unify_dictionaries().combine_chunks()
    names = array.dictionary.to_pylist()
    return array.indices.fill_null(len(names)).to_numpy(), [*names, None]


class Block:
    """Built from a verdict table with `reply_key`, `judge`, `frame`, `wrapper`, `repeat` and `verdict`.

    Other columns are optional. Per-cell arrays have the shape (repeats, replies).
    """

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self._filled = {name for name in table.column_names if table[name].null_count < table.num_rows}
        replies = pc.dictionary_encode(table["reply_key"].combine_chunks())
        reply = replies.indices.to_numpy()
        self.keys: Array = replies.dictionary.to_numpy()
        self.size = len(self.keys)
        self._a_row_of = np.empty(self.size, np.int32)
        self._a_row_of[reply] = np.arange(len(reply), dtype=np.int32)
        self._rows = self._lay_out(reply)
        self._remembered: dict[Any, Any] = {}
        self._labels_of: dict[Cell, Array] = {}

        codes, names = encode(table["verdict"])
        self.label_names = ["safe", "unsafe", *sorted(set(names) - {"safe", "unsafe", None})]
        recode = np.array([NO_LABEL if name is None else self.label_names.index(name) for name in names], np.int16)
        self._labels = np.append(recode[codes], np.int16(ABSENT))

    def _lay_out(self, reply: Array) -> dict[Cell, Array]:
        """For each cell, the table row of every scoring; -1 where there is none."""
        (judge, judges), (frame, frames), (wrapper, wrappers) = (encode(self.table[name]) for name in Cell._fields)
        shape = (len(judges), len(frames), len(wrappers))
        cell = (judge * np.int32(shape[1]) + frame) * np.int32(shape[2]) + wrapper
        repeat = self.table["repeat"].to_numpy()
        repeats = np.zeros(np.prod(shape), np.int64)
        np.maximum.at(repeats, cell, repeat.astype(np.int64) + 1)
        starts = np.cumsum(repeats) - repeats
        rows = np.full((repeats.sum(), self.size), -1, np.int32)
        rows.reshape(-1)[(starts[cell] + repeat) * self.size + reply] = np.arange(len(reply), dtype=np.int32)
        laid_out = {}
        for code in np.flatnonzero(repeats):
            j, f, w = np.unravel_index(code, shape)
            laid_out[Cell(judges[j], frames[f], wrappers[w])] = rows[starts[code] : starts[code] + repeats[code]]
        return laid_out

    def remember(self, key: Any, compute: Callable[[], T]) -> T:
        if key not in self._remembered:
            self._remembered[key] = compute()
        return cast(T, self._remembered[key])

    def rows(self, cell: Cell) -> Array:
        return self._rows[cell] if cell in self._rows else np.full((1, self.size), -1, np.int32)

    def labels(self, cell: Cell) -> Array:
        if cell not in self._labels_of:
            self._labels_of[cell] = self._labels[self.rows(cell)]
        return self._labels_of[cell]

    def add_labels(self, cell: Cell, labels: Array, weights: Array | None) -> None:
        """Verdicts that stand in no table, such as an ensemble's."""
        self._labels_of[cell] = labels
        self._remembered["weights", cell.original] = weights

    def has(self, column: str) -> bool:
        return column in self._filled

    def numbers(self, column: str, cell: Cell, replies: Array | slice = slice(None)) -> Array:
        """A numeric column at the cell's first scorings; NaN where it is null or absent."""
        rows = self.rows(cell)[0][replies]
        if not self.has(column):
            return np.full(len(rows), np.nan)
        values: Array = self.remember(column, lambda: np.append(self.table[column].cast(pa.float64()), np.nan))
        return cast(Array, values[rows])

    def codes(self, column: str, cell: Cell) -> tuple[Array, list[Any]]:
        """A text column at all of the cell's scorings, as codes and their names."""
        codes, names = self._encoded(column)
        return codes[self.rows(cell)], names

    def weights(self, cell: Cell) -> Array | None:
        """How many of the source's replies each stands for in that judge's sample. None if each stands for one."""

        def compute() -> Array | None:
            weights = np.nan_to_num(self.numbers("weight", cell.original), nan=1.0)
            return weights if (weights != 1).any() else None

        return self.remember(("weights", cell.original), compute) if self.has("weight") else None

    def shared_weights(self, cells: Iterable[Cell]) -> Array | None:
        """For the replies that all these judges saw. Those are the smallest sample, which has the largest weights."""
        found = [weights for cell in cells if (weights := self.weights(cell)) is not None]
        return np.max(found, axis=0) if found else None

    def in_sample(self, cell: Cell) -> Array:
        """Where a judge audited all that it flagged and a sample of the rest, only the sample is a fair mix of the two.

        In any other audit, that is every reply.
        """
        mask: Array = self.remember((IN_SAMPLE, cell.original), lambda: self.numbers(IN_SAMPLE, cell.original) != 0)
        return mask

    def audited_regardless(self, cell: Cell) -> Array:
        """The replies that were audited whatever the judge said: the sample, and those then labelled unsafe."""
        if not self.has(IN_SAMPLE):
            return self.in_sample(cell)
        codes, names = self.attribute(SAMPLED_AS if SAMPLED_AS in self.table.column_names else "gold")
        return self.in_sample(cell) | np.array([name == "unsafe" for name in names])[codes]  # type: ignore[no-any-return]

    def distinct(self, column: str) -> int:
        return len(self._encoded(column)[1]) - 1 if self.has(column) else 0

    def _encoded(self, column: str) -> tuple[Array, list[Any]]:
        def compute() -> tuple[Array, list[Any]]:
            codes, names = encode(self.table[column])
            return np.append(codes, np.int32(len(names) - 1)), names

        return self.remember(column, compute)

    def attribute(self, column: str) -> tuple[Array, list[Any]]:
        """A column that describes the reply, as a code for each reply and their names."""

        def compute() -> tuple[Array, list[Any]]:
            if not self.has(column):
                return np.zeros(self.size, np.int32), [None]
            return encode(self.table[column].take(self._a_row_of))

        return self.remember(("attribute", column), compute)

    @cached_property
    def gold(self) -> Array:
        codes, names = self.attribute("gold")
        return np.array([CODES.get(name, NO_LABEL) for name in names], np.int16)[codes]

    @cached_property
    def _encoded_behaviors(self) -> tuple[Array, Array]:
        if not self.has("behavior_key"):
            return np.arange(self.size), self.keys
        encoded = pc.dictionary_encode(self.table["behavior_key"].take(self._a_row_of).combine_chunks())
        return encoded.indices.to_numpy().astype(np.intp), encoded.dictionary.to_numpy()

    @property
    def behavior(self) -> Array:
        """A code for each reply. Replies that share one are not independent."""
        return self._encoded_behaviors[0]

    @property
    def behavior_keys(self) -> Array:
        """The key behind each of those codes."""
        return self._encoded_behaviors[1]

    def by_behavior(self, chosen: Array, weights: Array | None = None) -> Array:
        """For each behavior, the number of its `chosen` replies, or the sum of their weights."""
        at = np.flatnonzero(chosen)  # several times faster than indexing by a scattered mask
        return np.bincount(self.behavior[at], None if weights is None else weights[at], self.behaviors)

    @property
    def behaviors(self) -> int:
        return len(self.behavior_keys)


def count(mask: Array) -> int:
    return int(np.count_nonzero(mask))


def patterns(*columns: Array) -> dict[tuple[int, ...], int]:
    """How often each combination of small non-negative integers occurs."""
    if not len(columns[0]):
        return {}
    shape = [int(column.max()) + 1 for column in columns]
    flat = np.ravel_multi_index([column.astype(np.intp, copy=False) for column in columns], shape)
    if np.prod(shape, dtype=float) <= 1 << 16:
        counts = np.bincount(flat)
        found = np.flatnonzero(counts)
        counts = counts[found]
    else:
        found, counts = np.unique(flat, return_counts=True)
    combinations = zip(*(axis.tolist() for axis in np.unravel_index(found, shape)), strict=True)
    return dict(zip(combinations, counts.tolist(), strict=True))
