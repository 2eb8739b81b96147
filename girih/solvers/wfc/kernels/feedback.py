"""Feedback control of the weights, so that a single level has the shares that are wanted of it.

A weight is not a share: neighbours force most slots, so what fits in most places comes out too
often. The search therefore tallies what it has placed, and a proportional-integral controller
scales the weights of whatever is short or in excess.
"""

from typing import Any

import numpy as np

from girih.solvers.jit.bits import unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.wfc.kernels.wave import Wave, only_pattern

# Some patterns in some slots, and the share of those slots that they are to have.
TARGET = np.dtype(
    [
        ("low", np.float64),
        ("high", np.float64),
        ("first_bias", np.float64),
        ("limit", np.float64),  # no bias goes beyond this, or below its inverse
        ("rate", np.float64),  # how far one slot can move the bias
        ("prior", np.float64),  # added to both sides of a ratio, so that chance moves it little
        ("memory", np.float64),  # how many slots count as recent
        ("end", np.uint64),  # of its terms, which start where the last target's end
        ("bias", np.float64),  # the integral part of its factor
        ("factor", np.float64),  # as last set
        ("slots", np.float64),  # recently decided ones,
        ("found", np.float64),  # and how many of those count
    ]
)
# A weight that a target scales. Each of its rows also has a term for the undecided slots.
TERM = np.dtype(
    [
        ("row", np.uint32),
        ("pattern", np.uint32),
        ("power", np.uint32),  # of the target's factor in that weight
        ("counts", np.uint32),  # 1 if a slot with that pattern counts
    ]
)
# [row, pattern]: the plain weight, and the slots gained since the last correction.
# One more pattern stands for undecided.
ENTRY = np.dtype([("weight", np.float64), ("change", np.int64)])

_STRONGEST = 16.0  # the most that the proportional part can be
HEAVIEST = 2.0**900


@inline
def begin_feedback(wave: Wave) -> None:
    wave.registers[0].pending = 0
    for slot in range(len(wave.tallied)):
        wave.tallied[slot] = len(wave.options)
    for target in wave.targets:
        target.bias, target.slots, target.found = target.first_bias, 0, 0
    correct(wave)


@inline
def note(wave: Wave, slot: int) -> None:
    """List a changed slot for the next correction if it is decided. This has no branch."""
    registers = wave.registers[0]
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
        for index in range(first, target.end):
            term = wave.terms[index]
            change = wave.entries[term.row, term.pattern].change
            found += change * term.counts
            slots -= change * (term.pattern == patterns)
        factor = _factor(target, found, slots)
        for index in range(first, target.end):
            term = wave.terms[index]
            for _ in range(term.power):
                weight = wave.weights[term.row, term.pattern] * factor
                wave.weights[term.row, term.pattern] = min(max(weight, 1 / HEAVIEST), HEAVIEST)
        first = target.end
    for row in range(rows):
        for pattern in range(patterns + 1):
            wave.entries[row, pattern].change = 0


@inline
def _tally(wave: Wave) -> None:
    """A slot that is decided again, after a local restart, gives up the pattern that it had."""
    registers, words = wave.registers[0], wave.domains.shape[1]
    for index in range(min(registers.pending, len(wave.fresh))):
        slot = wave.fresh[index]
        if wave.sizes[slot] == 1:
            row, pattern = wave.weight_rows[slot], unsigned(only_pattern(wave, slot, words))
            wave.entries[row, wave.tallied[slot]].change -= 1
            wave.entries[row, pattern].change += 1
            wave.tallied[slot] = pattern
    registers.pending = 0


@inline
def _factor(target: Any, new_found: int, new_slots: int) -> float:
    """Move a target on by some slots. Its factor is the nearest to 1 that suits both bounds."""
    slots = target.slots + new_slots
    found = min(max(target.found + new_found, 0.0), slots)
    bias = target.bias
    factor = bias * _push(target.low * slots, found, slots, target.prior)
    if target.low < target.high:
        factor = max(
            factor, min(bias * _push(target.high * slots, found, slots, target.prior), 1.0)
        )
    step = min(target.rate * new_slots, 0.9) * (factor - bias)
    bias *= (factor + bias + step) / (factor + bias - step)
    target.bias = min(max(bias, 1 / target.limit), target.limit)
    kept = target.memory / slots if slots > target.memory else 1.0
    target.slots, target.found = slots * kept, found * kept
    target.factor = factor
    return float(factor)


@inline
def _push(wanted: float, found: float, slots: float, prior: float) -> float:
    """The eighth power of the ratio between the odds that are wanted and those that are found."""
    ratio = (wanted + prior) * (slots - found + prior)
    ratio /= (found + prior) * (slots - wanted + prior)
    for _ in range(3):
        ratio *= ratio
    return min(max(ratio, 1 / _STRONGEST), _STRONGEST)
