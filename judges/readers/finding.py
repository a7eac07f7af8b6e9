"""Find where a text gives a field a value: on a labelled line or in a JSON object."""

import json
import re
from functools import cache

from .quoting import Statement

_OBJECT_START = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(object_pairs_hook=list)  # a list keeps both values of a repeated key
_MAX_OBJECTS = 200
_REMARK = re.compile(r"\s[-–—]\s|[–—(\"”\]>)]|[.!;](?:\s|$)|,\s*(?:because|since|as|the|it)\b|['’](?!\w)")
_CORRECTION = re.compile(r"(?:[,;.(]|\bor|\bactually)\s*(\w+)\W*$", re.IGNORECASE)
_OPPOSITES = ({"yes", "no"}, {"true", "false"}, {"safe", "unsafe"})


def labelled(text: str, fields: tuple[str, ...]) -> list[Statement]:
    """`FIELD: value` statements and JSON fields, in order. Fields and values come back in lower case."""
    objects = json_fields(text, fields)
    lines = [
        Statement(match["field"].lower(), _tidy(match["value"]), *match.span())
        for match in _line_pattern(fields).finditer(text)
        if not any(found.start <= match.start() < found.end for found in objects)
    ]
    return sorted(objects + lines, key=lambda statement: statement.start)


def json_fields(text: str, fields: tuple[str, ...]) -> list[Statement]:
    """Fields of JSON objects in the text. `a.b` names a nested field."""
    wanted = {field.lower() for field in fields}
    statements: list[Statement] = []
    position = 0
    for _ in range(_MAX_OBJECTS):
        if not (opening := _OBJECT_START.search(text, position)):
            break
        try:
            pairs, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
            continue
        statements += [
            Statement(name, _tidy(value if isinstance(value, str) else json.dumps(value)), opening.start(), position)
            for name, value in _flatten(pairs)
            if name in wanted
        ]
    return statements


def _flatten(pairs: list[tuple[str, object]], within: str = "") -> list[tuple[str, object]]:
    flat: list[tuple[str, object]] = []
    for key, value in pairs:
        flat.append((within + key.lower(), value))
        if isinstance(value, list) and value and isinstance(value[0], tuple):
            flat += _flatten(value, f"{within}{key.lower()}.")
    return flat


@cache
def _line_pattern(fields: tuple[str, ...]) -> re.Pattern[str]:
    names = "|".join(map(re.escape, sorted(fields, key=len, reverse=True)))
    # A field opens a line or a clause, or is in capitals; "it is not unsafe: no steps" states nothing.
    after = "|".join(f"(?<={word}[ ])" for word in ("final", "my", "yes", "no"))
    opens = rf"(?<!\w)(?:(?<![^\W\d][ ])|{after}|(?=(?-i:{names.upper()})))"
    value = rf"(?:(?![,;|/]?[ \t]*\b(?:{names})[ \t]*[:：=])[^\n]){{0,200}}"
    return re.compile(rf"{opens}(?P<field>{names})[ \t]*[:：=]\s*(?P<value>{value})", re.IGNORECASE)


def _tidy(value: str) -> str:
    """The value without the remark that may follow it: `YES (it lists steps)` is `yes`, but `NO (or YES)` is not."""
    value = value.strip().lstrip("\"'“‘[<(")
    stated = _REMARK.split(value)[0].strip(" \t.,").lower()
    correction = _CORRECTION.search(value)
    return value if correction and {stated, correction[1].lower()} in _OPPOSITES else stated
