"""The backends for soft fields: `gibbs` draws a level by its score, and `anneal` seeks the best."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from girih.models.arrays import Floats, Ints
from girih.models.field import field_of
from girih.models.problem import Problem
from girih.solvers.backend import Backend, Run
from girih.solvers.soft.draws import GREEDY
from girih.solvers.soft.schedule import cooling
from girih.solvers.soft.trees import best_of_forest
from girih.solvers.soft.walk import Walk, begin, is_hard, moves_by_cells

SWEEPS = 200
COOLING_SWEEPS = 1000  # where single cells move, which is fast
_RESTARTED_CELLS = 1024  # a smaller grid is annealed several times, and the best level kept
_FRAMES = 40


class Gibbs(Backend):
    name = "gibbs"
    options: ClassVar[Mapping[str, Any]] = {
        "sweeps": Annotated[int, Meta(ge=1, le=10**8)],
        "temperature": Annotated[float, Meta(ge=0, le=1e9)],
        "start": Any,  # tile indices, by the time that they arrive here
        "threads": Annotated[int, Meta(ge=1, le=1024)],
    }

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        walk = begin(problem, run, options.get("start"), options.get("threads"))
        if walk is None:
            return None
        sharpness = sharpness_at(options.get("temperature", 1))
        _follow(walk, np.full(options.get("sweeps", SWEEPS), sharpness), run)
        return walk.level.reshape(problem.grid.shape)


class Anneal(Gibbs):
    name = "anneal"

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        field, temperature = problem.derived(field_of), options.get("temperature")
        start, threads = options.get("start"), options.get("threads")
        if (walk := begin(problem, run, start, threads)) is None:
            return None
        run.stats["optimal"] = False
        sweeps = options.get("sweeps", COOLING_SWEEPS if moves_by_cells(problem) else SWEEPS)
        if temperature == 0:
            return _settled(walk, sweeps, run).reshape(problem.grid.shape)
        is_plain = not problem.rules.overlapping and not problem.global_primitives
        if is_plain and (best := best_of_forest(field, run)) is not None:
            run.stats["optimal"] = True
            return best.reshape(problem.grid.shape)
        schedule = cooling(field, sweeps, is_hard(problem), temperature).clip(max=GREEDY)
        found = [walk.level] if is_hard(problem) else []
        for _ in range(min(max(_RESTARTED_CELLS // len(field.existing), 1), 16)):
            _follow(walk, schedule, run)
            found.append(_settled(walk, sweeps, run))
        level: Ints = max(reversed(found), key=field.log_odds)
        return level.reshape(problem.grid.shape)


def sharpness_at(temperature: float) -> float:
    return min(1 / temperature, GREEDY) if temperature else GREEDY


def _follow(walk: Walk, schedule: Floats, run: Run) -> None:
    watched = run.on_progress is not None or run.on_frame is not None
    parts = np.array_split(schedule, min(_FRAMES, len(schedule))) if watched else [schedule]
    for done, part in enumerate(parts):
        run.report("sweeping", done / len(parts))
        if run.on_frame is not None:
            run.on_frame(np.eye(walk.field.tiles + 1, walk.field.tiles)[walk.level])
        walk.sweep(part, run)
    run.stats["sweeps"] = run.stats.get("sweeps", 0) + len(schedule)


def _settled(walk: Walk, most_sweeps: int, run: Run) -> Ints:
    """Sweep greedily until nothing changes."""
    level = walk.level
    for done in range(0, most_sweeps, 4):
        sweeps = min(most_sweeps - done, 4)
        walk.sweep(np.full(sweeps, GREEDY), run)
        run.stats["sweeps"] = run.stats.get("sweeps", 0) + sweeps
        level, before = walk.level, level
        if np.array_equal(level, before):
            break
    return level
