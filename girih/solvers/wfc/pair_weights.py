"""Pair potentials as the search can use them: it leans on them, one choice at a time."""

import numpy as np

from girih.models.domains import BySlot
from girih.models.problem import Problem
from girih.util.arrays import Floats


def pair_weights(problem: Problem) -> tuple[BySlot[np.float64], Floats]:
    """The patterns' weights with the pairs inside them, and `Wave.pair_factors` for the others."""
    weights, pairs, rules = problem.weights, problem.potentials.pairs, problem.rules
    if not pairs:
        return weights, np.ones((0, 0, 0))
    if not rules.overlapping:
        tiles = rules.blocks[:, 0]
        factors = problem.potentials.by_port(problem.grid, len(problem.palette))
        return weights, np.ascontiguousarray(factors[:, tiles][:, :, tiles].transpose(0, 2, 1))
    rows = weights.rows.copy()
    for axis in problem.grid.axes:
        later, earlier = axis.overlap(rules.window)
        for first, second in zip(earlier, later, strict=True) if axis.name in pairs else ():
            rows *= pairs[axis.name][rules.blocks[:, first], rules.blocks[:, second]]
            rows = (rows / rows.max(axis=1, keepdims=True)).clip(2.0**-900)
    return BySlot(weights.kinds, rows), np.ones((0, 0, 0))
