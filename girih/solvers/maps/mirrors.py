"""A map that is its own mirror image: half of an annealed level, which fits itself at the axis."""

import numpy as np

from girih.models.constraints.primitives import Allowed, Paired
from girih.models.problem import Problem
from girih.util.arrays import Ints


def with_seams(problem: Problem) -> Problem:
    """The problem with only such tiles along each axis as may meet their own image."""
    grid, tiles, seams = problem.grid, np.arange(len(problem.palette)), []
    for part in _mirrors(problem):
        seams.append(Allowed.everywhere(grid.existing, part.image >= 0))
        seams.append(Allowed.everywhere(part.first[part.first == part.second], part.image == tiles))
        for axis, following in zip(grid.axes, grid.neighbours.T[::2], strict=True):
            meets = problem.rules.adjacency[axis.name].allows(tiles, part.image.clip(0))
            cells = part.first[following[part.first] == part.second]
            seams.append(Allowed.everywhere(cells, meets))
    return problem.with_more(seams)


def symmetric(draft: Ints, problem: Problem) -> Ints:
    """The draft with its first half mirrored onto the second."""
    level = draft.ravel().copy()
    for part in _mirrors(problem):
        half = part.first < part.second
        level[part.second[half]] = part.image[level[part.first[half]]]
    return level.reshape(draft.shape)


def _mirrors(problem: Problem) -> list[Paired]:
    return [part for part in problem.global_primitives if isinstance(part, Paired)]
