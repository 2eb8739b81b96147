"""A level: an example, a partly drawn map or a result."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from girih.errors import InputError, unknown
from girih.models.objects import Object
from girih.models.tiles.palette import Palette, Selector
from girih.models.tiles.tile import Tile, canonical_name, colour_art
from girih.models.topology.graph import Graph
from girih.models.topology.grid import Grid
from girih.util import limits
from girih.util.arrays import Bools, Ints, Pixels

Rows = list[str | list[str | int]]
"""Each row is a string of one-character names, or a list of names."""

_JOINER = "\N{ZERO WIDTH JOINER}"
_EMOJI_PARTS = {_JOINER, *map(chr, range(0x1F3FB, 0x1F400))}  # and the skin tones


@dataclass(frozen=True, eq=False)
class Level:
    """A tile in each cell, as `[y, x]` or `[z, y, x]` indices into a palette; -1 is no tile."""

    tiles: Ints
    palette: Palette
    kind: str = "square"  # these three as in `Grid`
    stagger: str | None = None
    graph: Graph | None = None
    objects: tuple[Object, ...] | None = None  # None if its format cannot hold any
    # How many things of its file are no objects, by what they are and why.
    left_out: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def on(cls, grid: Grid, tiles: Ints, palette: Palette) -> "Level":
        """A level that knows its kind of grid."""
        return cls(tiles, palette, grid.kind, grid.stagger, grid.graph)

    def grid(self, wrap: bool = False) -> Grid:
        """A grid of the level's size and kind."""
        return Grid(self.size, (wrap,) * len(self.size), None, self.kind, self.stagger, self.graph)

    def laid_out(self, kind: str, stagger: str | None) -> "Level":
        """The same tiles on the kind of grid that a file names, which is checked."""
        grid = replace(self, kind=kind, stagger=stagger).grid()
        return replace(self, kind=grid.kind, stagger=grid.stagger, graph=grid.graph)

    def without(self, tiles: Bools) -> "Level":
        """This level with no tile where it has some of its palette's."""
        if not tiles.any():
            return self
        numbers = np.append(np.where(tiles, -1, (~tiles).cumsum() - 1), -1).astype(np.int32)
        rest = Palette(tile for tile, gone in zip(self.palette, tiles, strict=True) if not gone)
        return replace(self, tiles=numbers[self.tiles], palette=rest)

    @classmethod
    def from_rows(cls, rows: Sequence[str | Sequence[str | int]], layers: bool = False) -> "Level":
        """A level from names. An empty name is a cell without a tile.

        With `layers`, empty rows between blocks of one height make it 3D, bottom first.
        """
        if not rows or not any(rows):
            raise InputError("the level has no cells")
        rows = [characters(row) if isinstance(row, str) else row for row in rows]
        heights = [len(list(layer)) for filled, layer in groupby(rows, bool) if filled]
        if layers and len(heights) > 1 and len(set(heights)) == 1:
            flat = cls.from_rows([row for row in rows if row])
            return cls(flat.tiles.reshape(len(heights), heights[0], -1), flat.palette)
        for number, row in enumerate(rows, 1):
            if len(row) != len(rows[0]):
                why = "; an empty row may only part layers of one height" if not row else ""
                raise InputError(
                    f"row {number} has {len(row)} cells, but row 1 has {len(rows[0])}{why}"
                )
        cells = list(chain.from_iterable(rows))
        spellings = {name: canonical_name(name) for name in dict.fromkeys(cells)}
        names = [name for name in dict.fromkeys(spellings.values()) if name]
        numbers = {name: number for number, name in enumerate(names)}
        indices = {spelling: numbers.get(name, -1) for spelling, name in spellings.items()}
        tiles = np.fromiter(map(indices.__getitem__, cells), np.int32, len(cells))
        return cls(tiles.reshape(len(rows), -1), Palette(Tile(name) for name in names))

    @classmethod
    def from_values(cls, values: Ints) -> "Level":
        """A level whose tiles are named by the integers of an array."""
        distinct, tiles = np.unique(values, return_inverse=True)
        palette = Palette(Tile(str(int(value))) for value in distinct)
        return cls(tiles.reshape(values.shape).astype(np.int32), palette)

    @classmethod
    def from_indices(cls, tiles: Ints, palette: Palette) -> "Level":
        """A level from indices that have yet to be checked."""
        if not tiles.size:
            raise InputError("the level has no cells")
        if tiles.min() < -1 or tiles.max() >= len(palette):
            raise InputError(f"the level holds an index outside the {len(palette)} tiles")
        return cls(tiles.astype(np.int32), palette)

    @classmethod
    def from_pixels(cls, pixels: Pixels) -> "Level":
        """A level with a tile for each colour. All fully transparent pixels are one tile."""
        codes = np.ascontiguousarray(pixels).view(">u4")[..., 0] * (pixels[..., 3] > 0)
        distinct, tiles = np.unique(codes, return_inverse=True)
        limits.TILES.check(len(distinct), "the picture, with a tile for each colour,")
        names = [canonical_name(f"#{code:08x}") for code in distinct.tolist()]
        palette = Palette(Tile(name, art=colour_art(name)) for name in names)
        return cls(tiles.reshape(codes.shape).astype(np.int32), palette)

    @property
    def size(self) -> tuple[int, ...]:
        """Width and height, and depth in 3D."""
        return self.tiles.shape[::-1]

    @property
    def tile_names(self) -> tuple[str, ...]:
        return self.palette.names

    @property
    def names(self) -> NDArray[Any]:
        """The name in each cell; empty where there is no tile."""
        return np.array([*self.tile_names, ""], object)[self.tiles]

    @property
    def values(self) -> Ints:
        """The level in the numbers that name its tiles, or else in their indices."""
        values = self.palette.values
        return self.tiles if values is None else np.append(values, -1)[self.tiles]

    def holds(self, selector: Selector) -> Bools:
        """Which cells hold a tile of that name, tag or list."""
        return np.append(self.palette.select(selector), False)[self.tiles]

    def indices_in(self, palette: Palette) -> Ints:
        """The same level as indices into another palette, matched by name."""
        tiles = self.known_indices_in(palette)
        if (lacking := self.tiles[(tiles < 0) & (self.tiles >= 0)]).size:
            raise unknown("tile", self.tile_names[lacking.min()], palette.names)
        return tiles

    def known_indices_in(self, palette: Palette) -> Ints:
        """The same, with -1 for a tile that the palette lacks."""
        known = [palette.indices.get(name, -1) for name in self.tile_names]
        return np.array([*known, -1], np.int32)[self.tiles]


def characters(text: str) -> Sequence[str]:
    """As a reader counts them: an accent, a skin tone or a joined emoji is part of the last."""
    marks = {p for p in set(text) if unicodedata.category(p)[0] == "M" or p in _EMOJI_PARTS}
    if not marks:
        return text
    found: list[str] = []
    for point in text:
        if found and (point in marks or found[-1].endswith(_JOINER)):
            found[-1] += point
        else:
            found.append(point)
    return found


def block_text(names: Sequence[str], tiles: Ints) -> str:
    """A small block of tile indices on one line, such as AB/BA; "?" is no tile."""
    rows = [
        [names[tile] if tile >= 0 else "?" for tile in row]
        for row in tiles.reshape(-1, tiles.shape[-1])
    ]
    gap = "," if any(len(name) > 1 for row in rows for name in row) else ""
    return "/".join(gap.join(row) for row in rows)
