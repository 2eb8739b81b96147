"""The primitives about a network: connection, cycles and shortest routes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from girih.models.constraints.network import Move, Network
from girih.models.constraints.parts import PartFinder
from girih.models.constraints.primitives import Fault, Primitive
from girih.util.arrays import Bools, Floats, Ints, group


class End(NamedTuple):
    """An end of a route: any of these cells that holds one of these tiles."""

    cells: Ints
    tiles: Bools

    def found(self, level: Ints) -> Ints:
        return self.cells[self.tiles[level[self.cells]]]

    def nodes(self, network: Network, level: Ints, states: int | None = None) -> Ints:
        """Its nodes that exist in a level, in the first so many states; by default the resting."""
        cells = self.found(level)
        which, state = np.nonzero(network.present[: states or network.resting, level[cells]].T)
        return np.asarray(cells[which] * network.states + state, np.int32)


@dataclass(frozen=True, eq=False)
class Connected(Primitive):
    """A two-way network has a node, and all its nodes form one component."""

    network: Network

    @cached_property
    def parts(self) -> PartFinder:
        return PartFinder(self.network)

    def faults(self, level: Ints) -> Iterator[Fault]:
        parts = self.parts(level)
        if not parts.number:
            yield Fault(np.zeros(0, np.intp), "there is no such cell")
        if parts.number < 2:
            return
        nodes = np.flatnonzero(self.network.nodes(level))
        starts, members = group(parts.at(nodes), parts.number)
        for part in np.argsort(-np.diff(starts), kind="stable")[1:]:
            cells = nodes[members[starts[part] : starts[part + 1]]] // self.network.states
            yield Fault(np.unique(cells), f"one of {parts.number} parts is cut off")


@dataclass(frozen=True, eq=False)
class Acyclic(Primitive):
    """A two-way network has no cycle. A ring round a wrapping grid is one, however short."""

    network: Network

    def faults(self, level: Ints) -> Iterator[Fault]:
        tails, heads = self.network.arcs(level)
        labels = components(self.network, level)
        nodes = np.bincount(labels)
        cyclic = np.bincount(labels[tails], minlength=len(nodes)) >= nodes
        kept = cyclic[labels[tails]]
        if kept.any():
            core = without_dead_ends(tails[kept], heads[kept])
            starts, members = group(labels[core], len(nodes))
            for label in np.flatnonzero(cyclic):
                cells = core[members[starts[label] : starts[label + 1]]] // self.network.states
                yield Fault(np.unique(cells), "there is one")


@dataclass(frozen=True, eq=False)
class Route(Primitive):
    """The shortest route from start to goal has `low` to `high` steps, or none exists."""

    network: Network
    start: End
    goal: End
    low: int = 0
    high: int | None = None
    reachable: bool = True

    @property
    def is_any_walk(self) -> bool:
        """Whether it just asks that its ends lie in one component."""
        return self.network.two_way and self.reachable and (self.low, self.high) == (0, None)

    @cached_property
    def parts(self) -> PartFinder:
        return PartFinder(self.network)

    def faults(self, level: Ints) -> Iterator[Fault]:
        if self.is_any_walk:
            parts, network = self.parts(level), self.network
            starts = parts.at(self.start.nodes(network, level, network.starting))
            if np.isin(starts, parts.at(self.goal.nodes(network, level))).any():
                return
        route = self.shortest(level)
        if route is None:
            if self.reachable:
                ends = [end.found(level) for end in (self.start, self.goal)]
                yield Fault(np.unique(np.concatenate(ends)), "there is none", placed=False)
            return
        steps = len(route) - 1
        if not self.reachable or steps < self.low or (self.high is not None and steps > self.high):
            yield Fault(route, f"the shortest has {steps} step{'s' * (steps != 1)}", placed=False)

    def shortest(self, level: Ints) -> Ints | None:
        """The cells of a shortest route, both ends included."""
        network, nodes = self.network, len(level) * self.network.states
        starts = self.start.nodes(network, level, network.starting)
        order, previous = breadth_first(*network.links(level), nodes, starts)
        is_goal = np.zeros(nodes, bool)
        is_goal[self.goal.nodes(network, level)] = True
        goals = order[is_goal[order]]
        return traced(previous, goals[0]) // network.states if len(goals) else None

    def plainest(self, level: Ints) -> Ints | None:
        """The same, but walking where a jump would be no shorter. This takes longer to find."""
        if self.network.loose is None:  # nobody jumps
            return self.shortest(level)
        totals, previous = plainest_ways(self.network, self.start, level)
        goals = self.goal.nodes(self.network, level)
        if not np.isfinite(totals[goals]).any():
            return None
        return traced(previous, goals[totals[goals].argmin()]) // self.network.states


def cheapest_ways(
    network: Network, start: End, level: Ints, extra: Callable[[Move, Ints], Floats | Ints]
) -> tuple[Floats, Ints]:
    """The least cost of each node, and the node before it. A move costs 1 and its `extra`."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    nodes, (tails, heads) = len(level) * network.states, network.links(level)
    extras = [np.zeros(0), *(extra(move, cells) for move, cells in network.made(level))]
    costs = 1 + np.resize(np.concatenate(extras), len(tails))  # twice over, if it is two-way
    order = np.argsort(costs, kind="stable")  # of two arcs between two nodes, keep the cheaper
    kept = order[np.unique((tails * np.int64(nodes) + heads)[order], return_index=True)[1]]
    graph = csr_array((costs[kept], (tails[kept], heads[kept])), shape=(nodes, nodes))
    starts = start.nodes(network, level, network.starting)
    totals, previous, _ = dijkstra(graph, True, starts, True, min_only=True)
    return totals, previous


def plainest_ways(network: Network, start: End, level: Ints) -> tuple[Floats, Ints]:
    """`cheapest_ways`, where all jumps together cost less than one more step."""
    jump = 1 / (len(level) * network.states)
    return cheapest_ways(
        network, start, level, lambda move, cells: np.full(len(cells), jump * (move.name == "jump"))
    )


def traced(previous: Ints, node: int) -> Ints:
    """The nodes of a search's way to one, from its source on."""
    way = [node]
    while 0 <= (before := previous[way[-1]]) < len(previous):
        way.append(before)
    return np.array(way[::-1], np.intp)


def without_dead_ends(tails: Ints, heads: Ints) -> Ints:
    """The nodes that lie on cycles, or on the ways between them."""
    ends, others = np.concatenate([tails, heads]), np.concatenate([heads, tails])
    degrees = np.bincount(ends)
    # When a node has one neighbour left, the sum of its neighbours' numbers names it.
    degree, total = degrees.tolist(), np.bincount(ends, others).astype(np.int64).tolist()
    for leaf in np.flatnonzero(degrees == 1).tolist():
        while degree[leaf] == 1:
            degree[leaf], neighbour = 0, total[leaf]
            degree[neighbour] -= 1
            total[neighbour] -= leaf
            leaf = neighbour
    return np.flatnonzero(degree)


def components(network: Network, level: Ints) -> Ints:
    """A label for each node of a two-way network; one that does not exist has its own."""
    from scipy.sparse.csgraph import connected_components

    graph = sparse_graph(*network.arcs(level), len(level) * network.states)
    labels: Ints = connected_components(graph, directed=False)[1]
    return labels


def breadth_first(tails: Ints, heads: Ints, nodes: int, sources: Ints) -> tuple[Ints, Ints]:
    """The nodes that some sources reach, nearest first, and the one before each, or `nodes`."""
    from scipy.sparse.csgraph import breadth_first_order

    hub = np.full(len(sources), nodes, tails.dtype)
    graph = sparse_graph(np.append(tails, hub), np.append(heads, sources), nodes + 1)
    order, previous = breadth_first_order(graph, nodes)
    return order[1:], previous[:-1]


def reached(tails: Ints, heads: Ints, nodes: int, sources: Ints) -> Bools:
    """Which nodes some sources reach."""
    seen = np.zeros(nodes, bool)
    seen[breadth_first(tails, heads, nodes, sources)[0]] = True
    return seen


def fewest_steps(graph: Any, sources: Ints) -> Floats:
    """To each node of a `sparse_graph`, from the nearest source; infinite if there is no way."""
    from scipy.sparse.csgraph import dijkstra

    return np.asarray(dijkstra(graph, indices=sources, unweighted=True, min_only=True))


def sparse_graph(tails: Ints, heads: Ints, nodes: int) -> Any:
    # scipy takes a tenth of a second to import, so only problems with routes pay for it.
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(tails)), (tails, heads)), shape=(nodes, nodes))
