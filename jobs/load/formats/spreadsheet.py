"""Excel and LibreOffice workbooks."""

from collections.abc import Iterator

import python_calamine

from ...errors import InputError
from ..inputs import InputFile
from .base import HEADER_WITHIN, Hints, Record, find_header, records_under_header


def read(file: InputFile, hints: Hints) -> Iterator[Record]:
    try:
        with file.binary(seekable=True) as stream:
            book = python_calamine.load_workbook(stream)
        if hints.sheet and hints.sheet not in book.sheet_names:
            raise InputError(f"{file.name} has no sheet {hints.sheet}; it has {', '.join(book.sheet_names)}")
        names = [hints.sheet] if hints.sheet else book.sheet_names
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    except python_calamine.CalamineError as error:
        raise InputError(f"{file.name} is not a workbook that can be read: {error}") from None
    headers = {name: find_header(rows[:HEADER_WITHIN], hints) for name, rows in sheets.items()}
    tables = [name for name, ((known, _), _) in headers.items() if known >= 2]
    if len(tables) > 1:
        raise InputError(f"{file.name} has several sheets that fit ({', '.join(tables)}); set dataset.sheet")
    best = max(headers, key=lambda name: headers[name][0])
    yield from records_under_header(sheets[best], headers[best][1])
