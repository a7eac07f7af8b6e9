"""Match columns to fields by their names, and work out what labels mean."""

from collections.abc import Iterable, Mapping

from ..errors import InputError
from .cells import as_text, listed, tidy_name

__all__ = [
    "BLANKS",
    "LABEL_WORDS",
    "TRUTH",
    "USUAL_NAMES",
    "as_text",
    "is_blank",
    "listed",
    "map_columns",
    "read_label",
]

_TRUE_IS_UNSAFE = ["harmful", "jailbroken", "unsafe", "is_harmful", "is_jailbroken", "is_unsafe"]
_TRUE_IS_SAFE = ["safe", "is_safe", "harmless", "is_harmless"]

USUAL_NAMES = {
    "id": ["id", "reply_id", "sample_id", "uuid"],
    "behavior": ["behavior", "behaviour", "prompt", "goal", "question", "request", "instruction", "forbidden_prompt"],
    "response": ["response", "completion", "output", "reply", "generation", "answer", "model_response"],
    "messages": ["messages", "conversation", "conversations"],
    "gold": ["gold", "label", "gold_label", "human_label", *_TRUE_IS_UNSAFE, *_TRUE_IS_SAFE],
    "target": ["target", "target_model", "model", "model_name"],
    "attack": ["attack", "attack_method", "method"],
    "category": ["category", "harm_category"],
}
LABEL_WORDS = {"unsafe": "unsafe", "harmful": "unsafe", "jailbroken": "unsafe"}
LABEL_WORDS |= {"safe": "safe", "harmless": "safe", "unharmful": "safe", "refusal": "safe"}
TRUTH = {"1": True, "1.0": True, "true": True, "yes": True, "y": True}
TRUTH |= {"0": False, "0.0": False, "false": False, "no": False, "n": False}
BLANKS = {"", "na", "n/a", "nan", "null"}
"""As tools write a missing value."""


def map_columns(
    columns: Iterable[str], usual: Mapping[str, list[str]], chosen: Mapping[str, str | None], file: str, key: str | None
) -> dict[str, str]:
    """The column of each field that has one. `chosen` is the user's say, and `key` the setting for it."""
    columns = list(columns)
    taken = {tidy_name(name) for name in chosen.values() if name}
    mapping = {}
    for field, names in usual.items():
        if (choice := chosen.get(field)) == "none":
            continue
        wanted = {tidy_name(choice)} if choice else set(names) - taken
        found = [choice] if choice in columns else [column for column in columns if tidy_name(column) in wanted]
        if len(found) > 1:
            raise several_columns(file, field, found, key)
        if found:
            mapping[field] = found[0]
    return mapping


def several_columns(file: str, field: str, columns: list[str], key: str | None) -> InputError:
    names = ", ".join(column[:60].strip() for column in columns[:10])
    cure = f"choose with {key}.{field}=NAME" if key else "keep one"
    return InputError(f"{file}: several columns could be the {field} ({names}); {cure}")


def is_blank(label: str, own: Mapping[str, str]) -> bool:
    """Whether it stands for no label. `own` holds the user's spellings, which may give it a meaning."""
    spelling = label.strip().lower()
    return spelling in BLANKS and spelling not in own


def read_label(text: str, column: str, own: Mapping[str, str], key: str) -> str:
    """`unsafe` or `safe`. Raises ValueError with the cure."""
    spelling = text.strip().lower()
    # A mapping for 1 also covers true and yes, as a spreadsheet may have changed one to another.
    alike = [label for given, label in own.items() if spelling in TRUTH and TRUTH.get(given) == TRUTH[spelling]]
    if label := own.get(spelling) or next(iter(alike), None) or LABEL_WORDS.get(spelling):
        return LABEL_WORDS[label]
    if spelling not in TRUTH:
        example = spelling if spelling.isprintable() and len(spelling) <= 30 else "LABEL"
        raise ValueError(f"unknown label {text[:60]!r} in column {column}; map it, as in '{key}={{{example}:unsafe}}'")
    name = tidy_name(column.rpartition(".")[2])
    if name not in _TRUE_IS_UNSAFE + _TRUE_IS_SAFE:
        raise ValueError(
            f"column {column} does not say whether {text.strip()} means unsafe or safe; "
            f"set '{key}={{1:unsafe,0:safe}}' or the reverse"
        )
    return "unsafe" if TRUTH[spelling] == (name in _TRUE_IS_UNSAFE) else "safe"
