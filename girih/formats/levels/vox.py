"""Levels as voxels, and voxels as levels again."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from girih.errors import InputError
from girih.formats.saved import Saved
from girih.formats.vox_file import encode_volume, read_volume
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import TRANSPARENT, Tile, colour_art
from girih.models.topology.grid import size_text
from girih.render.pictures import tile_voxels
from girih.render.volumes import assembled, voxel_codes
from girih.util import limits


def write(saved: Saved) -> bytes:
    saved.level.grid().require_kind(("square", "cube"), "a .vox file")
    return encode_volume(assembled(saved.level.tiles, tile_voxels(saved.level.palette)))


def read(path: Path, palette: Palette | None) -> Level:
    """An example of colours or, given a palette, the level that is built of its tiles."""
    volume = read_volume(path)
    if palette is None:
        limits.CELLS.check(volume.numbers.size, "the example")
        used, tiles = np.unique(volume.numbers, return_inverse=True)
        colours = Level.from_pixels(volume.colours[used][None])
        return replace(colours, tiles=colours.tiles[0][tiles].reshape(volume.numbers.shape))
    art = tile_voxels(palette)
    counts, rest = np.divmod(volume.numbers.shape, art.numbers.shape[1:])
    if rest.any():
        side = size_text(art.numbers.shape[:0:-1])
        raise InputError(f"the model is not a whole number of {side} tiles")
    same_numbers = np.array_equal(volume.colours[: len(art.colours)], art.colours)
    found, wanted = (
        part.numbers.astype(np.uint32) if same_numbers else voxel_codes(part.voxels)
        for part in (volume, art)
    )
    split = np.stack([counts, art.numbers.shape[1:]], axis=1).ravel()
    rows = np.ascontiguousarray(found.reshape(split).transpose(0, 2, 4, 1, 3, 5))
    rows = rows.reshape(counts.prod(), -1)
    looks, tiles = np.unique(rows.view(f"V{rows[0].nbytes}"), return_inverse=True)
    known: dict[bytes, list[str]] = {}
    for name, block in zip(palette.names, wanted, strict=False):
        known.setdefault(block.tobytes(), []).append(name)
    names, which = np.unique(
        [_name_of(look.tobytes(), known) for look in looks], return_inverse=True
    )
    level = which[tiles].reshape(counts[1:] if counts[0] == 1 else counts).astype(np.int32)
    # A hole is air too, so a tile that is air must not count against one.
    air = dict.fromkeys(known.get(bytes(wanted[0].nbytes), ()), colour_art(TRANSPARENT))
    return Level(level, Palette(Tile(name, art=air.get(name)) for name in names.tolist()))


def _name_of(look: bytes, known: dict[bytes, list[str]]) -> str:
    if look not in known:
        return "unknown voxels" if any(look) else TRANSPARENT
    first, *others = known[look]
    if others:
        raise InputError(
            f'the tiles "{first}" and "{others[0]}" look the same, so voxels cannot tell them '
            "apart; give the level as CSV or JSON"
        )
    return first
