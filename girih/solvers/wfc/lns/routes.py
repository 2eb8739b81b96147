"""How far a level is from having, or from lacking, a route."""

from typing import Any

from girih.solvers.jit.bits import signed, unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.wfc.kernels.local_restart import widen
from girih.solvers.wfc.kernels.propagators import Propagators
from girih.solvers.wfc.kernels.wave import Wave
from girih.solvers.wfc.lns.state import (
    SPARE_BANK,
    Bench,
    cell_of,
    exists,
    head_of,
    is_open,
    may_hold,
    moves_from,
    new_search,
    node_at,
)
from girih.solvers.wfc.lns.tables import BLOCKED, Plan

NO_ROUTE = 2**28  # the penalty for that, to which the gap that is left is added


@routine
def route_penalty(plan: Plan, bench: Bench, number: int, bank: int) -> int:
    """Search from a route's start, and leave what was found in a bank and the trial registers.

    A search in the spare bank stops at the goal, and does not measure the gap to it.
    """
    goal, registers = bench.goals[number], bench.registers[0]
    registers.trial_end, registers.trial_reached = -1, 0
    stamp = new_search(bench, bank)
    start = _find_end(plan, bench, goal.start, goal.start_tiles)
    finish = _find_end(plan, bench, goal.goal, goal.goal_tiles)
    if start < 0 or finish < 0:
        return 0 if goal.kind == BLOCKED else 2 * NO_ROUTE
    goal.start, goal.goal = start, finish
    seen, queue = bench.seen[bank], bench.queue[bank]
    previous, distances = bench.previous[bank], bench.marks[bank]
    head = tail = 0
    for state in range(goal.resting):
        node = node_at(goal, start, state)
        if exists(plan, goal, bench.tiles, node):
            seen[node], queue[tail], previous[node], distances[node] = stamp, node, node, 0
            tail += 1
    end = -1
    while head < tail:
        node = unsigned(queue[unsigned(head)])
        cell = cell_of(goal, node)
        head += 1
        if cell == finish and end < 0 and signed(node) - (finish << goal.shift) < goal.resting:
            end = signed(node)
            if bank == SPARE_BANK or not goal.goal_moves:
                break
        for move in moves_from(plan, goal, node):
            other = head_of(plan, goal, cell, move)
            if is_open(plan, bench.tiles, cell, move) & (seen[other] != stamp):
                seen[other], queue[unsigned(tail)] = stamp, other
                previous[other], distances[other] = node, distances[node] + 1
                tail += 1
    registers.trial_end, registers.trial_reached = end, tail
    if goal.kind == BLOCKED:
        return signed(end >= 0)
    if end >= 0:
        return int(max(goal.low - distances[end], signed(distances[end]) - goal.high, 0))
    if bank == SPARE_BANK or bench.gaps[finish]:
        return 2 * NO_ROUTE
    gap = signed(bench.gaps[start]) + 1
    for position in range(tail):
        cell = cell_of(goal, queue[position])
        if bench.gaps[cell] < gap and signed(queue[position]) - (cell << goal.shift) < goal.resting:
            gap, registers.trial_end = signed(bench.gaps[cell]), queue[position]
    return NO_ROUTE + gap


@routine
def measure_gaps(plan: Plan, bench: Bench, propagators: Propagators, wave: Wave, goal: Any) -> None:
    """Fill `bench.gaps` with the grid steps to a route's goal, round cells that it cannot use.

    A jump may pass where no steps do, so cells that they do not reach count as far off.
    """
    seen, ball = bench.seen[SPARE_BANK], bench.queue[SPARE_BANK]
    stamp, cells = new_search(bench, SPARE_BANK), len(bench.gaps) - 1
    for cell in range(cells):
        bench.gaps[cell] = cells
        if not may_hold(plan, propagators, wave, cell, plan.present[goal.first_state]):
            seen[cell] = stamp
    ball[0] = goal.goal
    seen[goal.goal] = seen[cells] = stamp
    first, end, steps = 0, 1, 0
    while first < end:
        for position in range(first, end):
            bench.gaps[ball[position]] = steps
        first, end = end, widen(propagators.cells.neighbours, ball, seen, stamp, first, end)
        steps += 1


@inline
def _find_end(plan: Plan, bench: Bench, last: int, tiles: int) -> int:
    if plan.members[tiles, bench.tiles[last]]:
        return last
    for cell in range(len(bench.tiles)):
        if plan.members[tiles, bench.tiles[cell]]:
            return cell
    return -1
