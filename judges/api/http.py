"""Send calls to a provider: paced, within the budget, and retried a bounded number of times."""

import asyncio
import random
import time
import urllib.parse
import urllib.request
from collections import deque
from dataclasses import dataclass

import aiohttp
import msgspec
import yarl

from ..backend import Backend, Ledger
from ..pacing.meter import Meter
from ..records import Answer, Call, Deliver
from ..settings import ApiSettings
from . import account
from .dialects import NotAnAnswer, dialect_for
from .errors import RETRY, Failure, classify, served_from_cache, stated_limits
from .tokens import TokenCounts

OUT_OF_BUDGET = "the budget is spent; raise budget.usd to go on"
_MAX_BACKOFF_SECONDS = 30.0
_ATTEMPTS_BEFORE_ANY_ANSWER = 4
_FAILURES_IN_A_ROW = 50


@dataclass(slots=True)
class _Order:
    """The calls of one `answer`."""

    deliver: Deliver
    left: int
    done: asyncio.Future[None]


class HttpBackend(Backend):
    def __init__(self, name: str, settings: ApiSettings, meter: Meter, concurrency: int) -> None:
        self._name, self._settings, self._meter, self._concurrency = name, settings, meter, concurrency
        self._dialect = dialect_for(settings)
        self._key = account.read_key(settings)
        self._lane = meter.lane(account.quota_name(settings), settings.rpm, settings.tpm)
        url = settings.base_url.rstrip("/") + self._dialect.path
        self._url = yarl.URL(url)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers={
                "Content-Type": "application/json",
                **settings.headers,
                **(self._dialect.auth(self._key) if self._key else {}),
            },
            # A total, since keep-alive lines reset a read timeout for ever.
            timeout=aiohttp.ClientTimeout(total=settings.timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=_proxy_for(url),
        )
        self._queue: deque[tuple[Call, _Order]] = deque()
        self._workers: set[asyncio.Task[None]] = set()
        self._running = 0
        self._running_low = asyncio.Event()
        self._answered = 0
        self._failures = 0
        self._tokens = TokenCounts(settings)

    async def answer(self, calls: list[Call], deliver: Deliver, ledger: Ledger) -> None:
        order = _Order(deliver, len(calls), asyncio.get_running_loop().create_future())
        self._queue.extend((call, order) for call in calls)
        for _ in range(min(len(self._queue), self._concurrency - self._running)):
            self._running += 1
            worker = asyncio.create_task(self._work())
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)
        await order.done

    async def room(self) -> None:
        while len(self._queue) > 2 * self._concurrency:
            self._running_low.clear()
            await self._running_low.wait()

    def stop(self, reason: str) -> None:
        super().stop(reason)
        self._lane.release(self)

    async def close(self) -> None:
        await self._session.close()

    async def _work(self) -> None:
        queue = self._queue
        while queue:
            call, order = queue.popleft()
            if len(queue) == 2 * self._concurrency:
                self._running_low.set()
            try:
                order.deliver(call, await self._ask(call.body))
            except Exception as error:
                self.stop(f"internal error: {error!r}")
                if not order.done.done():
                    order.done.set_exception(error)
            order.left -= 1
            if not order.left and not order.done.done():
                order.done.set_result(None)
        self._running -= 1

    async def _ask(self, body: bytes) -> Answer:
        settings = self._settings
        if self._tokens.cannot_fit(body):
            return Answer("too_long", f"longer than the {settings.context_tokens} tokens of context_tokens")
        attempt, deadline = 0, 0.0
        while True:
            outcome = await self._attempt(body)
            if isinstance(outcome, Answer):
                return outcome
            attempt, deadline = attempt + 1, deadline or time.monotonic() + settings.deadline
            if (wait := self._wait_before_retry(outcome, attempt, deadline)) is None:
                return self._give_up(outcome)
            await asyncio.sleep(wait)

    async def _attempt(self, body: bytes) -> Answer | Failure:
        most = account.most_it_can_cost(self._settings, body)
        if self.stopped:
            return self.unsent()
        if not (self._meter.try_reserve(most) or await self._meter.reserve(most)):
            self.stop(OUT_OF_BUDGET)
            return self.unsent()
        spent = 0.0
        try:
            if not self._lane.open:
                await self._lane.turn(self._tokens.of_quota(body), self)
            if self.stopped:
                return self.unsent()
            outcome = await self._post(body)
            spent = outcome.usd
            counts = self._meter.counts
            counts[self._name, "calls"] += 1
            counts[self._name, "usd"] += spent
            return outcome
        finally:
            self._meter.settle(most, spent)

    async def _post(self, body: bytes) -> Answer | Failure:
        try:
            # A redirect could carry the key and the reply to another host.
            async with self._session.post(self._url, data=body, allow_redirects=False) as response:
                received = await response.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            return Failure(RETRY, str(error))
        except TimeoutError:
            return self._lost(body, f"no answer within the timeout of {self._settings.timeout:g} s")
        except aiohttp.ClientError as error:
            return self._lost(body, f"the connection broke ({type(error).__name__})")
        headers, received, billed = response.headers, account.without_key(received, self._key), 0.0
        if self._answered % 256 == 0:
            self._lane.learn(*stated_limits(headers))
        if response.status == 200:
            try:
                answer = self._dialect.decode(received)
            except NotAnAnswer as broken:
                billed = self._settings.cost(*broken.tokens)
            except (msgspec.DecodeError, UnicodeDecodeError):
                pass
            else:
                answer.cached = served_from_cache(headers)
                self._lane.accept()
                self._answered += 1
                self._failures = 0
                return self._tokens.check(body, account.complete(self._settings, body, answer))
        return msgspec.structs.replace(classify(self._settings, response.status, received, headers), usd=billed)

    def _lost(self, body: bytes, message: str) -> Failure:
        """Sent but unanswered, so it may have been billed up to its output cap."""
        usd = self._settings.cost(len(body) / account.BYTES_PER_TOKEN, self._settings.output_cap)
        return Failure(RETRY, message, usd=usd)

    def _wait_before_retry(self, failure: Failure, attempt: int, deadline: float) -> float | None:
        settings, action = self._settings, failure.rule.then
        if action not in ("retry", "throttle"):
            return None
        if (failure.retry_after or 0) > settings.deadline:
            self.stop(f"the provider asks for a wait of {failure.retry_after:.0f} s: {failure.message[:300]}")
            return None
        if action == "throttle":
            self._lane.refuse(failure.retry_after, "token" in failure.message.lower())
        elif failure.retry_after:
            self._lane.pause(failure.retry_after)
        allowed = settings.max_attempts
        if action == "retry" and not self._answered:
            allowed = min(allowed, _ATTEMPTS_BEFORE_ANY_ANSWER)  # a wrong address should not take minutes
        backoff = min(_MAX_BACKOFF_SECONDS, settings.backoff * 2 ** (attempt - 1))
        wait = (failure.retry_after or 0) + backoff * random.uniform(0.5, 1.5)
        return wait if attempt < allowed and time.monotonic() + wait < deadline and not self.stopped else None

    def _give_up(self, failure: Failure) -> Answer:
        answer = failure.as_answer()
        self._failures += answer.status == "failed"
        if failure.rule.then == "stop":
            self.stop(answer.text)
        elif self._failures >= _FAILURES_IN_A_ROW:
            self.stop(f"{self._failures} calls in a row failed, the last with: {answer.text}")
        return answer


def _proxy_for(url: str) -> str | None:
    """Looked up once; aiohttp's trust_env does it in a thread for every request."""
    parts = urllib.parse.urlsplit(url)
    if parts.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(parts.netloc):
        return None
    return urllib.request.getproxies().get(parts.scheme)
