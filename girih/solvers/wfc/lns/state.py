"""The state of mending: a whole level, the change that is being tried, and scratch space."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.solvers.jit.bits import signed, unsigned
from girih.solvers.jit.decorators import inline
from girih.solvers.wfc.kernels.propagators import Propagators
from girih.solvers.wfc.kernels.tables import Indices
from girih.solvers.wfc.kernels.wave import Wave
from girih.solvers.wfc.lns.tables import HERE, NEED, THERE, Plan
from girih.util.arrays import Ints

REGISTERS = np.dtype(
    [
        (name, np.int64)
        for name in (
            "target",  # the goal that this sweep works on
            "faults",  # how many are listed in `faults`,
            "fault",  # the one in hand,
            "tries",  # and how often it has been tried
            "surveyed",  # the goal whose faults those are
            "routes_watched",  # routes cost a search for each try, so they wait for the rest
            "bank",  # the bank that describes the target in the level as it is
            "end",  # the node of a route's goal or, failing that, the one nearest to it; or -1
            "reached",  # how many nodes that search reached
            "trial_end",
            "trial_reached",
            "stamp",  # the number of the latest search
            "demands",  # how many there are in `demands`
            "changes",  # and in `changed`
            "slack",  # a ball's radius beyond the least, in sixteenths
            "cut_width",  # how many more cells a cut across a route may close
            "gentle",  # whether to change as little as can be
            "sweeps",
            "attempts",
            "mends",
        )
    ]
)
SPARE_BANK = 2  # banks 0 and 1 take turns to describe the target
MOST_DEMANDS = 96
MOST_PARTS = 4096


class Bench(NamedTuple):
    registers: NDArray[Any]  # one record of REGISTERS
    goals: NDArray[Any]  # a copy of the plan's
    tiles: Indices  # [cell]: the level with the change that is being tried
    kept: Indices  # and without it
    changed: Indices  # the cells where they differ
    demands: Indices  # [demand]: a cell, and the set that the change is to put there
    faults: Indices  # [fault]: a range of the target's queue
    stamps: Indices  # [bank]: the number of its search
    seen: Indices  # [bank, node]: the latest search that reached it
    queue: Indices  # [bank, position]: nodes in the order reached
    previous: Indices  # [bank, node]: the node that it was reached from
    marks: Indices  # [bank, node]: its distance, component or part, or the move that led to it
    gaps: Indices  # [cell]: grid steps to the goal of the target
    parts: Indices  # [forest, part]: union-find forests; see `components`


def new_bench(plan: Plan, level: Ints) -> Bench:
    nodes = (len(level) + 1) << int(plan.goals["shift"].max())
    tiles = np.append(level, -1) % plan.members.shape[1]
    return Bench(
        registers=np.zeros(1, REGISTERS),
        goals=plan.goals.copy(),
        tiles=tiles.astype(np.uint32),
        kept=tiles.astype(np.uint32),
        changed=np.empty(len(level) + 1, np.uint32),
        demands=np.empty((MOST_DEMANDS, 2), np.uint32),
        faults=np.empty((nodes, 2), np.uint32),
        stamps=np.zeros(3, np.uint32),
        seen=np.zeros((3, nodes), np.uint32),
        queue=np.empty((3, nodes + 1), np.uint32),
        previous=np.empty((3, nodes), np.uint32),
        marks=np.empty((3, nodes), np.uint32),
        gaps=np.empty(len(level) + 1, np.uint32),
        parts=np.empty((4, MOST_PARTS), np.uint32),
    )


@inline
def new_search(bench: Bench, bank: int) -> int:
    """Forget which nodes a bank has seen. Returns the stamp that marks them from now on."""
    registers = bench.registers[0]
    registers.stamp += 1
    bench.stamps[bank] = registers.stamp
    return signed(registers.stamp)


@inline
def was_reached(bench: Bench, bank: int, node: int) -> bool:
    return bool(bench.seen[bank, node] == bench.stamps[bank])


@inline
def cell_of(goal: Any, node: int) -> int:
    return unsigned(node) >> unsigned(goal.shift)


@inline
def node_at(goal: Any, cell: int, state: int) -> int:
    return unsigned(cell) << unsigned(goal.shift) | unsigned(state)


@inline
def state_of(goal: Any, node: int) -> int:
    """A node's state, as numbered in the plan."""
    return unsigned(goal.first_state + (signed(node) & ((1 << goal.shift) - 1)))


@inline
def exists(plan: Plan, goal: Any, tiles: Indices, node: int) -> bool:
    return bool(plan.members[plan.present[state_of(goal, node)], tiles[cell_of(goal, node)]])


@inline
def moves_from(plan: Plan, goal: Any, node: int) -> range:
    state = state_of(goal, node)
    return range(plan.move_starts[state], plan.move_starts[state + unsigned(1)])


@inline
def head_of(plan: Plan, goal: Any, cell: int, move: int) -> int:
    """The node that a move leads to, whether or not the tiles allow it."""
    return node_at(goal, plan.steps[plan.moves[move].step, cell], plan.moves[move].target)


@inline
def is_open(plan: Plan, tiles: Indices, cell: int, move: int) -> bool:
    """Whether the tiles allow a move from a cell."""
    there, needed = (
        plan.steps[plan.moves[move].step, cell],
        plan.steps[plan.moves[move].need_step, cell],
    )
    fits = plan.fits[move, tiles[cell]] & HERE | plan.fits[move, tiles[there]] & THERE
    return bool(fits | plan.fits[move, tiles[needed]] & NEED == HERE | THERE | NEED)


@inline
def may_hold(plan: Plan, propagators: Propagators, wave: Wave, cell: int, tiles: int) -> bool:
    """Whether pins and heights leave a cell any tile of a set."""
    words = wave.start.shape[1]
    first = (tiles * propagators.area + propagators.cells.offset[cell]) * words
    shared = unsigned(0)
    for word in range(words):
        shared |= wave.start[propagators.cells.owner[cell], word] & plan.sets[first + word]
    return bool(shared)
