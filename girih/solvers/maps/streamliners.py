"""Stricter routes and networks to aim at, since the cheapest valid ones look wrong."""

from dataclasses import replace

import numpy as np

from girih.models.constraints.network import Network
from girih.models.constraints.primitives import Primitive, Sum
from girih.models.constraints.routes import Connected, Route
from girih.models.rules.rules import Rules
from girih.util.arrays import Bools

_NARROW = 12  # cells across; a narrower level has no room for a stricter route


def streamlined(primitive: Primitive, rules: Rules) -> list[Primitive]:
    """Primitives that all hold only where the given one does."""
    if isinstance(primitive, Connected):
        return [Connected(as_drawn(primitive.network, rules))]
    if not isinstance(primitive, Route):
        return [primitive]
    network, grid = primitive.network, primitive.network.grid
    ends = [end for end in (primitive.start, primitive.goal) if len(end.cells) == 1]
    if not primitive.reachable:  # a wall on an end would do
        return [primitive, *(Sum(end.cells, end.tiles & network.present[0], 1, 1) for end in ends)]
    if not network.two_way:
        return [primitive]
    network = as_drawn(network, rules)
    in_corner = any((grid.neighbours[end.cells] < 0).sum() > 1 for end in ends)
    if min(grid.size) >= _NARROW and grid.mask is None and not in_corner:
        network = inland(network)
    stricter = replace(primitive, network=network, low=0)
    return [primitive, stricter] if primitive.low else [stricter]


def inland(network: Network) -> Network:
    """A network with no step along the border, where a road is cheapest: it needs no outer edge."""
    on_border = np.append((network.grid.neighbours < 0).any(axis=1), False)
    moves = [
        move._replace(to=np.where(on_border[move.to] & on_border[:-1], -1, move.to))
        for move in network.moves
    ]
    return replace(network, moves=moves)


def as_drawn(network: Network, rules: Rules) -> Network:
    """A two-way network without the sides at which the examples always end it.

    Otherwise two roads that pass each other, verge to verge, would count as joined.
    """
    members, neighbours = network.present[0], network.grid.neighbours.T
    exits = [_exits(rules, members, port) for port in range(len(neighbours))]
    moves = []
    for forward, backward in zip(network.moves[::2], network.moves[1::2], strict=True):
        port = 2 * [np.array_equal(to, forward.to) for to in neighbours[::2]].index(True)
        here, there = forward.here & exits[port], forward.there & exits[port + 1]
        moves += [
            forward._replace(here=here, there=there),
            backward._replace(here=there, there=here),
        ]
    return replace(network, moves=moves)


def _exits(rules: Rules, members: Bools, port: int) -> Bools:
    tiles, others = np.hstack([example.pairs(port) for example in rules.examples])
    exits = np.ones(len(members), bool)
    exits[tiles] = False
    exits[tiles[members[others]]] = True
    return exits
