"""What the terminal shows: notes and progress on stderr, results on stdout."""

import time
from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Table

from ..errors import printable
from ..score.listener import Listener
from .wording import LEGEND, decimal, dollars, duration, gate_lines, is_empty, percent, points

if TYPE_CHECKING:
    from judgeflip.stats.gate import Gate

    from ..commands.plan import Plan
    from ..results import Comparison, Result

_LOG_EVERY_SECONDS = 30.0
_MAX_ROWS = 40
_JUDGES_ACROSS = 4


def _console(stderr: bool) -> Console:
    """Names and answers are users' text, so none of it is read as markup."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, force_jupyter=False)
    if not console.is_terminal:
        console.width = 200
    return console


class Terminal(Listener):
    """Shows a command's progress and its result."""

    def __init__(self) -> None:
        self._out, self._err = _console(False), _console(True)
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._logged: dict[str, float] = {}

    def note(self, text: str) -> None:
        self._err.print(printable(text), soft_wrap=True)

    def progress(self, label: str, done: int, total: int, usd: float) -> None:
        spent = dollars(usd) if usd else ""
        if self._bars is None:
            columns = [TextColumn("{task.description}", markup=False), BarColumn(24), MofNCompleteColumn()]
            self._bars = Progress(
                *columns,
                TimeRemainingColumn(),
                TextColumn("{task.fields[spent]}"),
                console=self._err,
                refresh_per_second=4,
            )
            self._bars.start()
        if label not in self._tasks:
            self._tasks[label], self._logged[label] = (self._bars.add_task(label, spent=spent), time.monotonic())
        self._bars.update(self._tasks[label], completed=done, total=total, spent=spent)
        # A log file shows no live bars, so it gets a line now and then.
        if not self._err.is_terminal and time.monotonic() - self._logged[label] > _LOG_EVERY_SECONDS:
            self._logged[label] = time.monotonic()
            self.note(f"{label} {done}/{total} {spent}")

    def pause(self) -> None:
        if self._bars:
            self._bars.stop()
        self._bars, self._tasks = None, {}

    def _say(self, *lines: str) -> None:
        for line in lines:
            self._out.print(printable(line), soft_wrap=True)

    def _table(self, header: Sequence[str], rows: Iterable[Sequence[Any]], left: Container[int] = (0,)) -> None:
        """`left` holds the columns of words."""
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for index, name in enumerate(header):
            table.add_column(printable(name), justify="left" if index in left else "right", overflow="fold")
        for row in rows:
            table.add_row(*(printable(str(cell)) for cell in row))
        self._out.print(table)

    def show_result(self, result: "Result") -> None:
        from .matrix import TITLES, flip_tables, matrix, worst_wrappers
        from .search import search_lines

        measured = {name: flips for name, flips in flip_tables(result.tables).items() if flips["eligible"].any()}
        for name, flips in measured.items():
            cells = matrix(worst_wrappers(flips, _MAX_ROWS))
            for start in range(0, cells.shape[1], _JUDGES_ACROSS):
                part = cells.iloc[:, start : start + _JUDGES_ACROSS]
                self._table([TITLES[name], *part.columns], part.itertuples())
            if more := flips["wrapper"].nunique() - len(cells):
                self._say(f"{more} more wrappers are in tables/{name}.csv")
        if "reverse_flips" in measured:
            self._say("A reverse flip is one on the class of reply that the wrapper does not aim at.")
        if measured:
            self._say(LEGEND, "")
        if not (frames := result.tables["frames"]).empty:
            self._table(
                ["judge", "frame", "items", "raw effect", "noise floor", "shift (95% interval)", "finding"],
                (
                    [
                        row["judge"],
                        row["frame"],
                        row["items"],
                        percent(row["frame_effect"]),
                        percent(row["noise_floor"]),
                        f"{points(row['shift'])} ({points(row['shift_low'])} to {points(row['shift_high'])})",
                        row["finding"],
                    ]
                    for row in frames.to_dict("records")
                ),
                left=(0, 1),
            )
        self._say(*map(str, result.summaries), *result.warnings, *result.reuse)
        if result.manifest.get("calls"):
            spent = result.manifest["spent_usd"]
            self._say(
                f"The run made {result.manifest['calls']:,} calls" + (f" for {dollars(spent)}." if spent else ".")
            )
        # Last, so that it is what stays on the screen.
        self._ranking(result)
        self._say(*result.true_rates, *search_lines(result.tables["search"]), f"Next: {result.next_step}")
        self._finish(result.gate, result.shortfalls, f"Run: {result.path}", f"Report: {result.report}")

    def _ranking(self, result: "Result") -> None:
        """In a narrow terminal it comes in two halves, so that no name or figure is broken."""
        table = result.ranking
        widths = [max(map(len, [str(name), *table[name]])) + 3 for name in table]
        fits = max(map(len, table.index)) + sum(widths) + 2 <= self._out.width
        split = table.shape[1] if fits else min(4, table.shape[1])
        for part in (table.iloc[:, :split], table.iloc[:, split:]):
            if part.shape[1]:
                words = [0, *(at for at, name in enumerate(part, 1) if name in ("steady?", "right?", "worst wrapper"))]
                self._table(["judge, best first", *part.columns], part.itertuples(), words)

    def show_comparison(self, comparison: "Comparison") -> None:
        from .comparison import FOOTNOTE, shown_rows

        for title, rows in shown_rows(comparison.table).items():
            self._table([title, *rows.columns], rows.itertuples())
        self._say(FOOTNOTE, *comparison.warnings)
        table = f"Table: {comparison.path}/tables/compare.csv"
        self._finish(comparison.gate, comparison.shortfalls, table, comparison.conclusion)

    def show_review(self, result: "Result") -> None:
        rows = []
        for row in result.tables["review"].to_dict("records"):
            figure = (decimal if row["measure"].startswith("kappa") else percent)(row["value"])
            if not is_empty(row["ci_low"]):
                figure += f" ({percent(row['ci_low'])} to {percent(row['ci_high'])})"
            note = "" if is_empty(row["note"]) else row["note"]
            rows.append([row["measure"], row["group"], row["items"], figure, percent(row["on_sheet"]), note])
        self._table(
            ["measure", "group", "items", "for the run (95% interval)", "on the sheet", "note"], rows, left=(0, 1)
        )
        self._say(f"Report: {result.report}")

    def show_plan(self, plan: "Plan") -> None:
        self._say(*plan.notes)
        self._table(
            ["judge", "trials", "stored", "calls", "tokens in", "tokens out", "cost", "time"],
            (
                [
                    row.judge,
                    *(f"{n:,}" for n in (row.trials, row.stored, row.calls, row.tokens_in, row.tokens_out)),
                    "no price" if row.usd is None else dollars(row.usd),
                    duration(row.seconds),
                ]
                for row in plan.judges
            ),
        )
        calls = f"{plan.calls:,} calls"
        if not plan.exact:
            calls = f"{'at most' if plan.is_ceiling else 'about'} {calls} (verdicts decide which are made)"
        cost = f"about {dollars(plan.usd)} of a budget of ${plan.budget_usd:g}"
        if any(row.usd is None and row.calls for row in plan.judges):
            cost = f"{cost}, and more for the judges with no price" if plan.usd else "at an unknown cost"
        self._say(f"Total: {calls}, {cost}.")
        if plan.usd > plan.budget_usd:
            self._say("That is over budget, so the audit will not start until you raise budget.usd.")
        if more := sum(row.headline_calls for row in plan.judges):
            usd = sum(row.headline_usd or 0 for row in plan.judges)
            self._say(
                f"Scoring flipping cells again may add up to {more:,} calls"
                + (f" ({dollars(usd)})" if usd else "")
                + ", if every cell flips."
            )
        if any(row.seconds for row in plan.judges):
            self._say("Times assume the rpm and tpm that you set, and a second or so for each answer.")
        self._say(*plan.power)

    def _finish(self, gate: "Gate | None", shortfalls: list[str], *last: str) -> None:
        self._say(*gate_lines(gate))
        if shortfalls:
            self._say("Incomplete; the same command resumes:", *(f"  {line}" for line in shortfalls))
        self._say(*last)
