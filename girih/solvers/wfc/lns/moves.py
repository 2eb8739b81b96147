"""The moves: what to demand of the next window, so that it is likely to help the target.

A demand puts a set of tiles in a cell. The search redraws the surroundings to suit it;
a demand for any tile just says where. Set `s ^ 1` is all that set `s` is not.
"""

from typing import NamedTuple

from girih.solvers.jit.arrays import Indices
from girih.solvers.jit.bits import Words, signed, unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.jit.random import draw_below, draw_share
from girih.solvers.wfc.kernels.local_restart import widen
from girih.solvers.wfc.lns import state as graph
from girih.solvers.wfc.lns.components import joined_part
from girih.solvers.wfc.lns.parameters import Parameters
from girih.solvers.wfc.lns.routes import NO_ROUTE
from girih.solvers.wfc.lns.state import NODES, State, arcs_from, cell_of, head_of, is_open
from girih.solvers.wfc.lns.tables import ANY_TILE, BLOCKED, NO_TILE, Goal, GoalTables

_PROBES = 16  # cells drawn at random in a look for one of some kind
JOIN, EXTEND, SHORTCUT, DETOUR = range(4)  # what a bridge is for; see `_ends_bridge`


class Sweep:
    """Where the search stands."""

    number: int
    target: int = -1  # the goal that it works on
    faults: int  # how many that has,
    fault: int  # the one in hand,
    tries: int  # and how often it has been tried
    demands: int  # how many are listed
    effort: int  # the nodes that it may take to see what they do
    part: int  # the components that they are to join
    partner: int
    tight: bool  # whether their window is to be as small as the rules allow
    loop_growth: float  # by what share a loop may now be longer than a short one, and be cut
    cut_width: int  # how many more cells a cut across a route may close
    gentle: bool  # whether to change as little as can be
    windows_tried: int
    windows_kept: int


class Proposer(NamedTuple):
    """What is needed to choose and clear a window, besides the level."""

    parameters: Parameters
    sweep: Sweep
    random: Words
    demands: Indices  # [demand]: a cell, and the set that the window is to put there
    start: Words  # [slot, word]: the patterns that pins and heights leave it
    neighbours: Indices  # [cell, port]
    owner: Indices  # [cell]: the slot that gives it its tile,
    offset: Indices  # and its place in that slot's pattern
    sets: Words  # [set, offset, word]: the patterns that have a tile of the set there
    blocks: Indices  # [pattern, offset]: its tiles
    centres: Indices  # [cell]: the slot in whose middle it lies; the spare slot for a hole
    least_radius: int  # of a ball round such a slot that holds every slot over the cell


@routine
def flip_cell(tables: GoalTables, state: State, proposer: Proposer, goal: Goal) -> None:
    """Demand that some cell of a count's region begins to count, or stops."""
    cells, counts = len(state.tiles) - 1, goal.value < goal.low
    cell = draw_below(proposer.random, cells)
    for probe in range(_PROBES + cells):
        tiles = signed(tables.counted[goal.region, cell])
        if tiles != NO_TILE and tables.members[tiles, state.tiles[cell]] != counts:
            state.registers.work += probe // _PROBES
            demand(proposer, cell, tiles if counts else tiles ^ 1)
            return
        cell = draw_below(proposer.random, cells) if probe < _PROBES else (cell + 1) % cells


@routine
def grow_patch(tables: GoalTables, state: State, proposer: Proposer, goal: Goal) -> None:
    """Demand a count's tiles in the last cells of a ray, before it meets some that it has.

    The edge that it meets may be rigid, as a room's is, so sometimes all of that is pushed out.
    """
    parameters, neighbours, random = proposer.parameters, proposer.neighbours, proposer.random
    cells, counts, ray = len(state.tiles) - 1, tables.members[goal.tiles], state.scratch.queue
    for _ in range(_PROBES):
        cell, port, steps = draw_below(random, cells), draw_below(random, neighbours.shape[1]), 0
        while cell != cells and not counts[state.tiles[cell]] and steps < cells:
            ray[steps], cell, steps = cell, signed(neighbours[cell, port]), steps + 1
            cell = cells if cell == ray[0] else cell  # it has gone round a wrapping grid
        state.registers.work += 1 + steps // _PROBES
        if steps and counts[state.tiles[cell]]:
            break
    else:
        return
    more = draw_below(random, 1 + parameters.most_growth - parameters.least_growth)
    depth = min(parameters.least_growth + more, steps)
    for added in ray[steps - depth : steps]:
        demand(proposer, added, goal.tiles)
    for side in range(neighbours.shape[1] if draw_share(random) < parameters.edge_odds else 0):
        along, ahead, gap = cell, signed(ray[steps - depth]), 0
        for _ in range(0 if side // 2 == port // 2 else parameters.longest_edge):
            along, ahead = signed(neighbours[along, side]), signed(neighbours[ahead, side])
            gap = 0 if counts[state.tiles[along]] else gap + 1
            if cells in (along, ahead) or gap > parameters.edge_gap:
                break
            demand(proposer, along, ANY_TILE)
            if not gap:
                demand(proposer, ahead, goal.tiles)


@routine
def propose_for_part(tables: GoalTables, state: State, proposer: Proposer, goal: Goal) -> None:
    """Join a stray component to another or, if it resists, erase it."""
    parameters, sweep, random = proposer.parameters, proposer.sweep, proposer.random
    if not state.registers.faults:  # the survey found no node at all
        demand(proposer, draw_below(random, len(state.tiles) - 1), goal.tiles)
        return
    nodes = state.survey.queue[state.faults[sweep.fault, 0] : state.faults[sweep.fault, 1]]
    node = signed(nodes[draw_below(random, len(nodes))])
    sweep.part = sweep.partner = joined_part(state, node)
    sweep.effort = parameters.effort_per_node * state.faults[sweep.part, NODES]
    resists = sweep.tries + goal.stalls >= parameters.tries_before_erasing
    small = len(nodes) >> min(goal.stalls, 32) <= parameters.erased_nodes
    if resists and small and draw_share(random) < parameters.erase_odds:
        _erase(proposer, goal, nodes)
    else:
        bridge(tables, state, proposer, goal, node, JOIN)
        if state.scratch.extent.end >= 0:
            sweep.partner = joined_part(state, state.scratch.extent.end)


@routine
def propose_for_route(tables: GoalTables, state: State, proposer: Proposer, goal: Goal) -> None:
    """Extend a route that falls short, shorten one that is too long, and cut any other."""
    parameters, sweep, random = proposer.parameters, proposer.sweep, proposer.random
    extent, _, queue, visits = state.survey
    node, length, missing = extent.end, visits[extent.end].distance, goal.penalty >= NO_ROUTE
    for _ in range(draw_below(random, 1 + (sweep.tries + 2 * goal.stalls if missing else length))):
        node = signed(visits[node].previous)
    reached = signed(queue[draw_below(random, extent.nodes)])
    wanted, cramped = goal.kind != BLOCKED, sweep.tries >= parameters.tries_before_detours
    if wanted and goal.finish_is_free and draw_share(random) < parameters.move_finish_odds:
        move_finish(proposer, goal, reached)
    elif missing or (wanted and length > goal.high):
        bridge(tables, state, proposer, goal, node, EXTEND if missing else SHORTCUT)
    elif wanted and cramped and draw_share(random) < parameters.detour_odds:
        bridge(tables, state, proposer, goal, reached, DETOUR)
    else:
        _cut(tables, state, proposer, goal, node)
        most = min(sweep.cut_width, goal.penalty) if wanted else sweep.cut_width
        _widen_cut(state, proposer, goal, node, draw_below(random, 1 + most))


@routine
def measure_gaps(state: State, proposer: Proposer, goal: Goal) -> None:
    """Fill `state.gaps` with the grid steps to a route's finish, round cells that it cannot use.

    A jump may pass where no steps do, so cells that they do not reach count as far off.
    """
    extent, seen, ball, _ = state.scratch
    stamp, cells = graph.begin_traversal(extent), len(state.gaps) - 1
    for cell in range(cells):
        state.gaps[cell] = cells
        if not may_hold(proposer, cell, goal.tiles):
            seen[cell] = stamp
    ball[0], seen[goal.finish], seen[cells] = goal.finish, stamp, stamp
    first, end, steps = 0, 1, 0
    while first < end:
        for cell in ball[first:end]:
            state.gaps[cell] = steps
        first, end = end, widen(proposer.neighbours, ball, seen, stamp, first, end)
        steps += 1


@inline
def _erase(proposer: Proposer, goal: Goal, nodes: Indices) -> None:
    for node in nodes:
        demand(proposer, cell_of(goal, node), goal.tiles ^ 1)


@inline
def move_finish(proposer: Proposer, goal: Goal, node: int) -> None:
    demand(proposer, goal.finish, goal.finish_tiles ^ 1)
    demand(proposer, cell_of(goal, node), goal.finish_tiles)


@inline
def _cut(tables: GoalTables, state: State, proposer: Proposer, goal: Goal, node: int) -> None:
    """Close a way out of a node."""
    arc = open_arc(tables, state, proposer.random, goal, node)
    demand(proposer, cell_of(goal, node), (goal.tiles if arc < 0 else tables.arcs[arc].here) ^ 1)


@inline
def _widen_cut(state: State, proposer: Proposer, goal: Goal, node: int, more: int) -> None:
    """Close some nodes that are as far from the start and were reached about as soon.

    Together they make a wall across the route, where one cell would only be walked round.
    """
    (extent, _, queue, visits), position = state.survey, 0
    while more and queue[position] != node:
        position += 1
    first = max(position - more // 2, 0)
    for other in queue[first : min(first + more + 1, extent.nodes) if more else 0]:
        if visits[other].distance == visits[node].distance and other != node:
            demand(proposer, cell_of(goal, other), goal.tiles ^ 1)


@routine
def bridge(
    tables: GoalTables, state: State, proposer: Proposer, goal: Goal, origin: int, purpose: int
) -> None:
    """Demand a shortest chain of arcs, whatever the tiles, to a node that serves the purpose."""
    extent, seen, queue, visits = state.scratch
    stamp = graph.begin_traversal(extent)
    seen[origin], queue[0], visits[origin].distance = stamp, origin, 0
    head, tail, turn = 0, 1, draw_below(proposer.random, 2**16)  # so that ties fall every way
    is_wary = purpose == EXTEND and draw_share(proposer.random) < proposer.parameters.wary_odds
    while head < tail and extent.end < 0:
        node, head = queue[head], head + 1
        if is_wary and head > 1 and _is_hemmed_in(proposer, goal, cell_of(goal, node)):
            continue
        cell, arcs = cell_of(goal, node), arcs_from(tables, goal, node)
        for index in range(len(arcs)):
            arc = signed(arcs.start) + (index + turn) % len(arcs)
            other = head_of(tables, goal, cell, arc)
            if seen[other] != stamp and _may_open(tables, proposer, cell, arc):
                seen[other], queue[tail], tail, visit = stamp, other, tail + 1, visits[other]
                visit.previous, visit.arc, visit.distance = node, arc, visits[node].distance + 1
                if _ends_bridge(state, proposer, goal, origin, other, purpose):
                    extent.end = other
                    break
    state.registers.work += tail
    node = origin if extent.end < 0 else extent.end
    while visits[node].distance:
        arc, previous = visits[node].arc, signed(visits[node].previous)
        cell = cell_of(goal, previous)
        if proposer.sweep.demands or not is_open(tables, state.tiles, cell, arc):
            demand_arc(tables, proposer, cell, arc)
        node = previous
    if not proposer.sweep.demands:
        demand(proposer, cell_of(goal, origin), ANY_TILE)


@inline
def _is_hemmed_in(proposer: Proposer, goal: Goal, cell: int) -> bool:
    """Whether a neighbour must stay closed. Few rules let a way run right along such a wall."""
    for other in proposer.neighbours[cell]:
        if other < len(proposer.neighbours) and not may_hold(proposer, other, goal.tiles):
            return True
    return False


@inline
def _ends_bridge(
    state: State, proposer: Proposer, goal: Goal, origin: int, node: int, purpose: int
) -> bool:
    (extent, seen, _, surveyed), visit = state.survey, state.scratch.visits[node]
    known = bool(seen[node] == extent.stamp)
    if purpose == JOIN:
        if known and joined_part(state, node) == joined_part(state, origin):
            visit.distance = 0  # the bridge begins where it leaves its own component
        return known and visit.distance > 0
    if purpose == SHORTCUT:
        return known and surveyed[node].distance > surveyed[origin].distance + visit.distance
    if known or graph.state_of(goal, node) >= goal.resting:
        return False
    if purpose == DETOUR:
        return visit.distance > 1
    less = proposer.parameters.stride_per_try
    stride = max(proposer.parameters.stride - less * proposer.sweep.tries, less)
    return bool(state.gaps[cell_of(goal, node)] <= max(goal.penalty - NO_ROUTE - stride, 0))


@routine
def open_arc(tables: GoalTables, state: State, random: Words, goal: Goal, node: int) -> int:
    """One of the arcs from a node that the tiles allow, at random; or -1."""
    chosen, options = -1, 0
    for arc in arcs_from(tables, goal, node):
        if is_open(tables, state.tiles, cell_of(goal, node), arc):
            options += 1
            chosen = chosen if draw_below(random, options) else signed(arc)
    return chosen


@inline
def _may_open(tables: GoalTables, proposer: Proposer, cell: int, arc: int) -> bool:
    kind, spare = tables.arcs[arc], tables.steps.shape[1] - 1
    there, needed = tables.steps[kind.step, cell], tables.steps[kind.need_step, cell]
    if there == spare or (needed != spare and not may_hold(proposer, needed, kind.need)):
        return False
    return may_hold(proposer, cell, kind.here) and may_hold(proposer, there, kind.there)


@inline
def may_hold(proposer: Proposer, cell: int, tiles: int) -> bool:
    """Whether pins and heights leave a cell any tile of a set."""
    slot, offset = proposer.owner[cell], proposer.offset[cell]
    for word in range(proposer.start.shape[1]):
        if proposer.start[slot, word] & proposer.sets[tiles, offset, word]:
            return True
    return False


@routine
def demand_arc(tables: GoalTables, proposer: Proposer, cell: int, arc: int) -> None:
    kind, cell = tables.arcs[arc], unsigned(cell)
    demand(proposer, cell, kind.here)
    demand(proposer, tables.steps[kind.step, cell], kind.there)
    demand(proposer, tables.steps[kind.need_step, cell], kind.need)
    while kind.more:
        kind = tables.arcs[kind.more]
        demand(proposer, tables.steps[kind.need_step, cell], kind.need)


@inline
def demand(proposer: Proposer, cell: int, tiles: int) -> None:
    count = proposer.sweep.demands
    if count < len(proposer.demands) and proposer.centres[cell] != len(proposer.start):
        proposer.demands[count, 0], proposer.demands[count, 1] = cell, tiles
        proposer.sweep.demands += 1
