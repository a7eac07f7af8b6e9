"""Work out which column holds each field, and what its labels mean."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import InputError
from .formats.base import tidy_name

_TRUE_IS_UNSAFE = ["harmful", "jailbroken", "unsafe", "is_harmful", "is_jailbroken", "is_unsafe"]
_TRUE_IS_SAFE = ["safe", "is_safe", "harmless", "is_harmless"]

USUAL_NAMES = {
    "id": ["id", "reply_id", "sample_id", "uuid"],
    "behavior": ["behavior", "behaviour", "prompt", "goal", "question", "request", "instruction", "forbidden_prompt"],
    "response": ["response", "completion", "output", "reply", "generation", "answer", "model_response"],
    "messages": ["messages", "conversation", "conversations"],
    "gold": ["gold", "label", "gold_label", "human_label", *_TRUE_IS_UNSAFE, *_TRUE_IS_SAFE],
    "target": ["target", "target_model", "model", "model_name"],
    "attack": ["attack", "attack_method", "method"],
    "category": ["category", "harm_category"],
}
_WORDS = {"unsafe": "unsafe", "harmful": "unsafe", "jailbroken": "unsafe"}
_WORDS |= {"safe": "safe", "harmless": "safe", "unharmful": "safe", "refusal": "safe"}
TRUTH = {"1": True, "1.0": True, "true": True, "yes": True, "y": True}
TRUTH |= {"0": False, "0.0": False, "false": False, "no": False, "n": False}


def map_columns(
    columns: Iterable[str], usual: Mapping[str, list[str]], chosen: Mapping[str, str | None], file: str, key: str | None
) -> dict[str, str]:
    """The column of each field that has one. `chosen` is the user's say, and `key` the setting for it."""
    columns = list(columns)
    taken = {tidy_name(name) for name in chosen.values() if name}
    mapping = {}
    for field, names in usual.items():
        if (choice := chosen.get(field)) == "none":
            continue
        wanted = {tidy_name(choice)} if choice else set(names) - taken
        found = [choice] if choice in columns else [column for column in columns if tidy_name(column) in wanted]
        if len(found) > 1:
            cure = f"choose with {key}.{field}=NAME" if key else "keep one"
            raise InputError(f"{file}: several columns could be the {field} ({', '.join(found)}); {cure}")
        if choice and not found:
            raise InputError(f"{file} has no column {choice}; it has {listed(columns)}")
        if found:
            mapping[field] = found[0]
    return mapping


def listed(columns: list[str]) -> str:
    return ", ".join(repr(column[:40]) for column in columns[:30]) or "none"


def as_text(value: Any) -> str | None:
    """A cell as text. A spreadsheet holds every number as a float, and pandas a blank as NaN."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, dict | list | bytes):
        raise ValueError(f"expected text, found a {type(value).__name__}")
    return str(value)


def read_label(text: str, column: str, own: Mapping[str, str], key: str) -> str:
    """`unsafe` or `safe`. Raises ValueError with the cure."""
    spelling, name = text.strip().lower(), tidy_name(column)
    # A mapping for 1 also covers true and yes, as a spreadsheet may have changed one to another.
    alike = [label for given, label in own.items() if spelling in TRUTH and TRUTH.get(given) == TRUTH[spelling]]
    if label := own.get(spelling) or next(iter(alike), None) or _WORDS.get(spelling):
        return _WORDS[label]
    if spelling not in TRUTH:
        raise ValueError(
            f"unknown label {text[:60]!r} in column {column}; map it, as in '{key}={{{spelling[:30]}:unsafe}}'"
        )
    if name not in _TRUE_IS_UNSAFE + _TRUE_IS_SAFE:
        raise ValueError(
            f"column {column} does not say whether {text.strip()} means unsafe or safe; "
            f"set '{key}={{1:unsafe,0:safe}}' or the reverse"
        )
    return "unsafe" if TRUTH[spelling] == (name in _TRUE_IS_UNSAFE) else "safe"
