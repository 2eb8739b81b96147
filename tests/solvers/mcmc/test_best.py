"""The best level: by `anneal`, and by `optimize` in the exact backends."""

import math

import clingo
import numpy as np
import pytest

import girih
from benchmarks.soft_cuts import energy, least_energy, noisy_map
from girih.models.fields.field import field_of
from girih.solvers.mcmc.fusion import fused
from tests.fields import CASES, potts, reference_problem, tables
from tests.tiny import KINDS, tiny

EXACT = ["cpsat", "asp"]


@pytest.mark.parametrize("name", CASES)
def test_enumerated_best_scores(name):
    problem, best = reference_problem(CASES[name]), pytest.approx(CASES[name]["map_log_score"])
    for seed in range(3):
        assert girih.solve(problem, "anneal", seed).log_score == best
    for backend in EXACT:
        result = girih.solve(problem, backend, 1, optimize=True)
        assert (result.log_score, result.stats["optimal"]) == (best, True)


@pytest.mark.parametrize("seed", range(2 * len(KINDS)))
def test_the_best_level_under_any_rules_and_constraints(seed):
    problem = tiny(seed)[0]
    random, tiles = np.random.default_rng(seed), len(problem.palette)
    pairs = {axis.name: random.uniform(0.3, 3, (tiles, tiles)) for axis in problem.grid.axes}
    problem = girih.Problem(
        problem.rules, problem.grid, problem.constraints, {}, problem.potentials.times(pairs)
    )
    ranks = [rank(level) for level in girih.levels(problem, "wfc")]
    for backend in EXACT:
        result = girih.solve(problem, backend, seed, optimize=True)
        assert rank(result) == pytest.approx(max(ranks)) if ranks else result.tiles is None


def rank(result):
    last_resorts = result.problem.palette.weights[result.tiles[result.tiles >= 0]] == 0
    return -int(last_resorts.sum()), result.log_score


def test_a_time_limit_leaves_the_best_so_far_unproved():
    random = np.random.default_rng(1)
    problem = girih.load(tables(np.ones((24, 24, 6)), *random.uniform(0.3, 3, (2, 6, 6)), True))
    girih.solve(potts(2, 2, (8, 8)), "asp", 1, optimize=True)  # has the worker ready
    result = girih.solve(problem, "asp", 1, time_limit=3, optimize=True)
    assert (result.status, result.stats["optimal"]) == ("solved", False)
    assert result.log_score > girih.solve(problem, "gibbs", 1).log_score


def test_the_best_level_keeps_a_users_rules_and_refuses_a_check(tmp_path):
    (rules := tmp_path / "rules.lp").write_text(':- not at(0,0,"s1"). :- not at(1,0,"s0").')
    result = girih.solve(potts(2, 2, (3, 1)), "asp", 1, optimize=True, rules=str(rules))
    assert result.tiles.tolist() == [[1, 0, 0]]
    checked = potts(2, 2, (3, 1)).with_constraints([girih.Check(bool)])
    with pytest.raises(girih.Unsupported, match='"anneal" can'):
        girih.solve(checked, "cpsat", optimize=True)


def test_an_exported_program_asks_for_the_best(tmp_path):
    case = CASES["asym_w3h3_q3_open"]
    girih.export(reference_problem(case), tmp_path / "best.lp", seed=1, optimize=True)
    control, found = clingo.Control(), []
    control.load(str(tmp_path / "best.lp"))
    control.ground()
    control.solve(on_model=lambda model: found.append(set(map(str, model.symbols(shown=True)))))
    best = np.ndenumerate(case["map_example"])
    assert found[-1] == {f'at({x},{y},"s{state}")' for (y, x), state in best}


def test_on_a_chain_the_best_level_is_viterbis():
    random = np.random.default_rng(2)
    psi, pairs = random.uniform(0.2, 3, (300, 4)), random.uniform(0.2, 3, (4, 4))
    pairs[1, 2] = pairs[3, 3] = 0
    best = psi[0]
    for factors in psi[1:]:
        best = (best[:, None] * pairs).max(axis=0) * factors / 4
    result = girih.solve(girih.load(tables([psi], pairs, pairs)), "anneal", 1)
    assert result.log_score == pytest.approx(math.log(best.max()) + 299 * math.log(4))
    assert result.stats["optimal"]


def test_fusing_two_levels_takes_the_better_of_each_patch():
    random = np.random.default_rng(3)
    spec = tables(random.uniform(0.3, 3, (1, 7, 3)), *random.uniform(0.3, 3, (2, 3, 3)))
    field = field_of(girih.load(spec))
    for _ in range(30):
        first = random.integers(3, size=7)
        second = (first + np.array([1, 2, 0, 1, 0, 2, 1])) % 3
        mixes = [
            np.where(np.repeat(picks, [3, 2, 2]), first, second) for picks in np.ndindex(2, 2, 2)
        ]
        assert field.log_odds(fused(field, first, second)) == max(map(field.log_odds, mixes))


def test_annealing_comes_close_to_the_minimum_cut():
    problem, costs, coupling = noisy_map(256, noise=0.3)
    found = energy(girih.solve(problem, "anneal", 1).tiles, costs, coupling)
    assert 0 <= found / least_energy(costs, coupling) - 1 < 0.001


def test_zero_temperature_is_the_majority_automaton():
    start = np.zeros((7, 8), int)
    start[:, 4:] = 1
    speckled = start.copy()
    speckled[2, 1], speckled[4, 6] = 1, 0
    for seed in range(3):
        result = girih.solve(potts(2, 2, (8, 7)), "anneal", seed, temperature=0, start=speckled)
        assert (result.tiles == start).all()
