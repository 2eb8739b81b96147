"""Graphs of literals, and shrinking their decided parts to what the open parts see."""

import numpy as np

from girih.encodings.formula import (
    FALSE,
    TRUE,
    LiteralGraph,
    Marks,
)
from girih.models.constraints.routes import (
    reached,
    sparse_graph,
)
from girih.util.arrays import Bools, Ints

_MOST_DISTANCES = 2**24  # entries of the table that shortcuts are read from


def joined(*marks: Marks) -> Marks:
    return Marks(*map(np.concatenate, zip(*marks, strict=True)))


def backward(graph: LiteralGraph) -> LiteralGraph:
    return graph._replace(tails=graph.heads, heads=graph.tails)


def both_ways(graph: LiteralGraph) -> LiteralGraph:
    nodes, tails, heads, arcs, lengths = graph
    ends = np.append(tails, heads), np.append(heads, tails)
    return LiteralGraph(nodes, *ends, np.tile(arcs, 2), np.tile(lengths, 2))


def with_arcs(graph: LiteralGraph, kept: Bools) -> LiteralGraph:
    return LiteralGraph(graph.nodes, *(column[kept] for column in graph[1:]))


def marked(count: int, *nodes: Ints) -> Bools:
    return np.bincount(np.concatenate(nodes), minlength=count) > 0


def renumbered(marks: Marks, numbers: Ints) -> Marks:
    kept = numbers[marks.nodes] >= 0
    return Marks(numbers[marks.nodes[kept]], marks.literals[kept])


def restricted(graph: LiteralGraph, kept: Bools) -> tuple[LiteralGraph, Ints]:
    """The graph on some of its nodes, and each node's new number or -1."""
    numbers = np.where(kept, np.cumsum(kept) - 1, -1)
    nodes, tails, heads, *rest = with_arcs(graph, kept[graph.tails] & kept[graph.heads])
    return LiteralGraph(nodes[kept], numbers[tails], numbers[heads], *rest), numbers


def certain_parts(graph: LiteralGraph) -> tuple[int, Ints]:
    """The sets of nodes that reach each other over certain arcs, in order of their first nodes."""
    from scipy.sparse.csgraph import connected_components

    certain = with_arcs(graph, graph.arcs == TRUE)
    if not len(certain.arcs):
        return len(graph.nodes), np.arange(len(graph.nodes))
    matrix = sparse_graph(certain.tails, certain.heads, len(graph.nodes))
    count, labels = connected_components(matrix, connection="strong")
    firsts = np.unique(labels, return_index=True)[1]
    return count, np.argsort(np.argsort(firsts))[labels]


def relabelled(graph: LiteralGraph, labels: Ints, count: int) -> LiteralGraph:
    nodes = np.empty(count, np.int64)
    nodes[labels] = graph.nodes  # those that share a label are all certain
    return graph._replace(nodes=nodes, tails=labels[graph.tails], heads=labels[graph.heads])


def merged(graph: LiteralGraph) -> tuple[LiteralGraph, Ints]:
    """The graph with one node for each certain part, and each node's part."""
    count, labels = certain_parts(graph)
    graph = relabelled(graph, labels, count)
    return with_arcs(graph, graph.tails != graph.heads), labels


def contracted(graph: LiteralGraph) -> LiteralGraph:
    """A two-way network's graph with arcs both ways, a node for each certain part, and no more."""
    graph, _ = merged(both_ways(graph))
    return restricted(graph, graph.nodes != FALSE)[0]


def reached_from(graph: LiteralGraph, sources: Marks) -> Bools:
    return reached(graph.tails, graph.heads, len(graph.nodes), sources.nodes)


def between(graph: LiteralGraph, starts: Marks, goals: Marks) -> Bools:
    """The nodes that may lie on a route."""
    return reached_from(graph, starts) & reached_from(backward(graph), goals)


def with_shortcuts(graph: LiteralGraph, ends: list[Marks]) -> tuple[LiteralGraph, Ints]:
    """Where that is smaller, swap the nodes that have only certain arcs for the ways past them."""
    from scipy.sparse.csgraph import dijkstra

    count, doubtful = len(graph.nodes), graph.arcs != TRUE
    marks = (end.nodes for end in ends)
    ports = marked(count, graph.tails[doubtful], graph.heads[doubtful], *marks)
    inner = with_arcs(graph, ~ports[graph.tails] | ~ports[graph.heads])
    entries = np.unique(inner.tails[ports[inner.tails]])
    exits = np.unique(inner.heads[ports[inner.heads]])
    if len(entries) * len(exits) >= len(inner.arcs):
        return graph, np.arange(count)
    # A way ends at the first port that it meets: at a copy that has no arcs out.
    matrix = sparse_graph(inner.tails, inner.heads + count * ports[inner.heads], 2 * count)
    batches = np.array_split(entries, 2 * count * len(entries) // _MOST_DISTANCES + 1)
    steps = np.concatenate(
        [dijkstra(matrix, indices=batch, unweighted=True)[:, exits + count] for batch in batches]
    )
    tails, heads = np.nonzero(np.isfinite(steps))
    added = entries[tails], exits[heads], np.full(len(tails), TRUE), steps[tails, heads].astype(int)
    return restricted(LiteralGraph(graph.nodes, *map(np.append, graph[1:], added)), ports)
