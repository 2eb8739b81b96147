"""The first levels of a batch, side by side."""

from girih.api import Result
from girih.models.problem import Problem
from girih.render.pictures import cell_pixels, fitted, png_bytes, preview
from girih.render.sheets import laid_out

_MOST_LEVELS = 36
_MOST_DRAWN_PIXELS = 2**26
_SIDE = 256  # pixels, for each level


def levels_on_sheet(problem: Problem) -> int:
    pixels = problem.grid.cells * cell_pixels(problem.palette)
    return min(_MOST_DRAWN_PIXELS // pixels, _MOST_LEVELS)


def contact_sheet(results: list[Result]) -> bytes:
    pictures = [fitted(preview(result.level), _SIDE) for result in results]
    return png_bytes(laid_out(pictures, paper="#808080").convert("RGB"), compress_level=3)
