"""The levels of an LDtk project: what their IntGrid and tile layers hold in a cell is one tile."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from girih.errors import InputError
from girih.formats import images
from girih.formats.ldtk.projects import Json, Project, understood
from girih.formats.stacks import (
    LONGEST_SIDE,
    chosen,
    distinct_stacks,
    editor_palette,
    origins,
    stack_name,
)
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, colour_art
from girih.render.pictures import resized
from girih.util import limits
from girih.util.arrays import Ints, Pixels

Part = int | tuple[tuple[int, int], ...]
"""What one layer has in a cell: an IntGrid value, or the id and flips of each tile there."""

Stack = tuple[Part, ...]

_FLIP_SUFFIXES = ("", "x", "y", "xy")


@dataclass(frozen=True, eq=False)
class Home:
    """The project that levels are added to."""

    project: Project
    model: Json  # the level that lends its settings
    layers: list[Json]  # those of it that a stack is made of, bottom first

    def tileset(self, layer: Json) -> Json:
        return self.project.definition("tilesets", layer["__tilesetDefUid"])

    @property
    def side(self) -> int:
        """Of a tile's art, in pixels."""
        return min(int(self.layers[0]["__gridSize"]), LONGEST_SIDE)

    @cached_property
    def atlases(self) -> dict[int, Pixels]:
        """By tileset uid, the pictures that are there and that Pillow reads."""
        tilesets = self.project.table["defs"]["tilesets"]
        paths = {entry["uid"]: self.project.folder / (entry["relPath"] or "") for entry in tilesets}
        return {
            uid: images.pixels_of(path)
            for uid, path in paths.items()
            if path.suffix.lower() in images.ENDINGS and path.is_file()
        }


@dataclass(frozen=True)
class Origin:
    home: Home
    stack: Stack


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
        if not project.levels:
            raise InputError("the project has no level")
        level, found = project.levels[-1], origins(palette, Origin)
        wanted = [layer["__identifier"] for layer in found[0].home.layers] if found else None
        stacks, tiles = _stacks(_layers(level, _layer_names(project, [level], wanted)))
    names = list(map(_name, stacks))
    if not found:
        of_value = dict(zip(map(str, intgrid_values(palette)), palette.names, strict=True))
        names = [({"0": ""} | of_value).get(name, name) for name in names]
    return Level.from_rows(np.array(names, object)[tiles].tolist())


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
    return [tileset["padding"] + step * place for place in divmod(tile, tileset["__cWid"])[::-1]]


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
        np.reshape([parts.setdefault(part, len(parts)) for part in _parts(layer)], shape)
        for layer in layers
        for shape in [(layer["__cHei"], layer["__cWid"])]
    ]
    columns, tiles = distinct_stacks(np.stack([plane[:height, :width] for plane in planes]))
    known = list(parts)
    return [tuple(known[part] for part in column) for column in columns], tiles


def _parts(layer: Json) -> Sequence[Part]:
    if layer["__type"] == "IntGrid":
        return [int(value) for value in layer["intGridCsv"]]
    cells: list[tuple[tuple[int, int], ...]] = [()] * (layer["__cWid"] * layer["__cHei"])
    for tile in layer["gridTiles"]:
        x, y = (pixel // layer["__gridSize"] for pixel in tile["px"])
        if 0 <= x < layer["__cWid"] and 0 <= y < layer["__cHei"]:
            cells[y * layer["__cWid"] + x] += ((tile["t"], tile["f"] & 3),)
    return cells


def _name(stack: Stack) -> str:
    return stack_name(map(_part_name, stack))


def _part_name(part: Part) -> str:
    if isinstance(part, int):
        return str(part)
    return "&".join(f"{tile}{_FLIP_SUFFIXES[flips]}" for tile, flips in part)


def _tile(home: Home, stack: Stack) -> Tile:
    side = home.side
    tags: list[str | None] = []
    pictures = [colour_art(home.model["__bgColor"])]
    for layer, part in zip(home.layers, stack, strict=True):
        if isinstance(part, int):
            definition = home.project.definition("layers", layer["layerDefUid"])
            groups = {g["uid"]: g["identifier"] for g in definition.get("intGridValuesGroups", ())}
            for value in definition["intGridValues"]:
                if value["value"] == part:
                    tags += [value["identifier"], groups.get(value.get("groupUid"))]
                    pictures.append(colour_art(value["color"]))
            continue
        for tile, flips in part:
            tileset = home.tileset(layer)
            tags += [tag["enumValueId"] for tag in tileset["enumTags"] if tile in tag["tileIds"]]
            (x, y), size = atlas_position(tileset, tile), tileset["tileGridSize"]
            atlas = home.atlases.get(tileset["uid"])
            if atlas is not None and (pixels := atlas[y : y + size, x : x + size]).size:
                pictures.append(pixels[:: -1 if flips & 2 else 1, :: -1 if flips & 1 else 1])
    art = Image.new("RGBA", (side, side))
    for pixels in pictures:
        art.alpha_composite(Image.fromarray(resized(pixels, side, side)))
    known = frozenset(str(tag) for tag in tags if tag)
    members = {name for part in stack for name in _part_name(part).split("&") if name}
    return Tile(
        _name(stack),
        art=np.array(art),
        tags=known,
        parts=tuple(_part_name(part) if part else "" for part in stack),
        members=frozenset(members | {name.rstrip("xy") for name in members}),
        origin=Origin(home, stack),
    )
