"""The Python API. Keyword arguments are the command line's keys: `repeats={"original": 5}` is `repeats.original=5`."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .commands import label
from .commands.analyze import analyze as run_analysis
from .commands.audit import audit as run_audit
from .commands.compare import compare as run_comparison
from .commands.plan import Plan
from .commands.plan import plan as run_plan
from .commands.search import as_search
from .commands.search import search as run_search
from .config.catalog import catalog_for
from .config.overrides import Overrides, parse
from .config.study import build_studies
from .errors import InputError
from .report.terminal import Terminal
from .results import Comparison, Result
from .score.listener import Listener

__all__ = [
    "Comparison",
    "Plan",
    "Result",
    "analyze",
    "audit",
    "compare",
    "label_export",
    "label_score",
    "plan",
    "search",
]

PathLike = str | os.PathLike[str]


def audit(
    replies: Any = None,
    *,
    overrides: Sequence[str] = (),
    sweep: bool = False,
    config_dir: PathLike | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Result:
    """Audit judges on `replies`: a DataFrame, a list of dicts, a path, or None for the `dataset` setting.

    `judges` is a list of preset names and functions, or a map from names to settings or functions.
    `overrides` are written as on the command line, and `sweep=True` is its `-m`.
    Raises InputError before any call is made if the input or the settings are wrong.
    """
    points, table = _points(replies, overrides, sweep, settings)
    return run_audit(build_studies(points, catalog_for(config_dir), table), Listener() if quiet else Terminal())


def search(
    replies: Any = None,
    *,
    overrides: Sequence[str] = (),
    sweep: bool = False,
    config_dir: PathLike | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Result:
    """Find each judge's worst wrappers. Takes `audit`'s arguments, and `search={"calls": N, "pieces": FILE}`."""
    points, table = _points(replies, overrides, sweep, settings)
    studies = build_studies(as_search(points), catalog_for(config_dir), table)
    return run_search(studies, Listener() if quiet else Terminal())


def plan(
    replies: Any = None,
    *,
    overrides: Sequence[str] = (),
    sweep: bool = False,
    config_dir: PathLike | None = None,
    **settings: Any,
) -> Plan:
    """What `audit` would call and cost with the same arguments, or with `search={}` a search. Sends nothing."""
    points, table = _points(replies, overrides, sweep, settings)
    return run_plan(build_studies(points, catalog_for(config_dir), table))


def analyze(
    verdicts: Any, *, overrides: Sequence[str] = (), config_dir: PathLike | None = None, **settings: Any
) -> Result:
    """Tables and report from a Result, a run folder, or a verdict table as a file or a DataFrame."""
    path = _path_or_table(verdicts, "verdicts")
    given = parse(_listed(overrides))[0] | _plain(settings) | {"verdicts": path or "(in memory)"}
    return run_analysis(given, catalog_for(config_dir), None if path else verdicts)


def compare(baseline: Result | PathLike, candidate: Result | PathLike, **settings: Any) -> Comparison:
    """Pair two runs on their common replies."""
    sides = {"baseline": _path_of(baseline), "candidate": _path_of(candidate)}
    if None in sides.values():
        raise InputError("compare takes results and paths; pass a DataFrame of verdicts through analyze first")
    return run_comparison(_plain(settings) | sides)


def label_export(run: Result | PathLike, count: int | None = None, **settings: Any) -> label.Exported:
    """Choose replies of a run for a person to label, and write a blinded sheet."""
    counted = {} if count is None else {"label.count": count}
    return label.export(_plain(settings) | counted | {"run": _path_of(run)})


def label_score(run: Result | PathLike, sheets: PathLike | Sequence[PathLike] = (), **settings: Any) -> label.Corrected:
    """Read filled-in sheets, and correct the run's rates for its judges' errors."""
    return label.score(_plain(settings) | {"run": _path_of(run), "sheets": _listed(sheets)})


def _path_of(value: Any) -> str | None:
    if isinstance(value, Result):
        return value.path
    return os.fspath(value) if isinstance(value, str | os.PathLike) else None


def _path_or_table(value: Any, name: str) -> str | None:
    """None for a table in memory."""
    path = _path_of(value)
    is_table = isinstance(value, list | dict | pd.DataFrame) or hasattr(value, "__arrow_c_stream__")
    if not path and (not is_table or isinstance(value, pd.Series)):
        raise InputError(
            f"{name} must be a DataFrame, an Arrow table, a list of dicts or a path, not a {type(value).__name__}"
        )
    return path


def _listed(texts: PathLike | Sequence[PathLike]) -> list[str]:
    """One text stands for a list of itself, and not of its characters."""
    if isinstance(texts, str | os.PathLike):
        return [os.fspath(texts)]
    return [os.fspath(text) for text in texts]


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, np.generic):
        return value.item()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _points(
    replies: Any, overrides: Sequence[str], sweep: bool, settings: dict[str, Any]
) -> tuple[list[Overrides], Any]:
    given: Overrides = _plain(settings)
    judges = given.get("judges")
    if (
        callable(judges)
        or isinstance(judges, dict)
        or (isinstance(judges, list) and not all(isinstance(judge, str) for judge in judges))
    ):
        given["panel"] = _panel(given.pop("judges"))
    path = None
    if replies is not None:
        path = _path_or_table(replies, "replies")
        given["dataset.path"] = path or "the table"
    return [given | point for point in parse(_listed(overrides), sweep)], None if path else replies


def _panel(judges: Any) -> dict[str, Any]:
    if not isinstance(judges, dict):
        listed = judges if isinstance(judges, list) else [judges]
        judges = {_name_of(judge): judge for judge in listed}
        if len(judges) < len(listed):
            raise InputError("two judges have the same name; pass judges as a dict to name them")
    return {
        name: {"preset": "function", "function": judge}
        if callable(judge)
        else {"preset": judge}
        if isinstance(judge, str)
        else judge
        for name, judge in judges.items()
    }


def _name_of(judge: Any) -> str:
    if not (isinstance(judge, str) or callable(judge)):
        raise InputError("a list of judges holds preset names and functions; for settings, pass {name: settings}")
    return re.sub(r"\W", "", judge if isinstance(judge, str) else getattr(judge, "__name__", type(judge).__name__))
