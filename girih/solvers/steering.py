"""Weights that lean toward a problem's counts.

A bound alone is met in the last rows that a search fills. Weights spread it over the level.
"""

from bisect import bisect_left
from collections.abc import Iterable

import numpy as np

from girih.models.arrays import Floats
from girih.models.domains import BySlot
from girih.models.primitives import Sum
from girih.models.slots import Slots

_STEPS = range(-400, 401)  # factors come from a fixed ladder, so rounding never changes a level


def steered(slots: Slots, weights: BySlot[np.float64], sums: Iterable[Sum]) -> BySlot[np.float64]:
    """The weights, tilted as little as puts each count's expected value well inside its range."""
    for total in sums:
        if len(total.cells):
            weights = _tilted(slots, weights, total)
    return weights


def _tilted(slots: Slots, weights: BySlot[np.float64], total: Sum) -> BySlot[np.float64]:
    owners, cells = slots.owner[total.cells], len(total.cells)
    usage = np.bincount(weights.kinds[owners], minlength=len(weights.rows))
    counted = total.tiles[slots.rules.blocks].mean(axis=1)
    # The ladder must not overflow over the cells of a large pattern.
    rung = 2 ** min(1 / 8, 1 / slots.rules.blocks.shape[1])

    def rows_at(step: int) -> Floats:
        rows: Floats = weights.rows * slots.rules.product(np.where(total.tiles, rung**step, 1.0))
        rows /= rows.max(axis=1, keepdims=True)
        return rows.clip(2.0**-900)

    def expected(step: int) -> float:
        rows = rows_at(step)
        return round(float(((rows * counted).sum(axis=1) / rows.sum(axis=1) * usage).sum()), 6)

    low, high = total.low, min(total.high, cells)
    # Neighbours push a real share up to about a tenth away from the expected one.
    margin = min((high - low) / 2, max(cells / 10, (high - low) / 4))
    natural = expected(0)
    target = min(max(natural, low + margin if low else 0), high - margin if high < cells else cells)
    if target == natural or not counted.any() or counted.all():
        return weights
    step = _STEPS[min(bisect_left(_STEPS, target, key=expected), len(_STEPS) - 1)]
    kinds = weights.kinds.copy()
    kinds[owners] = weights.kinds[owners] + len(weights.rows)
    used, kinds = np.unique(kinds, return_inverse=True)
    return BySlot(kinds, np.vstack([weights.rows, rows_at(step)])[used])
