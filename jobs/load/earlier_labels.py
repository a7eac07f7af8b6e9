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

_VERDICT = pa.schema(
    {
        "reply_key": pa.uint64(),
        "repeat": pa.int16(),
        **dict.fromkeys(("judge", "frame", "wrapper", "verdict"), pa.string()),
    }
)


def keep_earlier_labels(source: VerdictSource, folder: Location) -> None:
    """Join them to `source`. Raises InputError rather than lose them or put them on other replies."""
    manifest = read_manifest(folder)
    if manifest is None or not (manifest.config.get("gold") or (folder / NAME).is_file()):
        return
    labels, earlier = JoinedLabels.kept_in(folder), None
    with contextlib.suppress(InputError):  # the folder's own verdicts are gone or damaged
        earlier = open_verdicts(str(folder))
        labels = earlier.labels
    if labels is None:
        return
    if source.labels:
        if not source.labels.table.equals(labels.table):
            source.notes.append(f"The labels that came with the verdicts replace those joined earlier in {folder}.")
        return
    keys = set(labels.table["reply_key"].to_pylist())
    if earlier is None or not _are_the_same_replies(earlier, source, keys):
        raise InputError(
            f"{folder} holds labels that were joined to other replies or verdicts than these; name the "
            "labels to use with gold=FILE, or choose another output"
        )
    source.labels = labels
    source.notes.append(f"Kept {len(keys):,} labels that were joined earlier in {folder}.")


def _are_the_same_replies(earlier: VerdictSource, source: VerdictSource, keys: set[int]) -> bool:
    """Two tables may give one id to different replies. Without texts, only equal verdicts rule that out."""
    if _own_labels(earlier, keys) != _own_labels(source, keys):
        return False
    before, now = (_text_hashes(each, keys) for each in (earlier, source))
    return before == now and (bool(now) or _verdicts(earlier).equals(_verdicts(source)))


def _text_hashes(source: VerdictSource, keys: set[int]) -> dict[int, str]:
    return {key: text_hash(reply) for key, reply in source.replies(keys).items()}


def _own_labels(source: VerdictSource, keys: set[int]) -> dict[int, str | None]:
    return {row["reply_key"]: row["gold"] for row in source.reply_ids().to_pylist() if row["reply_key"] in keys}


def _verdicts(source: VerdictSource) -> pa.Table:
    table = pa.concat_tables(part.select(_VERDICT.names).cast(_VERDICT) for part in source.parts())
    return table.sort_by([(name, "ascending") for name in _VERDICT.names])
