"""`plan`: what an audit or a search would call, cost and find. It runs their schedule on the dry executor."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from judgeflip.conf.schema.audit import AuditConfig
from judgeflip.judges.judge import Demand, Judge

from ..config.keys import missing_keys
from ..config.study import Study
from ..errors import InputError
from ..execute.dry import DryExecutor, Expected
from ..report.opening import opening_notes
from ..report.search import plan_notes
from ..report.sizing import power_notes
from ..score.listener import Listener
from ..score.point import Point, load_points
from ..score.records import draft_manifests
from ..score.round import Schedule
from ..score.rounds import score_rounds
from ..score.schedule import Audited, audit_schedule
from ..score.search import search_schedule
from ..score.workspace import Workspace
from ..storage.locations import Location
from ..storage.manifest import Manifest
from ..storage.run import attempt_it_would_be
from ..storage.store import Store


@dataclass(frozen=True)
class JudgePlan:
    """One judge's row."""

    judge: str
    trials: int
    stored: int
    calls: int
    """With those that check stored answers."""
    tokens_in: int
    tokens_out: int
    usd: float | None
    """None where the judge has no price."""
    seconds: float | None
    headline_calls: int
    """The most that scoring flipping cells again can add."""
    headline_usd: float | None


@dataclass(frozen=True)
class Plan:
    """What the Python API returns."""

    judges: list[JudgePlan]
    budget_usd: float
    exact: bool
    """False where verdicts decide the later calls: in a search, under screening and for rare harm."""
    is_ceiling: bool
    """False for rare harm, where a judge that flags more than was assumed makes more calls."""
    power: list[str]
    notes: list[str]

    @property
    def calls(self) -> int:
        return sum(judge.calls for judge in self.judges)

    @property
    def usd(self) -> float:
        return sum(judge.usd or 0.0 for judge in self.judges)


def plan(studies: list[Study]) -> Plan:
    points = load_points(studies)
    notes = opening_notes(points) + missing_keys(studies)
    rows = _rehearse(points, draft_manifests(points)[0])
    if any(row.stored and row.calls for row in rows) and studies[0].config.store_max_age is None:
        notes.append("Stored answers count as reused. If a check finds that a judge has changed, it is asked afresh.")
    chooses = any(_chooses(study.config) for study in studies)
    exact = not chooses or not any(row.calls for row in rows)
    power = plan_notes(points[0].draw) if points[0].draw else power_notes(points[0])
    is_ceiling = not any(study.config.rare.enabled for study in studies)
    return Plan(rows, studies[0].config.budget.usd, exact, is_ceiling, power, notes)


def schedule_for(point: Point) -> Callable[[Judge, Workspace], Schedule[Audited]]:
    return search_schedule if point.study.config.search else audit_schedule


def _chooses(config: AuditConfig) -> bool:
    """Whether later rounds depend on the answers to earlier ones, so that the calls cannot be known beforehand."""
    return config.screen.enabled or config.rare.enabled or config.search is not None


def refuse_if_over_budget(points: list[Point], whole: Manifest) -> None:
    """Only the judges that cost money are rehearsed."""
    paying = []
    for point in points:
        judges = [judge for judge in point.study.judges if judge.cost(1, 1, 1)]
        paying.append(replace(point, study=replace(point.study, judges=judges)))
    budget = whole.audit.budget.usd
    if (usd := sum(row.usd or 0 for row in _rehearse(paying, whole))) > budget:
        smaller = "search.calls" if points[0].draw else "dataset.sample"
        raise InputError(
            f"this run would cost about ${usd:,.2f}, over the budget of ${budget:g}; nothing was sent. "
            f"Raise it with budget.usd={math.ceil(usd * 1.25)}, or lower the cost with {smaller}=N"
        )


def _rehearse(points: list[Point], whole: Manifest) -> list[JudgePlan]:
    executor, attempt, store = DryExecutor(), attempt_it_would_be(whole), Store(Location.of(whole.audit.store))
    for point in points:
        score_rounds(schedule_for(point), Workspace(point, attempt, store), executor, Listener())
    judges = {point.label(judge.name): judge for point in points for judge in point.study.judges}
    demands = {}
    for label, judge in judges.items():
        expected = executor.expected[label]
        demands[label] = Demand(judge, expected.calls, expected.tokens_in, expected.tokens_out)
    return [_row(label, executor.expected[label], demands) for label in judges]


def _row(label: str, expected: Expected, demands: dict[str, Demand]) -> JudgePlan:
    demand = demands[label]
    usd = demand.judge.cost(demand.calls, demand.tokens_in, demand.tokens_out)
    return JudgePlan(
        judge=label,
        trials=expected.trials,
        stored=expected.stored,
        calls=demand.calls,
        tokens_in=demand.tokens_in,
        tokens_out=demand.tokens_out,
        usd=usd,
        seconds=demand.judge.seconds(demand, list(demands.values())),
        headline_calls=expected.calls_if_needed,
        headline_usd=usd * expected.calls_if_needed / demand.calls if usd is not None and demand.calls else None,
    )
