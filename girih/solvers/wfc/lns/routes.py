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
    head, tail = 0, begin_at_start(tables, state, goal, traversal)
    if tail < 0:
        return 0 if goal.kind == BLOCKED else 2 * NO_ROUTE
    if goal.unchanged:
        head, tail = _resume(state.survey, traversal, goal.unchanged)
    stamp, finish, resumed = extent.stamp, goal.finish, head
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
    state.registers.work += 1 + (tail - resumed) // 2
    if goal.kind == BLOCKED:
        return 0 if extent.end < 0 else 1
    if extent.end >= 0:
        length = signed(visits[extent.end].distance)
        return max(goal.low - length, length - goal.high, 0)
    return missing_penalty(state, goal, traversal)


@routine
def unchanged_steps(tables: GoalTables, state: State, goal: Goal) -> int:
    """How far from the start the survey is still right, up to its end, after the change."""
    survey = state.survey
    steps = 0 if survey.extent.end < 0 else signed(survey.visits[survey.extent.end].distance)
    for cell in state.changed[: state.registers.changes]:
        for lane in range(goal.states):
            node = graph.node_at(goal, cell, lane)
            if survey.seen[node] == survey.extent.stamp:
                steps = min(steps, signed(survey.visits[node].distance))
            for arc in arcs_from(tables, goal, node):
                other = head_of(tables, goal, cell, arc)
                if survey.seen[other] == survey.extent.stamp and is_open(
                    tables, state.tiles, cell, arc
                ):
                    steps = min(steps, signed(survey.visits[other].distance) + 1)
    return max(steps - 1, 0)


@inline
def _resume(survey: Traversal, traversal: Traversal, steps: int) -> tuple[int, int]:
    """Queue the survey's nodes that lie so many steps out. Returns the head and the tail.

    Arcs are two-way, so of all nearer nodes only those one step nearer can be met again.
    """
    first = head = tail = survey.extent.nodes
    while first and survey.visits[survey.queue[first - 1]].distance >= steps - 1:
        first -= 1
        node = survey.queue[first]
        distance = survey.visits[node].distance
        head, tail = first if distance >= steps else head, first if distance > steps else tail
        if distance <= steps:
            traversal.queue[first], traversal.seen[node] = node, traversal.extent.stamp
            traversal.visits[node] = survey.visits[node]
    traversal.extent.skipped = first
    return head, tail


@routine
def begin_at_start(tables: GoalTables, state: State, goal: Goal, traversal: Traversal) -> int:
    """Find the ends, and queue the start's nodes. Returns how many; -1 if an end is missing."""
    extent, seen, queue, visits = traversal
    stamp, tail = graph.begin_traversal(extent), 0
    start = _find_end(tables, state, goal.start, goal.start_tiles, goal.start_is_free)
    finish = _find_end(tables, state, goal.finish, goal.finish_tiles, goal.finish_is_free)
    if start < 0 or finish < 0:
        return -1
    goal.start, goal.finish = start, finish
    for starting in range(goal.starting):
        node = graph.node_at(goal, start, starting)
        if graph.exists(tables, goal, state.tiles, node):
            seen[node], queue[tail] = stamp, node
            visits[node].previous, visits[node].distance, visits[node].part = node, 0, 0
            tail += 1
    return tail


@routine
def missing_penalty(state: State, goal: Goal, traversal: Traversal) -> int:
    """For a search that has not reached the finish. Its nearest node becomes the end."""
    if state.gaps[goal.finish]:
        return 2 * NO_ROUTE
    gap, extent = signed(state.gaps[goal.start]) + 1, traversal.extent
    for node in traversal.queue[extent.skipped : extent.nodes]:
        if state.gaps[cell_of(goal, node)] < gap and graph.state_of(goal, node) < goal.resting:
            gap, extent.end = signed(state.gaps[cell_of(goal, node)]), node
    return NO_ROUTE + gap


@inline
def _find_end(tables: GoalTables, state: State, last: int, tiles: int, is_free: bool) -> int:
    if tables.members[tiles, state.tiles[last]]:
        return last
    for cell in range(len(state.tiles) if is_free else 0):
        if tables.members[tiles, state.tiles[cell]]:
            return cell
    return -1
