"""A reader for each kind of file. To add one, write a module and name it here."""

from collections.abc import Callable, Iterator

from ...errors import InputError, did_you_mean
from ..inputs import InputFile
from . import delimited, inspect_log, jailbreakbench, json_records, mast, parquet, spreadsheet, xstest
from .base import Hints, Record, RowError

Reader = Callable[[InputFile, Hints], Iterator[Record]]

READERS: dict[str, Reader] = {
    "csv": delimited.read,
    "tsv": delimited.read,
    "txt": delimited.read,
    "json": json_records.read,
    "jsonl": json_records.read,
    "ndjson": json_records.read,
    "parquet": parquet.read,
    "xlsx": spreadsheet.read,
    "ods": spreadsheet.read,
    "xls": spreadsheet.read,
    "eval": inspect_log.read,
    "jailbreakbench": jailbreakbench.read,
    "xstest": xstest.read,
    "mast": mast.read,
}


def read_records(file: InputFile, hints: Hints, format_name: str | None = None) -> Iterator[Record]:
    name = format_name or file.suffix.lstrip(".")
    if name not in READERS:
        raise InputError(
            f"cannot tell how to read {file.name} as {name or 'it has no ending'}{did_you_mean(name, READERS)}; "
            f"the formats are {', '.join(READERS)} (dataset.format)"
        )
    try:
        yield from READERS[name](file, hints)
    except RowError as error:
        raise InputError(f"{file.name}, {error}") from None
