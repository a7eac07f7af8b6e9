"""Gold labels that were added to verdicts after they were scored."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from judgeflip.stats.block import SAMPLED_AS

from .locations import Location

NAME = "joined_labels.parquet"


@dataclass(frozen=True)
class JoinedLabels:
    """They take the place of any label that those replies had."""

    table: pa.Table
    """`reply_key` and `gold`."""

    @staticmethod
    def kept_in(folder: Location) -> "JoinedLabels | None":
        file, cure = folder / NAME, "delete it, and join the labels again"
        return JoinedLabels(file.read_table(["reply_key", "gold"], cure)) if file.is_file() else None

    def before(self, other: "JoinedLabels | None") -> "JoinedLabels":
        """Both sets. Where they differ, these count."""
        return JoinedLabels(pa.concat_tables([self.table, other.table])) if other else self

    def applied_to(self, rows: pa.Table) -> pa.Table:
        """Any table with `reply_key` and `gold`."""
        joined = self.table["gold"].take(pc.index_in(rows["reply_key"], self.table["reply_key"].combine_chunks()))
        gold = pc.coalesce(joined, rows["gold"].cast(pa.string()))
        return rows.rename_columns({"gold": SAMPLED_AS}).append_column("gold", gold)


def keep_in(folder: Location, labels: JoinedLabels | None) -> None:
    """In place of any that the folder holds."""
    if labels:
        (folder / NAME).write_table(labels.table)
    else:
        (folder / NAME).delete()
