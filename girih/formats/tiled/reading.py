"""Tiled maps as examples, as levels to verify and as drawings to complete."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from girih.errors import InputError
from girih.formats.stacks import (
    EMPTY,
    chosen,
    editor_palette,
    named_level,
    origins,
    stack_name,
    stack_names,
    with_partial_stacks,
)
from girih.formats.tiled import flips
from girih.formats.tiled.layer_data import Bounds, cut
from girih.formats.tiled.maps import NEW_LAYER, Cell, Map, Places, Stack
from girih.formats.tiled.matching import layer_places
from girih.formats.tiled.objects.layers import Shapes
from girih.formats.tiled.tiles import HEIGHT_LAYER, Home, Names, Origin, tiles_of
from girih.formats.tiled.tilesets import Tileset
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.util.arrays import Bools, Ints
from girih.util.files import naming


def read_examples(paths: Sequence[Path], layers: Sequence[str] | None = None) -> list[Level]:
    """Maps in one palette. The one with the most layers lends its settings to new maps.

    A stack gets the tags of the objects that cover at least half of its cells.
    """
    maps, model, home, is_3d = _read_together(paths, layers)
    numbers: dict[Stack, int] = {}
    covered: dict[str, list[Ints]] = defaultdict(list)  # by tag: the tiles under its objects
    grids, shapes = [], []
    for path, map_ in zip(paths, maps, strict=True):
        with naming(path):
            places = range(len(map_.layers)) if is_3d else _matching_layers(map_, home)
            stacks, tiles = map_.stacks(places, is_3d)
            if not any(map(any, stacks)):
                raise InputError("the map has no tiles to learn from")
            box = _without_padding(map_, stacks, tiles)
            shapes.append(Shapes(map_, places, box, is_3d))
            tiles, indices = cut(tiles, box), np.full(len(stacks), -1, np.int32)
            for index in np.unique(tiles):
                indices[index] = numbers.setdefault(stacks[index], len(numbers))
            grids.append((indices[tiles], map_.kind, map_.stagger(*box[:2])))
            for tag, cells in ({} if is_3d else shapes[-1].covered_cells()).items():
                covered[tag].append(indices[tiles[cells]])
    left_out = sum((Counter(own.left_out) for own in shapes), Counter[str]())
    home = replace(home, stagger=grids[0][2], objects=shapes[model].objects, left_out=left_out)
    found = tiles_of(home, list(numbers))
    totals = np.bincount(np.concatenate([tiles.ravel() for tiles, _, _ in grids]))
    for tag, under in covered.items():
        counts = np.bincount(np.concatenate(under), minlength=len(totals))
        for at in np.flatnonzero(2 * counts >= totals):
            found[at] = replace(found[at], tags=found[at].tags | {tag})
    palette = editor_palette(found)
    return [
        own.on(Level(tiles, palette, kind, stagger), palette)
        for own, (tiles, kind, stagger) in zip(shapes, grids, strict=True)
    ]


def _read_together(
    paths: Sequence[Path], layers: Sequence[str] | None
) -> tuple[list[Map], int, Home, bool]:
    """The maps; which is the model; it with all tilesets and layers; whether those are heights."""
    maps: list[Map] = []
    tilesets: dict[int, Tileset] = {}
    for path in paths:
        maps.append(Map.read(path, list(tilesets.values())))
        tilesets = {found.key: found for found in maps[-1].tilesets} | tilesets
    fullest = max(range(len(maps)), key=lambda at: len(maps[at].layers))
    path, model = paths[fullest], maps[fullest]
    for map_ in maps:
        known = layer_places(model.layers, map_.layers)
        lacking = [layer.element for at, layer in enumerate(map_.layers) if at not in known]
        model = model.including(map_.tilesets, lacking)
    with naming(path):
        names = [layer.name for layer in model.layers]
        places = range(len(names)) if layers is None else chosen("layer", names, layers)
        if not places:
            raise InputError("the map has no tile layer to learn from")
    is_3d = layers is None and all(map(_is_3d, maps))
    return maps, fullest, Home(model, (0,) if is_3d else tuple(places)), is_3d


def read(path: Path, palette: Palette | None) -> Level:
    if palette is None:
        return read_examples([path])[0]
    map_ = _read_for(path, palette)
    places, stacks, tiles = _contents(map_, palette)
    box = _without_padding(map_, stacks, tiles)
    names = _names(map_, stacks, palette)
    level = named_level(names, cut(tiles, box), map_.kind, map_.stagger(*box[:2]))
    return Shapes(map_, places, box, _is_3d(map_)).on(level, palette)


def read_drawing(
    path: Path, palette: Palette, task: str, has_marker: bool
) -> tuple[Level, Palette, Bools]:
    """A map to "complete", "redo" or "repair"; the palette whose levels are written into it; and
    the cells that only pad its chunks.
    """
    map_ = _read_for(path, palette)
    places, stacks, tiles = _contents(map_, palette)
    names = _names(map_, stacks, palette)
    painted = _without_padding(map_, stacks, tiles)
    padding = np.array([map_.infinite and not any(stack) for stack in stacks])[tiles]
    if EMPTY in palette.names:
        cut(padding, painted)[:] = False
    box = painted if task == "repair" else (0, 0, *map_.bounds[2:])  # repair counts as verify does
    shapes = Shapes(map_, places, box, _is_3d(map_))
    palette = _moved_into(shapes, places, box, stacks, palette)
    if task == "complete":

        def classes(_: int, cell: Cell) -> list[str]:
            return [map_.tileset(cell).class_of(cell.id) or ""]

        known = [origin.stack for origin in origins(palette, Origin)]
        names, palette = with_partial_stacks(stacks, names, known, palette, has_marker, classes)
    level = named_level(names, cut(tiles, box), map_.kind, map_.stagger(*box[:2]))
    return shapes.on(level, palette), palette, cut(padding, box)


def _read_for(path: Path, palette: Palette) -> Map:
    found = origins(palette, Origin)
    return Map.read(path, found[0].home.map.tilesets if found else ())


def _contents(map_: Map, palette: Palette) -> tuple[Places, list[Stack], Ints]:
    """The layers that the rules are about, their stacks, and which of those each cell has."""
    places = range(len(map_.layers)) if _is_3d(map_) else _places(map_, palette)
    return places, *map_.stacks(places, _is_3d(map_))


def _is_3d(map_: Map) -> bool:
    names = [layer.name for layer in map_.layers]
    return bool(names) and names == [HEIGHT_LAYER.format(z) for z in range(len(names))]


def _without_padding(map_: Map, stacks: list[Stack], tiles: Ints) -> Bounds:
    """The rectangle that is painted on an infinite map, if it is one; else all the cells."""
    drawn = np.array([any(stack) for stack in stacks])[tiles]
    if map_.infinite and drawn.any() and drawn.ndim == 2:
        (top, left), (bottom, right) = (
            end(np.argwhere(drawn), axis=0).tolist() for end in (np.min, np.max)
        )
        if cut(drawn, box := (left, top, right + 1 - left, bottom + 1 - top)).all():
            return box
    return 0, 0, *map_.bounds[2:]


def _matching_layers(map_: Map, home: Home) -> Places:
    places = layer_places(home.map.layers, map_.layers)
    return [places[place] for place in home.places]


def _places(map_: Map, palette: Palette) -> Places:
    """The layers of a map that the rules are about."""
    found = origins(palette, Origin)
    if found and len(found[0].stack) > 1:
        return _matching_layers(map_, found[0].home)
    if len(map_.layers) == 1:
        return [0]
    # Rules for one layer: their own, that with the most of their tiles, or the lowest blank one.
    scores: dict[int, tuple[bool, int, bool]] = {}
    own = _matching_layers(map_, found[0].home)[0] if found else None
    if found and own is not None and map_.layers[own].name != found[0].home.layers[0].name:
        own = None
    for place in range(len(map_.layers)):
        stacks, tiles = map_.stacks([place])
        names = _names(map_, stacks, palette)
        ours = np.array([name != EMPTY and name in palette.names for name in names])
        if ours.any() or stacks == [(None,)]:
            scores[place] = place == own and bool(ours.any()), int(ours[tiles].sum()), place == own
    return [max(scores, key=scores.__getitem__, default=None)]


def _names(map_: Map, stacks: list[Stack], palette: Palette) -> list[str]:
    """Each stack's name in a palette, or one that it lacks. A blank has none unless a tile."""
    found = origins(palette, Origin)
    known = {origin.stack: name for origin, name in zip(found, palette.names, strict=False)}
    tilesets = [*map_.tilesets, *(found[0].home.map.tilesets if found else ())]
    names = Names(tilesets, [*known, *stacks], map_.is_hexagonal)
    if found and palette[0].wang:  # a tile that was flipped by hand is like one with its colours
        plain = {
            tile.origin.stack[0]: tile.wang for tile in palette if isinstance(tile.origin, Origin)
        }
        by_label = {tile.wang: tile.name for tile in palette}
        for stack in set(stacks) - known.keys():
            if (cell := stack[0]) and (label := plain.get(cell._replace(flips=0))):
                known[stack] = by_label.get(label.posed(flips.label_pose(cell.flips)), "")
    is_taken = EMPTY in (names.name(cell) for stack in (*known, *stacks) for cell in stack)
    has_empty = EMPTY in palette.indices and not is_taken
    return stack_names(stacks, known, lambda stack: stack_name(map(names.name, stack)), has_empty)


def _moved_into(
    shapes: Shapes, places: Places, box: Bounds, drawn: list[Stack], palette: Palette
) -> Palette:
    """The palette with a map as its home. That gains the tilesets and layers that it lacks."""
    map_ = shapes.frame.map
    if found := origins(palette, Origin):
        old, stacks = found[0].home, [origin.stack for origin in found]
        used = {cell.tileset for stack in stacks for cell in stack if cell}
        tilesets = [tileset for tileset in old.map.tilesets if tileset.key in used]
        layers = [layer.element for layer in old.layers]
    else:
        stacks, tilesets, layers = _by_name(map_, drawn, palette), [], [NEW_LAYER]
    missing = [layer for layer, place in zip(layers, places, strict=False) if place is None]
    below = len(layers) == 1
    new = iter(range(0 if below else len(map_.layers), len(map_.layers) + len(missing)))
    filled = tuple(next(new) if place is None else place for place in places)
    whole = map_.including(tilesets, missing, below)
    home = Home(whole, filled, map_.stagger(*box[:2]), box, shapes.objects)
    moved = [replace(origin, home=home) for origin in found] or [Origin(home, s) for s in stacks]
    return Palette(replace(tile, origin=new) for tile, new in zip(palette, moved, strict=True))


def _by_name(map_: Map, drawn: list[Stack], palette: Palette) -> list[Stack]:
    """The map's tiles for a palette from elsewhere: by the names girih gave, or else by id.

    Of several with one name, that of a tileset which is drawn with counts.
    """
    used = {cell.tileset for stack in drawn for cell in stack if cell}
    cells: dict[str, Cell | None] = {EMPTY: None}
    for tileset in sorted(map_.tilesets, key=lambda found: found.key not in used)[::-1]:
        cells |= {tileset.given_name(at) or str(at): Cell(tileset.key, at) for at in tileset.ids}
    cells |= dict(zip(_names(map_, drawn, palette), (cell for (cell,) in drawn), strict=True))
    for name in palette.names:
        if name not in cells:
            raise InputError(f'no tileset of the map has the tile "{name}"')
    return [(cells[name],) for name in palette.names]
