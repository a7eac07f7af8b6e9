"""Keep keys out of text that is stored or shown: a server may echo one, and an exception may hold one."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d{0,9}(\.\d+)?")
_SHORTEST = 8
"""A shorter value is a placeholder, and could be part of any answer."""
_MARK = "[key]"
_STRETCH = 12
"""So many characters in a row give part of a secret away."""
_OUTSIDE_AN_ESCAPE = r"(?<!\\)(?<!\\u)(?<!\\u.)(?<!\\u..)(?<!\\u...)"
_FEWEST_RANDOM = 4
"""A stretch with fewer random characters is made of words, and could be ordinary text."""
_WORD = re.compile(r".{1,3}|\d{1,8}|([A-Z]{1,20}|[a-z]{1,20}|[a-z]{0,20}([A-Z][a-z]{2,20})+)\d{0,4}")

_from_files: set[str] = set()


def treat_as_secret(values: Iterable[str | None]) -> None:
    _from_files.update(filter(None, values))


class Redactor:
    """Replaces these secrets and long stretches of them, also where JSON, a URL or HTML has escaped characters."""

    def __init__(self, secrets: Iterable[str]) -> None:
        stripped = {secret.strip() for secret in secrets}
        real = [secret for secret in stripped if len(secret) >= _SHORTEST and not _NUMBER.fullmatch(secret)]
        longest_first = tuple(sorted(real, key=lambda secret: (-len(secret), secret)))
        self._pattern = _any_spelling_of(longest_first)
        self._stretches = _stretches_by_clue(longest_first)

    @classmethod
    def of_all_known(cls) -> "Redactor":
        """Every value from .env, and of each environment variable that is named like a secret."""
        return cls([*_from_files, *(value for name, value in os.environ.items() if _SECRET_NAME.search(name))])

    def __call__(self, text: str) -> str:
        if self._pattern is None:
            return text
        text = self._pattern.sub(_MARK, text)
        if len(text) < _STRETCH:
            return text
        spans = [
            found.span(1)
            for clue in self._stretches
            if clue in text
            for found in _overlapping(self._stretches[clue]).finditer(text)
        ]
        return _marked(text, spans) if spans else text


def _marked(text: str, spans: list[tuple[int, int]]) -> str:
    """With one mark in place of each set of spans that touch."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += [text[done:start], _MARK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


@cache
def _stretches_by_clue(secrets: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """A clue is a few letters or digits that neighbouring stretches share: quick to find, and never escaped."""
    step = _STRETCH // 2
    stretches: dict[str, tuple[str, ...]] = {}
    for secret in secrets:
        for start in _random_stretches(secret):
            shared_from = start + -start % step
            clue = max(re.split(r"[\W_]", secret[shared_from : shared_from + step]), key=len)
            stretches[clue] = (*stretches.get(clue, ()), secret[start : start + _STRETCH])
    return stretches


def _random_stretches(secret: str) -> Iterator[int]:
    """Where each starts. Those within the words of a URL, a path or a phrase are left out."""
    is_random = [False] * len(secret)
    for token in re.finditer(r"[A-Za-z0-9]+", secret):
        if not _WORD.fullmatch(token[0]):
            is_random[token.start() : token.end()] = [True] * len(token[0])
    starts = range(len(secret) - _STRETCH + 1)
    return (start for start in starts if sum(is_random[start : start + _STRETCH]) >= _FEWEST_RANDOM)


@cache
def _overlapping(stretches: tuple[str, ...]) -> re.Pattern[str]:
    """A match never starts inside an escape, where a mark would break a JSON text."""
    return re.compile(rf"{_OUTSIDE_AN_ESCAPE}(?=({_either(stretches)}))")


@cache
def _any_spelling_of(secrets: tuple[str, ...]) -> re.Pattern[str] | None:
    return re.compile(_either(secrets)) if secrets else None


def _either(texts: tuple[str, ...]) -> str:
    return "|".join("".join(map(_spellings, text)) for text in texts)


def _spellings(character: str) -> str:
    if character.isalnum():
        return character
    code, itself = ord(character), re.escape(character)
    return rf"(?:\\{{0,8}}{itself}|(?i:\\{{1,8}}u{code:04x}|%{code:02x}|&#x0*{code:x};|&#0*{code};))"
