"""Tie a review to the verdicts that it was drawn from, so that it does not outlive them."""

import hashlib

import numpy as np
import pandas as pd

from ..errors import InputError
from .locations import Location
from .shards import shard_files

_PIN = "review/verdicts.sha256"
_IDENTITY = ["reply_key", "judge", "frame", "wrapper", "repeat", "verdict"]


def pin_review(folder: Location) -> None:
    """Call it before the verdicts are made anew."""
    if (folder / "review/key.json").is_file() and not (folder / _PIN).is_file():
        try:
            digest = _digest(folder)
        except InputError:  # a damaged shard must not stop the rerun that rebuilds it
            digest = "unknown"
        (folder / _PIN).write(digest)


def review_is_stale(folder: Location) -> bool:
    return (folder / _PIN).is_file() and (folder / _PIN).read_bytes().decode() != _digest(folder)


def _digest(folder: Location) -> str:
    """Of the first scorings, in any order and however they are cut into shards."""
    total = np.zeros(1, np.uint64)
    for audit in [folder, *(folder / "points").children()]:
        for file in shard_files(audit / "verdicts"):
            rows = file.read_table(_IDENTITY).to_pandas().query("repeat == 0")
            total += pd.util.hash_pandas_object(rows, index=False).to_numpy().sum()
    return hashlib.sha256(total.tobytes()).hexdigest()
