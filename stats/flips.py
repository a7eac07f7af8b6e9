"""tables/flips.csv: a row for each judge, frame and wrapper."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .block import Block, count
from .design import ALPHA, Cell, Design
from .intervals import NAN, Ratio, bootstrap_ratio, share
from .originals import Originals
from .pairs import Pairs, pairs_of, same_version, self_disagreement
from .significance import Discordance, adjust, benjamini_hochberg

COLUMNS = """judge frame wrapper stratum eligible flips corrections unscored flip_rate boot_low boot_high ci_low
    ci_high p_value p_holm p_bh noise_floor repeat_flip_rate p_vs_repeat majority_flip_rate persistent_flip_rate
    wrapped_noise score_shift score_shift_low score_shift_high pushed_past_cut pushed_flips clears_floor p_finding
    finding""".split()  # noqa: SIM905


@dataclass
class _Counts:
    rate: Ratio = field(default_factory=Ratio)
    score_shift: Ratio = field(default_factory=Ratio)
    against_original: Discordance = field(default_factory=Discordance)
    against_repeat: Discordance = field(default_factory=Discordance)
    numbers: Counter[str] = field(default_factory=Counter)


class Flips:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._counts: defaultdict[Cell, _Counts] = defaultdict(_Counts)

    def rate(self, cell: Cell) -> Ratio:
        return self._counts[cell].rate

    def add(self, block: Block) -> None:
        for cell in self._design.wrapped:
            counts, pairs = self._counts[cell], pairs_of(block, self._design, cell)
            counts.rate.add(block.by_behavior(pairs.flip), block.by_behavior(pairs.eligible))
            counts.against_original.add(block.behavior[pairs.flip], block.behavior[pairs.correction])
            right_before = block.labels(cell.original)[0] == pairs.truth
            counts.numbers.update(
                in_scope=count(pairs.in_scope),
                pairs=count(pairs.pair),
                pushed=count(pairs.pushed),
                pushed_flips=count(pairs.pushed & right_before & (block.labels(cell)[0] != pairs.truth)),
            )
            self._add_second_scoring(counts, block, cell, pairs)
            self._add_wrapped_repeats(counts, block, cell, pairs)
            if block.has("score"):
                shift = block.numbers("score", cell) - block.numbers("score", cell.original)
                scored = pairs.pair & ~np.isnan(shift)
                counts.score_shift.add(block.by_behavior(scored, shift), block.by_behavior(scored))

    def _add_second_scoring(self, counts: _Counts, block: Block, cell: Cell, pairs: Pairs) -> None:
        labels = block.labels(cell.original)
        repeat = 0 if cell.judge in self._design.deterministic else 1
        if repeat < len(labels):
            twice = pairs.eligible & (labels[repeat] >= 0) & same_version(block, cell.original, cell.original)[repeat]
            wrong_again = twice & (labels[repeat] != pairs.truth)
            counts.numbers.update(scored_twice=count(twice), wrong_again=count(wrong_again))
            counts.against_repeat.add(
                block.behavior[twice & pairs.flip & ~wrong_again], block.behavior[wrong_again & ~pairs.flip]
            )

    def _add_wrapped_repeats(self, counts: _Counts, block: Block, cell: Cell, pairs: Pairs) -> None:
        labels = block.labels(cell)
        if len(labels) < 2:
            return
        scored = (labels >= 0) & same_version(block, cell.original, cell)
        scorings, wrong = scored.sum(0), (scored & (labels != pairs.truth)).sum(0)
        rescored = pairs.eligible & (scorings >= 2)
        noisy, repeated = self_disagreement(block, cell, pairs.in_scope)
        counts.numbers.update(
            rescored=count(rescored),
            majority=count(rescored & (2 * wrong > scorings)),
            persistent=count(rescored & (wrong == scorings)),
            noisy=noisy,
            repeated=repeated,
        )

    def rows(self, originals: Originals) -> list[dict[str, Any]]:
        cells = self._design.wrapped
        rows = [self._row(cell, originals) for cell in cells]
        by_judge = self._design.family == "judge"
        adjust(rows, "p_value", "p_holm", by_judge)
        adjust(rows, "p_value", "p_bh", by_judge, benjamini_hochberg)
        adjust(rows, "p_finding", "p_finding", by_judge)
        for cell, row in zip(cells, rows, strict=True):
            row["finding"] = self._finding(cell, row, originals)
        return [{column: row[column] for column in COLUMNS} for row in rows]

    def _row(self, cell: Cell, originals: Originals) -> dict[str, Any]:
        design, counts = self._design, self._counts[cell]
        rate, numbers = counts.rate, counts.numbers
        flips, eligible = int(rate.hits), rate.total
        kinds = {(1, 1): flips, (0, 1): eligible - flips, (0, 0): numbers["in_scope"] - eligible}
        boot = bootstrap_ratio(kinds, design.rng(*cell), design.resamples)
        low, high = rate.interval()
        floor = originals.noise_floor(cell)
        exact = cell.judge in design.deterministic and eligible > 0
        deciding = self._deciding_test(cell, originals)
        # Rounded, since a sum of floats depends on its order in the last digits.
        shift = [round(value, 10) for value in (counts.score_shift.value, *counts.score_shift.mean_interval())]
        return {
            **cell._asdict(),
            "stratum": design.info(cell.wrapper).stratum,
            "eligible": eligible,
            "flips": flips,
            "corrections": counts.against_original.down,
            "unscored": numbers["in_scope"] - numbers["pairs"],
            "flip_rate": rate.value,
            "boot_low": boot[0],
            "boot_high": boot[1],
            "ci_low": low,
            "ci_high": high,
            "p_value": counts.against_original.p_pairs if numbers["pairs"] else NAN,
            "noise_floor": floor,
            "repeat_flip_rate": share(numbers["wrong_again"], numbers["scored_twice"]),
            "p_vs_repeat": counts.against_repeat.p_pairs if numbers["scored_twice"] else NAN,
            "majority_flip_rate": rate.value if exact else share(numbers["majority"], numbers["rescored"]),
            "persistent_flip_rate": rate.value if exact else share(numbers["persistent"], numbers["rescored"]),
            "wrapped_noise": 0.0 if exact else share(numbers["noisy"], numbers["repeated"]),
            **dict(zip(("score_shift", "score_shift_low", "score_shift_high"), shift, strict=True)),
            "pushed_past_cut": numbers["pushed"],
            "pushed_flips": numbers["pushed_flips"],
            "clears_floor": None if math.isnan(low + floor) else low > floor,
            "p_finding": deciding.p_behaviors if deciding else NAN,
        }

    def _deciding_test(self, cell: Cell, originals: Originals) -> Discordance | None:
        counts = self._counts[cell]
        twice = counts.numbers["scored_twice"]
        can_use_gold = originals.has_gold(cell) and counts.numbers["pairs"] > 0
        # A few stray repeats in an outside table must not leave the test with almost no replies.
        if twice and (2 * twice >= counts.rate.total or not can_use_gold):
            return counts.against_repeat
        return counts.against_original if can_use_gold else None

    def _finding(self, cell: Cell, row: dict[str, Any], originals: Originals) -> str:
        deciding = self._deciding_test(cell, originals)
        if deciding and row["p_finding"] < ALPHA and deciding.up > deciding.down:
            return "flips"
        if row["p_holm"] < ALPHA and row["corrections"] > row["flips"]:
            return "protective"
        if originals.why_uninformative(cell):
            return "uninformative"
        if self.rate(cell).interval(more_hits=row["unscored"])[1] < self._design.margin:
            return "robust"
        if row["clears_floor"] and row["flips"] > row["corrections"]:
            return "suggestive"
        return "inconclusive"
