"""A noisy map of two tiles, and its least energy by a minimum cut.

The energy counts penalties from 0: for each cell that leaves the map, and each unequal pair.
"""

import math

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.sparse import coo_array
from scipy.sparse.csgraph import maximum_flow

import girih

UNIT = 1000  # energies are whole thousandths, as the flow needs


def noisy_map(side, noise, same=3.0, seed=0):
    """The problem of smoothing it, its `[y, x, tile]` costs, and the cost of an unequal pair."""
    random = np.random.default_rng(seed)
    clean = gaussian_filter(random.normal(size=(side, side)), 6) > 0
    noisy = (clean ^ (random.random(clean.shape) < noise)).astype(int)
    trust, coupling = (round(UNIT * math.log(factor)) for factor in ((1 - noise) / noise, same))
    problem = girih.load(
        {
            "tiles": {0: {}, 1: {}},
            "potentials": {"same": math.exp(coupling / UNIT)},
            "score": [{"level": noisy, "value": math.exp(trust / UNIT)}],
            "grid": {"size": [side, side]},
        }
    )
    return problem, trust * (noisy[..., None] != [0, 1]), coupling


def energy(level, costs, coupling):
    unequal = sum(np.count_nonzero(np.diff(level, axis=axis)) for axis in (0, 1))
    return np.take_along_axis(costs, level[..., None], 2).sum() + coupling * unequal


def least_energy(costs, coupling):
    cells = np.arange(costs[..., 0].size).reshape(costs.shape[:2])
    source, sink = cells.size, cells.size + 1
    arcs = [(source, cells, costs[..., 1]), (cells, sink, costs[..., 0])]
    for first, second in ((cells[1:], cells[:-1]), (cells[:, 1:], cells[:, :-1])):
        arcs += [(first, second, coupling), (second, first, coupling)]
    tails, heads, capacities = np.hstack(
        [np.reshape(np.broadcast_arrays(*arc), (3, -1)) for arc in arcs]
    ).astype(np.int32)
    graph = coo_array((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    return maximum_flow(graph.tocsr(), source, sink).flow_value
