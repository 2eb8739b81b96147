"""The level that is being annealed, and the change that is being tried in it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.solvers.jit.arrays import Indices, as_indices
from girih.solvers.jit.bits import Words
from girih.solvers.jit.decorators import inline
from girih.solvers.jit.random import draw_share, generator
from girih.solvers.jit.records import records
from girih.solvers.maps.board import Board
from girih.solvers.maps.parameters import Parameters
from girih.util.arrays import Bools, Ints


class Registers:
    # Of the round
    temperature: float
    hardness: float = 1.0  # the factor on the cost of a fault
    span: int  # the longest side of a patch in a layout round; else 0
    is_lax: bool
    most_size: int  # of a cluster
    at_fault: float  # the odds that a move is aimed at one

    # Of the move
    stamp: int  # its number
    band: int  # the first entry of `Board.free` at which it may begin
    size: int  # cells in `cluster`,
    queued: int  # and in `queue`
    touched: int  # bins in `touched`
    windows: int  # corners in `windows`

    # Of the level
    conflicts: int  # illegal pairs
    listed: int  # cells in `conflicted`
    near: int  # see `Copies`,
    excess: int  # and the votes over its limits
    in_place: int  # cells that layout moves have put about where an example has them
    target: int  # the goal whose faults are aimed at,
    tries_left: int  # and for how many more moves
    work: int
    accepted: int


class State(NamedTuple):
    parameters: Parameters
    registers: Registers
    random: Words
    kept: Indices  # [place]: its tile
    tiles: Indices  # [cell]: the same with the change that is being tried
    latest: Indices  # [tile]: the cell where it was last put
    cluster: Indices  # the cells that the move has set,
    queue: Indices  # and the same as often as it has
    stamps: Indices  # [cell]: the latest move that set it,
    sources: Indices  # and the place that it was copied from
    candidates: Words  # the tiles that a cell is to choose from
    conflicted: Indices  # cells that are, or were, in an illegal pair
    is_listed: Bools  # [cell]: whether it is among them
    is_on_route: Bools  # [cell]: whether a change there may break a route
    votes: NDArray[np.int32]  # [shift]


def new_state(
    board: Board, examples: Ints, shifts: int, parameters: Parameters, seed: int
) -> State:
    """A level in which every cell is still outside."""
    cells, tiles = len(board.kinds) + 1, len(board.indices)
    level = np.full(cells, tiles - 1, np.uint32)
    return State(
        parameters=parameters,
        registers=records(Registers, [{}])[0],
        random=generator(seed),
        kept=as_indices(np.concatenate([level, examples])),
        tiles=level,
        latest=np.zeros(tiles, np.uint32),
        cluster=np.empty(cells, np.uint32),
        queue=np.empty(2 * cells, np.uint32),
        stamps=np.zeros(cells, np.uint32),
        sources=np.empty(cells, np.uint32),
        candidates=np.empty(board.domains.shape[1], np.uint64),
        conflicted=np.empty(cells, np.uint32),
        is_listed=np.zeros(cells, bool),
        is_on_route=np.zeros(cells, bool),
        votes=np.zeros(shifts, np.int32),
    )


@inline
def is_set(state: State, cell: int) -> bool:
    """Whether the move has set a cell."""
    return bool(state.stamps[cell] == state.registers.stamp)


@inline
def chance(state: State, odds: float) -> bool:
    return draw_share(state.random) < odds
