"""Constraints that prune during the search, against brute force."""

from itertools import product

import numpy as np
import pytest

import girih
from girih import MaxRun, Separation
from girih.solvers.backend import Run
from girih.solvers.wfc import Wfc
from girih.solvers.wfc.prepared import Prepared

FREE = {"tiles": {"A": {}, "B": {}}}


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("size", [(9, 1), (4, 3), (2, 5)])
@pytest.mark.parametrize("lengths", [(1, 3), (2, 2), (3, 4)])
def test_runs_leave_just_the_levels_that_have_none_too_long(wrap, size, lengths):
    constraints = [MaxRun(tile, length) for tile, length in zip("AB", lengths, strict=True)]
    problem = girih.load(FREE, size=size, wrap=wrap, constraints=constraints)
    levels = np.array(list(product(range(2), repeat=problem.grid.cells)))
    for part in problem.global_primitives:
        levels = levels[~part.tiles[0][levels[:, part.cells]].all(axis=2).any(axis=1)]
    found = [level.ravel().tolist() for level in Wfc().levels(problem, Run(0))]
    assert sorted(found) == levels.tolist()


def test_runs_are_pruned_before_they_are_too_long_and_need_no_watches():
    problem = girih.load(FREE, size=(40, 30), constraints=[MaxRun("A", 3)])
    assert not len(problem.derived(Prepared).propagators.watches.nogoods)
    assert girih.solve(problem, "wfc", 1).stats["backtracks"] == 0


def test_rules_that_a_separation_makes_stiff_get_a_compact_front(corpus):
    castle = corpus / "gumin/tilesets/Castle.xml"
    problem = girih.load(castle, size=128, constraints=[Separation("bridge", 10)])
    assert max(girih.solve(problem, "wfc", seed).stats["repairs"] for seed in range(8)) < 50
