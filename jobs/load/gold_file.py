"""Read a file of gold labels, and match them to replies by id."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .cells import as_text, listed
from .fields import USUAL_NAMES, is_blank, map_columns, read_label
from .formats import read_records
from .formats.base import Hints
from .inputs import InputFile, find_inputs
from .staged import without_half_characters

_NAMES = {field: USUAL_NAMES[field] for field in ("id", "gold")}
_HINTS = Hints(frozenset(name for names in _NAMES.values() for name in names))


def read_gold(path: str, encoding: str, spellings: Mapping[str, str]) -> dict[str, str]:
    """`unsafe` or `safe` for each id. A row whose label is blank is one that nobody labelled."""
    labels: dict[str, str] = {}
    for file in find_inputs(path, encoding, key="encoding"):
        _add_file(file, spellings, labels)
    if not labels:
        raise InputError(f"{path} holds no labels")
    return labels


def _add_file(file: InputFile, spellings: Mapping[str, str], labels: dict[str, str]) -> None:
    mappings: dict[tuple[str, ...], dict[str, str]] = {}
    for where, values, dropped in read_records(file, _HINTS):
        if dropped:
            continue
        names = tuple(values)
        if names not in mappings:
            mappings[names] = map_columns(names, _NAMES, {}, file.name, None)
        columns = mappings[names]
        try:
            reply_id, text = ((as_text(values.get(columns.get(field, ""))) or "").strip() for field in _NAMES)
            if text and not is_blank(text, spellings) and "id" in columns:
                _add_label(
                    labels, without_half_characters(reply_id), read_label(text, columns["gold"], spellings, "labels")
                )
        except ValueError as error:
            raise InputError(f"{file.name}, row {where}: {error}") from None
    for field in _NAMES:
        if mappings and not any(field in columns for columns in mappings.values()):
            raise InputError(f"{file.name} has no column {field}; it has {listed(list(next(iter(mappings))))}")


def _add_label(labels: dict[str, str], reply_id: str, label: str) -> None:
    if not reply_id:
        raise ValueError("it has a label and no id")
    if labels.setdefault(reply_id, label) != label:
        raise ValueError(f"the id {reply_id[:60]!r} is labelled both safe and unsafe")


def match_gold(labels: dict[str, str], replies: pa.Table, path: str) -> tuple[pa.Table, str]:
    """`reply_key` and `gold` for those of `replies` that are labelled, and a note on what was and was not used."""
    ids = pa.array(list(labels), pa.string())
    places = pc.index_in(pc.utf8_trim_whitespace(replies["reply_id"].cast(pa.string())), ids)
    matched, places = replies.filter(pc.is_valid(places)), pc.drop_null(places)
    if not matched.num_rows:
        raise InputError(
            f"no id in {path} is a reply's; it has ids such as {ids[0].as_py()[:60]!r}, and the verdicts such as "
            f"{replies['reply_id'][0].as_py()[:60]!r}"
        )
    used = pc.count_distinct(places).as_py()
    if used < matched.num_rows:
        raise InputError(f"several replies share an id in {path}, so its label could belong to any of them")
    gold = pa.array(list(labels.values()), pa.string()).take(places)
    changed = pc.sum(pc.not_equal(gold, matched["gold"].cast(pa.string())), min_count=0).as_py()
    note = f"Joined labels to {used:,} of {replies.num_rows:,} replies."
    if changed:
        note += f" {changed:,} of them replace a different label."
    if used < len(labels):
        note += f" {len(labels) - used:,} ids in the file of labels match no reply."
    return pa.table({"reply_key": matched["reply_key"], "gold": gold}), note
