import math
import os
import subprocess
import sys

import numpy as np
import pytest
from llvmlite import binding

import girih
from girih.solvers.backend import Run
from girih.solvers.mcmc.chain import begin, moves_by_cells
from tests.fields import (
    CASES,
    REFERENCE,
    agreement,
    distance,
    exact,
    potts,
    reference_problem,
    sampling_distance,
    tables,
)
from tests.tiny import KINDS, all_levels, tiny


def walked(problem, samples, spacing=3):
    run = Run(1, 600)
    walk = begin(problem, run)
    for _ in range(samples):
        walk.sweep(np.ones(spacing), run)
        yield walk.level


def assert_draws_exactly(problem, samples=3000, spacing=4):
    probabilities = exact(problem)
    found = distance(list(walked(problem, samples, spacing)), probabilities)
    assert found < 1.5 * sampling_distance(probabilities, samples) + 0.015


def around_free_cell(grid, x, y, copies, **more):
    """Copies of a 3x3 level side by side, with holes between them and one free cell in each."""
    rows = [["LW"[state] for state in row] + ["L"] for row in grid]
    rows[y][x] = "?"
    return girih.load(
        {
            "tiles": {"L": {}, "W": {}},
            "potentials": {"same": 2},
            "grid": {"mask": ["###." * copies] * 3},
            "constraint": [{"kind": "pin", "rows": [row * copies for row in rows]}],
            **more,
        }
    )


def test_the_worked_example():
    example = REFERENCE["worked_example"]
    scored = {"score": [{"tiles": "W", "value": 3}]}
    updates = [(example["grid"], step, {}) for step in example["steps"]]
    for grid, step, more in [*updates, (example["grid_after"], example["per_cell_score"], scored)]:
        problem = around_free_cell(grid, step["x"], step["y"], 5000, **more)
        cell = np.s_[step["y"], step["x"] :: 4]
        assert girih.marginals(problem)[cell][0] == pytest.approx(step["p"])
        drawn = girih.solve(problem, "gibbs", seed=1, sweeps=1).tiles[cell]
        assert drawn.mean() == pytest.approx(step["p"][1], abs=0.025)


@pytest.mark.parametrize("name", CASES)
def test_enumerated_marginals_at_the_default_sweeps(name):
    problem, samples = reference_problem(CASES[name]), 400
    levels = np.array([girih.solve(problem, "gibbs", seed).tiles for seed in range(samples)])
    expected = np.array(CASES[name]["marginals"])
    found = np.eye(expected.shape[2])[levels].mean(axis=0)
    assert (abs(found - expected) <= 4 * np.sqrt(expected * (1 - expected) / samples) + 0.003).all()


@pytest.mark.parametrize("row", REFERENCE["onsager"][:2], ids=lambda row: row["ratio"])
@pytest.mark.parametrize("side", [255, 256])
def test_onsagers_agreement(row, side):
    problem = potts(2, row["ratio"], (side, side), grid={"wrap": True})
    found = np.mean([agreement(girih.solve(problem, "gibbs", seed).tiles) for seed in range(8)])
    assert found == pytest.approx(row["agreement"], abs=0.002)


def test_odds_that_vary_by_cell():
    problem = girih.load(tables([[[9, 1], [1, 9]]], np.ones((2, 2)), np.ones((2, 2))))
    assert exact(problem)[0, 1] == pytest.approx(0.81)
    assert_draws_exactly(problem)


def test_every_level_is_as_likely_as_any_other():
    spec = {"tiles": {"A": {}, "B": {}}, "adjacency": {"forbid": [["B", "B"]]}}
    problem = girih.load(spec, size=(3, 1))
    levels = [girih.solve(problem, "gibbs", seed).tiles.ravel() for seed in range(1500)]
    assert distance(levels, dict.fromkeys(exact(problem), 1 / 5)) < 0.04


@pytest.mark.parametrize("states", [2, 9, 15, 16, 17, 40, 260])
@pytest.mark.parametrize("temperature", [1, 0.7])
def test_one_cell_follows_its_four_neighbours(states, temperature):
    random = np.random.default_rng(states)
    across, down = np.exp(random.normal(size=(2, states, states)))
    (west, east, north, south), weights = random.integers(states, size=4), random.random(states)
    problem = girih.load(
        {
            "tiles": {state: {"weight": weight} for state, weight in enumerate(weights)},
            "grid": {"size": [3 * 4000, 3]},
            "constraint": [
                girih.Pin(level=np.tile([[0, north, 0], [west, -1, east], [0, south, 0]], 4000))
            ],
        }
    )
    problem = girih.Problem(
        problem.rules,
        problem.grid,
        problem.constraints,
        potentials=problem.potentials.times({"x": across, "y": down}),
    )
    odds = weights * across[west] * across[:, east] * down[north] * down[:, south]
    odds = odds ** (1 / temperature) / (odds ** (1 / temperature)).sum()
    drawn = girih.solve(problem, "gibbs", 1, sweeps=1, temperature=temperature).tiles[1, 1::3]
    found = np.bincount(drawn, minlength=states) / len(drawn)
    assert (abs(found - odds) < 4.5 * np.sqrt(odds / len(drawn)) + 0.0005).all()


@pytest.mark.parametrize(
    "grid",
    [
        {"size": [3, 1], "wrap": True},
        {"size": [2, 2], "wrap": True},
        {"size": [2, 2, 1], "wrap": [False, False, True]},
        {"mask": ["#.#", "##."]},
    ],
    ids=str,
)
def test_small_and_odd_grids(grid):
    pairs = [["a", "left-of", "b", 3], ["c", "above", "c", 0.3]]
    spec = {"tiles": {"a": {}, "b": {"weight": 2}, "c": {}}, "grid": grid}
    assert_draws_exactly(girih.load({**spec, "potentials": {"same": 1.5, "pairs": pairs}}))


def test_factors_beyond_single_precision():
    scores = [{"tiles": "s0", "value": 1e25, "at": [0, 0]}, {"tiles": "s1", "value": 1e25}]
    problem = potts(2, 1e-25, (2, 1), score=scores)
    assert distance(list(walked(problem, 100)), exact(problem)) < 1e-6


def test_a_weight_of_0_is_a_last_resort():
    spec = {"tiles": {"a": {"weight": 0}, "b": {}}, "potentials": {"same": 3}}
    problem = girih.load(spec, size=(20, 20), constraints=[girih.Pin(tiles="a", at=[3, 3])])
    result = girih.solve(problem, "gibbs", 1)
    assert np.count_nonzero(result.tiles == 0) == 1
    assert result.log_score == pytest.approx((2 * 19 * 20 - 4) * math.log(3))


@pytest.mark.parametrize("seed", range(2 * len(KINDS)))
def test_hard_problems_are_drawn_evenly(seed):
    problem, levels = tiny(seed)[0], all_levels(seed)
    for backend in ("gibbs", "anneal"):
        result = girih.solve(problem, backend, seed, sweeps=5)
        assert tuple(result.tiles.flat) in levels if levels else result.status == "unsatisfiable"
    if levels and problem.palette.weights.all():
        assert_draws_exactly(problem, samples=200, spacing=5)


@pytest.mark.parametrize(
    "constraint",
    [
        girih.Count("s0", min=2, max=2),
        girih.Mirror("x"),
        girih.Separation("s1", distance=2),
        girih.Connected("s1"),
        girih.Path([0, 0], [2, 1], "s1"),
        girih.Acyclic("s1"),
    ],
    ids=lambda constraint: constraint.kind,
)
def test_potentials_under_constraints(constraint):
    score = [{"tiles": "s1", "value": 3, "at": [0, 0]}]
    assert_draws_exactly(potts(2, 2, (3, 2), score=score, constraint=[constraint]), 1500)


def test_potentials_under_the_overlapping_model():
    sample = {"rows": ["AABA", "ABBA", "AAAA"], "n": 2, "wrap_input": True}
    spec = {"sample": sample, "potentials": {"same": 1.6}, "score": [{"tiles": "B", "value": 2}]}
    assert_draws_exactly(girih.load(spec, size=(3, 3)), spacing=12)


PIPES = {
    "tiles": {
        "empty": {"edges": [0, 0, 0, 0]},
        "bend": {"edges": [1, 1, 0, 0], "rotate": True},
        "line": {"edges": [1, 0, 1, 0], "rotate": True},
    }
}


def test_pipes_are_drawn_by_their_score():
    problem = girih.load({**PIPES, "potentials": {"same": 2}}, size=(2, 2), wrap=True)
    assert_draws_exactly(problem, spacing=20)


@pytest.mark.parametrize("constraints", [[], [girih.Mirror("x")], [girih.Count("empty", 98, 98)]])
def test_pipes_do_not_freeze(constraints):
    problem = girih.load(PIPES, size=(24, 24), wrap=True, constraints=constraints)
    assert not moves_by_cells(problem)
    before, after = walked(problem, 2, spacing=100)
    assert (before != after).mean() > 0.5


def test_single_cells_serve_rules_that_fold():
    heights = {"only": [[a, b] for a in range(5) for b in range(5) if abs(a - b) <= 1]}
    spec = {"tiles": {height: {} for height in range(5)}, "adjacency": heights}
    problem = girih.load(spec, size=(3, 1), constraints=[girih.Pin(tiles=0, at=[0, 0])])
    assert moves_by_cells(problem)
    assert_draws_exactly(problem)
    cut = girih.load(spec, size=(3, 1), constraints=[girih.Ban(tiles=2)])
    assert not moves_by_cells(cut)
    assert_draws_exactly(cut, spacing=30)


def test_no_level_is_said_only_with_a_proof():
    pins = [girih.Pin(tiles="s0", at=[1, 1]), girih.Pin(tiles="s1", at=[1, 1])]
    result = girih.solve(potts(2, 2, (4, 4), constraint=pins), "gibbs", 1, sweeps=3)
    assert (result.status, result.log_score, len(result.conflict)) == ("unsatisfiable", None, 2)
    assert girih.solve(potts(2, 0, (3, 3), grid={"wrap": True}), "gibbs").status == "unsatisfiable"
    assert girih.solve(potts(2, 2, (64, 64)), "gibbs", 1, 0.05, sweeps=10**7).status == "unknown"


def test_a_given_level_is_where_it_starts(tmp_path):
    problem = potts(3, 30, (12, 12))
    start = np.repeat([[0] * 6 + [2] * 6], 12, axis=0)
    assert (girih.solve(problem, "gibbs", 1, start=start, sweeps=1).tiles == start).mean() > 0.95
    with pytest.raises(girih.InputError, match="start: the level is 12x3, but the grid is 12x12"):
        girih.solve(problem, "gibbs", start=start[:3])
    with pytest.raises(girih.InputError, match=r"start: the level has no tile at \[6, 0\]"):
        girih.solve(problem, "gibbs", start=np.where(start, -1, 0))
    with pytest.raises(girih.InputError, match="the level to start from breaks a rule"):
        girih.solve(potts(3, 0, (12, 12)), "gibbs", start=start)


@pytest.mark.parametrize("backend", ["gibbs", "anneal"])
def test_threads_and_watchers_do_not_change_the_level(backend):
    problem = potts(5, 3, (75, 41), grid={"wrap": True})
    frames = []
    first, *others = (
        girih.solve(problem, backend, 4, sweeps=20, **how).tiles
        for how in ({"threads": 1}, {"threads": 2}, {"threads": 7}, {"on_frame": frames.append})
    )
    assert all((first == other).all() for other in others)
    assert frames[0].shape == (75 * 41, 5)


def fingerprint():
    problems = [potts(states, 3.3, (37, 23)) for states in (3, 8, 11, 20, 35)]
    return [
        girih.solve(problem, backend, 1, sweeps=30).tiles.tolist()
        for problem in problems
        for backend in ("gibbs", "anneal")
    ]


@pytest.mark.parametrize("features", ["", "+avx,+avx2"])
def test_a_plainer_cpu_gives_the_same_levels(features):
    if features and "+avx2" not in binding.get_host_cpu_features().flatten():
        pytest.skip("this CPU has no AVX2")
    cpu = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    script = "import runpy, sys; print(runpy.run_path(sys.argv[1])['fingerprint']())"
    plain = subprocess.run(
        [sys.executable, "-c", script, __file__],
        env=os.environ | cpu | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert plain.stdout.strip() == str(fingerprint())
