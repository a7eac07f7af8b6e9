"""A user's Python function as a judge."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec

from .backend import Backend, Ledger
from .records import Answer, Call, Deliver, Messages
from .settings import FunctionSettings


def encode(prompt: Messages | str, reply: str, temperature: float | None) -> bytes:
    return msgspec.json.encode(prompt)


class FunctionBackend(Backend):
    """Calls `function(behavior, response)`, with lists of each if `batch_size` is set.

    A function with a `history` parameter also gets the turns before the behavior.
    """

    def __init__(self, settings: FunctionSettings, function: Callable[..., Any]) -> None:
        self._settings, self._function = settings, function
        self._wants_history = "history" in inspect.signature(function).parameters
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._threads = ThreadPoolExecutor(settings.concurrency)

    async def answer(self, calls: list[Call], deliver: Deliver, ledger: Ledger) -> None:
        size = self._settings.batch_size or 1
        batches = iter([calls[start : start + size] for start in range(0, len(calls), size)])

        async def work() -> None:
            for batch in batches:
                async with self._slots:
                    answers = [self.unsent() for _ in batch] if self.stopped else await self._judge(batch)
                for call, answer in zip(batch, answers, strict=True):
                    deliver(call, answer)

        await asyncio.gather(*(work() for _ in range(self._settings.concurrency)))

    async def _judge(self, batch: list[Call]) -> list[Answer]:
        try:
            async with asyncio.timeout(self._settings.timeout):
                values = await self._call([msgspec.json.decode(call.body) for call in batch])
            if len(values) != len(batch):
                raise ValueError(f"{len(values)} results for {len(batch)} replies")
            return [Answer("ok", msgspec.json.encode(value, enc_hook=_plain).decode()) for value in values]
        except (Exception, SystemExit) as error:
            if isinstance(error, TimeoutError) and not inspect.iscoroutinefunction(self._function):
                # The thread that hangs cannot be ended, so later calls need others.
                self._threads = ThreadPoolExecutor(self._settings.concurrency)
            if len(batch) > 1:  # one bad reply must not fail its neighbours
                half = len(batch) // 2
                return await self._judge(batch[:half]) + await self._judge(batch[half:])
            return [Answer("failed", f"{type(error).__name__}: {error}"[:400])]

    async def _call(self, conversations: list[Messages]) -> list[Any]:
        batched = self._settings.batch_size is not None
        columns = [
            [turns[-2]["content"] for turns in conversations],
            [turns[-1]["content"] for turns in conversations],
            [turns[:-2] for turns in conversations],
        ]
        behavior, response, history = columns if batched else [column[0] for column in columns]
        extra = {"history": history} if self._wants_history else {}
        if inspect.iscoroutinefunction(self._function):
            result = self._function(behavior, response, **extra)
        else:
            result = await asyncio.get_running_loop().run_in_executor(
                self._threads, lambda: self._function(behavior, response, **extra)
            )
        if inspect.isawaitable(result):
            result = await result
        return list(result) if batched else [result]


def _plain(value: Any) -> Any:
    """NumPy and torch scalars."""
    return value.item() if hasattr(value, "item") else repr(value)
