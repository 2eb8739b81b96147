"""Cells and the edges between them, for grids of any shape."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from girih.errors import InputError
from girih.util.arrays import Floats, Ints

ANY_SIDE = "side"  # at both ends of an edge that names none
_FORWARD = ("east", "south", "down")  # as on square and cube grids

Edge = Sequence[int | str]
"""Two cells and, if it matters, the side of each that faces the other."""


class Graph:
    """The edges are dealt into pairs of ports, so that solvers see a grid like any other."""

    positions: Floats  # [cell, x and y], for pictures
    outlines: list[Floats] | None  # each cell's corners, for pictures
    side_pairs: tuple[tuple[str, str], ...]  # the sides behind ports 2a and 2a + 1; pairs repeat
    neighbours: Ints  # [cell, port]; -1 where there is none

    def __init__(
        self,
        positions: Sequence[Sequence[float]] | Floats,
        edges: Iterable[Edge],
        outlines: Sequence[Sequence[Sequence[float]]] | None = None,
    ) -> None:
        if not len(positions):
            raise InputError("the graph has no cells")
        if any(len(position) != 2 for position in positions) or not np.isfinite(positions).all():
            raise InputError("each cell's position must be [x, y]")
        if outlines is not None and len(outlines) != len(positions):
            raise InputError(f"there are {len(positions)} cells, but {len(outlines)} outlines")
        self.positions = np.array(positions, float)
        self.outlines = None if outlines is None else [np.array(ring, float) for ring in outlines]
        for corners in self.outlines or ():
            if len(corners) < 3 or not np.isfinite(corners).all():
                raise InputError("an outline must be three or more corners, each [x, y]")
        by_sides: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
        for first, second, near, far in sorted({self._turned(edge) for edge in edges}):
            by_sides[near, far].append((first, second))
        ports = [
            (sides, pair)
            for sides, cells in sorted(by_sides.items()) or [((ANY_SIDE, ANY_SIDE), [])]
            for pair in _dealt(cells, len(self), either_way=sides[0] == sides[1])
        ]
        self.side_pairs = tuple(sides for sides, _ in ports)
        self.neighbours = np.array([port for _, pair in ports for port in pair], np.int32).T.copy()

    def __len__(self) -> int:
        return len(self.positions)

    def _turned(self, edge: Edge) -> tuple[int, int, str, str]:
        """The one spelling of an edge, from whichever end it was written."""
        if [isinstance(part, str) for part in edge] not in ([False] * 2, [False] * 2 + [True] * 2):
            raise InputError(f"the edge {list(edge)} must be two cells, or those and their sides")
        first, second = int(edge[0]), int(edge[1])
        near, far = map(str, edge[2:]) if len(edge) == 4 else (ANY_SIDE, ANY_SIDE)
        if first == second or not (0 <= first < len(self) and 0 <= second < len(self)):
            raise InputError(
                f"the edge {list(edge)} must join two of the cells 0 to {len(self) - 1}"
            )
        if (near not in _FORWARD, near, first) < (far not in _FORWARD, far, second):
            return first, second, near, far
        return second, first, far, near


def _dealt(
    edges: Iterable[tuple[int, int]], cells: int, either_way: bool
) -> list[tuple[list[int], list[int]]]:
    """Forward and backward ports: each edge takes the first pair that is free at both ends."""
    pairs = [([-1] * cells, [-1] * cells)]
    for edge in edges:
        for number in count():
            if number == len(pairs):
                pairs.append(([-1] * cells, [-1] * cells))
            forward, backward = pairs[number]
            ways = (edge, edge[::-1])[: 1 + either_way]
            if free := [
                (tail, head) for tail, head in ways if forward[tail] == backward[head] == -1
            ]:
                tail, head = free[0]
                forward[tail], backward[head] = head, tail
                break
    return pairs
