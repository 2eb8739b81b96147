"""A map's stacks of cells as girih's tiles, which remember where they came from."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from PIL import Image

from girih.formats.stacks import origins, stack_name
from girih.formats.tiled import flips
from girih.formats.tiled.drawing import draw_layers, sprite, stacked
from girih.formats.tiled.maps import Cell, Layer, Map
from girih.formats.tiled.tilesets import Tileset
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile
from girih.util import limits

HEIGHT_LAYER = "z {}"  # a 3D level has a layer for each height

Stack = tuple[Cell | None, ...]
"""What each layer has in one place, bottom first."""


@dataclass(frozen=True, eq=False)
class Home:
    """The map that levels are written into."""

    map: Map
    places: tuple[int, ...]  # which of its tile layers a stack is made of
    stagger: str | None = None  # of the levels' grid
    is_drawing: bool = False  # a drawing is kept whole; an example only lends its settings

    @property
    def layers(self) -> list[Layer]:
        return [self.map.layers[place] for place in self.places]


@dataclass(frozen=True)
class Origin:
    home: Home
    stack: Stack

    def must_draw(self, palette: Palette) -> bool:
        """Whether all tiles have art from a map, and it does not simply fill square cells."""
        if not origins(palette, Origin) or any(tile.art is None for tile in palette):
            return False
        shapes = {tile.art.shape[1::-1] for tile in palette if tile.art is not None}
        return self.home.map.orientation != "orthogonal" or shapes != {self.home.map.cell_size}

    def draw(self, level: Level) -> Image.Image:
        home, stacks = self.home, [origin.stack for origin in origins(level.palette, Origin)]
        stagger = level.stagger or home.stagger
        return draw_layers(home.map, home.layers, stacks, level.tiles, stagger)


class Names:
    """The shortest names that tell some cells apart."""

    def __init__(
        self, tilesets: Iterable[Tileset], stacks: Iterable[Stack], hexagonal: bool
    ) -> None:
        self._tilesets, self._hexagonal = {found.key: found for found in tilesets}, hexagonal
        cells = {cell: None for stack in stacks for cell in stack if cell}
        self._variants = Counter(cell[:2] for cell in cells)
        self._prefixes = {}
        used = {cell.tileset: self._tilesets[cell.tileset].name for cell in cells}
        seen: Counter[str] = Counter()
        for key, name in used.items():
            seen[name] += 1
            repeat = f" ({seen[name]})" if seen[name] > 1 else ""
            self._prefixes[key] = f"{name}{repeat}:" if len(used) > 1 else ""

    def family(self, cell: Cell | None) -> str:
        if cell is None:
            return ""
        given = self._tilesets[cell.tileset].given_name(cell.id)
        return given or f"{self._prefixes[cell.tileset]}{cell.id}"

    def name(self, cell: Cell | None) -> str:
        if cell is None or (self._variants[cell[:2]] == 1 and not cell.flips):
            return self.family(cell)
        return f"{self.family(cell)} {flips.pose_of(cell.flips, self._hexagonal)}"


def tiles_of(home: Home, stacks: Sequence[Stack]) -> list[Tile]:
    limits.ART_PIXELS.check(len(stacks) * math.prod(home.map.cell_size), "the art")
    names = Names(home.map.tilesets, stacks, home.map.kind == "hex")
    return [_tile(home, stack, names) for stack in stacks]


def _tile(home: Home, stack: Stack, names: Names) -> Tile:
    map_ = home.map
    filled = [(layer, cell) for layer, cell in zip(home.layers, stack, strict=True) if cell]
    sprites = [shown for layer, cell in filled if (shown := sprite(map_, layer, cell))]
    tags = {tag for _, cell in filled for tag in map_.tileset(cell).tags(cell.id)}
    if len(stack) > 1:
        tags |= {layer.name for layer, _ in filled if layer.name}
    parts, families = tuple(map(names.name, stack)), tuple(map(names.family, stack))
    name, family = stack_name(parts), stack_name(families)
    turns_whole = len(filled) == 1 and map_.kind != "hex"
    return Tile(
        name,
        art=stacked(sprites, map_.cell_size) if len(sprites) == len(filled) else None,
        tags=frozenset(tags),
        family=None if family == name else family,
        poses=(flips.pose_of(filled[0][1].flips) if turns_whole else 0,),
        parts=parts,
        members=frozenset(parts + families) - {""},
        origin=Origin(home, stack),
    )
