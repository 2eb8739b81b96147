"""Writes a rectangle of a world a few rows at a time."""

import math
import struct
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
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
from girih.render.pictures import cell_pixels, draw, require_drawable, tile_art
from girih.util import limits
from girih.util.files import drafting, naming

_WHOLE_CELLS = 2**20  # up to so many cells,
_WHOLE_PIXELS = 2**25  # and pixels, files are written as those of any level are
_STRIP_CELLS = 2**22
_STRIP_PIXELS = 2**22
_PNG_SIDE = 2**31 - 1


class _Stream(ABC):
    """A file that takes the rows of a level from the top down."""

    def __init__(self, file: BinaryIO, height: int, scale: int) -> None:
        self.file, self.height, self.scale = file, height, scale

    @abstractmethod
    def add(self, strip: Result, top: int) -> None: ...


class _Array(_Stream):
    def add(self, strip: Result, top: int) -> None:
        values = strip.values
        *depth, _, width = values.shape
        header = array_header((*depth, self.height, width), values.dtype)
        if not top:
            self.file.write(header)
        for z, layer in enumerate(values.reshape(-1, *values.shape[-2:])):
            self.file.seek(len(header) + (z * self.height + top) * width * values.itemsize)
            self.file.write(layer.tobytes())


class _Text(_Stream):
    def add(self, strip: Result, top: int) -> None:
        self.file.write(text.write_txt(strip.saved()))


class _Csv(_Stream):
    def add(self, strip: Result, top: int) -> None:
        self.file.write(text.write_csv(strip.saved()))


class _Picture(_Stream):
    """Pillow writes only a picture that it holds whole."""

    def add(self, strip: Result, top: int) -> None:
        level, art = strip.level, tile_art(strip.problem.palette)
        tall, wide = art.shape[1] * self.scale, art.shape[2] * self.scale
        rows, columns = level.tiles.shape
        if not top:
            self._begin(strip, columns * wide, self.height * tall)
        step = max(_STRIP_PIXELS // (columns * wide * tall), 1)
        for first in range(0, rows, step):
            part = replace(level, tiles=level.tiles[first : first + step])
            pixels = np.asarray(draw(part, self.scale).convert("RGBA"))
            lines = np.pad(pixels.reshape(len(pixels), -1), ((0, 0), (1, 0)))  # filter type 0
            putchunk(self.file, b"IDAT", self._packer.compress(lines.data))
        if top + rows == self.height:
            putchunk(self.file, b"IDAT", self._packer.flush())
            putchunk(self.file, b"IEND", b"")

    def _begin(self, strip: Result, width: int, height: int) -> None:
        if max(width, height) > _PNG_SIDE:
            raise InputError(f"a side of the picture would have over {_PNG_SIDE:,} pixels")
        self._packer = zlib.compressobj(1)
        self.file.write(b"\x89PNG\r\n\x1a\n")
        putchunk(self.file, b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
        for key, value in strip.saved().origin.items():
            putchunk(self.file, b"tEXt", f"{key}\0{value}".encode("latin-1"))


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
    kinds = {} if is_small else _streams(strip(0, 1).level)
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
    with drafting(paths) as drafts, ExitStack() as stack:
        files = {path: stack.enter_context(_opened(draft, path)) for path, draft in drafts.items()}
        streams = {path: kinds[path.suffix.lower()](files[path], height, scale) for path in files}
        for top in range(0, height, rows):
            made = strip(top, min(rows, height - top))
            for path, stream in streams.items():
                with naming(path):
                    stream.add(made, top)


def _streams(row: Level) -> dict[str, type[_Stream]]:
    """The formats in which rows of such a level simply follow each other."""
    if row.tiles.ndim == 3:
        return {".npy": _Array}
    kinds: dict[str, type[_Stream]] = {".npy": _Array, ".txt": _Text, ".csv": _Csv}
    corner = replace(row, tiles=np.tile(row.tiles[:, :1], (2, 2)))
    tall, wide = tile_art(row.palette).shape[1:3]
    if row.kind == "square" and draw(corner).size == (2 * wide, 2 * tall):
        kinds[".png"] = _Picture
    return kinds


@contextmanager
def _opened(draft: Path, path: Path) -> Iterator[BinaryIO]:
    """Only what goes wrong in opening and closing the draft is put down to the path."""
    with naming(path):
        file = draft.open("wb")
    try:
        yield file
    finally:
        with naming(path):
            file.close()
