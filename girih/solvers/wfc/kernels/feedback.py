"""Feedback control of the weights, so that a single level has the shares that are wanted of it.

A weight is not a share: neighbours force most slots, so what fits in most places comes out too
often. The search therefore tallies what it has placed, and a proportional-integral controller
scales the weights of whatever is short or in excess.
"""

from girih.solvers.jit.bits import unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.jit.records import Index
from girih.solvers.wfc.kernels.wave import Wave, only_pattern

_STRONGEST = 16.0  # the most that the proportional part can be
HEAVIEST = 2.0**900


class Target:
    """Some patterns in some slots, and the share of those slots that they are to have."""

    low: float
    high: float
    least: float  # the shares beyond which it is overshot
    most: float
    first_bias: float
    limit: float  # no bias goes beyond this, or below its inverse
    rate: float  # how far one slot can move the bias; with 0, it stays and no slot is forgotten
    prior: float  # added to both sides of a ratio, so that chance moves it little
    memory: float  # how many slots count as recent
    terms: Index  # how many it has; they follow those of the last target
    bias: float  # the integral part of its factor
    factor: float  # as last set
    slots: float  # recently decided ones,
    found: float  # and how many of those count


class Term:
    """A weight that a target scales. Each of its rows also has a term for the undecided slots."""

    row: Index
    pattern: Index
    power: Index  # of the target's factor in that weight
    counts: Index  # 1 if a slot with that pattern counts


class Entry:
    """Of a row and a pattern. One more pattern stands for undecided."""

    weight: float  # the plain one
    change: int  # the slots gained since the last correction


@inline
def begin_feedback(wave: Wave) -> None:
    wave.registers.pending = 0
    for slot in range(len(wave.tallied)):
        wave.tallied[slot] = len(wave.options)
    for target in wave.targets:
        target.bias = min(max(target.first_bias, 1 / target.limit), target.limit)
        target.slots = target.found = 0
    correct(wave)


@routine
def end_feedback(wave: Wave) -> None:
    """Tally the last slots, and find by how many the level has overshot a target."""
    correct(wave)
    most = 0.0
    for target in wave.targets:
        found, slots = target.found, target.slots
        most = max(most, target.least * slots - found, found - target.most * slots)
    wave.registers.overshoot = most


@inline
def note(wave: Wave, slot: int) -> None:
    """List a changed slot for the next correction if it is decided. This has no branch."""
    registers = wave.registers
    wave.fresh[unsigned(min(registers.pending, len(wave.fresh) - 1))] = slot
    registers.pending += wave.sizes[slot] == 1


@routine
def correct(wave: Wave) -> None:
    """Tally the slots that were listed, and set all weights anew."""
    _tally(wave)
    rows, patterns = wave.weights.shape
    for row in range(rows):
        for pattern in range(patterns):
            wave.weights[row, pattern] = wave.entries[row, pattern].weight
    first = unsigned(0)
    for target in wave.targets:
        slots = found = 0
        end = first + target.terms
        for index in range(first, end):
            term = wave.terms[index]
            change = wave.entries[term.row, term.pattern].change
            found += change * term.counts
            slots -= change * (term.pattern == patterns)
        factor = _factor(target, found, slots)
        for index in range(first, end):
            term = wave.terms[index]
            for _ in range(term.power):
                weight = wave.weights[term.row, term.pattern] * factor
                wave.weights[term.row, term.pattern] = min(max(weight, 1 / HEAVIEST), HEAVIEST)
        first = end
    for row in range(rows):
        for pattern in range(patterns + 1):
            wave.entries[row, pattern].change = 0


@inline
def _tally(wave: Wave) -> None:
    """A slot that is decided again, after a local restart, gives up the pattern that it had."""
    registers, words = wave.registers, wave.domains.shape[1]
    for index in range(min(registers.pending, len(wave.fresh))):
        slot = wave.fresh[index]
        if wave.sizes[slot] == 1:
            row, pattern = wave.weight_rows[slot], unsigned(only_pattern(wave, slot, words))
            wave.entries[row, wave.tallied[slot]].change -= 1
            wave.entries[row, pattern].change += 1
            wave.tallied[slot] = pattern
    registers.pending = 0


@inline
def _factor(target: Target, new_found: int, new_slots: int) -> float:
    """Move a target on by some slots. Its factor is the nearest to 1 that suits both bounds."""
    slots = target.slots + new_slots
    found = min(max(target.found + new_found, 0.0), slots)
    bias = target.bias
    factor = bias * _push(target.low * slots, found, slots, target.prior)
    if target.low < target.high:
        factor = max(
            factor, min(bias * _push(target.high * slots, found, slots, target.prior), 1.0)
        )
    target.slots, target.found, target.factor = slots, found, factor
    if target.rate:
        step = min(target.rate * new_slots, 0.9) * (factor - bias)
        bias *= (factor + bias + step) / (factor + bias - step)
        target.bias = min(max(bias, 1 / target.limit), target.limit)
        kept = min(target.memory / slots, 1.0)
        target.slots, target.found = slots * kept, found * kept
    return factor


@inline
def _push(wanted: float, found: float, slots: float, prior: float) -> float:
    """The eighth power of the ratio between the odds that are wanted and those that are found."""
    ratio = (wanted + prior) * (slots - found + prior)
    ratio /= (found + prior) * (slots - wanted + prior)
    for _ in range(3):
        ratio *= ratio
    return min(max(ratio, 1 / _STRONGEST), _STRONGEST)
