"""Patterns of hex and staggered examples: rhombuses, some of which hang over their edge.

An example must keep its own rules, so such a part of a rhombus is a pattern too, unless it is
part of a whole one.
"""

from collections.abc import Iterable

import numpy as np

from girih.errors import InputError
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import Symmetry, posed_side, symmetry_poses
from girih.models.topology.grid import Grid
from girih.models.topology.staggered import array_indices
from girih.util import limits
from girih.util.arrays import Ints, RowFinder, number_rows

_BEYOND, _BLANK = -1, -2


def learn_rhombuses(
    examples: Iterable[tuple[Grid, Ints]], palette: Palette, side: int, symmetry: Symmetry
) -> Rules:
    """Rules under which every rhombus is, on the cells that exist, one that the examples have."""
    seen = np.concatenate(
        [
            _rhombuses(grid, palette.posed_level(tiles, pose), side, pose)
            for grid, tiles in examples
            for pose in symmetry_poses(symmetry, grid.sides)
        ]
    )
    seen = seen[(seen != _BLANK).all(axis=1) & (seen >= 0).any(axis=1)]
    if not (seen >= 0).all(axis=1).any():
        raise InputError(f"the example is too small for a rhombus of side {side}; lower n")
    firsts, numbers = number_rows(seen.T + 1, len(palette) + 1)
    limits.PATTERNS.check(len(firsts), "the sample", "lower n")
    blocks, drawn = seen[firsts], seen[firsts] >= 0
    kept = drawn.all(axis=1)
    for outline in sorted(np.unique(drawn[~kept], axis=0), key=sum, reverse=True):
        finder = RowFinder(blocks[kept & drawn[:, outline].all(axis=1)][:, outline], len(palette))
        parts = (drawn == outline).all(axis=1)
        kept[parts] = finder.find(list(blocks[parts][:, outline].T)) == finder.missing
    patterns = np.maximum(blocks, 0).reshape(-1, side, side)
    counts = np.bincount(numbers).astype(float)
    return Rules(palette, patterns, counts, overhang=~drawn).keeping(kept)


def posed_basis(grid: Grid, pose: int) -> Ints:
    """The steps, in halves, that a pose turns into those down and across a rhombus."""
    assert grid.staggering is not None
    steps = np.array([np.multiply(sign, axis.step[1:]) for axis in grid.axes for sign in (1, -1)])
    ports = [steps.tolist().index(step) for step in ([1, 0], [0, 1])]
    landing = [posed_side(name, pose) for name in grid.sides]
    return np.asarray(
        steps[[landing.index(grid.sides[port]) for port in ports]] @ grid.staggering.basis
    )


def _rhombuses(grid: Grid, tiles: Ints, side: int, pose: int) -> Ints:
    """`[rhombus, offset]`: all that touch an example in a pose."""
    offsets = array_indices((side, side)).reshape(-1, 2)
    frame, anchors, reach, _ = grid.figures(offsets @ posed_basis(grid, pose))
    shown = np.append(np.where(tiles < 0, _BLANK, tiles), _BEYOND)
    return np.asarray(shown[frame[anchors[:, None] + reach]])
