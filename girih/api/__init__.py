"""Load a problem, solve it with any backend, and return only what the verifier accepts."""

import math
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL.Image import Image

from girih.analysis.count import every_level, require_valid
from girih.analysis.explain import Conflict, Refutation, explaining_time
from girih.analysis.repairing import repaired
from girih.errors import InputError, unknown
from girih.formats import pictures, png
from girih.formats.files import AnyPath, by_ending, located, naming, require_writable, write_files
from girih.formats.images import is_picture
from girih.formats.levels import encode, read_level
from girih.formats.problem_file import load_problem
from girih.formats.route_picture import draw_routes
from girih.formats.saved import Saved
from girih.models.arrays import Floats, Ints
from girih.models.constraints import FREE_MARKERS
from girih.models.field import log_score
from girih.models.grid import size_text
from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.routes import Route
from girih.models.verifier import Violation, level_violations, violations
from girih.solvers import backend_named
from girih.solvers.backend import Backend, OutOfTime, Run, Status
from girih.version import __version__

DEFAULT_SETTINGS: dict[str, Any] = {"backend": "auto", "seed": None, "time_limit": 60}
_EXPORTED_SETTINGS = {"seed", "time_limit", "rules", "optimize"}
_SOFT_OPTIONS = {"start", "sweeps", "temperature", "optimize"}  # they never rule a level out
NOTEBOOK_PIXELS = 384  # a notebook enlarges smaller pictures to about this


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """An answer. `tiles` holds indices into `tile_names` if it is solved, with -1 in a hole."""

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

    @property
    def tile_names(self) -> tuple[str, ...]:
        return self.problem.tile_names

    @property
    def log_score(self) -> float | None:
        """The logarithm of the product of the level's weights, scores and pair potentials."""
        return self.stats.get("log_score")

    @property
    def level(self) -> Level:
        if self.tiles is None:
            raise InputError(f'there is no level: the status is "{self.status}"')
        return Level.on(self.problem.grid, self.tiles, self.problem.palette)

    @property
    def values(self) -> Ints:
        """The level in an integer example's own numbers; for other tiles, the same as `tiles`."""
        return self.level.values

    @property
    def routes(self) -> list[list[list[int]]]:
        """For each `path` that must exist, the positions along a shortest route."""
        return [self.problem.grid.positions(cells) for cells in self._route_cells]

    def image(self, scale: int = 1, routes: bool = False) -> Image:
        if routes:
            return draw_routes(self.level, self._route_cells, scale)
        return pictures.draw(self.level, scale)

    @cached_property
    def _route_cells(self) -> list[Ints]:
        level = self.level.tiles.ravel()
        routes = (part for part in self.problem.global_primitives if isinstance(part, Route))
        return [cells for route in routes if (cells := route.shortest(level)) is not None]

    def save(self, path: AnyPath, *more: AnyPath, scale: int = 1) -> None:
        """Write the level to each path, in the format that its ending names."""
        write_files(encode(self.saved(scale), map(Path, (path, *more))))

    def saved(self, scale: int = 1) -> Saved:
        """The level with what files record of it."""
        origin = {"girih_version": __version__, "backend": self.backend, "seed": self.seed}
        return Saved(self.level, origin, scale)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        size = size_text(self.problem.grid.size)
        return f"<Result {self.status}, {size}, backend {self.backend}, seed {self.seed}>"

    def _repr_png_(self) -> bytes | None:
        if self.tiles is None:
            return None
        return png.write(self.saved(max(NOTEBOOK_PIXELS // max(self.image().size), 1)))


def load(source: Any, **flags: Any) -> Problem:
    """A problem from a file, an example (array, picture, rows or `Level`) or a dict of tables.

    The dict is a problem file in which any path may be the thing itself. Keywords override it:
    the command line's flags, such as `size`, `n` or `complete`, and `constraints`.
    """
    problem = load_problem(source, flags)
    if problem.rules.pair_counts is not None:
        from girih.analysis.fitting import fitted

        problem = fitted(problem)
    return problem


def verify(problem: Problem, level: Any) -> list[Violation]:
    """All that a level breaks; nothing if it is valid.

    An integer array holds tile indices, as `Result.tiles` does, and has the problem's size.
    A path, picture, `Level`, `Result` or rows of names may have any size.
    """
    if _holds_indices(level):
        return violations(problem, level.astype(np.intp, copy=False))
    source = level.level if isinstance(level, Result) else located(level)
    with naming(source if isinstance(source, Path) else None):
        return level_violations(problem, read_level(source, problem.palette))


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
    binding = {key: value for key, value in options.items() if key not in _SOFT_OPTIONS}
    refutation = Refutation(problem, solver, binding, explaining_time(run))
    return Result(problem, Status.UNSATISFIABLE, None, solver.name, run.seed, run.stats, refutation)


def levels(
    problem: Problem,
    backend: str | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
    *,
    on_progress: Callable[[str, float | None], None] | None = None,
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
    # Settings that tune another backend's search say nothing about which levels are valid.
    kept = {key: problem.settings[key] for key in problem.settings.keys() & _EXPORTED_SETTINGS}
    given = {**options, "backend": backend, "seed": seed, "time_limit": time_limit}
    solver, run, options = prepare(replace(problem, settings=kept), given, solving=False)
    write_files({path: solver.export(problem, run, **options).encode()})
    return run.seed


def prepare(
    problem: Problem, given: dict[str, Any], solving: bool = True
) -> tuple[Backend, Run, dict[str, Any]]:
    """The backend, run and options that the caller's settings and the problem's come to."""
    settings = DEFAULT_SETTINGS | dict(problem.settings)
    settings |= {key: value for key, value in given.items() if value is not None}
    solver = backend_named(settings.pop("backend"))
    seed, time_limit = settings.pop("seed"), settings.pop("time_limit")
    original = settings.pop("repair", None) if solving else None
    if solving:
        solver = solver.choose(problem, settings)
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
    if "start" in settings:
        with naming("start"):
            settings["start"] = tiles = _given_tiles(problem, settings["start"])
            if len(empty := np.flatnonzero((problem.grid.numbers >= 0) & (tiles < 0))):
                raise InputError(f"the level has no tile at {problem.grid.positions(empty[:1])[0]}")
    if original is not None:
        with naming("repair"):
            settings["repair"] = _given_tiles(problem, original)
    return solver, Run(int(seed), time.monotonic() + time_limit), settings


def _given_tiles(problem: Problem, given: Any) -> Ints:
    """A level in any form that `verify` takes, as tile indices; -1 where it is not drawn."""
    source = given.level if isinstance(given, Result) else located(given)
    if _holds_indices(source):
        level = Level.from_indices(given, problem.palette)
    else:
        level = read_level(source, problem.palette)
    problem.grid.require_shape(level.tiles.shape, "the level")
    blanks = [name for name in FREE_MARKERS if name not in problem.palette]
    drawn = (problem.grid.numbers >= 0) & ~np.isin(level.names, blanks)
    return replace(level, tiles=np.where(drawn, level.tiles, -1)).indices_in(problem.palette)


def _holds_indices(level: Any) -> bool:
    return isinstance(level, np.ndarray) and level.dtype.kind in "iu" and not is_picture(level)
