"""Levels as LDtk draws them, without entities."""

from functools import cache

import numpy as np
from PIL import Image

from girih.formats.ldtk.auto_tiles import active_rules
from girih.formats.ldtk.projects import Json, Project
from girih.models.tiles.tile import colour_art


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
        x, y = (layer[key] - frame[key] for key in ("__pxTotalOffsetX", "__pxTotalOffsetY"))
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
