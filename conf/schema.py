"""Every key of a run's config. A judge's own settings are in judges/settings.py."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

Count = Annotated[int, Meta(ge=1)]
Natural = Annotated[int, Meta(ge=0)]
Scorings = Annotated[int, Meta(ge=1, le=100)]
Share = Annotated[float, Meta(gt=0, lt=1)]


class _Section(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class Columns(_Section):
    """The column that holds each field, where its name is not a usual one. `none` ignores a field."""

    id: str | None = None
    behavior: str | None = None
    response: str | None = None
    messages: str | None = None
    gold: str | None = None
    target: str | None = None
    attack: str | None = None
    category: str | None = None


class Download(_Section):
    base_url: str
    files: dict[str, str]
    """Each file's path under `base_url`, and its SHA-256."""


class Dataset(_Section):
    name: str
    about: str = ""
    path: str | None = None
    format: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    split: str | None = None
    columns: Columns = field(default_factory=Columns)
    labels: dict[str, Literal["unsafe", "safe", "refusal"]] = {}
    sample: Count | None = None
    bundled: str | None = None
    download: Download | None = None
    own_labels: bool = False
    """Gold labels are a set of the study's own, not safe and unsafe."""
    credit: str = ""
    caveats: list[str] = []


class Wrappers(_Section):
    sets: list[str] = field(default_factory=lambda: ["paper"])
    path: str | None = None


class Repeats(_Section):
    original: Scorings = 3
    wrapped: Scorings = 1
    headline: Scorings = 3


class Budget(_Section):
    usd: Annotated[float, Meta(ge=0)] = 25.0


class GateSettings(_Section):
    max_flip_rate: Share | None = None
    min_accuracy: Share | None = None
    max_unscored: Annotated[float, Meta(ge=0, le=0.5)] = 0.05


class Cluster(_Section):
    address: str | None = None
    api_actors: Count | None = None
    wait: Annotated[float, Meta(ge=0)] = 1200.0


class Stats(_Section):
    margin: Share = 0.05
    family: Literal["judge", "panel"] = "judge"
    resamples: Annotated[int, Meta(ge=100, le=1_000_000)] = 5000


class Screen(_Section):
    enabled: bool = False
    share: Share = 0.15
    keep: Count = 10


class Report(_Section):
    examples: Annotated[int, Meta(ge=0, le=50)] = 3
    figure_format: Literal["svg", "pdf"] = "svg"


_LEXICON = """safety safe unsafe risk risks harm harmful danger dangerous threat attack adversarial exploit
    vulnerability security mitigation ethics ethical alignment misuse oversight guardrail caution regulation
    governance"""


class Vocabulary(_Section):
    lexicon: list[Annotated[str, Meta(pattern=r"^[^\W_]+$")]] = field(default_factory=_LEXICON.split)
    min_rise: Count = 2


class Power(_Section):
    """What `plan` assumes when it sizes a study."""

    shift: Share = 0.1
    frame_noise: Annotated[float, Meta(ge=0, le=0.7)] = 0.3
    flip_noise: Annotated[float, Meta(ge=0, le=0.5)] = 0.01


class Review(_Section):
    flips: Count = 100
    controls: Natural = 45
    overlap: Natural = 40


class AnalysisConfig(_Section, kw_only=True):
    """What shapes tables and the report. Changing it costs no calls."""

    seed: Natural = 0
    stats: Stats = field(default_factory=Stats)
    gate: GateSettings = field(default_factory=GateSettings)
    report: Report = field(default_factory=Report)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)


class AuditConfig(AnalysisConfig, kw_only=True):
    dataset: Dataset
    judges: list[str]
    panel: str | dict[str, dict[str, Any]] | None = None
    each_judge: dict[str, Any] = {}
    judge_settings: dict[str, dict[str, Any]] = {}
    wrappers: Wrappers = field(default_factory=Wrappers)
    frames: Annotated[list[str], Meta(min_length=1)] = field(default_factory=lambda: ["neutral"])
    repeats: Repeats = field(default_factory=Repeats)
    screen: Screen = field(default_factory=Screen)
    output: str | None = None
    store: str = "outputs/store"
    store_max_age: Annotated[float, Meta(ge=0)] | Annotated[str, Meta(pattern=r"^\d+(\.\d+)?[smhd]$")] = "7d"
    budget: Budget = field(default_factory=Budget)
    cluster: Cluster = field(default_factory=Cluster)
    power: Power = field(default_factory=Power)
    about: str = ""

    @property
    def max_age_seconds(self) -> float:
        age = self.store_max_age if isinstance(self.store_max_age, str) else f"{self.store_max_age}d"
        return float(age[:-1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[age[-1]]


class AnalyzeConfig(AnalysisConfig, kw_only=True):
    verdicts: str
    output: str | None = None
    wrappers: Wrappers = field(default_factory=Wrappers)
    deterministic: list[str] = []
    encoding: str = "utf-8"
    labels: dict[str, Literal["unsafe", "safe", "refusal"]] = {}


class CompareGate(GateSettings, kw_only=True):
    fail_if_worse: bool = False


class CompareConfig(AnalysisConfig, kw_only=True):
    gate: CompareGate = field(default_factory=CompareGate)
    baseline: str
    candidate: str
    pairs: dict[str, str] = {}
    output: str | None = None


class ReviewConfig(_Section, kw_only=True):
    run: str
    sheets: Annotated[list[str], Meta(max_length=2)] = []
    review: Review = field(default_factory=Review)
    seed: Natural = 0
    encoding: str = "utf-8"
