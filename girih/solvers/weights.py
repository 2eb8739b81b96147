"""The shares of cells that a search is to aim for.

A count's bound alone would be met in the last rows that a search fills. Aiming a little inside
it spreads the tiles over the level.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from girih.models.constraints.primitives import Sum
from girih.models.slots import Slots
from girih.util.arrays import Bools, Floats, Ints

_SCALINGS = 30


class ShareRange(NamedTuple):
    """The least and the greatest share of some cells that some tiles are to aim for."""

    cells: Ints
    tiles: Bools
    low: float
    high: float

    def share(self, level: Ints) -> float:
        return np.count_nonzero(self.tiles.take(level.take(self.cells))) / len(self.cells)

    def nearest(self, share: float) -> float:
        return min(max(share, self.low), self.high)

    def miss(self, share: float) -> float:
        return abs(self.nearest(share) - share)

    def is_near(self, level: Ints) -> bool:
        """Whether a flat level is off by no more than chance would leave it."""
        share, cells = self.share(level), len(self.cells)
        return self.miss(share) * cells <= math.sqrt(cells * share * (1 - share) + 1)


def share_ranges(slots: Slots, sums: Iterable[Sum] = ()) -> list[ShareRange]:
    """The shares that the rules ask for, and for each count a range a little inside its own.

    That is by two standard deviations of a chance count, if the range has room.
    """
    rules = slots.rules
    ranges = [
        ShareRange(slots.grid.existing, rules.palette.select(tiles), fraction, fraction)
        for tiles, fraction in rules.shares
    ]
    for total in (total for total in sums if len(total.cells)):
        cells = len(total.cells)
        low, high = (min(max(bound, 0), cells) for bound in (total.low, total.high))
        above, below = (
            min(2 * math.sqrt(bound * (1 - bound / cells)), (high - low) / 4)
            for bound in (low, high)
        )
        ranges.append(
            ShareRange(total.cells, total.tiles, (low + above) / cells, (high - below) / cells)
        )
    return ranges


def nearest_within(frequencies: Floats, ranges: Sequence[tuple[ShareRange, Floats]]) -> Floats:
    """The frequencies, changed as little as meets some ranges (generalised iterative scaling).

    Each range comes with the share of each pattern's cells that it counts.
    """
    frequencies = frequencies / math.fsum(frequencies)
    for part, counted in [*ranges] * _SCALINGS:
        found = math.fsum(frequencies * counted)
        if part.miss(found):
            ratio = odds(part.nearest(found)) / odds(found)
            # Rounded, so that a CPU's last digit does not show.
            frequencies *= (ratio**counted).astype(np.float32)
            frequencies /= math.fsum(frequencies)
    return frequencies


def odds(share: float) -> float:
    return (share + 1e-6) / (1 - share + 1e-6)
