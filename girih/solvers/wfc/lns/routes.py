"""How far a level is from having, or from lacking, a route."""

from girih.solvers.jit.bits import signed, unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.wfc.lns import state as graph
from girih.solvers.wfc.lns.state import State, Traversal, arcs_from, cell_of, head_of, is_open
from girih.solvers.wfc.lns.tables import BLOCKED, Goal, GoalTables

NO_ROUTE = 2**28  # the penalty for that, to which the gap that is left is added


@routine
def route_penalty(
    tables: GoalTables, state: State, goal: Goal, traversal: Traversal, past_finish: bool
) -> int:
    """Search from a route's start. A gap is known only if `state.gaps` are to its finish."""
    extent, seen, queue, visits = traversal
    stamp = graph.begin_traversal(extent)
    start = _find_end(tables, state, goal.start, goal.start_tiles)
    finish = _find_end(tables, state, goal.finish, goal.finish_tiles)
    if start < 0 or finish < 0:
        return 0 if goal.kind == BLOCKED else 2 * NO_ROUTE
    goal.start, goal.finish = start, finish
    head = tail = 0
    for resting in range(goal.resting):
        node = graph.node_at(goal, start, resting)
        if graph.exists(tables, goal, state.tiles, node):
            seen[node], queue[tail] = stamp, node
            visits[node].previous, visits[node].distance = node, 0
            tail += 1
    while head < tail:
        node = unsigned(queue[unsigned(head)])
        cell, distance = cell_of(goal, node), visits[node].distance + 1
        head += 1
        if cell == finish and extent.end < 0 and graph.state_of(goal, node) < goal.resting:
            extent.end = node
            if not past_finish:
                break
        for arc in arcs_from(tables, goal, node):  # with no branch, which would be mispredicted
            other = head_of(tables, goal, cell, arc)
            fresh = is_open(tables, state.tiles, cell, arc) & (seen[other] != stamp)
            other = other if fresh else unsigned(len(seen) - 1)  # a node of the spare cell
            seen[other], queue[unsigned(tail)] = stamp, other
            visits[other].previous, visits[other].distance = node, distance
            tail += 1 if fresh else 0
    extent.nodes = tail
    state.registers.work += 1 + tail // 2
    if goal.kind == BLOCKED:
        return 0 if extent.end < 0 else 1
    if extent.end >= 0:
        length = signed(visits[extent.end].distance)
        return max(goal.low - length, length - goal.high, 0)
    if state.gaps[finish]:
        return 2 * NO_ROUTE
    gap = signed(state.gaps[start]) + 1
    for node in queue[:tail]:
        if state.gaps[cell_of(goal, node)] < gap and graph.state_of(goal, node) < goal.resting:
            gap, extent.end = signed(state.gaps[cell_of(goal, node)]), node
    return NO_ROUTE + gap


@inline
def _find_end(tables: GoalTables, state: State, last: int, tiles: int) -> int:
    if tables.members[tiles, state.tiles[last]]:
        return last
    for cell in range(len(state.tiles)):
        if tables.members[tiles, state.tiles[cell]]:
            return cell
    return -1
