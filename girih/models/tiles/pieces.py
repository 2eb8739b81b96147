"""Pieces of several cells. Each cell of each variant is an ordinary tile."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from girih.errors import InputError, unknown
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import POSES, compose, posed_array
from girih.models.tiles.tile import STEPS, TRANSPARENT, Edge, Offset, PieceCell, Tile, beside
from girih.models.tiles.voxels import VoxelTile, changed
from girih.models.topology.grid import size_text
from girih.util import limits
from girih.util.arrays import Pixels

Block = NDArray[np.object_]  # [z, y, x]: a tile, or None where the piece has no cell

_NO_CELL = ("", "?", " ", TRANSPARENT)


def block_of_size(name: str, size: Sequence[int]) -> Block:
    limits.TILES.check(math.prod(size), "the piece, with a tile for each cell,")
    return np.full((*size, 1)[2::-1], Tile(name))


def block_of_tiles(names: NDArray[Any], palette: Palette) -> Block:
    """The tiles of a drawing. `?` is no cell, and neither is a blank that is not a tile."""

    def tile_named(name: str) -> Tile | None:
        if name in palette.indices and name != "?":
            return palette[palette.indices[name]]
        if name not in _NO_CELL:
            raise unknown("tile", name, palette.names)
        return None

    limits.TILES.check(names.size, "the piece, with a tile for each cell,")
    return np.asarray(np.frompyfunc(tile_named, 1, 1)(names).reshape(-1, *names.shape[-2:]))


def piece_tiles(
    name: str, block: Block, given: Mapping[str, Any], poses: Sequence[int], palette: Palette
) -> list[Tile]:
    """The cells of a piece's distinct variants. `given` are fields of `Tile`, for the whole."""
    from scipy import ndimage

    if (clusters := ndimage.label(block.astype(bool))[1]) != 1:
        raise InputError(
            "the cells of a piece must join side to side; fill the gaps with a tile"
            if clusters
            else "the piece has no cell"
        )
    own = _shared_out(changed(Tile(name), given), block, palette)
    posed = [_posed(block, own, given, pose, palette) for pose in POSES]
    looks = [_look(cells, with_art=True) for cells in posed]
    firsts: dict[Hashable, int] = {}
    for pose in poses:
        firsts.setdefault(looks[pose], pose)
    names = {
        pose: f"{name} {number}" if len(poses) > 1 else name
        for number, pose in enumerate(firsts.values())
    }

    def variant_in(pose: int) -> int:
        """As for a single tile: the one that looks so, or else one that joins so; or -1."""
        joints = _look(posed[pose], with_art=False)
        alike = (first for first in names if _look(posed[first], with_art=False) == joints)
        return firsts.get(looks[pose], next(alike, -1))

    images = [names.get(variant_in(pose)) for pose in POSES]
    tiles = []
    for first, variant in names.items():
        turns = _turns(posed[first], [images[compose(pose, first)] for pose in POSES])
        for offset, tile in _cells(posed[first]):
            place = PieceCell(variant, offset, tile.piece and tile.piece.copy_of)
            called = _cell_name(variant, offset, len(posed[first]))
            tiles.append(replace(tile, name=called, family=name, turns=turns[offset], piece=place))
    return tiles


def _turns(block: Block, images: Sequence[str | None]) -> dict[Offset, dict[int, str]]:
    """`Tile.turns` for each cell, given the variant that the whole becomes in each pose."""
    offsets = np.full(block.shape, None)
    turns: dict[Offset, dict[int, str]] = {}
    for offset, _ in _cells(block):
        offsets[offset], turns[offset] = offset, {}
    for pose, image in enumerate(images):
        for landing, offset in np.ndenumerate(posed_array(offsets, pose)):
            if offset is not None:
                turns[offset][pose] = _cell_name(image, landing, len(block)) if image else ""
    return turns


def _cell_name(variant: str, offset: Offset, layers: int) -> str:
    z, y, x = offset
    return f"{variant} x{x}y{y}" + (f"z{z}" if layers > 1 else "")


def _cells(block: Block) -> Iterator[tuple[Offset, Tile]]:
    return ((offset, tile) for offset, tile in np.ndenumerate(block) if tile is not None)


def _look(block: Block, with_art: bool) -> Hashable:
    return tuple((at, tile.name, tile.joints, with_art and tile.look) for at, tile in _cells(block))


def _shared_out(whole: Tile, block: Block, palette: Palette) -> Block:
    """For each cell, its part of the art, edges and exits of the whole."""
    offsets = dict(_cells(block))
    edges: dict[Offset, dict[str, Edge]] = {offset: {} for offset in offsets}
    for side, edge in whole.edges.items():
        outer = [offset for offset in offsets if beside(offset, side) not in offsets]
        outer.sort(key=lambda offset: [offset[at] for at in range(3) if not STEPS[side][at]])
        for offset, part in zip(outer, _cut_edge(edge, side, len(outer), palette), strict=True):
            edges[offset][side] = part
    own = np.full(block.shape, None)
    for offset in offsets:
        changes: dict[str, Any] = {"edges": edges[offset]}
        if isinstance(whole, VoxelTile):
            changes["voxels"] = _cut_art(whole.voxels, block.shape, offset)
        elif whole.art is not None:
            changes["art"] = _cut_art(whole.art, block.shape[1:], offset[1:])
        if whole.exits and len(whole.exits) == 1:  # a bridge's lanes must not meet inside
            inner = {side for side in STEPS if beside(offset, side) in offsets}
            changes["exits"] = (whole.exits[0] | inner,)
        own[offset] = replace(whole, **changes)
    return own


def _cut_edge(edge: Edge, side: str, cells: int, palette: Palette) -> list[Edge]:
    """An edge as long as a single tile's is that of every cell. A longer one is shared out."""
    if len(edge) in {1, *(len(tile.edges.get(side, ())) for tile in palette)}:
        return [edge] * cells
    length, rest = divmod(len(edge), cells)
    if rest:
        raise InputError(f"the {side} edge has {len(edge)} labels for {cells} cells")
    return [edge[start : start + length] for start in range(0, len(edge), length)]


def _cut_art(art: Pixels, shape: Sequence[int], offset: Offset) -> Pixels:
    if art.size == 4:  # a plain colour
        return art
    if np.mod(art.shape[:-1], shape).any():
        found, cells = size_text(art.shape[-2::-1]), size_text(shape[::-1])
        raise InputError(f"its art is {found}, which cannot be cut into {cells} equal cells")
    for axis, (count, place) in enumerate(zip(shape, offset, strict=True)):
        art = np.split(art, count, axis)[place]
    return art


def _posed(
    block: Block, own: Block, given: Mapping[str, Any], pose: int, palette: Palette
) -> Block:
    """The piece in a pose, less any margin of no cells."""
    cells = np.full(block.shape, None)
    for offset, tile in _cells(block):
        cell = own[offset].posed(pose)
        if (index := palette.indices.get(tile.name)) is not None:
            image = palette.posed(pose)[index]
            source = palette[image] if image >= 0 else tile
            copy = source if image >= 0 else tile.posed(pose)
            changes = {key: getattr(cell, key) for key in (*given, "weight")} | {
                "edges": {**copy.edges, **cell.edges},
                "tags": copy.tags | cell.tags,
                "piece": PieceCell("", offset, source),
            }
            # An editor's own tile could not be told from its copy when a map is read back.
            cell = changed(copy, changes | {"origin": None, "wang": None, "poses": (0,)})
        cells[offset] = cell
    cells = posed_array(cells, pose)
    return cells[np.ix_(*map(np.unique, cells.nonzero()))]
