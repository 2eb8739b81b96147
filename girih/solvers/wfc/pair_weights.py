"""Pair potentials as the search can use them: it leans on them, one choice at a time."""

import numpy as np

from girih.models.domains import BySlot
from girih.models.problem import Problem
from girih.util.arrays import Floats


def pair_weights(problem: Problem) -> tuple[BySlot[np.float64], Floats]:
    """The patterns' weights with the pairs inside them, and `Wave.pair_factors` for the others."""
    weights, couplings, rules = problem.weights, problem.soft_couplings, problem.rules
    if not len(couplings.table):
        return weights, np.ones((0, 0, 0))
    if not rules.overlapping:
        tiles = rules.blocks[:, 0]
        ports = range(len(couplings.table))
        return weights, np.array([couplings.at(port, tiles, tiles[:, None]) for port in ports])
    rows = weights.rows.copy()
    for index, axis in enumerate(problem.grid.axes):
        for later, earlier in zip(*axis.overlap(rules.window), strict=True):
            rows *= couplings.at(2 * index, rules.blocks[:, earlier], rules.blocks[:, later])
            rows = (rows / rows.max(axis=1, keepdims=True)).clip(2.0**-900)
    return BySlot(weights.kinds, rows), np.ones((0, 0, 0))
