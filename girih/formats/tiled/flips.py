"""The top four bits of a gid, which say how its tile is laid down."""

import numpy as np
from PIL import Image

from girih.models.tiles.poses import Ring, compose, ring_poses
from girih.util.arrays import Ints, Pixels

SHIFT = 28
ID_BITS = (1 << SHIFT) - 1
HORIZONTAL, VERTICAL, DIAGONAL, THIRD = 8, 4, 2, 1  # on a hex map, DIAGONAL is a sixth of a turn
FLIPS_OF_POSE = (0, 6, 12, 10, 8, 14, 4, 2)  # on square cells


def canonical(gids: Ints, hexagonal: bool) -> Ints:
    """Gids with one code for each way to lay a tile down."""
    flips = gids >> SHIFT
    halves = np.where(flips & 3 == 3, flips ^ 15, flips)  # a sixth and a third are both mirrors
    flips = halves if hexagonal else flips & ~THIRD
    return np.where(gids & ID_BITS, flips << SHIFT | gids & ID_BITS, 0)


def flipped(pixels: Pixels, flips: int, hexagonal: bool = False) -> Pixels:
    if flips & DIAGONAL and not hexagonal:
        pixels = pixels.swapaxes(0, 1)
    pixels = pixels[:: -1 if flips & VERTICAL else 1, :: -1 if flips & HORIZONTAL else 1]
    if hexagonal and (sixths := _sixths(flips)):
        return np.asarray(Image.fromarray(pixels).rotate(-60 * sixths, expand=True))
    return pixels


def pose_of(flips: int, hexagonal: bool = False) -> int:
    """Turns counter-clockwise, by quarters or by sixths; then 4 or 6 more if it is mirrored."""
    if not hexagonal:
        return FLIPS_OF_POSE.index(flips)
    sixths = _sixths(flips) + 3 * bool(flips & VERTICAL)
    mirrored = bool(flips & HORIZONTAL) != bool(flips & VERTICAL)
    return 6 + sixths % 6 if mirrored else -sixths % 6


def label_pose(flips: int) -> int:
    """The pose that Tiled gives the Wang colours of a tile with these flags, on any grid."""
    return pose_of(flips & ~THIRD)


def posed(flips: int, pose: int, hexagon: Ring | None) -> int:
    """The flags that lay a tile down in a pose, after those that it has."""
    if hexagon is None:
        return FLIPS_OF_POSE[compose(pose, pose_of(flips))]
    poses = ring_poses(hexagon)
    wanted = poses.index(compose(pose, poses[pose_of(flips, True)]))
    return next(new for new in range(16) if new & 3 != 3 and pose_of(new, True) == wanted)


def _sixths(flips: int) -> int:
    return bool(flips & DIAGONAL) + 2 * bool(flips & THIRD)
