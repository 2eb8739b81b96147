"""A batch on disk. A run can end anywhere, and no run changes or removes a stored level."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Self

import filelock
from msgspec.structs import replace

from girih.api import Result, verify
from girih.batches.contact_sheet import contact_sheet, levels_on_sheet
from girih.batches.manifest import Manifest
from girih.batches.progress import Attempt, Summary
from girih.batches.sinks import sink_at
from girih.batches.tasks import Recipe
from girih.errors import InputError
from girih.models.problem import Problem
from girih.util import signals
from girih.util.files import naming, replacing, write_files

_COLUMNS = ",".join([*Attempt._fields, "checksum"]).encode() + b"\n"
_COMMIT_SECONDS = 0.25


class _Line(NamedTuple):
    """A line of the log."""

    attempt: Attempt
    checksum: int
    row: int  # how many levels are stored before it
    end: int  # in bytes


class Store:
    """Enter it, `check` it, `fill` its gaps, `resume`, `add` each attempt, and `finish`."""

    def __init__(self, path: Path, problem: Problem, formats: list[str] | None, scale: int) -> None:
        self._path, self._problem, self._scale = path, problem, scale
        with naming(path):
            self._sink = sink_at(path, problem, formats, scale)
        self.stored: Manifest | None = None  # of the batch that is here already
        self._rows = 0
        self._shown: list[Result] = []
        self._most_shown = levels_on_sheet(problem)
        self._lines: list[bytes] = []  # for the log, at the next commit
        self._committed = time.monotonic()

    def __enter__(self) -> Self:
        sink = self._sink
        with ExitStack() as stack, naming(self._path):
            if sink.manifest.exists():
                Manifest.read(sink.manifest)  # before anything is made beside another's file
            elif sink.is_taken() or sink.log.exists() or sink.sheet.exists():
                raise InputError(
                    f"this is in use, and has no {sink.manifest.name}; choose another output"
                )
            sink.log.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(filelock.FileLock(sink.lock, timeout=0))
            except filelock.Timeout:
                raise InputError("another run is writing this batch") from None
            if sink.manifest.exists():
                self.stored = Manifest.read(sink.manifest)
            self._written = self.stored
            stack.callback(sink.close)
            self._exits = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with signals.deferred(), naming(self._path):
            try:
                self._exits.close()
            finally:
                with suppress(OSError):  # on Windows, the next run may have it open
                    self._sink.lock.unlink()
                if self.stored is None and not self._rows:  # it must not be in the next try's way
                    self._sink.remove()

    def check(self, recipe: Recipe, first: int, distinct: bool) -> None:
        """Refuse what is stored here, unless it is this batch."""
        self._manifest = Manifest.of(recipe, first, distinct, self._sink.formats, self._scale)
        with naming(self._path):
            if self.stored is not None:
                self.stored.require_same_levels(self._manifest)
            self._sink.open()
        earlier = math.inf if self.stored is None else self.stored.time_limit or math.inf
        self._retries = recipe.time_limit > earlier

    def attempts(self) -> Iterator[Attempt]:
        """The logged attempts that need not be made again. This writes nothing."""
        return (line.attempt for line in self._standing())

    def require_valid(self) -> None:
        """Verify the stored levels, if the digest cannot show that they fit the problem."""
        for attempt, _, row, _ in self._standing():
            if attempt.has_level and verify(self._problem, self._sink.level(row, attempt.number)):
                raise InputError(
                    f"{self._path}: level {attempt.number} of this batch is not a level of this "
                    "problem; choose another output"
                )

    def gaps(self) -> list[int]:
        """The failed attempts between levels, if there is now more time for them."""
        attempts = self.attempts() if self._retries else ()
        return [attempt.number for attempt in attempts if attempt.status == "unknown"]

    def fill(self, attempts: Mapping[int, tuple[Attempt, Result]]) -> None:
        """Put new attempts in the place of failed ones. The files change together or not at all."""
        sink = self._sink
        with signals.deferred(), naming(self._path):
            with replacing([sink.log, *sink.rewritten]) as temporaries:
                with temporaries[sink.log].open("wb") as log, sink.inserting(temporaries) as insert:
                    log.write(_COLUMNS)
                    for attempt, checksum, row, _ in self._standing():
                        if attempt.status == "unknown" and attempt.number in attempts:
                            attempt, result = attempts[attempt.number]
                            checksum = (
                                insert(row, attempt.number, result) if attempt.has_level else 0
                            )
                        log.write(_encoded(attempt, checksum))
                sink.close()
            sink.open()

    def resume(self) -> Iterator[Attempt]:
        """Yield `attempts`, then cut the log after the last of them and open it to append."""
        sink, end = self._sink, 0
        for line in self._standing():
            self._rows, end = line.row + line.attempt.has_level, line.end
            yield line.attempt
        with naming(self._path):
            self._write(self.stored or self._manifest)
            self._log = self._exits.enter_context(sink.log.open("ab"))
            self._log.truncate(end)
            self._lines = [] if end else [_COLUMNS]
            self._exits.callback(self._commit)
            self._commit()

    def add(self, attempt: Attempt, result: Result) -> None:
        with naming(self._path):
            self._write(self._manifest)  # it no longer says that a run has come to its end
            checksum = (
                self._sink.add(self._rows, attempt.number, result) if attempt.has_level else 0
            )
            self._lines.append(_encoded(attempt, checksum))
            if attempt.has_level:
                self._rows += 1
                self._show(result)
            if time.monotonic() > self._committed + _COMMIT_SECONDS:
                self._commit()

    def finish(self, summary: Summary) -> None:
        with naming(self._path):
            self._write(replace(self._manifest, levels=self._commit(), exhausted=summary.exhausted))
        self._write_sheet()

    def _write(self, manifest: Manifest) -> None:
        if manifest != self._written:
            write_files({self._sink.manifest: manifest.encode()})
        self._written = manifest

    def _standing(self) -> Iterator[_Line]:
        """The log's lines, up to the first whose level is missing.

        If there is now more time, failures at the end are left out, so that they are made again.
        """
        failures: list[_Line] = []
        with naming(self._path):
            for line in _read_log(self._sink.log, self._manifest.first):
                attempt, checksum, row, _ = line
                if attempt.has_level and not self._sink.has(row, attempt.number, checksum):
                    break
                failures.append(line)
                if attempt.status != "unknown" or not self._retries:
                    yield from failures
                    failures.clear()

    def _show(self, result: Result) -> None:
        if self._rows <= self._most_shown:
            self._shown.append(result)
        if self._rows == self._most_shown:
            self._write_sheet()

    def _write_sheet(self) -> None:
        shown, self._shown = self._shown, []
        if shown and not self._sink.sheet.exists():
            write_files({self._sink.sheet: contact_sheet(shown)})

    def _commit(self) -> int:
        """The log comes first, so that it lists every level that an array's header counts."""
        lines, self._lines = self._lines, []
        self._log.write(b"".join(lines))
        self._log.flush()
        self._committed = time.monotonic()
        return self._sink.commit(self._rows)


def _encoded(attempt: Attempt, checksum: int) -> bytes:
    return ",".join(map(str, [*attempt, checksum])).encode() + b"\n"


def _read_log(path: Path, first: int) -> Iterator[_Line]:
    """Its lines, less a last one that a kill cut short. A log that was edited is refused."""
    if not path.exists():
        return
    with path.open("rb") as log:
        head = log.readline()
        row, end = 0, len(head)
        try:
            if not _COLUMNS.startswith(head.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"")):
                raise ValueError
            for wanted, line in enumerate(log, first):
                if not line.endswith(b"\n") or not line.strip():
                    return
                number, seed, status, seconds, digest, checksum = line.decode().split(",")
                attempt = Attempt(int(number), int(seed), status, float(seconds), digest)
                if attempt.number != wanted:
                    raise ValueError
                yield _Line(attempt, int(checksum), row, end := end + len(line))
                row += attempt.has_level
        except ValueError:
            raise InputError(
                f"{path.name} is not the log that girih wrote; move it away, and the levels "
                "are checked without it"
            ) from None
