"""A whole level, the change that is being tried in it, and the graph that its tiles make."""

from collections.abc import MutableSequence, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from girih.solvers.jit.arrays import Indices, as_indices
from girih.solvers.jit.bits import signed, unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.jit.records import Index, records
from girih.solvers.wfc.lns.tables import HERE, NEED, REACH, THERE, Goal, GoalTables
from girih.util.arrays import Ints

MOST_PARTS = 4096
MOST_PRICE = 1024  # of the changes that open a way

# Columns of `State.faults`: the component that one has joined since the survey, and its size.
PARENT, NODES = 2, 3


class Visit:
    """What a traversal notes of a node. Each fills in the fields that it needs."""

    previous: Index  # the node that it was reached from,
    arc: Index  # and by which arc
    distance: Index
    part: Index  # its component, or the piece of one that it was reached from


class Extent:
    stamp: int  # the number of the latest traversal
    nodes: int  # how many it reached,
    skipped: int  # and how many of those are only in the survey that it has resumed
    end: int  # the node at a route's finish or, failing that, the nearest to it; or -1


class Traversal(NamedTuple):
    """The result of a breadth-first search."""

    extent: Extent
    seen: Indices  # [node]: the latest traversal that reached it
    queue: Indices  # the nodes in the order reached
    visits: MutableSequence[Visit]  # [node]


class Registers:
    changes: int  # how many are listed in `changed`,
    faults: int  # and in `faults`
    work: int  # in the search's units


class State(NamedTuple):
    registers: Registers
    goals: Sequence[Goal]
    tiles: Indices  # [cell]: the level with the change that is being tried,
    kept: Indices  # and without it
    changed: Indices  # the cells where they differ, once each
    survey: Traversal  # of the goal that was last measured in full
    faults: Indices  # [fault]: a range of the survey's queue; [component]: see `PARENT`
    scratch: Traversal
    gaps: Indices  # [cell]: steps to some route's finish, whatever the tiles
    forests: Indices  # [forest, part]: for union-find; see `components`
    links: Indices  # [link, 2]: room for lists with an entry for each arc; see `play`


def new_state(tables: GoalTables, goals: Sequence[Goal], level: Ints) -> State:
    """The state for a flat level. No goal is measured yet."""
    nodes = (len(level) + 1) << max(int(goal.shift) for goal in goals)
    tiles = np.append(level, -1)
    tiles[tiles < 0] = tables.members.shape[1] - 1
    plays = (goal for goal in goals if goal.one_way or goal.kind >= REACH)
    starts = tables.arc_starts.tolist()
    arcs = [starts[goal.first_state + goal.states] - starts[goal.first_state] for goal in plays]
    links = len(tiles) * max(arcs) + nodes + MOST_PRICE + 1 if arcs else 0
    return State(
        registers=records(Registers, 1)[0],
        goals=copy(goals),
        tiles=as_indices(tiles),
        kept=tiles.astype(np.uint32),
        changed=np.empty(len(tiles), np.uint32),
        survey=_new_traversal(nodes),
        faults=np.empty((nodes, 4), np.uint32),
        scratch=_new_traversal(nodes),
        gaps=np.full(len(tiles), len(tiles), np.uint32),
        forests=np.empty((4, MOST_PARTS), np.uint32),
        links=np.empty((links, 2), np.uint32),
    )


def _new_traversal(nodes: int) -> Traversal:
    seen, queue = np.zeros(nodes, np.uint32), np.empty(nodes + 1, np.uint32)
    return Traversal(records(Extent, 1)[0], seen, queue, records(Visit, nodes))


@inline
def begin_traversal(extent: Extent) -> int:
    """Forget which nodes were seen. Returns the stamp that marks them from now on."""
    extent.stamp, extent.nodes, extent.skipped, extent.end = extent.stamp + 1, 0, 0, -1
    return extent.stamp


@routine
def copy_traversal(source: Traversal, target: Traversal) -> None:
    first = source.extent.skipped
    stamp = target.extent.stamp if first else begin_traversal(target.extent)
    for node in target.queue[first : target.extent.nodes]:
        target.seen[node] = 0
    target.extent.nodes, target.extent.end = source.extent.nodes, source.extent.end
    for position in range(first, source.extent.nodes):
        node = source.queue[position]
        target.queue[position], target.seen[node] = node, stamp
        target.visits[node] = source.visits[node]


@inline
def cell_of(goal: Goal, node: int) -> int:
    return unsigned(node) >> unsigned(goal.shift)


@inline
def state_of(goal: Goal, node: int) -> int:
    return signed(node) & ((1 << goal.shift) - 1)


@inline
def node_at(goal: Goal, cell: int, state: int) -> int:
    return unsigned(cell) << unsigned(goal.shift) | unsigned(state)


@inline
def exists(tables: GoalTables, goal: Goal, tiles: Indices, node: int) -> bool:
    present = tables.present[unsigned(goal.first_state + state_of(goal, node))]
    return bool(tables.members[present, tiles[cell_of(goal, node)]])


@inline
def arcs_from(tables: GoalTables, goal: Goal, node: int) -> range:
    state = unsigned(goal.first_state + state_of(goal, node))
    return range(tables.arc_starts[state], tables.arc_starts[state + unsigned(1)])


@inline
def head_of(tables: GoalTables, goal: Goal, cell: int, arc: int) -> int:
    """The node that an arc leads to, whether or not the tiles allow it."""
    kind = tables.arcs[unsigned(arc)]
    return node_at(goal, tables.steps[kind.step, unsigned(cell)], kind.state)


@inline
def is_open(tables: GoalTables, tiles: Indices, cell: int, arc: int) -> bool:
    """Whether the tiles allow an arc from a cell."""
    cell, arc = unsigned(cell), unsigned(arc)
    there = tiles[tables.steps[tables.arcs[arc].step, cell]]
    needed = tiles[tables.steps[tables.arcs[arc].need_step, cell]]
    fits = tables.fits[arc, tiles[cell]] & HERE | tables.fits[arc, there] & THERE
    fits |= tables.fits[arc, needed] & NEED
    while tables.arcs[arc].more:
        arc = unsigned(tables.arcs[arc].more)
        needed = tiles[tables.steps[tables.arcs[arc].need_step, cell]]
        fits &= tables.fits[arc, needed] | HERE | THERE
    return bool(fits == HERE | THERE | NEED)
