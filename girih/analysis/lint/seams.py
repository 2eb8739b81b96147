"""How far two pieces of art differ, in a way that forgives texture and slanting lines."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from girih.models.tiles.tile import Tile
from girih.models.tiles.voxels import VoxelTile
from girih.util.arrays import Floats

Colours = NDArray[np.float32]  # [..., RGBA], with alpha multiplied in

SLIGHT, GROSS = 0.05, 0.5  # shares of places that differ
_UNLIKE = 56  # colours differ if a channel does by so much, of 255
_FINEST = 16  # larger art is averaged down to so many places a side
_LEAST_FOR_SLACK = 8  # in smaller art, each pixel is meant
_FLAT_COLOURS = 4
_FACES = {"north": (1, 0), "south": (1, -1), "west": (2, 0), "east": (2, -1)}
_FACES |= {"down": (0, 0), "up": (0, -1)}


class Art:
    """A tile's places as `[view, z, y, x, RGBA]`: as drawn, blurred, then shifted each way."""

    def __init__(self, tile: Tile) -> None:
        assert tile.art is not None
        pixels = tile.voxels if isinstance(tile, VoxelTile) else tile.art[None]
        self.is_flat = len(np.unique(np.ascontiguousarray(pixels).view("u4"))) <= _FLAT_COLOURS
        """Whether it has too few colours for a texture."""
        colours = pixels.astype(np.float32)
        colours[..., :3] *= colours[..., 3:] / 255
        for axis, length in enumerate(colours.shape[:-1]):
            if length > _FINEST:
                stretches = np.split(colours.repeat(_FINEST, axis), _FINEST, axis)
                colours = np.stack([part.mean(axis) for part in stretches], axis)
        self.shape = colours.shape[:-1]
        steps = (0, -1, 1) if min(self.shape[1:]) >= _LEAST_FOR_SLACK else (0,)
        shifts = [[(np.arange(n) + step).clip(0, n - 1) for step in steps] for n in self.shape[1:]]
        shifted = [colours[:, rows[:, None], columns] for rows, columns in product(*shifts)]
        blurred = colours if self.is_flat else np.mean(shifted, axis=0)
        self._views = np.stack([colours, blurred, *shifted[1:]])

    @staticmethod
    def is_drawn(tile: Tile) -> bool:
        """Whether a tile has art that is more than one swatch of colour."""
        return isinstance(tile, VoxelTile) or (tile.art is not None and tile.art.size > 4)

    def whole(self) -> Colours:
        """`[view, place, RGBA]`."""
        return self._views.reshape(len(self._views), -1, 4)

    def edge(self, side: str) -> Colours:
        """The same, for the outermost places on a side."""
        axis, end = _FACES[side]
        return self._views.take(end, axis + 1).reshape(len(self._views), -1, 4)


def difference(first: Colours, second: Colours) -> Floats:
    """The share of places whose colour, sharp or blurred, the other has nowhere close by."""

    def strange(own: Colours, other: Colours) -> Floats:
        gaps = np.abs(own[..., :2, None, :, :] - other[..., None, :, :, :]) > _UNLIKE
        unlike = np.ascontiguousarray(gaps).view(np.uint32)[..., 0] != 0  # in any channel
        return np.asarray(unlike.all(axis=(-3, -2)).mean(axis=-1))

    return np.asarray(np.maximum(strange(first, second), strange(second, first)))
