"""Rules from a TileSet: its terrain sets are Wang sets."""

from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

from girih.errors import InputError, unknown
from girih.formats.godot.editing import SceneEditor
from girih.formats.godot.geometry import DIAMOND_RIGHT, ISOMETRIC, SQUARE, Geometry
from girih.formats.godot.layers import Layers, layers_of
from girih.formats.godot.objects import Instances
from girih.formats.godot.resources import Document, Project, Resource
from girih.formats.godot.scenes import ROOT, Scene
from girih.formats.godot.syntax import texts_of
from girih.formats.godot.tile_sets import Cell, TileSet
from girih.formats.godot.tiles import Home, tiles_of
from girih.formats.stacks import editor_palette, shown_or_named
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import COMPASS, FLAT, POINTED, Ring
from girih.models.tiles.tile import Edge
from girih.models.tiles.wang import WangLabel, WangSet
from girih.util.files import naming

_KINDS = ("mixed", "corner", "edge")  # of Godot's modes
_WINDS = ["top", "top_right", "right", "bottom_right", "bottom", "bottom_left", "left", "top_left"]
_READ_CLOCKWISE = ("northwest", "north", "northeast", "east")


def has_terrains(path: Path) -> bool:
    with naming(path):
        return any(map(_terrain_sets, _tile_sets(path)))


def read_tiles(path: Path, subset: str | None) -> Palette:
    """The first terrain set of a file; or that of a number; or the tiles of one terrain."""
    with naming(path):
        tile_set, number, terrain = _chosen(_tile_sets(path), subset)
        ring, bits = _peering_bits(tile_set.geometry)
        mode = tile_set.resource.get(f"terrain_set_{number}/mode", 0)
        if mode not in range(len(_KINDS)):
            raise InputError(f"terrain set {number} has the unknown mode {mode}")
        names = tuple(tile_set.terrain_names(number))
        wang_set = WangSet(str(number), _KINDS[mode], names, len(ring))  # type: ignore[arg-type]
        labels, colours = {}, {}
        for cell in tile_set.tiles:
            if tile_set.get(cell, "terrain_set", -1) == number:
                ids = [tile_set.get(cell, f"terrains_peering_bit/{bit}", -1) + 1 for bit in bits]
                ids = [colour * (at in wang_set.places) for at, colour in enumerate(ids)]
                own = {*ids, centre := tile_set.get(cell, "terrain", -1) + 1} - {0}
                if not own <= set(range(1, len(names) + 1)):
                    raise InputError(f"a tile has a terrain that terrain set {number} lacks")
                if own:
                    labels[cell], colours[cell] = WangLabel(wang_set, tuple(ids), centre), own
        if terrain is not None:  # and what it borders on
            near = {one for own in colours.values() if terrain + 1 in own for one in own}
            labels = {cell: label for cell, label in labels.items() if colours[cell] <= near}
        if not labels:
            raise InputError(
                f"terrain set {number} has no tiles" + f' of "{subset}"' * bool(terrain)
            )
        return _palette(tile_set, labels, ring)


def read_all_tiles(path: Path, named: set[str]) -> Palette:
    """Every tile that shows something or is named, whatever its terrains say."""
    with naming(path):
        tile_set = _tile_sets(path)[0]
        cells = list(tile_set.tiles)
        tiles = [
            replace(tile, weight=tile_set.get(cell, "probability", 1.0))
            for tile, cell in zip(
                tiles_of(_home(tile_set), [(one,) for one in cells]), cells, strict=True
            )
        ]
        return shown_or_named(tiles, named)


def _palette(tile_set: TileSet, labels: dict[Cell, WangLabel], ring: Ring) -> Palette:
    """Where a side has no terrain, Godot has no tile beside it, so a blank is a tile too."""
    wang_set = next(iter(labels.values())).wang_set
    nothing = WangLabel(wang_set, (0,) * 2 * len(ring))
    has_blank = any(("0",) * 3 in _edges(label, ring).values() for label in labels.values())
    entries = [*labels.items(), *[(None, nothing)] * has_blank]
    tiles = tiles_of(_home(tile_set), [(cell,) for cell, _ in entries])
    return editor_palette(
        [
            replace(
                tile,
                weight=tile_set.get(cell, "probability", 1.0) if cell else 1.0,
                wang=label,
                edges=_edges(label, ring),
            )
            for tile, (cell, label) in zip(tiles, entries, strict=True)
        ]
    )


def _edges(label: WangLabel, ring: Ring) -> dict[str, Edge]:
    """The colours along each side, in the direction in which girih reads it."""
    edges = {}
    for at, side in enumerate(ring):
        clockwise = tuple(str(label.id[2 * at + step]) for step in (-1, 0, 1))
        edges[side] = clockwise if side in _READ_CLOCKWISE else clockwise[::-1]
    return edges


def _peering_bits(geometry: Geometry) -> tuple[Ring, list[str]]:
    """A cell's sides as girih names them, and Godot's names for each and the corner after it."""
    ring: Ring = COMPASS
    sides, corners = [0, 2, 4, 6], [1, 3, 5, 7]
    if geometry.shape == ISOMETRIC:  # north is where y is less
        first = -1 if geometry.layout == DIAMOND_RIGHT else 1
        sides, corners = [at + first for at in sides], [at + first for at in corners]
    elif geometry.shape != SQUARE and geometry.vertical:
        ring, sides, corners = FLAT, [0, 1, 3, 4, 5, 7], [1, 2, 3, 5, 6, 7]
    elif geometry.shape != SQUARE:
        ring, sides, corners = POINTED, [1, 2, 3, 5, 6, 7], [1, 3, 4, 5, 7, 0]
    pairs = zip(sides, corners, strict=True)
    bits = [(f"{_WINDS[side]}_side", f"{_WINDS[corner % 8]}_corner") for side, corner in pairs]
    return ring, [bit for pair in bits for bit in pair]


def _tile_sets(path: Path) -> list[TileSet]:
    """That of a resource file, or those of a scene's layers."""
    document = Document.read(path, Project(path))
    if document.sections[0].tag != "gd_scene":
        return [TileSet(Resource.of_file(document))]
    if not (found := {layer.tile_set: None for layer in layers_of(Scene(document))}):
        raise InputError("the scene has no TileMapLayer with a TileSet")
    return list(found)


def _terrain_sets(tile_set: TileSet) -> list[int]:
    """Those that have terrains."""
    numbers = takewhile(lambda at: tile_set.resource.has(f"terrain_set_{at}/mode"), count())
    return [number for number in numbers if tile_set.terrain_names(number)]


def _chosen(tile_sets: list[TileSet], subset: str | None) -> tuple[TileSet, int, int | None]:
    choices: dict[str, tuple[TileSet, int, int | None]] = {}
    for tile_set in tile_sets:
        for number in _terrain_sets(tile_set):
            choices.setdefault(str(number), (tile_set, number, None))
            for terrain, name in enumerate(tile_set.terrain_names(number)):
                choices.setdefault(name, (tile_set, number, terrain))
    if not choices:
        raise InputError(
            "there is no terrain set; paint one in Godot, learn from a scene with these tiles, "
            "match the tiles by their pixels with --match-edges, or list pairs in [adjacency]"
        )
    if subset is not None and subset not in choices:
        raise unknown("terrain or terrain set", subset, choices)
    return choices[next(iter(choices)) if subset is None else subset]


def _home(tile_set: TileSet) -> Home:
    """A blank scene with one layer."""
    document = tile_set.resource.document
    editor = SceneEditor(Scene.blank(document.path, document.project))
    texts = texts_of(y_sort_enabled=True) if tile_set.geometry.shape != SQUARE else {}
    texts |= texts_of(tile_set=editor.link(tile_set.resource))
    editor.add("TileMapLayer", "Terrain", ROOT, texts, None)
    layers = Layers(layers_of(Scene(editor.finished())))
    return Home(layers, (0, 0, 1, 1), Instances(layers))
