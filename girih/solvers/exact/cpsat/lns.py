"""Meets constraints on routes in a large level window by window.

CP-SAT notices a part that is cut off only when the whole level is drawn, and then searches for
very long. In a small window it does not matter.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from girih.encodings.graphs import ConnectedWhereOpen
from girih.models.constraints.kinds import Constraint
from girih.models.constraints.primitives import Primitive
from girih.models.constraints.routes import Connected, Route
from girih.models.problem import Problem
from girih.models.tiles.palette import Palette
from girih.models.topology.grid import Grid
from girih.solvers.backend import Run
from girih.solvers.exact.base import GaveUp
from girih.solvers.exact.neighbourhoods import around, opened
from girih.util.arrays import Bools, Ints

_FEWEST_OPEN_SLOTS = 200  # below this, the whole level is as quick as a window
_FIRST_RADIUS = 5
_WINDOW_CONFLICTS = 1000


@dataclass(frozen=True)
class _Given(Constraint):
    primitives: tuple[Primitive, ...]
    name: str | None = None

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        return iter(self.primitives)


def fill_by_mending(
    fill: Callable[..., Ints | None], problem: Problem, domains: Bools, run: Run
) -> Ints | None:
    """`fill(problem, domains, run)`, by way of a draft in which routes do not matter.

    Windows widen while they fail, and in the end the whole problem is searched.
    """
    later = [part for part in problem.global_primitives if isinstance(part, Connected | Route)]
    if not later or np.count_nonzero(domains.sum(axis=1) > 1) < _FEWEST_OPEN_SLOTS:
        return fill(problem, domains, run)
    rest = [part for part in problem.global_primitives if part not in later]
    patterns = fill(_under(problem, rest), domains, run)
    if patterns is None:
        return None
    random = np.random.default_rng(run.seed)
    faults, failures = _faults(problem, later, patterns), 0
    while faults:
        culprit, cells = faults[random.integers(len(faults))]
        places = random.permutation(cells if len(cells) else problem.grid.existing)
        centres = places[: 2 if isinstance(culprit, Route) else 1]  # both ends may be walled in
        radius = _FIRST_RADIUS + failures // 2 + (failures // 6) ** 2
        window = around(problem.slots, problem.slots.owner[centres], radius)
        if 2 * len(window) > len(patterns) or radius > max(problem.grid.size):
            return fill(problem, domains, run)
        waiting = {part for part, _ in faults if isinstance(part, Route) and part is not culprit}
        nearby = [
            ConnectedWhereOpen(part.network) if isinstance(part, Connected) else part
            for part in problem.global_primitives
            if part not in waiting
        ]
        run.tally("windows", 1)
        failures += 1
        turn = run.child(int(random.integers(2**63)), stats=run.stats)
        narrowed = opened(patterns, domains, window)
        try:
            mended = fill(_under(problem, nearby), narrowed, turn, conflicts=_WINDOW_CONFLICTS)
        except GaveUp:
            continue
        if mended is not None and len(left := _faults(problem, later, mended)) < len(faults):
            patterns, faults, failures = mended, left, 0
    return patterns


def _under(problem: Problem, primitives: Iterable[Primitive]) -> Problem:
    return problem.with_constraints([_Given(tuple(primitives))])


def _faults(
    problem: Problem, primitives: Iterable[Primitive], patterns: Ints
) -> list[tuple[Primitive, Ints]]:
    level = problem.slots.tiles(patterns).ravel()
    return [(part, fault.cells) for part in primitives for fault in part.faults(level)]
