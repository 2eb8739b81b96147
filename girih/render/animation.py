"""A GIF of a level as it forms."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from girih.models.level import Level
from girih.models.problem import Problem
from girih.render.pictures import (
    cell_pixels,
    draw,
    enlarged,
    is_tabular,
    require_drawable,
    tile_art,
)
from girih.util.arrays import Floats

FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 60, 2000
_FRAMES = 64  # about
_BACKGROUND = 255  # a GIF has no partial transparency


class Animation:
    """Give `add` to `solve` as `on_frame`, then call `finish` with the level."""

    def __init__(self, problem: Problem, scale: int = 1) -> None:
        require_drawable(problem.palette, 16 * problem.grid.cells, scale)  # frames add up
        # A frame's odds come from every pattern that each slot has left, and are blended in floats.
        odds = 12 * len(problem.palette) + 48 * len(problem.rules.patterns)
        pixels = cell_pixels(problem.palette) * (48 + 2 * _FRAMES * scale**2)
        problem.require_memory("animating", odds + pixels)
        art = tile_art(problem.palette)[:-1].astype(np.float32)
        self._ink = (art[..., :3] - _BACKGROUND) * art[..., 3:] / 255
        self._width, self._scale = problem.grid.size[0], scale
        self._blank = Level.on(problem.grid, np.full(problem.grid.shape, -1), problem.palette)
        self._blends = is_tabular(self._blank, scale)
        self._frames: list[Image.Image] = []

    def add(self, odds: Floats) -> None:
        """A frame with each cell in the average of its tiles' art, by `[cell, tile]` odds.

        Where cells are not squares, it shows just those that are decided.
        """
        if not self._blends:
            tiles = np.where((odds > 0).sum(axis=1) == 1, odds.argmax(axis=1), -1)
            self._add_level(replace(self._blank, tiles=tiles.reshape(self._blank.tiles.shape)))
            return
        height, width = self._ink.shape[1:3]
        cells = np.tensordot(odds.astype(np.float32), self._ink, 1) + _BACKGROUND
        lines = cells.reshape(-1, self._width, height, width, 3).swapaxes(1, 2)
        pixels = lines.reshape(-1, self._width * width, 3).round().clip(0, 255).astype(np.uint8)
        frame = Image.fromarray(pixels).quantize(method=Image.Quantize.FASTOCTREE)
        self._frames.append(enlarged(frame, self._scale))

    def finish(self, level: Level) -> bytes:
        self._add_level(level)
        first, *rest = self._frames
        durations = [FRAME_MILLISECONDS] * len(rest) + [LAST_FRAME_MILLISECONDS]
        file = io.BytesIO()
        duration = durations if rest else durations[0]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
        return file.getvalue()

    def _add_level(self, level: Level) -> None:
        picture = draw(level, self._scale)
        frame = Image.new("RGB", picture.size, (_BACKGROUND,) * 3)
        frame.paste(picture, mask=picture)
        self._frames.append(frame.quantize())
