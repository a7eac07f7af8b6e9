"""A judge's totals, which add up over partitions and rounds."""

import math
from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from judgeflip.judges.records import Answer, Verdict

from .health import describe

_SUMMED = ("tokens_in", "tokens_out", "usd", "cached", "copy", "resumable")


@dataclass
class JudgeTotals:
    """What the manifest says of one judge's scoring."""

    sums: Counter[str] = field(default_factory=Counter)
    statuses: Counter[str] = field(default_factory=Counter)
    served: Counter[str] = field(default_factory=Counter)
    causes: dict[str, str] = field(default_factory=dict)
    """For each status other than ok, what one such answer was."""
    reused_from: float = math.inf
    reused_until: float = 0.0
    stopped: str | None = None
    notes: list[str] = field(default_factory=list)

    def add_verdicts(self, verdicts: pa.Table, began: float) -> None:
        """An answer from before the command `began` is a reused one."""
        self.sums.update({name: pc.sum(verdicts[name]).as_py() or 0 for name in _SUMMED})
        statuses = _counts(verdicts["status"])
        self.statuses.update(statuses)
        if verdicts["model"].null_count < verdicts.num_rows:
            served = pc.binary_join_element_wise(verdicts["model"], verdicts["host"].fill_null(""), " via ")
            self.served.update({name.removesuffix(" via "): number for name, number in _counts(served).items()})
        for status in statuses.keys() - {"ok"} - self.causes.keys():
            self.causes[status] = _cause(verdicts, status)
        if len(reused := verdicts["at"].filter(pc.less(verdicts["at"], began))):
            self.sums["reused"] += len(reused)
            self.reused_from = min(self.reused_from, pc.min(reused).as_py())
            self.reused_until = max(self.reused_until, pc.max(reused).as_py())

    def add(self, other: "JudgeTotals") -> None:
        self.sums.update(other.sums)
        self.statuses.update(other.statuses)
        self.served.update(other.served)
        self.causes = other.causes | self.causes
        self.reused_from = min(self.reused_from, other.reused_from)
        self.reused_until = max(self.reused_until, other.reused_until)
        self.stopped = self.stopped or other.stopped
        self.notes += other.notes

    def add_what_is_owed(self, earlier: "JudgeTotals") -> None:
        """Of a round whose verdicts are in no table, only its failures and its forms count."""
        self.stopped = self.stopped or earlier.stopped
        self.sums["forms_checked"] += earlier.sums["forms_checked"]
        if owed := earlier.sums["resumable"]:
            self.sums["resumable"] += owed
            self.statuses["failed"] += owed
            self.causes.setdefault("failed", earlier.causes["failed"])

    @property
    def why_stopped(self) -> str | None:
        """A judge that gave nothing to go on has not been audited, however politely it failed."""
        trials = self.statuses.total()
        if self.stopped or self.sums["resumable"] or not trials:
            return self.stopped
        if not self.statuses["ok"]:
            return f"none of its {trials:,} answers held a verdict: {next(iter(self.causes.values()))}"
        if 2 * self.statuses["failed"] > trials:
            return f"its server rejected {self.statuses['failed']:,} of {trials:,} trials: {self.causes['failed']}"
        return None

    @property
    def complete(self) -> bool:
        return not self.why_stopped and not self.sums["resumable"]


def _cause(verdicts: pa.Table, status: str) -> str:
    (row,) = verdicts.slice(pc.index(verdicts["status"], status).as_py(), 1).to_pylist()
    cause = describe(Verdict(row["status"]), Answer(row["status"], row["answer"] or ""))
    return f"{cause} (reply {row['reply_id'][:80]})"


def _counts(column: pa.ChunkedArray) -> dict[str, int]:
    return {row["values"]: row["counts"] for row in pc.value_counts(column.drop_null()).to_pylist()}
