"""CSV and TSV. Every cell stays text."""

import csv
import itertools
import re
from collections.abc import Iterator

from ..inputs import InputFile
from .base import HEADER_WITHIN, Hints, Record, RowError, find_header, records_under_header

_DELIMITERS = ",;\t|"


def _layout(file: InputFile, hints: Hints) -> tuple[str, int, bool]:
    """The delimiter under which a header shows best, that header's row, and whether a space follows each delimiter."""
    csv.field_size_limit(2**31 - 1)
    with file.text() as text:
        start = list(itertools.islice(text, HEADER_WITHIN))
    found = {mark: find_header(csv.reader(start, delimiter=mark), hints) for mark in _DELIMITERS}
    delimiter = max(found, key=lambda mark: found[mark][0])
    header_at = found[delimiter][1]
    header, *rows = start[header_at:] or [""]
    # Anywhere else, a leading space is part of the reply.
    mark, unquoted = re.escape(delimiter), re.sub(r'"[^"]*"?', '"', "".join(rows))
    spaced = not re.search(f"{mark}[^ ]", header) and not re.search(rf'{mark}[^\s"]', unquoted)
    return delimiter, header_at, spaced


def read(file: InputFile, hints: Hints) -> Iterator[Record]:
    delimiter, header_at, spaced = _layout(file, hints)
    last = header_at + 1
    with file.text() as text:
        try:
            rows = csv.reader(text, delimiter=delimiter, skipinitialspace=spaced, strict=True)
            for record in records_under_header(rows, header_at):
                last += 1
                yield record
        except csv.Error as error:
            raise RowError(last + 1, f"a quote is not closed or not doubled ({error})") from None
