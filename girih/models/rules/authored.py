"""Authored rules: tiles with variants, edges and listed neighbours."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from girih.errors import InputError, unknown
from girih.models.rules.relation import Relation, number_labels
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette, Selector
from girih.models.tiles.poses import (
    COMPASS,
    FACES,
    POSES,
    Ring,
    compose,
    meet_reversed,
    posed_side,
    ring_of,
    ring_poses,
)
from girih.models.tiles.tile import Tile, canonical_name
from girih.models.tiles.voxels import changed
from girih.models.topology.graph import ANY_SIDE
from girih.models.topology.grid import AXES, Axis, Grid
from girih.util.arrays import Bools

Entry = Sequence[Selector]
"""`[a, b]` for every direction and both orders, or such as `[a, "left-of", b]`.

The middle word may also be the side of a that touches b.
"""


@dataclass(frozen=True, eq=False)
class Definition:
    """What a user says of one tile, or of all variants of one."""

    name: str
    given: Mapping[str, Any]  # fields of `Tile`: weight, art, edges, exits, tags; or voxels
    rotate: bool = False
    mirror: bool = False
    size: Sequence[int] | None = None  # of a piece
    level: Any = None  # the rows or the file of a piece that is made of other tiles

    @property
    def is_piece(self) -> bool:
        return self.size is not None or self.level is not None

    def poses(self, ring: Ring) -> list[int]:
        """Those that it asks for."""
        return [
            pose
            for number, pose in enumerate(ring_poses(ring))
            if (self.rotate or number % len(ring) == 0) and (self.mirror or number < len(ring))
        ]


def family(
    tile: Tile, looks: Sequence[Hashable], poses: Iterable[int] = POSES, ring: Ring = COMPASS
) -> list[Tile]:
    """The distinct variants of a tile among `poses`; `looks` is equal for poses that are alike."""
    look_in = dict(zip(ring_poses(ring), looks, strict=True))
    distinct: dict[Hashable, int] = {}
    for pose in poses:
        distinct.setdefault(look_in[pose], pose)
    return [
        replace(
            tile.posed(pose),
            name=f"{tile.name} {number}",
            family=tile.name,
            poses=(pose, *(other for other in look_in if other != pose and look_in[other] == look)),
        )
        for number, (look, pose) in enumerate(distinct.items())
    ]


def rules_from_neighbours(palette: Palette, left_right: Iterable[tuple[int, int]]) -> Rules:
    """Rules from pairs of variants side by side, each of which holds in all eight poses."""
    variant = {
        (tile.family, pose): index for index, tile in enumerate(palette) for pose in tile.poses
    }
    pairs: dict[str, list[list[int]]] = {side: [] for axis in AXES for side in axis[1:3]}
    for pair in left_right:
        tiles = [palette[index] for index in pair]
        for pose in POSES:
            posed = [variant[tile.family, compose(pose, tile.poses[0])] for tile in tiles]
            pairs[posed_side("east", pose)].append(posed)
    adjacency = {}
    for axis in AXES[:2]:
        forward = pairs[axis.forward] + [pair[::-1] for pair in pairs[axis.backward]]
        first, second = np.array(forward, np.intp).reshape(-1, 2).T
        adjacency[axis.name] = Relation.from_pairs(first, second, len(palette))
    return Rules.of_tiles(palette, adjacency)


def rules_from_definitions(definitions: Iterable[Definition], grid: Grid) -> Rules:
    """Rules from inline tiles alone. Touching edges must be equal."""
    ring = ring_of(grid.sides)
    palette = Palette(tile for definition in definitions for tile in variants(definition, ring))
    return Rules.of_tiles(palette, matching_edges(palette, grid.axes), len(grid.size))


def sides_of(axes: Sequence[Axis]) -> tuple[str, ...]:
    """The sides of a cell in the order of `edges`: clockwise from the top, then up and down."""
    sides = dict.fromkeys(side for axis in axes for side in (axis.forward, axis.backward))
    if (ring := ring_of(sides)) is None:
        return tuple(sorted(sides))
    return (*ring, *(side for side in FACES if side in sides))


def fitted_to_graph(rules: Rules, axes: Sequence[Axis]) -> Rules:
    """Rules that were made for squares or hexagons, on the edges of a graph.

    An edge that names no sides takes every pair that is legal in some direction.
    """
    if rules.overlapping or rules.heights is not None or len(rules.window) != 2:
        raise InputError('a graph takes only flat rules about pairs: use model = "adjacent"')
    tables = {}
    for axis in axes:
        if axis.name in rules.adjacency:
            tables[axis] = rules.pair_table(axis.name)
        elif axis.forward == axis.backward == ANY_SIDE:
            legal = np.any([relation.table() for relation in rules.adjacency.values()], axis=0)
            tables[axis] = legal | legal.T
        else:
            raise InputError(
                f'the rules do not say which tiles meet where a side "{axis.forward}" touches '
                f'a side "{axis.backward}"'
            )
    return with_tables(rules, tables)


def amend_tiles(rules: Rules, definitions: Sequence[Definition], axes: Sequence[Axis]) -> Rules:
    """Add to the tiles that a sample or tileset brought. Edges narrow the rules that there are."""
    rules = replace(rules, palette=amended_palette(rules.palette, definitions))
    if not any("edges" in definition.given for definition in definitions):
        return rules
    matching = matching_edges(rules.palette, axes)
    return with_tables(
        rules, {axis: rules.pair_table(axis.name) & matching[axis.name].table() for axis in axes}
    )


def amended_palette(palette: Palette, definitions: Iterable[Definition]) -> Palette:
    tiles = list(palette)
    for definition in definitions:
        name = canonical_name(definition.name)
        if definition.rotate or definition.mirror:
            raise InputError(f'tile "{name}": only inline tiles can take rotate or mirror')
        if definition.is_piece:
            raise InputError(f'"{name}" is a tile or tag already; give the piece another name')
        chosen = np.flatnonzero(palette.select(name))
        variants = [tiles[index].poses for index in chosen if tiles[index].family == name]
        if len(set(variants)) < len(variants) and definition.given.keys() & {"edges", "exits"}:
            raise InputError(
                f'the variants of "{name}" tip over; give edges or exits to each, as "{name} 0"'
            )
        for index in chosen:
            tile = tiles[index]
            said = changed(Tile(name), definition.given).posed(
                tile.poses[0] * (name == tile.family)
            )
            changes = {key: getattr(said, key) for key in definition.given}
            tiles[index] = changed(tile, changes | {"tags": tile.tags})
        for index in np.flatnonzero(palette.select(name, in_stacks=True)):
            tags = tiles[index].tags.union(definition.given.get("tags", ()))
            tiles[index] = replace(tiles[index], tags=tags)
    return Palette(tiles)


def amend_adjacency(
    rules: Rules,
    axes: Sequence[Axis],
    *,
    only: Sequence[Entry] | None = None,
    allow: Sequence[Entry] = (),
    forbid: Sequence[Entry] = (),
    unruled: Bools | bool = False,
) -> Rules:
    """Keep no pair but `only`, then add `allow`, then remove `forbid`.

    Where `allow` speaks of a side of an `unruled` tile, it gives all that may stand there.
    """
    if allow and rules.overlapping:
        raise InputError(
            "[adjacency] allow cannot add pairs under the overlapping model: "
            'draw them in an example, or use model = "adjacent"'
        )
    tables = {axis: rules.pair_table(axis.name) for axis in axes}
    for axis, table in tables.items():
        if only is not None:
            table &= listed_pairs(rules.palette, only, axis, axes)
        allowed = listed_pairs(rules.palette, allow, axis, axes)
        if only is None:
            table[unruled & allowed.any(axis=1)] = table[:, unruled & allowed.any(axis=0)] = False
        table |= allowed
        table &= ~listed_pairs(rules.palette, forbid, axis, axes)
    return with_tables(rules, tables)


def listed_pairs(
    palette: Palette, entries: Iterable[Entry], axis: Axis, axes: Sequence[Axis]
) -> Bools:
    """`[tile, next tile]`: the pairs along one axis that some entry names."""
    listed = np.zeros((len(palette),) * 2, bool)
    words = [word for known in axes for word in (known.relation, known.loosely) if word]
    words = list(dict.fromkeys([*words, *sides_of(axes)]))
    for entry in entries:
        if len(entry) not in (2, 3):
            raise InputError(f'{list(entry)} must be [a, b] or such as [a, "above", b]')
        if len(entry) == 3 and entry[1] not in words:
            raise unknown("direction", entry[1], words)
        first, second = palette.select(entry[0]), palette.select(entry[-1])
        if len(entry) == 2 or entry[1] in (axis.relation, axis.loosely, axis.forward):
            listed[np.ix_(first, second)] = True
        if len(entry) == 2 or entry[1] == axis.backward:
            listed[np.ix_(second, first)] = True
    return listed


def variants(definition: Definition, ring: Ring | None) -> list[Tile]:
    tile = changed(Tile(canonical_name(definition.name)), definition.given)
    if not (definition.rotate or definition.mirror):
        return [tile]
    if ring is None:
        raise InputError(f'tile "{tile.name}": only the sides of a square or hexagon can turn')
    for side in FACES:
        if definition.rotate and len(set(edge := tile.edges.get(side, ()))) > 1 and len(edge) % 4:
            raise InputError(
                f'tile "{tile.name}": its {side} edge cannot turn; give one label, or four for its '
                "corners, clockwise from the north-west"
            )
    looks = [(posed.joints, posed.look) for posed in map(tile.posed, ring_poses(ring))]
    return family(tile, looks, definition.poses(ring), ring)


def matching_edges(palette: Palette | Sequence[Tile], axes: Sequence[Axis]) -> dict[str, Relation]:
    bare = [tile for tile in palette if not tile.edges]
    if len(bare) == len(palette):
        return {}
    if bare:
        raise InputError(f'tile "{bare[0].stem}" has no edges, but others do')
    adjacency = {}
    for axis in axes:
        order = -1 if meet_reversed(axis.forward, axis.backward) else 1
        edges = [tile.edges.get(axis.forward, ()) for tile in palette]
        edges += [tile.edges.get(axis.backward, ())[::order] for tile in palette]
        adjacency[axis.name] = Relation.equal(*np.split(number_labels(edges), 2))
    return adjacency


def with_tables(rules: Rules, tables: Mapping[Axis, Bools]) -> Rules:
    """The rules with a new adjacency, less the patterns that hold a pair which it forbids.

    Whatever the tables say, the cells of a piece follow each other and nothing else.
    """
    kept = np.ones(len(rules.patterns), bool)
    adjacency = {}
    for axis, table in tables.items():
        following = rules.palette.following(axis.forward)
        inner = np.flatnonzero(following >= 0)
        table[inner] = table[:, following[inner]] = False
        table[inner, following[inner]] = True
        adjacency[axis.name] = Relation.from_table(table)
        here, there = axis.overlap(rules.window)
        legal = table[rules.blocks[:, there], rules.blocks[:, here]]
        kept &= (legal | ~rules.drawn[:, there] | ~rules.drawn[:, here]).all(axis=1)
    return replace(rules, adjacency=adjacency).keeping(kept)
