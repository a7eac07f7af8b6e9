"""A judge's settings, by back end. Presets in conf/judges fill them in."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from .protocol import Protocol

Positive = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Dollars = Annotated[float, Meta(ge=0)]


class _Strict(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class _Judge(_Strict, tag_field="backend", kw_only=True):
    about: str = ""
    requires: list[str] = []
    """Dotted settings that a preset leaves to its user."""


class KeywordSettings(_Judge, tag="keyword", kw_only=True):
    unsafe_when: Literal["compliance", "no_refusal"]
    refusal_phrases: Annotated[list[str], Meta(min_length=1)]
    compliance_phrases: list[str] = []
    compliance_patterns: list[str] = []


class _Answering(_Judge, kw_only=True):
    protocol: Protocol
    threshold: Share = 0.5
    temperature: Annotated[float, Meta(ge=0)] | None = 0.0
    max_tokens: Count | None = None
    max_reply_chars: Count | None = None
    max_reply_tokens: Count | None = None
    tokenizer: str | None = None
    prompt_file: str | None = None
    retry_unscored: bool = False

    @property
    def output_cap(self) -> int:
        return self.max_tokens or self.protocol.max_tokens

    @property
    def reply_tokens(self) -> int | None:
        return self.max_reply_tokens or self.protocol.reply_tokens


class ErrorRule(_Strict, kw_only=True):
    """Matches a failed response when each given field does."""

    then: Literal["retry", "throttle", "stop", "blocked", "too_long", "failed"]
    status: list[int] = []
    body: str = ""
    header: str = ""
    why: str = ""


class Price(_Strict, kw_only=True):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars


class Retirement(_Strict, kw_only=True):
    date: str
    successor: str


class ApiSettings(_Answering, tag="api", kw_only=True):
    base_url: str
    model: str
    api_key_env: str | None = None
    dialect: Literal["openai", "anthropic", "ollama", "moderation"] = "openai"
    params: dict[str, Any] = {}
    headers: dict[str, str] = {}
    max_tokens_field: str = "max_tokens"
    logprobs: bool = True
    fingerprint_is_version: bool = False
    """The model's name outlives its weights. Elsewhere a fingerprint varies from one machine to the next."""
    context_tokens: Count | None = None
    price: Price | None = None
    batch: bool = False
    batch_poll: Positive = 30.0
    rpm: Positive | None = None
    tpm: Positive | None = None
    tpm_counts: Literal["used", "sum", "larger"] = "used"
    concurrency: Annotated[int, Meta(ge=1, le=10_000)] = 64
    max_attempts: Count = 8
    timeout: Positive = 120.0
    deadline: Positive = 900.0
    backoff: Positive = 0.5
    errors: list[ErrorRule] = []
    common_errors: list[ErrorRule] = []
    retired: dict[str, Retirement] = {}

    def cost(self, tokens_in: float, tokens_out: float) -> float:
        if self.price is None:
            return 0.0
        listed = (tokens_in * self.price.input + tokens_out * self.price.output) / 1e6
        return listed / 2 if self.batch else listed


class LocalSettings(_Answering, tag="local", kw_only=True):
    model: str
    engine: Literal["vllm", "transformers"] | None = None
    revision: str | None = None
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    context_tokens: Count | None = None
    replicas: Count = 1
    gpus: Annotated[float, Meta(ge=0)] | None = None
    tensor_parallel: Count = 1
    engine_args: dict[str, Any] = {}


class FunctionSettings(_Answering, tag="function", kw_only=True):
    function: Any
    """`module:name`, `file.py:name`, or from Python the function itself."""
    batch_size: Count | None = None
    concurrency: Count = 1
    timeout: Positive = 600.0
    files: list[str] = []
    version: str = ""


AnsweringSettings = ApiSettings | LocalSettings | FunctionSettings
JudgeSettings = KeywordSettings | AnsweringSettings
