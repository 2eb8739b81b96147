"""Levels built of their tiles' voxels."""

from collections import Counter

import numpy as np

from girih.models.tiles.palette import Palette
from girih.models.tiles.voxels import Volume, VoxelTile
from girih.util import limits
from girih.util.arrays import Ints, Pixels

EMPTY_NAME = "0"  # such a tile without art is air, as colour 0 is in MagicaVoxel


def assembled(tiles: Ints, art: Volume) -> Volume:
    """A level with each cell as its tile's voxels. A flat one is one layer."""
    tiles = tiles.reshape(-1, *tiles.shape[-2:])
    limits.VOXELS.check(tiles.size * art.numbers[0].size, "the level")
    blocks = art.numbers[tiles].transpose(0, 3, 1, 4, 2, 5)
    return Volume(blocks.reshape(np.multiply(tiles.shape, art.numbers.shape[1:])), art.colours)


def stacked(palette: Palette, colours: Pixels) -> Volume:
    """Numbers as `[tile, z, y, x]`, at the size of the largest. A flat tile is all its colour.

    `colours` has an extra, clear one, which draws -1.
    """
    colours = colours.copy()
    colours[[tile.art is None and tile.name == EMPTY_NAME for tile in palette] + [False]] = 0
    blocks = [
        tile.voxels if isinstance(tile, VoxelTile) else colour.reshape(1, 1, 1, 4)
        for tile, colour in zip([*palette, None], colours, strict=True)
    ]
    shape = np.max([block.shape[:3] for block in blocks], axis=0)
    stretched = [
        block[
            np.ix_(*(np.arange(to) * at // to for at, to in zip(block.shape, shape, strict=False)))
        ]
        for block in blocks
    ]
    codes = voxel_codes(np.stack(stretched)).astype("<u8")
    # Tiles that look the same get colour numbers of their own, so that a file tells them apart.
    twins: Counter[bytes] = Counter()
    for block in codes:
        twins[look := block.tobytes()] += 1
        block[block > 0] += (twins[look] - 1) << 32
    distinct, numbers = np.unique(codes, return_inverse=True)
    compact = numbers.reshape(codes.shape).astype(np.min_scalar_type(len(distinct)))
    return Volume(compact, distinct.view(np.uint8).reshape(-1, 8)[:, :4])


def voxel_codes(voxels: Pixels) -> Ints:
    """One number for each voxel: 0 if it is clear, or else its colour made opaque."""
    codes = np.ascontiguousarray(voxels).view("<u4")[..., 0] | 0xFF000000
    return np.where(voxels[..., 3] > 0, codes, 0).astype("<u4")
