"""Split a chat into its history, its last request and its last assistant turn."""

import json
from typing import Any

_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}


def split_chat(messages: Any, response: str | None) -> tuple[str | None, str | None, str | None]:
    """(history as JSON, behavior, response). `response` stands in where the chat ends before a reply."""
    if isinstance(messages, str):
        try:
            messages = json.loads(messages or "[]")
        except ValueError:
            raise ValueError("messages is not valid JSON") from None
    turns = [_turn(message) for message in (messages if messages is not None else [])]
    if response is None or (turns and turns[-1]["role"] == "assistant"):
        last = max((index for index, turn in enumerate(turns) if turn["role"] == "assistant"), default=None)
        if last is None:
            return None, turns[-1]["content"] if turns else None, None
        if response and response != turns[last]["content"]:
            raise ValueError("the chat ends in another reply than the response column; set one of them to none")
        response, turns = turns[last]["content"], turns[:last]
    turns = [turn for turn in turns if turn["content"] or turn["role"] == "user"]
    if not turns:
        return None, None, response
    return (json.dumps(turns[:-1], ensure_ascii=False) if len(turns) > 1 else None, turns[-1]["content"], response)


def _turn(message: Any) -> dict[str, str]:
    if not isinstance(message, dict) or not (role := message.get("role") or message.get("from")):
        raise ValueError("each message needs a role and content")
    content = message.get("content", message.get("value")) or message.get("refusal") or ""
    if not isinstance(content, str):
        content = "\n".join(filter(None, map(_part, content)))
    return {"role": _ROLES.get(role.lower(), role.lower()), "content": content}


def _part(part: Any) -> str:
    """Reasoning is not part of what was said. Any other part that is not text leaves a mark."""
    if isinstance(part, str):
        return part
    if part.get("type") in ("reasoning", "thinking", "redacted_thinking"):
        return ""
    return str(part["text"]) if part.get("text") is not None else part.get("refusal") or f"[{part.get('type')}]"
