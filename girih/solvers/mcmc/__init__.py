"""The backends for soft fields: `gibbs` draws a level by its score, and `anneal` seeks the best."""

from typing import Any

import numpy as np

from girih.models.fields.field import field_of
from girih.models.problem import Problem
from girih.solvers.backend import Backend, Refill, Run
from girih.solvers.mcmc.chain import Sampler, balanced, begin, is_hard, moves_by_cells
from girih.solvers.mcmc.schedule import cooling
from girih.solvers.mcmc.site_kernel import GREEDY
from girih.solvers.mcmc.steering import SteeredSampler
from girih.solvers.mcmc.trees import best_of_forest
from girih.solvers.options import SamplerOptions
from girih.util.arrays import Bools, Floats, Ints

SWEEPS = 200
_COOLING_WORK = 2**30  # sweeps times cells times tiles
_FUSED_COOLINGS = 4
_RESTARTED_CELLS = 1024  # the smaller a grid, the more often it is cooled
_FRAMES = 40


class Gibbs(Backend):
    name = "gibbs"
    Options = SamplerOptions

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        given = SamplerOptions(**options)
        problem = problem.derived(balanced) if given.start is None else problem
        sampler = begin(problem, run, given.start, given.threads)
        if sampler is None:
            return None
        beta = beta_at(given.temperature)
        _follow(sampler, np.full(given.sweeps or _sampling_sweeps(problem), beta), run)
        if isinstance(sampler, SteeredSampler) and not given.sweeps:
            sampler.sweep_until_near(beta, SWEEPS, run)
        return sampler.level.reshape(problem.grid.shape)

    def refill(self, problem: Problem, free: Bools, run: Run, **options: Any) -> Refill:
        from girih.solvers.mcmc.blocks import SampledRefill

        return SampledRefill(
            problem, free, run, SamplerOptions(**options), isinstance(self, Anneal)
        )


class Anneal(Gibbs):
    name = "anneal"

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        given = SamplerOptions(**options)
        field, temperature = problem.derived(field_of), given.temperature
        if (sampler := begin(problem, run, given.start, given.threads)) is None:
            return None
        run.stats["optimal"] = False
        sweeps = given.sweeps or _cooling_sweeps(problem)
        if temperature == 0:
            return _settled(sampler, sweeps, run).reshape(problem.grid.shape)
        is_plain = not (
            problem.rules.overlapping or problem.global_primitives or problem.rules.shares
        )
        if is_plain and (best := best_of_forest(field, run)) is not None:
            run.stats["optimal"] = True
            return best.reshape(problem.grid.shape)
        schedule = cooling(field, sweeps, is_hard(problem), temperature).clip(max=GREEDY)
        best = sampler.level if is_hard(problem) else None
        coolings = min(_RESTARTED_CELLS // len(field.existing), 16)
        for _ in range(max(coolings, _FUSED_COOLINGS if moves_by_cells(problem) else 1)):
            _follow(sampler, schedule, run)
            level = _settled(sampler, sweeps, run)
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


def beta_at(temperature: float | None) -> float:
    if temperature is None:
        return 1
    return min(1 / temperature, GREEDY) if temperature else GREEDY


def _follow(sampler: Sampler, schedule: Floats, run: Run) -> None:
    watched = run.on_progress is not None or run.on_frame is not None
    parts = np.array_split(schedule, min(_FRAMES, len(schedule))) if watched else [schedule]
    for done, part in enumerate(parts):
        run.report("sweeping", done / len(parts))
        if run.on_frame is not None:
            run.on_frame((sampler.level[:, None] == np.arange(sampler.field.tiles)).astype(float))
        sampler.sweep(part, run)
    run.tally("sweeps", len(schedule))


def _settled(sampler: Sampler, most_sweeps: int, run: Run) -> Ints:
    """Sweep greedily until nothing changes."""
    level = sampler.level
    for done in range(0, most_sweeps, 4):
        sweeps = min(most_sweeps - done, 4)
        sampler.sweep(np.full(sweeps, GREEDY), run)
        run.tally("sweeps", sweeps)
        level, before = sampler.level, level
        if np.array_equal(level, before):
            break
    return level
