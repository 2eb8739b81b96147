"""Pair potentials as the search can use them: it leans on them, one choice at a time."""

import numpy as np

from girih.models.domains import BySlot, scaled
from girih.models.fields.couplings import Couplings
from girih.models.problem import Problem


def pair_weights(problem: Problem) -> tuple[BySlot[np.float64], Couplings]:
    """The patterns' weights with the pairs inside them, and `Wave.pair_factors` for the others."""
    weights, couplings, rules = problem.weights, problem.pairs.soft, problem.rules
    if not rules.overlapping or not len(couplings.table):
        labels, table, equal = couplings
        tiles = rules.blocks[:, 0]
        return weights, Couplings(labels.take(tiles, axis=1), table, equal.take(tiles, axis=1))
    rows = weights.rows.copy()
    for index, axis in enumerate(problem.grid.axes):
        for later, earlier in zip(*axis.overlap(rules.window), strict=True):
            rows *= couplings.at(2 * index, rules.blocks[:, earlier], rules.blocks[:, later])
            rows = scaled(rows).clip(2.0**-900)
    return BySlot(weights.kinds, rows), Couplings.of([], 1)
