"""Overlapping blocks of one size that cover a grid, and the threads that work through them."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple, TypeVar

import numpy as np

from girih.models.problem import Problem
from girih.util.arrays import Bools, Ints

Outcome = TypeVar("Outcome")
Block = tuple[int, int]  # the row and column of its first slot; even, to keep the stagger


class _Line(NamedTuple):
    """The blocks along one axis, counted in slots."""

    length: int
    wraps: bool
    corners: list[int]
    side: int

    @classmethod
    def cut(cls, length: int, wraps: bool, pitch: int, overlap: int) -> "_Line":
        """Only neighbours overlap, and by at least so much."""
        if (count := round(length / pitch)) < 2:
            return cls(length, wraps, [0], length)
        side = -(-(length + (count - (not wraps)) * (overlap + 2)) // count)
        side += (length - side) % 2
        room, steps = (length, count) if wraps else (length - side, count - 1)
        return cls(length, wraps, [2 * (n * room // (2 * steps)) for n in range(count)], side)

    @property
    def is_ring(self) -> bool:
        """Whether one block goes all the way round."""
        return self.wraps and self.side == self.length

    def places(self, corner: int, more: int) -> slice | Ints:
        end = corner + self.side + more
        if self.wraps and end > self.length:
            return np.arange(corner, end) % self.length
        return slice(corner, end)

    def goes_on(self, corner: int) -> tuple[bool, bool]:
        """Whether the grid does so before a block, and after it."""
        if self.wraps:
            return not self.is_ring, not self.is_ring
        return corner > 0, corner + self.side < self.length

    def near(self, corner: int) -> set[int]:
        number, count = self.corners.index(corner), len(self.corners)
        numbers = range(number - 1, number + 2)
        return {self.corners[n % count] for n in numbers if self.wraps or 0 <= n < count}

    def fitted(self, corner: int) -> int:
        corner += 1
        if self.wraps and not self.is_ring:
            return corner % self.length // 2 * 2
        return min(max(corner, 0), self.length - self.side) // 2 * 2

    def nearest(self, places: Ints) -> Ints:
        """The corner of the block that has each place furthest from its ends."""
        borders = np.add(self.corners[:-1], self.corners[1:]) + self.side
        first = (self.corners[-1] + self.side - self.length) // 2 if self.wraps else 0
        places = np.where(places < first, self.length, places)
        return np.take(self.corners, np.searchsorted(borders, 2 * places))


class Layout:
    """Each block waits for those of its eight neighbours that come before it.

    The order is a slanting wavefront. So a block goes on from what lies above it and to its left,
    as in a search of the whole level, and no thread's speed changes what it finds there.
    """

    def __init__(self, problem: Problem, pitch: int, rim: int, margin: int) -> None:
        """`margin` is how many slots of earlier blocks lie inside the rim."""
        shape, self._rim, self._margin = slot_shape(problem), rim, margin
        pitch = max(pitch, pitch**2 // min(shape[:2]))  # a narrow level gets long blocks
        self._lines = rows, columns = [
            _Line.cut(length, wraps, pitch, 2 * rim + margin)
            for length, wraps in zip(shape, problem.grid.wrap[1::-1], strict=False)
        ]
        self._overhangs = [
            0 if line.is_ring else extent - 1
            for line, extent in zip(self._lines, problem.rules.window[-2:], strict=True)
        ]
        self.shape = rows.side, columns.side, shape[2]
        """Of a block's slots."""
        self.size = columns.side + self._overhangs[1], rows.side + self._overhangs[0]
        self.wrap = columns.is_ring, rows.is_ring
        """Those two are of a block's own grid."""
        self._cell_shape = *problem.grid.shape[:-2], *self.size[::-1]
        self._mask = problem.grid.mask
        self._turns = {
            (top, left): (2 * row + column, row)
            for (row, top), (column, left) in product(*(enumerate(n.corners) for n in self._lines))
            if (mask := self.mask((top, left))) is None or mask.any()
        }
        self.blocks = sorted(self._turns, key=self._turns.__getitem__)
        """In their order, without those that lie in a hole."""

    def slots(self, block: Block) -> tuple[Any, ...]:
        """The index of a block in a `[y, x, z]` array of slots."""
        return self._index(block, [0, 0])

    def cells(self, block: Block) -> tuple[Any, ...]:
        """The index of a block in a level."""
        return ..., *self._index(block, self._overhangs)

    def places(self, block: Block) -> list[Ints]:
        """The rows and the columns of its cells."""
        return [
            np.arange(corner, corner + side) % (line.length if line.wraps else corner + side)
            for line, corner, side in zip(self._lines, block, self.size[::-1], strict=True)
        ]

    def mask(self, block: Block) -> Bools | None:
        """Which of its cells exist; None if all do."""
        return None if self._mask is None or (own := self._mask[self.cells(block)]).all() else own

    def rim(self, block: Block) -> Bools:
        """Which of its slots lie along the sides beyond which the grid goes on."""
        return _frame(self.shape, 0, self._rim, *map(_Line.goes_on, self._lines, block))

    def border(self, block: Block) -> Bools:
        """Which of its cells lie under the rim."""
        width = self._rim + max(self._overhangs)
        return _frame(self._cell_shape, -2, width, *map(_Line.goes_on, self._lines, block))

    def settled(self, drawn: Bools) -> Bools:
        """Of a block's `[y, x, z]` slots, those that are drawn for a margin round them."""
        settled, margin = drawn.copy(), self._margin
        for view, source in ((settled, drawn), (settled.swapaxes(0, 1), drawn.swapaxes(0, 1))):
            view[:-margin] &= source[margin:]
            view[margin:] &= source[:-margin]
            view[:margin] &= source[:1]
            view[-margin:] &= source[-1:]
        return settled.ravel()

    def fitted(self, row: int, column: int) -> Block:
        """The block whose corner is nearest to a slot. It need not be one of `blocks`."""
        return self._lines[0].fitted(row), self._lines[1].fitted(column)

    def nearest(self, rows: Ints, columns: Ints) -> Ints:
        """`[cell, 2]`: the block that has each of some cells furthest inside it."""
        return np.stack(list(map(_Line.nearest, self._lines, (rows, columns))), axis=1)

    def earlier(self, block: Block) -> list[Block]:
        """The blocks that it waits for, in their order."""
        near = sorted(self._near(block), key=self._turns.__getitem__)
        return near[: near.index(block)]

    def scattered(self, blocks: Iterable[Block]) -> list[Block]:
        """In an order in which few wait for others: first those of every second row and column."""

        def turn(block: Block) -> tuple[int, int, Block]:
            row, column = (
                line.corners.index(at) for line, at in zip(self._lines, block, strict=True)
            )
            return row % 2, column % 2, block

        return sorted(filter(self._turns.__contains__, blocks), key=turn)

    def outcomes(
        self, blocks: Sequence[Block], work: Callable[[Block], Outcome], threads: int
    ) -> Generator[Outcome, None, None]:
        """Work on some blocks, each after its neighbours among those before it.

        It yields what comes of each, in order. Close it to stop them.
        """
        # This thread does the first, so that Ctrl-C can reach it if it has to compile.
        alone = len(blocks) if threads == 1 else 1
        yield from map(work, blocks[:alone])
        futures: dict[Block, Future[Outcome]] = {}

        def in_turn(block: Block, before: list[Future[Outcome]]) -> Outcome:
            for other in before:
                other.result()
            return work(block)

        pool = ThreadPoolExecutor(threads, "girih")
        try:
            for block in blocks[alone:]:
                before = [futures[other] for other in self._near(block) if other in futures]
                futures[block] = pool.submit(in_turn, block, before)
            yield from (future.result() for future in futures.values())
        finally:
            pool.shutdown(cancel_futures=True)

    def _near(self, block: Block) -> Iterable[Block]:
        """It and those that it overlaps."""
        rows, columns = map(_Line.near, self._lines, block)
        return (other for other in product(rows, columns) if other in self._turns)

    def _index(self, block: Block, more: list[int]) -> tuple[Any, Any]:
        rows, columns = map(_Line.places, self._lines, block, more)
        if isinstance(rows, slice) or isinstance(columns, slice):
            return rows, columns
        return rows[:, None], columns


@lru_cache(64)
def _frame(shape: tuple[int, ...], first: int, width: int, *sides: tuple[bool, bool]) -> Bools:
    """A flat array that is true at some ends of its axes, from the first so numbered on."""
    frame = np.zeros(shape, bool)
    for axis, (before, after) in enumerate(sides, first):
        lines = np.moveaxis(frame, axis, 0)
        lines[:width] |= before
        lines[-width:] |= after
    return frame.ravel()


def slot_shape(problem: Problem) -> tuple[int, int, int]:
    """The rows and columns of slots, and how many stand on each other: the order of `Slots`."""
    *depth, rows, columns = problem.grid.stands(problem.rules.window)
    return rows, columns, max(depth, default=1)
