"""A limit on how much a level may differ from a given one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from girih.models.constraints.primitives import Fault, Primitive
from girih.util.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Changes(Primitive):
    """At most so many cells differ from `original`, which is flat. Its blanks do not count."""

    original: Ints
    most: int

    def changed(self, level: Ints) -> Ints:
        return np.flatnonzero((level != self.original) & (self.original >= 0))

    def by_tile(self, tiles: int) -> Iterator[tuple[Ints, Bools]]:
        """For each tile of the original, its cells and the set of all other tiles."""
        for tile in np.unique(self.original[self.original >= 0]):
            yield np.flatnonzero(self.original == tile), np.arange(tiles) != tile

    def faults(self, level: Ints) -> Iterator[Fault]:
        if len(cells := self.changed(level)) > self.most:
            yield Fault(cells, f"{len(cells)} have", placed=False)
