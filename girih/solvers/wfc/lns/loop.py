"""Large neighbourhood search: redraw a few cells at a time, and keep what brings the goals nearer.

A sweep measures every goal, takes one that is not met as its target, and goes through its faults.
"""

from typing import Any

from girih.solvers.jit.bits import signed
from girih.solvers.jit.decorators import inline, kernel, routine
from girih.solvers.jit.random import draw_below
from girih.solvers.wfc.kernels.local_restart import clear_ball
from girih.solvers.wfc.kernels.order import rerank
from girih.solvers.wfc.kernels.propagators import Propagators, require
from girih.solvers.wfc.kernels.search import DONE, PAUSED, TRAIL_FULL, advance_constrained, undo
from girih.solvers.wfc.kernels.tables import Tables
from girih.solvers.wfc.kernels.wave import Wave, only_pattern, restore_pattern
from girih.solvers.wfc.lns.components import change_in_components, survey_components
from girih.solvers.wfc.lns.moves import aim
from girih.solvers.wfc.lns.routes import NO_ROUTE, measure_gaps, route_penalty
from girih.solvers.wfc.lns.state import SPARE_BANK, Bench
from girih.solvers.wfc.lns.tables import ACYCLIC, CONNECTED, ROUTE, SUM, Plan

_TRIES = 6  # for each fault in a sweep
_ROUTE_TRIES = 24
_WIDEST_SLACK = 24
_WIDEST_CUT = 48


@kernel
def mend(
    tables: Tables, wave: Wave, propagators: Propagators, plan: Plan, bench: Bench, until: int
) -> int:
    """Work until every goal is met, or the work done reaches `until`."""
    registers = bench.registers[0]
    while wave.registers[0].work < until:
        if registers.fault >= registers.faults:
            if not _start_sweep(plan, bench, propagators, wave):
                return DONE
            continue
        goal = bench.goals[registers.target]
        before = goal.penalty
        aim(plan, bench, propagators, wave)
        cleared, limit = _clear(tables, wave, propagators, plan, bench)
        outcome = advance_constrained(tables, wave, propagators, limit)
        _read_change(wave, propagators, plan, bench, cleared, outcome)
        better = outcome == DONE and _is_better(plan, bench, wave)
        _conclude(wave, bench, cleared, better)
        registers.tries += 1
        if goal.kind >= ROUTE:  # wider cuts while they are walked round, narrower when they fail
            wider = registers.cut_width + 2 * (goal.penalty >= before)
            registers.cut_width = min(wider, _WIDEST_CUT) if better else registers.cut_width // 3
        if not goal.penalty:
            registers.fault = registers.faults
        elif goal.kind >= ROUTE or goal.kind == SUM:  # these find a fresh fault for each try
            registers.tries *= goal.penalty >= before
            registers.fault += registers.tries >= _ROUTE_TRIES
        elif goal.penalty < before or registers.tries >= _TRIES:
            registers.fault, registers.tries = registers.fault + 1, 0
        if outcome == TRAIL_FULL:
            return TRAIL_FULL
    return PAUSED


@routine
def _start_sweep(plan: Plan, bench: Bench, propagators: Propagators, wave: Wave) -> bool:
    """Pick the next goal that is not met, and list its faults; False if there is none."""
    registers, count = bench.registers[0], len(bench.goals)
    if registers.sweeps:
        last = bench.goals[registers.target]
        last.stalls = 0 if last.penalty < last.best else last.stalls + 1
        last.best = min(last.best, last.penalty)
        last.weight += last.stalls > 1 and last.penalty > 0
        registers.routes_watched |= last.stalls > 8
    registers.sweeps += 1
    unmet = 0
    for number in range(count):  # they are in the order of their kinds
        goal = bench.goals[number]
        registers.routes_watched |= goal.kind >= ROUTE and not unmet
        if goal.kind < ROUTE or registers.routes_watched:
            _measure(plan, bench, wave, number)
            unmet += goal.penalty > 0
    if not unmet:
        return False
    while True:
        registers.target = (registers.target + (registers.sweeps > 1)) % count
        goal = bench.goals[registers.target]
        if goal.penalty:
            break
        registers.target += registers.sweeps == 1
    if goal.kind >= ROUTE:
        measure_gaps(plan, bench, propagators, wave, goal)
        goal.penalty = route_penalty(plan, bench, registers.target, registers.bank)
        registers.end, registers.reached = registers.trial_end, registers.trial_reached
    elif goal.kind != SUM and registers.surveyed != registers.target:
        _measure(plan, bench, wave, registers.target)
    if goal.kind not in (CONNECTED, ACYCLIC) or not registers.faults:
        registers.faults, bench.faults[0, 0], bench.faults[0, 1] = 1, 0, 0
    registers.fault = registers.tries = 0
    return True


@routine
def _measure(plan: Plan, bench: Bench, wave: Wave, number: int) -> None:
    goal, registers = bench.goals[number], bench.registers[0]
    if goal.kind >= ROUTE:
        goal.penalty = route_penalty(plan, bench, number, SPARE_BANK)
        wave.registers[0].work += 1 + registers.trial_reached // 2
        return
    if goal.kind != SUM:
        goal.value = survey_components(plan, bench, number, registers.bank)
        registers.surveyed = number
    elif registers.sweeps == 1:
        for cell in range(len(bench.tiles) - 1):
            goal.value += plan.members[plan.counted[goal.region, cell], bench.tiles[cell]]
    goal.penalty = _excess(goal, goal.value)
    wave.registers[0].work += 1 + len(bench.tiles) // 4


@routine
def _clear(
    tables: Tables, wave: Wave, propagators: Propagators, plan: Plan, bench: Bench
) -> tuple[int, int]:
    """Clear a ball round the demands, and make them hold in it.

    Returns how many slots were cleared, and the work at which to give up filling them.
    """
    registers, words = bench.registers[0], wave.domains.shape[1]
    stalls = bench.goals[registers.target].stalls
    registers.attempts += 1
    registers.changes = centres = 0
    wave.registers[0].stamp += 1
    for index in range(registers.demands):
        slot = plan.centres[bench.demands[index, 0]]
        if wave.stamps[slot] != wave.registers[0].stamp:
            wave.stamps[slot], wave.ball[centres] = wave.registers[0].stamp, slot
            centres += 1
    # Wide balls cost more and help less, so even after many stalls only a few are wide.
    widest = 16 + 8 * (
        registers.tries % 8 + (min(stalls, 4) if draw_below(wave.random, 32) else stalls)
    )
    slack = (registers.slack + draw_below(wave.random, widest)) // 16
    radius = plan.least_radius + min(slack, _WIDEST_SLACK)
    cleared = clear_ball(tables, wave, centres, radius, propagators.margin)
    for index in range(registers.demands):
        require(
            propagators, wave, plan.sets, bench.demands[index, 0], bench.demands[index, 1], words
        )
    wave.registers[0].keeping = registers.gentle or draw_below(wave.random, 4) > 0
    constrained = len(propagators.watches) + len(propagators.separations) > 0
    budget = (20 + words) * (cleared + 8) * (9 if constrained else 1)
    return cleared, wave.registers[0].work + budget


@routine
def _read_change(
    wave: Wave, propagators: Propagators, plan: Plan, bench: Bench, cleared: int, outcome: int
) -> None:
    """List the cells that a filled ball has changed."""
    registers, words = bench.registers[0], wave.domains.shape[1]
    # Balls grow while they cannot be filled, and shrink while they can.
    registers.slack = min(max(registers.slack + (-1 if outcome == DONE else 2), 0), 64)
    for index in range(cleared if outcome == DONE else 0):
        slot = wave.ball[index]
        pattern = only_pattern(wave, slot, words)
        for place in range(
            propagators.cells.owned_starts[slot], propagators.cells.owned_starts[slot + 1]
        ):
            cell = propagators.cells.owned[place]
            bench.tiles[cell] = plan.blocks[pattern, propagators.cells.offset[cell]]
            bench.changed[registers.changes] = cell
            registers.changes += bench.tiles[cell] != bench.kept[cell]


@routine
def _is_better(plan: Plan, bench: Bench, wave: Wave) -> bool:
    """Whether the change lowers the weighted penalties, or leaves them where that may lead on.

    The target is measured first, since a change that does not help it need not be looked at.
    """
    registers, count = bench.registers[0], len(bench.goals)
    target = bench.goals[registers.target]
    drifting = target.kind >= ROUTE or target.stalls > 0
    first, end = bench.faults[registers.fault, 0], bench.faults[registers.fault, 1]
    effort = 4 * signed(end - first) + (64 << min(target.stalls + target.weight - 1, 14))
    balance = 0
    for turn in range(count + 1 if registers.changes else 0):
        number = turn - 1 if turn else registers.target
        goal = bench.goals[number]
        if turn and number == registers.target:
            continue
        goal.trial, goal.trial_penalty = goal.value, goal.penalty
        if goal.kind == SUM:
            for cell in bench.changed[: registers.changes]:
                counts = plan.members[plan.counted[goal.region, cell]]
                goal.trial += signed(counts[bench.tiles[cell]]) - counts[bench.kept[cell]]
            goal.trial_penalty = _excess(goal, goal.trial)
        elif goal.kind < ROUTE:
            change, work = change_in_components(plan, bench, number, effort)
            goal.trial += change
            goal.trial_penalty = _excess(goal, goal.trial)
            wave.registers[0].work += work
        elif not turn or (registers.routes_watched and not goal.penalty):
            end_node, reached = registers.trial_end, registers.trial_reached
            bank = SPARE_BANK if turn else 1 - registers.bank
            goal.trial_penalty = route_penalty(plan, bench, number, bank)
            wave.registers[0].work += registers.trial_reached // 2
            if turn:
                registers.trial_end, registers.trial_reached = end_node, reached
        balance += goal.weight * _felt(goal.trial_penalty - goal.penalty, turn > 0)
        if balance > 0 or (balance == 0 and not drifting):
            return False
    return bool(registers.changes)


@inline
def _felt(change: int, bystander: bool) -> int:
    """Losing a route counts for much, but not for so much that it can never be risked."""
    return min(change, 8) if bystander and change >= NO_ROUTE else change


@routine
def _conclude(wave: Wave, bench: Bench, cleared: int, accepted: bool) -> None:
    """Make the change part of the level, or take it back."""
    registers, words = bench.registers[0], wave.domains.shape[1]
    if not accepted:
        undo(wave, 0)
    wave.registers[0].depth = wave.registers[0].trail_size = wave.registers[0].settled = 0
    for slot in wave.ball[:cleared]:
        if accepted:
            wave.patterns[slot] = only_pattern(wave, slot, words)
        else:
            restore_pattern(wave, slot, words)
            rerank(wave, slot, words)
    for cell in bench.changed[: registers.changes]:
        bench.tiles[cell] = bench.kept[cell] = bench.tiles[cell] if accepted else bench.kept[cell]
    if accepted:
        registers.mends += 1
        for goal in bench.goals:
            goal.value, goal.penalty = goal.trial, goal.trial_penalty
        if bench.goals[registers.target].kind >= ROUTE:
            registers.bank = 1 - registers.bank
            registers.end, registers.reached = registers.trial_end, registers.trial_reached


@inline
def _excess(goal: Any, value: int) -> int:
    return int(max(goal.low - value, value - goal.high, 0))
