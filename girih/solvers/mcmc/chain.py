"""Picks the chain that suits a problem, and the level that it starts from."""

from typing import Protocol

import numpy as np

from girih.errors import InputError
from girih.models.fields.field import Field, field_of
from girih.models.problem import Problem
from girih.models.rules.rules import LAST_RESORT
from girih.models.verifier import violations
from girih.solvers import backend_named
from girih.solvers.backend import Run
from girih.solvers.mcmc.block_sampler import BlockWalk
from girih.solvers.mcmc.site_sampler import CellWalk
from girih.util.arrays import Floats, Ints


class Walk(Protocol):
    """A Markov chain over the legal levels of a problem."""

    field: Field  # may be swapped between sweeps for one with other factors in its cells

    @property
    def level(self) -> Ints:
        """A flat copy."""

    def sweep(self, sharpness: Floats, run: Run) -> None:
        """One sweep for each number: the odds are raised to that power, 1 over the temperature."""


def begin(
    problem: Problem, run: Run, start: Ints | None = None, threads: int | None = None
) -> Walk | None:
    """A chain at its first level; None if it is proved that there is none."""
    field = problem.derived(field_of)
    if is_hard(problem):
        if start is None:
            if (start := backend_named("wfc").solve(problem, run.child(stats=run.stats))) is None:
                return None
        elif broken := violations(problem, start):
            raise InputError(f"the level to start from breaks a rule: {broken[0].message}")
    elif not field.derived(_leaves_each_cell_a_tile):
        return None
    if moves_by_cells(problem):
        return CellWalk(field, start, run.seed, run, threads)
    assert start is not None
    size = 4 * problem.rules.blocks.shape[1] + 4
    if not problem.rules.overlapping and field.derived(_cells_suffice):
        size = 2
    return BlockWalk(problem, field, start, run.seed ^ 0x5851F42D4C957F2D, size)


def is_hard(problem: Problem) -> bool:
    """Whether a cell's tile can rule out another cell's."""
    if problem.rules.overlapping or problem.global_primitives:
        return True
    return not problem.derived(field_of).pairs.all()


def moves_by_cells(problem: Problem) -> bool:
    if problem.rules.overlapping or problem.global_primitives:
        return False
    return problem.derived(field_of).derived(_cells_suffice)


def _leaves_each_cell_a_tile(field: Field) -> bool:
    rows, kinds = field.cells.rows, field.cells.kinds
    return bool(rows.min() > 0 or rows.any(axis=1).take(kinds[field.existing]).all())


def _cells_suffice(field: Field) -> bool:
    """Whether changing one cell at a time leads from every legal level to every other.

    It does if the tiles fold into one: each gives way to a tile that fits wherever it does
    (Brightwell and Winkler's dismantlable graphs).
    """
    if field.pairs.all():
        return True
    rows = field.cells.rows[np.unique(field.cells.kinds[field.existing])]
    is_pin = np.count_nonzero(rows, axis=1) == 1
    pinned, rows = rows[is_pin].any(axis=0), rows[~is_pin]
    rows = np.unique((rows > 0) * 1 + (rows > 2 * LAST_RESORT), axis=0)
    takes_over = np.array([(rows >= column[:, None]).all(axis=0) for column in rows.T])
    np.fill_diagonal(takes_over, False)
    left = np.asarray(rows.any(axis=0))
    while np.count_nonzero(left) > 1:
        legal = np.hstack(list(field.pairs[:, :, left | pinned] > 0)).astype(np.float32)
        folding = ((legal @ (1 - legal).T == 0) & takes_over & left).any(axis=1) & left
        if not folding.any():
            return False
        left[folding.argmax()] = False
    return True
