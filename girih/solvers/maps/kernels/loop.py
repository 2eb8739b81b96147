"""Simulated annealing: propose a patch, grow it into a cluster, and keep it by Metropolis' rule."""

import math

from girih.solvers.jit.bits import log2, signed
from girih.solvers.jit.decorators import inline, kernel, routine
from girih.solvers.jit.random import draw_below, draw_share
from girih.solvers.maps.board import ILLEGAL, Board
from girih.solvers.maps.copies import Copies, is_in_place, vote
from girih.solvers.maps.kernels.clusters import LEFT, UP, copy_patch, grow, walk
from girih.solvers.maps.kernels.counts import Tally, keep_counts, tile_change, window_change
from girih.solvers.maps.kernels.goals import (
    Goals,
    aim_at_goal,
    goal_change,
    list_change,
    mark_route,
)
from girih.solvers.maps.kernels.proposals import at_conflict, at_goal, is_in_conflict, propose
from girih.solvers.maps.kernels.state import State, chance, is_set
from girih.solvers.wfc.lns.goals import conclude_change, is_route, measure

_LONGEST_PATCH = 64
_WORK_PER_MOVE = 4
_NO_GOAL = -1


@kernel
def anneal(
    board: Board, copies: Copies, tally: Tally, goals: Goals, state: State, until: int, survey: int
) -> None:
    """Try moves until the work done reaches `until`.

    A cluster that the caller has set is kept first, whatever it costs. At the end, the first
    `survey` goals are measured in full.
    """
    registers = state.registers
    if registers.size:
        accepted = _is_accepted(board, copies, tally, goals, state, math.inf, _NO_GOAL)
        _conclude(board, state, accepted)
    while registers.work < until:
        registers.stamp += 1
        if len(board.free) > state.parameters.band_cells:
            registers.band = registers.work // state.parameters.band_work % len(board.free)
        accepted = _try_move(board, copies, tally, goals, state)
        registers.work += _WORK_PER_MOVE + registers.queued + goals.state.registers.work
        goals.state.registers.work = 0
        _conclude(board, state, accepted)
    if survey:
        _survey(board, goals, state, survey)


@inline
def _try_move(board: Board, copies: Copies, tally: Tally, goals: Goals, state: State) -> bool:
    parameters, registers = state.parameters, state.registers
    allowance = -registers.temperature * log2(draw_share(state.random))
    at_fault, target, span = chance(state, registers.at_fault), _NO_GOAL, 0
    conflict_odds = 0.5 if registers.tries_left > 0 else 1.0  # a goal may be waiting too
    resolving = at_fault and registers.conflicts > 0 and chance(state, conflict_odds)
    if resolving:
        cell, source = at_conflict(board, state)
    elif at_fault and aim_at_goal(goals, state):
        (cell, source), target = at_goal(board, goals, state), registers.target
    else:
        (cell, source), span = propose(board, tally, state), registers.span
    in_place = span > 0 and is_in_place(copies, cell, source)
    _begin_cluster(board, state, cell, source, span, resolving)
    if not registers.size or not grow(board, state, resolving):
        return False
    room = parameters.most_laid_in_place * len(board.free) - registers.in_place
    if in_place and registers.size > room:
        return False
    allowance -= parameters.least_gain * span**2
    accepted = _is_accepted(board, copies, tally, goals, state, allowance, target)
    if accepted and in_place:
        registers.in_place += registers.size
    return accepted


@inline
def _survey(board: Board, goals: Goals, state: State, count: int) -> None:
    """Measure the first goals in full: a count of components that follows changes drifts up."""
    state.is_on_route[:] = False
    for goal in goals.state.goals[:count]:
        measure(goals.tables, goals.state, goal)
        if is_route(goal):
            mark_route(board, state, goal, goals.state.survey)
    state.registers.tries_left = 0


@inline
def _begin_cluster(
    board: Board, state: State, cell: int, source: int, span: int, alone: bool
) -> None:
    """Copy a rectangle round the cell: any up to the span, or mostly a small one."""
    width = height = 1
    if span:
        width, height = 1 + draw_below(state.random, span), 1 + draw_below(state.random, span)
    elif not alone and chance(state, state.parameters.patch):
        width = int(min(1 / draw_share(state.random), _LONGEST_PATCH))
        height = int(min(1 / draw_share(state.random), _LONGEST_PATCH))
    for port, extent in ((LEFT, width), (UP, height)):
        for _ in range(draw_below(state.random, extent)):
            if board.neighbours[cell, port] != len(board.kinds) != board.neighbours[source, port]:
                cell, source = walk(board, cell, port, 1), walk(board, source, port, 1)
    copy_patch(board, state, cell, source, width, height)


@routine
def _is_accepted(
    board: Board,
    copies: Copies,
    tally: Tally,
    goals: Goals,
    state: State,
    allowance: float,
    target: int,
) -> bool:
    """Whether the change raises the energy by at most the allowance; if so, it is counted in.

    The cheap terms come first, and the dear ones only if they could still save the change.
    """
    parameters, registers = state.parameters, state.registers
    rise, conflicts = _local_change(board, state)
    rise += tile_change(tally, state)
    if not registers.touched:
        return False
    on_route = False
    if target != _NO_GOAL:
        on_route = list_change(board, goals, state)
        rise += goal_change(board, goals, state, target, on_route)
    hope = allowance + parameters.copied * min(registers.size, registers.excess)
    for number in range(len(tally.histogram.windows.stencils)):
        weight = parameters.outline if number else parameters.window
        if rise > hope + parameters.window_hope * weight * (registers.size + 2):
            break
        rise += window_change(board, tally, state, number)
    accepted = rise <= hope
    if accepted:
        rise += parameters.copied * vote(board, copies, state, 1)
        if target == _NO_GOAL and rise <= allowance:
            on_route = list_change(board, goals, state)
        for number in range(len(goals.state.goals)):
            if number != target and rise <= allowance:
                rise += goal_change(board, goals, state, number, on_route)
        accepted = rise <= allowance
        if not accepted:
            vote(board, copies, state, -1)
    conclude_change(goals.state, accepted)
    if accepted:
        keep_counts(tally, state)
        registers.conflicts += conflicts
    return accepted


@inline
def _local_change(board: Board, state: State) -> tuple[float, int]:
    """The rise in the costs of cells and of pairs, and in the number of illegal pairs."""
    parameters, cost, unseen, conflicts = state.parameters, 0.0, 0, 0
    for cell in state.cluster[: state.registers.size]:
        old, new = state.kept[cell], state.tiles[cell]
        cost += board.costs[board.kinds[cell], new] - board.costs[board.kinds[cell], old]
        for port in range(board.neighbours.shape[1]):
            other = board.neighbours[cell, port]
            if port & 1 and is_set(state, other):  # it is counted from the other end
                continue
            before = signed(board.unseen[port, old, state.kept[other]])
            after = signed(board.unseen[port, new, state.tiles[other]])
            conflicts += signed(after == ILLEGAL) - signed(before == ILLEGAL)
            unseen += after - before
    cost += parameters.unseen * (unseen - ILLEGAL * conflicts)
    return cost + parameters.conflict * state.registers.hardness * conflicts, conflicts


@routine
def _conclude(board: Board, state: State, accepted: bool) -> None:
    """Make the change part of the level, or take it back."""
    registers = state.registers
    for cell in state.cluster[: registers.size]:
        if accepted:
            state.kept[cell], state.latest[state.tiles[cell]] = state.tiles[cell], cell
        else:
            state.tiles[cell] = state.kept[cell]
    for cell in state.cluster[: registers.size if accepted and registers.conflicts else 0]:
        _list_if_in_conflict(board, state, cell)
        for port in range(board.neighbours.shape[1]):
            _list_if_in_conflict(board, state, board.neighbours[cell, port])
    registers.accepted += 1 if accepted else 0
    registers.size = registers.queued = 0


@inline
def _list_if_in_conflict(board: Board, state: State, cell: int) -> None:
    if not state.is_listed[cell] and is_in_conflict(board, state, cell):
        state.conflicted[state.registers.listed], state.is_listed[cell] = cell, True
        state.registers.listed += 1
