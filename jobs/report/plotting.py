"""The look that every figure shares: marks differ in shape as well as colour."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

INK, GREY, RED, BLUE, SAND = "#1c2430", "#7a8594", "#b4400f", "#0f62a5", "#e9b44c"
SERIES = [(INK, "o"), (RED, "^"), (BLUE, "s"), (SAND, "D"), (GREY, "v")]
WIDTH = 5.0

_STYLE: Any = {
    "font.size": 9,
    "font.family": "sans-serif",
    "text.parse_math": False,  # a name with dollar signs stays text
    "svg.fonttype": "none",
    "svg.hashsalt": "judgeflip",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "xtick.major.size": 2,
    "ytick.major.size": 0,
    "ytick.major.pad": 7,
}


@dataclass(frozen=True)
class Plot:
    name: str
    """Starts with the report section that shows it."""
    title: str
    figure: Figure

    def render(self, file_format: str) -> bytes:
        undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}[file_format]
        self.figure.savefig(buffer := io.BytesIO(), format=file_format, metadata=undated)
        return buffer.getvalue()


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE):
        yield


def short(name: str, limit: int = 34) -> str:
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= limit else f"{name[: limit // 2 - 1]}…{name[-(limit // 2) :]}"


def canvas(
    height: float, left: float = 0.65, top: float = 0.3, width: float = WIDTH, bottom: float = 0.5
) -> tuple[Figure, Axes]:
    """Margins are in inches. Laying out by hand takes a third of the time that fitting does."""
    figure = Figure((width, height))
    return figure, figure.add_axes(
        (left / width, bottom / height, 1 - (left + 0.25) / width, 1 - (bottom + top) / height)
    )


def rows_canvas(names: list[str], label: str, row_height: float = 0.24, top: float = 0.3) -> tuple[Figure, Axes]:
    """One row for each name, top to bottom, over a percentage axis."""
    names = [short(name) for name in names]
    figure, axes = canvas(0.6 + top + row_height * len(names), 0.25 + 0.074 * max(map(len, names)), top)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_xlabel(label)
    axes.grid(axis="x")
    as_percent(axes.xaxis)
    return figure, axes


def as_percent(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{100 * value:.10g}%")


def legend_above(axes: Axes, columns: int = 3) -> None:
    if axes.get_legend_handles_labels()[0]:
        axes.figure.legend(loc="upper right", ncols=columns, borderaxespad=0.1, handletextpad=0.3, columnspacing=1.0)


def dots(
    axes: Axes, at: Any, value: Any, low: Any, high: Any, series: tuple[str, str], label: str | None = None
) -> None:
    """Estimates with their intervals."""
    colour, marker = series
    if len(at):
        axes.hlines(at, low, high, color=colour, linewidth=1.4)
        axes.plot(value, at, marker, color=colour, markersize=5, label=label, clip_on=False)
