"""Constraints on which cells hold which tiles."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from msgspec import structs

from girih.errors import InputError, unknown
from girih.models.constraints import pieces, primitives
from girih.models.constraints.kinds.base import (
    Amount,
    Constraint,
    Global,
    Natural,
    Regional,
    natural,
    range_text,
)
from girih.models.constraints.primitives import Allowed, Nogoods, Primitive, Runs
from girih.models.level import Level, Rows
from girih.models.rules.shares import percentage
from girih.models.tiles.palette import Palette, Selector, tiles_text
from girih.models.tiles.poses import MIRRORS
from girih.models.tiles.tile import TRANSPARENT, canonical_name
from girih.models.topology.grid import Grid
from girih.models.topology.regions import as_level, block
from girih.util.arrays import Bools, Ints

FREE_MARKERS = ("?", TRANSPARENT)


class Pin(Regional, frozen=True):
    """Every cell of a region has one of `tiles`; or the level follows a partly drawn one.

    The drawing is `rows` or `level`, with its corner at `at`. `free` marks the undrawn cells.
    """

    tiles: Selector | None = None
    rows: Rows | None = None
    level: Any = None
    free: str | int | None = None

    def demand(self) -> str:
        if self.tiles is None:
            return "the drawn cells must stay"
        every = "every cell" if self.at is None else "the cell"
        return f"{every} {self.where()} must be {tiles_text(self.tiles)}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        if sum(given is not None for given in (self.tiles, self.rows, self.level)) != 1:
            raise InputError("give just one of tiles, rows and level")
        if self.tiles is not None:
            yield Allowed.everywhere(self.cells(grid), palette.select(self.tiles))
            return
        if set(self.region_keys()) - {"at"}:
            raise InputError("a drawing takes no region but `at`, its corner")
        drawing = as_level(self.level if self.rows is None else self.rows)
        size = drawing.size + (1,) * (len(grid.size) - len(drawing.size))  # flat is one layer
        cells = grid.numbers[block(grid, self.at or [0] * len(grid.size), size)]
        cells = cells.reshape(drawing.tiles.shape)
        sets, which = _drawn_sets(drawing, cells >= 0, palette, self.free)
        yield Allowed(cells[which >= 0], sets, which[which >= 0])


class Ban(Regional, frozen=True):
    """No cell of a region has one of `tiles`."""

    tiles: Selector

    def demand(self) -> str:
        if self.at is None:
            return f"no cell {self.where()} may be {tiles_text(self.tiles)}"
        return f"the cell {self.where()} must not be {tiles_text(self.tiles)}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        yield Allowed.everywhere(self.cells(grid), ~palette.select(self.tiles))


class Count(Regional, frozen=True):
    """From `min` to `max` cells of a region have one of `tiles`. A share is rounded inward."""

    tiles: Selector
    min: Amount | None = None
    max: Amount | None = None

    def demand(self) -> str:
        amount = range_text(self.min, self.max)
        if isinstance(self.min, str) or isinstance(self.max, str):
            return f"{amount} of the cells {self.where()} must be {tiles_text(self.tiles)}"
        return f"there must be {amount} of {tiles_text(self.tiles)} {self.where()}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        if self.min is None and self.max is None:
            raise InputError("give min, max or both")
        cells = self.cells(grid)
        low = 0 if self.min is None else math.ceil(_amount(self.min, len(cells)))
        high = len(cells) if self.max is None else math.floor(_amount(self.max, len(cells)))
        low, high = min(low, len(cells) + 1), min(high, len(cells))
        tiles = palette.select(self.tiles)
        once = pieces.counted_once(tiles, palette)
        # A number counts pieces, and a share their cells.
        by_number = [
            not isinstance(bound, str) for bound in (self.min, self.max) if bound is not None
        ]
        if np.array_equal(once, tiles) or not any(by_number):
            yield primitives.Sum(cells, tiles, low, high)
        elif all(by_number):
            yield primitives.Sum(cells, once, low, high, "such pieces")
        else:
            for bound in ("min", "max"):
                yield from structs.replace(self, **{bound: None}).reduce(palette, grid)


class Separation(Global, frozen=True):
    """A cell of `tiles` and a different one of `other` are at least `distance` steps apart."""

    tiles: Selector
    distance: Natural
    other: Selector | None = None

    def demand(self) -> str:
        other = "each other" if self.other is None else tiles_text(self.other)
        return f"{tiles_text(self.tiles)} must be at least {self.distance} steps from {other}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        first = palette.select(self.tiles)
        second = first if self.other is None else palette.select(self.other)
        if (distance := min(natural(self.distance, "distance"), grid.cells)) > 1:
            yield pieces.between_pieces(primitives.Apart(grid, first, second, distance), palette)


class MaxRun(Global, frozen=True):
    """No straight run of `tiles` along `axes` (by default, all) is longer than `length`."""

    tiles: Selector
    length: Natural
    axes: str | list[str] | None = None

    def demand(self) -> str:
        along = "" if self.axes is None else f" along {' or '.join(self._named_axes)}"
        return f"no run of {tiles_text(self.tiles)}{along} may be longer than {self.length}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        grid.require_kind(("square", "cube", "hex", "staggered"), "a straight run")
        known = [axis.name for axis in grid.axes]
        tiles, length = palette.select(self.tiles), natural(self.length, "length")
        for name in known if self.axes is None else self._named_axes:
            if name not in known:
                raise unknown("axis", name, known)
            port = 2 * known.index(name)
            following = grid.neighbours[:, port]
            runs = [grid.existing]
            going = np.ones(len(grid.existing), bool)
            while len(runs) <= length and going.any():
                runs.append(following[runs[-1]])
                going &= (runs[-1] >= 0) & (runs[-1] != runs[0])  # a ring is as long as its cells
            if going.any():
                cells, sets = np.stack(runs, axis=1), np.tile(tiles, (len(runs), 1))
                has_rings = (cells[~going] >= 0).all(axis=1).any()
                yield Nogoods(cells[going], sets) if has_rings else Runs(cells[going], sets, port)

    @property
    def _named_axes(self) -> list[str]:
        """A string is one name, or letters such as "xy"."""
        if isinstance(self.axes, str) and not set(self.axes) <= set("xyz"):
            return [self.axes]
        return list(self.axes or ())


class Mirror(Global, frozen=True):
    """The cell opposite along `axis` holds the mirrored tile."""

    axis: Literal["x", "y"]

    def demand(self) -> str:
        return f"the level must be its own mirror image along {self.axis}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        if self.axis not in MIRRORS:
            raise unknown("axis", self.axis, MIRRORS)
        opposite = grid.opposite(self.axis)
        both = (grid.numbers >= 0) & (opposite >= 0)
        yield primitives.Paired(grid.numbers[both], opposite[both], palette.mirrored(self.axis))


class ForbidBlock(Global, frozen=True):
    """The block `rows` appears nowhere. `free` marks the cells that match anything."""

    rows: Rows
    free: str | int | None = None

    def demand(self) -> str:
        rows = (row if isinstance(row, str) else ",".join(map(str, row)) for row in self.rows)
        return f"the block {'/'.join(rows)} must not appear"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        drawing = as_level(self.rows)
        sets, which = _drawn_sets(drawing, np.ones(drawing.tiles.shape, bool), palette, self.free)
        if (which < 0).all():
            raise InputError("the block has no tile in it")
        if len(cells := grid.placings(which >= 0)):
            yield Nogoods(cells, sets[which[which >= 0]])


@dataclass(frozen=True, eq=False)
class WholePiece(Constraint):
    """No border or hole on those sides cuts a piece. The rules of adjacency see to the rest."""

    piece: str
    sides: Sequence[str]
    name: str | None = None

    def demand(self) -> str:
        return f'each "{self.piece}" must lie whole within the grid'

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        goes_on = np.array([palette.following(side) >= 0 for side in grid.sides])
        goes_on &= palette.select(self.piece) & np.isin(grid.sides, self.sides)[:, None]
        ends = (grid.neighbours[grid.existing] < 0) & goes_on.any(axis=1)
        if (at_end := ends.any(axis=1)).any():
            kinds, which = np.unique(ends[at_end], axis=0, return_inverse=True)
            yield Allowed(grid.existing[at_end], ~(kinds @ goes_on), which.ravel())


def _drawn_sets(
    drawing: Level, read: Bools, palette: Palette, free: str | int | None
) -> tuple[Bools, Ints]:
    """The sets of tiles that a drawing names, and which set each cell has; -1 if it is free."""
    markers = FREE_MARKERS if free is None else (canonical_name(free),)
    which = np.where(read, drawing.tiles, -1)
    sets = np.zeros((len(drawing.palette), len(palette)), bool)
    for index in np.unique(which[which >= 0]):
        name = drawing.tile_names[index]
        if free is None and name in markers and name in palette:
            raise InputError(
                f'"{name}" is a tile here, so it cannot mark free cells unasked; '
                "name the marker with `free`"
            )
        if name in markers or (name in FREE_MARKERS and name not in palette):
            which[which == index] = -1
        else:
            sets[index] = palette.select(name)
    return sets, which


def _amount(amount: Amount, cells: int) -> Fraction:
    if not isinstance(amount, str):
        return Fraction(natural(amount, 'a count that is not a share such as "35%"'))
    if (share := percentage(amount)) is None:
        raise InputError(f'"{amount}" must be a number of cells, or a share up to "100%"')
    return share * cells
