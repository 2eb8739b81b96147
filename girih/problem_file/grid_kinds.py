"""Which kind of grid a problem has, from what `[grid]` says and what its rules were made on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from girih.errors import InputError
from girih.models.level import Level
from girih.models.topology.graph import Graph
from girih.models.topology.grid import Grid, size_text
from girih.problem_file.schema import GraphTable, GridTable, convert
from girih.util.arrays import Bools
from girih.util.files import naming, read_json


def read_graph(source: Any) -> Graph:
    """A graph from a file, or from a table with the same keys."""
    if isinstance(source, Graph):
        return source
    with naming(source if isinstance(source, Path) else "graph"):
        found = convert(read_json(source) if isinstance(source, Path) else source, GraphTable)
        return Graph(found.cells, found.edges, found.outlines)


def least_grid(table: GridTable, source: Grid | None = None) -> Grid:
    """A grid of the right kind, with no more cells than it must have.

    What the table leaves open comes from `source`, the grid of an example or a tileset.
    """
    if table.graph is not None:
        return Grid(
            (len(table.graph), 1),
            (False, False),
            None,
            table.kind or "graph",
            table.stagger,
            table.graph,
        )
    own = source.kind if source is not None and source.kind != "square" else None
    cubic = source is None and len(table.size or ()) == 3
    kind = table.kind or own or ("hex" if table.stagger else "cube" if cubic else "square")
    if source is not None and kind != source.kind and (own or kind == "cube"):
        raise InputError(f"the rules are for a {source.kind} grid, not a {kind} one")
    if kind == "graph":
        raise InputError('kind = "graph" needs graph, a file of cells and edges')
    size = (1,) * (3 if kind == "cube" else 2)
    stagger = table.stagger or (None if source is None else source.stagger)
    grid = Grid(size, (False,) * len(size), None, kind, stagger)
    if source is not None and own and grid.axes != source.axes:
        raise InputError(f'an example with stagger "{source.stagger}" cannot teach "{stagger}"')
    return grid


def sized(like: Grid, size: Sequence[int], wrap: bool | list[bool], mask: Bools | None) -> Grid:
    if len(size) != len(like.size):
        raise InputError(
            f"the rules are for a {like.kind} grid, which cannot have the size {size_text(size)}"
        )
    if mask is not None and mask.shape == tuple(size[1::-1]) and min(size) > 0:
        mask = np.broadcast_to(mask, size[::-1])  # a flat mask runs through all layers
    wraps = (wrap,) * len(size) if isinstance(wrap, bool) else tuple(wrap)
    return replace(like, size=tuple(size), wrap=wraps, mask=mask)


def laid_on(grid: Grid, example: Level) -> Level:
    """An example whose file does not say how its cells lie takes the grid's stagger."""
    if grid.kind == "cube" and example.tiles.ndim == 2:  # files keep one layer as flat
        return replace(example, tiles=example.tiles[None])
    if example.stagger is not None or grid.stagger is None:
        return example
    return replace(example, kind=grid.kind, stagger=grid.stagger)
