"""The levels of an LDtk project as examples, as levels to verify and as drawings to complete."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from girih.errors import InputError
from girih.formats.ldtk.entities import Entities
from girih.formats.ldtk.levels import Home, Stack
from girih.formats.ldtk.projects import (
    Json,
    Part,
    Project,
    expecting_form,
    is_generated,
    layer_parts,
    shared_size,
)
from girih.formats.ldtk.tiles import Origin, name_of, tile_of
from girih.formats.stacks import chosen, distinct_stacks, editor_palette, named_level, origins
from girih.models.level import Level
from girih.models.objects import Object
from girih.models.tiles.palette import Palette
from girih.util import limits
from girih.util.arrays import Ints


def read_examples(
    path: Path, layers: Sequence[str] | None = None, levels: Sequence[str] | None = None
) -> list[Level]:
    """The named levels, or else those that girih did not make. If it made all, the first."""
    project = Project.read(path)
    with expecting_form(path):
        everything = project.levels
        if levels is None:
            examples = [level for level in everything if not is_generated(level)] or everything[:1]
        else:
            names = [level["identifier"] for level in everything]
            examples = [everything[place] for place in chosen("level", names, levels)]
        return _learnt(project, examples, layers)


def _learnt(project: Project, examples: list[Json], layers: Sequence[str] | None) -> list[Level]:
    names = _layer_names(project, examples, layers)
    examples = [level for level in examples if any(map(_is_drawn, _layers(level, names)))]
    if not examples:
        raise InputError("no level has anything on an IntGrid or tile layer to learn from")
    own = _layers(examples[0], names)
    home = Home(project, examples[0], own, _suitable_size(project, examples, own[0]))
    found = [Entities(project, level, _layers(level, names)) for level in examples]
    home = replace(home, left_out=sum((one.left_out for one in found), Counter[str]()))
    numbers: dict[Stack, int] = {}
    grids = []
    for level in examples:
        _require_alike(_layers(level, names), home)
        stacks, tiles = _stacks(_layers(level, names))
        known = [numbers.setdefault(stack, len(numbers)) for stack in stacks]
        grids.append(np.array(known, np.int32)[tiles])
    limits.ART_PIXELS.check(len(numbers) * home.side**2, "the art")
    palette = editor_palette([tile_of(home, stack) for stack in numbers])
    return [own.on(Level(tiles, palette), palette) for own, tiles in zip(found, grids, strict=True)]


def read(path: Path, palette: Palette | None) -> Level:
    """A project's last level, which is where girih adds one."""
    project = Project.read(path)
    with expecting_form(path):
        if palette is None:
            return _learnt(project, project.levels, None)[-1]
        home = _last_level(project, palette)
        stacks, tiles = _stacks(home.layers)
        known = dict(zip(_stacks_of(palette, home), palette.names, strict=True))
        if not origins(palette, Origin):
            known.setdefault((0,), "")
        names = [known.get(stack, name_of(home, stack)) for stack in stacks]
        entities = Entities(project, home.model, home.layers)
    return entities.on(named_level(names, tiles), palette)


def moved_into(path: Path, palette: Palette, objects: tuple[Object, ...]) -> Palette:
    """The palette whose levels are copies of a project's last one, added to that project."""
    with expecting_form(path):
        home = replace(_last_level(Project.read(path), palette), objects=objects)
        stacks = _stacks_of(palette, home)
    kinds = [layer["__type"] == "IntGrid" for layer in home.layers]
    if kinds != [isinstance(part, int) for part in stacks[0]]:
        raise InputError(f"{path}: its layers are not of the kinds that the rules are for")
    return Palette(
        replace(tile, origin=Origin(home, stack))
        for tile, stack in zip(palette, stacks, strict=True)
    )


def _stacks_of(palette: Palette, home: Home) -> list[Stack]:
    """What each tile is in a project."""
    if found := origins(palette, Origin):
        return [origin.stack for origin in found]
    by_name = {name: stack for stack, name in home.given_names.items()}
    if by_name.keys() >= set(palette.names):
        return [by_name[name] for name in palette.names]
    return [(value,) for value in intgrid_values(palette)]


def _last_level(project: Project, palette: Palette) -> Home:
    if not project.levels:
        raise InputError("the project has no level")
    level, found = project.levels[-1], origins(palette, Origin)
    wanted = [layer["__identifier"] for layer in found[0].home.layers] if found else None
    layers = _layers(level, _layer_names(project, [level], wanted))
    return Home(project, level, layers, shared_size(layers), True)


def _suitable_size(project: Project, examples: list[Json], layer: Json) -> tuple[int, int]:
    """That of the largest example in cells, rounded up to the grid of a GridVania world."""
    largest = max(examples, key=lambda level: level["pxWid"] * level["pxHei"])
    world, side = project.world_of(examples[0]), project.layer(layer).grid_size
    grid = (side, side)
    if world["worldLayout"] == "GridVania":
        grid = math.lcm(side, world["worldGridWidth"]), math.lcm(side, world["worldGridHeight"])
    width, height = (
        math.ceil(largest[key] / step) * step // side
        for key, step in zip(("pxWid", "pxHei"), grid, strict=True)
    )
    return width, height


def is_int_grid(palette: Palette) -> bool:
    """Whether the tiles are plain IntGrid values, with no art from a tile layer."""
    found = origins(palette, Origin)
    return bool(found) and all(isinstance(part, int) for part in found[0].stack)


def intgrid_values(palette: Palette) -> list[int]:
    """Values for tiles from elsewhere: their own numbers if an IntGrid can hold them."""
    values = palette.values
    if values is None or values.min() < 0 or values.max() >= 2**31:
        return list(range(1, len(palette) + 1))
    return [int(value) for value in values]


def _layer_names(project: Project, levels: list[Json], wanted: Sequence[str] | None) -> list[str]:
    """The layers to read, bottom first. Unless told: those drawn on, at the commonest grid size."""
    definitions = reversed(project.definitions.layers)
    sizes = {
        one.identifier: one.grid_size for one in definitions if one.kind in ("IntGrid", "Tiles")
    }
    if wanted is not None:
        names = [list(sizes)[at] for at in chosen("IntGrid or tile layer", list(sizes), wanted)]
        if len({sizes[name] for name in names}) > 1:
            raise InputError("the chosen layers differ in grid size")
        return names
    if not sizes:
        raise InputError("the project has no IntGrid or tile layer")
    drawn = [name for name in sizes if any(_is_drawn(*_layers(level, [name])) for level in levels)]
    names = drawn or list(sizes)[:1]
    [(size, _)] = Counter(sizes[name] for name in names).most_common(1)
    return [name for name in names if sizes[name] == size]


def _layers(level: Json, names: Sequence[str]) -> list[Json]:
    by_name = {layer["__identifier"]: layer for layer in level["layerInstances"]}
    return [by_name[name] for name in names]


def _is_drawn(layer: Json) -> bool:
    return any(layer["intGridCsv"]) or bool(layer["gridTiles"])


def _require_alike(layers: list[Json], home: Home) -> None:
    for layer, model in zip(layers, home.layers, strict=True):
        if layer["gridTiles"] and layer["__tilesetDefUid"] != model["__tilesetDefUid"]:
            raise InputError(
                f'the levels draw the layer "{layer["__identifier"]}" from different tilesets; '
                "choose some with `levels`"
            )


def _stacks(layers: list[Json]) -> tuple[list[Stack], Ints]:
    """The distinct stacks on some layers, and which of them each cell has."""
    width, height = shared_size(layers)
    cells = sum(int(layer["__cWid"]) * int(layer["__cHei"]) for layer in layers)
    limits.CELLS.check(cells, "the level, with all its layers,")
    parts: dict[Part, int] = {}
    planes = []
    for layer in layers:
        numbers = [parts.setdefault(part, len(parts)) for part in layer_parts(layer)]
        planes.append(np.reshape(numbers, (layer["__cHei"], layer["__cWid"])))
    columns, tiles = distinct_stacks(np.stack([plane[:height, :width] for plane in planes]))
    known = list(parts)
    return [tuple(known[part] for part in column) for column in columns], tiles
