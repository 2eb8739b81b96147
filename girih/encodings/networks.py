"""The primitives on networks, as parts of a formula."""

from collections import deque
from collections.abc import Callable

import numpy as np

from girih.encodings import graphs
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
)
from girih.models.constraints.stages import Detours, Zones
from girih.util.arrays import Bools, Ints, group

Holds = Callable[[Ints, Bools], Ints]

_ARC_SIZE = 12  # an arc takes a solver about as much room as this many literals


def add_connected(formula: Formula, holds: Holds, connected: Connected) -> None:
    graph = graphs.contracted(literal_graph(formula, holds, connected.network))
    if formula.local:  # the parts that no open slot touches are for other windows
        kept = (graph.nodes != TRUE) | graphs.marked(len(graph.nodes), graph.tails)
        graph, _ = graphs.restricted(graph, kept)
    formula.require_any(graph.nodes)
    if len(graph.nodes) < 2:
        return
    certain = np.flatnonzero(graph.nodes == TRUE)
    if len(certain):
        roots = Marks(certain[:1], graph.nodes[certain[:1]])
        cut_off = ~graphs.reached_from(graph, roots)
        formula.require(-graph.nodes[cut_off, None])  # slow for CP-SAT to prove
    else:
        roots = Marks(np.arange(len(graph.nodes)), formula.first_of(graph.nodes))
    add_spanning(formula, graph, roots)


def add_spanning(formula: Formula, graph: LiteralGraph, roots: Marks) -> None:
    formula.grow(_ARC_SIZE * len(graph.arcs))
    formula.spannings.append(Spanning(graph, roots))


def add_acyclic(formula: Formula, holds: Holds, acyclic: Acyclic) -> None:
    graph = literal_graph(formula, holds, acyclic.network)
    parts, labels = graphs.certain_parts(graphs.both_ways(graph))
    if np.count_nonzero(graph.arcs == TRUE) > len(graph.nodes) - parts and not formula.local:
        formula.refute()
        return
    graph = graphs.with_arcs(graphs.relabelled(graph, labels, parts), graph.arcs != TRUE)
    formula.require(-graph.arcs[graph.tails == graph.heads, None])
    graph = graphs.with_arcs(graph, graph.tails != graph.heads)
    graph, _ = graphs.restricted(graph, graphs.marked(parts, graph.tails, graph.heads))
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
        graph, labels = graphs.merged(graph)
        ends = [graphs.renumbered(end, labels) for end in ends]
    graph, numbers = graphs.restricted(graph, graphs.between(graph, *ends))
    ends = [graphs.renumbered(end, numbers) for end in ends]
    graph, numbers = graphs.with_shortcuts(graph, ends)
    starts, goals = (graphs.renumbered(end, numbers) for end in ends)
    formula.grow(_ARC_SIZE * len(graph.arcs))
    formula.routes.append(EncodedRoute(graph, starts, goals, low, high, route.reachable))


def add_reach(formula: Formula, holds: Holds, reach: Reach) -> None:
    network, (cells, tiles) = reach.network, reach.targets
    if not tiles.any():
        return
    graph = _directed(formula, holds, network)
    starts = _end(holds, network, reach.start, network.starting)
    wanted = _end(holds, network, reach.targets)
    graph = graphs.with_arcs(
        graph, graphs.between(graph, starts, wanted)[graph.heads] | reach.round_trip
    )
    places = cells[:, None] * network.states + np.arange(network.resting)
    done = closure(formula, graph, starts, sound=True)[places]
    if reach.round_trip and not network.two_way:
        graph = graphs.with_arcs(graph, graphs.reached_from(graph, starts)[graph.tails])
        back = closure(
            formula, graphs.backward(graph), _end(holds, network, reach.start), sound=True
        )
        done = formula.all_of(done.ravel(), back[places].ravel()).reshape(places.shape)
    formula.require(np.column_stack([-holds(cells, tiles), done]))


def add_no_traps(formula: Formula, holds: Holds, no_traps: NoTraps) -> None:
    network = no_traps.before_goal
    graph = literal_graph(formula, holds, network)
    starts = _end(holds, network, no_traps.start, network.starting)
    ways_out = graphs.joined(*(_end(holds, network, end) for end in no_traps.ways_out))
    visited = closure(formula, graph, starts, sound=False)
    graph = graphs.with_arcs(graph, visited[graph.tails] != FALSE)
    safe = closure(formula, graphs.backward(graph), ways_out, sound=True)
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
    graph = graphs.with_arcs(graph, graphs.between(graph, roots, goals)[graph.heads])
    free, counted = (
        graphs.with_arcs(graph, graph.lengths == 0),
        graphs.with_arcs(graph, graph.lengths > 0),
    )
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
    graph, numbers = graphs.restricted(graph, graphs.between(graph, starts, goals))
    starts, goals = graphs.renumbered(starts, numbers), graphs.renumbered(goals, numbers)
    nodes, treasure = np.arange(len(graph.nodes)), treasure.ravel()[numbers >= 0]

    def onward(within: Ints) -> Marks:
        further = Marks(graph.heads, formula.all_of(within[graph.tails], graph.arcs))
        return graphs.joined(Marks(nodes, within), further)

    def has_arrived(within: Ints) -> Ints:
        at_goals = formula.all_of(within[goals.nodes], goals.literals)
        return _any_of(formula, Marks(np.zeros_like(goals.nodes), at_goals), 1)

    within, laden = _any_of(formula, starts, len(nodes)), np.full(len(nodes), FALSE)
    arrivals = deque([np.array([FALSE])], maxlen=detours.least + 1)
    # A shortest play passes no node twice, and one with treasure none three times.
    for _ in range(len(nodes) + min(detours.least, len(nodes))):
        taking = Marks(nodes, formula.all_of(within, treasure))
        laden = _any_of(formula, graphs.joined(onward(laden), taking), len(nodes))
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
    sure = graphs.reached_from(graphs.with_arcs(graph, graph.arcs == TRUE), sure_roots)
    doubtful = graphs.reached_from(graph, roots) & ~sure
    literals = np.where(sure, TRUE, FALSE)
    literals[doubtful] = formula.fresh(np.count_nonzero(doubtful))
    entries = graphs.with_arcs(graph, sure[graph.tails])
    graph, numbers = graphs.restricted(graph._replace(nodes=literals), doubtful)
    if doubtful.any():
        roots = graphs.renumbered(graphs.joined(roots, Marks(entries.heads, entries.arcs)), numbers)
        formula.grow((_ARC_SIZE if sound else 3) * (len(graph.arcs) + len(roots.nodes)))
        formula.closures.append(Closure(graph, roots, sound))
    return literals


def _directed(formula: Formula, holds: Holds, network: Network) -> LiteralGraph:
    graph = literal_graph(formula, holds, network)
    return graphs.both_ways(graph) if network.two_way else graph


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
