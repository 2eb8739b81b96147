"""What solvers see of a grid: slots that each take a pattern, linked by relations."""

from functools import cached_property

import numpy as np

from girih.errors import InputError
from girih.models.rules.relation import Relation
from girih.models.rules.rules import Rules
from girih.models.topology.grid import Axis, Grid
from girih.util import limits
from girih.util.arrays import Bools, Ints, number_rows


class Slots:
    """A slot is a place for a window that covers at least one cell.

    A choice of patterns keeps the rules if every slot and each of its neighbours are related by
    `relations[links[slot, port]]`. A slot can be its own neighbour, or have the same one twice.
    """

    neighbours: Ints  # [slot, port]; -1 where there is none
    links: Ints  # [slot, port]; link ^ 1 is the same relation seen from the neighbour
    relations: list[Relation]  # the first ones, one for each port, serve windows without holes
    outlines: Bools  # [outline, offset]: which cells of a window exist
    outline: Ints  # each slot's outline
    owner: Ints  # for each cell, the slot that gives it its tile; 0 in a hole
    owner_offset: Ints  # and where in that slot's window it lies

    def __init__(self, rules: Rules, grid: Grid) -> None:
        if not rules.adjacency.keys() <= {axis.name for axis in grid.axes} and grid.graph is None:
            raise InputError(
                f"the rules are for cells of another shape than this {grid.kind} grid's"
            )
        if rules.heights is not None:
            grid.require_kind(("square", "cube"), "ground or by_row")
        self.rules = rules
        self.grid = grid
        self.frame, anchors, self.offsets, neighbours = grid.windows(rules.window)
        self.anchors, self.neighbours = anchors, neighbours
        self.outlines = np.ones((1, len(self.offsets)), bool)
        self.outline = np.zeros(len(anchors), np.int32)
        if (self.frame < 0).any():
            self._cut_holes()
        self._link()
        self._assign_owners()

    def __getstate__(self) -> dict[str, object]:
        """A worker needs none of the tables that were made of the slots."""
        return {name: value for name, value in vars(self).items() if name != "_made"}

    def __len__(self) -> int:
        return len(self.anchors)

    def cells(self, slots: Ints) -> Ints:
        """`[slot, offset]`: the cells under some slots; -1 where there is none."""
        return np.asarray(self.frame[self.anchors[slots][..., None] + self.offsets])

    def tiles(self, patterns: Ints) -> Ints:
        """The level, in the grid's shape, that a pattern for each slot makes."""
        blocks = self.rules.blocks
        if self._first_tiles is not None:
            return self._first_tiles.take(patterns[: len(self.owner)]).reshape(self.grid.shape)
        positions = patterns.take(self.owner)
        if blocks.shape[1] > 1:
            positions = positions * np.intp(blocks.shape[1]) + self.owner_offset
        tiles = blocks.take(positions).reshape(self.grid.shape)
        return tiles if self.grid.mask is None else np.where(self.grid.mask, tiles, -1)

    @cached_property
    def _first_tiles(self) -> Ints | None:
        """Each pattern's, if cell n is the first of slot n, as under a tileset or on a torus."""
        if self.grid.mask is not None or self.owner_offset.any():
            return None
        in_step = np.array_equal(self.owner, np.arange(len(self)))
        return self.rules.blocks[:, 0].copy() if in_step else None

    def first_of_each_look(self, slots: Ints, patterns: Ints) -> Ints:
        """Which of some choices to keep: patterns that differ only over a hole make one level."""
        blocks, tiles = self.rules.blocks, len(self.rules.palette)
        looks = np.stack([number_rows(blocks.T[exists], tiles)[1] for exists in self.outlines])
        keys = slots * len(blocks) + looks[self.outline[slots], patterns]
        return np.sort(np.unique(keys, return_index=True)[1])

    def one_of_each_look(self, domains: Bools) -> Bools:
        """`[slot, pattern]` domains in which no two choices make the same level."""
        partial = np.flatnonzero(~np.take(self.outlines.all(axis=1), self.outline))
        rows, patterns = np.nonzero(domains[partial])
        kept = self.first_of_each_look(partial[rows], patterns)
        domains = domains.copy()
        domains[partial] = False
        domains[partial[rows[kept]], patterns[kept]] = True
        return domains

    @cached_property
    def rows(self) -> Ints:
        """How many rows of windows lie below each slot; negative if it wraps round the bottom."""
        length, extent = self.grid.shape[0], self.rules.window[0]
        padded = length + extent - 1 if self.grid.wrap[-1] else max(length, extent)
        row = self.anchors // (len(self.frame) // padded)
        last = max(length - extent, 0)
        rows: Ints = last - row if len(self.grid.size) == 2 else np.where(row > last, -1, row)
        return rows

    def _cut_holes(self) -> None:
        """Sort the windows by which of their cells exist, and drop those that have none."""
        exists = np.stack([self.frame[self.anchors + offset] >= 0 for offset in self.offsets])
        kept = exists.any(axis=0)
        renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
        self.anchors, self.neighbours = self.anchors[kept], renumbered[self.neighbours[kept]]
        exists = exists[:, kept]
        firsts, self.outline = number_rows(exists.view(np.uint8), 2)
        self.outlines = exists[:, firsts].T

    def _link(self) -> None:
        ports = self.neighbours.shape[1]
        self.links = np.tile(np.arange(ports, dtype=np.int32), (len(self), 1))
        self.relations = []
        for axis in self.grid.axes:
            self._add_relation(axis, np.ones(len(self.offsets), bool))
        if self.outlines.all():
            return
        for index, axis in enumerate(self.grid.axes):
            slots = np.flatnonzero(self.neighbours[:, 2 * index] >= 0)
            nexts = self.neighbours[slots, 2 * index]
            if not len(slots):
                continue
            here, _ = axis.overlap(self.rules.window)
            if len(here):
                touching = self.outlines[self.outline[slots]]
                touching[:, np.setdiff1d(np.arange(len(self.offsets)), here)] = True
            else:
                touching = self.outlines[self.outline[slots]] & self.outlines[self.outline[nexts]]
            firsts, kinds = number_rows(touching.T.view(np.uint8), 2)
            links = np.array(
                [
                    2 * index if exists.all() else self._add_relation(axis, exists)
                    for exists in touching[firsts]
                ],
                np.int32,
            )[kinds]
            self.links[slots, 2 * index], self.links[nexts, 2 * index + 1] = links, links + 1

    def _add_relation(self, axis: Axis, exists: Bools) -> int:
        relation = pattern_relation(self.rules, axis, exists)
        self.relations += [relation, relation.reverse]
        return len(self.relations) - 2

    def _assign_owners(self) -> None:
        # The extra entry takes what is written for cells that do not exist.
        owner = np.zeros(self.grid.cells + 1, np.intp)
        offset = np.zeros(self.grid.cells + 1, np.int32)
        for position in reversed(range(len(self.offsets))):
            cells = self.frame[self.anchors + self.offsets[position]]
            owner[cells], offset[cells] = np.arange(len(self)), position
        self.owner, self.owner_offset = owner[:-1], offset[:-1]


def pattern_relation(rules: Rules, axis: Axis, exists: Bools | None = None) -> Relation:
    """Which patterns may follow which along an axis, where just some offsets have cells."""
    blocks = rules.blocks
    exists = np.ones(blocks.shape[1], bool) if exists is None else exists
    here, there = axis.overlap(rules.window)
    if len(here):
        here, there = here[exists[here]], there[exists[here]]
        if not len(here):
            return Relation.free(len(blocks))
        slabs = np.concatenate([blocks[:, here], blocks[:, there]])
        near, far = np.split(number_rows(slabs.T, len(rules.palette))[1], 2)
        # A pattern that has no tile for a shared cell gets a label that nothing meets.
        drawn = rules.drawn
        near[~drawn[:, here].all(axis=1)], far[~drawn[:, there].all(axis=1)] = -1, -2
        return Relation.equal(near, far)
    # Windows one cell thick share nothing: their cells touch, and the tiles' adjacency decides.
    adjacency = rules.adjacency.get(axis.name)
    if adjacency is None or not exists.any():
        return Relation.free(len(blocks))
    if np.array_equal(blocks, np.arange(len(rules.palette))[:, None]):
        return adjacency
    return _cell_by_cell(adjacency, blocks.T[exists])


def _cell_by_cell(adjacency: Relation, tiles: Ints) -> Relation:
    """The relation of `[cell, pattern]` blocks in which each cell touches the other's."""
    nears, fars, base = adjacency.near[tiles], adjacency.far[tiles], max(adjacency.label_counts)
    (rows, near), (columns, far) = number_rows(nears, base), number_rows(fars, base)
    limits.require_memory(4 * len(rows) * len(columns), "adjacency between these patterns")
    legal, table = np.ones((len(rows), len(columns)), bool), adjacency.label_table()
    for first, second in zip(nears[:, rows], fars[:, columns], strict=True):
        legal &= table.take(first, axis=0).take(second, axis=1)
    labels = Relation.from_table(legal)
    return Relation(labels.near[near], labels.far[far], labels.pairs)
