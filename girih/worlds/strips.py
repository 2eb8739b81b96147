"""Writes a rectangle of a world a few rows at a time."""

import math
import struct
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL.PngImagePlugin import putchunk

from girih.api import Result
from girih.errors import InputError, quoted
from girih.formats.array_files import array_header
from girih.formats.levels import text
from girih.formats.levels.registry import require_outputs
from girih.models.level import Level
from girih.models.problem import Problem
from girih.render.pictures import cell_pixels, draw, is_tabular, require_drawable, tile_art
from girih.util import limits
from girih.util.files import naming, replacing

_WHOLE_CELLS = 2**20  # up to so many cells,
_WHOLE_PIXELS = 2**25  # and pixels, files are written as those of any level are
_STRIP_CELLS = 2**22
_STRIP_PIXELS = 2**22
_PNG_SIDE = 2**31 - 1


Stream = Callable[[BinaryIO, Result, int], object]
"""Adds a strip to a file, given the number of its top row. Strips come from the top down."""


def _add_to_array(height: int, file: BinaryIO, strip: Result, top: int) -> None:
    values = strip.values
    *depth, _, width = values.shape
    header = array_header((*depth, height, width), values.dtype)
    if not top:
        file.write(header)
    for z, layer in enumerate(values.reshape(-1, *values.shape[-2:])):
        file.seek(len(header) + (z * height + top) * width * values.itemsize)
        file.write(layer.tobytes())


class _Picture:
    """A `Stream`, since Pillow writes only a picture that it holds whole."""

    def __init__(self, height: int, scale: int) -> None:
        self._height, self._scale, self._packer = height, scale, zlib.compressobj(1)

    def __call__(self, file: BinaryIO, strip: Result, top: int) -> None:
        level, (rows, columns) = strip.level, strip.level.tiles.shape
        tall, wide = (side * self._scale for side in tile_art(level.palette).shape[1:3])
        if not top:
            _begin_picture(file, strip, columns * wide, self._height * tall)
        step = max(_STRIP_PIXELS // (columns * wide * tall), 1)
        for first in range(0, rows, step):
            part = replace(level, tiles=level.tiles[first : first + step])
            pixels = np.asarray(draw(part, self._scale).convert("RGBA"))
            lines = np.pad(pixels.reshape(len(pixels), -1), ((0, 0), (1, 0)))  # filter type 0
            putchunk(file, b"IDAT", self._packer.compress(lines.data))
        if top + rows == self._height:
            putchunk(file, b"IDAT", self._packer.flush())
            putchunk(file, b"IEND", b"")


def _begin_picture(file: BinaryIO, strip: Result, width: int, height: int) -> None:
    if max(width, height) > _PNG_SIDE:
        raise InputError(f"a side of the picture would have over {_PNG_SIDE:,} pixels")
    file.write(b"\x89PNG\r\n\x1a\n")
    putchunk(file, b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    for key, value in strip.saved().origin.items():
        putchunk(file, b"tEXt", f"{key}\0{value}".encode("latin-1"))


def write_rectangle(
    problem: Problem,
    strip: Callable[[int, int], Result],
    size: tuple[int, int],
    paths: list[Path],
    scale: int,
) -> None:
    """`strip` gives so many rows from a top one. No file changes unless all can be written."""
    require_outputs(paths)
    require_drawable(problem.palette, 1, scale)
    width, height = size
    row_cells = width * math.prod(problem.grid.size[2:])
    pixels = cell_pixels(problem.palette) * scale**2
    is_drawn = any(path.suffix.lower() == ".png" for path in paths)
    cells = row_cells * height
    is_small = cells <= _WHOLE_CELLS and (not is_drawn or cells * pixels <= _WHOLE_PIXELS)
    kinds = {} if is_small else _streams(row := strip(0, 1).level, height, scale)
    if not all(path.suffix.lower() in kinds for path in paths):
        if cells > limits.CELLS.most:
            raise InputError(
                f"over {limits.CELLS.most:,} cells can go only to {quoted(kinds)} files"
            )
        if is_drawn:
            require_drawable(problem.palette, cells, scale)
        strip(0, height).save(*paths, scale=scale)
        return
    rows = max(_STRIP_CELLS // row_cells, 1)
    with replacing(paths) as temporaries, ExitStack() as stack:
        files = {}
        for path, temporary in temporaries.items():
            with naming(path):
                files[path] = temporary.open("wb")
            stack.callback(naming(path)(files[path].close))
        streams = {path: _streams(row, height, scale)[path.suffix.lower()] for path in paths}
        for top in range(0, height, rows):
            made = strip(top, min(rows, height - top))
            for path, add in streams.items():
                with naming(path):
                    add(files[path], made, top)


def _streams(row: Level, height: int, scale: int) -> dict[str, Stream]:
    """New ones, for the formats in which rows of such a level simply follow each other."""
    streams: dict[str, Stream] = {".npy": partial(_add_to_array, height)}
    if row.tiles.ndim == 3:
        return streams
    streams[".txt"] = lambda file, strip, _: file.write(text.write_txt(strip.saved()))
    streams[".csv"] = lambda file, strip, _: file.write(text.write_csv(strip.saved()))
    if row.kind == "square" and is_tabular(row, 1):
        streams[".png"] = _Picture(height, scale)
    return streams
