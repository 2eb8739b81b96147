"""The better parts of two levels."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from girih.models.fields.field import Field
from girih.util.arrays import Floats, Ints


def fused(field: Field, first: Ints, second: Ints) -> Ints:
    """Each patch in which two flat levels differ comes from the one that scores higher there.

    The patches do not touch, so the result keeps the rules between neighbours and beats both.
    """
    cells = np.flatnonzero(first != second)
    if not len(cells):
        return first
    numbers = np.full(len(first) + 1, -1)
    numbers[cells] = np.arange(len(cells))
    neighbours = field.neighbours[cells]
    inside = numbers[neighbours] >= 0
    ends = np.nonzero(inside)[0], numbers[neighbours[inside]]
    touching = coo_array((np.ones(len(ends[0]), bool), ends), shape=(len(cells),) * 2)
    _, patches = connected_components(touching, directed=False)

    def energies(level: Ints) -> Floats:
        tiles, pairs = level[cells], field.pairs.legal_logs
        total: Floats = field.cell_logs.rows[field.cells.kinds[cells], tiles]
        for port, others in enumerate(neighbours.T[: len(pairs.table)]):
            energy = np.where(others >= 0, pairs.at(port, tiles, level[others]), 0)
            total += energy / (1 + inside[:, port])  # both ends count an inner pair
        return total

    better = cells[(np.bincount(patches, energies(second) - energies(first)) > 0)[patches]]
    level = first.copy()
    level[better] = second[better]
    return level
