"""What a change does to the user's counts and routes, and to the networks of the examples."""

import math
from typing import NamedTuple

from girih.solvers.jit.bits import signed
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.jit.random import draw_below
from girih.solvers.maps.board import Board
from girih.solvers.maps.kernels.clusters import any_cell
from girih.solvers.maps.kernels.state import State
from girih.solvers.wfc.lns import state as lns
from girih.solvers.wfc.lns.goals import is_route, measure, measure_change
from girih.solvers.wfc.lns.routes import NO_ROUTE
from girih.solvers.wfc.lns.tables import COUNT, NO_TILE, ROUTE, Goal, GoalTables

_TRIES_PER_SURVEY = 0.03  # for each cell, so that surveys take a small share of the time,
_CACHED_CELLS, _SLOWER = 30_000, 3  # and so many times that where they miss the cache
_MOST_DRAWS = 64


class Goals(NamedTuple):
    tables: GoalTables
    state: lns.State  # in the palette's indices
    hard: int  # the first so many are the user's


@inline
def list_change(board: Board, goals: Goals, state: State) -> bool:
    """Show the goals the change. Returns whether it may break a route that holds."""
    level, on_route = goals.state, False
    for cell in state.cluster[: state.registers.size]:
        if state.tiles[cell] != state.kept[cell]:
            level.tiles[cell] = board.indices[state.tiles[cell]]
            level.changed[level.registers.changes] = cell
            level.registers.changes += 1
            on_route |= state.is_on_route[cell]
    return on_route


@routine
def goal_change(board: Board, goals: Goals, state: State, number: int, on_route: bool) -> float:
    """The rise in a goal's cost."""
    parameters, goal = state.parameters, goals.state.goals[number]
    if goal.kind == ROUTE and not (on_route or goal.penalty or goal.low):
        return 0.0
    effort = parameters.effort + 4 * state.registers.size
    rise = float(measure_change(goals.tables, goals.state, goal, effort))
    if number >= goals.hard:
        return parameters.network * min(state.registers.hardness, parameters.hardest_network) * rise
    weight = parameters.miscount if goal.kind == COUNT else parameters.stray
    if is_route(goal):
        mark_route(board, state, goal, goals.state.scratch)
        weight = parameters.gap
        rise = _steps(board, state, goal.trial_penalty) - _steps(board, state, goal.penalty)
    return weight * state.registers.hardness * rise


@inline
def _steps(board: Board, state: State, penalty: int) -> float:
    if penalty < NO_ROUTE:
        return penalty
    return state.parameters.lost_route + min(penalty - NO_ROUTE, 2 * math.sqrt(len(board.kinds)))


@routine
def mark_route(board: Board, state: State, goal: Goal, traversal: lns.Traversal) -> None:
    """Note the cells of a route, and those beside it, on which a jump or a step may rest."""
    node, last = traversal.extent.end, -1
    while node >= 0 and node != last:
        cell = lns.cell_of(goal, node)
        state.is_on_route[cell] = True
        for port in range(board.neighbours.shape[1]):
            state.is_on_route[board.neighbours[cell, port]] = True
        node, last = signed(traversal.visits[node].previous), node


@routine
def aim_at_goal(goals: Goals, state: State) -> bool:
    """Keep a target that is not met, with a recent survey of it; False if all goals are met."""
    registers, listed = state.registers, goals.state.goals
    registers.tries_left -= 1
    if registers.tries_left >= 0 and listed[registers.target].penalty:
        return True
    for _ in range(len(listed)):
        registers.target = (registers.target + 1) % len(listed)
        goal = listed[registers.target]
        if goal.penalty:
            measure(goals.tables, goals.state, goal)
            cells = len(state.tiles) * (_SLOWER if len(state.tiles) > _CACHED_CELLS else 1)
            registers.tries_left = int(_TRIES_PER_SURVEY * cells)
            return True
    return False


@inline
def fault_of(board: Board, goals: Goals, state: State) -> tuple[int, int]:
    """A cell at which the target may be helped, and a set of tiles that would or would not."""
    level, cell = goals.state, any_cell(board, state)
    goal = level.goals[state.registers.target]
    if goal.kind == COUNT:
        return _miscounted(board, goals, state, goal, cell)
    if is_route(goal) and level.survey.extent.end < 0:
        return goal.start, goal.tiles
    if is_route(goal):
        cell = _route_cell(level.survey, state, goal)
    elif level.registers.faults:
        fault = draw_below(state.random, level.registers.faults)
        first, end = signed(level.faults[fault, 0]), signed(level.faults[fault, 1])
        node = level.survey.queue[first + draw_below(state.random, end - first)]
        cell = signed(lns.cell_of(goal, node))
    return cell, goal.tiles ^ draw_below(state.random, 2)


@inline
def _miscounted(board: Board, goals: Goals, state: State, goal: Goal, cell: int) -> tuple[int, int]:
    """A cell whose change would bring a count nearer, and the tiles that would."""
    tiles, too_many = signed(goals.tables.counted[goal.region, cell]), goal.value > goal.high
    for _ in range(_MOST_DRAWS):
        if tiles != NO_TILE and goals.tables.members[tiles, goals.state.kept[cell]] == too_many:
            break
        cell = any_cell(board, state)
        tiles = signed(goals.tables.counted[goal.region, cell])
    return cell, tiles ^ 1 if too_many else tiles


@inline
def _route_cell(survey: lns.Traversal, state: State, goal: Goal) -> int:
    """Any cell of a route, or the end of one that falls short."""
    node = survey.extent.end
    if goal.penalty < NO_ROUTE:
        for _ in range(draw_below(state.random, 1 + survey.visits[node].distance)):
            node = signed(survey.visits[node].previous)
    return signed(lns.cell_of(goal, node))
