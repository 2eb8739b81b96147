"""Where the levels of a batch lie: in one array file, or in a folder."""

import zlib
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from girih.api import Result
from girih.errors import InputError, unknown
from girih.formats.array_files import array_header, level_dtype
from girih.formats.levels.registry import WRITTEN, encode
from girih.models.problem import Problem
from girih.render.pictures import require_drawable
from girih.util.files import require_writable, write_files


class Sink(ABC):
    formats: list[str]
    manifest: Path
    log: Path
    sheet: Path

    @property
    def lock(self) -> Path:
        return self.log.with_suffix(".lock")

    def remove(self) -> None:
        """Take away a batch that has no level."""
        for path in (self.manifest, self.log):
            path.unlink(missing_ok=True)

    @abstractmethod
    def is_taken(self) -> bool:
        """Whether it holds anything that a batch would write over."""

    @abstractmethod
    def has(self, row: int, number: int, checksum: int) -> bool:
        """Whether a level is there in full. `row` is how many were stored before it."""

    @abstractmethod
    def add(self, row: int, number: int, result: Result) -> int:
        """Store a level, and give a checksum for `has`."""

    @abstractmethod
    def commit(self, rows: int) -> None:
        """Close its files, with just so many levels in them."""


class ArraySink(Sink):
    """`[level, y, x]`. The header counts only whole levels, so the file can always be loaded."""

    def __init__(self, path: Path, problem: Problem) -> None:
        self.formats = ["npy"]
        self.manifest, self.log, self.sheet = (
            path.with_suffix(ending) for ending in (".manifest.json", ".log.csv", ".sheet.png")
        )
        self._path, self._shape = path, problem.grid.shape
        self._dtype = level_dtype(problem.palette)
        self._row_bytes = problem.grid.cells * self._dtype.itemsize
        self._first = len(array_header((0, *self._shape), self._dtype))
        self._file: BinaryIO | None = None

    def is_taken(self) -> bool:
        return self._path.exists()

    def has(self, row: int, number: int, checksum: int) -> bool:
        level = self._at(row).read(self._row_bytes)
        return len(level) == self._row_bytes and zlib.crc32(level) == checksum

    def add(self, row: int, number: int, result: Result) -> int:
        level = result.values.astype(self._dtype).tobytes()
        self._at(row).write(level)
        return zlib.crc32(level)

    def commit(self, rows: int) -> None:
        with self._at(rows) as file:
            self._file, end = None, file.tell()
            file.seek(0)
            file.write(array_header((rows, *self._shape), self._dtype))
            file.truncate(end)

    def remove(self) -> None:
        super().remove()
        self._path.unlink(missing_ok=True)

    def _at(self, row: int) -> BinaryIO:
        if self._file is None:
            self._path.touch()
            self._file = self._path.open("r+b")
        self._file.seek(self._first + row * self._row_bytes)
        return self._file


class FolderSink(Sink):
    """A file for each level and format. A level's file is never written over: it may be edited."""

    def __init__(self, path: Path, problem: Problem, formats: list[str] | None, scale: int) -> None:
        drawn = any(tile.art is not None for tile in problem.palette)
        names = formats or ["png" if drawn else "txt"]
        self.formats = sorted({name.strip().lower().removeprefix(".") for name in names})
        for name in self.formats:
            if f".{name}" not in WRITTEN:
                raise unknown("format", name, (ending[1:] for ending in WRITTEN))
        if "png" in self.formats:
            require_drawable(problem.palette, problem.grid.cells, scale)
        self.manifest = path / "manifest.json"
        self.log, self.sheet = path / "report" / "log.csv", path / "report" / "sheet.png"
        self._path, self._scale, self._existed = path, scale, path.exists()

    def is_taken(self) -> bool:
        return any(self._path.glob("level-*"))

    def has(self, row: int, number: int, checksum: int) -> bool:
        return not self._lacking(number)

    def add(self, row: int, number: int, result: Result) -> int:
        write_files(encode(result.saved(self._scale), self._lacking(number)))
        return 0

    def commit(self, rows: int) -> None:
        """Each file is whole as soon as it has its name."""

    def remove(self) -> None:
        super().remove()
        with suppress(OSError):  # a folder that holds anything else stays
            self.log.parent.rmdir()
            if not self._existed:
                self._path.rmdir()

    def _lacking(self, number: int) -> list[Path]:
        paths = (self._path / f"level-{number:06}.{name}" for name in self.formats)
        return [path for path in paths if not path.exists() or not path.stat().st_size]


def sink_at(path: Path, problem: Problem, formats: list[str] | None, scale: int) -> Sink:
    ending = path.suffix.lower()
    if ending == ".npy" and formats is None:
        require_writable(path)
        return ArraySink(path, problem)
    if ending in WRITTEN and not path.is_dir():
        raise InputError(
            f'a batch goes to one .npy file or to a folder; for a folder of "{ending}" files, '
            f"leave out the ending and give the format {ending[1:]}"
        )
    return FolderSink(path, problem, formats, scale)
