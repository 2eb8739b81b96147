"""The one place where what a caller gives and what a problem says are merged."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

import msgspec
import numpy as np

from girih.api.result import Result
from girih.errors import InputError, unknown
from girih.formats.images import is_picture
from girih.formats.levels.registry import read_level
from girih.models.constraints.kinds import FREE_MARKERS, AspRules
from girih.models.level import Level
from girih.models.objects import Objects
from girih.models.problem import Problem
from girih.problem_file.constraint_tables import read_asp_rules
from girih.solvers import backend_named
from girih.solvers.backend import Backend, OnProgress, Run, require_taken
from girih.solvers.options import BUILT_IN_OPTIONS
from girih.util.arrays import Floats, Ints
from girih.util.files import located, naming

COMMON_SETTINGS: dict[str, Any] = {"backend": "auto", "seed": None, "time_limit": 60, "rules": None}
"""Those that go with any backend, and their defaults."""


@dataclass(frozen=True)
class Settings:
    """All that a call of a backend depends on."""

    problem: Problem  # with the constraint that `rules` stands for
    backend: Backend
    seed: int
    time_limit: float
    options: dict[str, Any]  # the backend's own, and `repair`; a level is tile indices

    def new_run(
        self,
        on_progress: OnProgress | None = None,
        on_frame: Callable[[Floats], None] | None = None,
    ) -> Run:
        """Start the clock, unless the backend cannot honour the problem."""
        require_taken(self.backend, self.problem)
        return Run(self.seed, self.time_limit, on_progress, on_frame)


def merge_settings(problem: Problem, given: Mapping[str, Any], solving: bool = True) -> Settings:
    """The caller's settings, where they are not None, over the problem's own.

    The problem's options may be meant for another backend, and are then left out.
    """
    given = {key: value for key, value in given.items() if value is not None}
    problem = with_asp_rules(problem, given.get("rules"))
    settings = COMMON_SETTINGS | dict(problem.settings) | given
    name, seed, time_limit, _ = map(settings.pop, COMMON_SETTINGS)
    backend, original = backend_named(name), settings.pop("repair", None)
    if settings.get("optimize") is False:
        del settings["optimize"]
    if solving:
        backend = backend.choose(problem, settings)
    elif original is not None:
        raise InputError("a level to repair is for `solve` and `girih generate` alone")
    if seed is None:
        seed = secrets.randbits(32)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
        raise InputError(f"the seed must be a whole number from 0 to 2**64 - 1, not {seed!r}")
    if not isinstance(time_limit, int | float | np.integer) or not time_limit > 0:
        raise InputError(f"the time limit must be a number of seconds above 0, not {time_limit!r}")
    options = {
        key: _option(problem, backend, key, value)
        for key, value in settings.items()
        if key in given or key in backend.options or key not in BUILT_IN_OPTIONS
    }
    if original is not None:
        with naming("repair"):
            level = _given_level(problem, original)
            options["repair"] = _given_tiles(problem, level)
        if level.objects is not None and (level.objects or problem.objects):
            problem = problem.with_objects(Objects(problem.objects.kinds, level.objects))
    return Settings(problem, backend, int(seed), float(time_limit), options)


def with_asp_rules(problem: Problem, more: Any = None) -> Problem:
    """The problem with its own setting `rules`, and any more, among its constraints.

    The parsed rules stay in `settings` too, so that `with_constraints` cannot drop them.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"this needs a problem, not a {type(problem).__name__}; call `load` first")
    for is_own, rules in ((True, problem.settings.get("rules")), (False, more)):
        if rules is None or (isinstance(rules, list | tuple) and not rules):
            continue
        if not isinstance(rules, AspRules):
            with naming("rules"):
                rules = read_asp_rules(rules, problem.palette)
            if is_own:
                problem = replace(problem, settings={**problem.settings, "rules": rules})
        if not any(isinstance(one, AspRules) and one == rules for one in problem.constraints):
            problem = problem.with_constraints([*problem.constraints, rules])
    return problem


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


def _option(problem: Problem, backend: Backend, key: str, value: Any) -> Any:
    if key not in backend.options:
        raise unknown(f"option for {backend.name}:", key, [*backend.options, *COMMON_SETTINGS])
    kind = backend.options[key]
    try:
        value = msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        if choices := _choices(kind):
            raise unknown(f"value of the option {key}:", value, choices) from None
        raise InputError(f"option {key}: {str(error).replace(' | null', '')}") from None
    if key == "start":
        with naming(key):
            value = _given_tiles(problem, _given_level(problem, value))
            if len(empty := np.flatnonzero((problem.grid.numbers >= 0) & (value < 0))):
                raise InputError(f"the level has no tile at {problem.grid.positions(empty[:1])[0]}")
    return value


def _choices(kind: Any) -> list[str]:
    """The words that a type allows."""
    return (
        [kind] if isinstance(kind, str) else [c for part in get_args(kind) for c in _choices(part)]
    )


def _given_level(problem: Problem, given: Any) -> Level:
    """A level in any form that `verify` takes."""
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
    if level.tiles.ndim == 2 and problem.grid.kind == "cube":  # files keep one layer as flat
        level = replace(level, tiles=level.tiles[None])
    problem.grid.require_shape(level.tiles.shape, "the level")
    return level


def _given_tiles(problem: Problem, level: Level) -> Ints:
    """As tile indices; -1 where it is not drawn."""
    blanks = [name for name in FREE_MARKERS if name not in problem.palette]
    drawn = (problem.grid.numbers >= 0) & ~np.isin(level.names, blanks)
    return replace(level, tiles=np.where(drawn, level.tiles, -1)).indices_in(problem.palette)
