"""Components of a two-way network, and what a small change does to them and to its cycles."""

from girih.solvers.jit.arrays import Indices
from girih.solvers.jit.bits import signed, unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.wfc.lns import state as graph
from girih.solvers.wfc.lns.state import (
    MOST_PARTS,
    NODES,
    PARENT,
    State,
    arcs_from,
    cell_of,
    head_of,
    is_open,
)
from girih.solvers.wfc.lns.tables import CONNECTED, Goal, GoalTables

TOO_MANY = 2**30

_BEFORE, _AFTER, _GUESS, _FIRST = range(4)  # rows of `State.forests`


@routine
def survey_components(tables: GoalTables, state: State, goal: Goal) -> int:
    """Count a goal's components, and note each node's component as its part.

    The faults are the components but the largest, which is listed after them.
    """
    (extent, seen, queue, visits), ranges = state.survey, state.faults
    stamp = graph.begin_traversal(extent)
    components = largest = tail = 0
    for root in range(graph.node_at(goal, len(state.tiles) - 1, 0)):
        if graph.state_of(goal, root) >= goal.states or seen[root] == stamp:
            continue
        if not graph.exists(tables, goal, state.tiles, root):
            continue
        first = head = tail
        seen[root], queue[unsigned(tail)] = stamp, root
        tail += 1
        while head < tail:
            node = queue[unsigned(head)]
            cell, visits[node].part = cell_of(goal, node), components
            for arc in arcs_from(tables, goal, node):  # with no branch, which would be mispredicted
                other = head_of(tables, goal, cell, arc)
                fresh = is_open(tables, state.tiles, cell, arc) & (seen[other] != stamp)
                seen[other], queue[unsigned(tail)] = stamp if fresh else seen[other], other
                tail += 1 if fresh else 0
            head += 1
        ranges[components, 0], ranges[components, 1] = first, tail
        ranges[components, PARENT], ranges[components, NODES] = components, tail - first
        if tail - first > ranges[largest, 1] - ranges[largest, 0]:
            largest = components
        components += 1
    last = max(components - 1, 0)
    for end in range(2):
        ranges[largest, end], ranges[last, end] = ranges[last, end], ranges[largest, end]
    state.registers.faults, extent.nodes = last, tail
    return components


@inline
def joined_part(state: State, node: int) -> int:
    """A surveyed node's component, or the one that this has joined since."""
    faults, part = state.faults, state.survey.visits[node].part
    while faults[part, PARENT] != part:
        faults[part, PARENT] = faults[faults[part, PARENT], PARENT]
        part = faults[part, PARENT]
    return signed(part)


@inline
def note_join(state: State, part: int, partner: int) -> None:
    """Merge two components of the survey, so that no move tries to join them again."""
    state.faults[part, PARENT] = partner
    state.faults[partner, NODES] += state.faults[part, NODES] if part != partner else 0


@routine
def change_in_components(
    tables: GoalTables, state: State, goal: Goal, effort: int
) -> tuple[int, int]:
    """At least and at most how many components or cycles the change adds.

    Each node of a changed cell, and each node next to one, starts a part. One forest joins the
    parts as they were joined before the change, another as they are after it. Then the parts
    grow through the unchanged cells, and join in both forests where they meet, until what lies
    beyond cannot matter or the effort is spent.
    """
    extent, seen, queue, visits = state.scratch
    before, after = state.forests[_BEFORE], state.forests[_AFTER]
    stamp = graph.begin_traversal(extent)
    inside = tail = state.registers.changes * goal.states
    if inside > MOST_PARTS:
        return -TOO_MANY, TOO_MANY
    nodes = 0  # added by the change, and likewise below
    for part in range(inside):
        node = graph.node_at(goal, state.changed[part // goal.states], part % goal.states)
        seen[node], queue[part] = stamp, node
        visits[node].part = before[part] = after[part] = part
        nodes += 1 if graph.exists(tables, goal, state.tiles, node) else 0
        nodes -= 1 if graph.exists(tables, goal, state.kept, node) else 0
    components, half_arcs = nodes, 0
    for part in range(inside):
        cell = cell_of(goal, queue[part])
        for arc in arcs_from(tables, goal, queue[part]):
            was = is_open(tables, state.kept, cell, arc)
            now = is_open(tables, state.tiles, cell, arc)
            other = head_of(tables, goal, cell, arc)
            if (was or now) and seen[other] != stamp:
                if tail == MOST_PARTS:
                    return -TOO_MANY, TOO_MANY
                seen[other], queue[tail] = stamp, other
                visits[other].part = before[tail] = after[tail] = tail
                tail += 1
            halves = 1 if visits[other].part < inside else 2  # an inner arc is met from both ends
            if was:
                components += _join(before, part, visits[other].part)
                half_arcs -= halves
            if now:
                components -= _join(after, part, visits[other].part)
                half_arcs += halves
    extra = 0 if goal.kind == CONNECTED else half_arcs // 2 - nodes
    parts, head = tail, inside
    while True:
        # Whatever is joined in just one forest may yet turn out to be joined far away in both.
        most = components + _joins_beyond(state, before, after, parts, head, tail)
        least = components - _joins_beyond(state, after, before, parts, head, tail)
        if most == least or head - inside >= effort:
            state.registers.work += tail
            return least + extra, most + extra
        pause = 2 * head
        while head < min(tail, pause):
            node = queue[unsigned(head)]
            cell, part = cell_of(goal, node), visits[node].part
            head += 1
            for arc in arcs_from(tables, goal, node):
                other = head_of(tables, goal, cell, arc)
                if not is_open(tables, state.tiles, cell, arc):
                    continue
                if seen[other] != stamp:
                    seen[other], queue[unsigned(tail)], visits[other].part = stamp, other, part
                    tail += 1
                elif visits[other].part != part and visits[other].part >= inside:
                    components += _join(before, part, visits[other].part)
                    components -= _join(after, part, visits[other].part)


@routine
def _joins_beyond(
    state: State, own: Indices, other: Indices, parts: int, head: int, tail: int
) -> int:
    """The joins that one forest gains if growing parts that the other has joined meet."""
    guess, first = state.forests[_GUESS], state.forests[_FIRST]
    for part in range(parts):
        guess[part], first[part] = own[part], parts
    joins = 0
    for node in state.scratch.queue[head:tail]:
        part = state.scratch.visits[node].part
        root = _root(other, part)
        if first[root] == parts:
            first[root] = part
        joins += _join(guess, first[root], part)
    return joins


@routine
def _join(forest: Indices, first: int, second: int) -> int:
    """Returns how many trees fewer there are."""
    first, second = _root(forest, first), _root(forest, second)
    forest[first] = second
    return 0 if first == second else 1


@inline
def _root(forest: Indices, part: int) -> int:
    part = unsigned(part)
    while forest[part] != part:
        forest[part] = forest[forest[part]]
        part = unsigned(forest[part])
    return part
