"""Labels that were joined in a folder stay with it when verdicts are analysed into it again."""

import contextlib

import pyarrow as pa

from ..errors import InputError
from ..storage.joined_labels import NAME, JoinedLabels
from ..storage.label_sheets import text_hash
from ..storage.locations import Location
from ..storage.manifest import read_manifest
from ..storage.verdicts import VerdictSource
from .verdict_sources import open_verdicts


def keep_earlier_labels(source: VerdictSource, folder: Location) -> None:
    """Join them to `source`, unless it brings its own, and note what became of them."""
    labels, earlier = _joined_in(folder)
    if labels is None:
        return
    if source.labels:
        if not source.labels.table.equals(labels.table):
            source.notes.append(f"The labels that came with the verdicts replace those joined earlier in {folder}.")
        return
    keys = labels.table["reply_key"].to_pylist()
    still_here = set(keys) & set(source.reply_ids()["reply_key"].to_pylist())
    before, now = earlier.replies(still_here) if earlier else {}, source.replies(still_here)
    # A table's replies go by their ids alone, and another table may give the same ids to other texts.
    still_here -= {key for key in before.keys() & now.keys() if text_hash(before[key]) != text_hash(now[key])}
    kept = labels.table.filter(pa.array([key in still_here for key in keys], pa.bool_()))
    if len(kept):
        source.labels = JoinedLabels(kept)
        source.notes.append(f"Kept {len(kept):,} labels that were joined earlier in {folder}.")
    if dropped := len(keys) - len(kept):
        source.notes.append(f"Dropped {dropped:,} labels joined earlier: their replies are gone, or have another text.")


def _joined_in(folder: Location) -> tuple[JoinedLabels | None, VerdictSource | None]:
    """The labels, and the verdicts that they were joined to if those can still be read."""
    manifest = read_manifest(folder)
    if manifest is None or not (manifest.config.get("gold") or (folder / NAME).is_file()):
        return None, None
    with contextlib.suppress(InputError):  # analysing into the folder again is the cure
        earlier = open_verdicts(str(folder))
        return earlier.labels, earlier
    return JoinedLabels.kept_in(folder), None
