"""Load a problem, solve it with any backend, and return only what the verifier accepts."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from girih.analysis.count import every_level, require_valid
from girih.analysis.explain import Refutation, explaining_time
from girih.analysis.repair import repaired
from girih.api.result import Result
from girih.api.settings import SOFT_OPTIONS, is_integers, prepare, readings, require_problem
from girih.formats.levels.registry import read_level
from girih.models.fields.field import log_score
from girih.models.problem import Problem
from girih.models.verifier import Violation, level_violations, violations
from girih.problem_file.loader import load_problem
from girih.solvers.backend import Backend, OnProgress, OutOfTime, Run, Status
from girih.util.arrays import Floats, Ints
from girih.util.files import AnyPath, by_ending, located, naming, require_writable, write_files

__all__ = ["Result", "answer", "count", "export", "levels", "load", "solve", "verify"]


def load(source: Any, **flags: Any) -> Problem:
    """A problem from a file, an example (array, picture, rows or `Level`) or a dict of tables.

    The dict is a problem file in which any path may be the thing itself. Keywords override it:
    the command line's flags, such as `size`, `n` or `complete`, and `constraints`.
    """
    flags = {flag: _level_of(value) for flag, value in flags.items()}
    if isinstance(size := flags.get("size"), int):
        flags["size"] = (size, size)
    problem = load_problem(_level_of(source), flags)
    if problem.rules.pair_counts is not None:
        from girih.analysis.fitting import fitted

        problem = fitted(problem)
    return problem


def verify(problem: Problem, level: Any) -> list[Violation]:
    """All that a level breaks; nothing if it is valid.

    An integer array holds tile indices, as `Result.tiles` does, and has the problem's size;
    one that cannot be such may hold an integer example's own values.
    A path, picture, `Level`, `Result` or rows of names may have any size.
    """
    require_problem(problem)
    if is_integers(level):
        return violations(problem, readings(problem, level)[0].astype(np.intp, copy=False))
    source = located(_level_of(level))
    with naming(source if isinstance(source, Path) else None):
        return level_violations(problem, read_level(source, problem.palette))


def solve(
    problem: Problem,
    backend: str | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
    *,
    on_progress: OnProgress | None = None,
    on_frame: Callable[[Floats], None] | None = None,
    **options: Any,
) -> Result:
    """Find a level, prove that there is none, or stop at the time limit.

    What is not given comes from the problem's `[solve]` table. With `repair=level`, it changes
    that level as little as it can until it holds. Other keywords are the backend's own options.
    """
    started = time.monotonic()
    given = {"backend": backend, "seed": seed, "time_limit": time_limit, **options}
    solver, run, options = prepare(problem, given)
    run.on_progress, run.on_frame = on_progress, on_frame
    try:
        if (original := options.pop("repair", None)) is None:
            tiles = solver.solve(problem, run, **options)
        else:
            tiles = repaired(problem, original, solver, run, options)
    except OutOfTime:
        run.stats["seconds"] = time.monotonic() - started
        return Result(problem, Status.UNKNOWN, None, solver.name, run.seed, run.stats)
    return answer(problem, tiles, solver, options, run, started)


def answer(
    problem: Problem,
    tiles: Ints | None,
    solver: Backend,
    options: dict[str, Any],
    run: Run,
    started: float,
) -> Result:
    """The result for a backend's level, once verified, or for its proof that there is none."""
    if tiles is not None:
        require_valid(problem, tiles, solver)
        run.stats["log_score"] = log_score(problem, tiles)
    run.stats["seconds"] = time.monotonic() - started
    if tiles is not None:
        return Result(problem, Status.SOLVED, tiles, solver.name, run.seed, run.stats)
    binding = {key: value for key, value in options.items() if key not in SOFT_OPTIONS}
    refutation = Refutation(problem, solver, binding, explaining_time(run))
    return Result(problem, Status.UNSATISFIABLE, None, solver.name, run.seed, run.stats, refutation)


def levels(
    problem: Problem,
    backend: str | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
    *,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Iterator[Result]:
    """Every level, each once. Levels that follow each other are often much alike.

    The time limit is for them all. When it is reached, this raises `OutOfTime`.
    """
    given = {"backend": backend, "seed": seed, "time_limit": time_limit, **options}
    solver, run, options = prepare(problem, given, solving=False)
    run.on_progress = on_progress

    def result(tiles: Ints) -> Result:
        stats = run.stats | {"log_score": log_score(problem, tiles)}
        return Result(problem, Status.SOLVED, tiles, solver.name, run.seed, stats)

    return map(result, every_level(problem, solver, run, options))


def count(
    problem: Problem, backend: str | None = None, time_limit: float | None = None, **options: Any
) -> int:
    """The number of distinct levels of a small problem. At the time limit it raises `OutOfTime`."""
    options.setdefault("seed", 0)
    return sum(1 for _ in levels(problem, backend, time_limit=time_limit, **options))


def export(
    problem: Problem,
    path: AnyPath,
    seed: int | None = None,
    time_limit: float | None = None,
    **options: Any,
) -> int:
    """Write a `.lp` file for clingo or a `.pb.txt` for CP-SAT. Returns the seed of its order."""
    path = Path(path)
    backend = by_ending({".lp": "asp", ".pb.txt": "cpsat"}, path, "export to")
    require_writable(path)
    given = {**options, "backend": backend, "seed": seed, "time_limit": time_limit}
    solver, run, options = prepare(problem, given, solving=False)
    write_files({path: solver.export(problem, run, **options).encode()})
    return run.seed


def _level_of(given: Any) -> Any:
    return given.level if isinstance(given, Result) else given
