"""Tiles cut from pictures, and rules from the pixels along their edges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from girih.errors import InputError
from girih.models.level import Level
from girih.models.rules.relation import Relation
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile
from girih.render.pictures import require_one_size, tile_art
from girih.util import limits
from girih.util.arrays import Ints, Pixels


class Cutter:
    """Cuts pictures into tiles, named "0", "1", ... in the order that they first appear."""

    def __init__(self, tile_size: int | Sequence[int]) -> None:
        size = [tile_size] * 2 if isinstance(tile_size, int) else tile_size
        if len(size) != 2:
            raise InputError(f"tile_size must be one number or two, not {list(size)}")
        self._width, self._height = size
        self._tiles: dict[bytes, Tile] = {}

    def cut(self, pixels: Pixels) -> Level:
        width, height = self._width, self._height
        if len(pixels) % height or pixels.shape[1] % width:
            raise InputError(
                f"the picture is {pixels.shape[1]}x{len(pixels)}, "
                f"which is not a whole number of {width}x{height} tiles"
            )
        cells = pixels.reshape(len(pixels) // height, height, -1, width, 4).swapaxes(1, 2)
        tiles = [[self._number(art) for art in row] for row in cells]
        return Level(np.array(tiles, np.int32), Palette(self._tiles.values()))

    def _number(self, art: Pixels) -> int:
        look = art.tobytes()
        if look not in self._tiles:
            limits.TILES.check(len(self._tiles) + 1, "the picture", "check tile_size")
            self._tiles[look] = Tile(str(len(self._tiles)), art=art.copy())
        return int(self._tiles[look].name)


def with_matched_edges(rules: Rules, tolerance: float) -> Rules:
    """Tiles may touch where their outermost pixels agree, whatever the rules said before.

    They agree if no channel differs by more than `tolerance` on average along the edge.
    """
    if rules.overlapping:
        raise InputError('match_edges needs single tiles; use model = "adjacent"')
    for tile in rules.palette:
        if tile.art is None:
            raise InputError(f'match_edges needs art, and the tile "{tile.name}" has none')
    require_one_size(rules.palette)
    art = tile_art(rules.palette)[:-1]
    adjacency = {
        "x": _matching(art[:, :, -1], art[:, :, 0], tolerance),
        "y": _matching(art[:, -1], art[:, 0], tolerance),
    }
    return replace(rules, adjacency=adjacency)


def _matching(near: Pixels, far: Pixels, tolerance: float) -> Relation:
    """Each is `[tile, pixel, RGBA]`."""
    edges, labels = np.unique(np.concatenate([near, far]), axis=0, return_inverse=True)
    near_labels, far_labels = np.split(labels.ravel(), 2)
    if not tolerance:
        return Relation.equal(near_labels, far_labels)
    wide: Ints = edges.astype(np.int16)
    alike = np.array([abs(wide - edge).mean(axis=1).max(axis=1) <= tolerance for edge in wide])
    return Relation.from_table(alike[np.ix_(near_labels, far_labels)])
