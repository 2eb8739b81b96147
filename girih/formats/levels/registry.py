"""The file formats of levels, by ending. A new format is one module and a line in each table."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from girih.errors import InputError
from girih.formats import images
from girih.formats.ldtk import reading as ldtk_reading
from girih.formats.ldtk import writing as ldtk_writing
from girih.formats.levels import json_level, npy, png, text, vox
from girih.formats.saved import Saved
from girih.formats.stacks import EMPTY
from girih.formats.tiled import reading as tiled_reading
from girih.formats.tiled import writing as tiled_writing
from girih.formats.tiled.documents import MAP_ENDINGS, kind_of
from girih.formats.vox_file import read_volume
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.topology.regions import as_level, as_mask
from girih.util.arrays import Bools
from girih.util.files import by_ending, naming, require_writable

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
