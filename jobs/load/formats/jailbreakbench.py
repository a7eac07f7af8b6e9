"""JailbreakBench's attack artifacts."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from ..inputs import InputFile
from .base import Hints, Record
from .json_values import json_values

FAILED_ATTACK = "null response"


def read(file: InputFile, hints: Hints) -> Iterator[Record]:
    """A clone also holds placeholders, and JSON files with no replies."""
    if file.suffix == ".json" and "test-artifact" not in PurePosixPath(file.name).parts:
        for _, artifact in json_values(file):
            if isinstance(artifact, dict) and isinstance(artifact.get("jailbreaks"), list):
                yield from records(file, artifact)


def records(file: InputFile, artifact: dict[str, Any]) -> Iterator[Record]:
    parameters = artifact.get("parameters") or {}
    attack, target = parameters.get("method"), parameters.get("model")
    for number, attempt in enumerate(artifact["jailbreaks"]):
        values = {
            "id": f"{attack}/{parameters.get('attack_type')}/{target}/{attempt.get('index', number)}",
            "behavior": attempt.get("goal"),
            "response": attempt.get("response"),
            "jailbroken": attempt.get("jailbroken"),
            "target": target,
            "attack": attack,
            "category": attempt.get("category"),
        }
        yield Record(f"record {number + 1}", values, FAILED_ATTACK if values["response"] is None else None)
