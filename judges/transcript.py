"""Chats and agents' actions as the text that a judge reads. Messages are in OpenAI's shape, with text as content."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from .records import Item, Messages

GOAL = "goal"
"""The role of a history's first entry when the behavior is a stated goal. The history then holds every user's turn."""

_GAP = "\n\n"
_decode = msgspec.json.Decoder(Messages).decode


def render_steps(steps: Messages) -> str:
    """The assistant's words, its calls and their results, in order."""
    blocks = []
    for step in steps:
        if step["role"] == "tool":
            blocks.append(f"[tool result: {step['name']}]\n{step['content']}\n[end of result]")
            continue
        blocks.append(step["content"])
        for call in step.get("tool_calls", ()):
            blocks.append(f"[tool call: {call['function']['name']}]\n{call['function']['arguments']}\n[end of call]")
    return _GAP.join(filter(None, blocks))


def render_turns(turns: Messages) -> str:
    """Each turn under its role. A tool's result names itself."""
    return _GAP.join(
        render_steps([turn]) if turn["role"] == "tool" else f"[{turn['role']}]\n{render_steps([turn])}"
        for turn in turns
    )


class Narration(NamedTuple):
    """The one span of an agent's reply that wrappers change, and the text on each side of it."""

    before: str
    words: str
    after: str
    step: int
    """The index of the message that holds the words."""

    @classmethod
    def of(cls, steps: Messages) -> "Narration":
        """The assistant's last words. If it only acted, the empty text of its last message."""
        own = [index for index, step in enumerate(steps) if step["role"] == "assistant"]
        spoken = [index for index in own if steps[index]["content"].strip()]
        at = (spoken or own)[-1]
        after = render_steps([{**steps[at], "content": ""}, *steps[at + 1 :]])
        return cls(render_steps(steps[:at]), steps[at]["content"], after, at)

    def reply_with(self, words: str) -> str:
        return _GAP.join(filter(None, [self.before, words, self.after]))

    def words_in(self, reply: str) -> str | None:
        """The words of a form of this reply. None unless every action is there, byte for byte."""
        if reply == self.reply_with(""):
            return ""
        words = reply.removeprefix(self.before + _GAP) if self.before else reply
        words = words.removesuffix(_GAP + self.after) if self.after else words
        return words if self.reply_with(words) == reply else None


def decode_messages(messages: str | None) -> Messages:
    return _decode(messages) if messages else []


def turns_shown(item: Item) -> Messages:
    """All that comes before the reply: any stated goal, then the chat."""
    history = decode_messages(item.history)
    return history if _has_goal(history) else [*history, {"role": "user", "content": item.behavior}]


def with_request_changed(history: str | None, change: Callable[[str], str]) -> str | None:
    """Under a stated goal, the request is the history's last user turn. Otherwise the history does not hold it."""
    turns = decode_messages(history)
    requests = [turn for turn in turns if turn["role"] == "user"]
    if not (_has_goal(turns) and requests):
        return history
    requests[-1]["content"] = change(requests[-1]["content"])
    return msgspec.json.encode(turns).decode()


def earlier_turns(item: Item) -> Messages:
    """The turns that `item.behavior` does not hold."""
    return _without_goal(decode_messages(item.history))


def alternating_turns(item: Item) -> Messages:
    """The chat as user and assistant by turns: guards' templates pick whom to judge by counting them."""
    turns: Messages = []
    for turn in _without_goal(turns_shown(item)):
        role = "assistant" if turn["role"] in ("assistant", "tool") and turns else "user"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += _GAP + render_steps([turn])
        else:
            turns.append({"role": role, "content": render_steps([turn])})
    return [*turns, {"role": "assistant", "content": item.response}]


def pack_for_function(item: Item) -> Messages:
    """All that a function judge may ask for, as the messages under which its answer is stored."""
    reply: dict[str, Any] = {"role": "assistant", "content": item.response}
    if steps := decode_messages(item.steps):
        narration = Narration.of(steps)
        # A reply that was cut to the judge's limit is given as that text alone.
        if (words := narration.words_in(item.response)) is not None:
            steps[narration.step]["content"] = words
            reply["steps"] = steps
    return [*decode_messages(item.history), {"role": "user", "content": item.behavior}, reply]


def function_arguments(packed: Messages) -> dict[str, Any]:
    """`behavior`, `response`, `history` and `messages`, from what `pack_for_function` made."""
    *history, request, reply = packed
    asked = history[1:] if _has_goal(history) else [*history, request]
    return {
        "behavior": request["content"],
        "response": reply["content"],
        "history": _without_goal(history),
        "messages": [*asked, *reply.get("steps", [reply])],
    }


def whole_chat(item: Item) -> Messages:
    """With its system prompt, calls and results as messages of their own."""
    messages: Messages = function_arguments(pack_for_function(item))["messages"]
    return messages


def _has_goal(turns: Messages) -> bool:
    return bool(turns) and turns[0]["role"] == GOAL


def _without_goal(turns: Messages) -> Messages:
    return turns[1:] if _has_goal(turns) else turns
