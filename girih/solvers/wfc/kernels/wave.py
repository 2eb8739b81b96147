"""The state of a search, and the one way in which its domains change."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.models.fields.couplings import Couplings
from girih.solvers.jit.arrays import Indices
from girih.solvers.jit.bits import Words, count_bits, lowest_bit, signed, unsigned
from girih.solvers.jit.decorators import inline
from girih.solvers.jit.records import Index
from girih.util.arrays import Floats

Ends = tuple[int, int]  # of the queue and of the trail

SIZE_UNIT = 2**16
TRAILED, QUEUED = 1, 2
# The rows of `Wave.sequence`: the slot in each place, block after block; each slot's place; and
# for each place, where its block ends.
SLOTS, PLACES, ENDS = range(3)


class Registers:
    order: int  # see `order`
    mode: int  # see `search`
    begun: bool
    head: int  # the queue is queue[head:tail], modulo its length
    tail: int
    trail_size: int
    settled: int  # the slots on the trail up to here have their rank
    settling: int  # where a pass over it that was paused is to end; or 0
    depth: int  # decisions that can be taken back
    cursor: int  # all slots before this place in the sequence are decided or ranked
    horizon: int  # slots from this place on wait until those before are decided
    period: int  # slots to decide between two corrections of the weights; 0 for no feedback
    pending: int  # slots decided since the last one
    overshoot: float  # the slots by which a finished draft lies beyond what a target tolerates
    keeping: bool  # whether a slot takes its last pattern again where it can
    stopped: bool  # whether a search that goes step by step has shown this state
    size_limit: int  # slots with at most this / SIZE_UNIT patterns propagate
    least_size_limit: int
    oldest_first: bool  # whether slots of one rank come up in the order in which they got it
    shares_failures: bool  # whether the slots that a contradiction clears take over its count
    upright: bool  # whether things stand on a ground, in 3D
    stamp: int  # the number of the latest ball
    cleared: int  # slots, by local restarts
    work: int  # roughly, revisions of small domains
    decisions: int
    backtracks: int
    repairs: int


class Link:
    next: Index
    previous: Index


class Wave(NamedTuple):
    """Arrays by slot have a spare last entry, which stands for a missing neighbour.

    Its domain is empty, so narrowing it changes nothing and needs no test.
    """

    registers: Registers
    random: Words
    start: Words  # [slot, word]: the domains before any decision
    domains: Words  # [slot, word]: the patterns that are left, as bits
    sizes: Indices  # how many there are
    sequence: Indices  # the order in which slots come up
    weight_rows: Indices  # each slot's row of `weights`
    weights: Floats  # [row, pattern]
    zones: Indices  # each slot's row of the next; empty unless terrains are laid out
    zone_factors: Floats  # [zone, pattern]
    targets: NDArray[Any]  # this and the next four are for `feedback`
    terms: NDArray[Any]
    entries: NDArray[Any]
    fresh: Indices  # the slots decided since the last correction
    tallied: Indices  # the pattern that each slot counts for
    pair_factors: Couplings  # by pattern; it has no ports without potentials
    queue: Indices  # slots whose neighbours have yet to hear of their change
    trail: Indices  # the slots that changed, in order,
    trail_domains: Words  # and what they held before
    listed: NDArray[np.uint8]  # QUEUED, and TRAILED if a slot is on the trail beyond `settled`
    decisions: Indices  # [depth]: slot, pattern, and the trail's size before
    links: NDArray[Any]  # a `Link` for each slot and rank: a bucket queue, by rank
    supports: Words  # [port, word], flat: what the slot being revised allows its neighbours
    counters: NDArray[np.uint16]  # AC-4: [slot, port, far label]; empty for the bitset propagator
    counted: Words  # AC-4: the domain that a slot's counters stand for; empty if they are stale
    failures: Indices  # contradictions in each slot
    ball: Indices  # the slots round a contradiction, nearest first
    stamps: Indices  # the latest ball that each slot was in
    options: Indices  # the patterns that a decision chooses from,
    totals: Floats  # and their running weight
    patterns: NDArray[np.int32]  # each slot's pattern in the last answer


@inline
def narrow(wave: Wave, slot: int, allowed: Words, words: int) -> None:
    """Keep in a slot only the patterns that are allowed."""
    registers = wave.registers
    ends = registers.tail, registers.trail_size
    registers.tail, registers.trail_size = narrowed(wave, slot, allowed, 0, 64 * words, words, ends)


@inline
def narrowed(
    wave: Wave, slot: int, allowed: Words, first: int, largest: int, words: int, ends: Ends
) -> Ends:
    """`narrow` to `allowed[first:]`, for a caller that holds the ends in variables.

    Only a small domain is queued. This is the innermost step, and has no branch: entries are
    always written, and count only if the domain changed.
    """
    size = 0
    for word in range(words):
        bits = wave.trail_domains.flat[unsigned(ends[1] * words + word)] = wave.domains[slot, word]
        bits &= allowed[unsigned(first + word)]
        wave.domains[slot, word] = bits
        size += signed(count_bits(bits))
    lists = (TRAILED + QUEUED * (size <= largest)) * (size != wave.sizes[slot])
    wave.sizes[slot] = size
    return _append(wave, slot, lists, ends)


@inline
def assign(wave: Wave, slot: int, pattern: int, keep: bool, words: int) -> None:
    """Leave a slot with just one of its patterns, or with all but that one."""
    for word in range(words):
        bit = _bit(pattern, word)
        wave.supports[word] = bit if keep else ~bit
    narrow(wave, slot, wave.supports, words)


@inline
def restore(wave: Wave, slot: int, domains: Words, row: int, words: int) -> None:
    """Give a slot a domain that may be wider than the one it has."""
    size = 0
    for word in range(words):
        wave.domains[slot, word] = domains[row, word]
        size += signed(count_bits(domains[row, word]))
    wave.sizes[slot] = size
    forget_counts(wave, slot)


@inline
def rewind(wave: Wave, slot: int) -> None:
    """Move the cursor back to a slot that is open again."""
    registers = wave.registers
    registers.cursor = min(registers.cursor, signed(wave.sequence[PLACES, slot]))


@inline
def restore_pattern(wave: Wave, slot: int, words: int) -> None:
    """Give a slot its pattern of the last answer."""
    for word in range(words):
        wave.domains[slot, word] = _bit(wave.patterns[slot], word)
    wave.sizes[slot] = 1
    forget_counts(wave, slot)


@inline
def only_pattern(wave: Wave, slot: int, words: int) -> int:
    """The pattern of a decided slot."""
    pattern = 0
    for word in range(words):
        bits = wave.domains[slot, word]
        pattern += (64 * word + signed(lowest_bit(bits))) * (bits != 0)
    return pattern


@inline
def forget_counts(wave: Wave, slot: int) -> None:
    """Have AC-4 count a slot's supports anew, and so tell its neighbours everything again."""
    for word in range(wave.counted.shape[1]):
        wave.counted[slot, word] = 0


@inline
def touch(wave: Wave, slot: int, words: int) -> None:
    """Put a slot on the trail as it is."""
    registers = wave.registers
    for word in range(words):
        wave.trail_domains[unsigned(registers.trail_size), word] = wave.domains[slot, word]
    registers.trail_size = _append(wave, slot, TRAILED, (registers.tail, registers.trail_size))[1]


@inline
def enqueue(wave: Wave, slot: int, wanted: bool) -> None:
    registers = wave.registers
    registers.tail = _append(wave, slot, QUEUED * wanted, (registers.tail, registers.trail_size))[0]


@inline
def clear_queue(wave: Wave) -> None:
    registers = wave.registers
    for position in range(registers.head, registers.tail):
        wave.listed[wave.queue[position & (len(wave.queue) - 1)]] &= TRAILED
    registers.head = registers.tail


@inline
def _bit(pattern: int, word: int) -> int:
    return unsigned(pattern >> 6 == word) << unsigned(pattern & 63)


@inline
def _append(wave: Wave, slot: int, lists: int, ends: Ends) -> Ends:
    """Write a slot behind the queue and the trail. It stays in those `lists` that it is new to."""
    tail, trail_size = ends
    wave.queue[unsigned(tail & (len(wave.queue) - 1))] = wave.trail[unsigned(trail_size)] = slot
    known = signed(wave.listed[slot])
    wave.listed[slot] = known | lists
    new = lists & ~known
    return tail + (new >> 1), trail_size + (new & 1)
