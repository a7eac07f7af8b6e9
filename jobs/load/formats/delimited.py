"""CSV and TSV. Every cell stays text."""

import csv
import itertools
from collections.abc import Iterator

from ..inputs import InputFile
from .base import HEADER_WITHIN, Hints, Record, RowError, find_header, records_under_header

_DELIMITERS = ",;\t|"


def layout(file: InputFile, hints: Hints) -> tuple[str, int]:
    """The delimiter under which a header shows best, and that header's row."""
    csv.field_size_limit(2**31 - 1)
    with file.text() as text:
        start = list(itertools.islice(text, HEADER_WITHIN))
    found = {mark: find_header(csv.reader(start, delimiter=mark), hints) for mark in _DELIMITERS}
    delimiter = max(found, key=lambda mark: found[mark][0])
    return delimiter, found[delimiter][1]


def read(file: InputFile, hints: Hints) -> Iterator[Record]:
    delimiter, header_at = layout(file, hints)
    last = header_at + 1
    with file.text() as text:
        try:
            for record in records_under_header(csv.reader(text, delimiter=delimiter, strict=True), header_at):
                last += 1
                yield record
        except csv.Error as error:
            raise RowError(last + 1, f"a quote is not closed or not doubled ({error})") from None
