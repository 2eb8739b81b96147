"""The eight ways to lay a square down.

Pose k < 4 is k quarter turns counter-clockwise; pose k + 4 is pose k mirrored left to right.
This is how Gumin's tilesets number the variants of a tile.
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from girih.errors import InputError, unknown

POSES = range(8)
MIRRORS = {"x": 4, "y": 6}
COMPASS = ("north", "east", "south", "west")

_SAMPLE_ORDER = (0, 4, 1, 5, 2, 6, 3, 7)
_NAMED = {"none": (0,), "mirror": (0, 4), "rotate": (0, 1, 2, 3), "all": _SAMPLE_ORDER}

Array = TypeVar("Array", bound=NDArray[Any])


def symmetry_poses(symmetry: int | str) -> tuple[int, ...]:
    """The poses in which a sample is learnt, for a number in Gumin's order or a name."""
    if isinstance(symmetry, str):
        if symmetry not in _NAMED:
            raise unknown("symmetry", symmetry, _NAMED)
        return _NAMED[symmetry]
    if not 1 <= symmetry <= len(POSES):
        raise InputError(f"symmetry must be from 1 to 8, not {symmetry}")
    return _SAMPLE_ORDER[:symmetry]


def compose(second: int, first: int) -> int:
    """The pose that results from one after the other."""
    turns = first - second if first >= 4 else first + second
    return turns % 4 + ((first ^ second) & 4)


def posed_array(array: Array, pose: int, axes: tuple[int, int] = (-2, -1)) -> Array:
    """An array in a pose; `axes` are its y and x."""
    turned = np.rot90(array, pose % 4, axes)
    posed: Array = np.flip(turned, axes[1]) if pose >= 4 else turned
    return posed


def posed_side(side: str, pose: int) -> str:
    """Where a side of a tile ends up. Sides off the compass, such as "up", stay."""
    if side not in COMPASS:
        return side
    turned = COMPASS.index(side) - pose
    return COMPASS[(-turned if pose >= 4 else turned) % 4]


def reverses_edge(side: str, pose: int) -> bool:
    """Whether the pose reverses an edge that is read left to right or top to bottom."""
    clockwise = ("north", "east")
    return (side in clockwise) ^ (posed_side(side, pose) in clockwise) ^ (pose >= 4)
