"""How like its examples one level is. Each layer of a stack is measured by itself."""

from typing import NamedTuple

import numpy as np

from girih.models.problem import Problem
from girih.models.rules.inferred import joint_table, layer_parts, pair_table
from girih.models.rules.rules import Example
from girih.util.arrays import Bools, Ints

_BACKGROUND = 0.03  # the share of an example from which it is no sign of copying to have a tile


class Likeness(NamedTuple):
    """Five shares, each from 0 to 1."""

    kinds: float  # of the examples' tiles, that the level has
    shares: float  # the total variation between its shares of tiles and theirs
    unseen: float  # of its pairs of neighbours, that they lack
    broken: float  # of its joints, that are torn: pairs that they repeat and never part
    copied: float  # of its tiles that are not background, that one shifted copy explains


def worst_likeness(problem: Problem, levels: list[Ints]) -> Likeness | None:
    """Each measure at its worst level, since a mean hides a blank one. None without examples."""
    if not levels or not problem.rules.examples or problem.grid.graph is not None:
        return None
    kinds, *others = zip(*(likeness(problem, level) for level in levels), strict=True)
    return Likeness(min(kinds), *map(max, others))


def likeness(problem: Problem, level: Ints) -> Likeness:
    examples, ours = problem.rules.examples, Example(problem.grid, level)
    layers = layer_parts(problem.palette)
    theirs = np.concatenate([tiles[tiles >= 0] for _, tiles in examples])
    wanted, found = (_part_counts(layers, tiles) for tiles in (theirs, level[level >= 0]))
    scale = len(theirs) / np.count_nonzero(level >= 0)
    pairs = unseen = joints = torn = 0
    for port in range(0, len(problem.grid.sides), 2):
        known, made = np.hstack([example.pairs(port) for example in examples]), ours.pairs(port)
        for parts in layers:
            times, (first, second) = pair_table(parts, known), parts[made]
            drawn, jointed = first + second > 0, _at_joints(times, first, second)
            is_new = times[first, second] == 0
            pairs, unseen = pairs + drawn.sum(), unseen + (drawn & is_new).sum()
            joints, torn = joints + jointed.sum(), torn + (jointed & is_new).sum()
    return Likeness(
        kinds=float((found[wanted > 0] > 0).mean()),
        shares=float(abs(scale * found - wanted).sum() / wanted.sum() / 2),
        unseen=float(unseen / max(pairs, 1)),
        broken=float(torn / max(joints, 1)),
        copied=max(_copied(example, ours, len(problem.palette)) for example in examples),
    )


def _at_joints(times: Ints, first: Ints, second: Ints) -> Bools:
    """Which pairs of parts have one that the examples always join to the same other."""
    joints = joint_table(times)
    firsts, seconds = np.nonzero(joints)
    return np.isin(first, firsts) | np.isin(second, seconds)


def _part_counts(layers: Ints, tiles: Ints) -> Ints:
    counts = [np.bincount(parts[tiles], minlength=parts.max() + 1)[1:] for parts in layers]
    return np.concatenate(counts)


def _copied(example: Example, level: Example, tiles: int) -> float:
    """Each tile votes for every shift that takes it to one of its places in the example."""
    counts = np.bincount(example.tiles[example.tiles >= 0], minlength=tiles)
    is_rare = np.append(counts <= _BACKGROUND * counts.sum(), False)
    ours, theirs = level.grid.coordinates, example.grid.coordinates
    shape = ours.max(axis=0) + theirs.max(axis=0) + 1
    steps = np.append(np.cumprod(shape[:0:-1])[::-1], 1)
    ours, theirs = (ours.max(axis=0) - ours) @ steps, theirs @ steps
    votes = np.zeros(shape.prod(), np.intp)
    for tile in np.flatnonzero(is_rare[:-1] & (counts > 0)):
        cells = ours[level.tiles.ravel() == tile]
        for place in theirs[example.tiles.ravel() == tile]:
            votes[cells + place] += 1
    return float(votes.max() / max(is_rare[level.tiles].sum(), 1))
