"""Local repair: clear the slots round a contradiction, and go on from there."""

from girih.solvers.native.bits import lowest_bit, signed, unsigned
from girih.solvers.native.jit import inline
from girih.solvers.wfc.tables import Tables
from girih.solvers.wfc.wave import Wave, enqueue, forget_counts, restore, touch

RADIUS = 3
GROWTH = 1.6


@inline
def repair(tables: Tables, wave: Wave, slot: int, margin: int, words: int) -> None:
    """Clear a ball round a slot.

    Its radius grows with the number of times that the count of failures here can be halved:
    3, 5, 3, 8, 3, 5, 3, 12, ... So any size is reached, but most repairs stay small. A radius that
    only ever grew would feed on the contradictions that refilling a large ball meets.
    """
    wave.registers[0].repairs += 1
    failures = wave.failures[slot] = wave.failures[slot] + 1
    radius = RADIUS * 1.0
    for _ in range(lowest_bit(unsigned(failures))):
        radius *= GROWTH
    clear_ball(tables, wave, slot, int(radius + 0.5), margin, words)


@inline
def clear_ball(
    tables: Tables, wave: Wave, centre: int, radius: int, margin: int, words: int
) -> int:
    """Reset the slots within `radius` steps, and have those in a margin round them speak again.

    Returns how many were reset; they are the first in `wave.ball`.
    """
    registers = wave.registers[0]
    registers.stamp += 1
    wave.stamps[centre] = wave.stamps[len(wave.patterns)] = registers.stamp
    wave.ball[0] = centre
    first, end, cleared = 0, 1, 0
    for steps in range(radius + margin + 1):
        last = end
        for index in range(first, last):
            slot = wave.ball[unsigned(index)]
            if steps <= radius:
                restore(wave, slot, wave.start, slot, words)
                registers.cursor = min(registers.cursor, signed(slot))
                cleared += 1
            elif steps == radius + 1:
                forget_counts(wave, slot)
                enqueue(wave, slot, wave.sizes[slot] < len(wave.options))
            if steps <= radius or margin > 1:
                touch(wave, slot, words)
            for port in range(tables.neighbours.shape[1]):
                neighbour = tables.neighbours[slot, port]
                wave.ball[unsigned(end)] = neighbour
                end += wave.stamps[neighbour] != registers.stamp
                wave.stamps[neighbour] = registers.stamp
        first = last
        if first == end:
            break
    registers.work += end
    return cleared
