"""The levels of an LDtk project: what their IntGrid and tile layers hold in a cell is one tile."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from girih.errors import InputError
from girih.formats.ldtk.projects import Json, Project, understood
from girih.formats.links import linked
from girih.formats.stacks import (
    EMPTY,
    LONGEST_SIDE,
    chosen,
    distinct_stacks,
    editor_palette,
    origins,
    sheet_pixels,
    stack_name,
)
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, colour_art
from girih.util import limits
from girih.util.arrays import Ints, Pixels

Part = int | tuple[tuple[int, int], ...]
"""What one layer has in a cell: an IntGrid value, or the id and flips of each tile there."""

Stack = tuple[Part, ...]

NAMES_NOTE = "girih names the values from 1: "  # begins the notes of a layer that girih makes
_FLIP_SUFFIXES = ("", "x", "y", "xy")
_FLIPS_OF_POSE = {4: 1, 6: 2, 2: 3}


@dataclass(frozen=True, eq=False)
class Home:
    """The project that levels are added to."""

    project: Project
    model: Json  # the level that lends its settings
    layers: list[Json]  # those of it that a stack is made of, bottom first
    is_drawing: bool = False  # new levels then have all else that the model has

    def tileset(self, layer: Json) -> Json:
        return self.project.definition("tilesets", layer["__tilesetDefUid"])

    @property
    def side(self) -> int:
        """Of a tile's art, in pixels."""
        return min(int(self.layers[0]["__gridSize"]), LONGEST_SIDE)

    def name(self, stack: Stack) -> str:
        return self.given_names.get(stack) or stack_name(map(_part_name, stack))

    @cached_property
    def given_names(self) -> dict[Stack, str]:
        """The names that tiles had before girih made IntGrid values of them."""
        note = self.project.definition("layers", self.layers[0]["layerDefUid"]).get("doc") or ""
        if not note.startswith(NAMES_NOTE):
            return {}
        names = [EMPTY, *json.loads(note.removeprefix(NAMES_NOTE))]
        return {
            (value,): str(name)
            for value, name in enumerate(names)
            if name not in names[value + 1 :]
        }

    @cached_property
    def atlases(self) -> dict[int, Pixels | None]:
        """By tileset uid."""
        return {
            entry["uid"]: sheet_pixels(linked(entry["relPath"] or "", self.project.folder))
            for entry in self.project.table["defs"]["tilesets"]
        }


@dataclass(frozen=True)
class Origin:
    home: Home
    stack: Stack
    is_diamond = False

    @property
    def csv_number(self) -> int | None:
        """What LDtk's CSV export has for it."""
        return self.stack[0] if len(self.stack) == 1 and isinstance(self.stack[0], int) else None

    def flipped(self, pose: int) -> "Origin | None":
        """The stack with its art in a pose. LDtk has no quarter turns."""
        if (flips := _FLIPS_OF_POSE.get(pose)) is None:
            return None
        parts = (
            part if isinstance(part, int) else tuple((tile, own ^ flips) for tile, own in part)
            for part in self.stack
        )
        return replace(self, stack=tuple(parts))

    def tiles(self, origins: Sequence["Origin"]) -> list[Tile]:
        return [_tile(self.home, origin.stack) for origin in origins]


def read_examples(
    path: Path, layers: Sequence[str] | None = None, levels: Sequence[str] | None = None
) -> list[Level]:
    project = Project.read(path)
    with understood(path):
        examples = project.levels
        if levels is not None:
            names = [level["identifier"] for level in examples]
            examples = [examples[place] for place in chosen("level", names, levels)]
        names = _layer_names(project, examples, layers)
        examples = [level for level in examples if any(map(_is_drawn, _layers(level, names)))]
        if not examples:
            raise InputError("no level has anything on an IntGrid or tile layer to learn from")
        home = Home(project, examples[0], _layers(examples[0], names))
        numbers: dict[Stack, int] = {}
        grids = []
        for level in examples:
            _require_alike(_layers(level, names), home)
            stacks, tiles = _stacks(_layers(level, names))
            known = [numbers.setdefault(stack, len(numbers)) for stack in stacks]
            grids.append(np.array(known, np.int32)[tiles])
        limits.ART_PIXELS.check(len(numbers) * home.side**2, "the art")
        palette = editor_palette([_tile(home, stack) for stack in numbers])
    return [Level(tiles, palette) for tiles in grids]


def read(path: Path, palette: Palette | None) -> Level:
    """A project's last level, which is where girih adds one."""
    if palette is None:
        return read_examples(path)[-1]
    project = Project.read(path)
    with understood(path):
        home = _last_level(project, palette)
        stacks, tiles = _stacks(home.layers)
        known = dict(zip(_stacks_of(palette, home), palette.names, strict=True))
        if not origins(palette, Origin):
            known.setdefault((0,), "")
        names = [known.get(stack, home.name(stack)) for stack in stacks]
    return Level.from_rows(np.array(names, object)[tiles].tolist())


def moved_into(path: Path, palette: Palette) -> Palette:
    """The palette whose levels are copies of a project's last one, added to that project."""
    with understood(path):
        home = _last_level(Project.read(path), palette)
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
    return Home(project, level, _layers(level, _layer_names(project, [level], wanted)), True)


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


def atlas_position(tileset: Json, tile: int) -> list[int]:
    step = tileset["tileGridSize"] + tileset["spacing"]
    columns = tileset.get("__cWid") or -((2 * tileset["padding"] - tileset["pxWid"]) // step)
    return [tileset["padding"] + step * place for place in divmod(tile, columns)[::-1]]


def _layer_names(project: Project, levels: list[Json], wanted: Sequence[str] | None) -> list[str]:
    """The layers to read, bottom first. Unless told: those drawn on, at the commonest grid size."""
    definitions = reversed(project.table["defs"]["layers"])
    sizes = {
        layer["identifier"]: layer["gridSize"]
        for layer in definitions
        if layer["__type"] in ("IntGrid", "Tiles")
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
    width, height = (min(layer[key] for layer in layers) for key in ("__cWid", "__cHei"))
    cells = sum(int(layer["__cWid"]) * int(layer["__cHei"]) for layer in layers)
    limits.CELLS.check(cells, "the level, with all its layers,")
    parts: dict[Part, int] = {}
    planes = [
        np.reshape([parts.setdefault(part, len(parts)) for part in layer_parts(layer)], shape)
        for layer in layers
        for shape in [(layer["__cHei"], layer["__cWid"])]
    ]
    columns, tiles = distinct_stacks(np.stack([plane[:height, :width] for plane in planes]))
    known = list(parts)
    return [tuple(known[part] for part in column) for column in columns], tiles


def layer_parts(layer: Json) -> Sequence[Part]:
    if layer["__type"] == "IntGrid":
        return [int(value) for value in layer["intGridCsv"]]
    cells: list[tuple[tuple[int, int], ...]] = [()] * (layer["__cWid"] * layer["__cHei"])
    for tile in layer["gridTiles"]:
        x, y = (pixel // layer["__gridSize"] for pixel in tile["px"])
        if 0 <= x < layer["__cWid"] and 0 <= y < layer["__cHei"]:
            cells[y * layer["__cWid"] + x] += ((tile["t"], tile["f"] & 3),)
    return cells


def _part_name(part: Part) -> str:
    if isinstance(part, int):
        return str(part)
    return "&".join(f"{tile}{_FLIP_SUFFIXES[flips]}" for tile, flips in part)


def _tile(home: Home, stack: Stack) -> Tile:
    side = home.side
    tags: list[str | None] = []
    art = Image.new("RGBA", (side, side), tuple(colour_art(home.model["__bgColor"]).ravel()))
    is_whole = True
    for layer, part in zip(home.layers, stack, strict=True):
        definition = home.project.definition("layers", layer["layerDefUid"])
        if part and len(stack) > 1:
            tags.append(layer["__identifier"])
        if isinstance(part, int):
            groups = {g["uid"]: g["identifier"] for g in definition.get("intGridValuesGroups", ())}
            for number, value in enumerate(definition["intGridValues"], 1):
                if value.get("value", number) == part:
                    tags += [value["identifier"], groups.get(value.get("groupUid"))]
                    art.paste(tuple(colour_art(value["color"]).ravel()), (0, 0, side, side))
            continue
        for tile, flips in part:
            tileset = home.tileset(layer)
            enums = tileset.get("enumTags", ())
            tags += [tag["enumValueId"] for tag in enums if tile in tag["tileIds"]]
            (x, y), size = atlas_position(tileset, tile), tileset["tileGridSize"]
            atlas = home.atlases[tileset["uid"]]
            if atlas is None or not (pixels := atlas[y : y + size, x : x + size]).size:
                is_whole = False
                continue
            picture = Image.fromarray(pixels[:: -1 if flips & 2 else 1, :: -1 if flips & 1 else 1])
            left, top = (round((size - side) * definition[f"tilePivot{axis}"]) for axis in "XY")
            art.alpha_composite(picture.crop((left, top, left + side, top + side)))
    known = frozenset(str(tag) for tag in tags if tag)
    members = {name for part in stack for name in _part_name(part).split("&") if name}
    return Tile(
        home.name(stack),
        art=np.array(art) if is_whole else None,
        tags=known,
        parts=tuple(_part_name(part) if part else "" for part in stack),
        members=frozenset(members | {name.rstrip("xy") for name in members}),
        origin=Origin(home, stack),
    )
