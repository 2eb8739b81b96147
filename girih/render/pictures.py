"""Levels drawn with their tiles' art."""

import colorsys
import io
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol, runtime_checkable

import numpy as np
from PIL import Image

from girih.errors import InputError
from girih.models.level import Level
from girih.models.objects import Object, cell_of
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, colour_art, is_colour
from girih.models.tiles.voxels import Volume
from girih.render.isometric import draw_volume
from girih.render.objects import colour_of, draw_objects
from girih.render.shapes import (
    draw_graph,
    draw_staggered,
    graph_layout,
    plain_cell,
    staggered_centres,
)
from girih.render.volumes import assembled, require_alike, stacked
from girih.util import limits
from girih.util.arrays import Floats, Pixels

_GOLDEN_TURN = 0.381966  # steps round the colour wheel that keep any number of hues apart
_BYTES_PER_PIXEL = 12  # a picture is held about three times on its way to a file


@runtime_checkable
class EditorOrigin(Protocol):
    """A `Tile.origin` whose editor may draw more than the tiles' art side by side."""

    @property
    def cell_size(self) -> tuple[int, int]:
        """In pixels of its picture."""

    @property
    def has_auto_tiles(self) -> bool:
        """Whether what a cell shows depends on other cells, so that no part can be drawn alone."""

    def must_draw(self, palette: Palette) -> bool: ...

    def draw(self, level: Level) -> Image.Image: ...

    def centres(self, level: Level) -> Floats:
        """`[cell, (x, y)]`, in that picture."""


@lru_cache(maxsize=8)
def own_art(palette: Palette) -> list[Pixels]:
    """Each tile's art at its own size. A tile or piece without gets a colour of its own."""
    pictures = [
        colour_art(tile.drawn_as) if tile.art is None and is_colour(tile.drawn_as) else tile.art
        for tile in palette
    ]
    taken = {picture.tobytes()[:3] for picture in pictures if picture is not None}
    spare: dict[str, Pixels] = {}
    for number, tile in enumerate(palette):
        if pictures[number] is None and tile.drawn_as not in spare:
            spare[tile.drawn_as] = _spare_colour(number, taken)
    both = zip(palette, pictures, strict=True)
    return [spare[tile.drawn_as] if art is None else art for tile, art in both]


@lru_cache(maxsize=8)
def tile_art(palette: Palette) -> Pixels:
    """`[tile, y, x, RGBA]`, with room for the largest. An extra, clear one draws -1.

    A plain colour fills that room. Art is never stretched: it stands at the bottom left.
    """
    pictures = own_art(palette)
    height, width = np.max([picture.shape[:2] for picture in pictures], axis=0).tolist()
    limits.ART_PIXELS.check(len(palette) * height * width, "the art")
    art = np.zeros((len(palette) + 1, height, width, 4), np.uint8)
    for room, picture in zip(art, pictures, strict=False):
        rows, columns = (height, width) if picture.size == 4 else picture.shape[:2]
        room[-rows:, :columns] = picture
    return art


@lru_cache(maxsize=8)
def mean_colours(palette: Palette) -> Pixels:
    """`[tile, RGBA]`: the mean of what each tile's art shows. An extra, clear one draws -1."""
    colours = np.zeros((len(palette) + 1, 4), np.uint8)
    for colour, art in zip(colours, own_art(palette), strict=False):
        pixels = art.reshape(-1, 4).astype(np.int64)
        alpha = pixels[:, 3]
        colour[:] = *(alpha @ pixels[:, :3] // max(alpha.sum(), 1)), alpha.max()
    return colours


@lru_cache(maxsize=8)
def tile_voxels(palette: Palette) -> Volume:
    return stacked(palette, mean_colours(palette))


@lru_cache(maxsize=8)
def require_one_size(palette: Palette) -> None:
    require_alike(palette, own_art(palette), "pixels")


def require_drawable(palette: Palette, cells: int, scale: int) -> None:
    if not isinstance(scale, int | np.integer) or scale < 1:
        raise InputError(f"scale must be a whole number above 0, not {scale!r}")
    if editor_of(palette) is None:
        require_one_size(palette)
    require_pixels(cells * cell_pixels(palette) * int(scale) ** 2)


@lru_cache(maxsize=8)
def cell_pixels(palette: Palette) -> int:
    """An editor's cells are no larger than its smallest art; the rest overlaps."""
    areas = [art.size // 4 for art in own_art(palette)]
    return min(areas) if editor_of(palette) else max(areas)


def require_pixels(pixels: int) -> None:
    limits.DRAWN_PIXELS.check(pixels, "the picture")
    limits.require_memory(pixels * _BYTES_PER_PIXEL, f"a picture of {pixels:,} pixels")


def draw(level: Level, scale: int = 1) -> Image.Image:
    """A picture of a level and its objects, with cells of their own shape. 3D is isometric."""
    require_drawable(level.palette, level.tiles.size, scale)
    if not level.objects:
        return _draw_tiles(level, scale)
    grid = level.grid()
    shown = [(one, cell) for one in level.objects if (cell := cell_of(grid, one)) is not None]
    objects, cells = [one for one, _ in shown], [cell for _, cell in shown]
    if level.tiles.ndim == 3:
        return _draw_tiles(_with_cubes(level, objects, cells), scale)
    picture = _draw_tiles(level, scale).convert("RGBA")
    draw_objects(picture, objects, centres(level, scale)[cells], cell_size(level, scale))
    return picture


def centres(level: Level, scale: int = 1) -> Floats:
    """`[cell, (x, y)]`, in the picture of a flat level."""
    if level.graph is not None:
        return graph_layout(level.graph, scale).centres
    if editor := editor_of(level.palette):
        return editor.centres(level) * scale
    staggering, (width, height) = level.grid().staggering, cell_size(level, scale)
    if staggering is None or is_tabular(level, scale):
        places = np.indices(level.tiles.shape).reshape(2, -1).T[:, ::-1]
        return np.asarray((places + 0.5) * (width, height))
    grown = 1 if _is_plain(level.palette) else scale
    return (
        staggered_centres(level.tiles.shape, (height // grown, width // grown), staggering) * grown
    )


def cell_size(level: Level, scale: int = 1) -> tuple[int, int]:
    """A cell's width and height in that picture."""
    if level.graph is not None:
        return (round(graph_layout(level.graph, scale).step / 2),) * 2
    if editor := editor_of(level.palette):
        width, height = editor.cell_size
        return width * scale, height * scale
    staggering, (height, width) = level.grid().staggering, tile_art(level.palette).shape[1:3]
    if staggering is not None and _is_plain(level.palette) and scale > 1:
        return plain_cell(staggering, scale)[::-1]
    return width * scale, height * scale


def _is_plain(palette: Palette) -> bool:
    return tile_art(palette).shape[1:3] == (1, 1)


def _with_cubes(level: Level, objects: list[Object], cells: list[int]) -> Level:
    """Each object as a cube of its colour."""
    each = np.array([colour_of(one) for one in objects], np.uint8)
    colours, which = np.unique(each, axis=0, return_inverse=True)
    cubes = (Tile(f"object #{n}", art=rgba.reshape(1, 1, 4)) for n, rgba in enumerate(colours))
    tiles = level.tiles.copy()
    tiles.flat[cells] = len(level.palette) + which.ravel()
    return replace(level, tiles=tiles, palette=Palette([*level.palette, *cubes]))


def _draw_tiles(level: Level, scale: int) -> Image.Image:
    if is_tabular(level, scale):
        return enlarged(draw_table(level), scale)
    if level.graph is None and (editor := editor_of(level.palette)):
        return enlarged(editor.draw(level), scale)
    if level.graph is not None:
        return draw_graph(level.tiles.ravel(), mean_colours(level.palette), level.graph, scale)
    if (staggering := level.grid().staggering) is None:
        pixels = draw_volume(assembled(level.tiles, tile_voxels(level.palette)))
        return enlarged(Image.fromarray(pixels), scale)
    art = tile_art(level.palette)
    if _is_plain(level.palette):
        art, scale = np.tile(art, (1, *plain_cell(staggering, scale), 1)), 1
    return enlarged(Image.fromarray(draw_staggered(level.tiles, art, staggering)), scale)


def is_tabular(level: Level, scale: int) -> bool:
    """Whether its picture has the cells in rows and columns. One pixel cannot be shifted."""
    if editor_of(level.palette):
        return False
    if level.stagger is not None:
        return scale == 1 and _is_plain(level.palette)
    return level.tiles.ndim == 2 and level.graph is None


def draw_table(level: Level) -> Image.Image:
    """The cells in rows and columns. The layers of a 3D level lie one below another."""
    tiles = level.tiles.reshape(-1, level.tiles.shape[-1])
    art = tile_art(level.palette)
    lines = np.arange(art.shape[1])[:, None]
    pixels = art[tiles[:, None, :], lines].reshape(len(tiles) * len(lines), -1, 4)
    return Image.fromarray(pixels)


@lru_cache(maxsize=8)
def editor_of(palette: Palette) -> EditorOrigin | None:
    origin = palette[0].origin if len(palette) else None
    return origin if isinstance(origin, EditorOrigin) and origin.must_draw(palette) else None


def png_bytes(image: Image.Image, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", **options)
    return file.getvalue()


def enlarged(image: Image.Image, scale: int) -> Image.Image:
    if scale == 1:
        return image
    require_pixels(image.width * image.height * scale**2)
    return image.resize((image.width * scale, image.height * scale), Image.Resampling.NEAREST)


def fitted(image: Image.Image, side: int) -> Image.Image:
    """Within a square, in its own proportions. A small one grows by a whole factor."""
    image = enlarged(image, max(side // max(image.size), 1)).copy()
    image.thumbnail((side, side))
    return image


def preview(level: Level, scale: int = 1) -> Image.Image:
    """`draw`, for a report: art of several sizes gets the room of the largest."""
    try:
        return draw(level, scale)
    except InputError:
        return draw(replace(level, palette=palette_of(tile_art(level.palette)[:-1])), scale)


def palette_of(pictures: Iterable[Pixels]) -> Palette:
    return Palette(Tile(f"#{index}", art=picture) for index, picture in enumerate(pictures))


def _spare_colour(number: int, taken: set[bytes]) -> Pixels:
    hue, lightness = (0.58 + number * _GOLDEN_TURN) % 1, (0.36, 0.76, 0.56)[number % 3]
    colour = bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, 0.45))
    while colour in taken:
        colour = ((int.from_bytes(colour) + 0x010305) % 2**24).to_bytes(3)
    taken.add(colour)
    return colour_art(f"#{colour.hex()}")
