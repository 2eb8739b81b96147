"""The one directed graph on which routes run: walking, exits, bridges and jumps alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from girih.errors import InputError, unknown
from girih.models.tiles.palette import Palette
from girih.models.topology.grid import Grid
from girih.util import limits
from girih.util.arrays import Bools, Ints


class Need(NamedTuple):
    """A condition on a third cell. Where there is no such cell, it is met."""

    cells: Ints  # for each cell that a move starts from, the cell looked at, or -1
    tiles: Bools


class Move(NamedTuple):
    """One kind of step: an arc from `(cell, source)` to `(to[cell], target)` at every cell."""

    source: int
    target: int
    to: Ints  # for each cell; -1 where the move cannot be made
    here: Bools  # the tiles that it may start on
    there: Bools  # and end on; both imply that the nodes exist
    need: Need | None = None


@dataclass(frozen=True, eq=False)
class Network:
    """A node is a cell in a state, such as a lane of a bridge or a point in a jump.

    Its number is `cell * states + state`.
    """

    grid: Grid
    present: Bools  # [state, tile]: a node exists if its cell holds such a tile
    moves: Sequence[Move]
    resting: int  # routes start and end in the first so many states
    two_way: bool  # move 2k + 1 is move 2k walked backward

    @property
    def states(self) -> int:
        return len(self.present)

    def nodes(self, level: Ints) -> Bools:
        """Which nodes exist in a level."""
        return np.pad(self.present.T, ((0, 1), (0, 0))).take(level, axis=0).ravel()

    def arcs(self, level: Ints) -> tuple[Ints, Ints]:
        """The tails and heads of the arcs that hold in a level; one way round if `two_way`."""
        tails: list[Ints] = [np.zeros(0, np.int32)]
        heads = tails.copy()
        for move in self.moves[:: 2 if self.two_way else 1]:
            holds = (move.to >= 0) & move.here.take(level) & move.there.take(level.take(move.to))
            if move.need is not None:
                holds &= (move.need.cells < 0) | move.need.tiles.take(level.take(move.need.cells))
            cells = np.flatnonzero(holds).astype(np.int32)
            tails.append(cells * self.states + move.source)
            heads.append(move.to.take(cells) * self.states + move.target)
        return np.concatenate(tails), np.concatenate(heads)


def walking(grid: Grid, palette: Palette, walkable: Bools) -> Network:
    """Steps between neighbours that both have an exit on the shared side. A state is a lane."""
    lanes = [tile.exits if tile.exits is not None else (grid.sides,) for tile in palette]
    most = max([1, *(len(lanes[tile]) for tile in np.flatnonzero(walkable))])
    present = np.zeros((most, len(palette)), bool)
    opens = np.zeros((most, len(grid.sides), len(palette)), bool)
    for tile in np.flatnonzero(walkable):
        present[: max(len(lanes[tile]), 1), tile] = True
        for lane, sides in enumerate(lanes[tile]):
            for side in sides:
                if side not in grid.sides:
                    raise unknown("exit", side, grid.sides)
                opens[lane, np.equal(grid.sides, side), tile] = True
    moves = []
    for port in range(0, len(grid.sides), 2):
        forward, backward = np.ascontiguousarray(grid.neighbours[:, port : port + 2].T)
        for source, target in np.ndindex(most, most):
            here, there = opens[source, port], opens[target, port + 1]
            if here.any() and there.any():
                moves.append(Move(source, target, forward, here, there))
                moves.append(Move(target, source, backward, there, here))
    return Network(grid, present, moves, resting=most, two_way=True)


def platforming(
    grid: Grid, free: Bools, solid: Bools, jumps: Sequence[Sequence[Sequence[int]]]
) -> Network:
    """A platformer's steps. State 0 is standing or falling; the others are points in jumps."""
    if grid.kind != "square":
        raise InputError(f"moves need a flat side view of squares, not a {grid.kind} grid")
    reach = max((abs(step) for jump in jumps for offset in jump for step in offset), default=0)
    limits.CELLS.check(reach, "a jump")
    below = grid.shifted((0, 1))
    standing, falling = Need(below, solid), Need(below, ~solid)
    shifted: dict[tuple[int, int, bool], Ints] = {}
    moves: dict[tuple[int, int, int, int, bool], Move] = {}

    def add(source: int, target: int, dx: int, dy: int, need: Need | None) -> None:
        on_floor = need is standing
        if (dx, dy, on_floor) not in shifted:
            to = grid.shifted((dx, dy))
            shifted[dx, dy, on_floor] = np.where(below >= 0, to, -1) if on_floor else to
        move = Move(source, target, shifted[dx, dy, on_floor], free, free, need)
        moves[source, target, dx, dy, on_floor] = move

    for dx in (-1, 1):
        add(0, 0, dx, 0, standing)
    for dx in (0, -1, 1):
        add(0, 0, dx, 1, falling)
    states: dict[tuple[tuple[int, int], ...], int] = {(): 0}  # jumps that begin alike share them
    for jump in jumps:
        if not all(len(offset) == 2 for offset in jump):
            raise InputError(f"a jump is a list of [dx, dy] offsets, not {jump}")
        for facing in (1, -1):
            arc = tuple((facing * dx, dy) for dx, dy in jump)
            for done, (x, y) in enumerate(arc):
                source = states[arc[:done]]
                last_x, last_y = arc[done - 1] if done else (0, 0)
                step = (x - last_x, y - last_y, None if done else standing)
                add(source, 0, *step)
                if done + 1 < len(arc):
                    add(source, states.setdefault(arc[: done + 1], len(states)), *step)
    present = np.tile(free, (len(states), 1))
    return Network(grid, present, list(moves.values()), resting=1, two_way=False)
