"""A picture of a grid on which some cells are marked."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile
from girih.models.topology.grid import Grid
from girih.render.pictures import draw

_LARGEST_CELL = 40  # pixels
_WIDTH = 1000  # pixels, for a grid that cannot have the largest cells
_SMALLEST_BOX = 10  # pixels; smaller cells are filled and ringed instead of framed
_CHECKS = np.array([[238, 238, 234], [226, 226, 222], [60, 60, 66]], np.uint8)  # and a hole
_MARK = "#e11d2e"


def marked_grid(
    problem: Problem, cells: Sequence[Sequence[int]], tiles: Mapping[int, int]
) -> Image.Image:
    """Marks positions, and shows `tiles[cell number]` in them. 3D layers stand side by side."""
    grid = problem.grid
    if grid.kind not in ("square", "cube"):
        return _marked_shapes(grid, cells)
    shades = np.where(grid.numbers >= 0, np.indices(grid.shape).sum(axis=0) % 2, 2)
    if shades.ndim == 3:
        shades = np.hstack(list(np.pad(shades, [(0, 0), (0, 0), (0, 1)], constant_values=2)))
    side = min(max(_WIDTH // max(shades.shape), 1), _LARGEST_CELL)
    image = Image.fromarray(_CHECKS[shades].repeat(side, axis=0).repeat(side, axis=1))
    pen = ImageDraw.Draw(image)
    for x, y, *z in cells:
        left, top = (x + sum(z) * (grid.size[0] + 1)) * side, y * side
        box = left, top, left + side - 1, top + side - 1
        if side < _SMALLEST_BOX:
            pen.rectangle(box, fill=_MARK)
            pen.circle((left + side // 2, top + side // 2), _SMALLEST_BOX + side, outline=_MARK)
            continue
        if (tile := tiles.get(int(grid.numbers[(*z, y, x)]))) is not None:
            face = _face(problem.palette[tile], side)
            image.paste(face, (left, top), face)
        pen.rectangle(box, outline=_MARK, width=max(side // 10, 2))
    return image


def _marked_shapes(grid: Grid, cells: Sequence[Sequence[int]]) -> Image.Image:
    shades = np.where(grid.numbers >= 0, np.indices(grid.shape).sum(axis=0) % 2, -1)
    for x, y in cells:
        shades[y, x] = 2
    palette = Palette(map(Tile, [*(f"#{bytes(check).hex()}" for check in _CHECKS[:2]), _MARK]))
    side = min(max(_WIDTH // max(grid.shape), 4), _LARGEST_CELL)
    return draw(Level.on(grid, shades, palette), side if grid.graph is None else 1)


def _face(tile: Tile, side: int) -> Image.Image:
    if tile.art is not None:
        return Image.fromarray(tile.art).resize((side, side), Image.Resampling.NEAREST)
    face = Image.new("RGBA", (side, side), "white")
    font = ImageFont.load_default(max(side / max(len(tile.name) * 0.7, 1.8), 6))
    ImageDraw.Draw(face).text((side / 2, side / 2), tile.name, "black", font, anchor="mm")
    return face
