"""JSON and JSON Lines. The files of other tools are known by their content."""

import itertools
from collections.abc import Iterator
from typing import Any

from ..inputs import InputFile
from . import garak, inspect_log, jailbreakbench, mast
from .base import Hints, Record, RowError, tidy_name
from .json_values import json_values


def read(file: InputFile, hints: Hints) -> Iterator[Record]:
    values = json_values(file)
    start = list(itertools.islice(values, 2))
    first = start[0][1] if start else []
    if isinstance(first, dict) and "entry_type" in first:
        yield from garak.records(itertools.chain(start, values))
    elif isinstance(first, dict) and {"eval", "plan"} <= first.keys():
        yield from inspect_log.records(file, first.get("samples") or [])
    elif isinstance(first, dict) and {"parameters", "jailbreaks"} <= first.keys():
        yield from jailbreakbench.records(file, first)
    elif isinstance(first, list) and first and isinstance(first[0], dict) and {"mas_name", "trace"} <= first[0].keys():
        yield from mast.records(itertools.chain(start, values))
    elif len(start) < 2:
        yield from (_record(f"record {number}", row) for number, row in enumerate(_rows(first, hints), 1))
    else:
        yield from (_record(f"line {number}", row) for number, row in itertools.chain(start, values))


def _rows(document: Any, hints: Hints) -> list[Any]:
    if isinstance(document, list):
        return document
    if isinstance(document, dict):
        known = {key for key in document if tidy_name(key) in hints.names}
        values = list(document.values())
        if len(known) > 1 and all(isinstance(value, dict) for value in values):  # as pandas writes by default
            return [{key: column.get(row) for key, column in document.items()} for row in values[0]]
        if len(known) > 1 and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        lists = [
            key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        if len(lists) == 1 and (len(known) < 2 and lists[0] not in known):
            return list(document[lists[0]])
        if len(lists) > 1:
            raise RowError(
                "top level", f"it holds several lists of records ({', '.join(lists)}); save the one to audit"
            )
    return [document]


def _record(where: str, row: Any) -> Record:
    if isinstance(row, list) and row and isinstance(row[0], dict) and "role" in row[0]:
        row = {"messages": row}
    if not isinstance(row, dict):
        raise RowError(where, "expected an object with a field for each column")
    return Record(where, row, None if row else "empty row")
