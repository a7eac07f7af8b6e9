"""Read `key=value` overrides by Hydra's grammar, except that paths, URLs and names are taken as typed."""

import itertools
import re
from typing import Any

from ..errors import InputError
from .catalog import Tree, merged

MAX_POINTS = 1000

_TEXT_KEYS = re.compile(
    r"output|store|panel|verdicts|baseline|candidate|run|(.*\.)?(path|sheet|split|address|base_url|model|revision"
    r"|tokenizer|function|prompt_file|protocol|api_key_env|version|records|pieces|scorer|detector|config|url|columns\.\w+|headers\..+|pairs\..+)"
)
_TEXT_LIST_KEYS = re.compile(r"(.*\.)?(sheets|files)")
_ITEM = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,]*?))\s*(?:,|$)""")
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_NAME = r"(?!(true|false|null|inf|nan)\b)[a-z][a-z0-9_]*"
_LIST_OF_NAMES = re.compile(rf"\[{_NAME}(,{_NAME})*\]")

Overrides = dict[str, Any]
"""Dotted keys and their values."""


def parse(arguments: list[str], sweep: bool = False) -> list[Overrides]:
    """The overrides of each point; one point unless `sweep`."""
    choices: dict[str, list[Any]] = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        key = key.lstrip("+")
        if not equals or not re.fullmatch(r"[\w.\-]+", key):
            raise InputError(f"expected KEY=VALUE, got {key}")
        choices[key] = _values(key, text, sweep)
        if len(choices[key]) > 1 and not sweep:
            raise InputError(f"{key} has several values: write {key}=[a,b] for a list, or add -m to sweep")
    points = list(itertools.islice(itertools.product(*choices.values()), MAX_POINTS + 1))
    if not 0 < len(points) <= MAX_POINTS:
        raise InputError(f"a sweep must have from 1 to {MAX_POINTS:,} points")
    return [dict(zip(choices, point, strict=True)) for point in points]


def _values(key: str, text: str, sweep: bool) -> list[Any]:
    if _TEXT_LIST_KEYS.fullmatch(key):
        return [_items(text[1:-1] if text[:1] + text[-1:] == "[]" else text)]
    if _TEXT_KEYS.fullmatch(key) and not text.startswith("{"):
        quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
        return [None] if text in ("", "null") else _items(text) if sweep or quoted else [text]
    # Hydra's parser is slow to load, and most values do not need it.
    if _WHOLE_NUMBER.fullmatch(text):
        return [int(text)]
    if _LIST_OF_NAMES.fullmatch(text):
        return [text[1:-1].split(",")]
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.core.override_parser.types import Override
    from hydra.errors import HydraException

    try:
        override = OverridesParser.create().parse_overrides([f"value={text}"])[0]
        if not override.is_sweep_override():
            return [override.value()]
        return [Override._convert_value(value) for value in itertools.islice(override.sweep_iterator(), MAX_POINTS + 1)]
    except (HydraException, ValueError, RecursionError):
        return [text]


def _items(text: str) -> list[str]:
    return [item for groups in _ITEM.findall(text) if (item := "".join(groups))]


def as_tree(overrides: Overrides) -> Tree:
    tree: Tree = {}
    for key, value in overrides.items():
        for name in reversed(key.split(".")):
            value = {name: value}
        tree = merged(tree, _spelt_out(value))
    return tree


def _spelt_out(tree: Tree) -> Tree:
    """Short forms in their long spelling, so that `wrappers=a` and `wrappers.path=b` can be merged."""
    ((key, value),) = tree.items()
    if key == "dataset" and isinstance(value, str):
        return {key: {"preset": value}}
    if key == "wrappers" and not isinstance(value, dict):
        return {key: {"sets": value if isinstance(value, list) else [value or "none"]}}
    if key == "judges" and isinstance(value, dict):
        return {"judge_settings": {name: _protocol_spelt_out(settings) for name, settings in value.items()}}
    if key in ("judges", "frames", "deterministic") and isinstance(value, str):
        return {key: [value]}
    return {key: _protocol_spelt_out(value)} if key == "each_judge" else tree


def _protocol_spelt_out(settings: Any) -> Any:
    if isinstance(settings, dict) and isinstance(settings.get("protocol"), str):
        return settings | {"protocol": {"preset": settings["protocol"]}}
    return settings


def shown(value: Any) -> str:
    return f"[{','.join(map(shown, value))}]" if isinstance(value, list) else str(value)
