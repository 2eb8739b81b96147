"""Where the levels of a batch lie: in one array file, or in a folder."""

import re
import shutil
import warnings
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from girih.api import Result
from girih.errors import InputError, unknown
from girih.formats.array_files import MANIFEST, array_header, level_dtype
from girih.formats.levels.registry import WRITTEN, encode, read_level
from girih.formats.saved import Notice
from girih.models.problem import Problem
from girih.render.pictures import require_drawable
from girih.util.files import require_writable, write_files

_Add = Callable[[int, int, Result], int]
_COPIED_BYTES = 2**24
_FIXED_HEAD = 50  # an array's header begins with so many bytes that do not depend on its shape


class Sink(ABC):
    """A level has a `number` among the attempts, and a `row` among the levels that are stored."""

    formats: list[str]
    manifest: Path
    log: Path
    sheet: Path
    rewritten: tuple[Path, ...] = ()  # the files that `inserting` makes anew

    @property
    def lock(self) -> Path:
        return self.log.with_suffix(".lock")

    def remove(self) -> None:
        """Delete the files of a batch that has no level."""
        for path in (self.manifest, self.log):
            path.unlink(missing_ok=True)

    def open(self) -> None:
        """Read and check what an earlier run left."""
        return

    def close(self) -> None:
        """Close its files."""
        return

    def commit(self, rows: int) -> int:
        """Record that `rows` levels are whole. Returns how many it holds, which may be more."""
        return rows

    @contextmanager
    def inserting(self, temporaries: Mapping[Path, Path]) -> Iterator[_Add]:
        """A function like `add`, for levels between those that are stored."""
        yield self.add

    @abstractmethod
    def is_taken(self) -> bool:
        """Whether it holds anything that a batch would write over."""

    @abstractmethod
    def has(self, row: int, number: int, checksum: int) -> bool:
        """Whether a level is there in full."""

    @abstractmethod
    def level(self, row: int, number: int) -> Any:
        """A stored level, in a form that `verify` takes."""

    @abstractmethod
    def add(self, row: int, number: int, result: Result) -> int:
        """Store a level unless it is there, and give a checksum for `has`."""


class ArraySink(Sink):
    """`[level, y, x]`. The header counts only whole levels, so the file can always be loaded."""

    def __init__(self, path: Path, problem: Problem) -> None:
        self.formats = ["npy"]
        self.manifest, self.log, self.sheet = (
            path.with_suffix(ending) for ending in (MANIFEST, ".log.csv", ".sheet.png")
        )
        self._path, self.rewritten = path, (path,)
        self._shape, self._palette = problem.grid.shape, problem.palette
        self._dtype = level_dtype(problem.palette)
        self._row_bytes = problem.grid.cells * self._dtype.itemsize
        self._first = len(self._header(0))
        self._file: BinaryIO | None = None

    def open(self) -> None:
        head, size = b"", 0
        if self._path.exists():
            with self._path.open("rb") as file:
                head, size = file.read(self._first), file.seek(0, 2)
        found = re.search(rb"'shape': \((\d{1,18}),", head)
        self._stated = int(found[1]) if found and size >= self._first else -1  # by the header
        is_cut = size < self._first and self._header(0).startswith(head[:_FIXED_HEAD])
        if not is_cut and head != self._header(self._stated):
            raise InputError("this is not the array that the batch wrote; choose another output")
        self._kept = max(min(self._stated, (size - self._first) // self._row_bytes), 0)

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            file.close()

    def is_taken(self) -> bool:
        return self._path.exists()

    def has(self, row: int, number: int, checksum: int) -> bool:
        level = self._at(row).read(self._row_bytes) if self._stated >= 0 else b""
        if len(level) == self._row_bytes and zlib.crc32(level) == checksum:
            return True
        if row < self._kept:
            raise InputError(
                f"row {row} is not the level that the batch wrote there: the array was edited, "
                "damaged or replaced, and is left as it is; choose another output"
            )
        return False

    def level(self, row: int, number: int) -> Any:
        values = np.frombuffer(self._at(row).read(self._row_bytes), self._dtype)
        return read_level(values.reshape(self._shape), self._palette)

    def add(self, row: int, number: int, result: Result) -> int:
        level = result.values.astype(self._dtype).tobytes()
        if row < self._kept:  # the log has lost it
            self.has(row, number, zlib.crc32(level))
        else:
            self._at(row).write(level)
        return zlib.crc32(level)

    def commit(self, rows: int) -> int:
        if (rows := max(rows, self._kept)) != self._stated:
            file = self._at(rows)
            file.truncate()
            file.seek(0)
            file.write(self._header(rows))
            self._stated = rows
        self.close()
        return rows

    @contextmanager
    def inserting(self, temporaries: Mapping[Path, Path]) -> Iterator[_Add]:
        with self._path.open("rb") as old, temporaries[self._path].open("wb") as new:

            def insert(row: int, number: int, result: Result) -> int:
                while lacking := self._first + row * self._row_bytes - old.tell():
                    new.write(old.read(min(lacking, _COPIED_BYTES)))
                new.write(level := result.values.astype(self._dtype).tobytes())
                return zlib.crc32(level)

            yield insert
            shutil.copyfileobj(old, new)
            rows = self._kept + (new.tell() - old.tell()) // self._row_bytes
            new.seek(0)
            new.write(self._header(rows))

    def remove(self) -> None:
        super().remove()
        self._path.unlink(missing_ok=True)

    def _header(self, rows: int) -> bytes:
        return array_header((rows, *self._shape), self._dtype)

    def _at(self, row: int) -> BinaryIO:
        if self._file is None:
            self._file = self._path.open("r+b" if self._path.exists() else "w+b")
        self._file.seek(self._first + row * self._row_bytes)
        return self._file


class FolderSink(Sink):
    """A file for each level and format. A level's file is never written over: it may be edited."""

    def __init__(self, path: Path, problem: Problem, formats: list[str] | None, scale: int) -> None:
        drawn = any(tile.art is not None for tile in problem.palette)
        names = formats or ["png" if drawn else "json" if problem.objects.kinds else "txt"]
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

    def level(self, row: int, number: int) -> Any:
        return self._files(number)[0]

    def remove(self) -> None:
        super().remove()
        with suppress(OSError):  # a folder that holds anything else stays
            self.log.parent.rmdir()
            if not self._existed:
                self._path.rmdir()

    def _files(self, number: int) -> list[Path]:
        return [self._path / f"level-{number:06}.{name}" for name in self.formats]

    def _lacking(self, number: int) -> list[Path]:
        return [
            path for path in self._files(number) if not path.exists() or not path.stat().st_size
        ]


def sink_at(path: Path, problem: Problem, formats: list[str] | None, scale: int) -> Sink:
    ending = path.suffix.lower()
    if ending == ".npy" and formats is None:
        require_writable(path)
        advice = "an array cannot hold objects; for them, write a folder with the format json"
        if problem.without_loose_objects.objects.kinds:
            raise InputError(advice)
        if problem.objects:
            warnings.warn(advice, Notice, stacklevel=2)
        return ArraySink(path, problem)
    if ending in WRITTEN and not path.is_dir():
        raise InputError(
            f'a batch goes to one .npy file or to a folder; for a folder of "{ending}" files, '
            f"leave out the ending and give the format {ending[1:]}"
        )
    return FolderSink(path, problem, formats, scale)
