"""A scene and a tile set for a level whose tiles come from no Godot file."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from girih.errors import InputError
from girih.formats.godot.editing import SceneEditor
from girih.formats.godot.geometry import (
    DIAMOND_DOWN,
    HALF_OFFSET,
    HEXAGON,
    ISOMETRIC,
    SQUARE,
    STACKED,
    STACKED_OFFSET,
    Geometry,
)
from girih.formats.godot.layers import ART_MARK, RECT_MARK, Layers, layers_of
from girih.formats.godot.objects import Instances
from girih.formats.godot.resources import Document, Project, Resource, link_to
from girih.formats.godot.scenes import ROOT, Scene
from girih.formats.godot.syntax import Call, Section, text_of, texts_of
from girih.formats.godot.tile_sets import NAME_LAYER, Cell, TileSet
from girih.formats.godot.tiles import Home, Origin
from girih.formats.links import place_for
from girih.formats.sprites import Sprite, cell_pictures, extent, framed
from girih.formats.stacks import origins
from girih.formats.tiled import drawing as tiled_drawing
from girih.formats.tiled import tiles as tiled
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.render.pictures import editor_of, enlarged, png_bytes
from girih.render.sheets import laid_out
from girih.util import limits
from girih.util.arrays import Ints

_BOOL, _STRING = 1, 4  # Godot's numbers for the types of custom data
_NEAREST = 1  # the texture filter that keeps pixels sharp
_TEXTURE = limits.Limit(16384, "pixels along a side")


class _Part(NamedTuple):
    """A tile of the tile set."""

    sprite: Sprite
    name: str = ""
    tags: frozenset[str] = frozenset()


class _Design(NamedTuple):
    geometry: Geometry
    parts: list[_Part]
    layers: dict[str, list[int | None]]  # by name: the part that each of the level's tiles has
    art: Ints | None = None  # `[y, x]`: the parts of one more layer, which is only for show

    @property
    def frame(self) -> tuple[int, int, int, int]:
        """What holds every part, from the top left of a cell."""
        return extent([part.sprite for part in self.parts], self.geometry.size)

    @property
    def columns(self) -> int:
        return math.ceil(math.sqrt(len(self.parts)))

    @property
    def cells(self) -> list[Cell]:
        """Each part's."""
        return [Cell(0, at % self.columns, at // self.columns, 0) for at in range(len(self.parts))]


def made_home(level: Level, scale: int, path: Path) -> tuple[list[Origin], dict[Path, bytes]]:
    """Each tile's place in a blank scene, and the files that this needs."""
    is_tiled = bool(origins(level.palette, tiled.Origin))
    has_art = all(tile.art is not None for tile in level.palette)
    design = _layered(level, scale) if is_tiled and has_art else _flat(level, scale)
    project, files = Project(path), dict[Path, bytes]()
    tile_set = _stored_tile_set(design, path, project, files)
    layers = _layers(Scene.blank(path, project), Resource.of_file(tile_set), design, level)
    if design.art is not None:
        layers = _with_art(
            layers, np.array([cell.code for cell in design.cells])[design.art], level
        )
    blank = Level(np.full(level.tiles.shape, -1), Palette([]))
    home = Home(layers, (0, 0, level.size[0], level.size[1]), Instances(layers), drawing=blank)
    cells: dict[int | None, Cell] = dict(enumerate(design.cells))
    stacks = zip(*design.layers.values(), strict=True)
    return [Origin(home, tuple(map(cells.get, stack))) for stack in stacks], files


def _stored_tile_set(
    design: _Design, scene: Path, project: Project, files: dict[Path, bytes]
) -> Document:
    """It and its picture join the files, unless a tile set with these tiles is there already."""
    frame = design.frame
    sheet = laid_out([framed(part.sprite, frame) for part in design.parts], design.columns, gap=0)
    _TEXTURE.check(max(sheet.size), "the tile set's picture")
    # The levels of a batch share one tile set, so that collision is drawn just once.
    family = scene.with_stem(re.sub(r"(?<=.)-[0-9]+$", "", scene.stem))
    picture = place_for(pixels := png_bytes(sheet), family, ".png")
    files[picture] = pixels
    tile_set = _tile_set(design, picture, project)
    if not _is_there(tile_set, design):
        tile_set.path = place_for(tile_set.content, family, ".tres")
        files[tile_set.path] = tile_set.content
    project.documents[tile_set.path.absolute()] = tile_set
    return tile_set


def _flat(level: Level, scale: int) -> _Design:
    """One layer. Art that depends on a cell's neighbours, such as LDtk's, lies on another."""
    pictures = cell_pictures(level, scale)
    both = zip(pictures, level.palette, strict=True)
    parts = [_Part(Sprite(picture, 0, 0), tile.name, tile.tags) for picture, tile in both]
    width, height = pictures[0].size
    depth = width if (level.stagger or "y")[0] == "x" else height
    geometry = _geometry(level, (width, height), depth * 3 // 4, False)
    design = _Design(geometry, parts, {"Tiles": [*range(len(parts))]})
    if not (editor := editor_of(level.palette)):
        return design
    drawn, (rows, columns) = np.asarray(enlarged(editor.draw(level), scale)), level.tiles.shape
    if drawn.shape[:2] != (rows * height, columns * width):
        return design
    blocks = drawn.reshape(rows, height, columns, width, 4).swapaxes(1, 2)
    numbers: dict[bytes, int] = {}
    art = [[numbers.setdefault(block.tobytes(), len(numbers)) for block in row] for row in blocks]
    shown = [_Part(Sprite(Image.frombytes("RGBA", (width, height), one), 0, 0)) for one in numbers]
    return design._replace(parts=parts + shown, art=np.add(art, len(parts)))


def _layered(level: Level, scale: int) -> _Design:
    """The layers of a Tiled map, with its tiles where Tiled draws them."""
    found = origins(level.palette, tiled.Origin)
    map_, stacks = found[0].home.map_for(level), [origin.stack for origin in found]
    first, right, below, _ = found[0].centres(replace(level, tiles=np.zeros((2, 2), int)))
    pitch = right[0] - first[0] if "x" in (level.stagger or "") else below[1] - first[1]
    width, height = (side * scale for side in map_.cell_size)
    geometry = _geometry(level, (width, height), round(pitch) * scale, found[0].is_diamond)
    left, top = (geometry.size[0] - width) // 2, (geometry.size[1] - height) // 2
    design = _Design(geometry, [], {})
    for depth, column in enumerate(zip(*stacks, strict=True)):
        layer, numbers = found[0].home.layers[depth], {}
        for cell in dict.fromkeys(filter(None, column)):
            if shown := tiled_drawing.sprite(map_, layer, cell):
                tiles = [one for one, own in zip(level.palette, column, strict=True) if own == cell]
                name = tiles[0].parts[depth] if len(stacks[0]) > 1 else tiles[0].name
                tags = frozenset.intersection(*(tile.tags for tile in tiles))
                image, x, y = enlarged(shown.image, scale), shown.x * scale, shown.y * scale
                numbers[cell] = len(design.parts)
                design.parts.append(_Part(Sprite(image, x + left, y + top), name, tags))
        name = layer.name or "Tiles"
        name += str(depth + 1) if name in design.layers else ""
        design.layers[name] = list(map(numbers.get, column))
    return design


def _geometry(level: Level, size: tuple[int, int], pitch: int, is_diamond: bool) -> Geometry:
    """`pitch` is the pixels from one line of hexagons to the next."""
    if level.stagger is None:
        return Geometry(size, ISOMETRIC, DIAMOND_DOWN) if is_diamond else Geometry(size)
    layout, vertical = STACKED_OFFSET if "even" in level.stagger else STACKED, "x" in level.stagger
    if level.kind != "hex":
        return Geometry(size, ISOMETRIC, layout, vertical)
    # Godot's hexagons overlap by a quarter. Where that is no whole number, bricks lie the same way.
    shape, depth = (HALF_OFFSET, pitch) if pitch % 3 else (HEXAGON, pitch * 4 // 3)
    depth = max(depth, 1)
    return Geometry((depth, size[1]) if vertical else (size[0], depth), shape, layout, vertical)


def _tile_set(design: _Design, picture: Path, project: Project) -> Document:
    geometry, box, path = design.geometry, design.frame, picture.with_suffix(".tres")
    tags = sorted({tag for part in design.parts for tag in part.tags} - {NAME_LAYER})
    numbers = {tag: number for number, tag in enumerate(tags, 1)}
    origin = tuple((geometry.size[at] - box[at + 2]) // 2 - box[at] for at in range(2))
    source: dict[str, Any] = {
        "texture": Call("ExtResource", ("1",)),
        "texture_region_size": Call("Vector2i", tuple(box[2:])),
    }
    for part, cell in zip(design.parts, design.cells, strict=True):
        source[key := f"{cell.x}:{cell.y}/0"] = 0
        source |= {f"{key}/texture_origin": Call("Vector2i", origin)} if any(origin) else {}
        source |= {f"{key}/custom_data_0": part.name} if part.name else {}
        own = sorted(numbers[tag] for tag in part.tags & numbers.keys())
        source |= {f"{key}/custom_data_{number}": True for number in own}
    main: dict[str, Any] = {}
    if geometry.shape != SQUARE:
        main = {"tile_shape": geometry.shape, "tile_layout": geometry.layout}
        main["tile_offset_axis"] = int(geometry.vertical)
    main["tile_size"] = Call("Vector2i", geometry.size)
    for number, name in enumerate([NAME_LAYER, *tags]):
        main[f"custom_data_layer_{number}/name"] = name
        main[f"custom_data_layer_{number}/type"] = _BOOL if number else _STRING
    main["sources/0"] = Call("SubResource", ("atlas",))
    link = link_to(picture, path, project.root)
    sections = [
        Section.new("gd_resource", texts_of(type="TileSet", format=3), {}, ""),
        Section.new("ext_resource", texts_of(type="Texture2D", path=link, id="1"), {}, "\n"),
        Section.new(
            "sub_resource",
            texts_of(type="TileSetAtlasSource", id="atlas"),
            texts_of(**source),
            "\n",
        ),
        Section.new("resource", {}, texts_of(**main), "\n"),
    ]
    return Document(path, project, sections)


def _is_there(new: Document, design: _Design) -> bool:
    """Whether an older file has these tiles. It may have gained collision in Godot."""
    with suppress(InputError):
        old, ours = (
            TileSet(Resource.of_file(one)) for one in (Document.read(new.path, new.project), new)
        )
        return old.geometry == design.geometry and all(
            old.identity(cell) == ours.identity(cell)
            and old.given_name(cell) == part.name
            and old.data_tags(cell) >= ours.data_tags(cell)
            for cell, part in zip(design.cells, design.parts, strict=True)
        )
    return False


def _layers(scene: Scene, tile_set: Resource, design: _Design, level: Level) -> Layers:
    editor = SceneEditor(scene)
    editor.set(scene.root, "texture_filter", text_of(_NEAREST))
    editor.set(scene.root, RECT_MARK, text_of(Call("Rect2i", (0, 0, *level.size))))
    overlaps = design.geometry.shape != SQUARE or design.frame[2:] != design.geometry.size
    texts = texts_of(y_sort_enabled=True) if overlaps else {}
    texts |= texts_of(tile_set=editor.link(tile_set))
    for name in design.layers:
        editor.add("TileMapLayer", name, ROOT, texts, None)
    if design.art is not None:
        editor.add("TileMapLayer", "Art", ROOT, texts | {ART_MARK: text_of(True)}, None)
    return Layers(layers_of(Scene(editor.finished())))


def _with_art(layers: Layers, codes: Ints, level: Level) -> Layers:
    """Fill the last layer, and give the others."""
    art = layers[-1]
    box, editor = (0, 0, level.size[0], level.size[1]), SceneEditor(layers.scene)
    records = layers.rewritten(art, art.records, box, codes.astype(np.uint64), level.tiles >= 0)
    editor.set(art.node, art.key, art.text_of(records))
    return Layers(layers_of(Scene(editor.finished()))[:-1])
