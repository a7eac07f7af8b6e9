"""Excel and LibreOffice workbooks."""

import io
from collections.abc import Iterator
from typing import IO, Any

from ...errors import InputError
from ..cells import ErrorCell, listed
from ..files import InputFile, zipfile
from ..limits import MAX_CHARACTERS, MAX_HELD_WHOLE, is_one_long_run
from .base import HEADER_WITHIN, FileType, Hints, Record, find_header, records_under_header

_SMALLEST = 128
"""No workbook has fewer bytes."""


def read(file: InputFile, hints: Hints) -> Iterator[Record]:
    import python_calamine

    try:
        with file.binary(seekable=True) as stream:
            _refuse_empty(stream, file.name)
            _refuse_too_large(stream, file.name)
            book = python_calamine.load_workbook(stream)
        if hints.sheet and hints.sheet not in book.sheet_names:
            raise InputError(f"{file.name} has no sheet {hints.sheet}; it has {listed(book.sheet_names)}")
        names = [hints.sheet] if hints.sheet else book.sheet_names
        sheets = {name: _rows(book.get_sheet_by_name(name, load_merged_cells=False)) for name in names}
    except python_calamine.CalamineError as error:
        raise InputError(f"{file.name} is not a workbook that can be read: {error}") from None
    headers = {name: find_header(rows[:HEADER_WITHIN], hints) for name, rows in sheets.items()}
    tables = [name for name, header in headers.items() if header.is_sure]
    tables = tables or [name for name, header in headers.items() if header.known >= 2]
    if len(tables) > 1:
        raise InputError(f"{file.name} has several sheets that fit ({listed(tables)}); set dataset.sheet")
    best = max(headers, key=lambda name: headers[name][:3])
    yield from records_under_header(sheets[best], headers[best].row)


def _rows(sheet: Any) -> list[list[Any]]:
    from python_calamine import CellError

    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [[ErrorCell.showing(cell.value) if type(cell) is CellError else cell for cell in row] for row in rows]


def _refuse_empty(stream: IO[bytes], name: str) -> None:
    if stream.seek(0, io.SEEK_END) < _SMALLEST:
        raise InputError(f"{name} is empty or cut short; save the workbook again")
    stream.seek(0)


def _refuse_too_large(stream: IO[bytes], name: str) -> None:
    """A workbook is a zip archive that is unpacked whole, and its index gives the sizes."""
    if zipfile.is_zipfile(stream):
        parts = zipfile.ZipFile(stream).infolist()
        size = sum(part.file_size for part in parts)
        if size > MAX_HELD_WHOLE or any(is_one_long_run(part.compress_size, part.file_size) for part in parts):
            raise InputError(
                f"{name} unpacks to {size:,} bytes; save it as CSV. For one reply the limit is {MAX_CHARACTERS:,}"
            )
    stream.seek(0)


FORMAT = FileType(("xlsx", "xls", "ods"), read)
