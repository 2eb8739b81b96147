"""A lint's findings as an HTML page, with pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, is_colour
from girih.models.tiles.voxels import VoxelTile
from girih.render.pictures import draw, resized, tile_art
from girih.reports import html
from girih.util.arrays import Pixels
from girih.util.files import AnyPath, by_ending, write_files

MOST_TILES = 512  # in the page's gallery
_LETTERED = 48  # pixels; the side of a tile that has no art but its name
_LARGEST_ART = 96  # pixels
_SMALL, _LARGE = 72, 192  # CSS pixels
_MARK = (225, 29, 46, 255)


@dataclass(frozen=True, eq=False)
class Figure:
    """A few tiles with a caption. A marked cell is framed; if it has no tile, it is crossed out."""

    level: Level
    caption: str
    marked: Sequence[int] = ()  # cell numbers

    @classmethod
    def of_tile(cls, palette: Palette, tile: int) -> "Figure":
        shape = (1, 1, 1) if isinstance(palette[tile], VoxelTile) else (1, 1)
        return cls(Level(np.full(shape, tile), palette), palette.names[tile])

    @property
    def side(self) -> int:
        """The CSS pixels that it may take."""
        layers = len(self.level.tiles) if self.marked and self.level.tiles.ndim == 3 else 1
        longest = max(self.level.size)
        return {1: _SMALL, 2: _LARGE // 2}.get(longest, _LARGE * min(layers, 2))

    def image(self) -> Image.Image:
        palette, tiles = _legible(self.level.palette), self.level.tiles.copy()
        art, extra = tile_art(palette), []
        for cell in self.marked:
            shown = int(tiles.flat[cell])
            framed = _framed(art[shown], shown < 0, ringed=self.level.stagger is not None)
            extra.append(Tile(f"\0{cell}", art=framed))
            tiles.flat[cell] = len(palette) + len(extra) - 1
        palette = Palette([*palette, *extra]) if extra else palette
        if extra and tiles.ndim == 3:  # a block would hide its middle, so the layers lie in a row
            parted = np.pad(tiles, [(0, 0), (0, 0), (0, 1)], constant_values=-1)
            return draw(Level(np.hstack(list(parted))[:, :-1], palette))
        return draw(replace(self.level, tiles=tiles, palette=palette))


@dataclass(frozen=True, eq=False)
class Picture:
    """A figure that something else draws."""

    image: Callable[[], Image.Image]
    caption: str
    side = 2 * _LARGE


def require_html(path: Path) -> None:
    by_ending({".html": None, ".htm": None}, path, "write a report to")


def write_report(path: AnyPath, title: str, report: object, palette: Palette) -> None:
    require_html(Path(path))
    tiles = [Figure.of_tile(palette, tile) for tile in range(min(len(palette), MOST_TILES))]
    page = html.render("lint.html", title=title, report=report, tiles=tiles)
    write_files({Path(path): page.encode(errors="replace")})


@lru_cache(maxsize=8)
def _legible(palette: Palette) -> Palette:
    """Tiles of one modest size, on which a name stands in for art that is lacking."""
    arts = tile_art(palette)
    shrink = -(-max(arts.shape[1:3]) // _LARGEST_ART)
    height, width = (max(length // shrink, 1) for length in arts.shape[1:3])
    tiles = []
    for tile, art in zip(palette, arts, strict=False):
        if tile.art is None and not is_colour(tile.name):
            tile = replace(tile, art=lettered(tile.name, art[0, 0]), origin=None)
        elif shrink > 1:
            tile = Tile(tile.name, art=resized(art, height, width))
        tiles.append(tile)
    return Palette(tiles)


def lettered(name: str, colour: Pixels | None) -> Pixels:
    """Art that is a name on a colour, or on white."""
    colour = np.full(4, 255, np.uint8) if colour is None else colour
    face = Image.new("RGBA", (_LETTERED, _LETTERED), tuple(colour.tolist()))
    text = " ".join(name.split())[:8]
    font = ImageFont.load_default(_LETTERED / max(len(text) * 0.62, 2))
    ink = "black" if colour[:3] @ (0.3, 0.6, 0.1) > 128 else "white"
    ImageDraw.Draw(face).text((_LETTERED / 2, _LETTERED / 2), text, ink, font, anchor="mm")
    return np.asarray(face)


def _framed(art: Pixels, crossed: bool, ringed: bool) -> Pixels:
    """A tile's art, enlarged by a whole factor so that a thin frame fits round it."""
    scale = -(-_LETTERED // min(art.shape[:2]))
    face = Image.fromarray(art.repeat(scale, axis=0).repeat(scale, axis=1))
    pen, right, bottom = ImageDraw.Draw(face), face.width - 1, face.height - 1
    if crossed:
        pen.rectangle((0, 0, right, bottom), "white")
        pen.line((0, 0, right, bottom), _MARK, 3)
        pen.line((0, bottom, right, 0), _MARK, 3)
    if ringed:  # a hexagon or a diamond would cut a frame off
        pen.circle((right / 2, bottom / 2), min(right, bottom) * 0.4, outline=_MARK, width=3)
    else:
        pen.rectangle((0, 0, right, bottom), outline=_MARK, width=3)
    return np.asarray(face)
