"""Narrower domains to draft from, under which a hard constraint nearly holds by itself.

They are only guesses: the searches that prove things never use them.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from girih.models.constraints.network import Network
from girih.models.constraints.primitives import Sum
from girih.models.constraints.routes import Route
from girih.models.slots import Slots
from girih.models.topology.grid import Grid
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words, pack, unsigned
from girih.solvers.jit.decorators import compiled, kernel
from girih.solvers.wfc.bounds import least_length, may_hold
from girih.solvers.wfc.engine import arc_consistent
from girih.solvers.wfc.prepared import Prepared
from girih.util.arrays import Bools, Floats, Ints

_FEW_JUNCTIONS = 0.08  # of all nodes
_SURE_FORKS = 1.25  # patterns that may be junctions, for each that is
_FORKS_PER_END = 0.5
_SMALLEST_DISTRICT = 100  # cells
# The shortest way between the walls, against a route's bounds. In a real level it is longer.
_SHORTEST, _LONGEST = 1.02, 0.85
_PUTTING_OFF = 0.4  # against chance, for each district between one and the finish
_NARROWEST_GATE = 8
_WORTH_A_MAZE = 60  # steps by which a route must exceed the straight way
_WINDING = 1.25  # how much longer than the straight way a route comes out by itself
_DISTRICTS = 2.1  # a tour of n districts is about sqrt(n * cells / this) steps long
_SPARE_DISTRICTS = 4
_NEAR_ENOUGH = 0.05  # of the length wanted
_MORE_DISTRICTS = 1.2  # after a maze that is too short, or fewer after a long one
_MAZE_TRIES = 10


def _degrees(network: Network, level: Ints) -> Ints:
    """How many nodes are ends, lie on lines, and are junctions."""
    degrees = np.bincount(np.concatenate(network.arcs(level.ravel())))
    return np.bincount(degrees.clip(max=3), minlength=4)[1:]


def is_strands(network: Network, level: Ints) -> bool:
    """Whether a level is lines and loops with hardly a junction, as in a knot."""
    ends, lines, junctions = _degrees(network, level)
    return bool(ends < lines and junctions < _FEW_JUNCTIONS * (ends + lines + junctions))


def closed(slots: Slots, start: Words, network: Network) -> Words:
    """Domains with no way off the grid.

    Loops can be joined to each other anywhere. A line that runs off the grid can be joined only
    by its ends, which may lie far apart.
    """
    domains, cells = start.copy(), slots.grid.existing
    for move in network.moves:
        ban(slots, domains, cells[move.to[cells] < 0], move.here)
    return domains


def without_ends(slots: Slots, start: Words, network: Network) -> Words:
    """Domains with no dead end, if the rules have no junction: only loops can be joined anywhere.

    A connected level then has at most two ends, so this hardly changes its look.
    """
    ways = _ways(slots, network)
    if ways.max() > 2:
        return start
    return _unless_empty(start & pack(np.asarray(np.isin(ways, (-1, 2)).all(axis=0))), start)


def with_few_forks(
    slots: Slots, start: Words, network: Network, level: Ints, patterns: Ints
) -> Words:
    """Domains that leave a junction to so few slots that a forest can have them all.

    A forest has fewer junctions than ends, and some rules have ends only at the border.
    """
    ends, _, junctions = _degrees(network, level)
    forks = np.asarray((_ways(slots, network) > 2).any(axis=0))
    if junctions <= ends or np.count_nonzero(forks[patterns]) > _SURE_FORKS * junctions:
        return start
    spared = np.random.default_rng(0).random(len(start)) < _FORKS_PER_END * ends / junctions
    return _unless_empty(np.where(spared[:, None], start, start & pack(~forks)), start)


def _ways(slots: Slots, network: Network) -> Ints:
    """`[state, pattern]`: the most arcs that the node in its middle can have; -1 with no node."""
    blocks, window = slots.rules.blocks, slots.rules.window
    middle = np.ravel_multi_index([extent // 2 for extent in window], window)
    middles = slots.frame[slots.anchors + slots.offsets[middle]]
    inner = sum((move.to[middles] >= 0) & (middles >= 0) for move in network.moves)
    cells = slots.cells(np.asarray(np.argmax(inner)))  # of a window that is away from the border
    sides = np.unique([move.to[cells[middle]] for move in network.moves], return_inverse=True)[1]
    opens = np.zeros((len(sides), network.states, len(blocks)), bool)
    for side, move in zip(sides, network.moves, strict=True):
        beyond = blocks[:, cells == move.to[cells[middle]]]  # none, if the window does not show it
        opens[side, move.source] |= move.here[blocks[:, middle]] & move.there[beyond].all(axis=1)
    return np.where(network.present[:, blocks[:, middle]], opens.sum(axis=0), -1)


def without(slots: Slots, start: Words, total: Sum) -> Words:
    """Domains with none of a count's tiles, for those that neighbours force far too often.

    It is much easier to add a few to a draft than to take out hundreds.
    """
    domains = start.copy()
    ban(slots, domains, total.cells, total.tiles)
    return _unless_empty(domains, start)


def _unless_empty(domains: Words, start: Words) -> Words:
    return np.where(domains.any(axis=1, keepdims=True), domains, start)


def needs_maze(slots: Slots, start: Words, route: Route) -> bool:
    fixed = len(route.start.cells) == len(route.goal.cells) == 1
    if not (fixed and route.network.two_way and route.low >= _WORTH_A_MAZE):
        return False
    return route.low >= _WINDING * least_length(slots, start, route) + _WORTH_A_MAZE


def with_mazes(
    prepared: Prepared, run: Run, start: Words, routes: Iterable[Route], seed: int
) -> Words:
    """Domains with winding walls that make each route about long enough, where the rules allow.

    Cutting a finished level's shortcuts one by one would take a search for each step gained.
    """
    for route in routes:
        domains = _maze(prepared.problem.slots, start, route, seed, run)
        walled = None if domains is None else arc_consistent(prepared, run, domains)
        start = start if walled is None else walled
    return start


def _maze(slots: Slots, start: Words, route: Route, seed: int, run: Run) -> Words | None:
    grid, tiles, random = slots.grid, route.network.present[0], np.random.default_rng(seed)
    longest = np.inf if route.high is None else _LONGEST * route.high
    wanted, most = min(_SHORTEST * route.low, longest), len(grid.existing) / _SMALLEST_DISTRICT
    count = min(_DISTRICTS * wanted**2 / len(grid.existing) + _SPARE_DISTRICTS, most)
    ends = np.concatenate([route.start.cells, route.goal.cells])
    walkable, best, least_miss = may_hold(slots, start, tiles), None, np.inf
    for _ in range(_MAZE_TRIES):
        walls, passable = _walls(grid, ends, int(count), random, run), walkable.copy()
        beside = grid.neighbours[walls]  # few rules let a way squeeze through a narrow gap
        passable[walls] = passable[beside[beside >= 0]] = False
        passable[ends] = True
        if not (length := _spread(grid, ends[:1], run, passable)[1][ends[1]]):
            continue
        if (miss := max(wanted - length, length - longest, 0)) < least_miss:
            best, least_miss = walls, miss
        if least_miss <= _NEAR_ENOUGH * wanted:
            break
        count = min(count * _MORE_DISTRICTS, most) if length < wanted else count / _MORE_DISTRICTS
    if best is None:
        return None
    ban(slots, domains := start.copy(), best, tiles)
    return domains


def _walls(grid: Grid, ends: Ints, count: int, random: np.random.Generator, run: Run) -> Ints:
    """Cut the grid into districts, tour them depth first, and wall up the borders not crossed.

    The tour puts off districts near the finish, or it would soon shut itself out from there.
    """
    sites = np.concatenate([ends, random.choice(grid.existing, count + len(ends))])
    district = _spread(grid, sites, run)[0].clip(0)
    beyond = district.take(grid.neighbours)
    places = np.flatnonzero((beyond != district[:, None]) & (grid.neighbours >= 0))
    cells = places // beyond.shape[1]
    here, there = district[cells], beyond.take(places)
    pairs = here.astype(np.int64) * len(sites) + there
    borders, which, lengths = np.unique(pairs, return_inverse=True, return_counts=True)
    is_gate = lengths >= _NARROWEST_GATE
    remoteness = _spread(grid, ends[1:], run)[1][sites] * np.sqrt(len(sites) / len(grid.existing))
    ranks = random.random(len(sites)) - _PUTTING_OFF * remoteness
    depths = _tour(*np.divmod(borders[is_gate], len(sites)), ranks)
    return np.setdiff1d(cells[depths[here] > depths[there] + is_gate[which]], ends)


def _tour(here: Ints, there: Ints, ranks: Floats) -> Ints:
    """Each district's depth in a search from 0 that takes neighbours by rank, and 1 last."""
    order, gates = ranks[there].argsort(kind="stable"), defaultdict(list)
    for district, other in zip(here[order].tolist(), there[order].tolist(), strict=True):
        gates[district].append(other)
    depths, way = {0: 0, 1: 0}, [0]
    while way:
        if onward := [other for other in gates[way[-1]] if other not in depths]:
            depths[onward[0]] = len(way)
            way.append(onward[0])
        else:
            way.pop()
    depths[1] = 1 + max((depths.get(other, 0) for other in gates[1]), default=0)
    return np.array([depths.get(district, 0) for district in range(len(ranks))])


def _spread(
    grid: Grid, sources: Ints, run: Run, passable: Bools | None = None
) -> tuple[Ints, Ints]:
    """Which source is nearest to each cell, and by how many steps; 0 steps if none reaches it."""
    run.check_time()
    labels = np.full(grid.cells, -1, np.int32) if passable is None else -passable.astype(np.int32)
    steps, queue = np.zeros_like(labels), np.empty(grid.cells + len(sources), np.int32)
    labels[sources], queue[: len(sources)] = np.arange(len(sources)), sources
    compiled(_flood, run)(grid.neighbours, labels, steps, queue, len(sources))
    return labels, steps


@kernel
def _flood(neighbours: Ints, labels: Ints, steps: Ints, queue: Ints, tail: int) -> None:
    """Give each cell whose label is -1 that of the nearest queued one, and the steps from it."""
    head = 0
    while head < tail:
        cell, head = unsigned(queue[unsigned(head)]), head + 1
        for port in range(neighbours.shape[1]):
            other = neighbours[cell, port]
            if other >= 0 and labels[unsigned(other)] < 0:
                labels[unsigned(other)], steps[unsigned(other)] = labels[cell], steps[cell] + 1
                queue[unsigned(tail)], tail = other, tail + 1


def ban(slots: Slots, domains: Words, cells: Ints, tiles: Bools) -> None:
    others = pack(~tiles[slots.rules.blocks.T])
    np.bitwise_and.at(domains, slots.owner[cells], others[slots.owner_offset[cells]])
