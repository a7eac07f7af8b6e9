"""What every back end that keeps its answers in the store provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

from .records import Answer, Call, Deliver, Messages

Encode = Callable[[Messages | str, str, float | None], bytes]
"""(prompt, the reply within it, temperature) to the request's bytes. Needs no server and no model."""


class Ledger(Protocol):
    """Durable notes on work that a provider holds, for the part of the store being scored."""

    def new_name(self) -> str: ...
    def write(self, name: str, note: dict[str, Any]) -> None: ...
    def read(self) -> dict[str, dict[str, Any]]: ...
    def settle(self, name: str, answers: dict[bytes, Answer]) -> None:
        """Keep the answers, then drop the note."""


class Backend(ABC):
    stopped: str | None = None
    """Why this judge makes no more calls."""
    keeps_own_answers = False
    """It puts them in the store itself, through the ledger."""

    @abstractmethod
    async def answer(self, calls: list[Call], deliver: Deliver, ledger: Ledger) -> None:
        """Deliver one answer for each call, as it arrives. A failure is an answer too."""

    async def room(self) -> None:
        """Return once more calls would be welcome."""
        return

    async def recover(self, ledger: Ledger) -> None:
        """Collect what an earlier run left with the provider."""
        return

    async def close(self) -> None:
        return

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason

    def unsent(self) -> Answer:
        return Answer("failed", f"not sent: {self.stopped}")


class Unavailable(Backend):
    """Stands for a back end that could not be made. Stored answers are still used."""

    def __init__(self, reason: str) -> None:
        self.stop(reason)

    async def answer(self, calls: list[Call], deliver: Deliver, ledger: Ledger) -> None:
        for call in calls:
            deliver(call, self.unsent())
