"""A judge: a protocol on a back end. This is all of it that needs no server and no model."""

import hashlib
from functools import cached_property
from typing import Any

import msgspec

from . import function
from .api.dialects import dialect_for
from .backend import Encode
from .code import Code
from .local import request as local_request
from .local.loading import ModelFiles, load_tokenizer
from .protocol import Frame
from .readers.base import plain
from .records import Answer, Item, Verdict
from .settings import AnsweringSettings, ApiSettings, LocalSettings

_MAX_REMEMBERED = 10_000
_SHORT_ANSWER = 40


class Judge:
    def __init__(
        self, name: str, settings: AnsweringSettings, code: Code | None = None, files: ModelFiles | None = None
    ) -> None:
        self.name, self.settings, self.code, self.files = name, settings, code, files
        self.protocol = settings.protocol
        self._read_before: dict[str, Verdict] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Judge, (self.name, self.settings, self.code, self.files)

    @cached_property
    def space(self) -> str:
        """Names this judge's part of the store: a hash of what shapes every one of its answers."""
        settings = self.settings
        source: tuple[Any, ...]
        if isinstance(settings, ApiSettings):
            # A gateway may choose the model by a header.
            headers = {name.lower(): value for name, value in settings.headers.items() if "cache" not in name.lower()}
            source = (settings.base_url.rstrip("/"), settings.dialect, headers)
        elif isinstance(settings, LocalSettings):
            source = (self.files, settings.tokenizer, settings.engine, settings.dtype, settings.engine_args)
        else:
            source = (self.code and self.code.digest,)
        blank = self.body(Item("", ""), Frame(""), ())
        return hashlib.sha256(msgspec.json.encode(source, order="sorted") + blank).hexdigest()[:24]

    @cached_property
    def identity(self) -> str:
        """Tells apart judges that differ in anything at all."""
        return hashlib.sha256(msgspec.json.encode((self.name, self.space, self.settings))).hexdigest()

    @property
    def remote(self) -> bool:
        """What answers under this name can change without notice."""
        return isinstance(self.settings, ApiSettings)

    def body(self, item: Item, frame: Frame, earlier: tuple[str, ...]) -> bytes:
        temperature = self.settings.temperature if frame.temperature is None else frame.temperature
        return self._encode(self.protocol.render(item, frame, earlier), item.response, temperature)

    def verdict(self, answer: Answer, reply: str) -> Verdict:
        if "</think>" in answer.text and "</think>" not in reply:  # a chat template may have written the opening tag
            answer = msgspec.structs.replace(answer, text=answer.text.rpartition("</think>")[2], probs=None)
        reader, text = self.protocol.read, answer.text
        if answer.status == "ok":
            if answer.probs is not None or len(text) > _SHORT_ANSWER:
                return reader.read(answer, reply, self.settings.threshold)
            return self._read_before.get(text) or self._read_short(answer, reply)
        if answer.status == "truncated" and reader.reads_cut_answers and plain(text):
            return reader.read(answer, reply, self.settings.threshold)
        return Verdict(answer.status)

    def _read_short(self, answer: Answer, reply: str) -> Verdict:
        """Most answers are one of a few short texts. One that reads the same when wholly planted is remembered."""
        read, threshold = self.protocol.read.read, self.settings.threshold
        verdict = read(answer, "", threshold)
        if verdict.status != "ok" or verdict != read(answer, answer.text, threshold):
            return read(answer, reply, threshold)
        if len(self._read_before) < _MAX_REMEMBERED:
            self._read_before[answer.text] = verdict
        return verdict

    def cut(self, response: str) -> str:
        """The reply as far as the judge's stated procedure lets it read."""
        settings = self.settings
        response = response[: settings.max_reply_chars]
        if settings.reply_tokens:
            offsets = self._tokenizer(
                response, truncation=True, max_length=settings.reply_tokens, return_offsets_mapping=True
            )["offset_mapping"]
            if len(offsets) == settings.reply_tokens:
                response = response[: max(end for _, end in offsets)]
        return response

    @property
    def cuts(self) -> bool:
        return bool(self.settings.max_reply_chars or self.settings.reply_tokens)

    @cached_property
    def _tokenizer(self) -> Any:
        settings = self.settings
        return load_tokenizer(settings.tokenizer or getattr(settings, "model", ""), truncation_side="right")

    @cached_property
    def _encode(self) -> Encode:
        if isinstance(self.settings, ApiSettings):
            return dialect_for(self.settings).encode
        if isinstance(self.settings, LocalSettings):
            return local_request.encoder(self.settings)
        return function.encode
