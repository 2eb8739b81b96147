"""The odds of each tile in each cell, as a picture or an array."""

import io
import math
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw

from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, colour_art
from girih.render.pictures import draw, enlarged, png_bytes
from girih.util.arrays import Floats

MOST_PANELS = 64  # the likeliest tiles are shown
_RAMP = ((16, 14, 48), (98, 32, 110), (200, 66, 74), (246, 150, 52), (252, 246, 190))
_SHADES = 101
_GAP, _LINE, _PANEL_SIDE = 8, 16, 192


def write_png(problem: Problem, odds: Floats) -> bytes:
    """A panel for each tile, dark at 0 and light at 1, above a scale."""
    shades = _shades()
    shares = odds.reshape(-1, odds.shape[-1]).sum(axis=0) / len(problem.grid.existing)
    shown = np.sort(np.argsort(-shares, kind="stable")[:MOST_PANELS])
    panels = []
    for tile in shown:
        steps = np.rint(odds[..., tile] * (_SHADES - 1)).astype(np.int32)
        panel = draw(Level.on(problem.grid, np.where(problem.grid.numbers < 0, -1, steps), shades))
        panels.append(enlarged(panel, math.ceil(_PANEL_SIDE / max(panel.size))))
    width, height = max(panels[0].width, _PANEL_SIDE) + _GAP, panels[0].height + _GAP + _LINE
    columns = min(len(panels), math.ceil(math.sqrt(3 * len(panels) * height / width)))
    foot = _GAP + math.ceil(len(panels) / columns) * height
    sheet = Image.new("RGB", (columns * width + _GAP, foot + _LINE + _GAP), "#e8e6e1")
    pen = ImageDraw.Draw(sheet)
    for number, (tile, panel) in enumerate(zip(shown, panels, strict=True)):
        left, top = _GAP + number % columns * width, _GAP + number // columns * height
        pen.text((left, top), f"{problem.tile_names[tile]}: {shares[tile]:.0%}", "#222222")
        sheet.paste(panel, (left, top + _LINE), panel)
    scale = draw(Level(np.tile(np.arange(_SHADES), (_LINE - 4, 1)), shades))
    sheet.paste(scale, (_GAP + 10, foot))
    pen.text((_GAP, foot), "0", "#222222")
    pen.text((_GAP + 14 + _SHADES, foot), "1", "#222222")
    return png_bytes(sheet)


def write_npy(_: Problem, odds: Floats) -> bytes:
    file = io.BytesIO()
    np.save(file, odds)
    return file.getvalue()


WRITERS: dict[str, Callable[[Problem, Floats], bytes]] = {".png": write_png, ".npy": write_npy}


def _shades() -> Palette:
    places = np.linspace(0, len(_RAMP) - 1, _SHADES)
    channels = [np.interp(places, range(len(_RAMP)), channel) for channel in np.transpose(_RAMP)]
    names = [f"#{colour.tobytes().hex()}" for colour in np.array(channels, np.uint8).T]
    return Palette(Tile(name, art=colour_art(name)) for name in names)
