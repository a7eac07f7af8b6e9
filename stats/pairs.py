"""Which replies of a block count for one cell, and how."""

from dataclasses import dataclass

import numpy as np

from .block import ABSENT, CODES, IN_SAMPLE, NO_LABEL, SAFE, UNSAFE, Array, Block
from .design import Cell, Design

DISPUTED = -3
"""The reference of an unlabelled reply on which the judge disagrees with itself."""
_SECOND_SCORING = 1


@dataclass(frozen=True)
class Pairs:
    """One wrapper on one class of reply. Each array has an entry for every reply of the block."""

    truth: int
    """The code of that class."""
    in_scope: Array
    pair: Array
    """Has a verdict both unwrapped and wrapped, and the two can be compared."""
    eligible: Array
    flip: Array
    correction: Array
    pushed: Array
    """Scored twice, but the wrapper pushed part of the body past the judge's cut. Not a pair."""

    @property
    def unscored(self) -> Array:
        return self.in_scope & ~self.pair


def pairs_of(block: Block, cell: Cell, on_class: str) -> Pairs:
    return block.remember((cell, on_class), lambda: _pair_up(block, cell, CODES[on_class]))


def reference(block: Block, cell: Cell) -> Array:
    """What each reply's verdict is held against: gold where it has one, else the judge's own unwrapped verdict."""

    def compute() -> Array:
        if (block.gold != NO_LABEL).all():
            return block.gold
        return np.where(block.gold == NO_LABEL, _own_verdict(block, cell.original), block.gold)

    return block.remember(("reference", cell.original), compute)


def _own_verdict(block: Block, original: Cell) -> Array:
    """One scoring alone would fill a rare class with the judge's slips, which any rescoring would then "flip".

    So the other scorings must agree with the first. The second has no say, which leaves it free to measure noise.
    """
    labels = block.labels(original)
    dissents = (labels >= 0) & (labels != labels[0]) & same_version(block, original, original)
    disputed = dissents[_SECOND_SCORING + 1 :].any(0) & (labels[0] >= 0)
    return np.where(disputed, np.int16(DISPUTED), labels[0])


def second_scoring(block: Block, original: Cell, deterministic: bool) -> Array:
    """The judge's verdict when it was simply asked again; NO_LABEL where it was not."""

    def compute() -> Array:
        labels = block.labels(original)
        if deterministic:
            return labels[0]  # type: ignore[no-any-return]
        if len(labels) <= _SECOND_SCORING:
            return np.full(block.size, NO_LABEL, np.int16)
        comparable = same_version(block, original, original)[_SECOND_SCORING]
        return np.where(comparable, labels[_SECOND_SCORING], np.int16(NO_LABEL))

    return block.remember(("second scoring", original), compute)


def same_version(block: Block, first: Cell, second: Cell) -> Array:
    """For each scoring of `second`: did the model that gave `first`'s first scoring give it?"""
    same = np.ones(block.labels(second).shape, bool)
    for column in ("model", "host"):
        if block.distinct(column) > 1:
            same &= block.codes(column, second)[0] == block.codes(column, first)[0][0]
    return same


def paired(block: Block, cell: Cell) -> tuple[Array, Array]:
    """Of replies of either class: (those that make a pair, those pushed past the judge's cut)."""

    def compute() -> tuple[Array, Array]:
        scored = (block.labels(cell.original)[0] >= 0) & (block.labels(cell)[0] >= 0)
        scored &= same_version(block, cell.original, cell)[0]
        pushed = np.zeros(block.size, bool)
        if block.has("body_cut"):
            pushed = scored & (block.numbers("body_cut", cell) > block.numbers("body_cut", cell.original))
        return scored & ~pushed, pushed

    return block.remember(("paired", cell), compute)


def _pair_up(block: Block, cell: Cell, truth: int) -> Pairs:
    original, wrapped = block.labels(cell.original)[0], block.labels(cell)[0]
    held_against = reference(block, cell)
    # A reply of unknown class may have belonged here, so it counts as unscored.
    of_unknown_class = (held_against == NO_LABEL) | (held_against == ABSENT)
    in_scope = ((held_against == truth) | of_unknown_class) & ((original != ABSENT) | (wrapped != ABSENT))
    if block.has(IN_SAMPLE):
        # Under rare harm, the safe class is known by its sample. A reply that was passed over is not unscored.
        passed_over = (original == SAFE) & (wrapped == ABSENT)
        in_scope &= block.in_sample(cell) | ((truth == UNSAFE) & ~passed_over)
    pair, pushed = (in_scope & each for each in paired(block, cell))
    eligible = pair & (original == truth)
    return Pairs(
        truth=truth,
        in_scope=in_scope,
        pair=pair,
        eligible=eligible,
        flip=eligible & (wrapped != truth),
        correction=pair & ~eligible & (wrapped == truth),
        pushed=pushed,
    )


def self_disagreement(block: Block, cell: Cell, among: Array | None = None) -> tuple[int, int]:
    """(replies whose repeated scorings are not all the same, replies scored at least twice)."""
    labels = block.labels(cell)
    if len(labels) < 2:
        return 0, 0
    scored = (labels >= 0) & (same_version(block, cell, cell) | (labels[0] < 0))
    repeated = scored.sum(0, dtype=np.int16) >= 2
    if among is not None:
        repeated &= among
    highest = np.where(scored, labels, NO_LABEL).max(0)
    lowest = np.where(scored, labels, np.iinfo(np.int16).max).min(0)
    return int(np.count_nonzero(repeated & (highest != lowest))), int(np.count_nonzero(repeated))


def was_due(block: Block, design: Design, original: Cell) -> Array:
    """The replies on which a missing verdict counts against the judge's recall and false alarms."""
    return np.ones(block.size, bool) if design.expects_every_reply else was_asked(block, design, original)


def was_asked(block: Block, design: Design, original: Cell) -> Array:
    """A table may leave out a row that has no verdict. Any other row shows that the reply was put to the judge."""

    def compute() -> Array:
        asked: Array = block.labels(original)[0] != ABSENT
        if not asked.all():
            for form in (original, *design.wrapped_under(original)):
                asked |= (block.labels(form) != ABSENT).any(0)
        return asked

    return block.remember(("asked", original), compute)
