"""A problem's examples, laid end to end."""

from functools import cached_property

import numpy as np

from girih.models.rules.inferred import layer_parts
from girih.models.rules.rules import Rules
from girih.models.topology.grid import Grid
from girih.solvers.jit.arrays import starts_of
from girih.util.arrays import Bools, Ints

BANDS = 8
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
    rims: Bools  # [place, port]: whether it has a tile, and ends there

    def __init__(self, rules: Rules) -> None:
        tiles = np.concatenate([example.tiles.ravel() for example in rules.examples])
        counts = np.bincount(tiles[tiles >= 0], minlength=len(rules.palette))
        self.order = np.argsort(-counts, kind="stable")
        self.ranks = np.append(np.argsort(self.order), len(counts))
        self.tiles, self.counts = self.ranks[tiles], counts[self.order]
        self.parts = layer_parts(rules.palette)[:, self.order]
        self._examples = rules.examples
        self.grids = [example.grid for example in rules.examples]
        starts = starts_of(np.array([grid.cells for grid in self.grids]))
        self.neighbours = np.concatenate(
            [
                np.where(grid.neighbours < 0, -1, grid.neighbours + start)
                for grid, start in zip(self.grids, starts, strict=False)
            ]
        )
        self.rims = (self.neighbours < 0) & (tiles >= 0)[:, None]

    @property
    def area(self) -> int:
        """The cells of the largest example."""
        return max(grid.cells for grid in self.grids)

    def pairs(self, port: int) -> Ints:
        """`[tile or its neighbour, pair]`, as often as the examples have each."""
        return self.ranks[np.hstack([example.pairs(port) for example in self._examples])]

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


def bands_of(grid: Grid) -> Ints:
    """`[down or across, cell]`: the band that its middle lies in."""
    middles = 2 * np.indices(grid.shape).reshape(2, -1) + 1
    return np.asarray(middles * BANDS // (2 * np.array(grid.shape)[:, None]))
