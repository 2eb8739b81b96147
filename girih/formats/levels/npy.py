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
from girih.util.files import as_input


def write(saved: Saved) -> bytes:
    file = io.BytesIO()
    np.save(file, saved.level.values)
    return file.getvalue()


def read(path: Path, palette: Palette | None) -> Level:
    level = from_array(read_array(path), palette)
    names = set(level.tile_names)
    if palette is None and "-2" not in names and names != {"-1", "1"}:  # else it is signed data
        return level.without(np.isin(level.tile_names, "-1"))
    return level


def read_array(path: Path) -> NDArray[Any]:
    try:
        mapped = np.lib.format.open_memmap(as_input(path), mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(f"cannot read the array: {error}") from None
    limits.CELLS.check(mapped.size, "the array")
    return np.array(mapped)


def from_array(array: NDArray[Any], palette: Palette | None) -> Level:
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(f"a level must be a 2D or 3D array with cells, not of shape {array.shape}")
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), -1, array)
        if not (np.abs(array) < 2**53).all() or (array % 1).any():
            raise InputError("the array must hold whole numbers")
        array = array.astype(np.int64)
    if palette is None or palette.values is not None or array.dtype.kind not in "iub":
        return as_level(array)
    return Level.from_indices(array, palette)
