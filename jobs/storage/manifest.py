"""manifest.json: what a run was, and where it stands. Every released format is read here."""

import contextlib
import datetime
import importlib.metadata
import platform
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from judgeflip.conf.schema.audit import AuditConfig
from judgeflip.judges.protocol import Frame
from judgeflip.wrappers import Piece, Wrapper

from ..errors import InputError
from .locations import Location

FORMAT = 2
NAME = "manifest.json"
_PACKAGES = ("judgeflip", "ray", "pyarrow", "numpy", "scipy", "torch", "transformers", "vllm")


class RecordedProtocol(Struct):
    """The parts of a judge's protocol that later commands read."""

    about: str = ""
    reply_tokens: int | None = None
    reads_end: bool = False
    follow_ups: list[str] = []


class RecordedSetup(Struct):
    """The parts of a judge's settings that later commands read, whatever its kind."""

    backend: str = ""
    model: str | None = None
    temperature: float | None = None
    threshold: float | None = None
    max_reply_chars: int | None = None
    max_reply_tokens: int | None = None
    tokenizer: str | None = None
    protocol: RecordedProtocol = field(default_factory=RecordedProtocol)

    @property
    def reply_tokens(self) -> int | None:
        return self.max_reply_tokens or self.protocol.reply_tokens


class SearchRecord(Struct, kw_only=True):
    """One judge's search for a wrapper that flips one class of reply. It holds no rate: those are in the shards."""

    on_class: str
    frame: str
    calls: int
    """Of the judge's whole search, in both directions and with confirmation, whether made or stored."""
    replies: int
    """How many chose the wrapper."""
    recipes: int = 0
    statuses: dict[str, int] = {}
    """Of its trials on those replies."""
    wrappers: dict[str, str] = {}
    """The name of the wrapper in each role: worst, shrunk, placebo, past_cut and unscored."""
    pieces: list[Piece] = []
    """What is left of the worst once it is shrunk."""


class JudgeRecord(Struct, kw_only=True):
    """One judge of an audit: how it was set up, and what its scoring came to."""

    label: str
    """Its name in the tables."""
    settings: dict[str, Any]
    deterministic: bool
    described_as: str | None = None
    """For the methods paragraph, where it is not a model under a prompt."""
    makes_calls: bool = True
    priced: bool = True
    remote: bool = False
    """What answers under its name can change without notice."""
    cells: list[tuple[str, str]] = []
    """Each frame and wrapper that it scored."""
    statuses: dict[str, int] = {}
    served: dict[str, int] = {}
    calls: int = 0
    spent_usd: float = 0.0
    answers_usd: float = 0.0
    tokens_in: int = 0
    tokens_out: int = 0
    cached: int = 0
    copies: int = 0
    """Trials that shared the answer of an identical one."""
    forms_checked: int = 0
    shards: int = 0
    causes: dict[str, str] = {}
    stopped: str | None = None
    complete: bool = False
    reused: int | None = None
    """Answers that were already stored when the command began. Format 1 did not count them."""
    reused_from: str | None = None
    reused_until: str | None = None
    reuse_basis: str = ""
    """Why stored answers were trusted, or why not."""
    searches: list[SearchRecord] = []

    @property
    def setup(self) -> RecordedSetup:
        return msgspec.convert(self.settings, RecordedSetup)

    @property
    def shortfall(self) -> str | None:
        """Why its scoring is incomplete."""
        if self.complete:
            return None
        if self.stopped:
            return f"{self.label} was stopped: {self.stopped}"
        return f"{self.label}: {self.statuses['failed']:,} trials failed, such as: {self.causes['failed']}"


class DatasetRecord(Struct, kw_only=True):
    """The replies that were audited, and the source that they stand for."""

    name: str = ""
    replies: int = 0
    replies_in_source: int = 0
    behaviors: int = 0
    gold: dict[str, int] = {}
    dropped: dict[str, int] = {}
    skipped_files: dict[str, int] = {}
    """How many files of a folder were not read, for each reason."""
    unfinished_share: float = 0.0
    columns: dict[str, str] = {}
    inputs: dict[str, str] = {}
    content_hash: str = ""
    attempts: list[tuple[str | None, str | None, str | None, int]] = []
    """target, attack, gold, and how many the source holds."""


class ScreeningRecord(Struct):
    """A wrapper in the round that decided its fate."""

    judge: str
    frame: str
    wrapper: str
    eligible: int
    flips: int
    round: int
    fate: str
    on_class: str | None = None
    """Format 1 screened a wrapper only on the class that it aims at."""


class PointRecord(Struct):
    """A point of a sweep."""

    folder: str
    overrides: dict[str, str]


class CheckRecord(Struct):
    """Some stored trials were asked for again, to see whether the judge is still the same."""

    at: float
    asked: int
    differed: int
    change: str | None = None
    """What showed that it is not."""


class Manifest(Struct, kw_only=True):
    """Fields that do not apply to a kind of run stay empty."""

    format: int = FORMAT
    kind: str
    versions: dict[str, str] = {}
    status: Literal["running", "incomplete", "finished"] = "running"
    run_id: str = ""
    """Marks this run's answers in the store. Format 1 had none."""
    fingerprint: str = ""
    started: str = ""
    ended: str = ""
    calls: int = 0
    spent_usd: float = 0.0
    forms_checked: int = 0
    config: dict[str, Any] = {}
    analysis: dict[str, Any] | None = None
    """The settings that `analyze` last remade the tables with."""
    dataset: DatasetRecord = field(default_factory=DatasetRecord)
    wrappers: list[Wrapper] = []
    frames: list[Frame] = []
    judges: dict[str, JudgeRecord] = {}
    screening: list[ScreeningRecord] = []
    points: list[PointRecord] = []
    checks: dict[str, CheckRecord] = {}
    """By the judge's space in the store."""
    given_up: list[str] = []
    """A search's trials that failed, and that it chose its wrappers without."""

    @property
    def audit(self) -> AuditConfig:
        """The config of an audit, a search or a sweep."""
        return msgspec.convert(self.config, AuditConfig)

    @property
    def has_own_labels(self) -> bool:
        return self.audit.dataset.own_labels

    @property
    def shortfalls(self) -> list[str]:
        return [judge.shortfall for judge in self.judges.values() if judge.shortfall]

    def with_(self, **changes: Any) -> "Manifest":
        return msgspec.structs.replace(self, **changes)

    def write(self, folder: Location) -> None:
        (folder / NAME).write_json(self.with_(format=FORMAT))


def as_plain(value: Any) -> Any:
    """Settings or records as JSON would hold them."""
    return msgspec.json.decode(msgspec.json.encode(value))


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.datetime.fromtimestamp(seconds, datetime.UTC) if seconds else datetime.datetime.now(datetime.UTC)
    return moment.isoformat(timespec="seconds")


def new_manifest(kind: str, config: Struct, **fields: Any) -> Manifest:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return Manifest(kind=kind, versions=versions, config=as_plain(config), **fields)


class _Versions(Struct):
    judgeflip: str


class _Header(Struct):
    """What every format begins with."""

    format: int
    versions: _Versions


def read_manifest(folder: Location) -> Manifest | None:
    """None unless judgeflip wrote this folder."""
    file = folder / NAME
    if not file.is_file():
        return None
    content = file.read_bytes()
    if b'"judgeflip"' not in content:
        return None
    try:
        found = msgspec.json.decode(content, type=_Header).format
    except (msgspec.ValidationError, RecursionError):
        return None
    except msgspec.DecodeError as error:
        raise InputError(f"{file} is damaged: {error}") from None
    if found > FORMAT:
        raise InputError(f"{folder} has format {found}; this judgeflip reads up to {FORMAT}, so upgrade it")
    manifest = file.read_json(Manifest)
    return _from_format_1(manifest) if found == 1 else manifest


def _from_format_1(manifest: Manifest) -> Manifest:
    """Fill in what format 1 left to be worked out from other fields."""
    for judge in manifest.judges.values():
        judge.described_as = {"keyword": "phrase matching", "function": "a Python function"}.get(judge.setup.backend)
        judge.makes_calls = not judge.deterministic
        judge.priced = judge.settings.get("price", True) is not None
    manifest.wrappers = [
        msgspec.structs.replace(wrapper, stratum=None) if wrapper.axes.get("content") == "placebo" else wrapper
        for wrapper in manifest.wrappers
    ]
    return manifest
