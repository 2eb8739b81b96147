"""The backends for soft fields: `gibbs` draws a level by its score, and `anneal` seeks the best."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from girih.models.fields.field import field_of
from girih.models.problem import Problem
from girih.solvers.backend import Backend, Run
from girih.solvers.mcmc.chain import Walk, begin, is_hard, moves_by_cells
from girih.solvers.mcmc.schedule import cooling
from girih.solvers.mcmc.site_kernel import GREEDY
from girih.solvers.mcmc.trees import best_of_forest
from girih.util.arrays import Floats, Ints

SWEEPS = 200
_COOLING_WORK = 2**30  # sweeps times cells times tiles
_FUSED_COOLINGS = 4
_RESTARTED_CELLS = 1024  # the smaller a grid, the more often it is cooled
_FRAMES = 40


class Gibbs(Backend):
    name = "gibbs"
    options: ClassVar[Mapping[str, Any]] = {
        "sweeps": Annotated[int, Meta(ge=1, le=10**7)],
        "temperature": Annotated[float, Meta(ge=0, le=1e9)],
        "start": Any,  # tile indices, by the time that they arrive here
        "threads": Annotated[int, Meta(ge=1, le=1024)],
    }

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        walk = begin(problem, run, options.get("start"), options.get("threads"))
        if walk is None:
            return None
        sharpness = sharpness_at(options.get("temperature", 1))
        _follow(walk, np.full(options.get("sweeps", _sampling_sweeps(problem)), sharpness), run)
        return walk.level.reshape(problem.grid.shape)


class Anneal(Gibbs):
    name = "anneal"

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        field, temperature = problem.derived(field_of), options.get("temperature")
        start, threads = options.get("start"), options.get("threads")
        if (walk := begin(problem, run, start, threads)) is None:
            return None
        run.stats["optimal"] = False
        sweeps = options.get("sweeps", _cooling_sweeps(problem))
        if temperature == 0:
            return _settled(walk, sweeps, run).reshape(problem.grid.shape)
        is_plain = not problem.rules.overlapping and not problem.global_primitives
        if is_plain and (best := best_of_forest(field, run)) is not None:
            run.stats["optimal"] = True
            return best.reshape(problem.grid.shape)
        schedule = cooling(field, sweeps, is_hard(problem), temperature).clip(max=GREEDY)
        best = walk.level if is_hard(problem) else None
        coolings = min(_RESTARTED_CELLS // len(field.existing), 16)
        for _ in range(max(coolings, _FUSED_COOLINGS if moves_by_cells(problem) else 1)):
            _follow(walk, schedule, run)
            level = _settled(walk, sweeps, run)
            if best is None:
                best = level
            elif is_plain:
                from girih.solvers.mcmc.fusion import fused

                best = fused(field, level, best)
            elif field.log_odds(level) >= field.log_odds(best):
                best = level
        assert best is not None
        return best.reshape(problem.grid.shape)


def _sampling_sweeps(problem: Problem) -> int:
    """Under the default coupling, patches grow with the root of this: stop while there are many."""
    if not problem.potentials.seeks_patches:
        return SWEEPS
    side = len(problem.grid.existing) ** (1 / len(problem.grid.size))
    return min(max(round(side**2 / 150), 4), SWEEPS)


def _cooling_sweeps(problem: Problem) -> int:
    """More where single cells move, which is fast, unless the grid is very large."""
    affordable = _COOLING_WORK // (len(problem.grid.existing) * len(problem.palette))
    return min(max(affordable, SWEEPS), 1000) if moves_by_cells(problem) else SWEEPS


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
    run.tally("sweeps", len(schedule))


def _settled(walk: Walk, most_sweeps: int, run: Run) -> Ints:
    """Sweep greedily until nothing changes."""
    level = walk.level
    for done in range(0, most_sweeps, 4):
        sweeps = min(most_sweeps - done, 4)
        walk.sweep(np.full(sweeps, GREEDY), run)
        run.tally("sweeps", sweeps)
        level, before = walk.level, level
        if np.array_equal(level, before):
            break
    return level
