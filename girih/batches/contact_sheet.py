"""The first levels of a batch, side by side."""

import math

from PIL import Image

from girih.api import Result
from girih.models.problem import Problem
from girih.render.pictures import enlarged, png_bytes, tile_art

_MOST_LEVELS = 36
_MOST_DRAWN_PIXELS = 2**26
_SIDE = 256  # pixels, for each level
_GAP = 8


def levels_on_sheet(problem: Problem) -> int:
    pixels = problem.grid.cells * tile_art(problem.palette)[0, ..., 0].size
    return min(_MOST_DRAWN_PIXELS // pixels, _MOST_LEVELS)


def contact_sheet(results: list[Result]) -> bytes:
    pictures = [_fitted(result.image()) for result in results]
    columns = math.ceil(math.sqrt(len(pictures)))
    width, height = pictures[0].width + _GAP, pictures[0].height + _GAP
    size = columns * width + _GAP, math.ceil(len(pictures) / columns) * height + _GAP
    sheet = Image.new("RGBA", size, "#808080")
    for place, picture in enumerate(pictures):
        row, column = divmod(place, columns)
        sheet.alpha_composite(picture.convert("RGBA"), (_GAP + column * width, _GAP + row * height))
    return png_bytes(sheet, compress_level=3)


def _fitted(picture: Image.Image) -> Image.Image:
    picture = enlarged(picture, max(_SIDE // max(picture.size), 1))
    picture.thumbnail((_SIDE, _SIDE))
    return picture
