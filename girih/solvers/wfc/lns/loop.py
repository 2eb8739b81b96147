"""The search's loop: redraw a window, and keep the change if it brings the goals nearer.

A sweep takes the next goal that is not met as its target, and tries moves on each of its faults.
"""

import numpy as np

from girih.solvers.jit.decorators import inline, kernel, routine
from girih.solvers.jit.random import draw_share
from girih.solvers.wfc.kernels.local_restart import clear_ball
from girih.solvers.wfc.kernels.order import rerank
from girih.solvers.wfc.kernels.propagators import Cells, Propagators, owned_by
from girih.solvers.wfc.kernels.search import DONE, PAUSED, TRAIL_FULL, advance_constrained, undo
from girih.solvers.wfc.kernels.tables import Tables
from girih.solvers.wfc.kernels.wave import Wave, narrow, only_pattern, restore_pattern
from girih.solvers.wfc.lns import cycle_moves, moves, play_moves
from girih.solvers.wfc.lns.components import note_join
from girih.solvers.wfc.lns.goals import conclude_change, is_route, measure, measure_change
from girih.solvers.wfc.lns.moves import Proposer
from girih.solvers.wfc.lns.routes import NO_ROUTE, unchanged_steps
from girih.solvers.wfc.lns.state import State, copy_traversal
from girih.solvers.wfc.lns.tables import CONNECTED, COUNT, LOOPS, REACH, Goal, GoalTables

_SLICE = 256  # work between looks at a window's backtracks
_LEAST_WORK = 128  # what a try costs, even if it finds nothing to demand
_MOST_DOUBLINGS = 14  # of the effort


@kernel
def improve(
    rules: Tables,
    wave: Wave,
    propagators: Propagators,
    tables: GoalTables,
    state: State,
    proposer: Proposer,
    until: int,
) -> int:
    """Work until every goal is met, or the work done reaches `until`."""
    sweep, registers, outcome = proposer.sweep, wave.registers, PAUSED
    while registers.work < until and outcome != TRAIL_FULL:
        if sweep.fault >= sweep.faults and not _start_sweep(tables, state, proposer):
            return DONE
        goal, started = state.goals[sweep.target], registers.work
        sweep.demands, sweep.effort, sweep.tight = 0, 0, False
        if goal.soft:
            moves.grow_patch(tables, state, proposer, goal)
        elif goal.kind == COUNT:
            moves.flip_cell(tables, state, proposer, goal)
        elif is_route(goal):
            play_moves.propose(tables, state, proposer, goal)
        elif goal.kind == CONNECTED:
            moves.propose_for_part(tables, state, proposer, goal)
        elif goal.value > goal.high:
            cycle_moves.open_loop(tables, state, proposer, goal)
        else:
            cycle_moves.close_loop(tables, state, proposer, goal)
        cleared = _clear_window(rules, wave, propagators.margin, proposer, goal)
        conflicts = proposer.parameters.conflicts + proposer.parameters.conflicts_per_slot * cleared
        outcome, limit, before = PAUSED, registers.backtracks + conflicts, goal.penalty
        while outcome == PAUSED and registers.backtracks < limit:
            outcome = advance_constrained(rules, wave, propagators, registers.work + _SLICE)
        read_change(wave, propagators.cells, state, proposer, cleared if outcome == DONE else 0)
        traversals = state.scratch.extent.stamp
        goal.unchanged = unchanged_steps(tables, state, goal) if goal.resumes else 0
        accepted = state.registers.changes > 0 and _is_acceptable(tables, state, proposer, goal)
        goal.unchanged = 0
        conclude_change(state, accepted)
        conclude_window(wave, cleared, accepted)
        if accepted and goal.penalty and is_route(goal):
            if state.scratch.extent.stamp == traversals + 1 and not goal.finish_is_free:
                copy_traversal(state.scratch, state.survey)  # the route's trial is still there
            else:
                measure(tables, state, goal)
        if goal.kind == CONNECTED and goal.penalty < before and state.registers.faults:
            note_join(state, sweep.part, sweep.partner)
        _adapt(proposer, goal, outcome == DONE, accepted, goal.penalty < before)
        registers.work = max(registers.work + state.registers.work, started + _LEAST_WORK)
        state.registers.work = 0
        goal.work += registers.work - started
    return TRAIL_FULL if outcome == TRAIL_FULL else PAUSED


@routine
def _start_sweep(tables: GoalTables, state: State, proposer: Proposer) -> bool:
    """Survey the goals in turn, soft ones last, up to one that is not met; False if all are."""
    parameters, sweep, goals = proposer.parameters, proposer.sweep, state.goals
    if sweep.number:
        last = goals[sweep.target]
        last.stalls = 0 if last.penalty < last.best else last.stalls + 1
        last.best = min(last.best, last.penalty)
        if last.penalty and last.stalls >= parameters.stalls_before_weighting:
            last.weight += 1
        if last.stalls:
            last.coverage = max(last.coverage - parameters.coverage_loss, 0)
        patience = parameters.stalls_before_settling + len(state.tiles) / parameters.cells_per_stall
        if last.soft and (last.stalls >= patience or last.work > last.most_work):
            last.low = last.penalty = last.trial_penalty = 0
    for goal in goals:
        if goal.kind == COUNT and not sweep.number:  # from then on, counts are kept exact
            measure(tables, state, goal)
            if goal.soft:
                goal.low = int(parameters.kept_share * max(goal.low, goal.value))
                goal.penalty = goal.trial_penalty = max(goal.low - goal.value, 0)
    for soft in (False, True):
        for turn in range(len(goals)):
            number = (sweep.target + 1 + turn) % len(goals)
            goal = goals[number]
            if goal.kind != COUNT and not soft:
                measure(tables, state, goal)
            if is_route(goal) and goal.penalty >= NO_ROUTE:
                moves.measure_gaps(state, proposer, goal)
                measure(tables, state, goal)
            if goal.penalty and goal.soft == soft:
                sweep.number, sweep.target = sweep.number + 1, number
                sweep.fault = sweep.tries = 0
                sweep.faults = max(state.registers.faults, 1) if _lists_faults(goal) else 1
                if goal.kind == CONNECTED and goal.stalls >= parameters.stalls_before_largest:
                    sweep.faults = max(goal.value, 1)
                return True
    return False


@inline
def _lists_faults(goal: Goal) -> bool:
    """The moves of other goals pick a fresh place for each try."""
    return goal.kind == CONNECTED or (goal.kind == LOOPS and goal.value > goal.high)


@routine
def _clear_window(rules: Tables, wave: Wave, margin: int, proposer: Proposer, goal: Goal) -> int:
    """Clear a ball round the demands, and make them hold in it. Returns how many slots it has."""
    parameters, sweep, registers = proposer.parameters, proposer.sweep, wave.registers
    centres, stalls, registers.stamp = 0, goal.stalls, registers.stamp + 1
    for index in range(sweep.demands):
        slot = proposer.centres[proposer.demands[index, 0]]
        if wave.stamps[slot] != registers.stamp:
            wave.stamps[slot], wave.ball[centres], centres = registers.stamp, slot, centres + 1
    if draw_share(wave.random) >= parameters.wide_odds:
        stalls = min(stalls, parameters.usual_stalls)
    widest = 1 + parameters.radius_per_try * (sweep.tries % parameters.radius_cycle + stalls)
    radius = min(int(goal.widening + widest * draw_share(wave.random)), parameters.most_radius)
    radius += parameters.play_radius if goal.one_way and not sweep.gentle else 0
    radius = 0 if sweep.tight else radius
    cleared = clear_ball(rules, wave, centres, proposer.least_radius + radius, margin)
    for index in range(sweep.demands):
        cell, tiles = proposer.demands[index, 0], proposer.demands[index, 1]
        patterns = proposer.sets[tiles, proposer.offset[cell]]
        narrow(wave, proposer.owner[cell], patterns, len(patterns))
    odds = 0 if goal.one_way else parameters.keeping_odds  # or a ledge would be one tile wide
    registers.keeping = sweep.gentle or draw_share(wave.random) < odds
    registers.size_limit = registers.least_size_limit  # failures elsewhere say nothing of this one
    return cleared


@inline
def read_change(wave: Wave, cells: Cells, state: State, proposer: Proposer, filled: int) -> None:
    """List the cells that the first so many slots of the window have changed."""
    for slot in wave.ball[:filled]:
        pattern = only_pattern(wave, slot, wave.domains.shape[1])
        for place in owned_by(cells, slot):
            cell = cells.owned[place]
            state.tiles[cell] = proposer.blocks[pattern, cells.offset[cell]]
            if state.tiles[cell] != state.kept[cell]:
                state.changed[state.registers.changes] = cell
                state.registers.changes += 1


@routine
def _is_acceptable(tables: GoalTables, state: State, proposer: Proposer, target: Goal) -> bool:
    """Whether the change lowers the weighted penalties, or leaves them where that may lead on.

    The target is measured first, since a change that does not help it need not be looked at.
    """
    parameters, sweep, balance = proposer.parameters, proposer.sweep, 0.0
    stalled = target.stalls >= parameters.stalls_before_drifting
    drifting = is_route(target) or (stalled and not target.soft)
    effort = parameters.effort << min(target.stalls + target.weight - 1, _MOST_DOUBLINGS)
    effort += sweep.effort
    for turn in range(-1, len(state.goals)):
        goal = target if turn < 0 else state.goals[turn]
        other_route = turn >= 0 and is_route(goal)
        if turn == sweep.target or (other_route and goal.penalty):
            continue
        rise = measure_change(tables, state, goal, effort)
        if other_route and rise >= NO_ROUTE:
            rise = parameters.lost_route
        elif goal.kind >= REACH:  # one change can gain many nodes, and should not buy many faults
            rise = np.sign(rise)
        # All soft goals together weigh less than any other, so they only break ties.
        balance += np.sign(rise) / len(state.goals) if goal.soft else goal.weight * rise
        if balance > 0 or (balance == 0 and not drifting):
            return False
    return True


@routine
def conclude_window(wave: Wave, cleared: int, accepted: bool) -> None:
    """Make the window's patterns part of the level, or put the old ones back."""
    registers, words = wave.registers, wave.domains.shape[1]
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
    sweep.windows_kept += 1 if accepted else 0
    if not filled:
        most = (
            parameters.most_widening_for_count
            if goal.kind == COUNT and not goal.soft
            else parameters.most_widening
        )
        goal.widening = min(goal.widening + parameters.widening, most)
    elif sweep.demands:
        goal.widening = max(goal.widening - parameters.narrowing, 0)
    if is_route(goal) and not accepted:
        sweep.cut_width //= parameters.cut_narrowing
    elif is_route(goal) and not nearer:
        sweep.cut_width = min(sweep.cut_width + parameters.cut_widening, parameters.widest_cut)
    most_tries = parameters.tries_per_fault if _lists_faults(goal) else parameters.tries_in_vain
    if not goal.penalty:
        sweep.fault = sweep.faults
    elif nearer and not _lists_faults(goal):
        sweep.tries = 0
    elif nearer or sweep.tries >= most_tries:
        sweep.fault, sweep.tries = sweep.fault + 1, 0
