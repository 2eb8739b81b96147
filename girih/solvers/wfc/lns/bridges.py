"""The moves that open a chain of arcs, whatever tiles are in the way."""

from girih.solvers.jit.bits import signed
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.jit.random import draw_below
from girih.solvers.wfc.kernels.local_restart import widen
from girih.solvers.wfc.lns.proposer import Proposer, demand, may_hold
from girih.solvers.wfc.lns.routes import NO_ROUTE
from girih.solvers.wfc.lns.state import (
    State,
    arcs_from,
    begin_traversal,
    cell_of,
    head_of,
    is_open,
    state_of,
)
from girih.solvers.wfc.lns.tables import ANY_TILE, Goal, GoalTables

# What a bridge is for, and so where it may end.
JOIN = 0  # in another component
EXTEND = 1  # nearer to the finish than the route gets
SHORTCUT = 2  # on a node that the start takes longer to reach
DETOUR = 3  # where the start does not reach


@routine
def bridge(
    tables: GoalTables, state: State, proposer: Proposer, goal: Goal, origin: int, purpose: int
) -> None:
    """Demand a shortest chain of arcs from a node to one that serves the purpose."""
    (extent, seen, queue, visits), survey = state.scratch, state.survey
    stamp, stride = begin_traversal(extent), proposer.parameters.stride - 2 * proposer.sweep.tries
    nearer = max(goal.penalty - NO_ROUTE - max(stride, 2), 0)
    seen[origin], queue[0], visits[origin].distance = stamp, origin, 0
    head, tail, turn = 0, 1, draw_below(proposer.random, 2**16)  # so that ties fall every way
    while head < tail and extent.end < 0:
        node = queue[head]
        cell, arcs = cell_of(goal, node), arcs_from(tables, goal, node)
        head += 1
        for index in range(len(arcs)):
            arc = signed(arcs.start) + (index + turn) % len(arcs)
            other = head_of(tables, goal, cell, arc)
            if seen[other] == stamp or not _may_open(tables, proposer, cell, arc):
                continue
            seen[other], queue[tail], tail = stamp, other, tail + 1
            visit, steps = visits[other], visits[node].distance + 1
            visit.previous, visit.arc, visit.distance = node, arc, steps
            known, here, there = (
                survey.seen[other] == survey.extent.stamp,
                survey.visits[origin],
                survey.visits[other],
            )
            if purpose == JOIN:
                found = known and there.part != here.part
                if known and not found:  # the bridge begins where it leaves its component
                    visit.distance = 0
            elif purpose == SHORTCUT:
                found = known and there.distance > here.distance + steps
            else:
                found = not known and state_of(goal, other) < goal.resting
                found &= (
                    steps > 1 if purpose == DETOUR else state.gaps[cell_of(goal, other)] <= nearer
                )
            if found:
                extent.end = other
                break
    state.registers.work += tail
    node = origin if extent.end < 0 else extent.end
    while visits[node].distance:
        visit = visits[node]
        kind, cell = tables.arcs[visit.arc], cell_of(goal, visit.previous)
        needed = proposer.sweep.demands or not is_open(tables, state.tiles, cell, visit.arc)
        if needed and visit.distance <= proposer.parameters.longest_bridge:
            demand(proposer, cell, kind.here)
            demand(proposer, cell_of(goal, node), kind.there)
            demand(proposer, tables.steps[kind.need_step, cell], kind.need)
        node = signed(visit.previous)
    if not proposer.sweep.demands:
        demand(proposer, cell_of(goal, origin), ANY_TILE)


@routine
def measure_gaps(state: State, proposer: Proposer, goal: Goal) -> None:
    """Fill `state.gaps` with the grid steps to a route's finish, round cells that it cannot use.

    A jump may pass where no steps do, so cells that they do not reach count as far off.
    """
    extent, seen, ball, _ = state.scratch
    stamp, cells = begin_traversal(extent), len(state.gaps) - 1
    for cell in range(cells):
        state.gaps[cell] = cells
        if not may_hold(proposer, cell, goal.tiles):
            seen[cell] = stamp
    ball[0] = goal.finish
    seen[goal.finish] = seen[cells] = stamp
    first, end, steps = 0, 1, 0
    while first < end:
        for cell in ball[first:end]:
            state.gaps[cell] = steps
        first, end, steps = (
            end,
            widen(proposer.neighbours, ball, seen, stamp, first, end),
            steps + 1,
        )


@inline
def _may_open(tables: GoalTables, proposer: Proposer, cell: int, arc: int) -> bool:
    kind, spare = tables.arcs[arc], tables.steps.shape[1] - 1
    there, needed = tables.steps[kind.step, cell], tables.steps[kind.need_step, cell]
    return (
        there != spare
        and may_hold(proposer, cell, kind.here)
        and may_hold(proposer, there, kind.there)
        and (needed == spare or may_hold(proposer, needed, kind.need))
    )
