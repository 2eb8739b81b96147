"""What to demand of the next change, so that it is likely to help the target.

A demand puts a set of tiles in a cell. The search redraws the surroundings to suit it;
a demand for any tile just says where.
"""

from typing import Any

from girih.solvers.jit.bits import signed, unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.jit.random import draw_below
from girih.solvers.wfc.kernels.propagators import Propagators
from girih.solvers.wfc.kernels.wave import Wave
from girih.solvers.wfc.lns.routes import NO_ROUTE
from girih.solvers.wfc.lns.state import (
    MOST_DEMANDS,
    SPARE_BANK,
    Bench,
    cell_of,
    head_of,
    is_open,
    may_hold,
    moves_from,
    new_search,
    was_reached,
)
from girih.solvers.wfc.lns.tables import ACYCLIC, ANY_TILE, BLOCKED, CONNECTED, NO_TILE, SUM, Plan

_LONGEST_BRIDGE = 12  # moves demanded at once; a longer one is built in stages
_OTHER_COMPONENT, _NEARER, _SHORTCUT, _UNREACHED = range(4)  # where a bridge may end


@routine
def aim(plan: Plan, bench: Bench, propagators: Propagators, wave: Wave) -> None:
    """Fill `bench.demands`."""
    registers = bench.registers[0]
    goal, random = bench.goals[registers.target], wave.random
    first, end = bench.faults[registers.fault, 0], bench.faults[registers.fault, 1]
    registers.demands = 0
    if goal.kind == SUM:
        _recount(plan, bench, wave, goal, goal.value < goal.low)
    elif goal.kind == CONNECTED and first == end:  # the survey found no node at all
        _demand(bench, draw_below(random, len(bench.tiles) - 1), plan.present[goal.first_state])
    elif goal.kind in (CONNECTED, ACYCLIC):
        queue = bench.queue[registers.bank]
        node = signed(queue[first + draw_below(random, end - first)])
        if goal.kind == ACYCLIC:
            _cut(plan, bench, wave, goal, _wander(plan, bench, wave, goal, node, registers.tries))
        elif goal.stalls > 2 and not draw_below(random, 4):
            _demand(bench, cell_of(goal, node), ANY_TILE)
        elif registers.tries + goal.stalls < 3 or draw_below(random, 4):
            _bridge(plan, bench, propagators, wave, goal, node, _OTHER_COMPONENT)
        else:
            for position in range(first, min(signed(end), first + MOST_DEMANDS)):
                if not registers.demands or goal.stalls > 1 or end - first < 16:
                    _demand(
                        bench, cell_of(goal, queue[position]), plan.present[goal.first_state] ^ 1
                    )
    else:
        _aim_at_route(plan, bench, propagators, wave, goal)


@inline
def _aim_at_route(
    plan: Plan, bench: Bench, propagators: Propagators, wave: Wave, goal: Any
) -> None:
    registers, random = bench.registers[0], wave.random
    bank = registers.bank
    if registers.end < 0:
        _demand(bench, goal.start, plan.present[goal.first_state])
        return
    length = signed(bench.marks[bank, registers.end])
    missing = goal.kind != BLOCKED and goal.penalty >= NO_ROUTE
    reached = signed(bench.queue[bank, draw_below(random, registers.reached)])
    if goal.goal_moves and goal.kind != BLOCKED and not draw_below(random, 3):
        _demand(bench, goal.goal, goal.goal_tiles ^ 1)
        _demand(bench, cell_of(goal, reached), goal.goal_tiles)
        return
    back = draw_below(random, length + 1)
    if missing:
        back = draw_below(random, 1 + registers.tries + 2 * goal.stalls)
    elif goal.kind == BLOCKED and not draw_below(random, 2):  # an end is cheapest to wall in
        back = draw_below(random, 1 + back // (1 + goal.stalls))
    node = signed(registers.end)
    for _ in range(back):
        node = signed(bench.previous[bank, node])
    if registers.tries > 1 and not draw_below(random, 4):
        _demand(bench, cell_of(goal, node), ANY_TILE)
    elif missing:
        _bridge(plan, bench, propagators, wave, goal, node, _NEARER)
    elif goal.kind != BLOCKED and length > goal.high:
        _bridge(plan, bench, propagators, wave, goal, node, _SHORTCUT)
    elif goal.kind != BLOCKED and registers.tries > 3 and not draw_below(random, 2):
        _bridge(plan, bench, propagators, wave, goal, reached, _UNREACHED)  # room for a detour
    else:
        _cut(plan, bench, wave, goal, node)
        if registers.demands == 1:
            most = (
                registers.cut_width
                if goal.kind == BLOCKED
                else min(registers.cut_width, goal.penalty)
            )
            _widen_cut(plan, bench, goal, node, draw_below(random, 1 + most))


@inline
def _widen_cut(plan: Plan, bench: Bench, goal: Any, node: int, more: int) -> None:
    """Close some nodes that are as far from the start and were reached about as soon.

    Together they make a wall across the route, where one cell would only be walked round.
    """
    registers = bench.registers[0]
    queue, distances = bench.queue[registers.bank], bench.marks[registers.bank]
    position = 0
    while queue[position] != node:
        position += 1
    first = max(position - more // 2, 0)
    for other in queue[first : min(first + more + 1, registers.reached)]:
        if distances[other] == distances[node] and other != node:
            _demand(bench, cell_of(goal, other), plan.present[goal.first_state] ^ 1)


@routine
def _cut(plan: Plan, bench: Bench, wave: Wave, goal: Any, node: int) -> None:
    """Close a way out of a node, now and then with a scarce tile fetched from elsewhere."""
    cell, moves = cell_of(goal, node), moves_from(plan, goal, node)
    closed, options = signed(plan.present[goal.first_state]), 0
    for move in moves:
        options += is_open(plan, bench.tiles, cell, move)
        if is_open(plan, bench.tiles, cell, move) and not draw_below(wave.random, options):
            closed = signed(plan.moves[move].here)
    _demand(bench, cell, closed ^ 1)
    scarce = bench.goals[draw_below(wave.random, len(bench.goals))]
    if scarce.kind == SUM and 0 < scarce.value == scarce.high:
        for tile in range(plan.members.shape[1]):
            if plan.members[scarce.tiles, tile] and not plan.members[closed, tile]:
                _demand(bench, cell, scarce.tiles)
                _recount(plan, bench, wave, scarce, False)
                return


@routine
def _bridge(
    plan: Plan,
    bench: Bench,
    propagators: Propagators,
    wave: Wave,
    goal: Any,
    origin: int,
    wanted: int,
) -> None:
    """Demand a shortest chain of moves, whatever the tiles, from a node to a wanted one."""
    seen, queue = bench.seen[SPARE_BANK], bench.queue[SPARE_BANK]
    previous, arrivals = bench.previous[SPARE_BANK], bench.marks[SPARE_BANK]
    stamp = new_search(bench, SPARE_BANK)
    seen[origin], queue[0] = stamp, origin
    head, tail, layer_end, steps, found = 0, 1, 1, 1, -1
    turn = draw_below(wave.random, 2**16)  # so that ties fall every way
    while head < tail and found < 0:
        if head == layer_end:
            layer_end, steps = tail, steps + 1
        node = queue[head]
        cell, moves = cell_of(goal, node), moves_from(plan, goal, node)
        head += 1
        for index in range(len(moves)):
            move = signed(moves.start) + (index + turn) % len(moves)
            other = head_of(plan, goal, cell, move)
            if seen[other] != stamp and _is_possible(plan, propagators, wave, cell, move):
                seen[other], queue[tail], previous[other], arrivals[other] = (
                    stamp,
                    other,
                    node,
                    move,
                )
                tail += 1
                if _is_wanted(bench, goal, origin, other, steps, wanted):
                    found = signed(other)
                    break
    wave.registers[0].work += tail
    # Walk back, so the moves nearest to the origin are the last to be noted, and stay.
    closed, node = 0, unsigned(origin if found < 0 else found)
    while node != origin:
        move, cell = signed(arrivals[node]), cell_of(goal, previous[node])
        if closed or not is_open(plan, bench.tiles, cell, move):
            queue[closed % _LONGEST_BRIDGE] = node
            closed += 1
        node = previous[node]
        if wanted == _OTHER_COMPONENT and _is_beside(bench, origin, node):
            break
    for index in range(min(closed, _LONGEST_BRIDGE)):
        node = queue[index]
        step, cell = plan.moves[arrivals[node]], cell_of(goal, previous[node])
        _demand(bench, cell, step.here)
        _demand(bench, cell_of(goal, node), step.there)
        _demand(bench, plan.steps[step.need_step, cell], step.need)
    if not closed:
        _demand(bench, cell_of(goal, origin), ANY_TILE)


@inline
def _is_beside(bench: Bench, origin: int, node: int) -> bool:
    """Whether a node was in the same component as the origin at the last survey."""
    bank = bench.registers[0].bank
    return was_reached(bench, bank, node) and bench.marks[bank, node] == bench.marks[bank, origin]


@inline
def _is_wanted(bench: Bench, goal: Any, origin: int, node: int, steps: int, wanted: int) -> bool:
    bank = bench.registers[0].bank
    reached = was_reached(bench, bank, node)
    if wanted == _OTHER_COMPONENT:
        return reached and not _is_beside(bench, origin, node)
    if wanted == _SHORTCUT:
        return reached and bench.marks[bank, node] > bench.marks[bank, origin] + steps
    if reached or signed(node) & ((1 << goal.shift) - 1) >= goal.resting:
        return False
    if wanted == _UNREACHED:
        return steps > 1
    stride = max(7 - 2 * bench.registers[0].tries, 2)
    return bool(bench.gaps[cell_of(goal, node)] <= max(goal.penalty - NO_ROUTE - stride, 0))


@inline
def _is_possible(plan: Plan, propagators: Propagators, wave: Wave, cell: int, move: int) -> bool:
    step, spare = plan.moves[move], plan.steps.shape[1] - 1
    there, needed = plan.steps[step.step, cell], plan.steps[step.need_step, cell]
    return (
        there != spare
        and may_hold(plan, propagators, wave, cell, step.here)
        and may_hold(plan, propagators, wave, there, step.there)
        and (needed == spare or may_hold(plan, propagators, wave, needed, step.need))
    )


@inline
def _wander(plan: Plan, bench: Bench, wave: Wave, goal: Any, node: int, steps: int) -> int:
    for _ in range(2 * steps):
        cell, moves = cell_of(goal, node), moves_from(plan, goal, node)
        move = signed(moves.start) + draw_below(wave.random, len(moves))
        if len(moves) and is_open(plan, bench.tiles, cell, move):
            node = signed(head_of(plan, goal, cell, move))
    return node


@routine
def _recount(plan: Plan, bench: Bench, wave: Wave, goal: Any, counts: bool) -> None:
    """Demand that some cell of a count's region begins to count, or stops."""
    cells = len(bench.tiles) - 1
    cell = draw_below(wave.random, cells)
    for probe in range(16 + cells):
        tiles = signed(plan.counted[goal.region, cell])
        if tiles != NO_TILE and plan.members[tiles, bench.tiles[cell]] != counts:
            wave.registers[0].work += probe // 16
            _demand(bench, cell, tiles ^ (not counts))
            return
        cell = draw_below(wave.random, cells) if probe < 16 else (cell + 1) % cells


@inline
def _demand(bench: Bench, cell: int, tiles: int) -> None:
    registers = bench.registers[0]
    if bench.tiles[cell] != bench.tiles[len(bench.tiles) - 1]:  # holes take no demands
        bench.demands[registers.demands, 0], bench.demands[registers.demands, 1] = cell, tiles
        registers.demands += 1
