"""Arc consistency: ways to work out which patterns a slot still allows its neighbours.

All fill `wave.supports`, reach the same fixpoint, and return the work that they did.
"""

from typing import Any

from girih.solvers.jit.bits import (
    LANES,
    byte_at,
    empty_half,
    empty_vector,
    lowest_bit,
    occupied_bytes,
    signed,
    store,
    unite,
    unsigned,
)
from girih.solvers.jit.decorators import inline
from girih.solvers.wfc.kernels.tables import BYTE_ROWS, DENSE_WORDS, RUN, Tables
from girih.solvers.wfc.kernels.wave import Wave


@inline
def by_table(tables: Tables, wave: Wave, slot: int, ports: int, words: int) -> int:
    """Bitsets: unite one row of a table for each byte of the domain, for all ports at once."""
    row = -(-ports * words // LANES) * LANES
    if 2 * ports * words <= LANES:
        store(_united(empty_half(), tables, wave, slot, 0, row, words), wave.supports, 0)
    elif words <= DENSE_WORDS:
        for part in range(0, row, LANES):
            union = _united(empty_vector(), tables, wave, slot, part, row, words)
            store(union, wave.supports, part)
    elif len(tables.by_byte):
        _by_occupied_bytes(tables, wave, slot, row, words)
    else:
        return _by_rows(tables, wave, slot, row, words)
    return 1 + words // 4


@inline
def _united(
    union: Any, tables: Tables, wave: Wave, slot: int, part: int, row: int, words: int
) -> Any:
    """A vector with one part of each byte's row."""
    for word in range(words):
        bits = wave.domains[slot, word]
        for byte in range(8):
            if word == words - 1 and byte == 4 and len(wave.options) <= 64 * word + 32:
                break  # no pattern lies beyond
            value = signed((bits >> unsigned(8 * byte)) & unsigned(255))
            start = ((8 * word + byte) * BYTE_ROWS + value) * row
            union = unite(union, tables.by_byte, start + part)
    return union


@inline
def _by_occupied_bytes(tables: Tables, wave: Wave, slot: int, row: int, words: int) -> None:
    """It takes four bytes at a time, so the loop mostly runs once and its end is predictable."""
    begun = False
    for first in range(0, words, 8):
        count, left = min(words - first, 8), unsigned(0)
        last = unsigned(1) << unsigned(8 * count - 1)  # stands in if fewer than four are left
        for word in range(count):
            left |= occupied_bytes(wave.domains[slot, unsigned(first + word)]) << unsigned(8 * word)
        while left:
            second = _less_lowest(left)
            third = _less_lowest(second)
            fourth = _less_lowest(third)
            starts = (
                _row_of(wave, slot, 8 * first + signed(lowest_bit(left)), words) * row,
                _row_of(wave, slot, 8 * first + signed(lowest_bit(second | last)), words) * row,
                _row_of(wave, slot, 8 * first + signed(lowest_bit(third | last)), words) * row,
                _row_of(wave, slot, 8 * first + signed(lowest_bit(fourth | last)), words) * row,
            )
            for part in range(0, row, LANES):
                union = unite(empty_vector(), wave.supports, part) if begun else empty_vector()
                for start in starts:
                    union = unite(union, tables.by_byte, start + part)
                store(union, wave.supports, part)
            left, begun = _less_lowest(fourth), True


@inline
def _by_rows(tables: Tables, wave: Wave, slot: int, row: int, words: int) -> int:
    """With thousands of patterns, each supports so few that its row is nearly all zeros."""
    for part in range(0, row, LANES):
        store(empty_vector(), wave.supports, part)
    for word in range(words):
        bits = wave.domains[slot, word]
        while bits:
            pattern = unsigned(64 * word) + lowest_bit(bits)
            bits &= bits - unsigned(1)
            start, end = tables.row_starts[pattern], tables.row_starts[pattern + unsigned(1)]
            for run in range(start, end, RUN):
                for entry in range(RUN):
                    place = unsigned(run + entry)
                    wave.supports[tables.row_words[place]] |= tables.row_bits[place]
    return 1 + words // 4 + int(wave.sizes[slot])


@inline
def _less_lowest(bits: int) -> int:
    return unsigned(bits & (bits - 1))


@inline
def _row_of(wave: Wave, slot: int, byte: int, words: int) -> int:
    return signed(byte * BYTE_ROWS + byte_at(wave.domains, signed(slot) * 8 * words + byte))


@inline
def by_labels(tables: Tables, wave: Wave, slot: int, ports: int, words: int) -> int:
    """Bitsets, where no table fits: unite what each pattern supports. AC-4 counts on the way."""
    counting = len(wave.counters) > 0
    for index in range(ports * words):
        wave.supports[index] = 0
    for word in range(words):
        bits = wave.domains[slot, word]
        while bits:
            pattern = unsigned(64 * word) + lowest_bit(bits)
            bits &= bits - unsigned(1)
            for port in range(ports):
                link = tables.links[slot, port]
                near = tables.near[link, pattern]
                for pair in range(tables.partner_starts[near], tables.partner_starts[near + 1]):
                    far = tables.partners[pair]
                    if counting:
                        wave.counters[slot, port, far - tables.far_starts[link]] += 1
                    _mark(tables, wave, port * words, far, True)
    return 1 + words // 4 + int(wave.sizes[slot])


@inline
def by_counters(tables: Tables, wave: Wave, slot: int, ports: int, words: int) -> int:
    """AC-4: a counter for each label that a neighbour can show holds how many patterns support it.

    Each pattern that has gone takes one off a counter on each side; at 0, the label is banned.
    """
    work = 1
    for index in range(ports * words):
        wave.supports[index] = ~unsigned(0)
    for word in range(words):
        gone = wave.counted[slot, word] & ~wave.domains[slot, word]
        while gone:
            pattern = unsigned(64 * word) + lowest_bit(gone)
            gone &= gone - unsigned(1)
            work += 1
            for port in range(ports):
                link = tables.links[slot, port]
                near = tables.near[link, pattern]
                for pair in range(tables.partner_starts[near], tables.partner_starts[near + 1]):
                    far = tables.partners[pair]
                    wave.counters[slot, port, far - tables.far_starts[link]] -= 1
                    if wave.counters[slot, port, far - tables.far_starts[link]] == 0:
                        _mark(tables, wave, port * words, far, False)
    return work


@inline
def find_supports(tables: Tables, wave: Wave, slot: int, ports: int, words: int) -> int:
    """Use the propagator that the wave was made for."""
    if len(wave.counters) == 0:
        if tables.tabled[slot]:
            return by_table(tables, wave, slot, ports, words)
    elif _has_counts(wave, slot, words):
        work = by_counters(tables, wave, slot, ports, words)
        _note_counts(wave, slot, words)
        return work
    else:
        for port in range(ports):
            for label in range(wave.counters.shape[2]):
                wave.counters[slot, port, label] = 0
        _note_counts(wave, slot, words)
    return by_labels(tables, wave, slot, ports, words)


@inline
def _has_counts(wave: Wave, slot: int, words: int) -> bool:
    counted = unsigned(0)
    for word in range(words):
        counted |= wave.counted[slot, word]
    return bool(counted)


@inline
def _note_counts(wave: Wave, slot: int, words: int) -> None:
    for word in range(words):
        wave.counted[slot, word] = wave.domains[slot, word]


@inline
def _mark(tables: Tables, wave: Wave, first: int, far: int, supported: bool) -> None:
    """Add the patterns that have a far label to one port's supports, or take them out."""
    for member in range(tables.member_starts[far], tables.member_starts[far + 1]):
        index = unsigned(first + tables.member_words[member])
        if not supported:
            wave.supports[index] &= ~tables.member_bits[member]
        elif wave.supports[index] & tables.member_bits[member]:
            return  # no two labels share a pattern, so this one has been added
        else:
            wave.supports[index] |= tables.member_bits[member]
