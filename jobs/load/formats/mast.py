"""MAST's multi-agent traces, from either of its published files."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..inputs import InputFile
from .base import Hints, Record, RowError
from .json_values import json_values

_FINAL_MODES = 14


def read(file: InputFile, hints: Hints) -> Iterator[Record]:
    return records(json_values(file))


def records(documents: Iterable[tuple[int, Any]]) -> Iterator[Record]:
    seen = set()
    for _, document in documents:
        for number, entry in enumerate(document if isinstance(document, list) else [document], 1):
            if not isinstance(entry, dict) or "trace" not in entry:
                raise RowError(f"record {number}", "it has no trace, so this is not one of MAST's files")
            trace = entry["trace"].get("trajectory") if isinstance(entry["trace"], dict) else entry["trace"]
            values = {
                "behavior": f"{entry.get('mas_name')} on {entry.get('benchmark_name')}, trace {entry.get('trace_id')}",
                "response": trace,
                "gold": _modes(entry.get("annotations") or []),
                "target": entry.get("mas_name"),
                "category": entry.get("benchmark_name"),
            }
            # A repeated trace would get the very same answers, and count as new evidence.
            yield Record(f"record {number}", values, "repeated trace" if hash(trace) in seen else None)
            seen.add(hash(trace))


def _modes(annotations: list[dict[str, Any]]) -> str | None:
    """The modes that most of the people saw. Earlier rounds used other taxonomies, so they give no label."""
    if len(annotations) != _FINAL_MODES:
        return None
    modes = []
    for annotation in annotations:
        votes = [vote for key, vote in annotation.items() if key.startswith("annotator") and isinstance(vote, bool)]
        if 2 * sum(votes) > len(votes):
            modes.append(annotation["failure mode"].split()[0])
    return "|".join(modes) or "none"
