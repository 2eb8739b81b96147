"""Kinds of constraint that no backend has code for. Each is one method."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from girih.models.constraints.kinds import Constraint
from girih.models.constraints.primitives import Fault, Primitive


@dataclass(frozen=True, eq=False)
class ByFaults(Primitive):
    find: object
    grid: object

    def faults(self, level):
        for cells in self.find(level.reshape(self.grid.shape), self.grid.numbers):
            yield Fault(np.asarray(cells), "it does not")


@dataclass(frozen=True)
class New(Constraint):
    """`find(tiles, cell numbers)` yields the cells of each fault."""

    find: object
    name: str | None = None

    def demand(self):
        return f"{self.find.__name__} must hold"

    def reduce(self, palette, grid):
        yield ByFaults(self.find, grid)


def no_knights_move(tiles, cells):
    """Many small faults."""
    both = (tiles[:-1, :-2] == 1) & (tiles[1:, 2:] == 1)
    return np.stack([cells[:-1, :-2][both], cells[1:, 2:][both]], axis=1)


def small_patches(tiles, cells):
    """Faults that must shrink."""
    labels = ndimage.label(tiles == 1)[0]
    large = np.flatnonzero(np.bincount(labels.ravel())[1:] > 6) + 1
    return (cells[labels == label] for label in large)


def even_rows(tiles, cells):
    """Faults that stay the same until they go."""
    return cells[(tiles == 1).sum(axis=1) % 2 == 1]


def mostly_second(tiles, cells):
    """One fault, which must grow."""
    if np.mean(tiles == 1) < 0.7:
        yield cells[tiles == 1]


def balanced(tiles, _):
    """A fault that has no place."""
    if 2 * np.count_nonzero(tiles == 1) != tiles.size:
        yield []


FINDERS = [no_knights_move, small_patches, even_rows, mostly_second, balanced]
