"""Levels drawn with their tiles' art."""

import colorsys
import io
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol, runtime_checkable

import numpy as np
from PIL import Image

from girih.errors import InputError
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, colour_art, is_colour
from girih.models.tiles.voxels import Volume
from girih.render.isometric import draw_volume
from girih.render.shapes import draw_graph, draw_staggered, plain_cell
from girih.render.volumes import assembled, stacked
from girih.util import limits
from girih.util.arrays import Pixels

_GOLDEN_TURN = 0.381966  # steps round the colour wheel that keep any number of hues apart


@runtime_checkable
class EditorOrigin(Protocol):
    """A `Tile.origin` whose editor may draw more than the tiles' art side by side."""

    def must_draw(self, palette: Palette) -> bool: ...

    def draw(self, level: Level) -> Image.Image: ...


@lru_cache(maxsize=8)
def tile_art(palette: Palette) -> Pixels:
    """`[tile, y, x, RGBA]`, all at the size of the largest. An extra, clear one draws -1."""
    tiles = [
        replace(tile, art=colour_art(tile.name))
        if tile.art is None and is_colour(tile.name)
        else tile
        for tile in palette
    ]
    pictures = _with_default_colours(tiles)
    height, width = np.max([picture.shape[:2] for picture in pictures], axis=0)
    limits.ART_PIXELS.check(len(palette) * int(height) * int(width), "the art")
    art = np.zeros((len(palette) + 1, height, width, 4), np.uint8)
    for index, picture in enumerate(pictures):
        art[index] = resized(picture, height, width)
    return art


def mean_colours(palette: Palette) -> Pixels:
    """`[tile, RGBA]`: the mean of what each tile's art shows. An extra, clear one draws -1."""
    art = tile_art(palette).reshape(len(palette) + 1, -1, 4).astype(np.int64)
    alpha = art[..., 3:]
    colours = (art[..., :3] * alpha).sum(axis=1) // np.maximum(alpha.sum(axis=1), 1)
    return np.hstack([colours, alpha.max(axis=1)]).astype(np.uint8)


@lru_cache(maxsize=8)
def tile_voxels(palette: Palette) -> Volume:
    return stacked(palette, mean_colours(palette))


def resized(pixels: Pixels, height: int, width: int) -> Pixels:
    rows = np.arange(height) * pixels.shape[0] // height
    columns = np.arange(width) * pixels.shape[1] // width
    return np.asarray(pixels[rows[:, None], columns])


def require_drawable(palette: Palette, cells: int, scale: int) -> None:
    if not isinstance(scale, int | np.integer) or scale < 1:
        raise InputError(f"scale must be a whole number above 0, not {scale!r}")
    _require_pixels(cells * tile_art(palette)[0, ..., 0].size * int(scale) ** 2)


def _require_pixels(pixels: int) -> None:
    limits.DRAWN_PIXELS.check(pixels, "the picture")


def draw(level: Level, scale: int = 1) -> Image.Image:
    """A picture of a level, with cells of their own shape. A 3D one is isometric."""
    require_drawable(level.palette, level.tiles.size, scale)
    if is_tabular(level, scale):
        return draw_table(level, scale)
    if editor := _editor(level):
        return enlarged(editor.draw(level), scale)
    if level.graph is not None:
        return draw_graph(level.tiles.ravel(), mean_colours(level.palette), level.graph, scale)
    if (staggering := level.grid().staggering) is None:
        pixels = draw_volume(assembled(level.tiles, tile_voxels(level.palette)))
        _require_pixels(pixels[..., 0].size * scale**2)
        return enlarged(Image.fromarray(pixels), scale)
    art = tile_art(level.palette)
    if art.shape[1:3] == (1, 1):
        art, scale = np.tile(art, (1, *plain_cell(staggering, scale), 1)), 1
    return enlarged(Image.fromarray(draw_staggered(level.tiles, art, staggering)), scale)


def is_tabular(level: Level, scale: int) -> bool:
    """Whether its picture has the cells in rows and columns. One pixel cannot be shifted."""
    if _editor(level):
        return False
    if level.stagger is not None:
        return scale == 1 and tile_art(level.palette).shape[1:3] == (1, 1)
    return level.tiles.ndim == 2 and level.graph is None


def draw_table(level: Level, scale: int = 1) -> Image.Image:
    """The cells in rows and columns. The layers of a 3D level lie one below another."""
    require_drawable(level.palette, level.tiles.size, scale)
    tiles = level.tiles.reshape(-1, level.tiles.shape[-1])
    art = tile_art(level.palette)
    lines = np.arange(art.shape[1])[:, None]
    pixels = art[tiles[:, None, :], lines].reshape(len(tiles) * len(lines), -1, 4)
    return enlarged(Image.fromarray(pixels), scale)


def _editor(level: Level) -> EditorOrigin | None:
    origin = level.palette[0].origin if len(level.palette) and level.graph is None else None
    return origin if isinstance(origin, EditorOrigin) and origin.must_draw(level.palette) else None


def png_bytes(image: Image.Image, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", **options)
    return file.getvalue()


def enlarged(image: Image.Image, scale: int) -> Image.Image:
    if scale == 1:
        return image
    return image.resize((image.width * scale, image.height * scale), Image.Resampling.NEAREST)


def _with_default_colours(tiles: list[Tile]) -> list[Pixels]:
    """Each tile's art or, if it has none, a colour that no other tile has."""
    taken = {tile.art.tobytes()[:3] for tile in tiles if tile.art is not None}
    pictures = []
    for index, tile in enumerate(tiles):
        if tile.art is not None:
            pictures.append(tile.art)
            continue
        hue, lightness = (0.58 + index * _GOLDEN_TURN) % 1, (0.36, 0.76, 0.56)[index % 3]
        colour = bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, 0.45))
        while colour in taken:
            colour = ((int.from_bytes(colour) + 0x010305) % 2**24).to_bytes(3)
        taken.add(colour)
        pictures.append(colour_art(f"#{colour.hex()}"))
    return pictures
