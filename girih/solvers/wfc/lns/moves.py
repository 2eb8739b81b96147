"""The moves: what to demand of the next window, so that it is likely to help the target.

A demand puts a set of tiles in a cell. The search redraws the surroundings to suit it;
a demand for any tile just says where.
"""

from girih.solvers.jit.bits import signed
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.jit.random import draw_below
from girih.solvers.wfc.lns.bridges import DETOUR, EXTEND, JOIN, SHORTCUT, bridge
from girih.solvers.wfc.lns.proposer import SOFT, Proposer, chance, demand
from girih.solvers.wfc.lns.routes import NO_ROUTE
from girih.solvers.wfc.lns.state import State, arcs_from, cell_of, head_of, is_open
from girih.solvers.wfc.lns.tables import (
    ACYCLIC,
    ANY_TILE,
    BLOCKED,
    COUNT,
    NO_TILE,
    Goal,
    GoalTables,
)

_PROBES = 16  # cells drawn at random before the rest are scanned


@routine
def propose_for_count(tables: GoalTables, state: State, proposer: Proposer, goal: Goal) -> None:
    counts = goal.value < goal.low
    if goal.stage == SOFT or chance(proposer.random, proposer.parameters.spread_odds):
        _spread_patch(tables, state, proposer, goal, counts)
    if not proposer.sweep.demands:
        _flip_cell(tables, state, proposer, goal, counts)


@routine
def propose_for_part(tables: GoalTables, state: State, proposer: Proposer, goal: Goal) -> None:
    """For a component that is cut off, or a cycle."""
    parameters, sweep, random = proposer.parameters, proposer.sweep, proposer.random
    if not state.registers.faults:  # the survey found no node at all
        demand(proposer, draw_below(random, len(state.tiles) - 1), goal.tiles)
        return
    nodes = state.survey.queue[state.faults[sweep.fault, 0] : state.faults[sweep.fault, 1]]
    node = signed(nodes[draw_below(random, len(nodes))])
    if goal.kind == ACYCLIC:
        _cut(tables, state, proposer, goal, _wander(tables, state, proposer, goal, node))
    elif goal.stalls >= parameters.stalls_before_redrawing and chance(
        random, parameters.redraw_odds
    ):
        demand(proposer, cell_of(goal, node), ANY_TILE)
    elif (
        sweep.tries + goal.stalls >= parameters.tries_before_erasing
        and len(nodes) <= parameters.erased_nodes << min(goal.stalls, 20)
        and chance(random, parameters.erase_odds)
    ):
        for erased in nodes:
            demand(proposer, cell_of(goal, erased), goal.tiles ^ 1)
    else:
        bridge(tables, state, proposer, goal, node, JOIN)


@routine
def propose_for_route(tables: GoalTables, state: State, proposer: Proposer, goal: Goal) -> None:
    parameters, sweep, random = proposer.parameters, proposer.sweep, proposer.random
    extent, _, queue, visits = state.survey
    if extent.end < 0:  # the start cannot be stood on
        demand(proposer, goal.start, goal.tiles)
        return
    wanted, length = goal.kind != BLOCKED, signed(visits[extent.end].distance)
    missing = wanted and goal.penalty >= NO_ROUTE
    reached = signed(queue[draw_below(random, extent.nodes)])
    back = draw_below(random, 1 + (sweep.tries + 2 * goal.stalls if missing else length))
    if not wanted and chance(random, parameters.wall_in_odds):
        back = draw_below(random, 1 + back // (1 + goal.stalls))
    node = extent.end
    for _ in range(back):
        node = signed(visits[node].previous)
    if wanted and goal.finish_is_free and chance(random, parameters.move_finish_odds):
        demand(proposer, goal.finish, goal.finish_tiles ^ 1)
        demand(proposer, cell_of(goal, reached), goal.finish_tiles)
    elif sweep.tries >= parameters.tries_before_redrawing and chance(
        random, parameters.redraw_odds
    ):
        demand(proposer, cell_of(goal, node), ANY_TILE)
    elif missing:
        bridge(tables, state, proposer, goal, node, EXTEND)
    elif wanted and length > goal.high:
        if chance(random, parameters.shortcut_odds):
            bridge(tables, state, proposer, goal, node, SHORTCUT)
        else:
            demand(proposer, cell_of(goal, node), ANY_TILE)
    elif (
        wanted
        and sweep.tries >= parameters.tries_before_detours
        and chance(random, parameters.detour_odds)
    ):
        bridge(tables, state, proposer, goal, reached, DETOUR)
    else:
        _cut(tables, state, proposer, goal, node)
        if sweep.demands == 1:
            _widen_cut(state, proposer, goal, node)


@routine
def _flip_cell(
    tables: GoalTables, state: State, proposer: Proposer, goal: Goal, counts: bool
) -> None:
    """Demand that some cell of a count's region begins to count, or stops."""
    cells = len(state.tiles) - 1
    cell = draw_below(proposer.random, cells)
    for probe in range(_PROBES + cells):
        tiles = signed(tables.counted[goal.region, cell])
        if tiles != NO_TILE and tables.members[tiles, state.tiles[cell]] != counts:
            state.registers.work += probe // _PROBES
            demand(proposer, cell, tiles if counts else tiles ^ 1)
            return
        cell = draw_below(proposer.random, cells) if probe < _PROBES else (cell + 1) % cells


@routine
def _spread_patch(
    tables: GoalTables, state: State, proposer: Proposer, goal: Goal, counts: bool
) -> None:
    """Flip the last cells of a ray before it meets a patch of the wanted tiles."""
    cells, neighbours, random = len(state.tiles) - 1, proposer.neighbours, proposer.random
    wanted, ray = goal.tiles if counts else goal.tiles ^ 1, state.scratch.queue
    for _ in range(0 if goal.tiles == NO_TILE else _PROBES):
        cell, port, steps = draw_below(random, cells), draw_below(random, neighbours.shape[1]), 0
        while steps < cells and cell != cells and not tables.members[wanted, state.tiles[cell]]:
            ray[steps], cell, steps = cell, signed(neighbours[cell, port]), steps + 1
            if cell == ray[0]:
                cell = cells
        state.registers.work += steps // _PROBES
        if steps and tables.members[wanted, state.tiles[cell]]:
            length = 1 + draw_below(random, proposer.parameters.longest_spread)
            for flipped in ray[max(steps - min(length, goal.penalty), 0) : steps]:
                if tables.counted[goal.region, flipped] != NO_TILE:
                    demand(proposer, flipped, wanted)
            return


@routine
def _cut(tables: GoalTables, state: State, proposer: Proposer, goal: Goal, node: int) -> None:
    """Close a way out of a node, now and then with a scarce tile fetched from elsewhere."""
    cell, closed, options = cell_of(goal, node), goal.tiles, 0
    for arc in arcs_from(tables, goal, node):
        if is_open(tables, state.tiles, cell, arc):
            options += 1
            if not draw_below(proposer.random, options):
                closed = signed(tables.arcs[arc].here)
    demand(proposer, cell, closed ^ 1)
    scarce = state.goals[draw_below(proposer.random, len(state.goals))]
    if (
        scarce.kind == COUNT
        and 0 < scarce.value == scarce.high
        and chance(proposer.random, proposer.parameters.scarce_odds)
    ):
        for tile in range(tables.members.shape[1]):
            if tables.members[scarce.tiles, tile] and not tables.members[closed, tile]:
                demand(proposer, cell, scarce.tiles)
                _flip_cell(tables, state, proposer, scarce, False)
                return


@inline
def _widen_cut(state: State, proposer: Proposer, goal: Goal, node: int) -> None:
    """Close some nodes that are as far from the start and were reached about as soon.

    Together they make a wall across the route, where one cell would only be walked round.
    """
    extent, _, queue, visits = state.survey
    most = proposer.sweep.cut_width
    more = draw_below(
        proposer.random, 1 + (most if goal.kind == BLOCKED else min(most, goal.penalty))
    )
    position = 0
    while queue[position] != node:
        position += 1
    first = max(position - more // 2, 0)
    for other in queue[first : min(first + more + 1, extent.nodes)]:
        if visits[other].distance == visits[node].distance and other != node:
            demand(proposer, cell_of(goal, other), goal.tiles ^ 1)


@inline
def _wander(tables: GoalTables, state: State, proposer: Proposer, goal: Goal, node: int) -> int:
    for _ in range(proposer.parameters.wander * proposer.sweep.tries):
        cell, arcs = cell_of(goal, node), arcs_from(tables, goal, node)
        arc = signed(arcs.start) + draw_below(proposer.random, len(arcs))
        if len(arcs) and is_open(tables, state.tiles, cell, arc):
            node = signed(head_of(tables, goal, cell, arc))
    return node
