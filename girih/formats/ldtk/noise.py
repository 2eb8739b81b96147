"""The random numbers of auto-layer rules. Each follows from a seed and a cell, as in LDtk."""

import numpy as np

from girih.util.arrays import Floats, Ints

_PERIOD = 50  # LDtk's noise repeats after so many steps of its lattice


def draws(seed: int, x: Ints, y: Ints, choices: int) -> Ints:
    """A number below `choices` for each cell."""
    mixed = (seed + x * 374761393 + y * 668265263).astype(np.int32)
    # The editor runs as JavaScript, which rounds the product to a double before it wraps.
    mixed = ((mixed ^ mixed >> 13) * 1274126177.0).astype(np.int64).astype(np.int32)
    return (mixed ^ mixed >> 16).astype(np.int64) % choices


def perlin(seed: int, x: Floats, y: Floats, octaves: int) -> Floats:
    """Gradient noise about 0. Each octave has twice the frequency and half the weight."""
    total = np.zeros(len(x))
    for octave in range(octaves):
        total += _octave(seed + octave, x * 2**octave, y * 2**octave) / 2**octave
    return total


def _octave(seed: int, x: Floats, y: Floats) -> Floats:
    from pynoise.vectortable import vector  # libnoise's gradients, of which LDtk takes x and y

    rows, columns = np.indices((_PERIOD + 1, _PERIOD + 1)) % _PERIOD
    codes = (seed * 1013 + columns * 1619 + rows * 31337).ravel()
    slopes_x, slopes_y = np.reshape(vector, (256, 4)).T[:2, (codes ^ codes >> 8) & 255]
    left, top = x.astype(np.int64), y.astype(np.int64)
    x, y = x - left, y - top
    corner = top % _PERIOD * (_PERIOD + 1) + left % _PERIOD
    fade_x, fade_y = (part * part * part * (10 + part * (6 * part - 15)) for part in (x, y))
    total = np.zeros(len(x))
    for down, weight_y in enumerate((1 - fade_y, fade_y)):
        for right, weight_x in enumerate((1 - fade_x, fade_x)):
            at = corner + down * (_PERIOD + 1) + right
            total += (slopes_x[at] * (x - right) + slopes_y[at] * (y - down)) * weight_x * weight_y
    return total
