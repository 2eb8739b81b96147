"""Connects a large level window by window.

CP-SAT notices a part that is cut off only when the whole level is drawn, and then searches for
very long. In a small window it does not matter.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from girih.encodings.graphs import ConnectedWhereOpen
from girih.models.arrays import Bools, Ints
from girih.models.constraints import Constraint
from girih.models.grid import Grid
from girih.models.primitives import Fault, Primitive
from girih.models.problem import Problem
from girih.models.routes import Connected
from girih.models.tiles import Palette
from girih.solvers.backend import Run
from girih.solvers.exact import GaveUp

FEWEST_OPEN_SLOTS = 200  # below this, the whole level is as quick as a window
_FIRST_RADIUS = 5
_WINDOW_CONFLICTS = 1000


@dataclass(frozen=True)
class _Given(Constraint):
    primitives: tuple[Primitive, ...]
    name: str | None = None

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        return iter(self.primitives)


def fill_joined(
    fill: Callable[..., Ints | None], problem: Problem, domains: Bools, run: Run
) -> Ints | None:
    """`fill(problem, domains, run)`, by way of a draft that need not be connected.

    Windows widen while they fail, and in the end the whole problem is searched.
    """
    joins = [part for part in problem.global_primitives if isinstance(part, Connected)]
    rest = [part for part in problem.global_primitives if part not in joins]
    patterns = fill(_under(problem, rest), domains, run)
    if patterns is None:
        return None
    nearby = _under(problem, [*rest, *(ConnectedWhereOpen(part.network) for part in joins)])
    random = np.random.default_rng(run.seed)
    faults, failures = _faults(problem, joins, patterns), 0
    while faults:
        cells = faults[random.integers(len(faults))].cells
        centre = random.choice(cells if len(cells) else problem.grid.existing)
        radius = _FIRST_RADIUS + failures // 2
        window = _around(problem, problem.slots.owner[centre], radius)
        if 2 * len(window) > len(patterns) or radius > max(problem.grid.size):
            return fill(problem, domains, run)
        narrowed = np.zeros_like(domains)
        narrowed[np.arange(len(patterns)), patterns] = True
        narrowed[window] = domains[window]
        run.stats["windows"] = run.stats.get("windows", 0) + 1
        failures += 1
        try:
            turn = replace(run, seed=int(random.integers(2**63)))
            mended = fill(nearby, narrowed, turn, conflicts=_WINDOW_CONFLICTS)
        except GaveUp:
            continue
        if mended is not None and len(left := _faults(problem, joins, mended)) < len(faults):
            patterns, faults, failures = mended, left, 0
    return patterns


def _under(problem: Problem, primitives: Iterable[Primitive]) -> Problem:
    return problem.with_constraints([_Given(tuple(primitives))])


def _faults(problem: Problem, joins: list[Connected], patterns: Ints) -> list[Fault]:
    level = problem.slots.tiles(patterns).ravel()
    return [fault for part in joins for fault in part.faults(level)]


def _around(problem: Problem, centre: int, radius: int) -> Ints:
    """The slots within so many steps of one."""
    window = np.array([centre])
    for _ in range(radius):
        reached = problem.slots.neighbours[window]
        window = np.union1d(window, reached[reached >= 0])
    return window
