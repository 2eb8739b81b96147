"""Levels with some cells marked, on any kind of grid, and tiles that show their names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import cycle

import numpy as np
from PIL import Image, ImageDraw

from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, colour_art, is_colour
from girih.models.tiles.voxels import VoxelTile
from girih.render.pictures import (
    draw,
    editor_of,
    fitted,
    own_art,
    palette_of,
    require_drawable,
    tile_art,
)
from girih.render.sheets import font
from girih.util.arrays import Ints, Pixels

_MARK = "#e11d2e"
_ROUTES = ("#ff2d55", "#ffd60a", "#0affef", "#bf5af2")
_CHECKS = ("#eeeeea", "#e2e2de", "#3c3c42")  # and a hole
# In pixels:
_FACE, _LARGEST_FACE = 48, 96  # a tile on which a name or a thin frame fits; and one to show
_SMALLEST_DOTTED, _SMALLEST_FRAMED = 6, 10  # smaller cells are painted over
_LARGEST_CELL, _WIDTH = 40, 1000  # in the picture of a conflict

Pen = Callable[[Image.Image], object]
"""Draws on one tile's art."""


def draw_routes(level: Level, routes: Sequence[Ints], scale: int = 1) -> Image.Image:
    """A dot in each cell of each route, which is a list of cell numbers. The first is on top."""
    require_drawable(level.palette, level.tiles.size, scale)
    coloured = list(zip(routes, cycle(_ROUTES)))[::-1]
    if level.graph is not None or (editor := editor_of(level.palette)) is None:
        for cells, colour in coloured:
            level = _marked(level, cells, partial(_dot, colour=colour))
        return draw(level, scale)
    picture, centres = draw(level, scale), editor.centres(level) * scale
    radius = scale * min(min(art.shape[:2]) for art in own_art(level.palette)) / 5
    for cells, colour in coloured:
        for centre in centres[cells].tolist():
            ImageDraw.Draw(picture).circle(centre, radius, colour, "black", scale)
    return picture


def draw_framed(level: Level, cells: Sequence[int]) -> Image.Image:
    """A few tiles, legibly. Some cells are framed; one of those without a tile is crossed out."""
    level = replace(level, palette=_legible(level.palette))
    if not cells:
        return draw(level)
    scale = -(-_FACE // min(tile_art(level.palette).shape[1:3]))
    art = tile_art(level.palette)[:-1].repeat(scale, axis=1).repeat(scale, axis=2)
    level = replace(level, palette=palette_of(art))
    pen = partial(_frame, ringed=level.stagger is not None)
    return draw(_side_by_side(_marked(level, np.array(cells), pen)))


def marked_grid(
    problem: Problem, cells: Sequence[Sequence[int]], tiles: Mapping[int, int]
) -> Image.Image:
    """An empty grid that marks some positions, and shows `tiles[cell number]` in them."""
    grid = problem.grid
    shades = np.where(grid.numbers >= 0, np.indices(grid.shape).sum(axis=0) % 2, 2)
    marks = np.array([grid.numbers[(*at[::-1],)] for at in cells], int)
    shades.flat[marks] = 3
    level = Level.on(grid, shades, Palette(map(Tile, [*_CHECKS, _MARK])))
    flat = _side_by_side(level)
    side = min(max(_WIDTH // max(flat.size), 4 if grid.stagger else 1), _LARGEST_CELL)
    if grid.kind not in ("square", "cube"):
        return draw(level, side if grid.graph is None else 1)
    if side < _SMALLEST_FRAMED:
        picture = draw(flat, side).convert("RGB")
        for centre in (np.argwhere(flat.tiles == 3)[:, ::-1] + 0.5) * side:
            ImageDraw.Draw(picture).circle(centre.tolist(), _SMALLEST_FRAMED + side, outline=_MARK)
        return picture
    faces = [np.tile(colour_art(colour), (side, side, 1)) for colour in _CHECKS]
    shown, which = np.unique([tiles.get(cell, -1) for cell in marks], return_inverse=True)
    faces += [faces[0] if tile < 0 else _face(problem.palette[tile], side) for tile in shown]
    shades.flat[marks] = 3 + which
    level = _marked(replace(level, palette=palette_of(faces)), marks, _frame)
    return draw(_side_by_side(level)).convert("RGB")


def lettered(name: str, colour: Pixels | None, shape: Sequence[int] = (_FACE, _FACE)) -> Pixels:
    """Art that is a name on a colour, or on white."""
    colour = np.full(4, 255, np.uint8) if colour is None else colour
    face = Image.fromarray(np.tile(colour, (*shape, 1)))
    text = " ".join(name.split())[:8]
    size = max(int(min(face.width / (0.66 * len(text) + 0.1), face.height / 2)), 6)
    ink = "black" if colour[:3] @ (0.3, 0.6, 0.1) > 128 else "white"
    ImageDraw.Draw(face).text((face.width / 2, face.height / 2), text, ink, font(size), anchor="mm")
    return np.asarray(face)


def _marked(level: Level, cells: Ints, pen: Pen) -> Level:
    """The level with a copy of each cell's tile, which a pen has drawn on."""
    kinds = 2 * level.tiles.astype(np.intp)
    kinds.flat[cells] = kinds.flat[cells] | 1
    used, tiles = np.unique(kinds, return_inverse=True)
    pictures = [Image.fromarray(art).copy() for art in tile_art(level.palette)[used // 2]]
    for picture, kind in zip(pictures, used, strict=True):
        if kind % 2:
            pen(picture)
    tiles = np.where(kinds == -2, -1, tiles.reshape(kinds.shape))
    return replace(level, tiles=tiles, palette=palette_of(map(np.asarray, pictures)))


def _dot(face: Image.Image, colour: str) -> None:
    if min(face.size) < _SMALLEST_DOTTED:
        face.paste(colour, (0, 0, *face.size))
    else:
        centre = (face.width - 1) / 2, (face.height - 1) / 2
        ImageDraw.Draw(face).circle(centre, min(face.size) / 5 + 0.5, colour, "black")


def _frame(face: Image.Image, ringed: bool = False) -> None:
    pen, right, bottom = ImageDraw.Draw(face), face.width - 1, face.height - 1
    width = max(min(face.size) // 14, 2)
    if face.getbbox() is None:
        pen.rectangle((0, 0, right, bottom), "white")
        pen.line((0, 0, right, bottom), _MARK, width)
        pen.line((0, bottom, right, 0), _MARK, width)
    if ringed:  # a hexagon or a diamond would cut a frame off
        pen.circle((right / 2, bottom / 2), min(right, bottom) * 0.4, outline=_MARK, width=width)
    else:
        pen.rectangle((0, 0, right, bottom), outline=_MARK, width=width)


def _side_by_side(level: Level) -> Level:
    """A block would hide its middle, so its layers go in a row."""
    if level.tiles.ndim < 3:
        return level
    parted = np.pad(level.tiles, [(0, 0), (0, 0), (0, 1)], constant_values=-1)
    return Level(np.hstack(list(parted))[:, :-1], level.palette)


def _face(tile: Tile, side: int) -> Pixels:
    if tile.art is None:
        return lettered(tile.name, None, (side, side))
    face = Image.new("RGBA", (side, side), _CHECKS[0])
    face.alpha_composite(fitted(Image.fromarray(tile.art), side))
    return np.asarray(face)


@lru_cache(maxsize=8)
def _legible(palette: Palette) -> Palette:
    """Tiles of one modest size, on which a name stands in for art that is lacking."""
    arts = tile_art(palette)[:-1]
    named = [tile.art is None and not is_colour(tile.name) for tile in palette]
    longest = max(arts.shape[1:3])
    if not any(named) and longest <= _LARGEST_FACE and editor_of(palette):
        return palette
    if len({tile.voxels.shape for tile in palette if isinstance(tile, VoxelTile)}) == 1:
        return palette
    side = min(max(longest, _FACE * any(named)), _LARGEST_FACE)
    faces = [np.asarray(fitted(Image.fromarray(art), side)) for art in arts]
    return palette_of(
        lettered(name, face[0, 0], face.shape[:2]) if lacking else face
        for name, face, lacking in zip(palette.names, faces, named, strict=True)
    )
