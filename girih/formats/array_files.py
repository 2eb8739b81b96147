"""Array files that are written a part at a time."""

import io
from typing import Any

import numpy as np

from girih.models.tiles.palette import Palette

MANIFEST = ".manifest.json"  # the ending of the file beside a batch's array


def level_dtype(palette: Palette) -> np.dtype[Any]:
    """The smallest type that holds `Level.values`, with -1 for a hole."""
    values = np.arange(len(palette)) if palette.values is None else palette.values
    return np.min_scalar_type(min(int(values.min()), -int(values.max()) - 1)).newbyteorder("<")


def array_header(shape: tuple[int, ...], dtype: np.dtype[Any]) -> bytes:
    """numpy pads it, so that its length does not change as the first axis grows."""
    file = io.BytesIO()
    header = {"descr": dtype.str, "fortran_order": False, "shape": tuple(map(int, shape))}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()
