"""The file formats of levels, by ending. A new format is one module and a line in each table."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from girih.errors import InputError
from girih.formats import images, json_level, npy, png, text, vox
from girih.formats.files import by_ending, naming, require_writable
from girih.formats.ldtk import reading as ldtk_reading
from girih.formats.ldtk import writing as ldtk_writing
from girih.formats.saved import Saved
from girih.formats.stacks import EMPTY
from girih.formats.tiled import reading as tiled_reading
from girih.formats.tiled import writing as tiled_writing
from girih.formats.tiled.documents import MAP_ENDINGS, kind_of
from girih.formats.vox_file import read_volume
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
    ".vox": vox.read,
    **dict.fromkeys(MAP_ENDINGS, tiled_reading.read),
    ".ldtk": ldtk_reading.read,
}

Writer = Callable[[Saved, Path], dict[Path, bytes]]
"""Gives the content of the file at a path, and of those that must lie beside it."""


def _alone(write: Callable[[Saved], bytes]) -> Writer:
    return lambda saved, path: {path: write(saved)}


WRITERS: dict[str, Writer] = {
    ".png": _alone(png.write),
    ".txt": _alone(text.write_txt),
    ".csv": _alone(text.write_csv),
    ".json": _alone(json_level.write),
    ".npy": _alone(npy.write),
    ".vox": _alone(vox.write),
    **dict.fromkeys(MAP_ENDINGS, tiled_writing.write),
    ".ldtk": ldtk_writing.write,
}


def read_level(source: Any, palette: Palette | None = None) -> Level:
    """A level from a path, picture, array or rows.

    A palette says which tiles its art or indices stand for. Without one it is an example.
    """
    if isinstance(source, Path):
        with naming(source):
            read = (
                tiled_reading.read if is_tiled_map(source) else by_ending(READERS, source, "read")
            )
            return read(source, palette)
    if images.is_picture(source):
        return png.from_picture(images.pixels_of(source), palette)
    return npy.from_array(source, palette) if isinstance(source, np.ndarray) else as_level(source)


def read_drawing(source: Any, palette: Palette, free: str | int | None) -> Level:
    """A partly drawn level."""
    return _unambiguous(read_level(source, palette), source, palette, free)


def read_to_complete(
    source: Any, palette: Palette, free: str | int | None
) -> tuple[Level, Palette]:
    """A partly drawn level, and a palette whose levels are saved with the rest of its file."""
    if not is_tiled_map(source):
        return read_drawing(source, palette, free), palette
    with naming(source):
        level, palette = tiled_reading.read_drawing(source, palette)
        for name in level.tile_names:
            if name not in palette and name != str(free):
                y, x = np.argwhere(level.holds(name))[0]
                raise InputError(
                    f'the rules do not have the tile "{name}" at [{x}, {y}]; '
                    "erase it, or move it to a layer that is not generated"
                )
    return _unambiguous(level, source, palette, free), palette


def _unambiguous(level: Level, source: Any, palette: Palette, free: str | int | None) -> Level:
    """In a picture or a map, a blank cell must not be open to two readings."""
    if free is not None:
        return level
    blanks = [EMPTY] if is_tiled_map(source) else []
    if is_image(source) or is_vox(source):
        blanks += [tile.name for tile in palette if tile.is_clear]
    for name in blanks:
        if name in level.tile_names and level.holds(name).any():
            with naming(source if isinstance(source, Path) else None):
                raise InputError(
                    f'a clear cell may be free or the tile "{name}"; name the marker with `free`'
                )
    return level


def is_image(source: Any) -> bool:
    return images.is_picture(source) or (
        isinstance(source, Path) and source.suffix.lower() in images.ENDINGS
    )


def is_vox(source: Any) -> bool:
    return isinstance(source, Path) and source.suffix.lower() == ".vox"


def is_tiled_map(source: Any) -> bool:
    return isinstance(source, Path) and kind_of(source) == "map"


def read_mask(source: Any) -> Bools:
    if is_image(source):
        return images.mask_of(images.pixels_of(source))
    if is_vox(source):
        return read_volume(source).numbers > 0
    level = read_level(source)
    return np.asarray(level.names != EMPTY) if is_tiled_map(source) else as_mask(level)


def require_outputs(paths: Iterable[Path]) -> None:
    for path in paths:
        require_writable(path)
        by_ending(WRITERS, path, "write")


def encode(saved: Saved, paths: Iterable[Path]) -> dict[Path, bytes]:
    """The content of each file, for `write_files`."""
    contents: dict[Path, bytes] = {}
    for path in paths:
        with naming(path):
            files = by_ending(WRITERS, path, "write")(saved, path)
            taken = {other.resolve(): content for other, content in contents.items()}
            for name, content in files.items():
                if taken.get(name.resolve(), content) != content:
                    raise InputError(f"another output also needs the file {name.name}")
            contents |= files
    return contents
