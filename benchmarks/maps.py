"""The map model: how like its example each level is, and what that costs."""

from pathlib import Path
from statistics import median

import girih
from benchmarks.common import corpus, milliseconds, row, solved, table, timed
from girih.analysis.likeness import Likeness, worst_likeness

_TILED = ("desert", "sewers", "orthogonal-outside", "rpg/island")
_VILLAGE = Path(__file__).parents[1] / "samples/village"


def _maps():
    examples = [corpus(f"tiled/examples/{name}.tmx") for name in _TILED]
    return sorted(corpus("maps").rglob("*.tmx"), key=lambda path: path.stem) + examples


def _figures(problem, seeds):
    times, results = timed(problem, seeds)
    worst = worst_likeness(problem, [result.tiles for result in results])
    return solved(results), median(times), max(times), *(f"{value:.2f}" for value in worst)


def maps(_):
    """Ten seeds at the example's size and at twice its sides, and the worst of each measure."""
    table("Map", "Size", "Tiles", "Load, ms", "Solved", "Median, ms", "Slowest", *Likeness._fields)
    for path in _maps():
        loading, size = milliseconds(girih.load, path), girih.load(path).grid.size
        for width, height in (size, (2 * size[0], 2 * size[1])):
            problem = girih.load(path, size=(width, height))
            tiles = len(problem.tile_names)
            row(path.stem, f"{width}×{height}", tiles, loading, *_figures(problem, 10))


def map_sizes(_):
    table("Size", "Solved", "Median, ms", "Slowest", *Likeness._fields)
    for side in (32, 64, 128, 256, 512):
        row(f"{side}×{side}", *_figures(girih.load(_VILLAGE / "example.tmx", size=side), 2))


PARTS = [maps, map_sizes]
