"""Networks as graphs of literals, with the decided parts shrunk to what the open parts see."""

from collections import deque
from collections.abc import Callable

import numpy as np

from girih.encodings.formula import (
    FALSE,
    TRUE,
    Closure,
    EncodedRoute,
    Formula,
    LiteralGraph,
    Marks,
    Spanning,
)
from girih.models.constraints.network import Move, Network
from girih.models.constraints.play import NoTraps, Pace, Reach
from girih.models.constraints.routes import (
    Acyclic,
    Connected,
    End,
    Route,
    reached,
    sparse_graph,
)
from girih.models.constraints.stages import Detours, Zones
from girih.util.arrays import Bools, Ints, group

Holds = Callable[[Ints, Bools], Ints]

_ARC_SIZE = 12  # an arc takes a solver about as much room as this many literals
_MOST_DISTANCES = 2**24  # entries of the table that shortcuts are read from


def add_connected(formula: Formula, holds: Holds, connected: Connected) -> None:
    graph = contracted(literal_graph(formula, holds, connected.network))
    if formula.local:  # the parts that no open slot touches are for other windows
        kept = (graph.nodes != TRUE) | _marked(len(graph.nodes), graph.tails)
        graph, _ = _restricted(graph, kept)
    formula.require_any(graph.nodes)
    if len(graph.nodes) < 2:
        return
    certain = np.flatnonzero(graph.nodes == TRUE)
    if len(certain):
        roots = Marks(certain[:1], graph.nodes[certain[:1]])
        formula.require(-graph.nodes[~_reached(graph, roots), None])  # slow for CP-SAT to prove
    else:
        roots = Marks(np.arange(len(graph.nodes)), formula.first_of(graph.nodes))
    add_spanning(formula, graph, roots)


def add_spanning(formula: Formula, graph: LiteralGraph, roots: Marks) -> None:
    formula.grow(_ARC_SIZE * len(graph.arcs))
    formula.spannings.append(Spanning(graph, roots))


def add_acyclic(formula: Formula, holds: Holds, acyclic: Acyclic) -> None:
    graph = literal_graph(formula, holds, acyclic.network)
    parts, labels = _certain_parts(_both_ways(graph))
    if np.count_nonzero(graph.arcs == TRUE) > len(graph.nodes) - parts and not formula.local:
        formula.refute()
        return
    graph = _arcs(_relabelled(graph, labels, parts), graph.arcs != TRUE)
    formula.require(-graph.arcs[graph.tails == graph.heads, None])
    graph = _arcs(graph, graph.tails != graph.heads)
    graph, _ = _restricted(graph, _marked(parts, graph.tails, graph.heads))
    if len(graph.arcs):
        formula.grow(2 * _ARC_SIZE * len(graph.arcs))
        formula.forests.append(graph)


def add_route(formula: Formula, holds: Holds, route: Route) -> None:
    network = route.network
    graph = _directed(formula, holds, network)
    ends = [_end(holds, network, route.start, network.starting), _end(holds, network, route.goal)]
    longest = int(np.count_nonzero(graph.nodes != FALSE)) - 1
    low, high = route.low, None if route.high is None or route.high >= longest else route.high
    if route.reachable and low > (longest if high is None else high):
        formula.refute()
        return
    if not low and high is None:
        graph, labels = _merged(graph)
        ends = [_renumbered(end, labels) for end in ends]
    graph, numbers = _restricted(graph, _between(graph, *ends))
    ends = [_renumbered(end, numbers) for end in ends]
    graph, numbers = _with_shortcuts(graph, ends)
    starts, goals = (_renumbered(end, numbers) for end in ends)
    formula.grow(_ARC_SIZE * len(graph.arcs))
    formula.routes.append(EncodedRoute(graph, starts, goals, low, high, route.reachable))


def add_reach(formula: Formula, holds: Holds, reach: Reach) -> None:
    network, (cells, tiles) = reach.network, reach.targets
    if not tiles.any():
        return
    graph = _directed(formula, holds, network)
    starts = _end(holds, network, reach.start, network.starting)
    wanted = _end(holds, network, reach.targets)
    graph = _arcs(graph, _between(graph, starts, wanted)[graph.heads] | reach.round_trip)
    places = cells[:, None] * network.states + np.arange(network.resting)
    done = closure(formula, graph, starts, sound=True)[places]
    if reach.round_trip and not network.two_way:
        graph = _arcs(graph, _reached(graph, starts)[graph.tails])
        back = closure(formula, _backward(graph), _end(holds, network, reach.start), sound=True)
        done = formula.all_of(done.ravel(), back[places].ravel()).reshape(places.shape)
    formula.require(np.column_stack([-holds(cells, tiles), done]))


def add_no_traps(formula: Formula, holds: Holds, no_traps: NoTraps) -> None:
    network = no_traps.before_goal
    graph = literal_graph(formula, holds, network)
    starts = _end(holds, network, no_traps.start, network.starting)
    ways_out = _joined(*(_end(holds, network, end) for end in no_traps.ways_out))
    visited = closure(formula, graph, starts, sound=False)
    graph = _arcs(graph, visited[graph.tails] != FALSE)
    safe = closure(formula, _backward(graph), ways_out, sound=True)
    is_resting = np.arange(len(safe)) % network.states < network.resting
    formula.require(np.column_stack([-visited, safe])[is_resting])


def add_pace(formula: Formula, holds: Holds, pace: Pace) -> None:
    """One closure for each number of counted moves that is too few."""
    network = pace.network
    graph = literal_graph(formula, holds, network, pace.counts)
    roots, goals = (
        _end(holds, network, pace.start, network.starting),
        _end(holds, network, pace.goal),
    )
    graph = _arcs(graph, _between(graph, roots, goals)[graph.heads])
    free, counted = _arcs(graph, graph.lengths == 0), _arcs(graph, graph.lengths > 0)
    for _ in range(pace.least):
        within = closure(formula, free, roots, sound=False)
        formula.require(-np.column_stack([goals.literals, within[goals.nodes]]))
        roots = Marks(counted.heads, formula.all_of(within[counted.tails], counted.arcs))


def add_zones(formula: Formula, holds: Holds, zones: Zones) -> None:
    """A cell counts if it is surely reached in a stage, and surely not in the one before."""
    earlier: list[Ints] = []
    for network, least in zip(zones.stages.networks, zones.least, strict=True):
        graph, starts = _directed(formula, holds, network), _end(holds, network, zones.stages.start)
        sure, possible = (
            closure(formula, graph, starts, sound).reshape(-1, network.states).T[: network.resting]
            for sound in (True, False)
        )
        counted = formula.all_of(-formula.all_of(*-sure), *earlier)
        formula.require_sum(counted, least, len(counted))
        earlier = list(-possible)


def add_detours(formula: Formula, holds: Holds, detours: Detours) -> None:
    """Breadth-first search, step by step: of all plays, and of those that have had treasure."""
    play, (cells, tiles) = detours.stages.play, detours.treasure
    graph = literal_graph(formula, holds, play)
    starts = _end(holds, play, detours.stages.start, play.starting)
    goals = _end(holds, play, detours.stages.targets[-1])
    treasure = np.full((play.grid.cells, play.states), FALSE)
    treasure[cells] = holds(cells, tiles)[:, None]
    graph, numbers = _restricted(graph, _between(graph, starts, goals))
    starts, goals = _renumbered(starts, numbers), _renumbered(goals, numbers)
    nodes, treasure = np.arange(len(graph.nodes)), treasure.ravel()[numbers >= 0]

    def onward(within: Ints) -> Marks:
        further = Marks(graph.heads, formula.all_of(within[graph.tails], graph.arcs))
        return _joined(Marks(nodes, within), further)

    def has_arrived(within: Ints) -> Ints:
        at_goals = formula.all_of(within[goals.nodes], goals.literals)
        return _any_of(formula, Marks(np.zeros_like(goals.nodes), at_goals), 1)

    within, laden = _any_of(formula, starts, len(nodes)), np.full(len(nodes), FALSE)
    arrivals = deque([np.array([FALSE])], maxlen=detours.least + 1)
    # A shortest play passes no node twice, and one with treasure none three times.
    for _ in range(len(nodes) + min(detours.least, len(nodes))):
        taking = Marks(nodes, formula.all_of(within, treasure))
        laden = _any_of(formula, _joined(onward(laden), taking), len(nodes))
        arrivals.append(has_arrived(within))
        formula.require(np.column_stack([-has_arrived(laden), arrivals[0]]))
        within = _any_of(formula, onward(within), len(nodes))


def _any_of(formula: Formula, marks: Marks, count: int) -> Ints:
    """For each of so many nodes, a literal that says that one of its marks holds."""
    nodes, literals = (column[marks.literals != FALSE] for column in marks)
    starts, members = group(nodes, count)
    table = np.full((np.diff(starts).max(initial=1), count), TRUE)
    table[np.arange(len(nodes)) - starts[nodes[members]], nodes[members]] = -literals[members]
    return -formula.all_of(*table)


def closure(formula: Formula, graph: LiteralGraph, roots: Marks, sound: bool) -> Ints:
    """For each node, a literal that says that some root reaches it; see `Closure`."""
    roots = Marks(*(column[roots.literals != FALSE] for column in roots))
    sure_roots = Marks(*(column[roots.literals == TRUE] for column in roots))
    sure = _reached(_arcs(graph, graph.arcs == TRUE), sure_roots)
    doubtful = _reached(graph, roots) & ~sure
    literals = np.where(sure, TRUE, FALSE)
    literals[doubtful] = formula.fresh(np.count_nonzero(doubtful))
    entries = _arcs(graph, sure[graph.tails])
    graph, numbers = _restricted(graph._replace(nodes=literals), doubtful)
    if doubtful.any():
        roots = _renumbered(_joined(roots, Marks(entries.heads, entries.arcs)), numbers)
        formula.grow((_ARC_SIZE if sound else 3) * (len(graph.arcs) + len(roots.nodes)))
        formula.closures.append(Closure(graph, roots, sound))
    return literals


def _directed(formula: Formula, holds: Holds, network: Network) -> LiteralGraph:
    graph = literal_graph(formula, holds, network)
    return _both_ways(graph) if network.two_way else graph


def literal_graph(
    formula: Formula,
    holds: Holds,
    network: Network,
    counts: Callable[[Move, Ints], Bools] | None = None,
) -> LiteralGraph:
    """The arcs that may hold; one way round if the network is two-way.

    An arc's length is 1, or 0 if there are `counts` and it is not among them.
    """
    existing, states = network.grid.existing, network.states
    nodes = np.full((network.grid.cells, states), FALSE)
    for state, tiles in enumerate(network.present):
        nodes[existing, state] = holds(existing, tiles)
    parts = [np.zeros((4, 0), np.int64)]
    shared: dict[object, tuple[Ints, Ints]] = {}  # jumps repeat the same few steps
    for move in network.moves[:: 2 if network.two_way else 1]:
        needs = [(id(need.cells), need.tiles.tobytes()) for need in move.needs]
        key = id(move.to), move.here.tobytes(), move.there.tobytes(), *needs
        if key not in shared:
            cells: Ints = np.flatnonzero(move.to >= 0)
            columns = [holds(cells, move.here), holds(move.to[cells], move.there)]
            for need in move.needs:
                third, needed = need.cells[cells], np.full(len(cells), TRUE)
                needed[third >= 0] = holds(third[third >= 0], need.tiles)
                columns.append(needed)
            literals = formula.all_of(*columns)
            shared[key] = cells[literals != FALSE], literals[literals != FALSE]
        cells, literals = shared[key]
        tails, heads = cells * states + move.source, move.to[cells] * states + move.target
        lengths = np.ones_like(cells) if counts is None else counts(move, cells)
        parts.append(np.stack([tails, heads, literals, lengths]))
        formula.grow(np.count_nonzero(literals != TRUE))
    return LiteralGraph(nodes.ravel(), *np.concatenate(parts, axis=1))


def _end(holds: Holds, network: Network, end: End, first_states: int | None = None) -> Marks:
    states = range(first_states or network.resting)
    nodes = np.concatenate([end.cells * network.states + state for state in states])
    literals = np.concatenate([holds(end.cells, end.tiles & network.present[s]) for s in states])
    return Marks(nodes[literals != FALSE], literals[literals != FALSE])


def _joined(*marks: Marks) -> Marks:
    return Marks(*map(np.concatenate, zip(*marks, strict=True)))


def _backward(graph: LiteralGraph) -> LiteralGraph:
    return graph._replace(tails=graph.heads, heads=graph.tails)


def _both_ways(graph: LiteralGraph) -> LiteralGraph:
    nodes, tails, heads, arcs, lengths = graph
    ends = np.append(tails, heads), np.append(heads, tails)
    return LiteralGraph(nodes, *ends, np.tile(arcs, 2), np.tile(lengths, 2))


def _arcs(graph: LiteralGraph, kept: Bools) -> LiteralGraph:
    return LiteralGraph(graph.nodes, *(column[kept] for column in graph[1:]))


def _marked(count: int, *nodes: Ints) -> Bools:
    return np.bincount(np.concatenate(nodes), minlength=count) > 0


def _renumbered(marks: Marks, numbers: Ints) -> Marks:
    kept = numbers[marks.nodes] >= 0
    return Marks(numbers[marks.nodes[kept]], marks.literals[kept])


def _restricted(graph: LiteralGraph, kept: Bools) -> tuple[LiteralGraph, Ints]:
    """The graph on some of its nodes, and each node's new number or -1."""
    numbers = np.where(kept, np.cumsum(kept) - 1, -1)
    nodes, tails, heads, *rest = _arcs(graph, kept[graph.tails] & kept[graph.heads])
    return LiteralGraph(nodes[kept], numbers[tails], numbers[heads], *rest), numbers


def _certain_parts(graph: LiteralGraph) -> tuple[int, Ints]:
    """The sets of nodes that reach each other over certain arcs, in order of their first nodes."""
    from scipy.sparse.csgraph import connected_components

    certain = _arcs(graph, graph.arcs == TRUE)
    if not len(certain.arcs):
        return len(graph.nodes), np.arange(len(graph.nodes))
    matrix = sparse_graph(certain.tails, certain.heads, len(graph.nodes))
    count, labels = connected_components(matrix, connection="strong")
    firsts = np.unique(labels, return_index=True)[1]
    return count, np.argsort(np.argsort(firsts))[labels]


def _relabelled(graph: LiteralGraph, labels: Ints, count: int) -> LiteralGraph:
    nodes = np.empty(count, np.int64)
    nodes[labels] = graph.nodes  # those that share a label are all certain
    return graph._replace(nodes=nodes, tails=labels[graph.tails], heads=labels[graph.heads])


def _merged(graph: LiteralGraph) -> tuple[LiteralGraph, Ints]:
    """The graph with one node for each certain part, and each node's part."""
    count, labels = _certain_parts(graph)
    graph = _relabelled(graph, labels, count)
    return _arcs(graph, graph.tails != graph.heads), labels


def contracted(graph: LiteralGraph) -> LiteralGraph:
    """A two-way network's graph with arcs both ways, a node for each certain part, and no more."""
    graph, _ = _merged(_both_ways(graph))
    return _restricted(graph, graph.nodes != FALSE)[0]


def _reached(graph: LiteralGraph, sources: Marks) -> Bools:
    return reached(graph.tails, graph.heads, len(graph.nodes), sources.nodes)


def _between(graph: LiteralGraph, starts: Marks, goals: Marks) -> Bools:
    """The nodes that may lie on a route."""
    return _reached(graph, starts) & _reached(_backward(graph), goals)


def _with_shortcuts(graph: LiteralGraph, ends: list[Marks]) -> tuple[LiteralGraph, Ints]:
    """Where that is smaller, swap the nodes that have only certain arcs for the ways past them."""
    from scipy.sparse.csgraph import dijkstra

    count, doubtful = len(graph.nodes), graph.arcs != TRUE
    marks = (end.nodes for end in ends)
    ports = _marked(count, graph.tails[doubtful], graph.heads[doubtful], *marks)
    inner = _arcs(graph, ~ports[graph.tails] | ~ports[graph.heads])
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
    return _restricted(LiteralGraph(graph.nodes, *map(np.append, graph[1:], added)), ports)
