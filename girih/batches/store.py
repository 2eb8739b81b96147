"""A batch on disk. Levels are written before the log that lists them, so a run can end anywhere."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import filelock

from girih.api import Result
from girih.batches.contact_sheet import contact_sheet, levels_on_sheet
from girih.batches.manifest import Manifest
from girih.batches.progress import Entry, Summary
from girih.batches.sinks import sink_at
from girih.batches.tasks import Recipe
from girih.errors import InputError
from girih.models.problem import Problem
from girih.util.files import naming, write_files

_COLUMNS = ",".join([*Entry._fields, "checksum"]).encode() + b"\n"
_COMMIT_SECONDS = 0.25


class Store:
    """Enter it, `resume`, `add` each attempt, and `finish`."""

    def __init__(self, path: Path, problem: Problem, formats: list[str] | None, scale: int) -> None:
        self._path, self._scale = path, scale
        with naming(path):
            self._sink = sink_at(path, problem, formats, scale)
        self._stored: Manifest | None = None
        self._rows = 0
        self._shown: list[Result] = []
        self._most_shown = levels_on_sheet(problem)
        self._lines: list[bytes] = []  # of the log, waiting for their levels to be committed
        self._committed = time.monotonic()

    def __enter__(self) -> Self:
        sink = self._sink
        with ExitStack() as stack, naming(self._path):
            taken = sink.is_taken() or sink.log.exists() or sink.sheet.exists()
            if taken and not sink.manifest.exists():
                raise InputError(
                    f"this is in use, and has no {sink.manifest.name}; choose another output"
                )
            sink.log.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(filelock.FileLock(sink.lock, timeout=0))
            except filelock.Timeout:
                raise InputError("another run is writing this batch") from None
            if sink.manifest.exists():
                self._stored = Manifest.read(sink.manifest)
            self._exits = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with naming(self._path):
            self._exits.close()
            with suppress(OSError):  # on Windows, the next run may have it open
                self._sink.lock.unlink()
            if self._stored is None and not self._rows:  # it must not be in the next try's way
                self._sink.remove()

    @property
    def seed(self) -> int | None:
        """That of the batch that is here already."""
        return None if self._stored is None else self._stored.seed

    def resume(self, recipe: Recipe, first: int, distinct: bool) -> Iterator[Entry]:
        """The attempts that stand. With a higher time limit, the first failure is tried again."""
        sink = self._sink
        manifest = self._manifest = Manifest.of(recipe, first, distinct, sink.formats, self._scale)
        with naming(self._path):
            if (stored := self._stored) is None:
                write_files({sink.manifest: manifest.encode()})
            else:
                stored.require_same_levels(manifest)
            retry = stored is not None and recipe.time_limit > (stored.time_limit or math.inf)
            sink.log.touch()
            log = self._log = self._exits.enter_context(sink.log.open("r+b"))
            if not log.readline().endswith(b"\n"):
                log.seek(0)
                log.write(_COLUMNS)
            end = log.tell()
            for number, line in enumerate(log, first):
                entry, checksum = _parsed(line)
                if entry is None or entry.number != number or (retry and entry.status == "unknown"):
                    break
                if entry.has_level and not sink.has(self._rows, number, checksum):
                    break
                self._rows, end = self._rows + entry.has_level, end + len(line)
                yield entry
            log.truncate(log.seek(end))
            write_files({sink.manifest: manifest.encode()})
            self._exits.callback(self._commit)
            self._commit()

    def add(self, entry: Entry, result: Result) -> None:
        checksum = 0
        with naming(self._path):
            if entry.has_level:
                checksum = self._sink.add(self._rows, entry.number, result)
                self._rows += 1
                self._show(result)
            self._lines.append(",".join(map(str, [*entry, checksum])).encode() + b"\n")
            if time.monotonic() > self._committed + _COMMIT_SECONDS:
                self._commit()

    def finish(self, summary: Summary) -> None:
        with naming(self._path):
            self._commit()
        self._manifest.levels, self._manifest.exhausted = summary.solved, summary.exhausted
        write_files({self._sink.manifest: self._manifest.encode()})
        self._write_sheet()

    def _show(self, result: Result) -> None:
        if self._rows <= self._most_shown:
            self._shown.append(result)
        if self._rows == self._most_shown:
            self._write_sheet()

    def _write_sheet(self) -> None:
        shown, self._shown = self._shown, []
        if shown:
            write_files({self._sink.sheet: contact_sheet(shown)})

    def _commit(self) -> None:
        self._sink.commit(self._rows)
        lines, self._lines = self._lines, []
        self._log.writelines(lines)
        self._log.flush()
        self._committed = time.monotonic()


def _parsed(line: bytes) -> tuple[Entry | None, int]:
    """An entry and its level's checksum; no entry if the line was cut short."""
    try:
        number, seed, status, seconds, digest, checksum = line.decode().split(",")
        entry = Entry(int(number), int(seed), status, float(seconds), digest)
        return entry if line.endswith(b"\n") else None, int(checksum)
    except ValueError:
        return None, 0
