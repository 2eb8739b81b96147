"""Parts of a grid, as users name them."""

from typing import Any

import numpy as np
from msgspec import Struct

from girih.errors import InputError, unknown
from girih.models.level import Level
from girih.models.tiles.palette import Selector, tiles_text
from girih.models.topology.grid import Grid, size_text
from girih.util.arrays import Bools, Ints

_PLANE_SIDES = {"left": (-1, 0), "right": (-1, -1), "top": (-2, 0), "bottom": (-2, -1)}
_COMPASS_SIDES = {"west": (-1, 0), "east": (-1, -1), "north": (-2, 0), "south": (-2, -1)}
_SPACE_SIDES = {"top": (-3, -1), "bottom": (-3, 0)}
_FALSE = ("false", "falsch", "falso", "faux")  # a spreadsheet writes it in its user's language


class Within(Struct, frozen=True, forbid_unknown_fields=True):
    """The cells of a coarser level, stretched over the grid, that hold some tiles."""

    level: Any  # a Level, or its rows or values
    tiles: Selector


class Region(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keys that pick cells. With none of them, a region is the whole grid."""

    at: list[int] | None = None
    rect: list[int] | None = None
    sides: str | list[str] | None = None
    mask: Any = None  # see `as_mask`
    within: Within | None = None

    def cells(self, grid: Grid) -> Ints:
        """The numbers of the region's cells, without holes."""
        keys = self.region_keys()
        if len(keys) > 1:
            raise InputError(f"give one region, not both {keys[0]} and {keys[1]}")
        cells = np.ravel(grid.numbers[self._index(grid)])
        if not (cells >= 0).any():
            raise InputError(f"there is no cell {self.where()}")
        return cells[cells >= 0]

    def region_keys(self) -> list[str]:
        return [key for key in Region.__struct_fields__ if getattr(self, key) is not None]

    def where(self) -> str:
        """The region in the user's words."""
        if self.at is not None:
            return f"at {list(self.at)}"
        if self.rect is not None:
            return f"in the rectangle {list(self.rect)}"
        if self.sides is not None:
            sides = [self.sides] if isinstance(self.sides, str) else self.sides
            return "on the border" if "all" in sides else f"on the {' or '.join(sides)} side"
        if self.within is not None:
            return f"within {tiles_text(self.within.tiles)}"
        return "in the level" if self.mask is None else "in the mask"

    def _index(self, grid: Grid) -> Any:
        if self.at is not None:
            return grid.locate(self.at)
        if grid.kind == "graph" and (keys := set(self.region_keys()) - {"mask"}):
            raise InputError(f"{keys.pop()} has no meaning on a graph grid; use at or mask")
        if self.rect is not None:
            if len(self.rect) != 2 * len(grid.size):
                raise InputError(f"rect must be a corner and a size, not {list(self.rect)}")
            return block(grid, self.rect[: len(grid.size)], self.rect[len(grid.size) :])
        if self.sides is not None:
            return _border(grid, [self.sides] if isinstance(self.sides, str) else self.sides)
        if self.within is not None:
            return _stretched(as_level(self.within.level).holds(self.within.tiles), grid)
        if self.mask is not None:
            if (mask := as_mask(self.mask)).shape == grid.shape[1:]:
                mask = np.broadcast_to(mask, grid.shape)  # a flat mask runs through all layers
            grid.require_shape(mask.shape, "the mask")
            return mask
        return ...


def block(grid: Grid, corner: list[int], size: Any) -> tuple[slice, ...]:
    """The array index of a rectangle, which must lie inside the grid."""
    if len(size) != len(grid.size):
        raise InputError(f"the drawing is {len(size)}D, but the grid is {len(grid.size)}D")
    spans = list(zip(grid.locate(corner), size[::-1], grid.shape, strict=True))
    if not all(0 < extent <= length - start for start, extent, length in spans):
        raise InputError(
            f"{size_text(size)} cells at {list(corner)} do not fit the {size_text(grid.size)} grid"
        )
    return tuple(slice(start, start + extent) for start, extent, _ in spans)


def as_level(drawing: Any) -> Level:
    """A level from what Python users may give for one: itself, rows, or an array of integers."""
    if isinstance(drawing, Level):
        return drawing
    if isinstance(drawing, np.ndarray) and drawing.dtype.kind in "iub":
        return Level.from_values(drawing)
    rows = drawing.tolist() if isinstance(drawing, np.ndarray) else drawing
    if isinstance(rows, list | tuple) and all(_is_row(row) for row in rows):
        return Level.from_rows(rows, layers=True)
    raise InputError("a level must be rows of names, or an array of integers")


def as_mask(mask: Any) -> Bools:
    """Which cells are in: all but ".", 0, false and blanks. Where -1 marks blanks, 0 is a tile."""
    if isinstance(mask, np.ndarray) and mask.dtype.kind == "b":
        return mask
    level = as_level(mask)
    names = [name.lower() for name in level.tile_names]
    inside = ~np.isin(names, [".", "-1" if "-1" in names else "0", *_FALSE])
    if (drawn := inside & ~np.isin(names, [" "])).any():  # or else the spaces are what is drawn
        inside = drawn
    return np.asarray(np.append(inside, False)[level.tiles])


def _is_row(row: Any) -> bool:
    return isinstance(row, str) or (
        isinstance(row, list | tuple) and all(isinstance(name, str | int) for name in row)
    )


def _border(grid: Grid, sides: list[str]) -> Bools:
    known = _PLANE_SIDES | _COMPASS_SIDES | (_SPACE_SIDES if len(grid.size) == 3 else {})
    border = np.zeros(grid.shape, bool)
    for side in known if "all" in sides else sides:
        if side not in known:
            raise unknown("side", side, [*known, "all"])
        dimension, end = known[side]
        np.moveaxis(border, dimension, 0)[end] = True
    return border


def _stretched(coarse: Bools, grid: Grid) -> Bools:
    if coarse.ndim == 2 or len(coarse) == 1:  # files do not tell one layer from a flat level
        coarse = coarse.reshape((1,) * (len(grid.shape) - 2) + coarse.shape[-2:])
    if coarse.ndim != len(grid.shape):
        raise InputError(f"within: the level must have {len(grid.shape)} dimensions, like the grid")
    lines = [
        np.arange(fine) * few // fine for few, fine in zip(coarse.shape, grid.shape, strict=True)
    ]
    return coarse[np.ix_(*lines)]
