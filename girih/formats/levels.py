"""The file formats of levels, by ending."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from girih.formats import images, text
from girih.formats.files import by_ending, naming
from girih.models.arrays import Bools
from girih.models.level import Level
from girih.models.regions import as_level, as_mask
from girih.models.tiles import Palette

Reader = Callable[[Path, Palette | None], Level]

READERS: dict[str, Reader] = {
    **dict.fromkeys(images.ENDINGS, lambda path, _: Level.from_pixels(images.pixels_of(path))),
    ".txt": text.read,
}


def read_level(source: Any, palette: Palette | None = None) -> Level:
    if isinstance(source, Path):
        with naming(source):
            return by_ending(READERS, source, "read")(source, palette)
    if images.is_picture(source):
        return Level.from_pixels(images.pixels_of(source))
    return as_level(source)


def read_mask(source: Any) -> Bools:
    if images.is_picture(source) or (
        isinstance(source, Path) and source.suffix.lower() in images.ENDINGS
    ):
        return images.mask_of(images.pixels_of(source))
    return as_mask(source if isinstance(source, np.ndarray) else read_level(source))
