from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

HEADER_WITHIN = 50


class Record(NamedTuple):
    where: str | int
    """A row's number, or another way to find it in its file."""
    values: dict[str, Any]
    dropped: str | None = None
    """Why this is not a reply."""


@dataclass(frozen=True)
class Hints:
    names: frozenset[str]
    """Column names, as `tidy_name` spells them, that mark a row as the header."""
    sheet: str | None = None


def tidy_name(name: object) -> str:
    return "_".join(str(name).replace("\ufeff", "").replace("-", " ").lower().split())


def find_header(rows: Iterable[Sequence[Any]], hints: Hints) -> tuple[tuple[int, int], int]:
    """(how good the best candidate is, its index). Without known names, the first of the widest rows."""
    best, where = (0, 0), 0
    for index, row in enumerate(rows):
        known = len({tidy_name(cell) for cell in row if isinstance(cell, str) and len(cell) < 200} & hints.names)
        fit = (known, 0 if known else min(2, sum(cell not in ("", None) for cell in row)))
        if fit > best:
            best, where = fit, index
    return best, where


def records_under_header(rows: Iterable[Sequence[Any]], header_at: int) -> Iterator[Record]:
    header: Sequence[Any] = []
    names: list[str] = []
    for number, row in enumerate(rows, 1):
        if number <= header_at:
            continue
        if number == header_at + 1:
            header = row
            for cell in row:
                # Spaces keep a repeated name apart, so that it is seen as two candidates.
                names.append(str(cell) + " " * sum(name.rstrip() == str(cell).rstrip() for name in names))
        elif not any(cell.strip() if isinstance(cell, str) else cell is not None for cell in row):
            yield Record(number, {}, "empty row")
        elif row == header:
            yield Record(number, {}, "repeated header")
        elif len(row) > len(names) and any(row[len(names) :]):
            raise RowError(number, f"it has {len(row)} cells under a header of {len(names)}; check its quoting")
        else:
            yield Record(number, dict(zip(names, row, strict=False)))


class RowError(ValueError):
    def __init__(self, where: str | int, problem: str) -> None:
        super().__init__(f"{f'row {where}' if isinstance(where, int) else where}: {problem}")
