"""Reach a value in a record, by its column or by a dotted path, and turn it into text."""

import ast
import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

MISSING: Any = object()
_LISTED = 30


class ErrorCell(str):
    """A spreadsheet's cell that shows an error, such as #NAME?. It reads as blank, unless a reader looks for it."""

    shown: str

    @classmethod
    def showing(cls, error: str) -> "ErrorCell":
        cell = cls()
        cell.shown = error
        return cell


def tidy_name(name: object) -> str:
    return "_".join(str(name).replace("\ufeff", "").replace("-", " ").lower().split())


def listed(names: Iterable[object]) -> str:
    """For a message, however many there are and however long."""
    names = list(names)
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return (", ".join(repr(str(name)[:60]) for name in names[:_LISTED]) or "none") + more


def reach(value: Any, path: str, default: Any = None) -> Any:
    """The value at `a.b.0`. A key may hold dots itself, -1 is a list's last item, and a cell may hold JSON."""
    parts = path.split(".")
    while parts and value is not MISSING:
        value, parts = _step(unpacked(value), parts)
    return default if value is MISSING else value


def _step(value: Any, parts: list[str]) -> tuple[Any, list[str]]:
    if isinstance(value, list):
        is_index = parts[0].removeprefix("-").isdecimal() and -len(value) <= int(parts[0]) < len(value)
        return (value[int(parts[0])] if is_index else MISSING), parts[1:]
    if isinstance(value, Mapping):
        for count in range(len(parts), 0, -1):
            if (key := ".".join(parts[:count])) in value:
                return value[key], parts[count:]
        for key in value:
            if tidy_name(key) == tidy_name(parts[0]):
                return value[key], parts[1:]
    return MISSING, []


def unpacked(value: Any) -> Any:
    """The list or object that a cell holds: as JSON, as pandas writes it to a CSV, or as an array. Else the cell."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(value.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return as_python(value)


def as_python(value: Any) -> Any:
    """pandas holds a list as an array."""
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value


def as_text(value: Any) -> str | None:
    """A cell as text. A spreadsheet holds every number as a float, and pandas a blank as NaN."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, dict | list | bytes):
        raise ValueError(f"expected text, found a {type(value).__name__}")
    return str(value)


def as_tag(value: Any) -> str | None:
    """A short name, such as a category. A list, or an object of flags, gives its names joined."""
    if not isinstance(value, str):
        value = as_python(value)
        if isinstance(value, dict) and all(flag is None or isinstance(flag, bool) for flag in value.values()):
            value = [name for name, flag in value.items() if flag]
        value = ", ".join(sorted(filter(None, map(as_text, value)))) if isinstance(value, list) else as_text(value)
    return (value or "").strip() or None
