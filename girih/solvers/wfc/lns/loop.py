"""The search's loop: redraw a window, and keep the change if it brings the goals nearer.

A sweep takes the next goal that is not met as its target, and tries moves on each of its faults.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.solvers.jit.bits import signed
from girih.solvers.jit.decorators import inline, kernel
from girih.solvers.jit.random import draw_share
from girih.solvers.wfc.kernels.local_restart import clear_ball
from girih.solvers.wfc.kernels.order import rerank
from girih.solvers.wfc.kernels.propagators import Propagators
from girih.solvers.wfc.kernels.search import DONE, PAUSED, TRAIL_FULL, advance_constrained, undo
from girih.solvers.wfc.kernels.tables import Indices, Tables
from girih.solvers.wfc.kernels.wave import Wave, narrow, only_pattern, restore_pattern
from girih.solvers.wfc.lns.bridges import measure_gaps
from girih.solvers.wfc.lns.goals import conclude_change, is_route, measure, measure_change
from girih.solvers.wfc.lns.moves import propose_for_count, propose_for_part, propose_for_route
from girih.solvers.wfc.lns.proposer import ROUTES, SOFT, Proposer, chance
from girih.solvers.wfc.lns.routes import NO_ROUTE
from girih.solvers.wfc.lns.state import State
from girih.solvers.wfc.lns.tables import COUNT, Goal, GoalTables


class Footprints(NamedTuple):
    """How slots and their patterns cover the cells."""

    blocks: NDArray[np.int32]  # [pattern, offset]: its tiles
    centres: Indices  # [cell]: the slot in whose middle it lies; the spare slot for a hole
    least_radius: int  # of a ball round such a slot that holds every slot over the cell


@kernel
def improve(
    rules: Tables,
    wave: Wave,
    propagators: Propagators,
    footprints: Footprints,
    tables: GoalTables,
    state: State,
    proposer: Proposer,
    until: int,
) -> int:
    """Work until every goal is met, or the work done reaches `until`."""
    sweep, registers, outcome = proposer.sweep, wave.registers[0], PAUSED
    while registers.work < until and outcome != TRAIL_FULL:
        if sweep.fault >= sweep.faults and not _start_sweep(tables, state, proposer):
            return DONE
        goal, sweep.demands = state.goals[sweep.target], 0
        before = goal.penalty
        if goal.kind == COUNT:
            propose_for_count(tables, state, proposer, goal)
        elif is_route(goal):
            propose_for_route(tables, state, proposer, goal)
        else:
            propose_for_part(tables, state, proposer, goal)
        cleared, work = _clear_window(rules, wave, propagators, footprints, proposer, goal)
        outcome = advance_constrained(rules, wave, propagators, registers.work + work)
        if outcome == DONE:
            _read_change(wave, propagators, footprints, state, cleared)
        accepted = state.registers.changes > 0 and _is_acceptable(tables, state, proposer, goal)
        conclude_change(state, accepted)
        _conclude_window(wave, cleared, accepted)
        if accepted and goal.penalty and is_route(goal):
            measure(tables, state, goal)
        _adapt(proposer, goal, outcome == DONE, accepted, goal.penalty < before)
        registers.work, state.registers.work = registers.work + state.registers.work, 0
    return TRAIL_FULL if outcome == TRAIL_FULL else PAUSED


@inline
def _start_sweep(tables: GoalTables, state: State, proposer: Proposer) -> bool:
    """Survey the goals in turn, stage by stage, up to one that is not met; False if all are."""
    sweep, goals = proposer.sweep, state.goals
    if sweep.number:
        _review(proposer, goals[sweep.target])
    else:
        _measure_counts(tables, state, proposer.parameters.kept_share)
    for stage in range(sweep.stage, SOFT + 1):
        for turn in range(len(goals)):
            number = (sweep.target + 1 + turn) % len(goals)
            goal = goals[number]
            if max(goal.stage, sweep.stage) != stage:
                continue
            if goal.kind != COUNT:  # a count is always exact
                measure(tables, state, goal)
            if is_route(goal) and goal.penalty >= NO_ROUTE:
                measure_gaps(state, proposer, goal)
                measure(tables, state, goal)
            if goal.penalty:
                sweep.number, sweep.stage, sweep.target = sweep.number + 1, stage, number
                sweep.faults = 1 if _has_one_fault(goal) else max(state.registers.faults, 1)
                sweep.fault = sweep.tries = 0
                return True
    return False


@inline
def _measure_counts(tables: GoalTables, state: State, kept_share: float) -> None:
    for goal in state.goals:
        if goal.kind == COUNT:
            measure(tables, state, goal)
        if goal.stage == SOFT:
            goal.low = int(kept_share * goal.value)


@inline
def _review(proposer: Proposer, goal: Goal) -> None:
    """Note whether a sweep has stalled, and act on it."""
    parameters, sweep = proposer.parameters, proposer.sweep
    goal.stalls = 0 if goal.penalty < goal.best else goal.stalls + 1
    goal.best = min(goal.best, goal.penalty)
    if goal.penalty and goal.stalls >= parameters.stalls_before_weighting:
        goal.weight += 1
    if goal.stalls >= parameters.stalls_before_routes:
        sweep.stage = max(sweep.stage, ROUTES)
    if goal.stage == SOFT and goal.stalls >= parameters.stalls_before_settling:
        goal.low = goal.penalty = goal.trial_penalty = 0


@inline
def _has_one_fault(goal: Goal) -> bool:
    """Whether its moves pick a fresh place for each try."""
    return goal.kind == COUNT or is_route(goal)


@inline
def _clear_window(
    rules: Tables,
    wave: Wave,
    propagators: Propagators,
    footprints: Footprints,
    proposer: Proposer,
    goal: Goal,
) -> tuple[int, int]:
    """Clear a ball round the demands, and make them hold in it.

    Returns how many slots were cleared, and the work after which to give up filling them.
    """
    parameters, sweep, registers = proposer.parameters, proposer.sweep, wave.registers[0]
    centres, spare, words = 0, len(wave.patterns), wave.domains.shape[1]
    registers.stamp += 1
    wave.stamps[spare] = registers.stamp
    for index in range(sweep.demands):
        slot = footprints.centres[proposer.demands[index, 0]]
        if wave.stamps[slot] != registers.stamp:
            wave.stamps[slot], wave.ball[centres] = registers.stamp, slot
            centres += 1
    stalls = goal.stalls
    if not chance(wave.random, parameters.wide_odds):
        stalls = min(stalls, parameters.usual_stalls)
    widest = 1 + parameters.radius_per_try * (sweep.tries % 8 + stalls)
    radius = min(int(sweep.widening + widest * draw_share(wave.random)), parameters.most_radius)
    cleared = clear_ball(rules, wave, centres, footprints.least_radius + radius, propagators.margin)
    for index in range(sweep.demands):
        cell, tiles = proposer.demands[index, 0], proposer.demands[index, 1]
        if footprints.centres[cell] != spare:
            narrow(
                wave, proposer.owner[cell], proposer.sets[tiles, proposer.offset[cell]], 0, words
            )
    registers.keeping = sweep.gentle or chance(wave.random, parameters.keeping_odds)
    work = (parameters.work_per_slot + words) * (cleared + 8)
    if len(propagators.watches) or len(propagators.separations):
        work *= parameters.propagator_work
    return cleared, work


@inline
def _read_change(
    wave: Wave, propagators: Propagators, footprints: Footprints, state: State, cleared: int
) -> None:
    """List the cells that a filled window has changed."""
    cells = propagators.cells
    for slot in wave.ball[:cleared]:
        pattern = only_pattern(wave, slot, wave.domains.shape[1])
        for place in range(cells.owned_starts[slot], cells.owned_starts[slot + 1]):
            cell = cells.owned[place]
            state.tiles[cell] = footprints.blocks[pattern, cells.offset[cell]]
            if state.tiles[cell] != state.kept[cell]:
                state.changed[state.registers.changes] = cell
                state.registers.changes += 1


@inline
def _is_acceptable(tables: GoalTables, state: State, proposer: Proposer, target: Goal) -> bool:
    """Whether the change lowers the weighted penalties, or leaves them where that may lead on.

    The target is measured first, since a change that does not help it need not be looked at.
    """
    parameters, sweep = proposer.parameters, proposer.sweep
    drifting = (
        parameters.route_drift and is_route(target)
    ) or target.stalls >= parameters.stalls_before_drifting
    effort = parameters.effort << min(target.stalls + target.weight - 1, 14)
    if not _has_one_fault(target) and state.registers.faults:
        size = signed(state.faults[sweep.fault, 1] - state.faults[sweep.fault, 0])
        effort += parameters.effort_per_node * size
    balance = 0.0
    for turn in range(-1, len(state.goals)):
        goal = target if turn < 0 else state.goals[turn]
        if turn == sweep.target or (turn >= 0 and is_route(goal) and goal.penalty):
            continue
        change = measure_change(tables, state, goal, effort)
        if goal.stage == SOFT:  # its gain never pays for a loss elsewhere
            balance += max(parameters.cell_weight * change, -0.5)
        elif turn >= 0 and is_route(goal) and change >= NO_ROUTE:
            balance += goal.weight * parameters.lost_route
        else:
            balance += goal.weight * change
        if balance > 0 or (balance == 0 and not drifting):
            return False
    return True


@inline
def _conclude_window(wave: Wave, cleared: int, accepted: bool) -> None:
    """Make the window's patterns part of the level, or put the old ones back."""
    registers, words = wave.registers[0], wave.domains.shape[1]
    if not accepted:
        undo(wave, 0)
    registers.depth = registers.trail_size = registers.settled = 0
    for slot in wave.ball[:cleared]:
        if accepted:
            wave.patterns[slot] = only_pattern(wave, slot, words)
        else:
            restore_pattern(wave, slot, words)
            rerank(wave, slot, words)


@inline
def _adapt(proposer: Proposer, goal: Goal, filled: bool, accepted: bool, nearer: bool) -> None:
    """Learn from a try, and move on to the next fault if this one is done with."""
    parameters, sweep = proposer.parameters, proposer.sweep
    sweep.windows_tried, sweep.tries = sweep.windows_tried + 1, sweep.tries + 1
    if accepted:
        sweep.windows_kept += 1
    widening = sweep.widening + (-parameters.narrowing if filled else parameters.widening)
    sweep.widening = min(max(widening, 0), parameters.most_widening)
    if is_route(goal) and not accepted:
        sweep.cut_width //= 3
    elif is_route(goal) and not nearer:  # the cut was walked round
        sweep.cut_width = min(sweep.cut_width + 2, parameters.widest_cut)
    one_fault = _has_one_fault(goal)
    if not goal.penalty:
        sweep.fault = sweep.faults
    elif nearer and one_fault:
        sweep.tries = 0
    elif nearer or sweep.tries >= (
        parameters.tries_in_vain if one_fault else parameters.tries_per_fault
    ):
        sweep.fault, sweep.tries = sweep.fault + 1, 0
