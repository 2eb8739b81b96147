"""Levels as pictures, and pictures as levels again."""

import math
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from PIL.PngImagePlugin import PngInfo

from girih.errors import InputError
from girih.formats.images import open_image, pixels_of
from girih.formats.saved import Saved
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import TRANSPARENT, Tile
from girih.render.pictures import draw, is_tabular, png_bytes, tile_art
from girih.util import limits
from girih.util.arrays import Ints, Pixels

_NOTES_KEY = "girih"
_MOST_BYTES = 2**19  # Pillow reads no longer text


class _Shaped(msgspec.Struct):
    """A level whose cells cannot be cut from its picture, such as an isometric one."""

    checksum: int  # of the pixels
    shape: list[int]
    tile_names: list[str]
    tiles: bytes  # indices, compressed; empty if there are too many


class _Notes(msgspec.Struct, omit_defaults=True):
    """What the pixels do not say. It is believed only as far as they agree with it."""

    scale: int = 1
    twins: bytes = b""  # for each cell, which it holds of the tiles that look the same
    shaped: _Shaped | None = None


class _Reading(NamedTuple):
    """A picture cut into cells at one scale."""

    looks: Ints  # a number for each cell; equal for cells that look the same
    options: list[list[int]]  # the tiles that have each look
    names: list[str]  # the palette's, then one for each look that no tile has
    unmatched: float  # the share of cells that have such a look


def write(saved: Saved) -> bytes:
    level = saved.level
    picture = draw(level, saved.scale)
    notes = _Notes(int(saved.scale))
    ranks = np.zeros(len(level.palette) + 1, "<u2")
    for twins in _tiles_by_look(level.palette).values():
        ranks[twins] = range(len(twins))
    if not is_tabular(level, saved.scale):
        tiles = zlib.compress(level.tiles.astype("<i4").tobytes())
        shape, names = list(level.tiles.shape), list(level.tile_names)
        notes.shaped = _Shaped(
            _checksum(pixels_of(picture)), shape, names, tiles if len(tiles) <= _MOST_BYTES else b""
        )
    elif ranks.any() and 2 * level.tiles.size <= _MOST_BYTES:
        notes.twins = ranks[level.tiles].tobytes()
    text = PngInfo()
    for key, value in saved.origin.items():
        text.add_text(key, str(value))
    text.add_text(_NOTES_KEY, msgspec.json.encode(notes).decode(), zip=True)
    return png_bytes(picture, pnginfo=text, compress_level=3)


def read(path: Path, palette: Palette | None) -> Level:
    image = open_image(path)
    try:
        notes = msgspec.json.decode(image.info.get(_NOTES_KEY, "{}"), type=_Notes)
    except msgspec.MsgspecError:
        notes = _Notes()
    if notes.shaped is not None and palette is not None:
        return _from_notes(pixels_of(image), notes.shaped)
    return from_picture(pixels_of(image), palette, notes)


def from_picture(pixels: Pixels, palette: Palette | None, notes: _Notes | None = None) -> Level:
    """An example of colours or, given a palette, the level that is drawn in its art."""
    if palette is None:
        return Level.from_pixels(pixels)
    notes = notes or _Notes()
    height, width = tile_art(palette).shape[1:3]
    largest = _largest_scale(pixels)
    scales = [scale for scale in (notes.scale, *range(1, largest + 1)) if scale > 0]
    readings = (
        _cut(pixels[::scale, ::scale], palette)
        for scale in dict.fromkeys(scales)
        if largest % scale == 0
        and len(pixels) % (scale * height) == pixels.shape[1] % (scale * width) == 0
    )
    best = min(readings, key=lambda reading: reading.unmatched, default=None)
    if best is None:
        raise InputError(f"the picture is not a whole number of {width}x{height} tiles")
    tiles = _pick(best.options, best.looks.ravel(), notes, palette)
    return Level(tiles.reshape(best.looks.shape), Palette(map(Tile, best.names)))


def _from_notes(pixels: Pixels, shaped: _Shaped) -> Level:
    if shaped.checksum == _checksum(pixels) and len(shaped.shape) in (2, 3):
        limits.CELLS.check(cells := math.prod(shaped.shape), "the level")
        with suppress(zlib.error, ValueError):
            raw = zlib.decompressobj().decompress(shaped.tiles, 4 * max(cells, 1))
            tiles = np.frombuffer(raw, "<i4").reshape(shaped.shape)
            return Level.from_indices(tiles, Palette(map(Tile, shaped.tile_names)))
    raise InputError("the cells cannot be told from this picture; give the level as JSON")


def _checksum(pixels: Pixels) -> int:
    return zlib.crc32(pixels.tobytes())


def _largest_scale(pixels: Pixels) -> int:
    """The side of the largest squares of one colour that the picture is made of."""
    codes = pixels.view(np.uint32)[..., 0]
    changes = [
        np.flatnonzero((lines[1:] != lines[:-1]).any(axis=1)) + 1 for lines in (codes, codes.T)
    ]
    return math.gcd(*codes.shape, *np.concatenate(changes).tolist())


def _tiles_by_look(palette: Palette) -> dict[bytes, list[int]]:
    looks: dict[bytes, list[int]] = {}
    for index, art in enumerate(tile_art(palette)[:-1]):
        looks.setdefault(art.tobytes(), []).append(index)
    return looks


def _cut(pixels: Pixels, palette: Palette) -> _Reading:
    """Match each cell to a tile. What matches none becomes a new tile, after the palette's."""
    height, width = tile_art(palette).shape[1:3]
    shape = len(pixels) // height, pixels.shape[1] // width
    cells = pixels.reshape(shape[0], height, shape[1], width * 4).swapaxes(1, 2)
    flat = np.ascontiguousarray(cells).reshape(-1, height * width * 4)
    codes = flat.view(np.uint32 if height == width == 1 else f"V{flat.shape[1]}").ravel()
    distinct, which = np.unique(codes, return_inverse=True)
    looks, numbers = _tiles_by_look(palette), {name: n for n, name in enumerate(palette.names)}
    options = [
        looks.get(look) or [numbers.setdefault(_name_of(look), len(numbers))]
        for look in (code.tobytes() for code in distinct)
    ]
    unmatched = np.array([tiles[0] >= len(palette) for tiles in options])[which].mean()
    return _Reading(which.reshape(shape), options, list(numbers), unmatched)


def _name_of(look: bytes) -> str:
    if look != look[:4] * (len(look) // 4):
        return "unknown art"
    return TRANSPARENT if not look[3] else f"#{look[:4].hex()}"[: 7 if look[3] == 255 else 9]


def _pick(options: list[list[int]], which: Ints, notes: _Notes, palette: Palette) -> Ints:
    """Each cell's tile, from those that look like it."""
    counts = np.array([len(twins) for twins in options])
    ranks = np.zeros(len(which), np.intp)
    if len(notes.twins) == 2 * len(which):
        ranks = np.frombuffer(notes.twins, "<u2") % counts[which]
    elif counts.max() > 1:
        first, second = (palette.names[index] for index in max(options, key=len)[:2])
        raise InputError(
            f'the tiles "{first}" and "{second}" look the same, so a picture cannot tell them '
            "apart; give the level as CSV or JSON"
        )
    tiles: Ints = np.concatenate(options).astype(np.int32)[
        (counts.cumsum() - counts)[which] + ranks
    ]
    return tiles
