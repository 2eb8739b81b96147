"""Keys and doors that are tiles: a level is drawn with few of them, which are then moved."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from girih.models.constraints.kinds import Progression
from girih.models.constraints.primitives import Primitive, Sum, holds
from girih.models.constraints.routes import End
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.objects.locks.fitting import Fitting
from girih.solvers.objects.locks.roles import bounds
from girih.solvers.objects.placer import Placer
from girih.solvers.objects.projection import drafted
from girih.solvers.wfc import solve_upright
from girih.util.arrays import Ints
from girih.util.seeds import seed_of_turn

_SMALL = 64  # cells, on which the general search needs no help
_LEVELS = 32  # to fit the locks into,
_FAILED_DRAFTS = 4  # unless so many cannot even be drawn


class _Parted(NamedTuple):
    """A problem, parted into its first progression and the rest."""

    primitives: list[Primitive]
    rest: Problem
    sparse: Problem  # the rest, with the fewest keys and doors that there may be


def solve_locks(problem: Problem, run: Run) -> Ints | None:
    """A level of a problem that has a progression, if one is soon found."""
    if problem.has_program or problem.grid.cells <= _SMALL:
        return None
    primitives, rest, sparse = problem.derived(_parted)
    random, failures = np.random.default_rng([run.seed, 2]), 0
    for turn in range(_LEVELS):
        child = run.child(seed_of_turn(run.seed, turn), stats=run.stats) if turn else run
        plain = rest if failures % 2 else sparse
        if (tiles := solve_upright(plain, child)) is None:
            tiles = drafted(plain, child, failures)
        if tiles is None:
            if (failures := failures + 1) == _FAILED_DRAFTS:
                break
            continue
        run.note("locks at chokepoints")
        placer = Placer(problem, tiles, child, random)
        Fitting(placer, primitives, rest).fit()
        if holds(primitives, level := placer.tiles.reshape(tiles.shape)):
            return level
        run.drafts.offer(level)
    return None


def _parted(problem: Problem) -> _Parted:
    source = next(one for one in problem.constraints if isinstance(one, Progression))
    primitives = [part for part, by in problem.requirements if by is source]
    rest = problem.with_constraints(one for one in problem.constraints if one is not source)
    sums = [
        replace(one, high=bounds(End(one.cells, one.tiles), problem)[0]) if one.low == 1 else one
        for one in primitives
        if isinstance(one, Sum)
    ]
    return _Parted(primitives, rest, rest.with_more(sums))
