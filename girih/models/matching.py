"""Which pattern a level has in each slot."""

from typing import NamedTuple

import numpy as np

from girih.models.problem import Problem
from girih.models.slots import Slots
from girih.util.arrays import Bools, Ints, RowFinder, group


class _Outline(NamedTuple):
    slots: Ints
    exists: Bools
    finder: RowFinder


def patterns_in(problem: Problem, level: Ints) -> Ints:
    """For each slot a pattern that fits a level and is allowed there, or -1 if there is none."""
    slots, allowed = problem.slots, problem.allowed
    tiles = level.ravel() + 1  # a blank cell then matches no pattern
    patterns = np.empty(len(slots), np.int32)
    for chosen, exists, finder in problem.derived_from_slots(_outlines):
        numbers = finder.find(list(tiles[slots.cells(chosen)[:, exists]].T))
        kinds, kind = np.unique(allowed.kinds[chosen], return_inverse=True)
        fitting = np.full((len(kinds), finder.missing + 1), -1, np.int32)
        rows, candidates = np.nonzero(allowed.rows[kinds])
        fitting[rows, finder.numbers[candidates]] = candidates
        patterns[chosen] = fitting[kind, numbers]
    return patterns


def _outlines(slots: Slots) -> list[_Outline]:
    starts, members = group(slots.outline, len(slots.outlines))
    blocks, base = slots.rules.blocks + 1, len(slots.rules.palette) + 1
    return [
        _Outline(chosen, exists, RowFinder(blocks[:, exists], base))
        for exists, chosen in zip(slots.outlines, np.split(members, starts[1:-1]), strict=True)
    ]
