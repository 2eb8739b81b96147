"""What of a problem is the same everywhere, and so can be solved or checked piece by piece."""

from dataclasses import replace

import numpy as np

from girih.models.constraints.kinds import Ban, Constraint, ForbidBlock, MaxRun, Pin, Separation
from girih.models.problem import Problem
from girih.models.topology.grid import Grid
from girih.models.topology.regions import Region, as_level

_LARGE = 2**19  # cells


def is_large_and_even(problem: Problem) -> bool:
    """Whether tables for its whole grid are worth sparing, and one piece is like any other."""
    grid, rules = problem.grid, problem.rules
    if grid.cells < _LARGE or grid.graph is not None:
        return False
    if grid.mask is not None and np.count_nonzero(grid.mask) < _LARGE:
        return False
    if rules.heights is not None and len(grid.size) == 2:
        return False
    fits = all(np.greater_equal(grid.shape, rules.window))
    return fits and not (grid.staggering and rules.overlapping)


def resized(
    problem: Problem, width: int, height: int, wrap: tuple[bool, ...] = (False, False)
) -> Problem:
    """The problem on a piece of the plane. It has no holes, and in 3D keeps its depth."""
    grid = problem.grid
    size, wraps = (width, height, *grid.size[2:]), (*wrap, *grid.wrap[2:])
    upright = tuple(replace(whole, sides=("up", "down")) for whole in problem.whole_pieces)
    grid = replace(grid, size=size, wrap=wraps, mask=None)
    return replace(problem, grid=grid, whole_pieces=upright)


def span(constraint: Constraint, grid: Grid) -> int | None:
    """How many rows or columns apart two of its cells can be; None unless it is local."""
    match constraint:
        case Pin() | Ban() if constraint.tiles is not None and is_endless(constraint, grid):
            return 0
        case Separation():
            return constraint.distance - 1
        case MaxRun():
            return constraint.length
        case ForbidBlock():
            return max(as_level(constraint.rows).size[:2]) - 1 + bool(grid.staggering)
    return None


def is_endless(region: Region, grid: Grid) -> bool:
    """Whether it is everywhere or, in 3D, just the top or bottom layer."""
    if region.region_keys() == ["sides"] and region.sides and len(grid.size) == 3:
        sides = [region.sides] if isinstance(region.sides, str) else region.sides
        return set(sides) <= {"top", "bottom"}
    return not region.region_keys()
