"""Wave Function Collapse: decide a slot, propagate, and backtrack or restart locally.

The search can pause after any step, so that Python can look at the clock, and where it
pauses changes nothing.
"""

import numpy as np

from girih.solvers.jit.bits import signed, unsigned
from girih.solvers.jit.decorators import inline, kernel, routine
from girih.solvers.jit.random import draw_below
from girih.solvers.wfc.kernels.arc_consistency import find_supports
from girih.solvers.wfc.kernels.feedback import begin_feedback, correct, end_feedback, note
from girih.solvers.wfc.kernels.local_restart import restart_near
from girih.solvers.wfc.kernels.order import (
    SCANLINE,
    clear_ranks,
    draw_pattern,
    lowest_ranked,
    next_slot,
    open_block,
    rerank,
)
from girih.solvers.wfc.kernels.propagators import Propagators, enforce
from girih.solvers.wfc.kernels.tables import Tables
from girih.solvers.wfc.kernels.wave import (
    QUEUED,
    SIZE_UNIT,
    SLOTS,
    TRAILED,
    Wave,
    assign,
    clear_queue,
    enqueue,
    narrowed,
    only_pattern,
    restore,
    restore_pattern,
    rewind,
    touch,
)

# What a search is for.
PRUNE = 0  # propagate, and decide nothing
RESTART = 1  # keep just the last decision, and clear a ball when taking it back is not enough
BACKTRACK = 2  # keep every decision on the trail: complete
STEP = 3  # the same, but stop before each decision
REFILL = 4  # backtrack within a ball that was cleared in a whole level

# Why it returned.
PAUSED, DONE, EXHAUSTED, TRAIL_FULL, SETTLED = range(5)


@kernel
def begin(wave: Wave, constrained: bool | np.bool_) -> None:
    """Start from `wave.start`, which must be arc consistent unless the mode is to prune it.

    A search that is `keeping` starts from the patterns that it is given. One can begin again.
    """
    registers = wave.registers
    if registers.begun:
        _forget(wave)
    registers.begun, registers.size_limit = True, registers.least_size_limit
    slots, words = wave.start.shape
    for slot in range(slots):
        restore(wave, slot, wave.start, slot, words)
    for slot in range(slots if registers.keeping or registers.mode == PRUNE or constrained else 0):
        if registers.keeping and wave.patterns[slot] >= 0:
            restore_pattern(wave, slot, words)
        if registers.keeping or registers.mode == PRUNE:
            enqueue(wave, slot, wave.sizes[slot] < len(wave.options))
        if constrained:
            touch(wave, slot, words)
    if registers.period:  # first, since ranks by entropy read the weights
        begin_feedback(wave)
    if registers.mode != PRUNE:
        clear_ranks(wave)
        open_block(wave, words)
        if registers.order != SCANLINE:  # growth from a corner would show
            rerank(wave, wave.sequence[SLOTS, draw_below(wave.random, registers.horizon)], words)


@inline
def _forget(wave: Wave) -> None:
    """Leave nothing that could steer the next search. The counts of work go on."""
    registers = wave.registers
    registers.head = registers.tail = registers.trail_size = registers.settled = 0
    registers.settling = registers.depth = registers.cursor = registers.horizon = 0
    registers.stamp = 0
    for slot in range(len(wave.sizes)):
        wave.listed[slot] = wave.failures[slot] = wave.stamps[slot] = 0


@kernel
def advance(tables: Tables, wave: Wave, until: int) -> int:
    """Search until the work done reaches `until`."""
    ports, words = tables.neighbours.shape[1], wave.domains.shape[1]
    # The common sizes get a copy of the loop in which they are constants.
    if ports == 4 and words == 1:
        return _search(tables, wave, None, until, 4, 1)
    if ports == 4 and words == 2:
        return _search(tables, wave, None, until, 4, 2)
    if ports == 4 and words == 3:
        return _search(tables, wave, None, until, 4, 3)
    if ports == 4 and words == 4:
        return _search(tables, wave, None, until, 4, 4)
    return _search(tables, wave, None, until, ports, words)


@kernel
def advance_constrained(tables: Tables, wave: Wave, propagators: Propagators, until: int) -> int:
    return _search(
        tables, wave, propagators, until, tables.neighbours.shape[1], wave.domains.shape[1]
    )


@inline
def _search(
    tables: Tables, wave: Wave, propagators: Propagators | None, until: int, ports: int, words: int
) -> int:
    registers = wave.registers
    while registers.work < until:
        if registers.head != registers.tail and not registers.settling:
            emptied = _propagate(tables, wave, until, ports, words)
            margin = 1 if propagators is None else propagators.margin
            if emptied >= 0 and not _recover(tables, wave, emptied, margin):
                return EXHAUSTED
            continue
        if not registers.settling and len(wave.trail) - registers.trail_size <= len(wave.patterns):
            return TRAIL_FULL
        if not _settle(wave, propagators, until, words):
            continue
        if 0 < registers.period <= registers.pending:
            correct(wave)
        if registers.mode == RESTART or registers.depth == 0:
            registers.depth = registers.trail_size = registers.settled = 0
        if registers.mode == PRUNE:
            return DONE
        chosen = lowest_ranked(wave) if registers.mode == REFILL else next_slot(wave, words)
        if chosen < 0:
            for slot in range(0 if registers.mode == REFILL else len(wave.patterns)):
                wave.patterns[slot] = only_pattern(wave, slot, words)
            if registers.period:
                end_feedback(wave)
            return DONE
        if registers.mode == STEP:
            registers.stopped = not registers.stopped
            if registers.stopped:
                return SETTLED
        _decide(tables, wave, unsigned(chosen), words)
    return PAUSED


@inline
def _propagate(tables: Tables, wave: Wave, until: int, ports: int, words: int) -> int:
    """Narrow the neighbours of each queued slot to what it supports.

    Returns the first slot that has no pattern left, or -1.
    """
    registers = wave.registers
    head, work, ends = registers.head, registers.work, (registers.tail, registers.trail_size)
    largest, emptied = registers.size_limit // SIZE_UNIT, -1
    while head != ends[0] and work < until:
        slot = wave.queue[unsigned(head & (len(wave.queue) - 1))]
        wave.listed[slot] &= TRAILED
        head += 1
        if not wave.sizes[slot]:
            emptied = signed(slot)
            break
        work += find_supports(tables, wave, slot, ports, words)
        for port in range(ports):
            neighbour = tables.neighbours[slot, port]
            ends = narrowed(wave, neighbour, wave.supports, port * words, largest, words, ends)
    registers.head, registers.work = head, work
    registers.tail, registers.trail_size = ends
    return emptied


@inline
def _settle(wave: Wave, propagators: Propagators | None, until: int, words: int) -> bool:
    """Rank the changed slots and show them to the propagators; False if more is to be done."""
    registers = wave.registers
    end = registers.settling or registers.trail_size
    for entry in range(unsigned(registers.settled), unsigned(end)):
        slot = wave.trail[entry]
        wave.listed[slot] &= QUEUED
        if registers.period:
            note(wave, slot)
        if registers.order != SCANLINE:
            rerank(wave, slot, words)
        if propagators is not None:
            enforce(propagators, wave, entry, words)
            if registers.work >= until:
                registers.settled, registers.settling = entry + 1, end
                return False
    registers.settled, registers.settling = end, 0
    return bool(registers.trail_size == end and registers.head == registers.tail)


@inline
def _decide(tables: Tables, wave: Wave, slot: int, words: int) -> None:
    registers = wave.registers
    pattern = draw_pattern(tables, wave, slot, words)
    depth = unsigned(registers.depth)
    wave.decisions[depth, 0], wave.decisions[depth, 1] = slot, pattern
    wave.decisions[depth, 2] = registers.trail_size
    registers.depth += 1
    registers.decisions += 1
    registers.size_limit = max(
        registers.size_limit - (registers.size_limit >> 7), registers.least_size_limit
    )
    assign(wave, slot, pattern, True, words)


@routine
def _recover(tables: Tables, wave: Wave, slot: int, margin: int) -> bool:
    """Go on after a slot has lost its last pattern; False if there is no way to.

    Each contradiction makes propagation reach further, and each decision a little less far.
    So loose rules pay for little of it, and stiff ones get what they need.
    """
    registers = wave.registers
    further = registers.size_limit // 25 * min(signed(wave.failures[slot]) + 1, 8)
    registers.size_limit = min(registers.size_limit + further, len(wave.options) * SIZE_UNIT)
    if registers.depth:
        registers.depth -= 1
        registers.backtracks += 1
        decision = wave.decisions[registers.depth]
        undo(wave, signed(decision[2]))
        assign(wave, decision[0], signed(decision[1]), False, wave.domains.shape[1])
    elif registers.mode == RESTART:
        restart_near(tables, wave, slot, margin)
    else:
        return False
    return True


@routine
def undo(wave: Wave, trail_size: int) -> None:
    """Go back to when the trail had that size and nothing was left to propagate."""
    registers, words = wave.registers, wave.domains.shape[1]
    clear_queue(wave)
    while registers.trail_size > trail_size:
        registers.trail_size -= 1
        entry = unsigned(registers.trail_size)
        slot = wave.trail[entry]
        wave.listed[slot] = 0
        restore(wave, slot, wave.trail_domains, entry, words)
        rewind(wave, slot)
        if registers.order != SCANLINE and registers.trail_size < registers.settled:
            rerank(wave, slot, words)
    registers.settled, registers.settling = trail_size, 0
