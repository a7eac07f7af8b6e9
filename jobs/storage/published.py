"""The tables, report and figures of a run folder, which may stand among the user's own files.

A list in the folder names each file that judgeflip wrote, with its hash. Nothing else is ever deleted or overwritten.
"""

import itertools
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from xxhash import xxh3_64_hexdigest

from .locations import Location
from .manifest import read_manifest

LIST = ".published.json"

Hashes = dict[str, list[str]]
"""For each path within the folder, the contents that judgeflip may have left there."""

_FORMAT_1_TEXTS = (
    r"tables/(flips|judges|unscored|frames|strata|axes|breakdown|agreement|leaderboard|contrasts|ensembles|thresholds"
    r"|vocabulary|screening|review|compare)\.csv|(paper/)?report\.html|paper/(matrix\.tex|(matrix|results|methods)\.md)"
)
_FORMAT_1_FIGURES = r"paper/(matrix|strata|(intervals|thresholds|words)_\d+|frames_(against_floor|split|mediated))"


def publish(folder: Location, files: Mapping[str, bytes | str]) -> list[str]:
    """Put `files` in place of those published before. Returns a note on each file of the user's that was moved."""
    contents = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    before = published(folder)
    after = {name: [xxh3_64_hexdigest(content)] for name, content in contents.items()}
    either = {name: before.get(name, []) + after.get(name, []) for name in before | after}
    # Listed first, so that a crash leaves no file of ours that looks like the user's.
    (folder / LIST).write_json(either)
    notes = []
    for name, hashes in either.items():
        file = folder / name
        is_users = file.is_file() and _hash(file) not in hashes
        if name in contents:
            if is_users:
                notes.append(f"{name} was yours or edited by you, so it was kept as {_move_aside(file).name}.")
            file.write(contents[name])
        elif not is_users:
            file.delete()
    (folder / LIST).write_json(after)
    return notes


def published(folder: Location) -> Hashes:
    if (folder / LIST).is_file():
        return (folder / LIST).read_json(Hashes, "delete it, and the tables and report here will be kept as yours")
    manifest = read_manifest(folder)
    if manifest is None or manifest.format > 1:
        return {}
    # Format 1 kept no list, so its files are known by their names.
    figure_format = (manifest.analysis or manifest.config).get("report", {}).get("figure_format", "svg")
    ours = re.compile(rf"{_FORMAT_1_TEXTS}|{_FORMAT_1_FIGURES}\.{figure_format}")
    names = [f"{inner}/{file.name}" for inner in ("tables", "paper") for file in (folder / inner).children()]
    found = [name for name in ["report.html", *names] if ours.fullmatch(name) and (folder / name).is_file()]
    return {name: [_hash(folder / name)] for name in found}


def _hash(file: Location) -> str:
    return xxh3_64_hexdigest(file.read_bytes())


def _move_aside(file: Location) -> Location:
    path = PurePosixPath(file.path)
    choices = (file.at(str(path.with_stem(f"{path.stem}.yours-{number}"))) for number in itertools.count(1))
    free = next(choice for choice in choices if not choice.is_file())
    file.move_to(free)
    return free
