"""The number of loops as a sum of literals."""

import numpy as np

from girih.encodings import graphs, networks
from girih.encodings.formula import FALSE, TRUE, Formula, LiteralGraph, Marks
from girih.models.constraints.loops import Loops
from girih.util.arrays import Ints


def add_loops(formula: Formula, holds: networks.Holds, loops: Loops) -> None:
    """Islands make for much shorter proofs, but only a plane has them."""
    if loops.touching is None:
        _add_euler_sum(formula, holds, loops)
        return
    grid, (tails, heads) = loops.network.grid, loops.touching
    land = np.full(grid.cells + 1, TRUE)
    land[grid.existing] = holds(grid.existing, ~loops.roomy)
    arcs = formula.all_of(land[tails], land[heads])
    # The outside comes first, so that it is the root of its component.
    tails, heads = (np.array([tails, heads]) + 1) % len(land)
    graph = LiteralGraph(np.roll(land, 1), tails, heads, arcs, np.ones_like(arcs))
    roots = _roots(formula, graphs.contracted(graph), exact=loops.low > 0)
    formula.require_sum(roots, loops.low + 1, loops.high + 1)


def _add_euler_sum(formula: Formula, holds: networks.Holds, loops: Loops) -> None:
    """Components - nodes + arcs - faces."""
    graph = networks.literal_graph(formula, holds, loops.network)
    rings = loops.rings.transpose(1, 0, 2)[:, (loops.rings >= 0).all(axis=1)]
    faces = formula.all_of(*(holds(corners, loops.roomy) for corners in rings))
    tori = formula.all_of(*holds(loops.tori.ravel(), loops.roomy).reshape(loops.tori.shape).T)
    roots = _roots(formula, graphs.contracted(graph), exact=loops.low > 0)
    added, taken = np.concatenate([roots, graph.arcs, tori]), np.append(graph.nodes, faces)
    formula.require_sum(added, loops.low, loops.high, less=taken)


def _roots(formula: Formula, graph: LiteralGraph, exact: bool) -> Ints:
    """A literal for each node. At least one holds in each component; if `exact`, just one."""
    numbers = np.arange(len(graph.nodes))
    if not len(numbers):
        return np.array([FALSE])
    roots = formula.choose(len(numbers))
    formula.require(np.stack([-roots, graph.nodes], axis=1))
    back = graph.heads < graph.tails  # a component's first node has no such arc, and will do
    formula.require(-np.stack([roots[graph.tails[back]], graph.arcs[back]], axis=1))
    networks.add_spanning(formula, graph, Marks(numbers, roots))
    # A root gives its number, bit by bit, to all that it reaches. So it reaches no other.
    for place in range(len(numbers).bit_length() if exact else 0):
        bits = formula.choose(len(numbers))
        formula.require(np.stack([-roots, np.where(numbers >> place & 1, bits, -bits)], axis=1))
        formula.require(np.stack([-graph.arcs, -bits[graph.tails], bits[graph.heads]], axis=1))
    return roots
