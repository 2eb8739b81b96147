"""How likely each tile is in each cell."""

from dataclasses import replace
from typing import Literal

import numpy as np

from girih.errors import InputError, Unsupported
from girih.models.fields.field import field_of
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.mcmc.beliefs import beliefs
from girih.solvers.mcmc.chain import begin
from girih.util.arrays import Floats

Method = Literal["beliefs", "gibbs"]

_CHAINS, _SETTLING_SWEEPS, _COUNTED_SWEEPS = 8, 100, 250


def tile_odds(problem: Problem, method: Method | None, run: Run) -> Floats:
    """In the grid's shape, then by tile; 0 in a hole."""
    problem.require_memory("counting the odds of", 24 * len(problem.palette))
    beyond_pairs = problem.rules.overlapping or bool(problem.global_primitives)
    if method == "beliefs" and beyond_pairs:
        raise Unsupported(
            "belief propagation takes no overlapping model, and no constraint but pin and ban; "
            'the method "gibbs" does'
        )
    if method == "gibbs" or beyond_pairs:
        odds = _sampled(problem, run)
    else:
        odds = beliefs(problem.derived(field_of), run)
    if not odds[problem.grid.existing].any(axis=1).all():
        raise InputError("the problem has no level, so its tiles have no odds")
    return odds.reshape(*problem.grid.shape, -1)


def _sampled(problem: Problem, run: Run) -> Floats:
    cells = problem.grid.existing
    counts = np.zeros((problem.grid.cells, len(problem.palette)))
    for number, seed in enumerate(np.random.PCG64(run.seed).random_raw(_CHAINS).tolist()):
        run.report("sweeping", number / _CHAINS)
        turn = replace(run.child(seed, stats=run.stats), on_progress=None)
        if (sampler := begin(problem, turn)) is None:
            break
        sampler.sweep(np.ones(_SETTLING_SWEEPS), turn)
        for _ in range(_COUNTED_SWEEPS):
            sampler.sweep(np.ones(1), turn)
            counts[cells, sampler.level[cells]] += 1
    return counts / (_CHAINS * _COUNTED_SWEEPS)
