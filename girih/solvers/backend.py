"""What a backend is: what it is asked, and what it answers."""

import math
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import Any, ClassVar, Protocol, runtime_checkable

from msgspec.structs import fields

from girih.errors import Unsupported
from girih.models.constraints.primitives import Allowed, Primitive, SolverProgram
from girih.models.problem import Problem
from girih.solvers.options import NoOptions
from girih.util.arrays import Bools, Floats, Ints

OnProgress = Callable[[str, float | None], None]  # a stage, and its share done

_MOST_DRAFTS = 8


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
        self._alarms: list[tuple[float, Callable[[], None]]] = []

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.origin

    @contextmanager
    def alarm(self, seconds: float, call: Callable[[], None]) -> Iterator[None]:
        """Have a function called once, by `ring`, if the block takes longer than that."""
        self._alarms.append(alarm := (self.elapsed + seconds, call))
        self._alarms.sort(key=lambda alarm: alarm[0])
        try:
            yield
        finally:
            with suppress(ValueError):
                self._alarms.remove(alarm)

    @contextmanager
    def muted(self) -> Iterator[None]:
        """Alarms that fall due in the block wait until it has ended."""
        alarms, self._alarms = self._alarms, []
        try:
            yield
        finally:
            self._alarms = alarms

    def ring(self) -> None:
        if self._alarms and self._alarms[0][0] <= self.elapsed:
            self._alarms.pop(0)[1]()


class Drafts:
    """The latest levels that a run and its children have worked on, in case time runs out.

    It keeps only references, so a run that ends well pays nothing, and a level may go on changing.
    """

    def __init__(self) -> None:
        # Apart, or the many small searches that follow a whole attempt would crowd it out.
        self._attempts: deque[Ints] = deque(maxlen=_MOST_DRAFTS)
        self._searches: deque[Callable[[], Ints]] = deque(maxlen=_MOST_DRAFTS)
        self.under_way: Callable[[], Ints] | None = None
        """Gives the level that is being drawn, with -1 in the cells that are still open."""

    def offer(self, level: Ints | Callable[[], Ints]) -> None:
        """A failed attempt, or a function for a search's level, which must not hold the run."""
        if callable(level):
            self._searches.append(level)
        else:
            self._attempts.append(level)
        self.under_way = None

    def levels(self, shape: tuple[int, ...]) -> list[Ints]:
        """As they are now, latest first. Those of another shape were for a side question."""
        searches = [*reversed(self._searches), *filter(None, [self.under_way])]
        levels = [*reversed(self._attempts), *(search() for search in searches)]
        return [level for level in levels if level.shape == shape]


@dataclass
class Run:
    """One call of a backend. The clock may end it, but never steers it."""

    seed: int
    time_limit: float = math.inf  # in seconds on the clock
    on_progress: OnProgress | None = None
    on_frame: Callable[[Floats], None] | None = None  # `[cell, tile]` odds, as the level forms
    stats: dict[str, Any] = field(default_factory=dict)  # filled in by the backend
    clock: Clock = field(default_factory=Clock)
    on_work: Callable[[float], None] | None = None  # see `charge`
    drafts: Drafts = field(default_factory=Drafts)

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
            on_work=self.on_work,
            drafts=self.drafts,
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
        self.clock.ring()

    def charge(self, work: float) -> None:
        """Announce work, in the native search's units. A caller may use the moment, or raise."""
        self.check_time()
        if self.on_work is not None:
            self.on_work(work)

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
    """A way to solve problems. It honours every primitive that it takes.

    It raises `OutOfTime` within a moment of the run's time limit. What else it can do, it says by
    having the method of a `Lister`, an `Exporter` or a `Refiller`.
    """

    name: ClassVar[str]
    Options: ClassVar[type[NoOptions]] = NoOptions  # its fields are the keywords that it takes
    is_native: ClassVar[bool] = False  # whether the native search may choose tiles in its name

    @property
    def options(self) -> Mapping[str, Any]:
        """The type of each keyword."""
        return _types_of(self.Options)

    def takes(self, primitive: Primitive) -> bool:
        return not isinstance(primitive, SolverProgram)

    def choose(self, problem: Problem, options: Mapping[str, Any]) -> "Backend":
        """The backend that is to solve a problem in this one's place."""
        return self

    @abstractmethod
    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        """A level of tile indices in the grid's shape, or None if it has proved there is none."""

    def has_level(self, problem: Problem, run: Run) -> bool:
        """Whether there is any level. A backend may spare the work that goes into its look."""
        return self.solve(problem, run) is not None


@cache
def _types_of(options: type[NoOptions]) -> Mapping[str, Any]:
    return {option.name: option.type for option in fields(options)}


@runtime_checkable
class Lister(Protocol):
    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        """Every level, each once."""


@runtime_checkable
class Exporter(Protocol):
    def export(self, problem: Problem, run: Run, **options: Any) -> str:
        """The problem in the language of the backend's solver."""


Refill = Callable[[Ints, int], bool]
"""Given a valid level and a seed, draws some cells again in place, with bounded work.

It returns False, with the level still valid, if that work did not suffice.
"""


@runtime_checkable
class Refiller(Protocol):
    def refill(self, problem: Problem, free: Bools, run: Run, **options: Any) -> Refill:
        """For these cells of a problem whose constraints are all local. `run` is for preparing."""


def require_taken(backend: Backend, problem: Problem) -> None:
    """Refuse a problem that has a constraint which the backend cannot honour."""
    for primitive, source in problem.requirements:
        if not isinstance(primitive, Allowed) and not backend.takes(primitive):
            other = "asp" if isinstance(primitive, SolverProgram) else "wfc"
            raise Unsupported(
                f'the backend "{backend.name}" cannot honour this: {source.describe()}; '
                f'"{other}" can'
            )
