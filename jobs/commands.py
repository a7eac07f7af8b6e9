"""Each command, from overrides to its result. The command line and the Python API both call these.

A stage is imported when its command runs, so that no command pays for another's libraries.
"""

from typing import TYPE_CHECKING, Any

from judgeflip.conf.schema import CompareConfig, ReviewConfig

from .config.catalog import Catalog
from .config.checking import checked
from .config.overrides import Overrides, as_tree
from .keys import load_env_file
from .listener import Listener

if TYPE_CHECKING:
    from .config.study import Study
    from .planning import Plan
    from .results import Comparison, Result


def _studies(points: list[Overrides], catalog: Catalog, replies: Any) -> "list[Study]":
    from .config.study import build_studies

    load_env_file()
    return build_studies(points, catalog, replies)


def audit(points: list[Overrides], catalog: Catalog, listener: Listener, replies: Any = None) -> "Result":
    from .auditing import run_audit

    studies = _studies(points, catalog, replies)
    folder = run_audit(studies, listener)

    from .evidence import Runs, open_run
    from .reducing import reduce_to

    _, manifest = open_run(str(folder))
    return reduce_to(folder, Runs().add(folder, manifest), studies[0].config, manifest)


def plan(points: list[Overrides], catalog: Catalog, replies: Any = None) -> "Plan":
    from .planning import make_plan
    from .preparing import missing_keys, prepare

    studies = _studies(points, catalog, replies)
    prepared = prepare(studies)
    prepared.notes += filter(None, [missing_keys(studies)])
    return make_plan(prepared)


def analyze(overrides: Overrides, catalog: Catalog, verdicts: Any = None) -> "Result":
    from .analyzing import run_analysis

    return run_analysis(as_tree(overrides), catalog, verdicts)


def compare(overrides: Overrides) -> "Comparison":
    from .comparing import run_comparison

    return run_comparison(checked(as_tree(overrides), CompareConfig))


def review_export(overrides: Overrides) -> list[str]:
    from .review.export import export_sheets

    return export_sheets(checked(as_tree(overrides), ReviewConfig))


def review_score(overrides: Overrides) -> "Result":
    from .review.score import score_sheets

    return score_sheets(checked(as_tree(overrides), ReviewConfig))
