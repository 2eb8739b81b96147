"""Solve a problem with any backend, and return only what the verifier accepts."""

import math
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from girih.analysis.count import every_level, require_valid
from girih.analysis.explain import Conflict, Refutation, explaining_time
from girih.errors import InputError, unknown
from girih.formats.problem_file import load_problem
from girih.models.arrays import Floats, Ints
from girih.models.problem import Problem
from girih.solvers import backend_named
from girih.solvers.backend import Backend, OutOfTime, Run, Status

DEFAULT_SETTINGS: dict[str, Any] = {"backend": "auto", "seed": None, "time_limit": 60}


@dataclass(frozen=True, eq=False)
class Result:
    problem: Problem
    status: Status
    tiles: Ints | None
    backend: str
    seed: int
    stats: dict[str, Any]
    refutation: Refutation | None = field(default=None, repr=False)

    @cached_property
    def conflict(self) -> Conflict | None:
        """Why the problem is unsatisfiable, if it is. It is worked out when first read."""
        return None if self.refutation is None else self.refutation.explain()


def load(source: Any, **flags: Any) -> Problem:
    """A problem from a file, an example, or a dict with the tables of a problem file."""
    return load_problem(source, flags)


def solve(
    problem: Problem,
    backend: str | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
    *,
    on_progress: Callable[[str, float | None], None] | None = None,
    on_frame: Callable[[Floats], None] | None = None,
    **options: Any,
) -> Result:
    """Find a level, prove that there is none, or stop at the time limit.

    What is not given comes from the problem's `[solve]` table. Other keywords are the
    backend's own options.
    """
    started = time.monotonic()
    given = {"backend": backend, "seed": seed, "time_limit": time_limit, **options}
    solver, run, options = prepare(problem, given)
    run.on_progress, run.on_frame = on_progress, on_frame
    try:
        tiles = solver.solve(problem, run, **options)
        status = Status.UNSATISFIABLE if tiles is None else Status.SOLVED
    except OutOfTime:
        tiles, status = None, Status.UNKNOWN
    if tiles is not None:
        require_valid(problem, tiles, solver)
    run.stats["seconds"] = time.monotonic() - started
    refutation = None
    if status is Status.UNSATISFIABLE:
        refutation = Refutation(problem, solver, options, explaining_time(run))
    return Result(problem, status, tiles, solver.name, run.seed, run.stats, refutation)


def levels(
    problem: Problem,
    backend: str | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
    **options: Any,
) -> Iterator[Result]:
    """Every level, each once. Levels that follow each other are often much alike.

    The time limit is for them all. When it is reached, this raises `OutOfTime`.
    """
    given = {"backend": backend, "seed": seed, "time_limit": time_limit, **options}
    solver, run, options = prepare(problem, given)
    return (
        Result(problem, Status.SOLVED, tiles, solver.name, run.seed, dict(run.stats))
        for tiles in every_level(problem, solver, run, options)
    )


def count(
    problem: Problem, backend: str | None = None, time_limit: float | None = None, **options: Any
) -> int:
    """The number of distinct levels of a small problem. At the time limit it raises `OutOfTime`."""
    return sum(1 for _ in levels(problem, backend, time_limit=time_limit, **{"seed": 0} | options))


def prepare(problem: Problem, given: dict[str, Any]) -> tuple[Backend, Run, dict[str, Any]]:
    """The backend, run and options that the caller's settings and the problem's come to."""
    settings = DEFAULT_SETTINGS | dict(problem.settings)
    settings |= {key: value for key, value in given.items() if value is not None}
    solver = backend_named(settings.pop("backend"))
    seed, time_limit = settings.pop("seed"), settings.pop("time_limit")
    if seed is None:
        seed = secrets.randbits(32)
    if not hasattr(seed, "__index__") or not 0 <= seed < 2**64:
        raise InputError(f"the seed must be a whole number from 0 to 2**64 - 1, not {seed!r}")
    if not isinstance(time_limit, int | float) or math.isnan(time_limit) or time_limit <= 0:
        raise InputError(f"the time limit must be a number of seconds above 0, not {time_limit!r}")
    for key, value in settings.items():
        if key not in solver.options:
            raise unknown(f'option of the backend "{solver.name}"', key, solver.options)
        try:
            settings[key] = msgspec.convert(value, solver.options[key])
        except msgspec.ValidationError as error:
            raise InputError(f"option {key}: {error}") from None
    return solver, Run(int(seed), time.monotonic() + time_limit), settings
