"""Tile map layers as Godot draws them."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from PIL import Image

from girih.formats.godot.layers import Layer, Layers, places_in
from girih.formats.godot.textures import tinted
from girih.formats.godot.tile_sets import Cell
from girih.formats.sprites import Sprite, extent
from girih.util import limits
from girih.util.arrays import Floats, Ints

Stack = tuple[Cell | None, ...]  # what each layer has in a cell, bottom first


class Painter:
    def __init__(self, layers: Layers) -> None:
        self.layers = layers
        self._sprites: dict[tuple[int, Cell], Sprite | None] = {}

    def sprite(self, depth: int, cell: Cell) -> Sprite | None:
        """A cell as it shows on a layer. Nothing if its picture is missing."""
        if (depth, cell) not in self._sprites:
            layer = self.layers[depth]
            if shown := layer.tile_set.sprite(cell):
                x, y = self.layers.shift(layer)[1].round().astype(int).tolist()
                shown = Sprite(tinted(shown.image, layer.tint), shown.x + x, shown.y + y)
            self._sprites[depth, cell] = shown
        return self._sprites[depth, cell]

    def layout(self, stacks: Sequence[Stack], places: Ints) -> tuple[Ints, tuple[int, int]]:
        """The top left of each place's box in a picture that has room for all, and its size."""
        cells = {entry for stack in stacks for entry in enumerate(stack) if entry[1]}
        sprites = [shown for at, cell in cells if cell and (shown := self.sprite(at, cell))]
        size = self.layers.geometry.size
        left, top, *room = extent(sprites, size)
        points = np.floor(self.layers.centres(places) - np.divide(size, 2)).astype(int)
        width, height = (np.ptp(points, axis=0) + room).tolist()
        return points - points.min(axis=0) - (left, top), (width, height)

    def draw(
        self,
        stacks: Sequence[Stack],
        stand_ins: Sequence[Sprite | None],
        tiles: Ints,
        corner: tuple[int, int],
    ) -> Image.Image:
        """A picture of `[y, x]` indices into stacks. A stand-in shows for a missing picture."""
        places = places_in((*corner, tiles.shape[1], len(tiles))).reshape(-1, 2)
        points, size = self.layout(stacks, places)
        limits.DRAWN_PIXELS.check(size[0] * size[1], "the picture")
        sprites: list[Sprite | None] = []
        numbers, cells, keys = [], [], []
        for depth, layer in enumerate(self.layers):
            column = [stack[depth] for stack in stacks]
            own = [
                cell and (self.sprite(depth, cell) or stand_in)
                for cell, stand_in in zip(column, stand_ins, strict=True)
            ]
            shown = np.flatnonzero(np.array([*map(bool, own), False])[tiles.ravel()])
            keys.append(self._order(layer, column, tiles.ravel()[shown], places[shown]))
            numbers.append(tiles.ravel()[shown] + len(sprites))
            cells.append(shown)
            sprites += own
        order = np.lexsort(np.concatenate(keys, axis=1)[::-1])
        canvas = Image.new("RGBA", size)
        placed = np.column_stack([np.concatenate(numbers), points[np.concatenate(cells)]])
        for number, x, y in placed[order].tolist():
            if sprite := sprites[number]:
                canvas.alpha_composite(sprite.image, (x + sprite.x, y + sprite.y))
        return canvas

    def _order(
        self, layer: Layer, column: Sequence[Cell | None], tiles: Ints, places: Ints
    ) -> Floats:
        """`[key, cell]`: what settles which is in front, with the weightiest key first.

        That is the z index, and then the tree. Nodes that are y-sorted together go by height.
        """

        def of_tiles(key: str) -> Ints:
            return np.array([layer.tile_set.get(cell, key, 0) if cell else 0 for cell in column])

        cells, nodes = self.layers.cells(layer, places), layer.node.scene.nodes
        z, depth = layer.z_index + of_tiles("z_index")[tiles], self.layers.index(layer)
        x, y = cells.T
        if layer.get("y_sort_enabled", False):
            line = takewhile(
                lambda node: node.get("y_sort_enabled", False), layer.node.canvas_lineage
            )
            top = [layer.node, *line][-1]
            heights = self.layers.centres(places)[:, 1] + self.layers.shift(layer)[1][1]
            heights += layer.get("y_sort_origin", 0) + of_tiles("y_sort_origin")[tiles]
            x = -x if layer.get("x_draw_order_reversed", False) else x
            keys: tuple[Any, ...] = z, nodes.index(top), heights, depth, 0, 0, x, y
        else:  # by quadrants, from the top right
            quadrants = cells // max(layer.node.get("rendering_quadrant_size", 16), 1)
            across, down = self.layers.geometry.centres(self.layers.geometry.halves(quadrants)).T
            keys = z, nodes.index(layer.node), -np.inf, depth, down, -across, x, y
        return np.array(np.broadcast_arrays(*keys), float)
