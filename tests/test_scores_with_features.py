"""Scores and potentials, zeros among them, crossed with constraints, masks and backends."""

import json
import math
import pickle
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.ndimage import label
from typer.testing import CliRunner

import girih
from girih.cli import app

FREE = {"tiles": {"A": {}, "B": {}}}
NO_B = FREE | {"score": [{"tiles": "B", "value": 0}]}
CONSTRAINTS = [
    ([], lambda level: True),
    ([girih.Pin(1, at=[0, 0])], lambda level: level[0, 0] == 1),
    ([girih.Count(0, min=1, max=2)], lambda level: 1 <= (level == 0).sum() <= 2),
    ([girih.Count(0, min=5)], lambda level: (level == 0).sum() >= 5),
    ([girih.Connected([1, 2])], lambda level: label(level > 0)[1] == 1),
    ([girih.MaxRun(2, 1)], lambda level: not any((2, 2) in side for side in touching(level))),
]
SEEDS = range(2 * len(CONSTRAINTS))


def touching(level):
    ends = (level[:, :-1], level[:, 1:]), (level[:-1], level[1:])
    return [[pair for pair in zip(a.flat, b.flat, strict=True) if min(pair) >= 0] for a, b in ends]


@cache
def crossed(seed):
    """A problem of 3x2 cells and three tiles, and the score of each of its levels."""
    random = np.random.default_rng(seed)
    mask = np.ones((2, 3), bool)
    mask[1, random.integers(3)] = seed % 2
    same, value, across = (float(x) for x in random.choice([0, 0.4, 2, 5], 3))
    heights, drawn = random.choice([0, 0.5, 1, 3], (2, 3)), random.integers(3, size=(2, 3))
    spec = {
        "tiles": {0: {}, 1: {"weight": 2}, 2: {}},
        "potentials": {"same": same, "pairs": [[0, "left-of", [0, 2], across]]},
        "score": [
            {"tiles": 0, "map": heights},
            {"tiles": [1, 2], "value": value, "at": [2, 0]},
            {"level": drawn, "value": 0, "rect": [1, 0, 1, 2]},
        ],
    }
    constraints, holds = CONSTRAINTS[seed // 2]
    problem = girih.load(spec, mask=mask, constraints=[girih.Ban(1)]).with_constraints(constraints)
    scores = {}
    for tiles in product(range(3), repeat=mask.sum()):
        level = np.full((2, 3), -1)
        level[mask] = tiles
        rows, columns = touching(level)
        factors = [2 ** (level == 1).sum(), *heights[level == 0], value if level[0, 2] else 1]
        factors += [across if a == 0 and b != 1 else same if a == b else 1 for a, b in rows]
        factors += [same if a == b else 1 for a, b in columns]
        if all(factors) and holds(level) and (level != drawn)[:, 1].all():
            scores[tuple(level.flat)] = math.prod(factors)
    return pickle.loads(pickle.dumps(problem)), scores


def test_the_cases_have_few_levels_and_many():
    counts = [len(crossed(seed)[1]) for seed in SEEDS]
    assert min(counts) == 0
    assert sum(count > 5 for count in counts) >= 4


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("backend", ["wfc", "csp", "asp", "cpsat"])
def test_every_level_is_listed_with_its_score(seed, backend):
    problem, scores = crossed(seed)
    listed = girih.levels(problem, backend, seed)
    assert {tuple(r.tiles.flat): math.exp(r.log_score) for r in listed} == pytest.approx(scores)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("backend", ["auto", "gibbs", "anneal", "cpsat"])
def test_one_level_or_a_proof(seed, backend):
    problem, scores = crossed(seed)
    result = girih.solve(problem, backend, seed, optimize=backend == "cpsat")
    if not scores:
        assert result.status == "unsatisfiable"
    elif backend in ("anneal", "cpsat"):
        assert scores[tuple(result.tiles.flat)] == pytest.approx(max(scores.values()))
    else:
        assert tuple(result.tiles.flat) in scores


@pytest.mark.parametrize("seed", SEEDS)
def test_the_odds_of_each_tile(seed):
    problem, scores = crossed(seed)
    if not scores:
        with pytest.raises(girih.InputError, match="no level"):
            girih.marginals(problem, "gibbs")
        return
    odds = sum(score * np.eye(4, 3)[list(level)] for level, score in scores.items())
    found = girih.marginals(problem, "gibbs", seed).reshape(6, 3)
    assert found == pytest.approx(odds / sum(scores.values()), abs=0.1)
    assert not found[odds == 0].any()


def test_a_score_of_0_outlives_with_constraints():
    problem = girih.load(NO_B, size=6).with_constraints([girih.Pin("A", at=[0, 0])])
    assert not girih.solve(problem, seed=1).level.holds("B").any()
    assert "a factor of 0 in score 1" in girih.verify(problem, ["AB"])[0].message


def test_zeros_in_a_map_follow_another_size():
    problem = girih.load(FREE | {"score": [{"tiles": "B", "map": [[0, 0, 0, 9]]}]}, size=(4, 1))
    assert girih.verify(problem, ["AAAAAAAB"] * 2) == []
    assert girih.verify(problem, ["ABAAAAAB"] * 2)[0].cells == [[1, 0]]
    larger = replace(problem, grid=replace(problem.grid, size=(16, 16)))
    holds = girih.solve(larger, seed=1).level.holds("B")
    assert holds[:, 14:].any() and not holds[:, :8].any()


def test_an_explanation_names_a_score_of_0_just_where_it_matters():
    problem = girih.load(NO_B, size=3)
    conflict = girih.solve(problem.with_constraints([girih.Pin("B", at=[1, 2])])).conflict
    assert [entry.cells for entry in conflict] == [[[1, 2]]] * 2
    assert "a factor of 0 in score 1" in str(conflict)
    counts = [girih.Count("A", min=5), girih.Count("A", max=4)]
    three = girih.load(NO_B | {"tiles": {name: {} for name in "ABC"}}, size=3, constraints=counts)
    assert [entry.kind for entry in girih.solve(three).conflict] == ["count", "count"]


@pytest.mark.parametrize("backend", ["wfc", "gibbs"])
def test_zeros_hold_in_a_world_a_chain_and_a_repair(backend):
    spec = NO_B | {"tiles": {name: {} for name in "ABCD"}, "potentials": {"pairs": [["A", "C", 0]]}}
    problem = girih.load(spec, size=8).with_constraints([])
    chain = pickle.loads(pickle.dumps(girih.Chain(problem, 1)))
    results = [girih.World(problem, 1, backend=backend).rect(-9, 5, 20, 20), chain.step(2)]
    results.append(girih.solve(problem, seed=1, repair=["ACBDACBD"] * 8))
    for level in (result.tiles for result in results):
        assert set(level.flat) == {0, 2, 3}
        assert not any({(0, 2), (2, 0)} & set(side) for side in touching(level))


def test_a_batch_keeps_a_score_of_0_and_inspect_lists_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = '[tiles]\nA = {}\nB = {}\nC = {}\n[[score]]\ntiles = "B"\nvalue = 0\n'
    (tmp_path / "p.toml").write_text(text)
    CliRunner().invoke(app, "generate p.toml --size 2 --count 16 --distinct -o b.npy")
    assert set(np.load("b.npy").flat) == {0, 2}
    listed = json.loads(CliRunner().invoke(app, "inspect p.toml --json").stdout)["constraints"]
    assert "a factor of 0 in score 1" in listed[0]
