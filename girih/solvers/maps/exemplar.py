"""A problem's examples, laid end to end."""

from functools import cached_property

import numpy as np

from girih.models.rules.inferred import layer_parts, pair_table
from girih.models.rules.rules import Rules
from girih.models.topology.grid import Grid
from girih.solvers.jit.arrays import starts_of
from girih.util.arrays import Bools, Floats, Ints, number_rows

BANDS = 8
_FRAME = 0.85  # the share of a side that must be wall; the rest may be doors
_SOLID = 0.97  # the share of cells inside the margin that must be drawn
_LEAST_DIAGONALS = 8  # joints; fewer are chance
_BACKGROUNDS = 3
_SIDE_VIEW = [0.1, 0.25]  # what height must tell for the bands to count at all, and in full


class Exemplar:
    """A place is a cell of an example. Tiles are numbered from the commonest."""

    order: Ints  # each tile's index in the palette
    ranks: Ints  # the reverse; no tile, -1, becomes the one after the last
    tiles: Ints  # [place]
    counts: Ints  # [tile]
    parts: Ints  # [layer, tile]; see `layer_parts`
    neighbours: Ints  # [place, port]; -1 where the example ends
    diagonals: list[Bools]  # [tile, the next]: no joint is torn; for each diagonal, or for none
    rims: Bools  # [place, port]: whether it has a tile, and ends there

    def __init__(self, rules: Rules) -> None:
        tiles = np.concatenate([example.tiles.ravel() for example in rules.examples])
        counts = np.bincount(tiles[tiles >= 0], minlength=len(rules.palette))
        self.order = np.argsort(-counts, kind="stable")
        self.ranks = np.append(np.argsort(self.order), len(counts))
        self.tiles, self.counts = self.ranks[tiles], counts[self.order]
        self.parts = layer_parts(rules.palette)[:, self.order]
        self.grids = [example.grid for example in rules.examples]
        self._link([grid.neighbours for grid in self.grids])
        self.diagonals = self._diagonal_joints() if self.neighbours.shape[1] == 4 else []
        self._link([self.neighbours_in(grid) for grid in self.grids])
        self.rims = (self.neighbours < 0) & (tiles >= 0)[:, None]

    def _link(self, tables: list[Ints]) -> None:
        starts = starts_of(np.array([len(table) for table in tables]))
        shifted = (np.where(to < 0, -1, to + at) for to, at in zip(tables, starts, strict=False))
        self.neighbours = np.concatenate(list(shifted))

    def _diagonal_joints(self) -> list[Bools]:
        """On an isometric map the parts of one picture, such as a tree, touch only at corners."""
        links, tiles = _with_diagonals(self.neighbours), len(self.counts)
        is_sparse = 2 * (self.parts > 0) @ self.counts < self.counts.sum()
        stacks = np.pad(self.parts * is_sparse[:, None], ((0, 0), (0, 1)))
        things = number_rows(stacks, tiles + 1)[1]  # 0 is nothing
        shown = things[np.append(self.tiles, tiles)]
        is_apart = np.bincount(shown[:-1], shown[links[:, :4]].any(axis=1), things.max() + 1) == 0
        tables, found = [], 0
        for port in (4, 6):
            joints = pair_table(things, _pairs(self.tiles, links[:, port], tiles)) > 0
            joints &= (joints.sum(axis=1, keepdims=True) == 1) & (joints.sum(axis=0) == 1)
            joints[0] = joints[:, 0] = False
            is_bound = joints.any(axis=1, keepdims=True) | joints.any(axis=0)
            tables.append((joints | ~is_bound)[things[:-1]][:, things[:-1]])
            found += int(joints[is_apart].sum())
        return tables if found >= _LEAST_DIAGONALS else []

    def neighbours_in(self, grid: Grid) -> Ints:
        """`[cell, port]`, with four more ports if there are diagonal joints."""
        return _with_diagonals(grid.neighbours) if self.diagonals else grid.neighbours

    @property
    def area(self) -> int:
        """The cells of the largest example."""
        return max(grid.cells for grid in self.grids)

    def pairs(self, port: int) -> Ints:
        """`[tile or its neighbour, pair]`, as often as the examples have each."""
        return _pairs(self.tiles, self.neighbours[:, port], len(self.counts))

    def margin(self, grid: Grid) -> Bools:
        """`[cell]`: whether it lies, in proportion, in a line that all examples leave blank."""
        is_drawn = np.append(self.parts.any(axis=0), False)[self.tiles]
        places = np.hstack([_middles(example) for example in self.grids])[:, is_drawn]
        slack = 0.5 / np.min([example.shape for example in self.grids], axis=0)[:, None]
        first = places.min(axis=1, keepdims=True, initial=1) - slack
        last = places.max(axis=1, keepdims=True, initial=0) + slack
        return np.asarray(((_middles(grid) < first) | (_middles(grid) > last)).any(axis=0))

    @property
    def is_solid(self) -> bool:
        """Whether the examples are blank nowhere but in their margins."""
        inside = ~np.concatenate([self.margin(grid) for grid in self.grids])
        return bool(np.append(self.parts.any(axis=0), True)[self.tiles[inside]].mean() > _SOLID)

    @cached_property
    def frame(self) -> Bools:
        """`[port]`: whether that side is the wall of a room: of tiles that are seen only there."""
        sides = enumerate(self.rims.T)
        outermost = [~np.isin(self.tiles[rim], self.pairs(port)[0]) for port, rim in sides]
        return np.array([side.sum() > _FRAME * len(side) for side in outermost])

    @cached_property
    def side_view(self) -> float:
        """From 0 to 1: how much more a cell's height tells of its tile than its column does.

        Only the few commonest tiles, such as sky and earth, are told apart.
        """
        drawn = self.tiles < len(self.counts)
        kinds, entropies = self.tiles[drawn].clip(max=_BACKGROUNDS), []
        for bands in (*np.hstack([bands_of(grid) for grid in self.grids])[:, drawn], 0 * kinds):
            joint = np.zeros((BANDS, _BACKGROUNDS + 1))
            np.add.at(joint, (bands, kinds), 1)
            entropies.append(-np.log(joint[bands, kinds] / joint.sum(axis=1)[bands]).mean())
        given_height, given_place, alone = entropies
        told = round((given_place - given_height) / max(alone, 1e-9), 2)
        return float(np.interp(told, _SIDE_VIEW, [0, 1]))


def _pairs(tiles: Ints, following: Ints, none: int) -> Ints:
    pairs = np.stack([tiles, np.append(tiles, none)[following]])
    return np.asarray(pairs[:, (pairs < none).all(axis=0)])


def _with_diagonals(neighbours: Ints) -> Ints:
    """Ports 4 and 5 run along one diagonal, and 6 and 7 along the other."""
    linked = np.vstack([neighbours, np.full(4, -1)])
    corners = [
        np.maximum(linked[neighbours[:, across], down], linked[neighbours[:, down], across])
        for across, down in ((0, 2), (1, 3), (0, 3), (1, 2))
    ]
    return np.column_stack([neighbours, *corners])


def _middles(grid: Grid) -> Floats:
    """`[down or across, cell]`, from 0 to 1."""
    return np.asarray((np.indices(grid.shape).reshape(2, -1) + 0.5) / np.array(grid.shape)[:, None])


def bands_of(grid: Grid) -> Ints:
    """`[down or across, cell]`: the band that its middle lies in."""
    return (_middles(grid) * BANDS).astype(int)
