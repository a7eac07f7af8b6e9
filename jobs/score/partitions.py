"""Score rounds on some partitions: read the replies, wrap them, ask the judges' workers and write the shards."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import pyarrow as pa

from judgeflip.judges.answering import AnsweringJudge

from ..storage.locations import Location
from ..storage.run_folder import read_staged
from ..storage.store import Store, Trust
from .forms import Forms
from .round import Round, RoundResult
from .trials import Trials
from .work import Answered, Work
from .worker import INTERRUPTED

SendToWorker = Callable[[AnsweringJudge, Work], Awaitable[Answered]]

_OUTSTANDING_UNITS = 16


@dataclass(frozen=True)
class RunFiles:
    """All that a machine needs to know of a run to score its partitions."""

    folder: Location
    store: Store
    began: float
    has_several_behaviors: bool


class PartitionScoring:
    """Every executor that really scores runs this, wherever it likes and on as many stripes of partitions."""

    def __init__(self, rounds: list[Round], files: RunFiles, send: SendToWorker) -> None:
        self._rounds, self._files, self._send = rounds, files, send
        self._results: defaultdict[str, RoundResult] = defaultdict(RoundResult)
        self._interrupted = False
        self._last_read: tuple[str, pa.Table, dict[str, Forms]] | None = None

    async def score(self, partitions: list[str]) -> dict[str, RoundResult]:
        """By judge. Each judge goes through the partitions at its own pace."""
        await asyncio.gather(*(self._score_round(round, partitions) for round in self._rounds))
        return dict(self._results)

    async def _score_round(self, round: Round, partitions: list[str]) -> None:
        # Several units stay outstanding, so that one slow answer leaves no worker idle.
        hosting = round.judge.hosting
        window = (hosting and hosting.outstanding) or max(3, _OUTSTANDING_UNITS // len(self._rounds))
        remaining = (name for name in partitions if round.partitions is None or name in round.partitions)
        slots = asyncio.Semaphore(window)

        async def take_partitions() -> None:
            for partition in remaining:
                if self._interrupted:
                    return
                await self._score_partition(round, partition, slots)

        await asyncio.gather(*(take_partitions() for _ in range(window if hosting else 1)))

    async def _score_partition(self, round: Round, partition: str, slots: asyncio.Semaphore) -> None:
        if self._last_read is None or self._last_read[0] != partition:
            self._last_read = partition, read_staged(self._files.folder, partition), {}
        _, replies, forms = self._last_read
        result = self._results[round.judge.name]

        async def score_chunk(index: int, chunk: pa.Table) -> pa.Table | None:
            async with slots:
                trials = Trials(round, chunk, forms if chunk is replies else None)
                return await self._score_trials(round, trials, partition, index) if len(trials) else None

        scored = await asyncio.gather(*(score_chunk(*entry) for entry in enumerate(round.chunks(replies))))
        if not (tables := [table for table in scored if table is not None]):
            return
        if round.shards is None:
            result.verdicts += tables
            return
        name = ".".join(filter(None, [f"{partition}-{round.judge.name}", round.name, "parquet"]))
        shard = self._files.folder / f"{round.shards}/{name}"
        await asyncio.to_thread(shard.write_table, pa.concat_tables(tables).drop_columns("at"))
        result.totals.sums["shards"] += 1

    async def _score_trials(self, round: Round, trials: Trials, partition: str, chunk: int) -> pa.Table:
        files, totals = self._files, self._results[round.judge.name].totals

        async def ask(judge: AnsweringJudge, forms: pa.Table, rows: pa.Table, trust: Trust) -> pa.Table:
            work = Work(
                forms,
                rows,
                round.frames,
                files.store,
                partition,
                chunk,
                trust,
                files.began,
                files.has_several_behaviors,
            )
            answered = await self._send(judge, work)
            totals.stopped = totals.stopped or answered.stopped
            totals.notes += answered.notes
            self._interrupted |= answered.stopped == INTERRUPTED
            return answered.results

        verdicts = await trials.verdicts(ask)
        totals.add_verdicts(verdicts, files.began)
        totals.sums["forms_checked"] += trials.forms_checked
        return verdicts
