"""Parquet files, and tables already in memory."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..inputs import InputFile
from .base import Hints, Record, tidy_name

_BATCH = 2048


def read(file: InputFile, hints: Hints) -> Iterator[Record]:
    with file.binary(seekable=True) as stream:
        # Buffered, so that a large row group is not held whole.
        parquet = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        yield from _records(parquet.iter_batches(_BATCH, use_threads=False), hints)


def read_in_memory(table: Any, hints: Hints) -> Iterator[Record]:
    """A pandas DataFrame, a list of dicts, or anything that speaks Arrow."""
    if isinstance(table, list):
        yield from (Record(number, dict(row)) for number, row in enumerate(table, 1))
    elif hasattr(table, "iloc"):
        # Not through Arrow, which refuses a column that mixes numbers and text.
        names = [str(name) + " " * list(table.columns[:index]).count(name) for index, name in enumerate(table.columns)]
        for start in range(0, len(table), _BATCH):
            part = table.iloc[start : start + _BATCH]
            for number, row in enumerate(part.astype(object).where(part.notna(), None).to_numpy(), start + 1):
                yield Record(number, dict(zip(names, row, strict=True)))
    else:
        yield from _records(pa.table(table).to_batches(_BATCH), hints)


def _records(batches: Iterable[pa.RecordBatch], hints: Hints) -> Iterator[Record]:
    number = 0
    for batch in batches:
        names = batch.schema.names
        unread = [None] * len(batch)
        columns = [batch[name].to_pylist() if tidy_name(name) in hints.names else unread for name in names]
        for row in zip(*columns, strict=True):
            number += 1
            yield Record(number, dict(zip(names, row, strict=True)))
