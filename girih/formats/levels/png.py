"""Levels as pictures, and pictures as levels again."""

import math
import warnings
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from girih.errors import InputError
from girih.formats import images
from girih.formats.levels.json_level import StoredObject, restored, stored
from girih.formats.saved import Notice, Saved
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, canonical_name
from girih.render.pictures import draw, is_tabular, mean_colours, png_bytes, tile_art
from girih.util import limits
from girih.util.arrays import Bools, Ints, Pixels

_NOTES_KEY = "girih"
_MOST_BYTES = 2**19  # of a note's cells, so that Pillow, which reads 1 MB of text, takes it
_UNKNOWN = "unknown art"

_Looks = Mapping[int, list[str]]
"""By the checksum of some art, the tiles that have it. An empty name is a hole."""


class _Shaped(msgspec.Struct):
    """A level whose cells cannot be cut from its picture, such as one with objects."""

    checksum: int  # of the pixels
    shape: list[int]
    tile_names: list[str]
    tiles: bytes  # indices, compressed; empty if there are too many
    colours: bytes = b""  # each tile's mean, as RGBA
    objects: list[StoredObject] | None = None


class _Notes(msgspec.Struct, omit_defaults=True):
    """The metadata that girih writes into a PNG. It is ignored where the pixels were edited."""

    scale: int = 1
    cell: tuple[int, int] = (1, 1)  # height and width, at scale 1
    looks: dict[int, list[str]] = {}
    twins: bytes = b""  # for each cell, which it holds of the tiles that look the same
    shaped: _Shaped | None = None
    kind: Literal["square", "hex", "staggered"] = "square"
    stagger: str | None = None


def write(saved: Saved) -> bytes:
    level = saved.level
    picture, notes = draw(level, saved.scale), _Notes(int(saved.scale))
    if level.stagger is not None:
        notes = msgspec.structs.replace(notes, kind=level.kind, stagger=level.stagger)
    if is_tabular(level, saved.scale) and not level.objects:
        notes.cell, (notes.looks, ranks) = _cell_of(level.palette), _looks_of(level.palette)
        has_twins = ranks[:-1].any() or (ranks[-1] and level.tiles.min() < 0)
        if has_twins and 2 * level.tiles.size <= _MOST_BYTES:
            notes.twins = ranks[level.tiles].tobytes()
    else:
        tiles = zlib.compress(level.tiles.astype("<i4").tobytes())
        notes.shaped = _Shaped(
            zlib.crc32(images.pixels_of(picture).data),
            list(level.tiles.shape),
            list(level.tile_names),
            tiles if len(tiles) <= _MOST_BYTES else b"",
            mean_colours(level.palette)[:-1].tobytes(),
            stored(level.objects),
        )
    if len(note := msgspec.json.encode(notes)) > 2 * _MOST_BYTES:
        shaped = notes.shaped and msgspec.structs.replace(notes.shaped, objects=None)
        note = msgspec.json.encode(msgspec.structs.replace(notes, looks={}, shaped=shaped))
    text = PngInfo()
    for key, value in saved.origin.items():
        text.add_text(key, str(value))
    text.add_text(_NOTES_KEY, note.decode(), zip=True)
    return png_bytes(picture, pnginfo=text, compress_level=3)


def read(source: Path | Any, palette: Palette | None) -> Level:
    """The level that a picture shows: by girih's note, in a palette's art, or in its colours."""
    image = images.lossless_image(source)
    pixels, notes = images.pixels_of(image), _notes_of(image)
    if (labels := images.labels_of(image)) is not None and (
        palette is None or palette.values is not None
    ):
        return Level.from_values(labels)
    if palette is None:
        return _by_notes(pixels, notes) or Level.from_pixels(pixels)
    if notes.shaped is not None:
        if level := _by_notes(pixels, notes):
            return level
        raise InputError("the cells cannot be told from this picture; give the level as JSON")
    # Tiles without art get their colours by their order, which may have changed.
    if any(tile.art is None for tile in palette):
        level = _by_notes(pixels, notes)
        if level and not set(palette.names).isdisjoint(level.tile_names):
            return level
    if notes == _Notes() and _cell_of(palette) == (1, 1) and (side := images.block_side(pixels)):
        doubt = f"each pixel is read as a cell, though the picture is made of {side}x{side} blocks"
        warnings.warn(f"{doubt}; if it is enlarged, scale it down", Notice, stacklevel=2)
    return _by_art(pixels, palette, notes)


def read_noted(image: Image.Image) -> Level | None:
    """The level that girih drew, if the picture still has its note and fits it."""
    notes = _notes_of(image)
    return _by_notes(images.pixels_of(image), notes) if notes != _Notes() else None


def read_mask(source: Path | Any) -> Bools:
    """The opaque part of a picture or, if all is opaque, the light part; if none is, not black."""
    image = images.image_of(source)
    level = read_noted(image)
    pixels = images.pixels_of(image) if level is None else mean_colours(level.palette)[level.tiles]
    if not (opaque := pixels[..., 3] >= 128).all():
        return opaque
    grey = np.asarray(Image.fromarray(pixels.reshape(1, -1, 4)).convert("L")).reshape(opaque.shape)
    if grey.max() >= 128:
        return grey >= 128
    return (grey if (labels := images.labels_of(image)) is None else labels) > 0


def _notes_of(image: Image.Image) -> _Notes:
    try:
        return msgspec.json.decode(str(image.info.get(_NOTES_KEY, "{}")), type=_Notes)
    except msgspec.MsgspecError:
        return _Notes()


def _by_notes(pixels: Pixels, notes: _Notes) -> Level | None:
    if notes.shaped is not None:
        level = _unpacked(pixels, notes.shaped)
    elif min(notes.scale, *notes.cell) > 0 and _fits(pixels, notes.scale, notes.cell):
        if images.enlargement(pixels) % notes.scale:
            return None
        pixels = pixels[:: notes.scale, :: notes.scale]
        # Without the cells' ranks, only tiles that have a look of their own can be named.
        looks = {
            look: names
            for look, names in notes.looks.items()
            if notes.twins or sum(map(bool, names)) < 2
        }
        if not looks:
            return Level.from_pixels(pixels) if notes.scale > 1 and notes.cell == (1, 1) else None
        level = _level(*_cut(pixels, notes.cell), looks, notes.twins)
    else:
        return None
    if level is None or _UNKNOWN in level.tile_names:
        return None
    palette = Palette(_with_colour_tag(tile, level.palette) for tile in level.palette)
    return replace(level, palette=palette).laid_out(notes.kind, notes.stagger)


def _with_colour_tag(tile: Tile, palette: Palette) -> Tile:
    """A plain tile answers to its colour too, as those of any other picture do."""
    if tile.art is None or tile.art.size > 4 or (colour := _name_of(tile.art)) in palette:
        return tile
    return replace(tile, tags=frozenset([colour]))


def _unpacked(pixels: Pixels, shaped: _Shaped) -> Level | None:
    if shaped.checksum == zlib.crc32(pixels.data) and len(shaped.shape) in (2, 3):
        limits.CELLS.check(cells := math.prod(shaped.shape), "the level")
        with suppress(zlib.error, ValueError):
            raw = zlib.decompressobj().decompress(shaped.tiles, 4 * max(cells, 1))
            art = dict(enumerate(np.frombuffer(shaped.colours, np.uint8).reshape(-1, 1, 1, 4)))
            own = Palette(Tile(name, art=art.get(n)) for n, name in enumerate(shaped.tile_names))
            level = Level.from_indices(np.frombuffer(raw, "<i4").reshape(shaped.shape), own)
            return replace(level, objects=restored(shaped.objects))
    return None


def _by_art(pixels: Pixels, palette: Palette, notes: _Notes) -> Level:
    """The level at the scale at which the most cells look like a tile."""
    cell, (looks, _) = _cell_of(palette), _looks_of(palette)
    largest = images.enlargement(pixels)
    cuts = (
        _cut(pixels[::scale, ::scale], cell)
        for scale in dict.fromkeys([notes.scale, *range(1, largest + 1)])
        if scale > 0 and largest % scale == 0 and _fits(pixels, scale, cell)
    )

    def unmatched(cut: tuple[Pixels, Ints]) -> float:
        return float(np.array([zlib.crc32(art.data) not in looks for art in cut[0]])[cut[1]].mean())

    if (best := min(cuts, key=unmatched, default=None)) is None:
        raise InputError(f"the picture is not a whole number of {cell[1]}x{cell[0]} tiles")
    return _level(*best, looks, notes.twins).laid_out(notes.kind, notes.stagger)


def _fits(pixels: Pixels, scale: int, cell: tuple[int, int]) -> bool:
    return not (len(pixels) % (scale * cell[0]) or pixels.shape[1] % (scale * cell[1]))


def _cell_of(palette: Palette) -> tuple[int, int]:
    height, width = tile_art(palette).shape[1:3]
    return height, width


@lru_cache(maxsize=8)
def _looks_of(palette: Palette) -> tuple[dict[int, list[str]], Ints]:
    """The tiles of each look, and each tile's place among those. The last tile is a hole."""
    looks: dict[int, list[str]] = {}
    ranks = []
    for name, art in zip([*palette.names, ""], tile_art(palette), strict=True):
        twins = looks.setdefault(zlib.crc32(art.tobytes()), [])
        ranks.append(len(twins))
        twins.append(name)
    return looks, np.array(ranks, "<u2")


def _cut(pixels: Pixels, cell: tuple[int, int]) -> tuple[Pixels, Ints]:
    """The distinct art of the cells, and which of it each cell has."""
    height, width = cell
    shape = len(pixels) // height, pixels.shape[1] // width
    cells = pixels.reshape(shape[0], height, shape[1], width * 4).swapaxes(1, 2)
    flat = np.ascontiguousarray(cells).reshape(-1, height * width * 4)
    codes = flat.view(np.uint32 if height == width == 1 else f"V{flat.shape[1]}").ravel()
    distinct, which = np.unique(codes, return_inverse=True)
    return distinct.view(np.uint8).reshape(-1, height, width, 4), which.reshape(shape)


def _level(arts: Pixels, which: Ints, looks: _Looks, twins: bytes) -> Level:
    """Each cell's tile, from those that look like it. Other art is named by its colour."""
    options = [looks.get(zlib.crc32(art.data)) or [_name_of(art)] for art in arts]
    counts = np.array([len(names) for names in options])
    picks = (counts.cumsum() - counts)[which]
    if len(twins) == 2 * which.size:
        picks += np.frombuffer(twins, "<u2").reshape(which.shape) % counts[which]
    elif alike := [names for names in options if sum(map(bool, names)) > 1]:
        raise InputError(
            f'the tiles "{alike[0][0]}" and "{alike[0][1]}" look the same, so a picture cannot '
            "tell them apart; give the level as CSV or JSON"
        )
    found = [(name, art) for names, art in zip(options, arts, strict=True) for name in names]
    art_of = dict(found[pick] for pick in np.flatnonzero(np.bincount(picks.ravel())))
    ordered = dict.fromkeys([*(name for names in looks.values() for name in names), *art_of])
    palette = Palette(Tile(name, art=art_of[name]) for name in ordered if name and name in art_of)
    indices = np.array([palette.indices.get(name, -1) for name, _ in found], np.int32)
    return Level(indices[picks], palette)


def _name_of(art: Pixels) -> str:
    if (art != art[0, 0]).any():
        return _UNKNOWN
    return canonical_name(f"#{art[0, 0].tobytes().hex()}")
