"""The eight ways to lay a square down, and the twelve for a hexagon.

Pose k < 4 is k quarter turns counter-clockwise; pose k + 4 is pose k mirrored left to right.
This is how Gumin's tilesets number the variants of a tile. Hexagons share the poses without
a quarter turn, and have further numbers for the rest.
"""

from collections.abc import Collection
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from girih.errors import InputError, unknown

POSES = range(8)
MIRRORS = {"x": 4, "y": 6}

# The sides of each shape, clockwise from the top.
Ring = tuple[str, ...]
COMPASS = ("north", "east", "south", "west")
POINTED = ("northeast", "east", "southeast", "southwest", "west", "northwest")
FLAT = ("north", "northeast", "southeast", "south", "southwest", "northwest")
FACES = ("up", "down")
_WINDS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")
_READ_CLOCKWISE = ("northwest", "north", "northeast", "east")

Symmetry = int | str | tuple[int, ...]
"""A number of poses in Gumin's order, a name for some, or the poses themselves."""

Array = TypeVar("Array", bound=NDArray[Any])


class _Pose(NamedTuple):
    degrees: int  # counter-clockwise
    mirrored: bool  # left to right, after the turn
    ring: Ring = _WINDS


_ALL = [_Pose(degrees, mirrored) for mirrored in (False, True) for degrees in (0, 90, 180, 270)]
_ALL += [
    _Pose(degrees, mirrored, ring)
    for ring in (POINTED, FLAT)
    for mirrored in (False, True)
    for degrees in (60, 120, 240, 300)
]


def ring_of(sides: Collection[str]) -> Ring | None:
    """The shape that has these sides, and perhaps up and down."""
    level = set(sides) - set(FACES)
    return next((ring for ring in (COMPASS, POINTED, FLAT) if set(ring) == level), None)


def ring_poses(ring: Ring) -> list[int]:
    """All poses of a shape: its turns, then their mirror images."""
    turns = range(0, 360, 360 // len(ring))
    return [_number(degrees, mirrored, ring) for mirrored in (False, True) for degrees in turns]


def symmetry_poses(symmetry: Symmetry, sides: Collection[str] = COMPASS) -> tuple[int, ...]:
    """The poses in which a sample is learnt, whose cells have these sides."""
    if isinstance(symmetry, tuple):
        return symmetry
    ring = ring_of(sides) or COMPASS
    poses = ring_poses(ring)
    turns, mirrors = poses[: len(ring)], poses[len(ring) :]
    order = tuple(pose for pair in zip(turns, mirrors, strict=True) for pose in pair)
    if isinstance(symmetry, str):
        named = {"none": order[:1], "mirror": order[:2], "rotate": order[::2], "all": order}
        if symmetry not in named:
            raise unknown("symmetry", symmetry, named)
        return named[symmetry]
    if not 1 <= symmetry <= len(order):
        raise InputError(f"symmetry must be from 1 to {len(order)}, not {symmetry}")
    return order[:symmetry]


def compose(second: int, first: int) -> int:
    """The pose that results from one after the other."""
    later, earlier = _ALL[second], _ALL[first]
    degrees = earlier.degrees + (-later.degrees if earlier.mirrored else later.degrees)
    return _number(degrees % 360, earlier.mirrored != later.mirrored, _ALL[max(first, second)].ring)


def inverse(pose: int) -> int:
    degrees, mirrored, ring = _ALL[pose]
    return pose if mirrored else _number(-degrees % 360, False, ring)


def posed_array(array: Array, pose: int, axes: tuple[int, int] = (-2, -1)) -> Array:
    """An array in a pose; `axes` are its y and x. A hexagon's art has them first."""
    degrees, mirrored, ring = _ALL[pose]
    if degrees % 90:
        array, degrees = _turned_hexagon(array, degrees % 180, ring), degrees - degrees % 180
    turned = np.rot90(array, degrees // 90, axes)
    posed: Array = np.flip(turned, axes[1]) if mirrored else turned
    return posed


def posed_side(side: str, pose: int) -> str:
    """Where a side of a tile ends up. Sides off the compass, such as "up", stay."""
    degrees, mirrored, ring = _ALL[pose]
    if side not in ring:
        return side
    side = ring[ring.index(side) - degrees * len(ring) // 360]
    return _WINDS[-_WINDS.index(side)] if mirrored else side


def posed_edge(edge: tuple[str, ...], side: str, pose: int) -> tuple[str, ...]:
    """An edge's labels, as they are read where the pose brings its side.

    Those of a top or bottom face run round it, clockwise from the north-west as seen from above.
    """
    degrees, mirrored, _ = _ALL[pose]
    if side in FACES and len(edge) % 4 == 0:
        quarter = len(edge) // 4
        places = (quarter - at if mirrored else at for at in range(len(edge)))
        return tuple(edge[(at + degrees // 90 * quarter) % len(edge)] for at in places)
    turned_over = (side in _READ_CLOCKWISE) != (posed_side(side, pose) in _READ_CLOCKWISE)
    return edge[::-1] if turned_over != mirrored else edge


def meet_reversed(side: str, other: str) -> bool:
    """Whether two sides that touch are read in opposite directions, as a graph's can be."""
    both = {side, other}
    return both <= set(_WINDS) and (side in _READ_CLOCKWISE) == (other in _READ_CLOCKWISE)


def _number(degrees: int, mirrored: bool, ring: Ring) -> int:
    return _ALL.index(_Pose(degrees, mirrored, ring if degrees % 90 else _WINDS))


def _turned_hexagon(art: Array, degrees: int, ring: Ring) -> Array:
    """Turn the hexagon that fills a picture. Each pixel takes the nearest one that is drawn."""
    height, width = art.shape[:2]
    across = np.sqrt(3) / 2
    scale_y, scale_x = (
        (1 / height, across / width) if ring == POINTED else (across / height, 1 / width)
    )
    y, x = np.indices((height, width)) - np.array([height - 1, width - 1])[:, None, None] / 2
    source = (x * scale_x + 1j * y * scale_y) * np.exp(1j * np.radians(degrees))
    turned = art.copy()
    missing = art[..., -1] > 0
    # Pixels on the edge round to outside it, so they look again further in.
    for inward in (1, 1 - 1.5 / max(height, 2), 1 - 3 / max(height, 3)):
        rows = np.rint(source.imag * inward / scale_y + (height - 1) / 2).clip(0, height - 1)
        columns = np.rint(source.real * inward / scale_x + (width - 1) / 2).clip(0, width - 1)
        taken = art[rows.astype(int), columns.astype(int)]
        chosen = missing | (inward == 1)
        turned[chosen] = taken[chosen]
        missing &= turned[..., -1] == 0
    return turned
