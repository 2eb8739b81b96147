"""The file formats of levels, by ending. A new format is one module and a line in each table."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from girih.errors import InputError
from girih.formats import images, json_level, npy, png, text
from girih.formats.files import by_ending, naming, require_writable
from girih.formats.saved import Saved
from girih.models.arrays import Bools
from girih.models.level import Level
from girih.models.regions import as_level, as_mask
from girih.models.tiles import Palette

READERS: dict[str, Callable[[Path, Palette | None], Level]] = {
    **dict.fromkeys(images.ENDINGS, png.read),
    ".txt": text.read_txt,
    ".csv": text.read_csv,
    ".json": json_level.read,
    ".npy": npy.read,
}

WRITERS: dict[str, Callable[[Saved], bytes]] = {
    ".png": png.write,
    ".txt": text.write_txt,
    ".csv": text.write_csv,
    ".json": json_level.write,
    ".npy": npy.write,
}


def read_level(source: Any, palette: Palette | None = None) -> Level:
    """A level from a path, picture, array or rows.

    A palette says which tiles its art or indices stand for. Without one it is an example.
    """
    if isinstance(source, Path):
        with naming(source):
            return by_ending(READERS, source, "read")(source, palette)
    if images.is_picture(source):
        return png.from_picture(images.pixels_of(source), palette)
    return npy.from_array(source, palette) if isinstance(source, np.ndarray) else as_level(source)


def read_drawing(source: Any, palette: Palette, free: str | int | None) -> Level:
    """A partly drawn level. In a picture, a clear cell must not be open to two readings."""
    level = read_level(source, palette)
    if free is None and _is_image(source):
        for index, tile in enumerate(palette):
            if tile.is_clear and (level.tiles == index).any():
                with naming(source if isinstance(source, Path) else None):
                    raise InputError(
                        f'a clear cell may be free or the tile "{tile.name}"; '
                        "name the marker with `free`"
                    )
    return level


def _is_image(source: Any) -> bool:
    return images.is_picture(source) or (
        isinstance(source, Path) and source.suffix.lower() in images.ENDINGS
    )


def read_mask(source: Any) -> Bools:
    if _is_image(source):
        return images.mask_of(images.pixels_of(source))
    return as_mask(read_level(source))


def require_outputs(paths: Iterable[Path]) -> None:
    for path in paths:
        require_writable(path)
        by_ending(WRITERS, path, "write")


def encode(saved: Saved, paths: Iterable[Path]) -> dict[Path, bytes]:
    """The content of each file, for `write_files`."""
    contents = {}
    for path in paths:
        with naming(path):
            contents[path] = by_ending(WRITERS, path, "write")(saved)
    return contents
