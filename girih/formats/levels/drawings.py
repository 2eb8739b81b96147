"""Partly drawn levels, to complete or to repair."""

from pathlib import Path
from typing import Any

import numpy as np

from girih.errors import InputError
from girih.formats.levels.registry import is_image, is_tiled_map, is_vox, read_level
from girih.formats.stacks import EMPTY
from girih.formats.tiled import reading as tiled_reading
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.util.files import naming


def read_drawing(source: Any, palette: Palette, free: str | int | None) -> Level:
    """A partly drawn level."""
    return _unambiguous(read_level(source, palette), source, palette, free)


def read_to_complete(
    source: Any, palette: Palette, free: str | int | None
) -> tuple[Level, Palette]:
    """A partly drawn level, and a palette whose levels are saved with the rest of its file."""
    if not is_tiled_map(source):
        return read_drawing(source, palette, free), palette
    with naming(source):
        level, palette = tiled_reading.read_drawing(source, palette)
        for name in level.tile_names:
            if name not in palette and name != str(free):
                y, x = np.argwhere(level.holds(name))[0]
                raise InputError(
                    f'the rules do not have the tile "{name}" at [{x}, {y}]; '
                    "erase it, or move it to a layer that is not generated"
                )
    return _unambiguous(level, source, palette, free), palette


def _unambiguous(level: Level, source: Any, palette: Palette, free: str | int | None) -> Level:
    """In a picture or a map, a blank cell must not be open to two readings."""
    if free is not None:
        return level
    blanks = [EMPTY] if is_tiled_map(source) else []
    if is_image(source) or is_vox(source):
        blanks += [tile.name for tile in palette if tile.is_clear]
    for name in blanks:
        if name in level.tile_names and level.holds(name).any():
            with naming(source if isinstance(source, Path) else None):
                raise InputError(
                    f'a clear cell may be free or the tile "{name}"; name the marker with `free`'
                )
    return level
