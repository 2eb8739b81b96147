"""Tiles from pictures, and rules from the pixels along their edges."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from girih.errors import InputError
from girih.formats.images import pixels_of
from girih.formats.levels.registry import is_vox
from girih.formats.vox_file import read_volume
from girih.models.level import Level
from girih.models.rules.relation import Relation
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, canonical_name
from girih.models.tiles.voxels import VoxelTile, changed
from girih.models.topology.grid import Axis, Grid
from girih.render.pictures import require_one_size, tile_art, tile_voxels
from girih.util import limits
from girih.util.arrays import Floats, Ints, Pixels


class Cutter:
    """Cuts pictures into tiles, named "0", "1", ... in the order that they first appear."""

    def __init__(self, tile_size: int | Sequence[int], margin: int, spacing: int) -> None:
        size = [tile_size] * 2 if isinstance(tile_size, int) else tile_size
        if len(size) != 2:
            raise InputError(f"tile_size must be one number or two, not {list(size)}")
        self._width, self._height = size
        self._margin, self._spacing = margin, spacing
        self._tiles: dict[bytes, Tile] = {}

    def cut(self, pixels: Pixels) -> Level:
        rows, columns = (
            self._spans(len(pixels), self._height),
            self._spans(pixels.shape[1], self._width),
        )
        if not rows or not columns:
            gaps = f" with a margin of {self._margin} and a spacing of {self._spacing}"
            raise InputError(
                f"the picture is {pixels.shape[1]}x{len(pixels)}, which is not a whole number of "
                f"{self._width}x{self._height} tiles"
                + (gaps if self._margin or self._spacing else "; has it a margin or spacing?")
            )
        tiles = [[self._number(pixels[row, column]) for column in columns] for row in rows]
        return Level(np.array(tiles, np.int32), Palette(self._tiles.values()))

    def _spans(self, length: int, side: int) -> list[slice]:
        """Where the tiles lie along one axis; none, if more than a last gap would be left over."""
        margin, spacing = self._margin, self._spacing
        starts = range(margin, length - side + 1, side + spacing)
        fits = starts and length - starts[-1] - side in (0, margin, spacing, margin + spacing)
        return [slice(start, start + side) for start in starts] if fits else []

    def _number(self, art: Pixels) -> int:
        look = art.tobytes()
        if look not in self._tiles:
            limits.TILES.check(len(self._tiles) + 1, "the picture", "check tile_size")
            self._tiles[look] = Tile(str(len(self._tiles)), art=art.copy())
        return int(self._tiles[look].name)


def read_art(source: Any) -> dict[str, Pixels]:
    """A picture or a `.vox` model, as a field of a tile."""
    if is_vox(source):
        return {"voxels": read_volume(source).voxels}
    return {"art": pixels_of(source)}


def read_pictures(paths: Sequence[Path]) -> Palette:
    """A tile for each file, named by its path from the folder that they share, less the ending."""
    folder = os.path.commonpath([path.absolute().parent for path in paths])
    names = (path.absolute().relative_to(folder).with_suffix("").as_posix() for path in paths)
    return Palette(
        changed(Tile(canonical_name(normalize("NFC", name))), read_art(path))  # macOS has NFD
        for name, path in zip(names, paths, strict=True)
    )


def with_matched_edges(rules: Rules, grid: Grid, tolerance: float) -> Rules:
    """Tiles may touch where their outermost pixels agree, whatever the rules said before.

    They agree if no channel differs by more than `tolerance` on average along the edge.
    """
    grid.require_kind(["square", "cube"], "match_edges")
    if rules.overlapping:
        raise InputError('match_edges needs single tiles; use model = "adjacent"')
    adjacency = {}
    for axis, edges, near, far in facing_edges(rules.palette, grid):
        if tolerance:
            alike = np.array([edge_distance(edge, edges) <= tolerance for edge in edges])
            adjacency[axis.name] = Relation.from_table(alike[np.ix_(near, far)])
        else:
            adjacency[axis.name] = Relation.equal(near, far)
    return replace(rules, adjacency=adjacency, edge_tolerance=tolerance)


def facing_edges(palette: Palette, grid: Grid) -> Iterator[tuple[Axis, Ints, Ints, Ints]]:
    """By axis: the distinct `[edge, pixel, RGBA]`, and which each tile has ahead and behind."""
    has_voxels = any(isinstance(tile, VoxelTile) for tile in palette)
    for tile in palette:
        if tile.art is None:
            raise InputError(f'match_edges needs art, and the tile "{tile.stem}" has none')
        if (has_voxels or grid.kind == "cube") and not (
            isinstance(tile, VoxelTile) or tile.is_plain
        ):
            raise InputError(f'match_edges needs voxels here, and "{tile.stem}" has a flat picture')
    require_one_size(palette)
    art = (tile_voxels(palette).voxels if has_voxels else tile_art(palette)[:, None])[:-1]
    for axis in grid.axes:
        dimension, ends = 1 + int(np.abs(axis.step).argmax()), (-1, 0)[:: sum(axis.step)]
        faces = np.concatenate([art.take(end, dimension) for end in ends])
        edges, labels = np.unique(faces.reshape(len(faces), -1, 4), axis=0, return_inverse=True)
        near, far = np.split(labels.ravel(), 2)
        yield axis, edges.astype(np.int16), near, far


def edge_distance(edge: Ints, others: Ints) -> Floats:
    """What a tolerance is compared with."""
    return np.asarray(abs(others - edge).mean(axis=1).max(axis=1))
