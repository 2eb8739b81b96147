"""Pair potentials under which `gibbs` makes each pair as often as the examples have it.

The fit is to the sampler as it is used: from a scattered start, for the default sweeps. That
matters, since examples with large patches lie where a field takes very long to settle.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from girih.models.fields.couplings import logs
from girih.models.fields.field import field_of
from girih.models.fields.potentials import Potentials
from girih.models.problem import Problem
from girih.models.tiles.palette import Palette
from girih.models.topology.grid import Grid
from girih.solvers.backend import Run
from girih.solvers.mcmc import SWEEPS
from girih.solvers.mcmc.site_sampler import SiteSampler
from girih.util.arrays import Floats, Ints

_ROUNDS = 200
_TRIAL_WORK = 2**16  # cells times tiles of a trial level
_UNSEEN = 2.0**-16  # the first guess for a pair that no example has
_FIRST_SHARE = 0.5
_FIRST_RATE = 0.15


def fitted(problem: Problem) -> Problem:
    """The problem with the field model's potentials multiplied into its own."""
    counts = problem.rules.pair_counts or {}
    wanted = {axis: table / table.sum() for axis, table in counts.items() if table.any()}
    if not wanted:
        return problem
    tables = _fit(_trial(problem), wanted)
    return replace(problem, potentials=problem.potentials.times(tables))


def pair_shares(level: Ints, grid: Grid, tiles: int) -> dict[str, Floats]:
    """By axis, the share of each `[tile, next tile]` among a level's pairs of neighbours."""
    counts = {axis.name: np.zeros((tiles, tiles)) for axis in grid.axes}
    flat = level.ravel()
    for axis, others in zip(grid.axes, grid.neighbours.T[::2], strict=True):
        codes = (flat * tiles + flat.take(others))[others >= 0]
        found = np.bincount(codes, minlength=tiles**2).reshape(tiles, tiles)
        counts[axis.name] += found + found.T if axis.forward == axis.backward else found
    return {axis: table / max(table.sum(), 1) for axis, table in counts.items()}


def _trial(problem: Problem) -> Problem:
    """The learnt rules alone, on a grid of the same kind whose size suits the number of tiles."""
    grid, palette = problem.grid, problem.palette
    if grid.graph is None:
        dimensions = len(grid.size)
        side = max(round((_TRIAL_WORK / len(palette)) ** (1 / dimensions) / 2) * 2, 12)
        grid = replace(grid, size=(side,) * dimensions, wrap=(True,) * dimensions, mask=None)
    plain = Palette(replace(tile, weight=1.0) for tile in palette)
    return Problem(replace(problem.rules, palette=plain, adjacency={}, heights=None), grid)


def _fit(trial: Problem, wanted: Mapping[str, Floats]) -> dict[str, Floats]:
    """Raise each pair's factor if samples have too few, and lower it if too many.

    A step shrinks each time that its error changes sign (Kesten's rule).
    """
    tiles, axes = len(trial.palette), [axis.name for axis in trial.grid.axes]
    names = [axis for axis in wanted if axis in axes]
    if not names:
        return {}
    target = np.array([wanted[axis] for axis in names])
    floor = 1 / len(trial.grid.existing)  # one sighting
    sides = target.sum(axis=2)[:, :, None] * target.sum(axis=1)[:, None, :]
    guess = np.where(sides > 0, target / np.where(sides > 0, sides, 1), 1)
    energies = logs(np.maximum(guess, _UNSEEN)) * _FIRST_SHARE  # exact on a tree, but too strong
    rates, last = np.full(target.shape, _FIRST_RATE), np.zeros(target.shape)
    run, tried = Run(0, math.inf), []
    for seed in range(_ROUNDS):
        factors = dict(zip(names, _factors(energies), strict=True))
        field = field_of(replace(trial, potentials=Potentials().times(factors)))
        sampler = SiteSampler(field, None, seed, run, threads=1)
        sampler.sweep(np.ones(SWEEPS), run)
        shares = pair_shares(sampler.level, trial.grid, tiles)
        found = np.array([shares[axis] for axis in names])
        tried.append(energies)
        errors = logs((target + floor) / (found + floor)).clip(-1, 1)
        rates = np.where(errors * last < 0, rates * 0.8, rates * 1.1)
        rates = np.minimum(rates, _FIRST_RATE / (1 + seed / 30))
        energies, last = energies + rates * errors, errors
    settled = np.mean(tried[-_ROUNDS // 3 :], axis=0)
    return dict(zip(names, _factors(settled), strict=True))


def _factors(energies: Floats) -> Floats:
    """Rounded, so that a CPU's last digit does not show."""
    return np.exp2(energies).astype(np.float32).astype(float)
