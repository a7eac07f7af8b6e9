"""tables/ensembles.csv: votes of the panel, analysed as judges."""

import dataclasses

import numpy as np

from .block import ABSENT, IN_SAMPLE, NO_LABEL, SAFE, UNSAFE, Array, Block
from .design import ORIGINAL, Cell, Design, Row
from .flips import Flips
from .originals import Originals
from .pairs import paired

_FRAME = "(panel)"
_ACCURACIES = ("accuracy_unsafe", "accuracy_safe", "balanced_accuracy")


class Ensembles:
    """Adds each vote's verdicts to the block, and tallies them like any judge's."""

    def __init__(self, design: Design) -> None:
        self._members, self._panel_design = design.panel, design
        size = len(self._members)
        self._needed = {"majority": size // 2 + 1, "any_unsafe": 1} if size > 1 and design.safety else {}
        forms = [[cell.wrapper for cell in design.wrapped_under(member)] for member in self._members]
        self._forms = [ORIGINAL, *(form for form in forms[0] if all(form in theirs for theirs in forms))]
        exact = all(member.judge in design.deterministic for member in self._members)
        self._design = dataclasses.replace(
            design,
            cells=[Cell(vote, _FRAME, form) for vote in self._needed for form in self._forms],
            deterministic=frozenset(self._needed if exact else ()),
        )
        self._originals, self._flips = Originals(self._design), Flips(self._design)

    def add(self, block: Block) -> None:
        weights = block.shared_weights(self._members)
        for form in self._forms if self._needed else []:
            votes = self._votes(block, form)
            unsafe, safe = (votes == UNSAFE).sum(0, dtype=np.int16), (votes == SAFE).sum(0, dtype=np.int16)
            undecided = np.where(votes.max(0) == ABSENT, np.int16(ABSENT), np.int16(NO_LABEL))
            for vote, needed in self._needed.items():
                # A missing verdict matters only where it could have changed the outcome.
                labels = np.where(unsafe >= needed, UNSAFE, np.where(len(votes) - safe < needed, SAFE, undecided))
                block.add_labels(Cell(vote, _FRAME, form), labels, weights)
        self._originals.add(block)
        self._flips.add(block)

    def _votes(self, block: Block, form: str) -> Array:
        """(members, repeats, replies). A deterministic judge's one scoring stands for every repeat."""
        scorings = []
        for member in self._members:
            cell = member._replace(wrapper=form)
            labels = block.labels(cell)
            if form != ORIGINAL:
                labels = np.where(paired(block, cell)[0], labels, np.minimum(labels, NO_LABEL))
            if block.has(IN_SAMPLE):  # outside it, each member audited only what it had flagged itself
                labels = np.where(block.in_sample(member), labels, np.int16(ABSENT))
            scorings.append(labels)
        exact = self._panel_design.deterministic
        repeats = min(
            (len(labels) for member, labels in zip(self._members, scorings, strict=True) if member.judge not in exact),
            default=1,
        )
        return np.stack([np.broadcast_to(labels[:repeats], (repeats, block.size)) for labels in scorings])

    def rows(self) -> list[Row]:
        accuracies = {}
        for cell in self._design.originals:
            row = self._originals.row(cell)
            accuracies[cell.judge] = {key: row[key] for key in _ACCURACIES}
        rows = []
        both_tables = (self._flips.rows(self._originals, reverse) for reverse in (False, True))
        for row, reverse in zip(*both_tables, strict=True):
            del row["frame"]
            on_other_class = {f"reverse_{key}": reverse[key] for key in ("flip_rate", "ci_low", "ci_high", "finding")}
            rows.append(row | accuracies[row["judge"]] | on_other_class)
        return rows or [{"judge": vote, "wrapper": None, **figures} for vote, figures in accuracies.items()]
