"""How far a large level is from its counts, connections and routes, and each block's share."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from girih.models.constraints.network import Move, Network
from girih.models.constraints.primitives import Sum
from girih.models.constraints.routes import Connected, End, Route
from girih.solvers.wfc.large.layout import Block, Layout
from girih.util.arrays import Bools, Ints, pieces

_UNITS = 8  # a block with holes has so many shares, or fewer
_GATE_RADIUS = 3  # it must stay within the overlap of two blocks


class Count:
    """Each block may add so many, and the bounds of all blocks add up to the level's."""

    def __init__(self, total: Sum, level: Ints) -> None:
        self._tiles = np.append(total.tiles, False)
        found = sum(self._count(level[part]) for part in pieces(len(level)))
        self._bounds = np.array([total.low - found, total.high - found])
        self.distance = max(total.low - found, found - total.high, 0)

    def share_out(self, layout: Layout, random: np.random.Generator) -> set[Block]:
        """Returns the blocks that have something to do."""
        fullness = [1 if mask is None else mask.mean() for mask in map(layout.mask, layout.blocks)]
        units = np.ceil(np.multiply(fullness, _UNITS)).astype(int)
        shares = (self._bounds + random.permutation(units.sum())[:, None]) // units.sum()
        gains = np.add.reduceat(shares, units.cumsum() - units).tolist()
        self._gains = dict(zip(layout.blocks, gains, strict=True))
        return {block for block, (least, most) in self._gains.items() if not least <= 0 <= most}

    def within(self, share: Sum, block: Block, level: Ints) -> Sum:
        found, (least, most) = self._count(level), self._gains[block]
        return replace(share, low=found + least, high=found + most)

    def _count(self, level: Ints) -> int:
        return int(np.count_nonzero(self._tiles.take(level)))


class Strays:
    """Each component but the largest is one block's to join to another, as in Boruvka's method."""

    def __init__(self, whole: Connected, level: Ints) -> None:
        self._shape, self._parts = whole.network.grid.shape, whole.parts(level)
        self.distance = abs(self._parts.number - 1)

    def share_out(self, layout: Layout, random: np.random.Generator) -> set[Block]:
        """A component goes to the block of one of its runs, which is another in each pass."""
        self._layout, labels = layout, self._parts.labels
        self._owners = np.full((self._parts.number + 1, 2), -1)
        runs = np.flatnonzero(labels != np.bincount(labels, minlength=1).argmax())
        runs = random.permutation(runs)
        *_, rows, columns = np.unravel_index(self._parts.runs.firsts[runs], self._shape)
        self._owners[labels[runs]] = layout.nearest(rows, columns)
        return set(map(tuple, self._owners.tolist()))

    def within(self, network: Network, block: Block, level: Ints) -> Connected:
        """Links stand for the way outside: among the border's cells of each component that is the
        block's own, and among all others. That may be wrong, and the next pass then sees it.
        """
        border = np.flatnonzero(self._layout.border(block))
        cells = border[np.append(network.present[0], False).take(level.take(border))]
        *layers, rows, columns = np.unravel_index(cells, network.grid.shape)
        places = map(np.take, self._layout.places(block), (rows, columns))
        nodes = np.asarray(np.ravel_multi_index((*layers, *places), self._shape))
        labels = self._parts.at(nodes) if self._parts.number else np.full(len(cells), -1)
        keys = np.where((self._owners[labels] == block).all(axis=1), labels, -1)
        order = np.argsort(keys, kind="stable")
        same = np.diff(keys[order]) == 0
        return linked(network, cells[order][:-1][same], cells[order][1:][same])


def linked(network: Network, tails: Ints, heads: Ints) -> Connected:
    """The connection of a network that has some more arcs."""
    onward, back = np.full((2, network.grid.cells), -1, np.int32)
    onward[tails], back[heads], present = heads, tails, network.present[0]
    links = [Move(0, 0, to, present, present) for to in (onward, back)]
    return Connected(replace(network, moves=[*network.moves, *links]))


class Legs:
    """A route along the line between its ends, with a gate wherever that enters another block.

    A block joins its two gates, unless they are in one component already.
    """

    def __init__(self, whole: Route, level: Ints) -> None:
        self._whole, self._level, self._parts = whole, level, whole.parts(level)
        self._ends = np.append(whole.start.cells, whole.goal.cells)
        self.distance = int(np.ptp(self._parts.at(self._ends)) > 0)

    def share_out(self, layout: Layout, _: np.random.Generator) -> set[Block]:
        shape, self._layout = self._whole.network.grid.shape, layout
        first, last = np.transpose(np.unravel_index(self._ends, shape))
        line = np.linspace(first, last, np.abs(last - first).max() + 2).round().astype(int)
        blocks = layout.nearest(line[:, -2], line[:, -1])
        entries = np.flatnonzero(np.diff(blocks, axis=0).any(axis=1)) + 1
        sizes = np.append(np.bincount(self._parts.labels), 0)
        gates = [self._ends[0], *(self._gate(line[at], sizes) for at in entries), self._ends[1]]
        self._legs: dict[Block, list[Ints]] = defaultdict(list)
        for (row, column), leg in zip(blocks[[0, *entries]].tolist(), pairwise(gates), strict=True):
            labels = self._labels(cells := np.array(leg))
            is_broken = self.distance and (labels[0] != labels[1] or labels[0] < 0)
            if is_broken and self._level[cells].min() >= 0:
                self._legs[row, column].append(cells)
        return set(self._legs)

    def has_leg(self, block: Block) -> bool:
        return block in self._legs

    def within(self, network: Network, block: Block) -> list[Route]:
        routes = []
        for cells in self._legs.get(block, []):
            *layers, rows, columns = np.unravel_index(cells, self._whole.network.grid.shape)
            places = zip(self._layout.places(block), (rows, columns), strict=True)
            own = [(line == at[:, None]).argmax(axis=1) for line, at in places]
            ends = np.ravel_multi_index((*layers, *own), network.grid.shape)[:, None]
            start, goal = (End(at, self._whole.start.tiles) for at in ends)
            routes.append(Route(network, start, goal))
        return routes

    def _gate(self, place: Ints, sizes: Ints) -> int:
        """The cell near a place that has the largest component."""
        near = np.arange(-_GATE_RADIUS, _GATE_RADIUS + 1)
        box = (*place[:-2], place[-2] + near[:, None], place[-1] + near)
        cells = np.ravel_multi_index(box, self._whole.network.grid.shape, "clip").ravel()
        return int(cells[(sizes[self._labels(cells)] + (self._level[cells] >= 0)).argmax()])

    def _labels(self, cells: Ints) -> Ints:
        """-1 where there is no node."""
        present: Bools = np.append(self._whole.network.present[0], False)[self._level[cells]]
        return np.where(present, self._parts.at(cells), -1)
