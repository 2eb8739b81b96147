"""A comparison's plots, as SVG. They hold no names: the page has the legend."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from girih.models.topology.grid import size_text
from girih.reports.compare_table import Figures, is_cut_short, memory
from girih.reports.html import data_uri

Series = Mapping[str, Sequence[Figures]]
"""By colour, the rows of one backend on one problem."""

_FAINT, _LINE = "#66727a", "#ebe7dd"
_STYLE: dict[Any, Any] = {
    "axes.edgecolor": _FAINT,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": _FAINT,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.color": _LINE,
    "lines.linewidth": 1.8,
    "lines.markersize": 5.5,
    "svg.hashsalt": "girih",
    "xtick.color": _FAINT,
    "ytick.color": _FAINT,
}


def svg_uri(plot: Callable[[Axes, Series], None], series: Series) -> str:
    stream = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(5.2, 3.1), layout="constrained")
        plot(figure.subplots(), series)
        figure.savefig(stream, format="svg", transparent=True, metadata={"Date": None})
    return data_uri(stream.getvalue(), "image/svg+xml")


def answered_by_time(axes: Axes, series: Series) -> None:
    runs = {colour: [run for row in rows for run in row["runs"]] for colour, rows in series.items()}
    every = [run["seconds"] for own in runs.values() for run in own if run["seconds"]]
    start, end = min(every) / 1.5, max(every) * 1.5
    for colour, own in runs.items():
        times = sorted(r["seconds"] for r in own if r["status"] in ("solved", "unsatisfiable"))
        counts = [*range(len(times) + 1), len(times)]
        axes.step([start, *times, end], counts, where="post", color=colour, alpha=0.9)
    most = max(map(len, runs.values()))
    axes.set(xscale="log", xlim=(start, end), ylim=(-0.03 * most, 1.05 * most))
    axes.set(xlabel="time for a run", ylabel="runs answered")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    _mark_times(axes.xaxis)


def distance_by_time(axes: Axes, series: Series) -> None:
    for colour, rows in series.items():
        for row in rows:
            if row["frequency_distance"] is not None:
                point = row["median_seconds"], row["frequency_distance"]
                axes.plot(*point, "o", color=colour, markersize=9, alpha=0.85)
    axes.set(xscale="log", xlabel="median time", ylabel="distance")
    axes.margins(x=0.15)
    axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
    _mark_times(axes.xaxis)


def time_by_size(axes: Axes, series: Series) -> None:
    _by_size(axes, series, "median_seconds")
    for colour, rows in series.items():
        cells, timed = _points(rows, "median_seconds")
        least, most = ([row[key] for row in timed] for key in ("least_seconds", "most_seconds"))
        axes.fill_between(cells, least, most, color=colour, alpha=0.12, linewidth=0)
    axes.set(yscale="log", ylabel="time for a run")
    _mark_times(axes.yaxis)


def memory_by_size(axes: Axes, series: Series) -> None:
    _by_size(axes, series, "peak_bytes")
    axes.set(ylim=(0, 1.08 * axes.get_ylim()[1]), ylabel="peak memory")
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda size, _: memory(size)))


def _by_size(axes: Axes, series: Series, key: str) -> None:
    for colour, rows in series.items():
        cells, measured = _points(rows, key)
        axes.plot(cells, [row[key] for row in measured], color=colour)
        for count, row in zip(cells, measured, strict=True):
            inside = "white" if is_cut_short(row) else colour
            axes.plot(count, row[key], "o", color=colour, markerfacecolor=inside)
    sizes = {math.prod(row["size"]): row["size"] for rows in series.values() for row in rows}
    axes.set(xscale="log", xlabel="size")
    axes.set_xticks(
        list(sizes), list(map(size_text, sizes.values())), rotation=45 * (len(sizes) > 6)
    )
    axes.xaxis.set_minor_locator(NullLocator())


def _points(rows: Sequence[Figures], key: str) -> tuple[list[int], list[Figures]]:
    """The rows that have a figure, smallest first, and the cells of each."""
    kept = sorted((row for row in rows if row[key]), key=lambda row: math.prod(row["size"]))
    return [math.prod(row["size"]) for row in kept], kept


def _mark_times(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 200 * low else (1, 2, 5)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(
        FuncFormatter(lambda time, _: f"{time * 1000:g} ms" if time < 0.9995 else f"{time:g} s")
    )
