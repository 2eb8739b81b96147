"""The odds of each tile in each cell, as a picture or an array."""

import io
import math
from collections.abc import Callable

import numpy as np

from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.tiles.palette import Palette
from girih.render.pictures import draw, enlarged, palette_of, png_bytes
from girih.render.sheets import PAPER, column, laid_out, one_line, written
from girih.util.arrays import Floats

MOST_PANELS = 64  # the likeliest tiles are shown
_RAMP = ((16, 14, 48), (98, 32, 110), (200, 66, 74), (246, 150, 52), (252, 246, 190))
_SHADES = 101
_PANEL_SIDE, _WIDEST_PANEL, _SCALE_HEIGHT = 192, 2048, 12  # pixels


def write_png(problem: Problem, odds: Floats) -> bytes:
    """A panel for each tile, dark at 0 and light at 1, above a scale."""
    shades = _shades()
    shares = odds.reshape(-1, odds.shape[-1]).sum(axis=0) / len(problem.grid.existing)
    shown = np.sort(np.argsort(-shares, kind="stable")[:MOST_PANELS])
    panels = []
    for tile in shown:
        steps = np.rint(odds[..., tile] * (_SHADES - 1)).astype(np.int32)
        panel = draw(Level.on(problem.grid, np.where(problem.grid.numbers < 0, -1, steps), shades))
        panel = enlarged(panel, math.ceil(_PANEL_SIDE / max(panel.size)))
        panel.thumbnail((_WIDEST_PANEL, _WIDEST_PANEL))
        title = f"{one_line(problem.tile_names[tile])}: {shares[tile]:.0%}"
        panels.append(column(written([title]), panel))
    columns = math.ceil(math.sqrt(3 * len(panels) * panel.height / max(panel.width, _PANEL_SIDE)))
    ramp = draw(Level(np.tile(np.arange(_SHADES), (_SCALE_HEIGHT, 1)), shades))
    scale = laid_out([written(["0"]), ramp, written(["1"])], 3)
    return png_bytes(column(laid_out(panels, columns), scale, paper=PAPER).convert("RGB"))


def write_npy(_: Problem, odds: Floats) -> bytes:
    file = io.BytesIO()
    np.save(file, odds)
    return file.getvalue()


WRITERS: dict[str, Callable[[Problem, Floats], bytes]] = {".png": write_png, ".npy": write_npy}


def _shades() -> Palette:
    places = np.linspace(0, len(_RAMP) - 1, _SHADES)
    channels = [np.interp(places, range(len(_RAMP)), channel) for channel in np.transpose(_RAMP)]
    return palette_of(np.array([*channels, [255] * _SHADES], np.uint8).T.reshape(-1, 1, 1, 4))
