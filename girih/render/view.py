"""A picture that follows a level as it is edited, for a program that shows it."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, reduce
from itertools import product

import numpy as np
from PIL import Image

from girih.errors import InputError
from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import is_colour
from girih.render import pictures
from girih.render.objects import draw_objects
from girih.render.overlays import lettered
from girih.render.shapes import cut_to_cells
from girih.render.volumes import EMPTY_NAME
from girih.util.arrays import Bools, Floats, Ints, Pixels

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

MOST_PIXELS, LONGEST_SIDE = 2**25, 2**14  # a larger picture is shrunk, so that a browser takes it
_BLOCK = 2048  # pixels along a part that is drawn at once
_PERIOD = 16  # cells after which a stagger repeats, and the order in which Godot draws
_PLAIN_SIDE = 24  # pixels, for a cell whose art is a colour, if it needs room for more
_MARKER_SIDE = 72
_BAND = 64  # rows of pixels that are compared at once
_DIMMED = 0.35  # the opacity of what lies below a layer


class View:
    """The picture of one layer of a problem's levels. `show` redraws only what changed."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._grid = problem, problem.grid
        self._palette, self._scale = _looks(problem)
        self._shown = self._level(np.full(self._grid.shape[-2:], -1))
        self._below: Ints = np.zeros((0, *self._shown.tiles.shape), int)  # the layers under it
        self._centres = pictures.centres(self._shown, self._scale)  # before it is shrunk
        editor = pictures.editor_of(self._palette)
        self._is_local = self._grid.graph is None and not (editor and editor.has_auto_tiles)
        # A small level has the margins of a large one, if its lines are shifted alike.
        shape = [min(side, 4 + side % 4) for side in self._shown.tiles.shape]
        probe = self._level(np.full(shape, -1)) if self._is_local else self._shown
        margin = self._draw(probe).size - pictures.centres(probe, self._scale).max(axis=0)
        size = np.rint(self._centres.max(axis=0) + margin)
        self._shrink = math.ceil(max((size.prod() / MOST_PIXELS) ** 0.5, size.max() / LONGEST_SIDE))
        self.centres: Floats = self._centres / self._shrink
        """`[cell of a layer, (x, y)]`, in pixels."""
        self.pixels: Pixels = np.zeros(
            (*np.ceil(size[::-1] / self._shrink).astype(int), 4), np.uint8
        )
        """`[y, x, RGBA]`."""

    @cached_property
    def outline(self) -> Floats:
        """`[corner, (x, y)]`: the shape of a cell, clockwise round its centre."""
        if (graph := self._grid.graph) is not None:
            cells, ports = np.nonzero(graph.neighbours >= 0)
            steps = self.centres[graph.neighbours[cells, ports]] - self.centres[cells]
            radius = np.median(np.hypot(*steps.T)) / 2 if len(steps) else _PLAIN_SIDE
            angles = np.arange(12) * np.pi / 6
            return np.asarray(radius * np.stack([np.cos(angles), np.sin(angles)], axis=1))
        probe, middle = self._level(np.zeros((5, 5), int)), 12
        centres = pictures.centres(probe, self._scale) / self._shrink
        steps = centres[probe.grid().neighbours[middle]] - centres[middle]
        steps = steps[np.argsort(np.arctan2(steps[:, 1], steps[:, 0]))]
        # Four squares meet at a corner, or three hexagons.
        return np.asarray((steps + np.roll(steps, -1, axis=0)) / (len(steps) / 2))

    def show(self, level: Level | None, layer: int = 0) -> list[Box]:
        """Bring `pixels` up to date, and list the parts that changed. None is an empty grid."""
        layers = np.full(self._grid.shape, -1) if level is None else level.tiles
        layers = layers.reshape(-1, *self._grid.shape[-2:])
        if not 0 <= layer < len(layers):
            raise InputError(f"there is no layer {layer}")
        here = (level and level.objects) or ()
        objects = tuple(replace(one, z=None) for one in here if (one.z or 0) == layer)
        shown = replace(self._level(layers[layer].copy()), objects=objects)
        below, changed = layers[:layer].copy(), shown.tiles != self._shown.tiles
        changed |= len(below) != len(self._below) or (below != self._below).any(axis=0)
        moved = set(objects).symmetric_difference(self._shown.objects or ())
        for one in moved:
            changed[one.y, one.x] = True
        self._shown, self._below = shown, below
        if not changed.any():
            return []
        # Art may overhang its cell, so a margin changes too, and a wider one has to be drawn.
        overhang = max((np.abs(one.box).sum() for one in (*objects, *moved)), default=0)
        reach = self._art_side + (1 + overhang) * np.ptp(self.outline, axis=0).max()
        size, centres = self.pixels.shape[1::-1], self.centres[changed.ravel()]
        if not self._is_local:
            return self._redraw(np.array([(0, 0), size]), reach)
        corners = [np.floor(centres.min(axis=0) - reach), np.ceil(centres.max(axis=0) + reach)]
        low, high = np.clip(corners, 0, size).astype(int)
        step = max(_BLOCK // self._shrink, 1)
        starts = np.array([*product(*map(range, low, high, (step, step)))])
        blocks = np.stack([starts, np.minimum(starts + step, high)], axis=1)
        return [box for block in blocks for box in self._redraw(block, reach)]

    def art(self, name: str) -> Image.Image:
        """An object, a tile, or a whole variant of a piece; in 3D, a tile is a block."""
        for one in (kind.models[0] for kind in self._problem.objects.kinds if kind.name == name):
            if one.art is not None and one.art.size > 4:
                return Image.fromarray(one.art)
            marker = Image.new("RGBA", cell := (_MARKER_SIDE, _MARKER_SIDE))
            draw_objects(marker, [one], np.array([cell]) / 2, cell)
            return marker
        palette = self._problem.palette
        cells = palette.pieces.get(name) or {(0, 0, 0): palette.indices[name]}
        tiles = np.full(np.max(list(cells), axis=0) + 1, -1)
        tiles[tuple(np.transpose(list(cells)))] = list(cells.values())
        if self._grid.kind == "cube":
            return pictures.preview(Level(tiles, palette, "cube"))
        looks = palette if palette[tiles.max()].art is not None else self._palette
        if len(cells) > 1:
            return pictures.draw_table(Level(tiles, looks))
        art = pictures.own_art(looks)[tiles.item()]
        if self._grid.staggering and art.size > 4 and not pictures.editor_of(palette):
            [art] = cut_to_cells(art[None], self._grid.staggering)
        return Image.fromarray(art)

    def examples(self, most: int | None = None) -> list[Image.Image]:
        """What the rules were learnt from, as it was drawn."""
        count = len(self._problem.rules.drawn_examples[:most])
        return [pictures.preview(self._example(number), self._scale) for number in range(count)]

    def example_tile(self, number: int, x: float, y: float) -> str | None:
        """The name of the tile at a pixel of one of those. A 3D example gives None."""
        if (example := self._example(number)).tiles.ndim > 2:
            return None
        offsets = (pictures.centres(example, self._scale) - (x, y)) / np.ptp(self.outline, axis=0)
        tile = example.tiles.flat[np.hypot(*offsets.T).argmin()]
        return self._problem.tile_names[tile] if tile >= 0 else None

    def _example(self, number: int) -> Level:
        example, palette = self._problem.rules.drawn_examples[number], self._problem.palette
        looks = palette if example.tiles.ndim > 2 else self._palette
        return replace(example, tiles=example.indices_in(palette), palette=looks)

    @cached_property
    def _art_side(self) -> float:
        return float(
            max(max(art.shape[:2]) for art in pictures.own_art(self._palette)) / self._shrink
        )

    def _level(self, tiles: Ints) -> Level:
        flat = Level.on(self._grid, tiles, self._palette)
        return replace(flat, kind="square") if flat.kind == "cube" else flat

    def _draw(self, level: Level, below: Iterable[Ints] = ()) -> Image.Image:
        picture = pictures.draw(level, self._scale).convert("RGBA")
        if not (layers := [self._draw(self._level(tiles)) for tiles in below]):
            return picture
        floor = reduce(Image.alpha_composite, layers)
        floor.putalpha(floor.getchannel("A").point(lambda alpha: int(alpha * _DIMMED)))
        return Image.alpha_composite(floor, picture)

    def _redraw(self, block: Ints, reach: float) -> list[Box]:
        """Draw the box between two corners again, from the cells within `reach` pixels of it."""
        level, below, shift = self._shown, self._below, np.zeros(2, int)
        if self._is_local:
            within = (self.centres >= block[0] - reach) & (self.centres <= block[1] + reach)
            near: Bools = (within[:, 0] & within[:, 1]).reshape(level.tiles.shape)
            if not near.any():
                return []
            rows, columns = np.nonzero(near)
            y, x = (int(lines.min()) // _PERIOD * _PERIOD for lines in (rows, columns))
            part = np.s_[y : rows.max() + 1, x : columns.max() + 1]
            inside = (one for one in level.objects or () if near[one.y, one.x])
            objects = tuple(replace(one, x=one.x - x, y=one.y - y) for one in inside)
            level = replace(
                level, tiles=np.where(near[part], level.tiles[part], -1), objects=objects
            )
            below = below[:, *part]
            corner = pictures.centres(level, self._scale)[0]
            shift = np.rint(self._centres[y * near.shape[1] + x] - corner).astype(int)
        drawn = self._draw(level, below).crop(
            tuple((block * self._shrink - shift).ravel().tolist())
        )
        return self._paste(np.asarray(drawn.reduce(self._shrink)), *block[0].tolist())

    def _paste(self, new: Pixels, left: int, top: int) -> list[Box]:
        old = self.pixels[top : top + new.shape[0], left : left + new.shape[1]]
        differs = old.view(np.uint32)[..., 0] != new.view(np.uint32)[..., 0]
        old[:] = new
        boxes = []
        for y in range(0, len(new), _BAND):
            if (band := differs[y : y + _BAND]).any():
                across, down = (np.flatnonzero(band.any(axis)) for axis in (0, 1))
                corners = across[0], y + down[0], across[-1] + 1, y + down[-1] + 1
                boxes.append(tuple(np.add(corners, [left, top, left, top]).tolist()))
        return boxes


def _looks(problem: Problem) -> tuple[Palette, int]:
    """The art to draw with, and its scale. A plain colour gets room for a name or an object."""
    palette, grid = problem.palette, problem.grid
    if grid.graph is not None:
        return palette, 2
    if pictures.editor_of(palette) and grid.kind != "cube":
        return palette, 1
    side = min(max(math.isqrt(MOST_PIXELS // math.prod(grid.size[:2])) // 2, 2), _PLAIN_SIDE)
    faces = list(pictures.tile_art(palette)[:-1])
    is_plain = faces[0].size == 4
    for index, tile in enumerate(palette):
        if tile.art is not None or is_colour(tile.drawn_as):
            continue
        if tile.drawn_as in (" ", EMPTY_NAME if grid.kind == "cube" else " "):
            faces[index] = np.zeros_like(faces[index])
        elif is_plain and side >= _PLAIN_SIDE // 2 and grid.stagger is None:
            faces[index] = lettered(tile.drawn_as[:2], faces[index][0, 0], (side, side))
    palette = pictures.palette_of(faces)
    needs_room = pictures.cell_pixels(palette) == 1 and (grid.stagger or problem.objects)
    return palette, side if needs_room else 1
