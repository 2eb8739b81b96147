"""What a backend is: what it is asked, and what it answers."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar

from girih.errors import Unsupported
from girih.models.problem import Problem
from girih.util.arrays import Floats, Ints

OnProgress = Callable[[str, float | None], None]  # a stage, and its share done


class Status(StrEnum):
    SOLVED = "solved"
    UNSATISFIABLE = "unsatisfiable"  # proved
    UNKNOWN = "unknown"  # a limit was reached


class OutOfTime(Exception):
    """The time limit has passed."""


class Clock:
    """The seconds that a run and its children have used. Time spent compiling does not count."""

    def __init__(self) -> None:
        self.origin = time.monotonic()
        self.cancelled = False

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.origin


@dataclass
class Run:
    """One call of a backend. The clock may end it, but never steers it."""

    seed: int
    time_limit: float = math.inf  # in seconds on the clock
    on_progress: OnProgress | None = None
    on_frame: Callable[[Floats], None] | None = None  # `[cell, tile]` odds, as the level forms
    stats: dict[str, Any] = field(default_factory=dict)  # filled in by the backend
    clock: Clock = field(default_factory=Clock)

    def child(
        self,
        seed: int | None = None,
        *,
        seconds: float = math.inf,
        stats: dict[str, Any] | None = None,
    ) -> "Run":
        """A run for part of the work, on the same clock. It shows no frames.

        It ends with this run, or after `seconds`. Its stats are its own unless some are given.
        """
        return Run(
            self.seed if seed is None else seed % 2**64,
            min(self.time_limit, self.clock.elapsed + seconds),
            self.on_progress,
            stats={} if stats is None else stats,
            clock=self.clock,
        )

    def cancel(self) -> None:
        """End this run and all on its clock, as the time limit would. Any thread may call it."""
        self.clock.cancelled = True

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.clock.cancelled else self.time_limit - self.clock.elapsed

    def check_time(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfTime

    def note(self, step: str) -> None:
        """Record in the stats that a method was used."""
        if step not in self.stats.setdefault("steps", []):
            self.stats["steps"].append(step)

    def tally(self, name: str, more: float) -> None:
        self.stats[name] = self.stats.get(name, 0) + more

    def report(self, stage: str, done: float | None = None) -> None:
        if self.on_progress is not None:
            self.on_progress(stage, done)


class Backend(ABC):
    """A way to solve problems. It honours every constraint, or raises `Unsupported`.

    It raises `OutOfTime` within a moment of the run's time limit.
    """

    name: ClassVar[str]
    options: ClassVar[Mapping[str, Any]] = {}  # the type of each keyword that it takes

    def choose(self, problem: Problem, options: Mapping[str, Any]) -> "Backend":
        """The backend that is to solve a problem in this one's place."""
        return self

    @abstractmethod
    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        """A level of tile indices in the grid's shape, or None if it has proved there is none."""

    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        """Every level, each once."""
        raise Unsupported(f'the backend "{self.name}" cannot list levels; "wfc" can')

    def export(self, problem: Problem, run: Run, **options: Any) -> str:
        """The problem in the language of the backend's solver."""
        raise Unsupported(f'the backend "{self.name}" cannot export; "asp" and "cpsat" can')
