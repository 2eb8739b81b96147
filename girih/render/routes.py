"""A level's picture with routes marked on it, on any kind of grid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL.Image import Image

from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, colour_art
from girih.render.pictures import draw, tile_art
from girih.util.arrays import Ints, Pixels

_COLOURS = ("#ff2d55", "#ffd60a", "#0affef", "#bf5af2")
_SMALLEST_DOTTED = 6  # pixels; a smaller tile is painted over


def draw_routes(level: Level, routes: Sequence[Ints], scale: int = 1) -> Image:
    """A dot in each cell of each route, which is a list of cell numbers. The first is on top."""
    art = tile_art(level.palette)[:-1]
    tiles, pictures = level.tiles.copy(), list(art)
    for number, cells in reversed(list(enumerate(routes))):
        under, which = np.unique(level.tiles.flat[cells], return_inverse=True)
        tiles.flat[cells] = len(pictures) + which
        pictures += list(_dotted(art[under], _COLOURS[number % len(_COLOURS)]))
    palette = Palette(Tile(str(index), art=picture) for index, picture in enumerate(pictures))
    return draw(replace(level, tiles=tiles, palette=palette), scale)


def _dotted(art: Pixels, colour: str) -> Pixels:
    height, width = art.shape[1:3]
    rows, columns = np.indices((height, width)) + 0.5
    distance, side = np.hypot(rows - height / 2, columns - width / 2), min(height, width)
    radius = side / 5 if side >= _SMALLEST_DOTTED else np.inf
    dotted = art.copy()
    dotted[:, distance <= radius + 1] = colour_art("#000000")
    dotted[:, distance <= radius] = colour_art(colour)
    return dotted
