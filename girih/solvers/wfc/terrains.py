"""The look of a Wang set: large areas of each terrain, or a sparse network of roads.

Its probabilities alone give a maze, since most of its tiles are transitions. So they are taken
apart: a colour's sets how much there is of it, and a tile's chooses among those that would fit.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from girih.models.problem import Problem
from girih.models.slots import Slots
from girih.models.tiles.tile import Tile
from girih.models.topology.grid import Grid
from girih.solvers.jit.arrays import Indices, as_indices
from girih.solvers.jit.bits import Words, pack
from girih.solvers.weights import ShareRange, nearest_within
from girih.util.arrays import Bools, Floats, Ints, number_rows

Singles = NDArray[np.float32]

_MOST_HALVINGS = 300  # a tile of weight 0 has more
_OFF_COLOUR = 14  # halvings of a tile's weight for each step between a corner's colour and a zone's
_TIE_BREAK = 4  # and for each place by which that colour comes before the last zone's
_SEAM = 6  # and for each edge at which an area of an edge set ends
_ISLET = 2.0**-10  # for a tile whose centre alone has its colour
_PLAIN = 40  # the most contrast of a tile within an area
_HUB_AREA = 2  # the terrain that borders on most others lies between them, so it needs more room
_WAVELENGTHS = (12, 6, 3)  # of the noise's octaves, in cells; each is half as strong as the last
_PINNED_REACH, _PINNED_PULL = 5, 3.0  # the steps and the strength with which a pin draws its zone

# For a colour of an edge set, by how many edges of a tile have it: ends and junctions are rare.
_ROAD_SHAPES = np.array([1, 0.002, 0.15, 0.06, 0.02])
_STRAIGHT, _MEETING = 1.0, 0.02  # two opposite edges; and each further colour in a tile
_CLASH = 0.1  # a range that is so far from such a level replaces that share
_ROAD_SHARE = 0.25  # cells of road for each of ground, if their colours are equally probable


@dataclass(frozen=True, eq=False)
class Terrains:
    """Each level is cut into zones by noise, and each zone prefers the tiles of one colour."""

    slots: Slots
    factors: Floats  # [tile]
    halvings: Ints  # [corner, clockwise from northeast; its zone; tile]: of that factor
    plain: Ints  # each zone's likeliest tile of its colour alone
    sole: Words  # [zone, word]: all such tiles
    areas: Floats  # the zones' shares; the last lies round the others
    ground: ShareRange | None  # in an edge set, the share without roads

    def left_to_feedback(self, ranges: Sequence[ShareRange]) -> list[ShareRange]:
        """The ranges that the zones' areas do not decide, and the ground's unless one clashes."""
        left = [part for part in ranges if not self._decides(part)]
        if (ground := self.ground) is None:
            return left
        usual = np.where(ground.tiles, ground.low, 1 - ground.low)
        usual /= np.where(ground.tiles, ground.tiles.sum(), (~ground.tiles).sum())
        if any(part.miss(math.fsum(usual[part.tiles])) > _CLASH for part in left):
            return left
        return left if any(part.tiles[self.plain].all() for part in left) else [*left, ground]

    def resized(self, ranges: Sequence[ShareRange], level: Ints | None = None) -> "Terrains":
        """With areas that suit the ranges. A level shows how much transitions take from them."""
        resized = []
        for part in filter(self._decides, ranges):
            counted = part.tiles[self.plain].astype(float)
            if level is not None:
                found = part.share(level)
                lack = part.nearest(found) - found
                area = np.clip(math.fsum(self.areas * counted) + lack / 2, 1e-3, 1 - 1e-3)
                part = part._replace(low=area, high=area) if lack else part._replace(low=0, high=1)
            resized.append((part, counted))
        return replace(self, areas=nearest_within(self.areas, resized))

    def _decides(self, part: ShareRange) -> bool:
        """Whether a range is about whole terrains, all over the level."""
        counted = part.tiles[self.plain]
        return len(part.cells) == len(self.slots) and 0 < counted.mean() < 1

    def laid_out(self, domains: Words, seed: int) -> tuple[Indices, Floats]:
        """A level's `Wave.zones` and `Wave.zone_factors`."""
        grid = self.slots.grid
        places = [np.arange(length) for length in grid.shape]
        return self.laid_over(domains, [noise.at(places) for noise in self.noises(grid, seed)])

    def noises(self, grid: Grid, seed: int) -> list["Noise"]:
        """One for each zone but the last."""
        random = np.random.default_rng(seed)
        return [Noise(grid, random) for _ in self.areas[:-1]]

    def laid_over(self, domains: Words, noises: Sequence[Singles]) -> tuple[Indices, Floats]:
        """The same, from the values of the noises in its cells.

        A corner takes the zone of the slot to its southeast, so all tiles round it agree.
        """
        zones, slots = self._zones(domains, noises), self.slots
        corners = [zones] * 4
        if slots.grid.kind in ("square", "staggered"):
            own = np.arange(len(slots))
            east, south = (np.where(port < 0, own, port) for port in slots.neighbours.T[::2])
            corners = [zones[east], zones[east[south]], zones[south], zones]
        # Most slots lie within one zone. Each way in which zones meet gets a further row.
        meeting = np.flatnonzero(np.any([corner != zones for corner in corners], axis=0))
        corners, plain = [corner[meeting] for corner in corners], np.arange(len(self.areas))
        firsts, ways = number_rows(corners, len(plain))
        kinds = as_indices(zones)
        kinds[meeting] = len(plain) + ways
        halvings = sum(
            self.halvings[at, np.append(plain, corner[firsts])] for at, corner in enumerate(corners)
        )
        return kinds, np.ldexp(self.factors, -np.minimum(halvings, _MOST_HALVINGS))

    def _zones(self, domains: Words, noises: Sequence[Singles]) -> Ints:
        """Each slot's. Where the domains have settled a terrain, its zone grows round it."""
        slots, cells = self.slots, self.slots.frame[self.slots.anchors]
        zones = np.full(len(slots), len(self.areas) - 1, np.uint16)
        free = np.arange(len(slots))
        fits = [(domains & patterns).any(axis=1) for patterns in self.sole[:, None]]
        is_settled = np.sum(fits, axis=0) == 1
        for zone, area in enumerate(self.areas[:-1]):
            heights = noises[zone].take(cells[free])
            rank = round(len(free) * (1 - area / math.fsum(self.areas[zone:])))
            shore = np.partition(np.append(heights, np.inf), rank)[rank]
            if is_settled.any():
                heights += _spread(slots, is_settled * np.where(fits[zone], 1.0, -1.0))[free]
            zones[free[heights >= shore]] = zone
            free = free[heights < shore]
        return zones


def terrains_of(problem: Problem) -> Terrains | None:
    """None unless the rules are a Wang set's, and no score or potential says what is wanted."""
    tiles = list(problem.palette)
    labels = [tile.wang for tile in tiles if tile.wang is not None]
    if len(labels) < len(tiles) or len(problem.rules.patterns) != len(tiles) or problem.is_soft:
        return None
    wang_set, weights = labels[0].wang_set, problem.palette.weights
    colours = np.array([label.id for label in labels])[:, wang_set.places]
    centres = np.array([label.centre for label in labels])
    # [colour, tile]: how many of its corners and edges have that colour
    held = (colours == np.arange(max(colours.max(), centres.max()) + 1)[:, None, None]).sum(axis=2)
    held *= weights > 0
    is_islet = (centres > 0) & (colours != centres[:, None]).all(axis=1)
    sole = (held == colours.shape[1]) & ~is_islet
    is_network = wang_set.kind == "edge" and not _are_areas(tiles, colours, centres)
    if np.count_nonzero(sole.any(axis=1)) < 2 and not is_network:
        sole = held >= held.max(axis=1, keepdims=True).clip(1)  # the nearest will have to do
    plain, has_plain = (sole * weights).argmax(axis=1), sole.any(axis=1)
    # Tiled multiplies a tile's probability by that of the colour of each corner and edge.
    odds = np.where(has_plain, weights[plain], 1) ** (1 / colours.shape[1])
    odds = odds.astype(np.float32).astype(float)  # so that a CPU's last digit does not show
    factors = np.where(weights > 0, 1, 0.5 ** (2 * _MOST_HALVINGS)) / odds[colours].prod(axis=1)
    factors[is_islet] *= _ISLET
    zones, halvings, bare = np.flatnonzero(has_plain), np.zeros((4, 1, len(tiles)), int), None
    if is_network:
        if not len(zones) or (held[0].any() and not has_plain[0]):
            return None  # no tile is free of roads
        ground = min(zones, key=lambda colour: (_contrast(tiles[plain[colour]]), -odds[colour]))
        zones, roads = np.array([ground]), np.delete(np.arange(len(held)), ground)
        likeliest = odds[roads][held[roads].any(axis=1)].max(initial=2.0**-20)
        factors *= _road_factors(colours, roads, odds / likeliest)
        share = round(1 / (1 + _ROAD_SHARE * math.sqrt(likeliest / odds[ground])), 4)
        bare = ShareRange(problem.grid.existing, sole[ground], share, share)
    elif len(zones) > 1:
        steps = _steps_between(held > 0)
        zones = zones[np.argsort(-steps[zones].sum(axis=1), kind="stable")]
        # Colours that are equally far off would wind round each other, so the later ones win.
        ranks = np.full(len(steps), len(zones))
        ranks[zones[::-1]] = np.arange(len(zones))
        costs = _OFF_COLOUR * steps[zones] + _TIE_BREAK * ranks * (steps[zones] > 0)
        at_places = costs[:, colours]
        if wang_set.kind == "edge":  # it lies between two corners, and on a tie joins its centre
            at_places = (at_places + np.roll(at_places, -1, axis=2)) // 2
            at_places += _SEAM * ((colours != centres[:, None]) & (centres[:, None] > 0))
        # In a mixed set, an edge goes with the corner after it.
        halvings = np.array([part.sum(axis=2) for part in np.array_split(at_places, 4, axis=2)])
    else:
        return None
    areas = odds[zones] * odds[zones]
    areas[-1] *= _HUB_AREA if len(zones) > 2 else 1
    areas /= math.fsum(areas)
    return Terrains(problem.slots, factors, halvings, plain[zones], pack(sole[zones]), areas, bare)


def _are_areas(tiles: Sequence[Tile], colours: Ints, centres: Ints) -> bool:
    """Whether an edge set of Godot's is for ground: it has no straight roads, or no crossings.

    A tile that joins on every side is a crossing, unless it looks plain.
    """
    joins = (colours == centres[:, None]) & (colours > 0)
    inner = [_contrast(tiles[at]) for at in np.flatnonzero(joins.all(axis=1)).tolist()]
    return bool(inner) and (not _are_straight(joins).any() or float(np.median(inner)) < _PLAIN)


def _are_straight(edges: Bools) -> Bools:
    """From `[tile, edge]`, the tiles that have just two, which are opposite."""
    across = np.roll(edges, edges.shape[1] // 2, axis=1)
    return np.asarray((edges.sum(axis=1) == 2) & (edges == across).all(axis=1))


def _steps_between(shown: Ints) -> Ints:
    """`[colour, colour]`: the fewest transitions from one to the other, from `[colour, tile]`."""
    steps = np.where(shown @ shown.T, 1, len(shown))
    np.fill_diagonal(steps, 0)
    for via in range(len(steps)):
        steps = np.minimum(steps, steps[:, via, None] + steps[via])
    return steps


def _contrast(tile: Tile) -> float:
    """How unlike its corners the middles of its edges look: much for a crossing of roads."""
    if tile.art is None or min(tile.art.shape[:2]) < 3:
        return 0
    rows = np.array_split(tile.art, 3)
    ninths = np.array(
        [[part.mean(axis=(0, 1)) for part in np.array_split(row, 3, 1)] for row in rows]
    )
    ninths = ninths.reshape(9, -1)
    return float(np.abs(ninths[1::2].mean(axis=0) - ninths[[0, 2, 6, 8]].mean(axis=0)).sum())


def _road_factors(colours: Ints, roads: Ints, odds: Floats) -> Floats:
    factors = np.ones(len(colours))
    for road in roads:
        edges = colours == road
        shapes = np.where(
            _are_straight(edges), _STRAIGHT, _ROAD_SHAPES[edges.sum(axis=1).clip(0, 4)]
        )
        factors *= np.where(edges.any(axis=1), shapes * odds[road] * _MEETING, 1)
    return factors


class Noise:
    """Fractal value noise. It has no seam where the grid wraps."""

    def __init__(self, grid: Grid, random: np.random.Generator) -> None:
        sides = zip(grid.shape, grid.wrap[::-1], strict=True)
        self._shape = [length + _WAVELENGTHS[0] * (not wraps) for length, wraps in sides]
        noise = np.zeros([1] * len(self._shape), np.float32)
        for wavelength in _WAVELENGTHS:
            shape = [-(-length // wavelength) for length in self._shape]
            noise = _enlarged(noise, shape, list(map(np.arange, shape)))
            noise += random.standard_normal(noise.shape, np.float32) * wavelength / _WAVELENGTHS[0]
        self._lattice = noise

    def at(self, places: Sequence[Ints]) -> Singles:
        """In the box that has these places along each axis."""
        return _enlarged(self._lattice, self._shape, places)


def _enlarged(values: Singles, shape: Sequence[int], places: Sequence[Ints]) -> Singles:
    """Some places of a larger array, by linear interpolation on a torus."""
    for axis, length in enumerate(shape):
        before, part = np.divmod(places[axis] * values.shape[axis], length)
        first, second = (values.take(before + step, axis, mode="wrap") for step in (0, 1))
        along = (part / length).astype(np.float32).reshape(-1, *[1] * (len(shape) - axis - 1))
        values = first + (second - first) * along
    return values


def _spread(slots: Slots, marks: Floats) -> Floats:
    """Marks of 1 and -1, fading with the distance from them."""
    pull, free = np.append(marks, 0), np.flatnonzero(marks == 0)
    beside = np.ascontiguousarray(slots.neighbours[free].T, np.intp)
    for _ in range(_PINNED_REACH):
        pull[free] = pull.take(beside).sum(axis=0) / len(beside)
    return np.asarray(_PINNED_PULL * pull[:-1])
