"""Weights that lean toward a problem's counts.

A bound alone is met in the last rows that a search fills. Weights spread it over the level.
"""

from bisect import bisect_left
from collections.abc import Iterable
from functools import partial

import numpy as np

from girih.models.constraints.primitives import Sum
from girih.models.domains import BySlot
from girih.models.slots import Slots
from girih.util.arrays import Floats

# Factors come from a fixed ladder of steps, so rounding never changes a level.
STEPS_PER_DOUBLING = 16
_MOST_DOUBLINGS = 800  # over all cells of a pattern; more would overflow


def steered(slots: Slots, weights: BySlot[np.float64], sums: Iterable[Sum]) -> BySlot[np.float64]:
    """The weights, tilted as little as puts each count's expected value well inside its range.

    The expectation ignores what neighbours do to each other, so it is up to about a tenth off.
    """
    steps = range(-50 * STEPS_PER_DOUBLING, 50 * STEPS_PER_DOUBLING)
    for total in sums:
        expected = partial(_expected, slots, weights, total)
        natural = expected(0)
        target = aim_within(total, natural, leeway=0.1)
        if target != natural and total.tiles.any() and not total.tiles.all():
            step = steps[min(bisect_left(steps, target, key=expected), len(steps) - 1)]
            weights = tilted(slots, weights, total, step)
    return weights


def aim_within(total: Sum, natural: float, leeway: float = 0) -> float:
    """The count nearest to the natural one that is well inside the range.

    That is a quarter of the range inside, or `leeway` of the cells if the range has room for it.
    """
    cells = len(total.cells)
    low, high = min(total.low, cells), min(total.high, cells)
    margin = min((high - low) / 2, max(cells * leeway, min((high - low) / 4, cells / 25)))
    return min(max(natural, low + margin if low else 0), high - margin if high < cells else cells)


def tilted(slots: Slots, weights: BySlot[np.float64], total: Sum, step: int) -> BySlot[np.float64]:
    """The weights with a count's tiles so many steps heavier in its region."""
    kinds = weights.kinds.copy()
    kinds[slots.owner[total.cells]] += len(weights.rows)
    used, kinds = np.unique(kinds, return_inverse=True)
    rows = np.vstack([weights.rows, _tilted_rows(slots, weights, total, step)])
    return BySlot(kinds.astype(np.int32), rows[used])


def _tilted_rows(slots: Slots, weights: BySlot[np.float64], total: Sum, step: int) -> Floats:
    most = _MOST_DOUBLINGS / slots.rules.blocks.shape[1]
    factor = 2 ** min(max(step / STEPS_PER_DOUBLING, -most), most)
    rows: Floats = weights.rows * slots.rules.product(np.where(total.tiles, factor, 1.0))
    rows /= rows.max(axis=1, keepdims=True).clip(2.0**-1000)
    return rows.clip(2.0**-900)


def _expected(slots: Slots, weights: BySlot[np.float64], total: Sum, step: int) -> float:
    usage = np.bincount(weights.kinds[slots.owner[total.cells]], minlength=len(weights.rows))
    counted = total.tiles[slots.rules.blocks].mean(axis=1)
    rows = _tilted_rows(slots, weights, total, step)
    return round(float(((rows * counted).sum(axis=1) / rows.sum(axis=1) * usage).sum()), 6)
