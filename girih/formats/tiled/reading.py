"""Tiled maps as examples, as levels to verify and as drawings to complete."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from girih.errors import InputError
from girih.formats.stacks import EMPTY, chosen, distinct_stacks, editor_palette, origins, stack_name
from girih.formats.tiled import flips
from girih.formats.tiled.maps import Cell, Map
from girih.formats.tiled.tiles import HEIGHT_LAYER, Home, Names, Origin, Stack, tiles_of
from girih.models.level import Level
from girih.models.tiles.palette import Palette, Selector
from girih.util.arrays import Ints
from girih.util.files import naming

_Places = Sequence[int | None]
"""For each layer of a stack, the map's layer that holds it, if it has one."""


def read_examples(paths: Sequence[Path], layers: Sequence[str] | None = None) -> list[Level]:
    """Maps in one palette. The one with the most layers lends its settings to new maps."""
    maps = [Map.read(path) for path in paths]
    path, model = max(zip(paths, maps, strict=True), key=lambda entry: len(entry[1].layers))
    with naming(path):
        names = _layer_names(model)
        places = range(len(names)) if layers is None else chosen("layer", names, layers)
        if not places:
            raise InputError("the map has no tile layer to learn from")
    home = Home(model.including(found for map_ in maps for found in map_.tilesets), tuple(places))
    numbers: dict[Stack, int] = {}
    read = []
    for path, map_ in zip(paths, maps, strict=True):
        with naming(path):
            stacks, tiles = _stacks(map_, _matching_layers(map_, home))
            if not any(map(any, stacks)):
                raise InputError("the map has no tiles to learn from")
        tiles, stagger = _without_margin(map_, stacks, tiles)
        known = np.full(len(stacks), -1, np.int32)
        for index in np.unique(tiles):
            known[index] = numbers.setdefault(stacks[index], len(numbers))
        read.append((known[tiles], map_.kind, stagger))
    palette = editor_palette(tiles_of(replace(home, stagger=read[0][2]), list(numbers)))
    return [Level(tiles, palette, kind, stagger) for tiles, kind, stagger in read]


def read(path: Path, palette: Palette | None) -> Level:
    if palette is None:
        return read_examples([path])[0]
    map_ = Map.read(path)
    heights = range(len(map_.layers))
    if heights and _layer_names(map_) == [HEIGHT_LAYER.format(z) for z in heights]:
        floors = [_stacks(map_, [z]) for z in heights]
        starts = np.cumsum([0, *(len(stacks) for stacks, _ in floors)])
        names = _names(map_, [stack for stacks, _ in floors for stack in stacks], palette)
        return _level(map_, names, np.stack([floors[z][1] + starts[z] for z in heights]), None)
    stacks, tiles = _stacks(map_, _places(map_, palette))
    tiles, stagger = _without_margin(map_, stacks, tiles)
    return _level(map_, _names(map_, stacks, palette), tiles, stagger)


def read_drawing(path: Path, palette: Palette) -> tuple[Level, Palette]:
    """A partly drawn map, and the palette whose levels are written into that map.

    A drawn stack that is no tile stands for all tiles that would complete it. It is named by a
    tag for them, which the new palette has.
    """
    map_ = Map.read(path)
    places = _places(map_, palette)
    stacks, tiles = _stacks(map_, places)
    names = _names(map_, stacks, palette)
    palette = _moved_into(map_, places, palette)
    tags = {}
    for index, (stack, name) in enumerate(zip(stacks, names, strict=True)):
        if name and name not in palette.names and (fitting := _completions(map_, stack, palette)):
            names[index] = f"{name}+?"
            tags[names[index]] = fitting
    return _level(map_, names, tiles, map_.stagger()), palette.tagged(tags)


def _level(map_: Map, names: Sequence[str], tiles: Ints, stagger: str | None) -> Level:
    named = Level.from_rows([names]) if any(names) else Level(np.array([[-1]]), Palette([]))
    return Level(named.tiles[0][tiles], named.palette, map_.kind, stagger)


def _layer_names(map_: Map) -> list[str]:
    return [layer.name for layer in map_.layers]


def _stacks(map_: Map, places: _Places) -> tuple[list[Stack], Ints]:
    """The distinct stacks on some layers, and which of them each cell has."""
    blank = np.zeros(map_.bounds[:1:-1], np.int64)
    gids = np.stack([blank if place is None else map_.gids(place) for place in places])
    columns, tiles = distinct_stacks(flips.canonical(gids, map_.kind == "hex"))
    return [tuple(map(map_.cell, column)) for column in columns], tiles


def _without_margin(map_: Map, stacks: list[Stack], tiles: Ints) -> tuple[Ints, str | None]:
    """A rectangle painted on an infinite map, less what only pads its chunks; and its stagger."""
    drawn = np.array([any(stack) for stack in stacks])[tiles]
    if map_.infinite and drawn.any():
        (top, left), (bottom, right) = (end(np.argwhere(drawn), axis=0) for end in (np.min, np.max))
        box = np.s_[top : bottom + 1, left : right + 1]
        if drawn[box].all():
            return tiles[box], map_.stagger(int(left), int(top))
    return tiles, map_.stagger()


def _matching_layers(map_: Map, home: Home) -> _Places:
    """Layers match by name or, if the map names them all otherwise, from the bottom up."""
    names, known = _layer_names(map_), _layer_names(home.map)
    if names == known or not set(names) & set(known):
        return [place if place < len(names) else None for place in home.places]
    if len(names) == len(known) and all(
        name == other or name not in known for name, other in zip(names, known, strict=True)
    ):
        return home.places
    return [names.index(layer.name) if layer.name in names else None for layer in home.layers]


def _places(map_: Map, palette: Palette) -> _Places:
    """The layers of a map that the rules are about."""
    found = origins(palette, Origin)
    if found and len(found[0].stack) > 1:
        return _matching_layers(map_, found[0].home)
    # Rules for one layer: that with the most of their tiles, or else the lowest blank one.
    scores: dict[int, tuple[int, bool]] = {}
    for place in range(len(map_.layers)):
        stacks, tiles = _stacks(map_, [place])
        names = _names(map_, stacks, palette)
        ours = np.array([name != EMPTY and name in palette.names for name in names])
        if ours.any() or stacks == [(None,)]:
            scores[place] = int(ours[tiles].sum()), bool(found) and _is_home(map_, place, found[0])
    if not scores and len(map_.layers) == 1:
        return [0]
    return [max(scores, key=scores.__getitem__, default=None)]


def _is_home(map_: Map, place: int, origin: Origin) -> bool:
    return map_.layers[place].name == origin.home.layers[0].name


def _names(map_: Map, stacks: list[Stack], palette: Palette) -> list[str]:
    """Each stack's name in a palette, or one that it lacks. A blank has none unless a tile."""
    found = origins(palette, Origin)
    known = {origin.stack: name for origin, name in zip(found, palette.names, strict=False)}
    tilesets = [*map_.tilesets, *(found[0].home.map.tilesets if found else ())]
    names = Names(tilesets, [*known, *stacks], map_.kind == "hex")
    blank = EMPTY if EMPTY in palette.names else ""
    return [
        known.get(stack) or (stack_name(map(names.name, stack)) if any(stack) else blank)
        for stack in stacks
    ]


def _moved_into(map_: Map, places: _Places, palette: Palette) -> Palette:
    """The palette with this map as its home. It gains the tilesets and layers that it lacks."""
    if found := origins(palette, Origin):
        old, stacks = found[0].home, [origin.stack for origin in found]
        used = {cell.tileset for stack in stacks for cell in stack if cell}
        tilesets = [tileset for tileset in old.map.tilesets if tileset.key in used]
        layers = [layer.element for layer in old.layers]
    else:
        stacks, tilesets, layers = _by_name(map_, palette), [], [Element("layer", name="Level")]
    missing = [layer for layer, place in zip(layers, places, strict=True) if place is None]
    below = len(layers) == 1
    new = iter(range(0 if below else len(map_.layers), len(map_.layers) + len(missing)))
    filled = tuple(next(new) if place is None else place for place in places)
    home = Home(map_.including(tilesets, missing, below), filled, map_.stagger(), is_drawing=True)
    return Palette(
        replace(tile, origin=Origin(home, stack))
        for tile, stack in zip(palette, stacks, strict=True)
    )


def _by_name(map_: Map, palette: Palette) -> list[Stack]:
    """The map's tiles for a palette from elsewhere: by the names girih gave, or else by id."""
    cells = {
        tileset.given_name(tile) or str(tile): Cell(tileset.key, tile)
        for tileset in reversed(map_.tilesets)
        for tile in tileset.ids
    }
    for name in palette.names:
        if name not in cells:
            raise InputError(f'no tileset of the map has the tile "{name}"')
    return [(cells[name],) for name in palette.names]


def _completions(map_: Map, drawn: Stack, palette: Palette) -> Selector:
    """The tiles that have all that is drawn. A cell that none has stands for its class."""
    found = origins(palette, Origin)

    def fitting(depth: int, cell: Cell) -> list[bool]:
        same = [origin.stack[depth] == cell for origin in found]
        kind = map_.tileset(cell).class_of(cell.id)
        return same if any(same) else [kind in tile.tags for tile in palette]

    fits = np.all([fitting(depth, cell) for depth, cell in enumerate(drawn) if cell], axis=0)
    return [palette.names[index] for index in np.flatnonzero(fits)]
