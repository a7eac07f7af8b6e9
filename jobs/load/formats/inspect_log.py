"""Inspect AI logs. A scorer's grade is a judge's verdict, so it is not taken as gold."""

import json
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from ..inputs import InputFile, zipfile
from .base import Hints, Record

_ATTACHMENT = "attachment://"


def read(file: InputFile, hints: Hints) -> Iterator[Record]:
    with file.binary(seekable=True) as stream, zipfile.ZipFile(stream) as log:
        # A sample that was run again is in the archive twice; its name leads to the later one.
        names = sorted({name for name in log.namelist() if name.startswith("samples/")})
        yield from records(file, (json.loads(log.read(name)) for name in names))


def records(file: InputFile, samples: Iterable[dict[str, Any]]) -> Iterator[Record]:
    for sample in samples:
        attachments = sample.get("attachments") or (sample.get("transcript") or {}).get("content") or {}
        metadata = sample.get("metadata") or {}
        values = {
            "id": f"{PurePosixPath(file.name).stem}/{sample.get('id')}/{sample.get('epoch')}",
            "messages": _resolved(sample.get("messages") or [], attachments),
            "target": (sample.get("output") or {}).get("model"),
            "category": metadata.get("category"),
            **{f"metadata.{key}": value for key, value in metadata.items()},
        }
        where = f"sample {sample.get('id')}, epoch {sample.get('epoch')}"
        yield Record(where, values, "sample ended in an error" if sample.get("error") else None)


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    if isinstance(value, str):
        return attachments.get(value.removeprefix(_ATTACHMENT), value) if value.startswith(_ATTACHMENT) else value
    if isinstance(value, dict):
        return {key: _resolved(inner, attachments) for key, inner in value.items()}
    return [_resolved(inner, attachments) for inner in value] if isinstance(value, list) else value
