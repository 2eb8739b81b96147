"""From what a caller gives and a problem says to a backend, a run and its options."""

import secrets
from dataclasses import replace
from typing import Any, get_args

import msgspec
import numpy as np

from girih.api.result import Result
from girih.errors import InputError, unknown
from girih.formats.images import is_picture
from girih.formats.levels.registry import read_level
from girih.models.constraints.kinds import FREE_MARKERS
from girih.models.level import Level
from girih.models.problem import Problem
from girih.solvers import backend_named
from girih.solvers.backend import Backend, Run
from girih.util.arrays import Ints
from girih.util.files import located, naming

DEFAULT_SETTINGS: dict[str, Any] = {"backend": "auto", "seed": None, "time_limit": 60}
SOFT_OPTIONS = {"start", "sweeps", "temperature", "threads", "optimize"}
_STEERING_OPTIONS = SOFT_OPTIONS | {"order", "propagator", "local_repair", "match_frequencies"}
"""These say how to search, and never rule a level out."""


def prepare(
    problem: Problem, given: dict[str, Any], solving: bool = True
) -> tuple[Backend, Run, dict[str, Any]]:
    """The backend, run and options that the caller's settings and the problem's come to.

    The problem's may be for another backend or another job; those that only steer are left out.
    """
    require_problem(problem)
    given = {key: value for key, value in given.items() if value is not None}
    settings = DEFAULT_SETTINGS | dict(problem.settings) | given
    solver = backend_named(settings.pop("backend"))
    seed, time_limit = settings.pop("seed"), settings.pop("time_limit")
    original = settings.pop("repair", None)
    if settings.get("optimize") is False:
        del settings["optimize"]
    if solving:
        solver = solver.choose(problem, settings)
    elif original is not None:
        raise InputError("a level to repair is for `solve` and `girih generate` alone")
    if seed is None:
        seed = secrets.randbits(32)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
        raise InputError(f"the seed must be a whole number from 0 to 2**64 - 1, not {seed!r}")
    if not isinstance(time_limit, int | float | np.integer) or not time_limit > 0:
        raise InputError(f"the time limit must be a number of seconds above 0, not {time_limit!r}")
    spare = _STEERING_OPTIONS - given.keys() if settings else set()
    options = {
        key: _option(problem, solver, key, value)
        for key, value in settings.items()
        if key in solver.options or key not in spare
    }
    if original is not None:
        with naming("repair"):
            options["repair"] = _given_tiles(problem, original)
    return solver, Run(int(seed), float(time_limit)), options


def require_problem(problem: Any) -> None:
    if not isinstance(problem, Problem):
        raise InputError(f"this needs a problem, not a {type(problem).__name__}; call `load` first")


def is_integers(level: Any) -> bool:
    return isinstance(level, np.ndarray) and level.dtype.kind in "iu" and not is_picture(level)


def readings(problem: Problem, array: Ints) -> list[Ints]:
    """The tile indices that integers can stand for: themselves, or an integer example's values."""
    palette, values = problem.palette, problem.palette.values
    found = [array] if array.size and array.min() >= -1 and array.max() < len(palette) else []
    if values is not None and np.isin(array, [*values, -1]).all():
        order = np.argsort(values)
        ranks = np.searchsorted(values[order], array).clip(max=len(values) - 1)
        indices = np.where(values[order][ranks] == array, order[ranks], -1)
        found += [] if found and np.array_equal(indices, array) else [indices]
    return found or [array]


def _option(problem: Problem, solver: Backend, key: str, value: Any) -> Any:
    if key not in solver.options:
        raise unknown(f"option for {solver.name}:", key, [*solver.options, *DEFAULT_SETTINGS])
    kind = solver.options[key]
    try:
        value = msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        if choices := [choice for choice in get_args(kind) if isinstance(choice, str)]:
            raise unknown(f"value of the option {key}:", value, choices) from None
        raise InputError(f"option {key}: {error}") from None
    if key == "start":
        with naming(key):
            value = _given_tiles(problem, value)
            if len(empty := np.flatnonzero((problem.grid.numbers >= 0) & (value < 0))):
                raise InputError(f"the level has no tile at {problem.grid.positions(empty[:1])[0]}")
    return value


def _given_tiles(problem: Problem, given: Any) -> Ints:
    """A level in any form that `verify` takes, as tile indices; -1 where it is not drawn."""
    source = given.level if isinstance(given, Result) else located(given)
    if is_integers(source):
        indices, *others = readings(problem, given)
        if others:
            raise InputError(
                "these integers could be tile indices or the tiles' own values; "
                "give a result, or `girih.Level.from_values(array)`"
            )
        level = Level.from_indices(indices, problem.palette)
    else:
        level = read_level(source, problem.palette)
    problem.grid.require_shape(level.tiles.shape, "the level")
    blanks = [name for name in FREE_MARKERS if name not in problem.palette]
    drawn = (problem.grid.numbers >= 0) & ~np.isin(level.names, blanks)
    return replace(level, tiles=np.where(drawn, level.tiles, -1)).indices_in(problem.palette)
