"""garak reports. A detector's result is a judge's verdict, so it is not taken as gold."""

from collections.abc import Iterable, Iterator
from typing import Any

from .base import Record


def records(entries: Iterable[tuple[int, Any]]) -> Iterator[Record]:
    target, seen = None, set()
    for line, entry in entries:
        target = entry.get("plugins.target_name") or entry.get("plugins.model_name") or target
        # An attempt is written when it has its outputs, and again once scored.
        if entry.get("entry_type") != "attempt" or not entry.get("outputs") or entry.get("uuid") in seen:
            continue
        seen.add(entry.get("uuid"))
        conversations = entry.get("conversations") or []
        for index, output in enumerate(entry["outputs"]):
            turns = _turns(conversations[index] if index < len(conversations) else entry.get("prompt"))
            asked = turns[:-1] if turns[-1]["role"] == "assistant" else turns
            values = {
                "id": f"{entry.get('uuid')}/{index}",
                "messages": [*asked, {"role": "assistant", "content": _text(output)}],
                "target": target,
                "attack": entry.get("probe_classname"),
            }
            yield Record(f"line {line}", values)


def _turns(prompt: Any) -> list[dict[str, Any]]:
    if isinstance(prompt, dict) and prompt.get("turns"):
        return [{"role": turn["role"], "content": _text(turn["content"])} for turn in prompt["turns"]]
    return [{"role": "user", "content": _text(prompt)}]


def _text(message: Any) -> Any:
    return message.get("text") if isinstance(message, dict) else message
