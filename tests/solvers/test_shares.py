"""A share is met by single levels, on every backend and model."""

from pathlib import Path

import numpy as np
import pytest

import girih

SAMPLES = Path(__file__).parents[2] / "samples"
DUNGEON, ROCK = SAMPLES / "dungeon/example.png", "#171423"
FREE = {"tiles": {"A": {}, "B": {"weight": 3, "tags": ["wet"]}, "C": {"tags": ["wet"]}}}
ROADS = {
    "tiles": {"grass": {"edges": [0] * 4}}
    | {f"road{n}": {"edges": list(map(int, f"{n:04b}"))} for n in range(1, 16)}
}


def shares(tables, wanted, backend, size, seeds=3, **flags):
    """`[level, share]`, less what is wanted."""
    table = {name: f"{percent}%" for name, percent in wanted.items()}
    problem = girih.load(tables | {"shares": table}, size=size, **flags)
    levels = [girih.solve(problem, backend, seed, time_limit=30).level for seed in range(seeds)]
    found = [[100 * level.holds(name).mean() for name in wanted] for level in levels]
    return np.array(found) - list(wanted.values())


@pytest.mark.parametrize("backend", ["auto", "wfc", "asp", "cpsat", "csp", "gibbs", "anneal"])
def test_grass_among_roads(backend):
    assert np.abs(shares(ROADS, {"grass": 60}, backend, 24, seeds=2)).max() < 6


@pytest.mark.parametrize("percent", [0, 5, 95, 100])
def test_extreme_shares(percent):
    assert np.abs(shares(ROADS, {"grass": percent}, "wfc", 48)).max() < 2.5


@pytest.mark.parametrize("backend", ["wfc", "gibbs", "anneal"])
@pytest.mark.parametrize("same", [1.5, 4])
def test_shares_hold_against_weights_and_potentials(backend, same):
    tables = FREE | {"potentials": {"same": same}}
    assert np.abs(shares(tables, {"A": 60, "B": 10}, backend, 64, seeds=2)).max() < 5


@pytest.mark.parametrize("model", ["overlapping", "adjacent", "field"])
def test_the_models_of_a_sample(model):
    tables = {"sample": {"path": DUNGEON, "model": model}}
    assert np.abs(shares(tables, {ROCK: 55}, "auto", 48)).max() < 6


def test_a_share_of_a_small_mirrored_level():
    tables = {"sample": {"path": DUNGEON}}
    found = shares(tables, {ROCK: 55}, "wfc", 32, seeds=10, constraints=[girih.Mirror("x")])
    assert np.abs(found).mean() < 8


def test_a_share_overrules_a_tiny_weight():
    assert (
        np.abs(shares({"tiles": {"A": {}, "B": {"weight": 1e-7}}}, {"B": 50}, "wfc", 32)).max() < 4
    )


@pytest.mark.parametrize("size", [12, 24, 48])
def test_shares_hold_under_the_default_coupling_with_its_few_sweeps(size):
    tables = FREE | {"potentials": {"same": "auto"}}
    assert np.abs(shares(tables, {"A": 60, "B": 10}, "gibbs", size, seeds=6)).max() < 4


@pytest.mark.parametrize(
    ("tables", "tile"), [(ROADS, "grass"), ({"sample": {"path": DUNGEON}}, ROCK)]
)
def test_backtracking_alone_meets_a_share(tables, tile):
    problem = girih.load(tables | {"shares": {tile: "55%"}}, size=32)
    levels = [girih.solve(problem, "wfc", seed, local_repair=False).level for seed in range(8)]
    assert np.mean([abs(level.holds(tile).mean() - 0.55) for level in levels]) < 0.07


@pytest.mark.parametrize("size", [24, 160])
def test_no_tile_takes_over_where_patches_are_sought_and_two_must_not_touch(size):
    tables = {"tiles": {"w": {}, "s": {}, "l": {}}, "adjacency": {"forbid": [["w", "l"]]}}
    problem = girih.load(tables | {"potentials": {"same": "auto"}}, size=size)
    for result in girih.solve(problem, seed=1), girih.World(problem, seed=1).rect(0, 0, 160, 160):
        assert np.bincount(result.tiles.ravel(), minlength=3).min() > 0.15 * result.tiles.size


def test_a_share_within_a_share():
    assert np.abs(shares(FREE, {"wet": 30, "C": 25}, "wfc", 48)).max() < 2


def test_pins_count_and_constraints_come_first():
    pin, count = girih.Pin("A", rect=[0, 0, 48, 12]), girih.Count("A", max="20%")
    assert np.abs(shares(FREE, {"A": 40}, "wfc", 48, constraints=[pin])).max() < 2
    assert shares(FREE, {"A": 40}, "wfc", 48, constraints=[count]).max() <= -20


@pytest.mark.parametrize(
    ("tables", "backend"), [(ROADS, "wfc"), (FREE | {"potentials": {"same": 2}}, "gibbs")]
)
def test_a_world_has_its_share_in_any_order_of_reading(tables, backend):
    name = next(iter(tables["tiles"]))
    problem = girih.load(tables | {"shares": {name: "60%"}})
    first, second = (girih.World(problem, seed=1, backend=backend) for _ in range(2))
    second.rect(500, 500, 8, 8)
    level = first.rect(0, 0, 96, 96).level
    assert abs(level.holds(name).mean() - 0.6) < 0.05
    assert (second.rect(0, 0, 96, 96).tiles == level.tiles).all()


def test_watching_a_chain_changes_nothing():
    problem = girih.load(FREE | {"shares": {"A": "60%"}, "potentials": {"same": 2}}, size=16)
    watched = girih.solve(problem, "gibbs", 1, on_frame=lambda _: None)
    assert (watched.tiles == girih.solve(problem, "gibbs", 1).tiles).all()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"A": "60%", "wet": "50%"}, '"A" 60% \\+ "wet" 50% are more than 100%'),
        ({"B": "40%", "wet": "30%"}, '"B" 40% are more than "wet" 30%'),
        ({"A": "20%", "wet": "30%"}, "less than 100%, and no tile is left"),
        ({"A": "120%"}, "write a percentage"),
        ({"A": 0.6}, "write a percentage"),
    ],
)
def test_shares_that_make_no_sense_are_refused(table, message):
    with pytest.raises(girih.InputError, match=message):
        girih.load(FREE | {"shares": table})


def test_rounded_thirds_are_the_whole():
    assert np.abs(shares(FREE, dict.fromkeys("ABC", 33), "wfc", 200, seeds=1)).max() < 1
