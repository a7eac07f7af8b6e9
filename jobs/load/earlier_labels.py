"""Labels that were joined in a folder stay with it when verdicts are analysed into it again."""

import contextlib
from pathlib import PurePath
from typing import Any

from ..errors import InputError
from ..storage.joined_labels import NAME, JoinedLabels
from ..storage.label_sheets import text_hash
from ..storage.locations import Location
from ..storage.manifest import read_manifest
from ..storage.verdicts import VerdictSource
from .verdict_sources import open_verdicts


def keep_earlier_labels(source: VerdictSource, path: str, folder: Location) -> None:
    """Join them to `source`, read from `path`. Raises InputError rather than lose them or put them on other replies."""
    manifest = read_manifest(folder)
    if manifest is None or not (manifest.config.get("gold") or (folder / NAME).is_file()):
        return
    labels, earlier = JoinedLabels.kept_in(folder), None
    with contextlib.suppress(InputError):  # analysing into the folder again is the cure
        earlier = open_verdicts(str(folder))
        labels = earlier.labels
    if labels is None:
        return
    if source.labels:
        if not source.labels.table.equals(labels.table):
            source.notes.append(f"The labels that came with the verdicts replace those joined earlier in {folder}.")
        return
    keys = set(labels.table["reply_key"].to_pylist())
    now = _described(source, keys)
    # A table's replies go by their ids alone, and another table may give the same ids to others.
    is_same_file = PurePath(manifest.config.get("verdicts", "")).name == PurePath(path).name
    has_texts = earlier is not None and bool(source.replies(keys))
    if not (is_same_file or has_texts) or now.keys() != keys or (earlier and _described(earlier, keys) != now):
        raise InputError(
            f"{folder} holds labels that were joined to other replies than these; name the labels to use with "
            "gold=FILE, or choose another output"
        )
    source.labels = labels
    source.notes.append(f"Kept {len(keys):,} labels that were joined earlier in {folder}.")


def _described(source: VerdictSource, keys: set[int]) -> dict[int, tuple[Any, ...]]:
    """Each of those replies that it has: the label that it came with, and the hash of any text."""
    texts = source.replies(keys)
    own_labels = {row["reply_key"]: row["gold"] for row in source.reply_ids().to_pylist() if row["reply_key"] in keys}
    return {key: (gold, key in texts and text_hash(texts[key])) for key, gold in own_labels.items()}
