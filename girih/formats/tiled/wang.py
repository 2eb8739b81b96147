"""Rules from a Wang set: tiles may touch where their colours agree."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from girih.errors import InputError, quoted, unknown
from girih.formats.stacks import editor_palette, shown_or_named
from girih.formats.tiled import flips
from girih.formats.tiled.documents import kind_of
from girih.formats.tiled.maps import NEW_LAYER, Cell, Map
from girih.formats.tiled.terrains import Terrains
from girih.formats.tiled.tiles import Home, Origin, tiles_of
from girih.formats.tiled.tilesets import Tileset
from girih.formats.xml_files import truth
from girih.models.rules.authored import matching_edges
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import MIRRORS, compose
from girih.models.tiles.tile import Tile
from girih.models.tiles.wang import WangLabel
from girih.models.topology.grid import AXES, Grid
from girih.util.files import naming

_POSE_OF_TRANSFORMATION = {"rotate": 1, "hflip": MIRRORS["x"], "vflip": MIRRORS["y"]}


def read_tiles(path: Path, subset: str | None, drawing: Path | None) -> Palette:
    """The Wang set of that name, or else the first, in a tileset or in those of a map.

    A drawing brings its hexagons, and the tiles that were flipped in it by hand.
    """
    with naming(path):
        home = _home(path)
        tileset, terrains = _wang_set(home.map, subset)
    labels = dict(_variants(tileset, terrains))
    by_hand: set[Cell] = set()
    if drawing is not None:
        drawn = Map.read(drawing, home.map.tilesets)
        if drawn.kind == "hex" and home.map.kind == "square":
            home = replace(home, map=home.map.on("hex", drawn.stagger()), stagger=drawn.stagger())
        with naming(drawing):
            cells = {cell for at in range(len(drawn.layers)) for (cell,) in drawn.stacks([at])[0]}
        by_hand = {
            cell for cell in cells - labels.keys() if cell and cell._replace(flips=0) in labels
        }
        for cell in by_hand:
            labels[cell] = terrains.labels[cell.id].posed(flips.label_pose(cell.flips))
    labels = dict(sorted(labels.items()))
    with naming(path):
        *plain, blank = tiles_of(home, [*((cell,) for cell in labels), (None,)])
        tiles = [
            replace(
                tile,
                weight=tileset.probability(cell.id) * terrains.probability(label),
                wang=label,
                tags=frozenset(tileset.tags(cell.id, terrains)),
                origin=Origin(home, (cell,), cell in by_hand),
            )
            for tile, (cell, label) in zip(plain, labels.items(), strict=True)
        ]
        if _lies_over_nothing(tiles):
            tiles.append(replace(blank, wang=WangLabel(terrains.wang_set, (0,) * 8)))
        return editor_palette(tiles)


def wang_rules(palette: Palette, grid: Grid) -> Rules:
    """Hexagons have no quarter turns, so they do without those variants."""
    hexagon = grid.sides if grid.kind == "hex" else None
    palette = Palette(
        replace(tile, edges=tile.wang.hex_edges(hexagon) if hexagon else tile.wang.edges)
        for tile in palette
        if tile.wang and isinstance(origin := tile.origin, Origin)
        for cell in origin.stack
        if not (hexagon and cell and cell.flips & flips.DIAGONAL) or origin.only_drawn
    )
    return Rules.of_tiles(palette, matching_edges(palette, grid.axes if hexagon else AXES[:2]))


def _wang_set(map_: Map, subset: str | None) -> tuple[Tileset, Terrains]:
    sets = [(tileset, found) for tileset in map_.tilesets for found in tileset.terrains]
    if not sets:
        raise InputError(
            "there is no Wang set; make one in Tiled (it calls them terrain sets), "
            "match the tiles by their pixels with --match-edges, or list pairs in [adjacency]"
        )
    given = [terrains.wang_set.name for _, terrains in sets]
    names = [
        name if given.count(name) == 1 else f"{name} ({given[: at + 1].count(name)})"
        for at, name in enumerate(given)
    ]
    if subset is not None and subset not in names:
        if subset not in given:
            raise unknown("Wang set", subset, names)
        namesakes = (name for name, own in zip(names, given, strict=True) if own == subset)
        raise InputError(f'several Wang sets are named "{subset}"; choose {quoted(namesakes)}')
    tileset, terrains = sets[0 if subset is None else names.index(subset)]
    if not terrains.labels:
        raise InputError(f'the Wang set "{terrains.wang_set.name}" has no tiles')
    return tileset, terrains


def _lies_over_nothing(tiles: list[Tile]) -> bool:
    """Whether a blank cell fits in: a side has no colour, and the art there may be clear."""
    sides = {edge for tile in tiles if tile.wang for edge in tile.wang.edges.values()}
    outlines = {None if tile.art is None else tile.art[..., 3].tobytes() for tile in tiles}
    return ("0",) * 3 in sides and (len(outlines) > 1 or None in outlines)


def has_wang_set(path: Path) -> bool:
    with naming(path):
        return any(tileset.terrains for tileset in _home(path).map.tilesets)


def read_all_tiles(path: Path, named: set[str]) -> Palette:
    """Every tile that shows something or is named, whatever its Wang sets say."""
    with naming(path):
        home = _home(path)
        stacks = [(Cell(found.key, tile),) for found in home.map.tilesets for tile in found.ids]
        tiles = [
            replace(tile, weight=home.map.tileset(cell).probability(cell.id))
            for tile, (cell,) in zip(tiles_of(home, stacks), stacks, strict=True)
        ]
        return shown_or_named(tiles, named)


def _home(path: Path) -> Home:
    if kind_of(path) != "map":
        return Home(Map.blank(Tileset.read(path)), (0,))
    map_ = Map.read(path).including([], [NEW_LAYER])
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
                yield Cell(tileset.key, tile, flips.FLIPS_OF_POSE[pose]), posed
