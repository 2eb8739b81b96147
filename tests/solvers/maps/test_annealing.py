"""The running totals of annealing against a recount, and its answers against brute force."""

from itertools import product

import numpy as np
import pytest

import girih
from girih.models.verifier import violations
from girih.solvers.backend import Run
from girih.solvers.maps.annealing import Annealing, MapModel
from tests.maps import layered, village

SHAPES = {
    "plain": {},
    "wrapping": {"wrap": True},
    "one row": {"size": (30, 1)},
    "own neighbour": {"size": (1, 12), "wrap": True},
    "holes": {"mask": np.random.default_rng(0).random((20, 24)) > 0.1},
    "constrained": {"constraints": [girih.Connected("road"), girih.Count("tree", max=40)]},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_running_totals_agree_with_a_recount(shape):
    problem = village(**{"size": (24, 20)} | SHAPES[shape])
    annealing = Annealing(problem, Run(1))
    annealing.cool()
    fresh = Annealing(problem, Run(1), annealing.level)
    assert np.array_equal(annealing._tally.counts, fresh._tally.counts)
    assert np.array_equal(annealing._state.votes, fresh._state.votes)
    assert annealing._state.registers.excess == fresh._state.registers.excess
    assert annealing.has_faults == bool(violations(problem, annealing.level))


def test_counts_are_those_of_the_parts_and_conflicts_those_of_the_verifier():
    problem = village(size=(6, 5))
    level = np.random.default_rng(0).integers(len(problem.tile_names), size=(5, 6))
    annealing, exemplar = Annealing(problem, Run(1), level), problem.derived(MapModel).exemplar
    parts = exemplar.parts[:, exemplar.ranks[level.ravel()]]
    counts = [
        (layer == part).sum()
        for layer, every in zip(parts, exemplar.parts, strict=True)
        for part in range(1, every.max() + 1)
    ]
    assert annealing._tally.counts[: len(counts)].tolist() == counts
    assert annealing._state.registers.conflicts == len(violations(problem, level))


def random_constraint(random, names):
    first, second = (str(name) for name in random.choice(names, 2))
    return [
        girih.Pin(first, at=[int(random.integers(3)), int(random.integers(2))]),
        girih.Ban(first, sides="left"),
        girih.Count(first, min=int(random.integers(5))),
        girih.Count(first, max=1, rect=[0, 0, 2, 2]),
        girih.Connected([first, second]),
        girih.Path([0, 0], [2, 1], tiles=[first, second]),
        girih.MaxRun(first, 1),
        girih.Separation(first, 2, other=second),
        girih.Mirror("x"),
    ][random.integers(9)]


@pytest.mark.parametrize("seed", range(30))
def test_small_problems_against_brute_force(seed):
    random = np.random.default_rng(seed)
    ground = ["".join(random.choice(list(".,~#"), 3, p=[0.5, 0.2, 0.2, 0.1])) for _ in range(3)]
    example = layered(ground)
    constraints = [random_constraint(random, example.tile_names) for _ in range(seed % 3 + 1)]
    problem = girih.load(example, model="map", size=(3, 2), constraints=constraints)
    levels = np.array(list(product(range(len(example.tile_names)), repeat=6))).reshape(-1, 2, 3)
    across, down = (problem.rules.adjacency[axis].table() for axis in "xy")
    levels = levels[across[levels[..., :-1], levels[..., 1:]].all(axis=(1, 2))]
    levels = levels[down[levels[:, 0], levels[:, 1]].all(axis=1)]
    count = sum(not violations(problem, level) for level in levels)
    assert girih.count(problem, "wfc") == count
    for backend in ("auto", ["wfc", "asp", "cpsat", "gibbs"][seed % 4]):
        assert girih.solve(problem, backend, seed).status == (
            "solved" if count else "unsatisfiable"
        )


@pytest.mark.parametrize(("constraints", "tries"), [([], 6), ([girih.Count("tree", max=999)], 4)])
def test_only_bad_luck_earns_a_large_level_more_attempts(monkeypatch, constraints, tries):
    cooled, cool = [], Annealing.cool

    def counted(annealing, **keywords):
        cooled.append(annealing)
        cool(annealing, **keywords)

    monkeypatch.setattr(Annealing, "cool", counted)
    monkeypatch.setattr(Annealing, "unlikeness", property(lambda _: 2 if len(cooled) < 6 else 0))
    problem = village(size=(48, 32), constraints=constraints)
    assert girih.solve(problem, seed=1).status == "solved"
    assert len(cooled) == tries
