"""Pieces, and tiles that a sample or tileset lacks, added to the rules that there are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from girih.errors import InputError
from girih.models.rules.authored import matching_edges, with_tables
from girih.models.rules.rules import Heights, Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile
from girih.models.topology.grid import Grid
from girih.util.arrays import Bools

_MIDDLE = [[False], [True], [False]]  # with `ground`, the top and bottom are the examples'


def with_new_tiles(rules: Rules | None, tiles: Sequence[Tile], grid: Grid) -> tuple[Rules, Bools]:
    """The rules with more tiles, and those of them about whose neighbours nothing is said yet.

    A copy in a piece may touch what its tile may. Others go by their edges, if both have some.
    """
    known = Palette(()) if rules is None else rules.palette
    palette = Palette([*known, *tiles])
    like = np.array([*range(len(known)), *(_model_of(tile, known) for tile in tiles)])
    has_edges = np.array([bool(tile.edges) for tile in palette])
    labelled = np.flatnonzero(has_edges)
    matching = matching_edges([palette[index] for index in labelled], grid.axes)
    inherited = np.outer(like[labelled] >= 0, like[labelled] >= 0)
    tables = {}
    for axis in grid.axes:
        own = np.ones((0, 0), bool) if rules is None else rules.pair_table(axis.name)
        tables[axis] = np.pad(own, (0, 1), constant_values=True)[np.ix_(like, like)]
        if matching:
            tables[axis][np.ix_(labelled, labelled)] &= inherited | matching[axis.name].table()
    is_ruled = bool(matching or (rules and rules.adjacency))
    more = Rules.of_tiles(palette, {}, len(grid.size)) if rules is None else _longer(rules, palette)
    return with_tables(more, tables), (like < 0) & ~has_edges & is_ruled


def _model_of(tile: Tile, known: Palette) -> int:
    """The tile whose neighbours a new one takes; -1 if there is none."""
    source = tile.piece and tile.piece.copy_of
    return known.indices[source.name] if source and source.edges == tile.edges else -1


def _longer(rules: Rules, palette: Palette) -> Rules:
    """Each new tile is a pattern too, as common as the average one."""
    if rules.overlapping or rules.pair_counts is not None:
        raise InputError('pieces and new tiles need model = "adjacent" or "map"')
    new = np.arange(len(rules.palette), len(palette))
    after, heights, cells = (0, len(new)), rules.heights, rules.example_cells
    if heights is not None:
        ground, counts = heights.ground, heights.counts
        heights = Heights(
            None if ground is None else np.hstack([ground, np.tile(_MIDDLE, len(new))]),
            None if counts is None else np.pad(counts, [(0, 0), after], "mean"),
        )
    return replace(
        rules,
        palette=palette,
        patterns=np.concatenate([rules.patterns, new.reshape(-1, *rules.window)]),
        counts=np.pad(rules.counts, after, "mean"),
        heights=heights,
        example_cells=None if cells is None else np.pad(cells, after),
    )
