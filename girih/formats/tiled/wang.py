"""Rules from a Wang set: tiles may touch where their colours agree."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from girih.errors import InputError, unknown
from girih.formats.stacks import editor_palette
from girih.formats.tiled.documents import kind_of
from girih.formats.tiled.flips import FLIPS_OF_POSE
from girih.formats.tiled.maps import Cell, Map
from girih.formats.tiled.terrains import Terrains
from girih.formats.tiled.tiles import Home, tiles_of
from girih.formats.tiled.tilesets import Tileset
from girih.formats.xml_files import truth
from girih.models.rules.relation import Relation, number_labels
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import MIRRORS, compose
from girih.models.tiles.wang import WangLabel
from girih.models.topology.grid import AXES, Axis
from girih.util.files import naming

_POSE_OF_TRANSFORMATION = {"rotate": 1, "hflip": MIRRORS["x"], "vflip": MIRRORS["y"]}


def read_tileset(path: Path, subset: str | None) -> Rules:
    """The Wang set of that name, or else the first, in a tileset or in those of a map."""
    palette = _wang_tiles(path, subset)
    return Rules.of_tiles(palette, {axis.name: _agreement(palette, axis) for axis in AXES[:2]})


def _agreement(palette: Palette, axis: Axis) -> Relation:
    edges = [tile.edges[side] for side in (axis.forward, axis.backward) for tile in palette]
    return Relation.equal(*np.split(number_labels(edges), 2))


def _wang_tiles(path: Path, subset: str | None) -> Palette:
    with naming(path):
        home = _home(path)
        sets = [(tileset, found) for tileset in home.map.tilesets for found in tileset.terrains]
        if not sets:
            raise InputError(
                "there is no Wang set; make one in Tiled (it calls them terrain sets), "
                "or match the tiles by their pixels with --match-edges"
            )
        names = [terrains.wang_set.name for _, terrains in sets]
        if subset is not None and subset not in names:
            raise unknown("Wang set", subset, names)
        tileset, terrains = sets[0 if subset is None else names.index(subset)]
        if home.map.kind == "hex":
            raise InputError("a Wang set labels four sides, so it cannot give rules for hexagons")
        if not terrains.labels:
            raise InputError(f'the Wang set "{terrains.wang_set.name}" has no tiles')
        labels = dict(sorted(_variants(tileset, terrains)))
        tiles = tiles_of(home, [(cell,) for cell in labels])
        return editor_palette(
            [
                replace(
                    tile,
                    weight=tileset.probability(cell.id) * terrains.probability(label),
                    edges=label.edges,
                    wang=label,
                    tags=frozenset(tileset.tags(cell.id, terrains)),
                )
                for tile, (cell, label) in zip(tiles, labels.items(), strict=True)
            ]
        )


def read_all_tiles(path: Path) -> Palette:
    """Every tile that shows something, whatever its Wang sets say."""
    with naming(path):
        home = _home(path)
        stacks = [(Cell(found.key, tile),) for found in home.map.tilesets for tile in found.ids]
        tiles = [
            replace(tile, weight=home.map.tileset(cell).probability(cell.id))
            for tile, (cell,) in zip(tiles_of(home, stacks), stacks, strict=True)
        ]
        return editor_palette([tile for tile in tiles if not tile.is_clear])


def _home(path: Path) -> Home:
    if kind_of(path) != "map":
        return Home(Map.blank(Tileset.read(path)), (0,))
    map_ = Map.read(path).including([], [Element("layer", name="Level")])
    return Home(map_, (len(map_.layers) - 1,), map_.stagger())


def _variants(tileset: Tileset, terrains: Terrains) -> Iterator[tuple[Cell, WangLabel]]:
    """Each tile, and its turned and flipped copies where the tileset allows them."""
    allowed = next(tileset.element.iterfind("transformations"), Element("transformations"))
    poses = {0}
    for key, step in _POSE_OF_TRANSFORMATION.items():
        if truth(allowed.get(key, "0")):
            for _ in range(3):
                poses |= {compose(step, pose) for pose in poses}
    only_new = truth(allowed.get("preferuntransformed", "0"))
    seen = set(terrains.labels.values())
    for tile, label in terrains.labels.items():
        for pose in sorted(poses):
            posed = label.posed(pose)
            if pose == 0 or not (only_new and posed in seen):
                seen.add(posed)
                yield Cell(tileset.key, tile, FLIPS_OF_POSE[pose]), posed
