"""What constraints make of pieces: they are counted once, and kept apart as wholes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations, product

import numpy as np

from girih.models.constraints.primitives import Apart, Clausal, Fault, Nogoods
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Offset
from girih.models.topology.grid import Grid
from girih.util import limits
from girih.util.arrays import Bools, Ints

_BYTES_PER_PAIR = 120  # of cells, with the tables that a search makes of it


def counted_once(tiles: Bools, palette: Palette) -> Bools:
    """Some tiles, with only the first cell of each piece that is among them as a piece."""
    counted = tiles.copy()
    for cells in palette.pieces.values():
        indices = list(cells.values())
        sources = (cell and cell.copy_of for cell in (palette[index].piece for index in indices))
        as_tiles = all(source and tiles[palette.indices[source.name]] for source in sources)
        if tiles[indices].all() and not as_tiles:
            counted.reshape(-1, len(palette.indices))[:, indices[1:]] = False  # under objects too
    return counted


@dataclass(frozen=True, eq=False)
class PiecesApart(Clausal):
    """As `Apart`, but two cells of one piece may be as near as they are."""

    clauses: Sequence[Nogoods]

    def faults(self, level: Ints) -> Iterator[Fault]:
        for clause in self.clauses:
            for fault in clause.faults(level):
                yield Fault(fault.cells, "two are closer,")

    def nogoods(self) -> Iterator[Nogoods]:
        return iter(self.clauses)


def between_pieces(apart: Apart, palette: Palette) -> Apart | PiecesApart:
    """A separation that spares the pairs of cells within one piece."""
    grid = apart.grid
    spared: dict[Offset, dict[int, Bools]] = {}  # by step and first tile: the tiles it may not meet
    for cells in palette.pieces.values():
        for (here, first), (there, second) in permutations(cells.items(), 2):
            if apart.first[first] and apart.second[second]:
                others = spared.setdefault(_step(grid, np.subtract(there, here)[::-1]), {})
                others.setdefault(first, apart.second.copy())[second] = False
    if not spared:
        return apart
    most = grid.cells * min((2 * apart.distance) ** len(grid.size) // 2, grid.cells)
    limits.require_memory(most * _BYTES_PER_PAIR, f"keeping pieces {apart.distance} steps apart")

    pairs, tiles = dict(_near_pairs(apart)), np.arange(len(palette))
    clauses = []
    for step, others in spared.items():
        if (near := pairs.pop(step, None)) is not None:
            sets = [(tiles == first, second) for first, second in others.items()]
            sets.append((apart.first & ~np.isin(tiles, list(others)), apart.second))
            clauses += [Nogoods(near, np.stack(pair)) for pair in sets]
    if pairs:
        both = np.stack([apart.first, apart.second])
        clauses.append(Nogoods(np.concatenate(list(pairs.values())), both))
    return PiecesApart([one for one in clauses if len(one.cells) and one.tiles.any(axis=1).all()])


def _near_pairs(apart: Apart) -> Iterator[tuple[Offset, Ints]]:
    """By step, `[pair, 2]`: the cells that are too near; in one order, if both sets are the same.

    This is a breadth-first search from all cells at once, in which a way must go round holes.
    """
    grid, shifted = apart.grid, cache(apart.grid.shifted)
    units = np.eye(len(grid.size), dtype=int)
    front = {(0,) * len(units): grid.numbers.ravel() >= 0}  # the cells that can take each step
    near = front.copy()
    for _ in range(apart.distance - 1):
        last, front = front, {}
        for (before, cells), unit in product(last.items(), [*units, *-units]):
            step = _step(grid, before + unit)
            if (fresh := cells & (shifted(step) >= 0) & ~near.get(step, np.False_)).any():
                near[step], front[step] = (fresh | one.get(step, False) for one in (near, front))
    firsts, is_mutual = grid.numbers.ravel(), np.array_equal(apart.first, apart.second)
    for step, cells in near.items():
        seconds = shifted(step)
        kept = cells & (firsts < seconds if is_mutual else firsts != seconds)
        yield step, np.stack([firsts[kept], seconds[kept]], axis=1)


def _step(grid: Grid, offset: Ints) -> Offset:
    """An offset from x on. Round a wrapping edge, two ways to one cell are the same step."""
    axes = zip(offset.tolist(), grid.size, grid.wrap, strict=False)
    return tuple(steps % length if wraps else steps for steps, length, wraps in axes)
