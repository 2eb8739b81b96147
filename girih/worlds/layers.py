"""Merrell's modifying in blocks, on the whole plane at once.

The bottom layer repeats a level that wraps round. Each layer above cuts the one below into
blocks and redraws their insides. The walls between them stay, so a block needs only the four
blocks under it, and every layer keeps every rule. Each layer has its walls somewhere else.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from girih.util.arrays import Ints
from girih.util.seeds import seed_of

LAYERS = 3  # with two, the cells where their walls cross would never be redrawn
_CACHED_CELLS = 2**22

Redraw = Callable[[Ints, int], object]
"""Changes the inside of a block in place, given a seed."""


class Cut(NamedTuple):
    """Blocks start every `period` cells, and overlap by the thickness of a wall."""

    period: int
    wall: int

    @property
    def side(self) -> int:
        return self.period + self.wall

    def shift(self, layer: int) -> int:
        """Where a layer's blocks start. Even, so that all have the same stagger."""
        return 2 * (layer * self.period // (2 * LAYERS))


class Layers:
    def __init__(self, background: Ints, cut: Cut, redraw: Redraw, seed: int) -> None:
        self._background, self._cut, self._redraw, self._seed = background, cut, redraw, seed
        cells = background[..., 0, 0].size * cut.side**2
        self._block = lru_cache(max(_CACHED_CELLS // cells, 64))(self._make_block)

    def read(self, x: int, y: int, width: int, height: int, layer: int = LAYERS) -> Ints:
        """The tiles of a rectangle, as `[y, x]` or `[z, y, x]`."""
        if not layer:
            return repeated(self._background, x, y, width, height)
        period, shift = self._cut.period, self._cut.shift(layer)
        tiles = np.empty((*self._background.shape[:-2], height, width), np.int32)
        columns = list(_spans(x - shift, width, period))
        for row, rows_there, rows_here in _spans(y - shift, height, period):
            for column, there, here in columns:
                block = self._block(layer, column, row)
                tiles[..., rows_here, here] = block[..., rows_there, there]
        return tiles

    def _make_block(self, layer: int, column: int, row: int) -> Ints:
        cut = self._cut
        x, y = column * cut.period + cut.shift(layer), row * cut.period + cut.shift(layer)
        tiles = self.read(x, y, cut.side, cut.side, layer - 1)
        self._redraw(tiles, seed_of(self._seed, layer, column, row))
        return tiles


def repeated(torus: Ints, x: int, y: int, width: int, height: int) -> Ints:
    """A rectangle of the plane that a wrapping level covers."""
    top, left = y % torus.shape[-2], x % torus.shape[-1]
    rows = torus.take(np.arange(top, top + height), axis=-2, mode="wrap")
    return rows.take(np.arange(left, left + width), axis=-1, mode="wrap")


def _spans(start: int, length: int, period: int) -> Iterator[tuple[int, slice, slice]]:
    """The blocks that a stretch crosses, and the common part as seen from each of the two."""
    for number in range(start // period, (start + length - 1) // period + 1):
        offset = number * period - start
        first, end = max(offset, 0), min(offset + period, length)
        yield number, slice(first - offset, end - offset), slice(first, end)
