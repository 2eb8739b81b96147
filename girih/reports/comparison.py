"""A comparison as a file: an HTML report, JSON or CSV."""

import colorsys
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from PIL.Image import Image

from girih.models.level import Level
from girih.models.topology.grid import size_text
from girih.render.pictures import is_tabular, preview
from girih.reports import compare_table
from girih.reports.compare_table import Figures, duration, grouped
from girih.util.files import by_ending

Levels = Sequence[Mapping[int, Level]]
"""For each row, its levels by seed."""

SHOWN_SEEDS = 2
_PAGE_WIDTH, _GAP = 1090, 16  # these and the next in CSS pixels
_WIDEST_LEVEL, _NARROWEST_LEVEL, _WIDEST_CELL = 528, 144, 16
_MOST_SHOWN_CELLS = 192  # along a side; a larger level would be a blur
_MOST_PIXELS = 800  # along a side
_COLOURS = ("#0f7c8a", "#d9822b", "#7a5bb5", "#c2405a", "#5a9a3a", "#3b6fd1", "#8a6a4a", "#d272b8")


class Plot(NamedTuple):
    title: str
    caption: str
    uri: str


def writer(path: Path) -> Callable[[Figures, Levels], bytes]:
    writers = {".html": _html, ".htm": _html, ".json": _json, ".csv": _csv}
    return by_ending(writers, path, "write a comparison to")


def _json(comparison: Figures, _: Levels) -> bytes:
    return (json.dumps(comparison, indent=1) + "\n").encode()


def _csv(comparison: Figures, _: Levels) -> bytes:
    return compare_table.as_csv(comparison).encode(errors="backslashreplace")


def _html(comparison: Figures, levels: Levels) -> bytes:
    from girih.reports.html import render

    rows = [{**row, "levels": own} for row, own in zip(comparison["rows"], levels, strict=True)]
    labels = dict.fromkeys(row["label"] for row in rows)
    colours = {label: _colour(number) for number, label in enumerate(labels)}
    problems = [
        {
            "name": own[0]["problem"],
            "plots": _plots(own, colours),
            "sizes": [_size(part) for part in grouped(own, "size")],
            "columns": compare_table.columns_for(own),
            "refusals": compare_table.refusals(own),
        }
        for own in grouped(rows, "problem")
    ]
    page = render(
        "compare.html",
        **comparison,
        problems=problems,
        colours=colours,
        outcomes=compare_table.outcomes,
        duration=duration,
    )
    return page.encode(errors="backslashreplace")


def _colour(number: int) -> str:
    if number < len(_COLOURS):
        return _COLOURS[number]
    parts = colorsys.hls_to_rgb(number / math.e % 1, 0.3 + 0.15 * (number % 3), 0.6)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def _plots(rows: Sequence[Figures], colours: Mapping[str, str]) -> list[Plot]:
    from girih.reports import compare_plots as plots

    def plot(title: str, caption: str, kind: Any, shown: Sequence[Figures]) -> Plot:
        series = {
            colour: [row for row in shown if row["label"] == label]
            for label, colour in colours.items()
        }
        return Plot(title, caption, plots.svg_uri(kind, series))

    if not any(row["median_seconds"] for row in rows):
        return []
    made = []
    if scales := len(list(grouped(rows, "size"))) > 1:
        caption = "The median, in a band from fastest to slowest. Hollow: cut short by the limit."
        made.append(plot("Time against size", caption, plots.time_by_size, rows))
        caption = "Whole processes, with Python and the solver's library."
        made.append(plot("Memory against size", caption, plots.memory_by_size, rows))
    caption = f"Runs{' of all sizes' * scales} with a level or a proof. Up and left is better."
    made.append(plot("Answered against time", caption, plots.answered_by_time, rows))
    measured = grouped([row for row in rows if row["frequency_distance"] is not None], "size")
    fullest = max(measured, key=lambda part: (len(part), math.prod(part[0]["size"])), default=[])
    if len(fullest) > 1:
        size = fullest[0]["size"]
        caption = f"From the wanted frequencies, at {size_text(size)}. Down and left is better."
        made.append(plot("Distance against time", caption, plots.distance_by_time, fullest))
    return made


def _size(rows: Sequence[Figures]) -> dict[str, Any]:
    """What the page shows of one problem at one size."""
    answered = [row for row in rows if row["solved"] + row["unsatisfiable"] == len(row["runs"])]
    solvers = [row for row in rows if row["levels"]]
    level = next(iter(solvers[0]["levels"].values())) if solvers else None
    room = (_PAGE_WIDTH + _GAP) // max(len(solvers), 1) - _GAP
    return {
        "text": size_text(rows[0]["size"]),
        "rows": rows,
        "fastest": min(answered, key=lambda row: row["median_seconds"], default=None),
        "side": max(
            min(room, _WIDEST_LEVEL, _WIDEST_CELL * max(rows[0]["size"])), _NARROWEST_LEVEL
        ),
        "cropped": level is not None and _corner(level).size != level.size,
        "pictures": {
            row["label"]: {
                seed: _picture(level) for seed, level in islice(row["levels"].items(), SHOWN_SEEDS)
            }
            for row in solvers
        },
    }


def _corner(level: Level) -> Level:
    if level.graph is not None:
        return level
    return replace(level, tiles=level.tiles[..., :_MOST_SHOWN_CELLS, :_MOST_SHOWN_CELLS])


def _picture(level: Level) -> Image:
    unshaped = level.stagger is not None and is_tabular(level, 1)
    image = preview(_corner(level), _WIDEST_CELL if unshaped else 1)
    image.thumbnail((_MOST_PIXELS, _MOST_PIXELS))
    return image
