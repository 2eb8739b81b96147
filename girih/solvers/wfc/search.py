"""Wave Function Collapse: decide a slot, propagate, and take back or repair what fails.

The search can pause after any step, so that Python can look at the clock, and where it
pauses changes nothing.
"""

from girih.solvers.native.bits import lowest_bit, signed, unsigned
from girih.solvers.native.jit import inline, kernel
from girih.solvers.native.random import draw_below
from girih.solvers.wfc.order import (
    ENTROPY,
    SCANLINE,
    clear_ranks,
    draw_pattern,
    next_slot,
    rerank,
)
from girih.solvers.wfc.repair import repair
from girih.solvers.wfc.supports import find_supports
from girih.solvers.wfc.tables import Tables
from girih.solvers.wfc.wave import REACH_UNIT, Wave, assign, dequeue, enqueue, narrow, restore

# What a search is for.
PRUNE = 0  # propagate, and decide nothing
BACKTRACK = 1  # keep every decision on the trail: complete
REPAIR = 2  # keep just the last one, and clear a ball when taking it back is not enough

# Why it returned.
PAUSED, DONE, EXHAUSTED, TRAIL_FULL = range(4)

_NONE = -1
KEEP = 1
UP = 10


@kernel
def begin(wave: Wave) -> None:
    """Start from `wave.start`. Unless the goal is to prune it, it must be arc consistent."""
    registers = wave.registers[0]
    slots, words = wave.start.shape
    clear_ranks(wave)
    origin = draw_below(wave.random, slots)
    for slot in range(slots):
        restore(wave, slot, wave.start, slot, words)
        narrowed = wave.sizes[slot] < len(wave.options)
        if registers.goal == PRUNE:
            enqueue(wave, slot, narrowed)
        elif registers.order != SCANLINE and (
            narrowed or slot == origin or registers.order == ENTROPY
        ):
            rerank(wave, slot, words)


@kernel
def advance(tables: Tables, wave: Wave, until: int, reject: bool) -> int:
    """Search until the work done reaches `until`; first go back from an answer if `reject`."""
    ports, words = tables.neighbours.shape[1], wave.domains.shape[1]
    if reject and not _backtrack(wave, words):
        return EXHAUSTED
    # The common sizes get a copy of the loop in which they are constants.
    if ports == 4 and words == 1:
        outcome = search(tables, wave, until, 4, 1)
    elif ports == 4 and words == 2:
        outcome = search(tables, wave, until, 4, 2)
    else:
        outcome = search(tables, wave, until, ports, words)
    if outcome == DONE:
        for slot in range(len(wave.patterns)):
            wave.patterns[slot] = only_pattern(wave, slot, words)
    return outcome


@inline
def search(tables: Tables, wave: Wave, until: int, ports: int, words: int) -> int:
    registers = wave.registers[0]
    while registers.work < until:
        if registers.head != registers.tail:
            slot = dequeue(wave)
            if wave.sizes[slot]:
                _revise(tables, wave, slot, ports, words)
                continue
            if registers.goal == REPAIR:
                registers.reach += (
                    registers.reach * UP // 100 * min(signed(wave.failures[slot]) + 1, 8)
                )
                registers.reach = min(registers.reach, 64 * words * REACH_UNIT)
            if not _backtrack(wave, words):
                if registers.goal != REPAIR:
                    return EXHAUSTED
                repair(tables, wave, slot, 1, words)
            continue
        _settle(wave, words)
        if registers.goal != BACKTRACK and registers.depth >= KEEP:
            registers.depth = registers.trail_size = registers.settled = 0
        elif registers.depth == 0:
            registers.trail_size = registers.settled = 0
        if len(wave.trail) - registers.trail_size <= len(wave.patterns):
            return TRAIL_FULL
        chosen = _NONE if registers.goal == PRUNE else next_slot(wave)
        if chosen == _NONE:
            return DONE
        _decide(wave, unsigned(chosen), words)
    return PAUSED


@inline
def only_pattern(wave: Wave, slot: int, words: int) -> int:
    pattern = 0
    for word in range(words):
        bits = wave.domains[slot, word]
        pattern += (64 * word + signed(lowest_bit(bits))) * (bits != 0)
    return pattern


@inline
def _revise(tables: Tables, wave: Wave, slot: int, ports: int, words: int) -> None:
    """Narrow a slot's neighbours to what it supports."""
    registers = wave.registers[0]
    registers.work += find_supports(tables, wave, slot, ports, words)
    reach = signed(unsigned(registers.reach) // unsigned(REACH_UNIT))
    for port in range(ports):
        narrow(wave, tables.neighbours[slot, port], wave.supports, port * words, reach, words)


@inline
def _settle(wave: Wave, words: int) -> None:
    """Rank the slots that have changed."""
    registers = wave.registers[0]
    for entry in range(unsigned(registers.settled), unsigned(registers.trail_size)):
        slot = wave.trail[entry]
        wave.trailed[slot] = False
        if registers.order != SCANLINE:
            rerank(wave, slot, words)
    registers.settled = registers.trail_size


@inline
def _decide(wave: Wave, slot: int, words: int) -> None:
    registers = wave.registers[0]
    pattern = draw_pattern(wave, slot, words)
    depth = unsigned(registers.depth)
    wave.decisions[depth, 0], wave.decisions[depth, 1] = slot, pattern
    wave.decisions[depth, 2] = registers.trail_size
    registers.depth += 1
    registers.decisions += 1
    registers.reach = max(registers.reach - (registers.reach >> 8), registers.least_reach)
    assign(wave, slot, pattern, True, words)


@inline
def _backtrack(wave: Wave, words: int) -> bool:
    """Take back the last decision and ban its pattern; False if there is none."""
    registers = wave.registers[0]
    if registers.depth == 0:
        return False
    registers.depth -= 1
    registers.backtracks += 1
    depth = unsigned(registers.depth)
    undo(wave, signed(wave.decisions[depth, 2]), words)
    assign(wave, wave.decisions[depth, 0], signed(wave.decisions[depth, 1]), False, words)
    return True


@inline
def undo(wave: Wave, trail_size: int, words: int) -> None:
    """Go back to when the trail had that size and nothing was left to propagate."""
    registers = wave.registers[0]
    while registers.head != registers.tail:
        dequeue(wave)
    while registers.trail_size > trail_size:
        registers.trail_size -= 1
        entry = unsigned(registers.trail_size)
        slot = wave.trail[entry]
        wave.trailed[slot] = False
        restore(wave, slot, wave.trail_domains, entry, words)
        registers.cursor = min(registers.cursor, signed(slot))
        if registers.order != SCANLINE and registers.trail_size < registers.settled:
            rerank(wave, slot, words)
    registers.settled = trail_size
