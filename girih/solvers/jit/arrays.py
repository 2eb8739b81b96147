"""Arrays laid out as kernels read them best."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from girih.util.arrays import Ints

Indices = NDArray[np.uint32]

_CACHE_LINE = 64  # bytes


def starts_of(lengths: Ints) -> Ints:
    """Where each of some runs starts if they are laid end to end, and where the last one ends."""
    return np.insert(np.cumsum(lengths, axis=0), 0, 0, axis=0)


def as_indices(values: Ints) -> Indices:
    """Unsigned, so that numba does not test each index for counting from the end."""
    return np.ascontiguousarray(values, np.uint32)


def aligned_full(shape: Sequence[int], value: float, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """`np.full`, starting a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.full(size + _CACHE_LINE, value, dtype)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + size].reshape(shape)
