"""The file formats of levels, by ending. A new format is one module and a line in `FORMATS`."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from girih.errors import InputError
from girih.formats import images
from girih.formats.array_files import MANIFEST
from girih.formats.godot import reading as godot_reading
from girih.formats.godot import writing as godot_writing
from girih.formats.godot.resources import SCENE_ENDINGS
from girih.formats.ldtk import reading as ldtk_reading
from girih.formats.ldtk import writing as ldtk_writing
from girih.formats.levels import json_level, npy, png, text, vox
from girih.formats.saved import Notice, Saved
from girih.formats.stacks import EMPTY, origins
from girih.formats.tiled import reading as tiled_reading
from girih.formats.tiled import writing as tiled_writing
from girih.formats.tiled.documents import MAP_ENDINGS, kind_of
from girih.formats.tiled.tiles import Origin as TiledOrigin
from girih.formats.vox_file import read_volume
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import TRANSPARENT
from girih.models.topology.regions import as_level, as_mask
from girih.util.arrays import Bools
from girih.util.files import by_ending, naming, require_writable


class Format(NamedTuple):
    """A format that has neither writer is only read."""

    read: Callable[[Path, Palette | None], Level]
    write: Callable[[Saved], bytes] | None = None
    # For a format that links to other files: the content at a path, and of those beside it.
    write_linked: Callable[[Saved, Path], dict[Path, bytes]] | None = None
    holds_objects: bool = False  # a level that is saved only without its objects gets a notice


_of_editor = partial(Format, holds_objects=True)
FORMATS = {
    **dict.fromkeys(images.ENDINGS, Format(png.read)),
    ".png": Format(png.read, png.write, holds_objects=True),
    ".txt": Format(text.read_txt, text.write_txt),
    ".csv": Format(text.read_csv, text.write_csv),
    ".json": Format(json_level.read, json_level.write, holds_objects=True),
    ".npy": Format(npy.read, npy.write),
    ".vox": Format(vox.read, vox.write),
    **dict.fromkeys(MAP_ENDINGS, _of_editor(tiled_reading.read, write_linked=tiled_writing.write)),
    ".ldtk": _of_editor(ldtk_reading.read, write_linked=ldtk_writing.write),
    **dict.fromkeys(SCENE_ENDINGS, Format(godot_reading.read)),
    ".tscn": _of_editor(godot_reading.read, write_linked=godot_writing.write),
}
WRITTEN = {ending: kind for ending, kind in FORMATS.items() if kind.write or kind.write_linked}
BLANKS = (TRANSPARENT, " ", "-1")  # how files say "no tile", unless a tile has that name


def read_level(source: Any, palette: Palette | None = None) -> Level:
    """A level from a path, picture, array or rows.

    A palette says which tiles its art or indices stand for. Without one it is an example.
    """
    if isinstance(source, Path):
        with naming(source):
            kind = FORMATS[".tmx"] if is_tiled_map(source) else by_ending(FORMATS, source, "read")
            level = kind.read(source, palette)
    elif images.is_picture(source):
        level = png.read(source, palette)
    elif isinstance(source, np.ndarray):
        level = npy.from_array(source, palette)
    else:
        return as_level(source)
    if palette is None:
        return level
    return level.without(np.isin(level.tile_names, [n for n in BLANKS if n not in palette]))


def has_ending(source: Any, *endings: str) -> bool:
    return isinstance(source, Path) and source.suffix.lower() in endings


def is_image(source: Any) -> bool:
    return images.is_picture(source) or has_ending(source, *images.ENDINGS)


def is_vox(source: Any) -> bool:
    return has_ending(source, ".vox")


def is_project(source: Any) -> bool:
    return has_ending(source, ".ldtk")


def is_scene(source: Any) -> bool:
    return has_ending(source, *SCENE_ENDINGS)


def is_tiled_map(source: Any) -> bool:
    return isinstance(source, Path) and kind_of(source) == "map"


def has_tile_layers(source: Any) -> bool:
    """Whether it is a Tiled map or a Godot scene, where a cell is blank until it is painted."""
    return is_scene(source) or is_tiled_map(source)


def read_mask(source: Any) -> Bools:
    if is_image(source):
        with naming(source if isinstance(source, Path) else None):
            return png.read_mask(source)
    if is_vox(source):
        filled: Bools = read_volume(source).numbers > 0
        return filled[0] if len(filled) == 1 else filled
    if has_ending(source, ".npy"):
        with naming(source):
            return as_mask(npy.from_array(npy.read_array(source), None))
    level = read_level(source)
    if has_tile_layers(source) or (EMPTY in level.palette and level.palette[0].origin):
        return np.asarray(level.names != EMPTY)
    return as_mask(level)


def require_outputs(paths: Iterable[Path]) -> None:
    for path in paths:
        require_writable(path)
        by_ending(WRITTEN, path, "write")
        if has_ending(path, ".npy") and path.exists() and path.with_suffix(MANIFEST).exists():
            raise InputError(f"{path}: this is a batch; give --count, or choose another output")


def _format_at(path: Path, palette: Palette) -> Format:
    """By its ending; but a Tiled map that is named ".json" stays one when it is edited in place."""
    if has_ending(path, ".json") and origins(palette, TiledOrigin):
        with suppress(InputError):  # it is not there, or is no JSON
            if is_tiled_map(path):
                return FORMATS[".tmj"]
    return by_ending(WRITTEN, path, "write")


def encode(saved: Saved, paths: Iterable[Path]) -> dict[Path, bytes]:
    """The content of each file, for `write_files`."""
    contents: dict[Path, bytes] = {}
    kinds = {path: _format_at(path, saved.level.palette) for path in paths}
    if kinds and saved.level.objects and not any(kind.holds_objects for kind in kinds.values()):
        endings = " and ".join(sorted({path.suffix.lower() for path in kinds}))
        notice = f"{endings} files cannot hold objects, so they are left out; save as .json too"
        warnings.warn(notice, Notice, stacklevel=2)
    for path, (_, write, write_linked, _) in kinds.items():
        with naming(path):
            files = {path: write(saved)} if write else {}
            files |= write_linked(saved, path) if write_linked else {}
            taken = {other.resolve(): content for other, content in contents.items()}
            for name, content in files.items():
                if taken.get(name.resolve(), content) != content:
                    raise InputError(f"another output also needs the file {name.name}")
            contents |= files
    return contents
