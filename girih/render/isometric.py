"""An isometric picture of voxels, seen from above the corner of highest x and lowest y."""

import numpy as np

from girih.models.tiles.voxels import Volume
from girih.util.arrays import Floats, Pixels

_WIDTH = 900  # pixels, unless voxels would then be under or over these half widths:
_SMALLEST, _LARGEST = 2, 16
_TOP, _LEFT, _RIGHT, _SEAM = 1.0, 0.78, 0.58, 0.88  # light on the faces, and on their outlines
_LOWEST_LIGHT = 0.72  # on the bottom layer, so that floors at different heights stand apart


def draw_volume(volume: Volume) -> Pixels:
    height, length, width = volume.numbers.shape
    unit = min(max(_WIDTH // (width + length) // 2 * 2, _SMALLEST), _LARGEST)
    solid = volume.numbers > 0
    covered = np.zeros_like(solid)
    covered[:-1, 1:, :-1] = solid[1:, 1:, :-1] & solid[:-1, :-1, :-1] & solid[:-1, 1:, 1:]
    z, y, x = np.nonzero(solid & ~covered)
    shape = (width + length + 2 * height) * unit // 2, (width + length) * unit
    corners = (x - y + length - 1 + 2 * (height - 1 - z)) * (unit // 2) * shape[1] + (x + y) * unit

    # Of the voxels on one line of sight, just the nearest shows.
    nearest_first = np.argsort(y - x - z, kind="stable")
    shown = nearest_first[np.sort(np.unique(corners[nearest_first], return_index=True)[1])][::-1]
    corners, z = corners[shown], z[shown]
    colours = volume.colours[volume.numbers[z, y[shown], x[shown]], :3]
    lit = colours * np.interp(z, [0, height], [_LOWEST_LIGHT, 1])[:, None]

    picture = np.zeros((shape[0] * shape[1], 4), np.uint8)
    nearness = np.full(len(picture), -1, np.int32)
    ranks = np.arange(len(shown))
    for (row, column), light in np.ndenumerate(_cube(unit)):
        if light:
            pixels = corners + row * shape[1] + column
            front = nearness[pixels] < ranks
            nearness[pixels[front]] = ranks[front]
            picture[pixels[front], :3] = lit[front] * light
    picture[nearness >= 0, 3] = 255
    return picture.reshape(*shape, 4)


def _cube(unit: int) -> Floats:
    """The light on each pixel of one voxel; 0 beside it."""
    rows, columns = np.indices((2 * unit, 2 * unit)) + 0.5
    slope = np.abs(columns - unit) / 2
    light = np.where(rows < unit - slope, _TOP, np.where(columns < unit, _LEFT, _RIGHT))
    inset = np.minimum(rows - slope, 2 * unit - slope - rows)
    if unit >= 6:
        light[(inset < 1) | (columns < 1)] *= _SEAM
    return np.where(inset > 0, light, 0.0)
