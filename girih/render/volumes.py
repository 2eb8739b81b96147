"""Levels built of their tiles' voxels."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from girih.errors import InputError
from girih.models.tiles.palette import Palette
from girih.models.tiles.voxels import Volume, VoxelTile
from girih.models.topology.grid import size_text
from girih.util import limits
from girih.util.arrays import Ints, Pixels

EMPTY_NAME = "0"  # such a tile without art is air, as colour 0 is in MagicaVoxel
_BYTES_PER_VOXEL = 16  # on the way to a file or a picture


def assembled(tiles: Ints, art: Volume) -> Volume:
    """A level with each cell as its tile's voxels. A flat one is one layer."""
    tiles = tiles.reshape(-1, *tiles.shape[-2:])
    limits.VOXELS.check(voxels := tiles.size * art.numbers[0].size, "the level")
    limits.require_memory(voxels * _BYTES_PER_VOXEL, f"a model of {voxels:,} voxels")
    blocks = art.numbers[tiles].transpose(0, 3, 1, 4, 2, 5)
    return Volume(blocks.reshape(np.multiply(tiles.shape, art.numbers.shape[1:])), art.colours)


def stacked(palette: Palette, colours: Pixels) -> Volume:
    """Numbers as `[tile, z, y, x]`. A flat tile is all its colour.

    `colours` has an extra, clear one, which draws -1.
    """
    colours = colours.copy()
    colours[[tile.art is None and tile.drawn_as == EMPTY_NAME for tile in palette] + [False]] = 0
    blocks = [
        tile.voxels if isinstance(tile, VoxelTile) else colour.reshape(1, 1, 1, 4)
        for tile, colour in zip([*palette, None], colours, strict=True)
    ]
    require_alike(palette, blocks, "voxels")
    shape = max(block.shape for block in blocks)
    limits.VOXELS.check(len(palette) * math.prod(shape[:3]), "the art")
    codes = voxel_codes(np.stack(np.broadcast_arrays(*blocks))).astype("<u8")
    # Tiles that look the same get colour numbers of their own, so that a file tells them apart.
    twins: Counter[bytes] = Counter()
    for block in codes:
        twins[look := block.tobytes()] += 1
        block[block > 0] += (twins[look] - 1) << 32
    distinct, numbers = np.unique(codes, return_inverse=True)
    compact = numbers.reshape(codes.shape).astype(np.min_scalar_type(len(distinct)))
    return Volume(compact, distinct.view(np.uint8).reshape(-1, 8)[:, :4])


def require_alike(palette: Palette, arts: Sequence[Pixels], unit: str) -> None:
    """Refuse art of several sizes. A plain colour, which is one pixel or voxel, fits any."""
    named = zip(palette.names, arts, strict=False)
    sizes = {name: art.shape[-2::-1] for name, art in named if art.size > 4}
    for usual, _ in Counter(sizes.values()).most_common(1):
        for name in (name for name, size in sizes.items() if size != usual):
            other = next(name for name, size in sizes.items() if size == usual)
            raise InputError(
                f'the art of "{name}" is {size_text(sizes[name])} {unit}, but that of "{other}" '
                f"is {size_text(usual)}; give all tiles art of one size"
            )


def voxel_codes(voxels: Pixels) -> Ints:
    """One number for each voxel: 0 if it is clear, or else its colour made opaque."""
    codes = np.ascontiguousarray(voxels).view("<u4")[..., 0] | 0xFF000000
    return np.where(voxels[..., 3] > 0, codes, 0).astype("<u4")
