"""A lint's findings as an HTML page, with pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from girih.formats import html
from girih.formats.files import AnyPath, by_ending, write_files
from girih.formats.pictures import draw, resized, tile_art
from girih.models.arrays import Pixels
from girih.models.level import Level
from girih.models.tiles import Palette, Tile, is_colour

MOST_TILES = 512  # in the page's gallery
_LETTERED = 48  # pixels; the side of a tile that has no art but its name
_LARGEST_ART = 96  # pixels
_MARK = (225, 29, 46, 255)


@dataclass(frozen=True, eq=False)
class Figure:
    """A few tiles with a caption. A marked cell is framed; if it has no tile, it is crossed out."""

    level: Level
    caption: str
    marked: Sequence[int] = ()  # cell numbers

    @property
    def is_small(self) -> bool:
        return self.level.tiles.size == 1

    def image(self) -> Image.Image:
        palette, tiles = _legible(self.level.palette), self.level.tiles.copy()
        art, extra = tile_art(palette), []
        for cell in self.marked:
            shown = int(tiles.flat[cell])
            extra.append(Tile(f"\0{cell}", art=_framed(art[shown], crossed=shown < 0)))
            tiles.flat[cell] = len(palette) + len(extra) - 1
        palette = Palette([*palette, *extra]) if extra else palette
        return draw(replace(self.level, tiles=tiles, palette=palette))


@dataclass(frozen=True, eq=False)
class Picture:
    """A figure that something else draws."""

    image: Callable[[], Image.Image]
    caption: str
    is_small = False


def require_html(path: Path) -> None:
    by_ending({".html": None, ".htm": None}, path, "write a report to")


def write_report(path: AnyPath, title: str, report: object, palette: Palette) -> None:
    require_html(Path(path))
    tiles = [
        Figure(Level(np.array([[index]]), palette), name)
        for index, name in enumerate(palette.names[:MOST_TILES])
    ]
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
            tile = replace(tile, art=_lettered(tile.name, art[0, 0]), origin=None)
        elif shrink > 1:
            tile = Tile(tile.name, art=resized(art, height, width))
        tiles.append(tile)
    return Palette(tiles)


def _lettered(name: str, colour: Pixels) -> Pixels:
    face = Image.new("RGBA", (_LETTERED, _LETTERED), tuple(colour.tolist()))
    text = " ".join(name.split())[:8]
    font = ImageFont.load_default(_LETTERED / max(len(text) * 0.62, 2))
    ink = "black" if colour[:3] @ (0.3, 0.6, 0.1) > 128 else "white"
    ImageDraw.Draw(face).text((_LETTERED / 2, _LETTERED / 2), text, ink, font, anchor="mm")
    return np.asarray(face)


def _framed(art: Pixels, crossed: bool) -> Pixels:
    """A tile's art, enlarged by a whole factor so that a thin frame fits round it."""
    scale = -(-_LETTERED // min(art.shape[:2]))
    face = Image.fromarray(art.repeat(scale, axis=0).repeat(scale, axis=1))
    pen, right, bottom = ImageDraw.Draw(face), face.width - 1, face.height - 1
    if crossed:
        pen.rectangle((0, 0, right, bottom), "white")
        pen.line((0, 0, right, bottom), _MARK, 3)
        pen.line((0, bottom, right, 0), _MARK, 3)
    pen.rectangle((0, 0, right, bottom), outline=_MARK, width=3)
    return np.asarray(face)
