"""Picks the chain that suits a problem, and the level that it starts from."""

from dataclasses import replace
from typing import Protocol

from girih.errors import InputError
from girih.models.fields.field import Field, field_of
from girih.models.problem import Problem
from girih.models.rules.shares import Share
from girih.models.verifier import violations
from girih.solvers import backend_named
from girih.solvers.backend import Run
from girih.solvers.mcmc.block_sampler import BlockSampler
from girih.solvers.mcmc.site_sampler import SiteSampler
from girih.solvers.mcmc.steering import SteeredSampler, first_tilts, natural_shares, tilted
from girih.solvers.weights import share_ranges
from girih.util.arrays import Floats, Ints

_LEAST_SHARE = 0.02  # smaller ones are within chance


class Sampler(Protocol):
    """A Markov chain over the legal levels of a problem."""

    field: Field  # may be swapped between sweeps for one with other factors in its cells

    @property
    def level(self) -> Ints:
        """A flat copy."""

    def sweep(self, betas: Floats, run: Run) -> None:
        """One sweep for each number: the odds are raised to that power, 1 over the temperature."""


def begin(
    problem: Problem, run: Run, start: Ints | None = None, threads: int | None = None
) -> Sampler | None:
    """A chain at its first level; None if it is proved that there is none."""
    field = problem.derived(field_of)
    if is_hard(problem):
        if start is None:
            if (start := _first_level(problem, run)) is None:
                return None
        elif broken := violations(problem, start):
            raise InputError(f"the level to start from breaks a rule: {broken[0].message}")
    elif not field.leaves_each_cell_a_tile:
        return None
    if not problem.rules.shares:
        return _sampler(problem, field, start, run, threads)
    ranges = share_ranges(problem.slots)
    tilts = first_tilts(field, ranges)
    sampler = _sampler(problem, tilted(field, tilts), start, run, threads)
    return SteeredSampler(sampler, field, ranges, tilts)


def balanced(problem: Problem) -> Problem:
    """With a share for each tile, where patches are sought and some tiles must not touch.

    The tile that lies between those would else take over, as a beach does between land and sea.
    """
    rules, field = problem.rules, problem.derived(field_of)
    is_wanted = problem.potentials.seeks_patches and not (rules.shares or problem.potentials.scores)
    if not (is_wanted and field.forbids_pairs and moves_by_cells(problem)):
        return problem
    shares = map(Share, rules.palette.names, natural_shares(field))
    kept = tuple(share for share in shares if share.fraction >= _LEAST_SHARE)
    return replace(problem, rules=replace(rules, shares=kept))


def _first_level(problem: Problem, run: Run) -> Ints | None:
    """Patches are to grow from noise. A search that leans on `same` would make just one."""
    if problem.potentials.seeks_patches and moves_by_cells(problem):
        problem = problem.derived(_uncoupled)
    return backend_named("auto").solve(problem, run.child(stats=run.stats))


def _uncoupled(problem: Problem) -> Problem:
    return replace(problem, potentials=replace(problem.potentials, pairs={}))


def _sampler(
    problem: Problem, field: Field, start: Ints | None, run: Run, threads: int | None
) -> Sampler:
    if moves_by_cells(problem):
        return SiteSampler(field, start, run.seed, run, threads)
    assert start is not None
    size = 4 * problem.rules.blocks.shape[1] + 4
    if not problem.rules.overlapping and problem.derived(field_of).is_dismantlable:
        size = 2
    return BlockSampler(problem, field, start, run.seed ^ 0x5851F42D4C957F2D, size)


def is_hard(problem: Problem) -> bool:
    """Whether a cell's tile can rule out another cell's."""
    if problem.rules.overlapping or problem.global_primitives:
        return True
    return problem.derived(field_of).forbids_pairs


def moves_by_cells(problem: Problem) -> bool:
    if problem.rules.overlapping or problem.global_primitives:
        return False
    return problem.derived(field_of).is_dismantlable
