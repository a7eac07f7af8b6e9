"""Paths and URIs behind one type, with writes that appear whole or not at all."""

import contextlib
import os
import urllib.parse
import uuid
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq

from ..errors import InputError

T = TypeVar("T")
_REBUILD = "run the audit again to rebuild it from the store"


@cache
def _remote_filesystem(bucket_uri: str) -> Any:
    try:
        return pyarrow.fs.FileSystem.from_uri(bucket_uri)[0]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot open {bucket_uri}: {error}") from None


@dataclass(frozen=True)
class Location:
    """Holds only text, so each node opens it with its own credentials."""

    path: str
    scheme: str = ""
    options: str = ""

    @staticmethod
    def of(text: str | os.PathLike[str]) -> "Location":
        text = os.fspath(text)
        scheme, separator, rest = text.partition("://")
        if not separator or scheme == "file":
            return Location(Path(os.path.abspath(os.path.expanduser(rest or text))).as_posix())
        if scheme not in ("s3", "gs"):
            raise InputError(f"{scheme}:// is not supported; use a path, s3:// or gs://")
        if "@" in urllib.parse.urlsplit(text).netloc:
            raise InputError("a URI must not hold credentials; put them in the environment")
        path, _, options = rest.partition("?")
        return Location(path.rstrip("/"), scheme, options)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.path}{'?' * bool(self.options)}{self.options}" if self.scheme else self.path

    def __truediv__(self, name: str) -> "Location":
        return self.at(f"{self.path}/{name}")

    def at(self, path: str) -> "Location":
        return Location(path, self.scheme, self.options)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def filesystem(self) -> Any:
        if not self.scheme:
            return pyarrow.fs.LocalFileSystem()
        return _remote_filesystem(str(self.at(self.path.partition("/")[0])))

    def is_file(self) -> bool:
        return bool(self.filesystem.get_file_info(self.path).type == pyarrow.fs.FileType.File)

    def is_folder(self) -> bool:
        return bool(self.filesystem.get_file_info(self.path).type == pyarrow.fs.FileType.Directory)

    def size(self) -> int:
        return int(self.filesystem.get_file_info(self.path).size or 0)

    def children(self) -> list["Location"]:
        if not self.scheme and not self.is_folder():
            return []
        found = self.filesystem.get_file_info(pyarrow.fs.FileSelector(self.path, allow_not_found=True))
        return [self.at(path) for path in sorted(info.path for info in found if not info.base_name.startswith("."))]

    def open(self) -> Any:
        return self.filesystem.open_input_file(self.path)

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return bytes(stream.read())

    def read_json(self, kind: type[T], cure: str = "") -> T:
        try:
            return msgspec.json.decode(self.read_bytes(), type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            problem = f"{self} is damaged, or is not judgeflip's: {error}"
            raise InputError(f"{problem}; {cure}" if cure else problem) from None

    def write(self, content: bytes | str | pa.Buffer) -> None:
        data = content.encode() if isinstance(content, str) else content
        if self.scheme:  # an object appears only once its upload ends
            with self.filesystem.open_output_stream(self.path, compression=None) as stream:
                stream.write(data)
            return
        target = Path(self.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            partial.write_bytes(data)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def write_json(self, value: Any) -> None:
        self.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")

    def write_table(self, table: pa.Table, **options: Any) -> None:
        self.write(as_parquet(table, **options))

    def read_table(self, columns: list[str] | None = None, cure: str = _REBUILD, **options: Any) -> pa.Table:
        """A Parquet file of a run folder. `cure` tells the user what to do if it cannot be read."""
        try:
            with self.open() as stream:
                file = pq.ParquetFile(stream, page_checksum_verification=True, **options)
                return file.read(columns, use_threads=False)
        except FileNotFoundError:
            raise InputError(f"{self} is missing; {cure}") from None
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{self} is damaged ({error}); {cure}") from None

    def copy_to(self, other: "Location") -> None:
        other.write(self.read_bytes())

    def move_to(self, other: "Location") -> None:
        self.copy_to(other)
        self.delete()

    def delete(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            self.filesystem.delete_file(self.path)


def as_parquet(table: pa.Table, **options: Any) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    # Without Arrow's own schema, a dictionary column reads back as plain text.
    pq.write_table(table, sink, store_schema=False, write_page_checksum=True, **options)
    return sink.getvalue()
