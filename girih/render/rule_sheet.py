"""A problem's rules in figures, as pairs of tiles, and as a picture."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from girih.models.level import Level
from girih.models.rules.partial_patterns import drawn_cells
from girih.models.rules.relation import Relation
from girih.models.rules.rules import Rules
from girih.models.topology.grid import AXES, Axis
from girih.render.pictures import draw_table, enlarged, png_bytes, tile_art
from girih.util.arrays import Bools

MOST_PATTERNS = 2048  # on one sheet; the heaviest are shown
MOST_TILE_ROWS = 128
_GAP, _LINE, _LEAST_SIDE = 6, 14, 32
_PAPER, _INK = "#e8e6e1", "#222222"


def tile_pairs(rules: Rules, axis: Axis) -> Bools:
    """`[tile, next tile]`: the pairs along an axis that the rules have."""
    here, there = axis.overlap(rules.window)
    if not len(here):
        return rules.adjacency.get(axis.name, Relation.free(len(rules.palette))).table()
    pairs = np.zeros((len(rules.palette),) * 2, bool)
    drawn = drawn_cells(rules)
    both = drawn[:, there] & drawn[:, here]
    pairs[rules.blocks[:, there][both], rules.blocks[:, here][both]] = True
    return pairs


def neighbours_by_side(rules: Rules, axes: Sequence[Axis] | None = None) -> dict[str, Bools]:
    """`[tile, neighbour]` for each side of a tile."""
    sides: dict[str, Bools] = {}
    for axis in axes or AXES[: len(rules.window)]:
        pairs = tile_pairs(rules, axis)
        for side, legal in ((axis.backward, pairs.T), (axis.forward, pairs)):
            sides[side] = sides.get(side, legal) | legal  # a graph's side can meet several others
    return sides


def sheet_png(rules: Rules, axes: Sequence[Axis] | None = None) -> bytes:
    """Each pattern with its weight or, for a few single tiles, each with its neighbours."""
    longest = max(rules.window[-2:]) * max(tile_art(rules.palette).shape[1:3])
    scale = math.ceil(_LEAST_SIDE / longest)
    by_tile = not rules.overlapping and len(rules.palette) <= MOST_TILE_ROWS
    axes = axes or AXES[: len(rules.window)]
    rows = _tile_rows(rules, axes, scale) if by_tile else _pattern_rows(rules, scale)
    return png_bytes(_laid_out(rows))


_Row = list[tuple[str, Image.Image] | None]  # pictures under labels, and gaps


def _pattern_rows(rules: Rules, scale: int) -> list[_Row]:
    drawn = drawn_cells(rules).reshape(rules.patterns.shape)
    shown = np.where(drawn, rules.patterns, -1)
    order = np.argsort(-rules.weights, kind="stable")[:MOST_PATTERNS]
    items: _Row = [
        (
            f"{rules.weights[index]:g}",
            enlarged(draw_table(Level(shown[index], rules.palette)), scale),
        )
        for index in order
    ]
    columns = math.ceil(math.sqrt(2 * len(items)))
    return [items[start : start + columns] for start in range(0, len(items), columns)]


def _tile_rows(rules: Rules, axes: Sequence[Axis], scale: int) -> list[_Row]:
    palette = rules.palette
    art = [
        enlarged(draw_table(Level(np.array([[index]]), palette)), scale)
        for index in range(len(palette))
    ]
    sides = neighbours_by_side(rules, axes)
    rows = []
    for index, name in enumerate(palette.names):
        row: _Row = [(name, art[index]), None, None]
        for side in dict.fromkeys(axis.forward for axis in axes):
            others = np.flatnonzero(sides[side][index])
            row += [("" if place else side, art[other]) for place, other in enumerate(others)]
            row += [None] * (1 + sides[side].sum(axis=1).max() - len(others))
        rows.append(row[:-1])
    return rows


def _laid_out(rows: list[_Row]) -> Image.Image:
    assert rows[0][0] is not None
    width, height = np.add(rows[0][0][1].size, (_GAP, _GAP + _LINE)).tolist()
    sheet = Image.new("RGB", (len(rows[0]) * width + _GAP, len(rows) * height + _GAP), _PAPER)
    pen = ImageDraw.Draw(sheet)
    for y, row in enumerate(rows):
        for x, item in enumerate(row):
            if item is not None:
                left, top = _GAP + x * width, _GAP + y * height
                pen.text((left, top), item[0], _INK)
                sheet.paste(item[1], (left, top + _LINE), item[1])
    return sheet
