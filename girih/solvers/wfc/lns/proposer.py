"""What the moves read and write, besides the level."""

from typing import NamedTuple

from girih.solvers.jit.bits import Words, unsigned
from girih.solvers.jit.decorators import inline
from girih.solvers.jit.random import draw_share
from girih.solvers.wfc.kernels.tables import Indices
from girih.solvers.wfc.lns.parameters import Parameters

LOCAL, ROUTES, SOFT = range(3)  # the stages of goals, in the order that they are taken up


class Sweep:
    """Where the search stands."""

    number: int
    stage: int  # the latest that has been taken up
    target: int  # the goal that it works on
    faults: int  # how many of them are still to be tried, the one in hand too
    fault: int  # the fault in hand,
    tries: int  # and how often it has been tried
    demands: int  # how many are listed
    widening: float  # added to the radius of each window
    cut_width: int  # how many more cells a cut across a route may close
    gentle: bool  # whether to change as little as can be
    windows_tried: int
    windows_kept: int


class Proposer(NamedTuple):
    parameters: Parameters
    sweep: Sweep
    random: Words
    demands: Indices  # [demand]: a cell, and the set that the window is to put there
    neighbours: Indices  # [cell, port]
    owner: Indices  # [cell]: the slot that gives it its tile,
    offset: Indices  # and its place in that slot's pattern
    start: Words  # [slot, word]: the patterns that pins and heights leave it
    sets: Words  # [set, offset, word]: the patterns that have a tile of the set there


@inline
def demand(proposer: Proposer, cell: int, tiles: int) -> None:
    count = proposer.sweep.demands
    if count < len(proposer.demands):
        proposer.demands[count, 0], proposer.demands[count, 1] = cell, tiles
        proposer.sweep.demands += 1


@inline
def may_hold(proposer: Proposer, cell: int, tiles: int) -> bool:
    """Whether pins and heights leave a cell any tile of a set."""
    slot, offset, shared = proposer.owner[cell], proposer.offset[cell], unsigned(0)
    for word in range(proposer.start.shape[1]):
        shared |= proposer.start[slot, word] & proposer.sets[tiles, offset, word]
    return bool(shared)


@inline
def chance(random: Words, odds: float) -> bool:
    return draw_share(random) < odds
