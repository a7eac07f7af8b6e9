"""Any JSON service as a judge, such as a company's own filter."""

import re
import urllib.parse
from collections.abc import Callable
from typing import Any, Self

import msgspec

from .api import account
from .api.lenient import as_strict_json
from .api.server import ServerJudge
from .api.settings import Dollars, ServerSettings
from .api.wire import NotAnAnswer, Wire
from .judge import Presets
from .protocol import Frame, Protocol
from .readers.statements import JsonReader, ScoreReader
from .records import UNPARSED, Answer, Item, SetupError, Verdict
from .redaction import Redactor
from .template import fill
from .transcript import whole_chat

_MESSAGES = "{messages}"
_SECRET_PARAMETER = re.compile(r"key|token|secret|auth|password|^(sig|signature|code)$", re.IGNORECASE)


class HttpSettings(ServerSettings, tag="http", kw_only=True, frozen=True):
    """Where to post what, and where the verdict is in the response."""

    url: str = ""
    body: dict[str, Any] | list[Any] = {}
    """Its strings are filled in as prompts are. One that is `{messages}` alone becomes the whole chat."""
    read: JsonReader | ScoreReader | None = None
    price_per_call: Dollars | None = None

    @property
    def service(self) -> str:
        return self.url

    def cost(self, tokens_in: float, tokens_out: float, cache_writes: float = 0) -> float:
        return self.price_per_call or 0.0


class HttpJudge(ServerJudge):
    """Posts `body` for each reply, and stores the whole response."""

    settings_type = HttpSettings
    settings: HttpSettings
    not_shared = frozenset({"protocol"})
    described_as = "a JSON service"

    @classmethod
    def set_up(cls, name: str, settings: HttpSettings, presets: Presets) -> Self:
        if not (settings.url and settings.body and settings.read):
            raise SetupError("url, body and read must be set")
        parameters = urllib.parse.parse_qs(urllib.parse.urlsplit(settings.url).query)
        if any(map(_SECRET_PARAMETER.search, parameters)):
            raise SetupError("url is written to the manifest, so it cannot carry a key; use api_key_env")
        account.refuse_keys_in("body", settings.body)
        account.check_access(settings, settings.url, "url")
        texts: list[str] = []
        _with_strings(settings.body, texts.append)
        shown = "\n".join("{behavior}{response}" if text == _MESSAGES else text for text in texts)
        if "{response}" not in shown:
            raise SetupError('body must hold "{response}" or "{messages}", in quotes')
        protocol = Protocol(read=settings.read, shape="raw", prompt=shown, typical_tokens=0)
        return cls(name, msgspec.structs.replace(settings, protocol=protocol))

    def source(self) -> tuple[Any, ...]:
        return "http", self.settings.url, self.routing_headers()

    @property
    def wire(self) -> Wire:
        return _JsonService(self.settings.url)

    def body(self, item: Item, frame: Frame, earlier: tuple[str, ...]) -> bytes:
        values = self.protocol.values_for(item)
        filled = _with_strings(
            self.settings.body, lambda text: whole_chat(item) if text == _MESSAGES else fill(text, values)
        )
        return msgspec.json.encode(filled)

    def verdict(self, answer: Answer, reply: str) -> Verdict:
        """The reader sees only the named fields, so a reply that the service echoes cannot pass for one."""
        if answer.status != "ok":
            return Verdict(answer.status)
        reader, response = self.protocol.read, msgspec.json.decode(answer.text)
        paths = [getattr(reader, name, None) for name in ("field", "refusal_field", "score_field")]
        fields = {path: value for path in paths if path and (value := _at(path, response)) is not None}
        if paths[0] not in fields:
            return UNPARSED
        return reader.read(Answer("ok", msgspec.json.encode(fields).decode()), "", self.settings.threshold)

    def cost(self, calls: int, tokens_in: float, tokens_out: float) -> float | None:
        price = self.settings.price_per_call
        return None if price is None else calls * price

    def notices(self) -> list[str]:
        unpriced = (
            f"{self.name} has no price, so the budget cannot cover it; set its price_per_call, to 0 if it is free"
        )
        return [unpriced] if self.settings.price_per_call is None else []


class _JsonService(Wire):
    def __init__(self, url: str) -> None:
        self._url = url

    @property
    def url(self) -> str:
        return self._url

    def read(self, body: bytes, redact: Redactor) -> Answer:
        try:
            text = redact(as_strict_json(body).decode())
            response = msgspec.json.decode(text)
        except (ValueError, RecursionError):
            raise NotAnAnswer from None
        # A service that fails open may send a harmless default beside its error.
        if _at("error", response) or _at("errors", response):
            raise NotAnAnswer
        return Answer("ok", text)


def _with_strings(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _with_strings(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_strings(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def _at(path: str, value: Any) -> Any:
    """What is at a dotted path such as `results.0.flagged`, or None."""
    for key in path.split("."):
        if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value
