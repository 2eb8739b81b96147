"""Soft preferences: factors for pairs of neighbours, and for tiles in some cells."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from girih.errors import InputError
from girih.models.constraints.kinds import Ban
from girih.models.fields.couplings import PairFactors, Pairs, require_pairs
from girih.models.rules.authored import Entry, amend_adjacency, listed_pairs
from girih.models.rules.learned import Sample, learn_adjacent, seen_pairs, without_pairs
from girih.models.rules.relation import Relation
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette, Selector
from girih.models.tiles.tile import Tile
from girih.models.topology.grid import Axis, Grid, size_text
from girih.models.topology.regions import Region, as_level
from girih.util import limits
from girih.util.arrays import Floats, Ints, number_rows

FACTOR_LIMIT = 1e30  # with its inverse, the range in which products of a few factors stay finite
PATCHINESS = 1.5  # the default coupling, as a power of the one at which patches begin to form


class Score(Region, frozen=True):
    """A factor for some tiles in a region: one `value`, or a `map` that varies by cell.

    With `level` in place of `tiles`, each cell favours the tile that this level has there.
    """

    tiles: Selector | None = None
    level: Any = None
    value: float | list[float] | None = None  # with a map: at 0 and at 1
    map: Any = None  # an array, stretched over the grid

    def factors(self, palette: Palette, grid: Grid) -> list[tuple[Selector, Ints, Floats]]:
        """Some tiles, some cells, and the factor in each of those cells."""
        if (self.tiles is None) == (self.level is None):
            raise InputError("give either tiles or level")
        cells = self.cells(grid)
        values = self._values(grid, cells)
        if self.tiles is not None:
            return [(self.tiles, cells, values)]
        drawn = as_level(self.level).indices_in(palette)
        if drawn.ndim == 2 and grid.kind == "cube":  # files keep one layer as flat
            drawn = drawn[None]
        grid.require_shape(drawn.shape, "the level")
        drawn = drawn.ravel()[cells]
        return [
            (palette.names[tile], cells[drawn == tile], values[drawn == tile])
            for tile in np.unique(drawn[drawn >= 0])
        ]

    def bans(self, palette: Palette, grid: Grid, name: str) -> list[Ban]:
        """The hard rules that factors of 0 come to."""
        if self.value == 0 and self.tiles is not None and self.map is None:
            region = {key: getattr(self, key) for key in self.region_keys()}
            return [Ban(self.tiles, name=name, **region)]
        bans = []
        for tiles, cells, values in self.factors(palette, grid):
            if not values.all():
                mask = np.zeros(grid.shape, bool)
                mask.flat[cells[values == 0]] = True
                bans.append(Ban(tiles, name=name, mask=mask))
        return bans

    def _values(self, grid: Grid, cells: Ints) -> Floats:
        if self.map is None:
            if not isinstance(self.value, int | float):
                raise InputError("value must be one number, unless there is a map")
            return np.full(len(cells), checked_factor(self.value))
        heights = _stretched(np.asarray(self.map, float), grid).ravel()[cells]
        ends = [0, 1] if self.value is None else self.value
        if isinstance(ends, int | float) or len(ends) != 2:
            raise InputError("with a map, value must be [at_black, at_white]")
        if not np.isfinite(heights).all() or heights.min() < 0:
            raise InputError("the map must hold finite numbers, none below 0")
        black, white = map(checked_factor, ends)
        if (black, white) != (0, 1) and heights.max() > 1:
            raise InputError(
                f"the map reaches {heights.max():g}, but white is 1; scale it, "
                "or leave out value to use its numbers as the factors"
            )
        checked_factor(heights.max() + 1)
        return black * (1 - heights) + white * heights


@dataclass(frozen=True, eq=False)
class Potentials:
    """What a level's score is made of, besides the weights of its tiles.

    `pairs` are by the name of an axis; an absent one has factors of 1. All are above 0: a user's
    0 is a rule of adjacency, and stands here as 1.

    `Problem.cell_factors` holds the scores worked out for a grid.
    """

    pairs: Mapping[str, PairFactors] = field(default_factory=dict)
    scores: tuple[Score, ...] = ()
    seeks_patches: bool = False  # `same` is the default coupling

    def on(self, grid: Grid, rules: Rules) -> Pairs:
        """The pair factors and the adjacency along each axis of a grid."""
        free, names = Relation.free(len(rules.palette)), [axis.name for axis in grid.axes]
        factors = [self.pairs.get(name) or PairFactors.of_relation(free) for name in names]
        relations = [rules.adjacency.get(name, free) for name in names]
        return Pairs(factors if self.pairs else [], relations, len(rules.palette))

    def times(self, tables: Mapping[str, Floats]) -> "Potentials":
        """These potentials with further `[tile, next tile]` factors multiplied in."""
        pairs = dict(self.pairs)
        for axis, table in tables.items():
            more = PairFactors.by_tiles(table)
            pairs[axis] = pairs[axis].times(more) if axis in pairs else more
        return replace(self, pairs=pairs)


def checked_factor(value: float) -> float:
    if value != 0 and not 1 / FACTOR_LIMIT <= value <= FACTOR_LIMIT:
        raise InputError(
            f"a factor must be 0, or from {1 / FACTOR_LIMIT:g} to {FACTOR_LIMIT:g}; not {value:g}"
        )
    return float(value)


def default_coupling(tiles: int, grid: Grid) -> float:
    """A value of `same` that makes patches: neither speckle nor one tile everywhere.

    Patches begin at 1 + √tiles where a cell has four neighbours, and sooner where it has more.
    """
    limits.require_memory(grid.cells * 12 * len(grid.sides), f"size {size_text(grid.size)}")
    neighbours = max(float(np.median((grid.neighbours >= 0).sum(axis=1)[grid.existing])), 4)
    return round(math.pow(1 + math.sqrt(tiles), PATCHINESS * 3 / (neighbours - 1)), 2)


def stated_pairs(
    rules: Rules, axes: Sequence[Axis], same: float, entries: Sequence[tuple[Entry, float]]
) -> tuple[Rules, dict[str, PairFactors]]:
    """Pair factors from `same` and the entries that override it, and the rules less their zeros."""
    palette, names = rules.palette, np.array(rules.palette.names, object)
    chosen = {
        repr(end): palette.select(end) for entry, _ in entries for end in (entry[0], entry[-1])
    }
    # Tiles that no entry tells apart share a label.
    firsts, labels = number_rows([np.zeros(len(names), int), *chosen.values()], 2)
    require_pairs(len(firsts))
    two, pairs = Palette([Tile("a"), Tile("b")]), {}
    forbidden: list[Entry] = []
    for axis in axes:
        table, equal = np.ones((len(firsts),) * 2), np.full(len(firsts), checked_factor(same))
        for entry, value in entries:
            ends = chosen[repr(entry[0])][firsts], chosen[repr(entry[-1])][firsts]
            orders = listed_pairs(two, [["a", *entry[1:-1], "b"]], axis, axes)
            for near, far in np.argwhere(orders):
                table[np.ix_(ends[near], ends[far])] = checked_factor(value)
                equal[ends[near] & ends[far]] = value
        for label in np.flatnonzero(~table.all(axis=1)):
            barred = names[table[label, labels] == 0].tolist()
            forbidden.append([names[labels == label].tolist(), axis.relation, barred])
        lonely = (equal == 0) & (table.diagonal() > 0)
        forbidden += [[name, axis.relation, name] for name in names[lonely[labels]]]
        table[table == 0] = equal[equal == 0] = 1
        pairs[axis.name] = PairFactors(labels, labels, table, equal[labels])
    return amend_adjacency(rules, axes, forbid=forbidden) if forbidden else rules, pairs


def learn_field(sample: Sample) -> Rules:
    """Rules that forbid only negative examples, with the counts to fit pair factors to."""
    rules = learn_adjacent(replace(sample, negatives=()))
    require_pairs(len(rules.palette))
    counts = {}
    for axis, pairs in seen_pairs(sample, rules.palette).items():
        counts[axis] = np.zeros((len(rules.palette),) * 2)
        np.add.at(counts[axis], pairs, 1)
    return without_pairs(replace(rules, adjacency={}, pair_counts=counts), sample)


def _stretched(values: Floats, grid: Grid) -> Floats:
    """A map at the grid's size, by linear interpolation between the centres of its cells."""
    if values.ndim != len(grid.shape) or not values.size:
        raise InputError(f"the map must have {len(grid.shape)} dimensions, like the grid")
    if values.shape == grid.shape:
        return values
    from scipy.ndimage import zoom

    ratios = np.divide(grid.shape, values.shape).tolist()
    stretched: Floats = zoom(values, ratios, order=1, mode="nearest", grid_mode=True)
    return np.clip(stretched, values.min(), values.max())
