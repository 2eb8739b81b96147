"""Levels as integer arrays: the numbers that name the tiles, or else their indices."""

import io
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from girih.errors import InputError
from girih.formats.saved import Saved
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.topology.regions import as_level
from girih.util import limits


def write(saved: Saved) -> bytes:
    file = io.BytesIO()
    np.save(file, saved.level.values)
    return file.getvalue()


def read(path: Path, palette: Palette | None) -> Level:
    return from_array(read_array(path), palette)


def read_array(path: Path) -> NDArray[Any]:
    try:
        mapped = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(f"cannot read the array: {error}") from None
    limits.CELLS.check(mapped.size, "the array")
    return np.array(mapped)


def from_array(array: NDArray[Any], palette: Palette | None) -> Level:
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(f"a level must be a 2D or 3D array with cells, not of shape {array.shape}")
    if array.dtype.kind == "f":
        if not (np.abs(array) < 2**53).all() or (array % 1).any():
            raise InputError("the array must hold whole numbers")
        array = array.astype(np.int64)
    if palette is None or array.dtype.kind not in "iub":
        return as_level(array)
    if palette.values is None:
        return Level.from_indices(array, palette)
    level = Level.from_values(array)
    return level if -1 in palette else Level(np.where(array == -1, -1, level.tiles), level.palette)
