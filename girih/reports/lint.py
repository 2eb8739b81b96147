"""A lint's findings as an HTML page, with pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.voxels import VoxelTile
from girih.render.overlays import draw_framed
from girih.reports import html
from girih.util.files import AnyPath, by_ending, write_files

MOST_TILES = 512  # in the page's gallery
_SMALL, _LARGE = 72, 192  # CSS pixels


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
        return draw_framed(self.level, self.marked)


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
