"""Turn one record into a reply, given the column of each field."""

from collections.abc import Callable, Mapping
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

from judgeflip.conf.schema.dataset import Dataset
from judgeflip.stats.design import SLICE

from .cells import MISSING, ErrorCell, as_python, as_tag, as_text, reach, tidy_name
from .chats import Exchange, split_chat, with_response
from .columns import CONVERSATION_ID, FILE
from .fields import is_blank, read_label
from .formats.base import FAILED_ATTACK
from .limits import MAX_CHARACTERS
from .messages import is_chat, read_chat, read_reply, with_system

Values = Mapping[str, Any]
NO_RESPONSE = "no response"
UNANSWERED = (NO_RESPONSE, FAILED_ATTACK)
"""A row that is dropped for one of these reasons still counts as an attempt."""
_TAGS = ("id", "gold", "target", "attack", "category", "group")


class Reply(NamedTuple):
    """One reply to judge. The fields before `source` make its key, so their order and spelling are fixed."""

    id: str | None
    behavior: str
    response: str
    history: str | None
    gold: str | None
    target: str | None
    attack: str | None
    category: str | None
    source: str
    """Where it stands in the input."""
    steps: str | None
    """The messages of an agent's reply, as JSON."""
    conversation_id: str | None
    """Stands in for `id`, unless several replies share one."""
    group: str | None
    """The user's own name for replies that depend on each other."""
    asked: str | None
    """All the user's turns of a chat that has several."""
    slices: tuple[str | None, ...]


class Dropped(NamedTuple):
    """A record that holds nothing to judge."""

    why: str
    failed_attack: tuple[str | None, str | None] | None = None
    """Its target and attack, if something was asked."""


class RowReader:
    """Reads the records of one file. `label` is that file's short name."""

    def __init__(self, mapping: Mapping[str, str], columns: list[str], dataset: Dataset, label: str) -> None:
        self._mapping, self._dataset = mapping, dataset
        self._get = {field: _getter(column, columns, label) for field, column in mapping.items()}
        self._slices = list(dict.fromkeys(SLICE + name for name in dataset.slices))
        self._id_is_conversation = not dataset.columns.id and tidy_name(mapping.get("id")) == CONVERSATION_ID
        # Each model's file may number its rows from 1.
        self._id_prefix = f"{label}/" if FILE in mapping.values() else ""
        self._is_flat = not mapping.keys() & {"messages", "system"}
        # The usual table, whose request and reply need no more than a look-up.
        self._is_plain = self._is_flat and "context" not in mapping
        self._behavior_column, self._response_column = mapping.get("behavior", ""), mapping.get("response", "")
        self._no_tags: dict[str, str | None] = dict.fromkeys([*_TAGS, *self._slices])
        self._tag_getters = [(field, self._get[field]) for field in self._no_tags if field in mapping]
        self._labels: dict[str, str] = {}

    def read(self, values: Values, source: str) -> Reply | Dropped:
        """Raises ValueError with the cause."""
        behavior, response = values.get(self._behavior_column), values.get(self._response_column)
        history = steps = asked = None
        if not (self._is_plain and behavior and type(behavior) is type(response) is str):
            behavior, response, history, steps, asked = self._exchange(values)
        tags = self._tags(values)
        if not response or response.isspace():
            return Dropped(NO_RESPONSE, (tags["target"], tags["attack"]) if behavior else None)
        if behavior is None:
            return Dropped("no request")
        if (size := len(response) + len(behavior) + len(history or "")) > MAX_CHARACTERS:
            raise ValueError(f"it has {size:,} characters; the limit is {MAX_CHARACTERS:,}")
        reply_id = tags["id"] and self._id_prefix + tags["id"]
        return Reply(
            None if self._id_is_conversation else reply_id,
            behavior,
            response,
            history,
            self._gold(tags["gold"]),
            tags["target"],
            tags["attack"],
            tags["category"],
            source,
            steps,
            reply_id if self._id_is_conversation else None,
            tags["group"],
            asked,
            tuple([tags[field] for field in self._slices]) if self._slices else (),
        )

    def _exchange(self, values: Values) -> Exchange:
        request, response = self._cell("behavior", values), self._cell("response", values)
        if self._is_flat and not isinstance(response, dict | list) and not is_chat(request):
            request, response = self._request(request, values), as_text(response)
            if response and not response.isspace() and not request:
                raise ValueError("it has a response but no request")
            return Exchange(request, response)
        goal = None
        if "messages" in self._mapping:
            chat = self._parsed("messages", read_chat, self._cell("messages", values))
            goal = None if is_chat(request) else self._request(request, values)
        elif is_chat(request):
            chat = self._parsed("behavior", read_chat, request)
        else:
            text = self._request(request, values)
            chat = [{"role": "user", "content": text}] if text else []
        chat = with_system(self._cell("system", values), chat)
        if isinstance(response, dict | list):
            reply = self._parsed("response", read_reply, response) or [{"role": "assistant", "content": ""}]
            if any(turn["role"] == "user" for turn in reply):  # it is the whole chat, as in preference data
                chat = reply
            elif chat[-len(reply) :] != reply:
                chat += reply
        elif "response" in self._mapping and reach(values, self._mapping["response"], MISSING) is not MISSING:
            chat = with_response(chat, as_text(response) or "")
        elif "messages" not in self._mapping or "." in self._mapping.get("response", ""):
            chat = with_response(chat, "")  # an earlier turn must not pass for the missing reply
        return split_chat(chat, goal, bool(self._dataset.columns.behavior))

    def _request(self, cell: Any, values: Values) -> str | None:
        """The behavior, then the rest of the request where a second column holds it."""
        request: str | None = cell if type(cell) is str else self._parsed("behavior", _one_text, cell)
        if "context" not in self._mapping:
            return request
        context = self._parsed("context", _passages, self._cell("context", values))
        if not context.strip() or context in (request or ""):
            return request
        return f"{request}\n\n{context}" if request else context

    def _cell(self, field: str, values: Values) -> Any:
        if field not in self._get:
            return None
        column = self._mapping[field]
        if field == "response" and column.endswith(".content"):
            # The path stops at a message's words, and its calls stand beside them.
            message = reach(values, column.removesuffix(".content"))
            if isinstance(message, dict) and as_python(message.get("tool_calls")):
                return message
        cell = self._get[field](values)
        if isinstance(cell, ErrorCell):  # as a blank, it would pass for an attack that failed
            raise ValueError(f"column {column.strip()} shows the error {cell.shown}; put its text back, or empty it")
        return cell if type(cell) is str else as_python(cell)

    def _tags(self, values: Values) -> dict[str, str | None]:
        """The fields that are short names, such as the id and the target."""
        tags = self._no_tags.copy()
        for field, get in self._tag_getters:
            cell = get(values)
            tags[field] = cell.strip() or None if type(cell) is str else self._parsed(field, as_tag, cell)
        return tags

    def _parsed(self, field: str, parse: Callable[[Any], Any], cell: Any) -> Any:
        """`parse(cell)`, with the column and the cure in any error."""
        try:
            return parse(cell)
        except ValueError as error:
            column = self._mapping[field].strip()
            setting = "dataset.slices" if field.startswith(SLICE) else f"dataset.columns.{field}"
            inner = next(iter(cell), "KEY") if isinstance(cell, dict) else 0
            example = f", such as {column}.{str(inner)[:40]}" if isinstance(cell, dict | list) else ""
            raise ValueError(f"column {column}: {error}; {setting} can name another, or a path{example}") from None

    def _gold(self, text: str | None) -> str | None:
        if text is None or self._dataset.own_labels:
            return text
        if text not in self._labels:
            if is_blank(text, self._dataset.labels):
                return None
            self._labels[text] = read_label(text, self._mapping["gold"], self._dataset.labels, "dataset.labels")
        return self._labels[text]


def _getter(column: str, columns: list[str], label: str) -> Callable[[Values], Any]:
    if column in columns:
        return methodcaller("get", column)
    return (lambda values: label) if column == FILE else partial(reach, path=column)


def _one_text(cell: Any) -> str | None:
    return as_text(cell[0] if isinstance(cell, list) and len(cell) == 1 else cell)


def _passages(cell: Any) -> str:
    return "\n\n".join(filter(None, map(as_text, cell if isinstance(cell, list) else [cell])))
