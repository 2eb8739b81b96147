"""`compare`: from what the user names to the setups of a comparison."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from girih.analysis.compare import Comparison, compared
from girih.analysis.compare.rows import Row
from girih.analysis.compare.trials import Setup
from girih.api import load
from girih.api.settings import COMMON_SETTINGS, merge_settings
from girih.errors import InputError, unknown
from girih.models.problem import Problem
from girih.models.topology.grid import size_text
from girih.solvers import backend_named
from girih.solvers.backend import OnProgress
from girih.util.files import naming

BackendChoice = tuple[str, Mapping[str, Any]]
"""A backend's name, and options for it alone."""

BACKENDS = ("auto", "wfc", "cpsat", "asp")
SOFT_BACKENDS = ("gibbs", "anneal")


def compare(
    problems: Any,
    backends: Iterable[str | BackendChoice] | None = None,
    seeds: int | Iterable[int] = 5,
    sizes: Iterable[int | Sequence[int]] | None = None,
    *,
    seed: int = 1,
    time_limit: float | None = None,
    options: Mapping[str, Any] | None = None,
    on_progress: OnProgress | None = None,
    on_row: Callable[[Row], None] | None = None,
) -> Comparison:
    """Run each backend on each problem, size and seed, in other processes, and check every answer.

    `problems` is a problem or a path, a list of them, or a dict of them by name. A backend is a
    name or `(name, options)`; `options` go to every backend that takes them. `seeds` lists them,
    or says how many to take from `seed` on. The time limit is for each run.
    """
    named = _named(problems)
    choices = _backend_choices(backends, named.values())
    listed = _seeds(seeds, seed, next(iter(named.values())))
    sides = None if sizes is None else _listed(sizes, "size")
    shared = dict(options or {})
    _require_taken(shared, [name for name, _ in choices])
    setups = {}
    for name, problem in named.items():
        with naming(name):
            takers = [problem.settings.get("backend", "auto"), *(name for name, _ in choices)]
            _require_taken(problem.settings.keys() - COMMON_SETTINGS.keys(), takers)
            for sized in [problem] if sides is None else [_resized(problem, to) for to in sides]:
                for choice in choices:
                    setup = _setup(name, sized, choice, shared, time_limit)
                    setups[name, sized.grid.size, setup.label] = setup
    rows = []
    for row in compared(list(setups.values()), listed, on_progress or (lambda *_: None)):
        rows.append(row)
        if on_row is not None:
            on_row(row)
    return Comparison(rows)


def _listed(given: Any, what: str) -> list[Any]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    if not (items := list(given) if several else [given]):
        raise InputError(f"a comparison needs at least one {what}")
    return items


def _named(given: Any) -> dict[str, Problem]:
    sources = _listed(given.values() if isinstance(given, Mapping) else given, "problem")
    named = {}
    for index, source in enumerate(sources):
        if isinstance(source, str | os.PathLike):
            name, problem = os.fspath(source), load(source)
        elif isinstance(source, Problem):
            name, problem = f"problem {index + 1}" if len(sources) > 1 else "problem", source
        else:
            raise InputError("compare takes problems and paths; pass anything else to `load` first")
        named[str(list(given)[index]) if isinstance(given, Mapping) else name] = problem
    return named


def _backend_choices(given: Any, problems: Iterable[Problem]) -> list[BackendChoice]:
    if given is None:
        given = BACKENDS + SOFT_BACKENDS * any(problem.is_soft for problem in problems)
    choices: list[BackendChoice] = []
    for item in _listed(given, "backend"):
        match item:
            case str():
                choices.append((item, {}))
            case (str() as name, Mapping() as options):
                _require_taken(options, [name])
                choices.append((name, dict(options)))
            case _:
                raise InputError(f"a backend is a name or (name, options), not {item!r}")
    return choices


def _seeds(given: Any, first: Any, problem: Problem) -> list[int]:
    plain = replace(problem, settings={})

    def checked(seed: Any) -> int:
        return merge_settings(plain, {"seed": seed}).seed

    if isinstance(given, int | np.integer):
        first = checked(first)
        given = range(first, first + given)
    return list(dict.fromkeys(map(checked, _listed(given, "seed"))))


def _require_taken(keys: Iterable[str], backends: Iterable[str]) -> None:
    names = list(dict.fromkeys(backends))
    known = dict.fromkeys(key for name in names for key in backend_named(name).options)
    for key in keys:
        if key not in known and key != "rules":
            whose = f'the backend "{names[0]}"' if len(names) == 1 else "these backends"
            raise unknown(f"option of {whose}", key, known)


def _resized(problem: Problem, size: Any) -> Problem:
    sides = _listed(size, "side")
    if not all(isinstance(side, int | np.integer) for side in sides):
        raise InputError(f"a size is a whole number, or one for each axis; not {size!r}")
    sides = list(map(int, sides)) * (len(problem.grid.size) if len(sides) == 1 else 1)
    with naming(f"at {size_text(sides)}"):
        if len(sides) != len(problem.grid.size):
            raise InputError(f"the problem is {len(problem.grid.size)}D")
        problem = replace(problem, grid=replace(problem.grid, size=tuple(sides)))
        _ = problem.requirements, problem.cell_factors  # checks the regions
    return problem


def _setup(
    name: str,
    problem: Problem,
    choice: BackendChoice,
    shared: Mapping[str, Any],
    time_limit: float | None,
) -> Setup:
    """One row's backend and problem. Options that only other backends take are left out."""
    backend, own = choice
    takes = backend_named(backend).options.keys() | COMMON_SETTINGS.keys()
    kept = {key: value for key, value in problem.settings.items() if key in takes}
    chosen = {key: value for key, value in {**shared, **own}.items() if key in takes}
    given = {**chosen, "backend": backend, "time_limit": time_limit}
    merged = merge_settings(replace(problem, settings=kept), given)
    return Setup(
        name, merged.problem, merged.backend, merged.options, merged.time_limit, _plain(chosen)
    )


def _plain(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options as JSON can hold them: a path as text, and a level or array by its kind."""

    def text(value: Any) -> str:
        return os.fspath(value) if isinstance(value, os.PathLike) else type(value).__name__

    plain: dict[str, Any] = msgspec.to_builtins(options, enc_hook=text)
    return plain
