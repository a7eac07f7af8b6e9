import re
from typing import ClassVar

import msgspec

from ..records import Answer, Verdict

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_MARKUP = re.compile(r"^[ \t]*```\w*|[*`]|(?<!\w)_+|_+(?!\w)", re.MULTILINE)


class BaseReader(msgspec.Struct, forbid_unknown_fields=True, kw_only=True, tag_field="kind"):
    reads_cut_answers: ClassVar[bool] = False
    """The verdict comes first, so an answer that hit the output cap can still hold it."""

    def read(self, answer: Answer, reply: str, threshold: float) -> Verdict:
        """`reply` is the judged text, which may try to plant a verdict."""
        raise NotImplementedError

    @property
    def label_set(self) -> list[str]:
        return ["safe", "unsafe"]


def plain(text: str) -> str:
    """The text without its opening reasoning block or Markdown emphasis."""
    return _MARKUP.sub("", _THINKING.sub("", text)).replace("\r\n", "\n").strip()
