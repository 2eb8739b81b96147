"""Where the cells are, and which are neighbours.

Cells are numbered in the order of their array. All x and y arithmetic lives here.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from girih.errors import InputError
from girih.models.arrays import Bools, Ints

MOST_CELLS = 2**26


class Axis(NamedTuple):
    """A direction in which cells are neighbours.

    Axis a gives each cell two ports: 2a leads forward and 2a + 1 backward.
    """

    name: str
    forward: str  # the side of a cell that faces the next one
    backward: str
    relation: str  # "a cell is ... the next one", in the user's words
    step: tuple[int, ...]  # [dz, dy, dx]

    def overlap(self, shape: Sequence[int]) -> tuple[Ints, Ints]:
        """The cells that a window shares with the next one, as offsets in each of them."""
        places = np.indices(shape).reshape(len(shape), -1)
        in_next = places - np.array(self.step[-len(shape) :])[:, None]
        shared = ((in_next >= 0) & (in_next < np.array(shape)[:, None])).all(axis=0)
        return np.flatnonzero(shared), np.ravel_multi_index(tuple(in_next[:, shared]), shape)


AXES = (
    Axis("x", "east", "west", "left-of", (0, 0, 1)),
    Axis("y", "south", "north", "above", (0, 1, 0)),
    Axis("z", "down", "up", "on-top-of", (-1, 0, 0)),
)


class Windows(NamedTuple):
    """The places where a window can stand. Window w covers `frame[anchors[w] + offsets]`."""

    frame: Ints  # cell numbers, padded so that no window leaves it; -1 where there is no cell
    anchors: Ints
    offsets: Ints
    neighbours: Ints  # [window, port]; -1 where there is none


@dataclass(frozen=True, eq=False)
class Grid:
    """A square or cube grid, which may wrap round and may have holes."""

    size: tuple[int, ...]  # width, height and, in 3D, depth
    wrap: tuple[bool, ...]  # for each of those
    mask: Bools | None = None  # False in a hole

    def __post_init__(self) -> None:
        if len(self.size) not in (2, 3) or min(self.size) < 1:
            raise InputError(f"size must be two or three numbers above 0, not {list(self.size)}")
        if self.cells > MOST_CELLS:
            raise InputError(
                f"size {size_text(self.size)} is over the limit of {MOST_CELLS:,} cells"
            )
        if len(self.wrap) != len(self.size):
            raise InputError(f"wrap must be true, false, or {len(self.size)} of them")
        if self.mask is not None:
            self.require_shape(self.mask.shape, "the grid's mask")
            if not self.mask.any():
                raise InputError("the grid's mask leaves no cell")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size[::-1]

    @property
    def cells(self) -> int:
        """How many cell numbers there are, holes included."""
        return math.prod(self.size)

    @property
    def axes(self) -> tuple[Axis, ...]:
        return AXES[: len(self.size)]

    @property
    def sides(self) -> tuple[str, ...]:
        """The side behind each port."""
        return tuple(side for axis in self.axes for side in (axis.forward, axis.backward))

    @cached_property
    def numbers(self) -> Ints:
        """Each cell's number, in the grid's shape; -1 in a hole."""
        numbers = np.arange(self.cells, dtype=np.int32).reshape(self.shape)
        return numbers if self.mask is None else np.where(self.mask, numbers, -1)

    @cached_property
    def existing(self) -> Ints:
        """The numbers of the cells that are not holes."""
        return self.numbers[self.numbers >= 0]

    @cached_property
    def neighbours(self) -> Ints:
        """`[cell, port]`: the neighbour there, or -1."""
        steps = [sign * np.array(axis.step) for axis in self.axes for sign in (1, -1)]
        return np.stack([self.shifted(step[::-1][: len(self.size)]) for step in steps], axis=1)

    def shifted(self, offset: Iterable[int]) -> Ints:
        """For each cell, the one at `[dx, dy]` from it; -1 if either does not exist."""
        moved = self._block([int(step) for step in offset][::-1], self.shape)
        return np.where(self.numbers >= 0, moved, -1).ravel()

    def windows(self, shape: Sequence[int]) -> Windows:
        """Where windows of an array shape stand: wholly inside, or round a wrapping edge.

        On an axis shorter than the window, one window hangs over the edge.
        """
        places = [
            length if wraps else max(length - extent + 1, 1)
            for length, wraps, extent in zip(self.shape, self.wrap[::-1], shape, strict=True)
        ]
        padded = [count + extent - 1 for count, extent in zip(places, shape, strict=True)]
        frame = self._block([0] * len(padded), padded)
        positions = np.arange(frame.size, dtype=np.int32).reshape(frame.shape)
        return Windows(
            frame.ravel(),
            positions[tuple(map(slice, places))].ravel(),
            positions[tuple(map(slice, shape))].ravel(),
            Grid(tuple(places[::-1]), self.wrap).neighbours,
        )

    def _block(self, corner: Sequence[int], shape: Sequence[int]) -> Ints:
        """The cell numbers of a block, in array order, that may reach beyond the grid."""
        block = np.pad(self.numbers, (0, 1), constant_values=-1)
        for dimension, (length, wraps) in enumerate(zip(self.shape, self.wrap[::-1], strict=True)):
            line = corner[dimension] + np.arange(shape[dimension])
            line = line % length if wraps else np.where((line >= 0) & (line < length), line, -1)
            block = block.take(line, axis=dimension)
        return block

    def locate(self, position: Sequence[int]) -> tuple[int, ...]:
        """A user's position as an array index; negative numbers count from the far edge."""
        if len(position) != len(self.size):
            raise InputError(f"position {list(position)} must have {len(self.size)} numbers")
        pairs = list(zip(position, self.size, strict=True))
        if not all(-length <= place < length for place, length in pairs):
            raise InputError(f"{list(position)} is outside the {size_text(self.size)} grid")
        return tuple(place % length for place, length in reversed(pairs))

    def positions(self, cells: Ints | Sequence[int]) -> list[list[int]]:
        """Cell numbers as users' `[x, y]` positions."""
        indices = np.unravel_index(np.asarray(cells, np.intp), self.shape)
        positions: list[list[int]] = np.stack(indices[::-1], axis=1).tolist()
        return positions

    def require_shape(self, shape: Sequence[int], what: str) -> None:
        if tuple(shape) != self.shape:
            found, wanted = size_text(shape[::-1]), size_text(self.size)
            raise InputError(f"{what} is {found}, but the grid is {wanted}")


def size_text(size: Iterable[int]) -> str:
    return "x".join(map(str, size))


def places_text(positions: Sequence[Sequence[int]], most: int = 4) -> str:
    """The first few of some positions, for a message."""
    shown = [str(list(position)) for position in positions[:most]]
    if len(positions) > most:
        shown[-1] = f"{len(positions) - most + 1} more cells"
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
