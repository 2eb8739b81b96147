"""What a set of valid levels of one problem is like. Each level is an array of tile indices."""

from collections.abc import Iterable, Sequence

import numpy as np

from girih.models.matching import patterns_in
from girih.models.problem import Problem
from girih.models.rules.shares import wanted_frequencies
from girih.util.arrays import Ints


def distinct(levels: Iterable[Ints]) -> int:
    return len({level.astype(np.int32).tobytes() for level in levels})


def variety(levels: Sequence[Ints]) -> float | None:
    """The share of cells in which two of the levels differ, on average; None for under two."""
    if len(levels) < 2:
        return None
    exists = levels[0] >= 0
    tiles = np.sort([level[exists] for level in levels], axis=0)
    # Once sorted, a tile agrees with just those of its cell in the run that leads up to it.
    run, agreements = np.zeros(tiles.shape[1], np.int64), 0
    for same in tiles[1:] == tiles[:-1]:
        run = (run + 1) * same
        agreements += int(run.sum())
    return 1 - 2 * agreements / (tiles.size * (len(levels) - 1))


def frequency_distance(problem: Problem, levels: Iterable[Ints]) -> float | None:
    """The total variation between the patterns of the levels, pooled, and those that are wanted.

    It runs from 0, for the same shares, to 1. It is None if there is nothing to count.
    """
    found, wanted = pattern_counts(problem, levels), wanted_frequencies(problem.rules)
    return float(np.abs(found / found.sum() - wanted).sum() / 2) if found.any() else None


def pattern_counts(problem: Problem, levels: Iterable[Ints]) -> Ints:
    """How often the levels have each pattern, in windows that miss no cell."""
    slots = problem.slots
    is_whole = np.take(slots.outlines.all(axis=1), slots.outline)
    counts = np.zeros(len(problem.rules.patterns), np.int64)
    for level in levels:
        found = patterns_in(problem, level.astype(np.intp))[is_whole]
        counts += np.bincount(found, minlength=len(counts))
    return counts
