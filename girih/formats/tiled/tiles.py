"""A map's stacks of cells as girih's tiles, which remember where they came from."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count

import numpy as np
from PIL import Image

from girih.formats.sprites import Sprite, stacked
from girih.formats.stacks import origins, stack_name
from girih.formats.tiled import flips
from girih.formats.tiled.drawing import draw_layers, picture_layout, sprite
from girih.formats.tiled.layer_data import Bounds
from girih.formats.tiled.maps import Cell, Map, Stack
from girih.formats.tiled.matching import Layer
from girih.formats.tiled.tilesets import Tileset, layer_tags
from girih.models.level import Level
from girih.models.objects import Object
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import FLAT, MIRRORS, POINTED, POSES
from girih.models.tiles.tile import Tile
from girih.util import limits
from girih.util.arrays import Floats

HEIGHT_LAYER = "z {}"  # a 3D level has a layer for each height


@dataclass(frozen=True, eq=False)
class Home:
    """The map that levels are written into."""

    map: Map
    places: tuple[int, ...]  # which of its tile layers a stack is made of
    stagger: str | None = None  # of the levels' grid
    box: Bounds | None = None  # a drawing's cells that levels fill; an example only lends settings
    objects: tuple[Object, ...] = ()  # the map's own
    left_out: Mapping[str, int] = field(default_factory=dict)  # of the examples, as in `Level`

    @property
    def layers(self) -> list[Layer]:
        return [self.map.layers[place] for place in self.places]

    def map_for(self, level: Level) -> Map:
        """The map on a level's grid. A few tiles that are only shown take that of the levels."""
        if level.stagger is None:
            return self.map.on(self.map.kind, self.stagger)
        return self.map.on(level.kind, level.stagger)


@dataclass(frozen=True)
class Origin:
    home: Home
    stack: Stack
    only_drawn: bool = False  # flipped by hand, in a way that its tileset does not allow
    has_auto_tiles = False

    @property
    def csv_number(self) -> int | None:
        """What Tiled's CSV export has for it: a signed number of 32 bits."""
        if len(self.stack) > 1:
            return None
        cell = self.stack[0]
        return -1 if cell is None else ((cell.id | cell.flips << flips.SHIFT) ^ 2**31) - 2**31

    @property
    def is_diamond(self) -> bool:
        return self.home.map.orientation == "isometric" or self.home.map.kind == "staggered"

    @property
    def cell_size(self) -> tuple[int, int]:
        return self.home.map.cell_size

    def flipped(self, pose: int) -> "Origin | None":
        """The stack with its art in a pose, unless a tile would then leave its place."""
        map_ = self.home.map
        width, height = map_.cell_size
        if pose in POSES and pose % 2 and width != height:
            return None
        for layer, cell in zip(self.home.layers, self.stack, strict=True):
            if cell and (shown := sprite(map_, layer, cell._replace(flips=0))):
                fills_height = (shown.y, shown.image.height) == (0, height)
                fills_width = (shown.x, shown.image.width) == (0, width)
                if not (fills_width and (fills_height or pose == MIRRORS["x"])):
                    return None
        pointed = map_.root.get("staggeraxis") != "x"
        hexagon = (POINTED if pointed else FLAT) if map_.is_hexagonal else None
        cells = (
            cell and cell._replace(flips=flips.posed(cell.flips, pose, hexagon))
            for cell in self.stack
        )
        return replace(self, stack=tuple(cells))

    def tiles(self, origins: Sequence["Origin"]) -> list[Tile]:
        return tiles_of(self.home, [origin.stack for origin in origins])

    def must_draw(self, palette: Palette) -> bool:
        """Whether all tiles have art from a map, and it does not simply fill square cells."""
        if not origins(palette, Origin) or any(tile.art is None for tile in palette):
            return False
        if len(self.home.places) > len(self.stack):  # its layers are heights
            return False
        shapes = {tile.art.shape[1::-1] for tile in palette if tile.art is not None}
        return self.home.map.orientation != "orthogonal" or shapes != {self.home.map.cell_size}

    def draw(self, level: Level) -> Image.Image:
        home, stacks = self.home, [origin.stack for origin in origins(level.palette, Origin)]
        return draw_layers(home.map_for(level), home.layers, stacks, level.tiles)

    def centres(self, level: Level) -> Floats:
        """`[cell, x and y]`: the middle of each cell in the picture of a level."""
        layout = picture_layout(self.home.map_for(level), self.home.layers, level.tiles.shape)
        width, height = self.home.map.cell_size
        return np.stack([layout.x.ravel() + width / 2, layout.y.ravel() + height / 2], axis=1)


class Names:
    """The shortest names that tell some cells apart."""

    def __init__(
        self, tilesets: Iterable[Tileset], stacks: Iterable[Stack], hexagonal: bool
    ) -> None:
        self._tilesets, self._hexagonal = {found.key: found for found in tilesets}, hexagonal
        cells = {cell: None for stack in stacks for cell in stack if cell}
        self._variants = Counter(cell[:2] for cell in cells)
        self._prefixes: dict[int, str] = {}
        used = {cell.tileset: self._tilesets[cell.tileset].name for cell in cells}
        for key, name in used.items():
            numbered = (f"{name} ({number}):" if number > 1 else f"{name}:" for number in count(1))
            prefix = next(prefix for prefix in numbered if prefix not in self._prefixes.values())
            self._prefixes[key] = prefix if len(used) > 1 else ""
        self._given: dict[str | None, tuple[int, int]] = {}  # the first to have it keeps a name
        for key, tile in self._variants:
            self._given.setdefault(self._tilesets[key].given_name(tile), (key, tile))

    def family(self, cell: Cell | None) -> str:
        if cell is None:
            return ""
        given = self._tilesets[cell.tileset].given_name(cell.id)
        if given and self._given[given] == cell[:2]:
            return given
        return f"{self._prefixes[cell.tileset]}{cell.id}"

    def name(self, cell: Cell | None) -> str:
        if cell is None or (self._variants[cell[:2]] == 1 and not cell.flips):
            return self.family(cell)
        return f"{self.family(cell)} {flips.pose_of(cell.flips, self._hexagonal)}"


def tiles_of(home: Home, stacks: Sequence[Stack]) -> list[Tile]:
    limits.ART_PIXELS.check(len(stacks) * math.prod(home.map.cell_size), "the art")
    map_, layers = home.map, home.layers
    names = Names(map_.tilesets, stacks, map_.is_hexagonal)

    @cache
    def on_layer(depth: int, cell: Cell) -> tuple[Sprite | None, set[str]]:
        layer, tags = layers[depth], map_.tileset(cell).tags(cell.id)
        if len(layers) > 1:
            tags |= layer_tags(layer.element, *layer.groups)
        return sprite(map_, layer, cell), tags

    def tile(stack: Stack) -> Tile:
        filled = {depth: cell for depth, cell in enumerate(stack) if cell}
        found = [on_layer(*entry) for entry in filled.items()]
        sprites = [shown for shown, _ in found if shown]
        parts, families = tuple(map(names.name, stack)), tuple(map(names.family, stack))
        name, family = stack_name(parts), stack_name(families)
        turns_whole = len(filled) == 1 and not map_.is_hexagonal
        return Tile(
            name,
            art=stacked(sprites, map_.cell_size) if len(sprites) == len(filled) else None,
            tags=frozenset(tag for _, tags in found for tag in tags),
            family=None if family == name else family,
            poses=(flips.pose_of(filled[min(filled)].flips) if turns_whole else 0,),
            parts=parts,
            members=frozenset(parts + families) - {""},
            origin=Origin(home, stack),
        )

    return list(map(tile, stacks))
