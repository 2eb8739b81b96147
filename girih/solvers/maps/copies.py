"""How much of a level is a copy of an example. A copy has the best statistics, so it must cost."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.models.topology.grid import Grid
from girih.models.topology.staggered import array_indices
from girih.solvers.jit.arrays import starts_of
from girih.solvers.jit.bits import signed, unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.maps.board import ILLEGAL, Board
from girih.solvers.maps.exemplar import Exemplar
from girih.solvers.maps.kernels.state import State
from girih.solvers.maps.parameters import Parameters
from girih.util.arrays import Bools

_BACKGROUND = 0.03  # the share of the examples from which a tile is not rare
_UNIQUE = 4  # the most places that a unique tile has
_NEAR = 0.12  # of an example's side: so small a shift leaves its layout as it is
_LEAST_LIMIT = 2
_DEPTH = 2


class Copies(NamedTuple):
    """A rare tile votes for each shift that takes it to one of its places in the examples."""

    positions: NDArray[np.int32]  # [place]: their difference is a shift; -1 for a cell not free
    is_near: Bools  # [shift]; empty if the level is too large to be a copy
    cells: int
    is_rare: Bools  # [tile]
    first_unique: int
    most_votes: int  # for one shift,
    most_near: int  # and of unique tiles for all near ones


def build_copies(grid: Grid, board: Board, exemplar: Exemplar, parameters: Parameters) -> Copies:
    level, *examples = (part.coordinates for part in (grid, *exemplar.grids))
    steps = np.array([level[:, 1].max() + max(part[:, 1].max() for part in examples) + 1, 1])
    last = (level @ steps).max()
    starts = last + starts_of(np.array([(part @ steps).max() + last + 1 for part in examples]))
    positions, is_near = [np.full(grid.cells + 1, -1)], np.zeros(starts[-1], bool)
    positions[0][board.free] = level[board.free] @ steps
    for part, start in zip(examples, starts, strict=False):
        positions.append(part @ steps + start)
        reach = (_NEAR * np.minimum(part.max(axis=0), level.max(axis=0))).astype(int)
        is_near[start + (array_indices(tuple(2 * reach + 1)) - reach) @ steps] = True

    counts, scale = exemplar.counts, len(board.free) / exemplar.counts.sum()
    is_rare = (counts <= _BACKGROUND * counts.sum()) & ~_held_by_frame(board, exemplar)
    rare, first_unique = counts * is_rare, int(np.count_nonzero(counts > _UNIQUE))
    most_votes = int(parameters.most_copied * rare.sum() * scale) + _LEAST_LIMIT
    most_near = int(parameters.most_in_place * rare[first_unique:].sum() * scale) + _LEAST_LIMIT
    return Copies(
        np.concatenate(positions).astype(np.int32),
        is_near if most_votes < rare.sum() else is_near[:0],
        *(grid.cells, np.append(is_rare, False), first_unique, most_votes, most_near),
    )


def _held_by_frame(board: Board, exemplar: Exemplar) -> Bools:
    """The tiles that can stand only so far from a room's wall. They are bound to be a copy."""
    held = np.zeros(len(exemplar.counts), bool)
    for port in np.flatnonzero(exemplar.frame):
        legal, near = board.unseen[port, :-1, :-1] != ILLEGAL, np.zeros(len(held), bool)
        for _ in range(_DEPTH):
            near = ~(legal & ~near).any(axis=1)
        held |= near
    return held


@inline
def is_in_place(copies: Copies, cell: int, source: int) -> bool:
    """Whether a patch of an example would go about where the example has it."""
    shift = copies.positions[source] - copies.positions[cell]
    from_example = source > copies.cells and copies.positions[cell] >= 0
    return from_example and len(copies.is_near) > 0 and bool(copies.is_near[shift])


@routine
def vote(board: Board, copies: Copies, state: State, sign: int) -> int:
    """Enter the change's votes, or with -1 take them out. Returns the rise in the excess."""
    registers = state.registers
    before = registers.excess
    for cell in state.cluster[: registers.size if len(copies.is_near) else 0]:
        if state.tiles[cell] != state.kept[cell] and copies.positions[cell] >= 0:
            _vote(board, copies, state, cell, state.kept[cell], -sign)
            _vote(board, copies, state, cell, state.tiles[cell], sign)
    return registers.excess - before


@inline
def _vote(board: Board, copies: Copies, state: State, cell: int, tile: int, sign: int) -> None:
    if not copies.is_rare[tile]:
        return
    first, end = signed(board.place_starts[tile]), signed(board.place_starts[tile + 1])
    registers, excess, near = state.registers, 0, False
    for place in board.places[first:end]:
        shift = unsigned(copies.positions[place] - copies.positions[cell])
        excess += _rise(state.votes[shift], sign, copies.most_votes)
        state.votes[shift] += sign
        near |= copies.is_near[shift]
    if near and tile >= copies.first_unique:
        excess += _rise(registers.near, sign, copies.most_near)
        registers.near += sign
    registers.excess += excess
    registers.work += (end - first) // 16


@inline
def _rise(votes: int, more: int, most: int) -> int:
    return max(votes + more - most, 0) - max(votes - most, 0)
