"""A scene's stacks of cells as girih's tiles, which remember where they came from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from PIL import Image

from girih.formats.godot.drawing import Painter, Stack
from girih.formats.godot.geometry import DIAMOND_RIGHT, ISOMETRIC, SQUARE
from girih.formats.godot.layers import Box, Layers, places_in
from girih.formats.godot.objects import Instances
from girih.formats.godot.tile_sets import Cell
from girih.formats.sprites import Sprite, extent, stacked
from girih.formats.stacks import origins, stack_name
from girih.models.level import Level
from girih.models.objects import Object
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import MIRRORS, compose
from girih.models.tiles.tile import Tile
from girih.models.topology.staggered import Staggering
from girih.render.pictures import own_art
from girih.render.shapes import cut_to_cells
from girih.util import limits
from girih.util.arrays import Floats, Ints

_FLIPS = (0, 2, *MIRRORS.values())  # the poses without a quarter turn


@dataclass(frozen=True, eq=False)
class Home:
    """The scene that levels are written into."""

    layers: Layers  # those that a stack is made of
    box: Box
    instances: Instances
    objects: tuple[Object, ...] = ()  # of the examples, and of the drawing
    drawing: Level | None = None  # what the box holds, if levels fill it; an example only lends

    @cached_property
    def painter(self) -> Painter:
        return Painter(self.layers)

    @property
    def stagger(self) -> str | None:
        return self.layers.geometry.stagger(self.box[:2])

    def box_for(self, level: Level) -> Box:
        height, width = level.tiles.reshape(-1, level.size[0]).shape
        return *self.layers.geometry.corner(self.box[:2], level.stagger), width, height


@dataclass(frozen=True)
class Origin:
    home: Home
    stack: Stack
    has_auto_tiles = False

    @property
    def is_diamond(self) -> bool:
        return self.home.layers.geometry.shape == ISOMETRIC

    @property
    def cell_size(self) -> tuple[int, int]:
        return self.home.layers.geometry.size

    @property
    def x_rises(self) -> bool:
        """Whether the x axis of diamonds runs up to the right, and not down."""
        geometry = self.home.layers.geometry
        return self.is_diamond and geometry.layout == DIAMOND_RIGHT

    @property
    def sprite(self) -> Sprite:
        """The whole stack, for another editor's tileset."""
        found = (self.home.painter.sprite(at, cell) for at, cell in enumerate(self.stack) if cell)
        sprites = [shown for shown in found if shown]
        pixels = stacked(sprites, self.cell_size)
        return Sprite(Image.fromarray(pixels), *extent(sprites, self.cell_size)[:2])

    def flipped(self, pose: int) -> "Origin | None":
        """The stack with its art in a pose, unless a tile would then leave its place."""
        geometry = self.home.layers.geometry
        width, height = geometry.size
        if pose not in _FLIPS and (pose >= 8 or geometry.shape != SQUARE or width != height):
            return None
        for depth, cell in enumerate(self.stack):
            if cell and self.home.layers[depth].tile_set.scene(cell):
                return None
            if cell and (shown := self.home.painter.sprite(depth, cell)):
                is_in_middle = abs(2 * shown.x + shown.image.width - width) <= 1
                fills = (shown.x, shown.y, *shown.image.size) == (0, 0, width, height)
                if not (fills or (is_in_middle and pose == MIRRORS["x"])):
                    return None
        cells = (cell and cell._replace(pose=compose(pose, cell.pose)) for cell in self.stack)
        return replace(self, stack=tuple(cells))

    def tiles(self, origins: Sequence["Origin"]) -> list[Tile]:
        return tiles_of(self.home, [origin.stack for origin in origins])

    def must_draw(self, palette: Palette) -> bool:
        """Whether all tiles come from a scene, and their art does not simply fill square cells."""
        geometry = self.home.layers.geometry
        shapes = {tile.art.shape[1::-1] for tile in palette if tile.art is not None}
        is_plain = geometry.shape == SQUARE and shapes <= {geometry.size}
        return not is_plain and bool(origins(palette, Origin))

    def draw(self, level: Level) -> Image.Image:
        colours = zip(level.palette, own_art(level.palette), strict=True)
        stand_ins = [self._patch(art) if tile.art is None else None for tile, art in colours]
        tiles, corner = level.tiles.reshape(-1, level.size[0]), self.home.box_for(level)[:2]
        return self.home.painter.draw(_stacks(level), stand_ins, tiles, corner)

    def centres(self, level: Level) -> Floats:
        """`[cell, x and y]`: the middle of each cell in the picture of a level."""
        places = places_in(self.home.box_for(level)).reshape(-1, 2)
        points, _ = self.home.painter.layout(_stacks(level), places)
        return np.asarray(points + np.divide(self.home.layers.geometry.size, 2))

    def _patch(self, colour: Ints) -> Sprite:
        """A cell in one colour, for a tile whose picture is missing."""
        geometry = self.home.layers.geometry
        art = np.tile(colour, (1, *geometry.size[::-1], 1)).astype(np.uint8)
        if geometry.shape != SQUARE:
            art = cut_to_cells(art, Staggering(self.home.stagger or "y-odd", not self.is_diamond))
        return Sprite(Image.fromarray(art[0]), 0, 0)


def _stacks(level: Level) -> list[Stack]:
    return [origin.stack for origin in origins(level.palette, Origin)]


class Names:
    """Such as "2/5:0/1": a tile's source, its place in that atlas, and its alternative."""

    def __init__(self, layers: Layers, distinct: bool = True) -> None:
        """Unless they must be `distinct`, tiles may share the name that their data gives them."""
        self._layers, self._distinct = layers, distinct
        self._is_mixed = len({layer.tile_set.resource for layer in layers}) > 1
        self._given: dict[tuple[int, str], Cell] = {}  # the first to have it keeps a name

    def given(self, depth: int, cell: Cell) -> str:
        name = self._layers[depth].tile_set.given_name(cell)
        is_first = self._given.setdefault((depth, name), cell.plain) == cell.plain
        return name if is_first or not self._distinct else ""

    def family(self, depth: int, cell: Cell | None) -> str:
        """What all its alternatives and poses go by."""
        if cell is None:
            return ""
        layer = self._layers[depth]
        prefix = f"{layer.tile_set.file_name or layer.name}:" if self._is_mixed else ""
        return self.given(depth, cell) or f"{prefix}{cell.source}/{cell.x}:{cell.y}"

    def unposed(self, depth: int, cell: Cell | None) -> str:
        if cell is None:
            return ""
        return self.given(depth, cell) or f"{self.family(depth, cell)}/{cell.alternative}"

    def name(self, depth: int, cell: Cell | None) -> str:
        return self.unposed(depth, cell) + (f" {cell.pose}" if cell and cell.pose else "")


def tiles_of(home: Home, stacks: Sequence[Stack]) -> list[Tile]:
    layers, names, size = home.layers, Names(home.layers), home.layers.geometry.size
    limits.ART_PIXELS.check(len(stacks) * math.prod(size), "the art")

    @cache
    def tags_of(depth: int, cell: Cell) -> set[str]:
        layer = layers[depth]
        return layer.tile_set.tags(cell) | (
            {layer.name, *layer.node.groups} if layers[1:] else set()
        )

    def tile(stack: Stack) -> Tile:
        filled = [(depth, cell) for depth, cell in enumerate(stack) if cell]
        sprites = [shown for entry in filled if (shown := home.painter.sprite(*entry))]
        parts, unposed, families = (
            tuple(map(naming, range(len(stack)), stack))
            for naming in (names.name, names.unposed, names.family)
        )
        # A given name is that of one tile, so it cannot be a family's too.
        has_family = filled and not any(names.given(*entry) for entry in filled)
        return Tile(
            stack_name(parts),
            art=stacked(sprites, size) if len(sprites) == len(filled) else None,
            tags=frozenset(tag for entry in filled for tag in tags_of(*entry)),
            family=stack_name(families) if has_family else None,
            parts=parts,
            members=frozenset(parts + unposed + families) - {""},
            origin=Origin(home, stack),
        )

    return list(map(tile, stacks))
