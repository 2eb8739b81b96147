"""Levels and entities as LDtk draws them."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from girih.formats.ldtk.auto_tiles import active_rules
from girih.formats.ldtk.projects import Json, Project, shift
from girih.formats.ldtk.schema import EntityDefinition
from girih.models.tiles.tile import colour_art
from girih.util.arrays import Ints, Pixels

_LONGEST_ENTITY = 1024  # pixels; a larger one's art is stretched


def sprite(
    project: Project, layer: Json, tile: int, flips: int
) -> tuple[Image.Image, int, int] | None:
    """A tile's picture, and where its corner lies from its cell's. Nothing if it has no art."""
    tileset, definition = project.tileset(layer), project.layer(layer)
    (x, y), size = tileset.position(tile), tileset.tile_grid_size
    atlas = project.atlases[tileset.uid]
    if atlas is None or not (pixels := atlas[y : y + size, x : x + size]).size:
        return None
    picture = Image.fromarray(pixels[:: -1 if flips & 2 else 1, :: -1 if flips & 1 else 1])
    spare = definition.grid_size - size
    return picture, round(spare * definition.tile_pivot_x), round(spare * definition.tile_pivot_y)


def shows_auto_tiles(project: Project, level: Json, layer: Json) -> bool:
    if not layer.get("visible", True) or not active_rules(project, level, layer):
        return False
    return project.atlases[project.tileset(layer).uid] is not None


def draw_level(project: Project, level: Json, frame: Json, size: tuple[int, int]) -> Image.Image:
    """The visible layers on the level's background colour, from the corner of the layer `frame`."""
    canvas = Image.new("RGB", size, tuple(colour_art(level["__bgColor"]).ravel()[:3]))
    layers = level["layerInstances"]
    [frame] = [layer for layer in layers if layer["layerDefUid"] == frame["layerDefUid"]]
    for layer in reversed(layers):
        x, y = shift(layer, frame).tolist()
        if not layer.get("visible", True):
            continue
        if layer["__type"] == "IntGrid" and not shows_auto_tiles(project, level, layer):
            _draw_values(canvas, project, layer, x, y)
        else:
            _draw_tiles(canvas, project, layer, x, y)
    return canvas


def _draw_values(canvas: Image.Image, project: Project, layer: Json, left: int, top: int) -> None:
    definition = project.layer(layer)
    values = np.reshape(layer["intGridCsv"], (layer["__cHei"], layer["__cWid"]))
    colours = np.zeros((*values.shape, 4), np.uint8)
    for value in definition.int_grid_values:
        colours[values == value.value] = colour_art(value.color)
    size = layer["__cWid"] * definition.grid_size, layer["__cHei"] * definition.grid_size
    picture = Image.fromarray(colours).resize(size, Image.Resampling.NEAREST)
    canvas.paste(picture, (left, top), _mask(picture, layer["__opacity"]))


def _draw_tiles(canvas: Image.Image, project: Project, layer: Json, left: int, top: int) -> None:
    @cache
    def look(
        tile: int, flips: int, alpha: float
    ) -> tuple[Image.Image, Image.Image, int, int] | None:
        if (found := sprite(project, layer, tile, flips)) is None:
            return None
        picture, x, y = found
        return picture, _mask(picture, alpha * layer["__opacity"]), left + x, top + y

    for tile in layer["autoLayerTiles"] + layer["gridTiles"]:
        if shown := look(tile["t"], tile["f"], tile.get("a", 1)):
            picture, mask, x, y = shown
            canvas.paste(picture, (x + tile["px"][0], y + tile["px"][1]), mask)


def _mask(picture: Image.Image, opacity: float) -> Image.Image:
    return picture.getchannel("A").point(lambda alpha: round(alpha * opacity))


def entity_art(
    project: Project, entity: Json, size: tuple[int, int]
) -> tuple[Pixels, tuple[int, int]]:
    """Its picture, and the size that it is drawn at.

    The icons that are built into the editor lie in no file, so their entities get plain shapes.
    """
    definition, tile = project.entity(entity), entity.get("__tile")
    room = min(size[0], _LONGEST_ENTITY), min(size[1], _LONGEST_ENTITY)
    if tile and (atlas := project.atlases.get(tile["tilesetUid"])) is not None:
        x, y, width, height = tile.get("srcRect") or (tile[key] for key in "xywh")
        if (pixels := atlas[y : y + height, x : x + width]).size:
            if definition.tile_render_mode == "FullSizeUncropped":
                return pixels, (pixels.shape[1], len(pixels))
            return _fitted(pixels, definition, room), size
    colour = colour_art(entity.get("__smartColor") or definition.color).ravel()[:3].tolist()
    pen = ImageDraw.Draw(image := Image.new("RGBA", room))
    shape = pen.ellipse if definition.render_mode == "Ellipse" else pen.rectangle
    shape((0, 0, room[0] - 1, room[1] - 1), (*colour, 40 if definition.hollow else 190), (*colour,))
    ink = "black" if np.dot(colour, [0.3, 0.6, 0.1]) > 128 and not definition.hollow else "white"
    corner = room[0] // 2 - 3, room[1] // 2 - 6
    initial = definition.identifier.encode("ascii", "ignore")[:1].decode()
    pen.text(corner, initial, ink, ImageFont.load_default_imagefont())
    return np.asarray(image), size


def _fitted(pixels: Pixels, definition: EntityDefinition, size: tuple[int, int]) -> Pixels:
    """A tile brought to its entity's size."""
    mode, image, nearest = (
        definition.tile_render_mode,
        Image.fromarray(pixels),
        Image.Resampling.NEAREST,
    )
    pivot = min(max(definition.pivot_x, 0), 1), min(max(definition.pivot_y, 0), 1)
    if mode in ("Repeat", "NineSlice"):
        up, right, down, left = definition.nine_slice_borders or (0, 0, 0, 0)
        rows = _sliced(image.height, size[1], up, down)
        return pixels[rows[:, None], _sliced(image.width, size[0], left, right)]
    if mode == "FullSizeCropped":
        image = image.crop((0, 0, min(size[0], image.width), min(size[1], image.height)))
        x, y = (
            round((own - had) * at) for own, had, at in zip(size, image.size, pivot, strict=True)
        )
        return np.asarray(image.crop((-x, -y, size[0] - x, size[1] - y)))
    if mode == "FitInside":
        return np.asarray(ImageOps.pad(image, size, nearest, centering=pivot))
    if mode in ("Cover", "Crop"):
        return np.asarray(ImageOps.fit(image, size, nearest, centering=(0, 0)))
    return pixels


def _sliced(own: int, wanted: int, first: int, last: int) -> Ints:
    """Which of a tile's lines each line shows, if its borders stay and its middle repeats."""
    line = np.arange(wanted)
    middle = first + (line - first) % max(own - first - last, 1)
    shown = np.where(
        line < first, line, np.where(line >= wanted - last, line - wanted + own, middle)
    )
    return np.asarray(shown.clip(0, own - 1))
