"""The arithmetic of hex and staggered isometric grids, where every other line is shifted by half.

It counts in halves along those lines, so that a step is the same pair of numbers at every cell.
"""

from dataclasses import dataclass

import numpy as np

from girih.errors import InputError
from girih.util.arrays import Ints

STAGGERS = ("y-odd", "y-even", "x-odd", "x-even")

# What one step down and one step across a rhombus come to, as [down, across] in halves.
_BASES = {"y": ((1, 1), (0, 2)), "x": ((2, 0), (1, 1)), "isometric": ((1, -1), (1, 1))}


@dataclass(frozen=True)
class Staggering:
    """Which lines are shifted: "y-odd" moves odd rows right, and "x-odd" odd columns down."""

    stagger: str
    hexagonal: bool

    @property
    def dimension(self) -> int:
        """The dimension of the array that counts the lines."""
        return "yx".index(self.stagger[0])

    @property
    def basis(self) -> Ints:
        """Takes `[dy, dx]` in a rhombus to halves, from the right."""
        return np.array(_BASES[self.stagger[0] if self.hexagonal else "isometric"])

    def halves(self, indices: Ints) -> Ints:
        """Where the cells at `[..., y and x]` lie."""
        places = np.array(indices)
        along = 1 - self.dimension
        places[..., along] = 2 * places[..., along] + self._shift(places)
        return places

    def cells_at(self, places: Ints, numbers: Ints, wrap: tuple[bool, ...]) -> Ints:
        """The numbers at some places in halves; -1 between cells and beyond the grid."""
        indices = [places[..., 0], places[..., 1]]
        along = 1 - self.dimension
        indices[along], between = np.divmod(indices[along] - self._shift(places), 2)
        found = between == 0
        for index, length, wraps in zip(indices, numbers.shape, wrap[::-1], strict=True):
            found &= wraps | ((index >= 0) & (index < length))
        rows, columns = numbers.shape
        return np.where(found, numbers[indices[0] % rows, indices[1] % columns], -1)

    def mirrored(self, shape: tuple[int, ...], dimension: int) -> Ints:
        """`[y, x]`: the place opposite each cell, about the middle of the middle line."""
        places = self.halves(array_indices(shape))
        if dimension == self.dimension and shape[dimension] % 2 == 0:
            lines = ("rows", "columns")[dimension]
            raise InputError(
                f"hex cells mirror along {self.stagger[0]} only in an odd number of {lines}"
            )
        middle = np.moveaxis(places[..., dimension], dimension, 1)[shape[1 - dimension] // 2]
        places[..., dimension] = middle[0] + middle[-1] - places[..., dimension]
        return places

    def _shift(self, places: Ints) -> Ints:
        return np.asarray((places[..., self.dimension] + self.stagger.endswith("even")) % 2)


def array_indices(shape: tuple[int, ...]) -> Ints:
    """`[y, x]`: that y and x."""
    return np.moveaxis(np.indices(shape, np.int32), 0, -1)
