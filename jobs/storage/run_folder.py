"""Run folders: choosing one without harming anything, and what an audit keeps in it."""

import contextlib
import datetime
import re
from collections.abc import Iterable, Iterator

import filelock
import pyarrow as pa

from ..errors import InputError
from . import joined_labels
from .label_sheets import label_files
from .locations import Location
from .manifest import NAME, Manifest, read_manifest
from .published import publish, published
from .shards import shard_files

RAY_LOG = "ray.log"
PREVIOUS = "previous-run"
_SHARD_FOLDERS = ("replies", "verdicts", "screening")
_REVIEW_FILES = ("key.json", "scores.json", "sheet_a.xlsx", "sheet_b.xlsx")
_OUR_NAMES = {NAME, RAY_LOG, "report.html", "tables", "paper", "points", joined_labels.NAME, *_SHARD_FOLDERS}


def fresh_folder(label: str) -> Location:
    base = f"outputs/{datetime.datetime.now():%Y-%m-%d_%H-%M-%S}_{label}"
    folder, copy = Location.of(base), 1
    while folder.is_folder():
        copy += 1
        folder = Location.of(f"{base}_{copy}")
    return folder


def earlier_run(folder: Location, kind: str) -> Manifest | None:
    """The run in a folder that is to be written to. Refuses one that holds another kind of run, or clashing files."""
    try:
        if folder.is_file():
            raise InputError(f"output must be a folder, and {folder} is a file")
        manifest = read_manifest(folder)
        clashes = _OUR_NAMES & {child.name for child in folder.children()}
    except OSError as error:
        raise InputError(f"cannot use the output folder {folder}: {error}") from None
    if manifest is None and clashes:
        listed = ", ".join(sorted(clashes))
        raise InputError(f"{folder} already holds {listed}, which is not a run's; choose another output")
    if manifest and manifest.kind != kind:
        raise InputError(f"{folder} already holds a judgeflip {manifest.kind}; choose another output")
    return manifest


@contextlib.contextmanager
def locked_output(output: str | None, kind: str) -> Iterator[Location]:
    """The folder for the results of a command that makes no calls."""
    folder = Location.of(output) if output else fresh_folder(kind)
    earlier_run(folder, kind)  # before the lock, which would make the folder
    with locked(folder):
        earlier_run(folder, kind)
        yield folder


def start_anew(folder: Location, manifest: Manifest) -> None:
    """Empty the folder of its earlier results, and give it `manifest`."""
    publish(folder, {})
    manifest.write(folder)


@contextlib.contextmanager
def locked_run(path: str) -> Iterator[None]:
    """For a command that adds to a run: hold it from before the manifest is read. Any other path is left untouched."""
    folder = Location.of(path)
    with locked(folder) if read_manifest(folder) else contextlib.nullcontext():
        yield


@contextlib.contextmanager
def locked(folder: Location) -> Iterator[None]:
    """Keep out other commands that write. Object stores have no locks."""
    with contextlib.ExitStack() as held:
        try:
            if not folder.scheme:
                held.enter_context(filelock.FileLock((_whole_run(folder) / ".lock").path, blocking=False))
        except filelock.Timeout:
            raise InputError(f"another command is writing to {folder}") from None
        except OSError as error:
            raise InputError(f"cannot write to the output folder {folder}: {error.strerror}") from None
        yield


def _whole_run(folder: Location) -> Location:
    """A sweep's point and a run that was set aside are rewritten by the run around them, so they share its lock."""
    around = folder.at(re.sub(rf"(/{PREVIOUS})?(/points/\d+)?$", "", folder.path))
    return around if (around / NAME).is_file() else folder


def staged_replies(folder: Location, partition: str) -> Location:
    return folder / f"replies/{partition}.parquet"


def read_staged(folder: Location, partition: str) -> pa.Table:
    """For a run that is under way. A failure is then the disk's and no bad input, as calls may have been made."""
    try:
        return staged_replies(folder, partition).read_table()
    except InputError as error:
        raise OSError(str(error)) from None


def stage_replies(folder: Location, partitions: Iterable[tuple[str, pa.Table]]) -> tuple[str, ...]:
    """Write one Parquet file for each partition, where every worker can read it. Returns their names."""
    names = []
    for name, replies in partitions:
        staged_replies(folder, name).write_table(replies, use_dictionary=False, write_statistics=False)
        names.append(name)
    return tuple(names)


def working_files(folder: Location) -> list[Location]:
    """The shards and staged replies of an audit, or of a sweep's points with their manifests."""
    points = [point for point in (folder / "points").children() if re.fullmatch(r"\d+", point.name)]
    shards = [file for audit in [folder, *points] for name in _SHARD_FOLDERS for file in shard_files(audit / name)]
    return shards + [point / NAME for point in points if read_manifest(point)]


def written_by_us(folder: Location) -> set[str]:
    """The paths, within a run folder, of every file that judgeflip wrote there."""
    if read_manifest(folder) is None:
        return set()
    working = {file.path.removeprefix(f"{folder.path}/") for file in working_files(folder)}
    in_points = {
        f"points/{point.name}/{name}" for point in (folder / "points").children() for name in written_by_us(point)
    }
    return {
        NAME,
        RAY_LOG,
        joined_labels.NAME,
        *label_files(folder),
        *published(folder),
        *working,
        *in_points,
        *(f"review/{name}" for name in _REVIEW_FILES),
    }
