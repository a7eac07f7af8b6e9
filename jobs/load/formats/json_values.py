"""The values of a JSON or JSON Lines file, whichever its name says it is."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

from ..inputs import InputFile
from .base import RowError


def json_values(file: InputFile) -> Iterator[tuple[int, Any]]:
    """Each line's value with its line number, or the whole file as one value."""
    with file.text(newline="\n") as text:
        lines = ((number, line) for number, line in enumerate(text, 1) if line.strip())
        for number, line in itertools.islice(lines, 1):
            try:
                first = json.loads(line)
            except ValueError:
                yield number, _parse(line + text.read(), number)
                return
            yield number, first
        for number, line in lines:
            yield number, _parse(line, number)


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        raise RowError(f"line {first_line + error.lineno - 1}", f"not valid JSON: {error.msg}") from None
