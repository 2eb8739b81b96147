"""Pair factors by label, against a table of all pairs that is filled one entry at a time."""

import math
from itertools import product

import numpy as np
import pytest

import girih
from girih.models.fields.couplings import FEW_TILES
from girih.models.rules.relation import Relation
from girih.models.slots import pattern_relation

TILES = FEW_TILES + 14


def many_tiles(seed, size, **more):
    """A problem whose factors go by label, with its weights and its `[tile, next tile]` tables."""
    random = np.random.default_rng(seed)
    same, weights = [40, 1 / 40][seed % 2], np.exp(3 * random.normal(size=TILES))
    groups = {f"g{n}": np.flatnonzero(random.random(TILES) < 0.3).tolist() for n in range(3)}
    groups["heavy"] = [int(weights.argmax())]
    pairs = [["g0", "g1", 6], ["g1", "left-of", "g2", 0.2], ["heavy", "north", "g0", 9]]
    pairs += [["g2", "above", "g2", 0]] * (seed % 4 > 1)
    tables = {axis: np.where(np.eye(TILES), same, 1.0) for axis in "xy"}
    for first, *word, second, value in pairs:
        ahead, behind = np.ix_(groups[first], groups[second]), np.ix_(groups[second], groups[first])
        sides = {"left-of": [("x", ahead)], "above": [("y", ahead)], "north": [("y", behind)]}
        for axis, entries in sides[word[0]] if word else product("xy", (ahead, behind)):
            tables[axis][entries] = value
    spec = {
        "tiles": {tile: {"weight": weight} for tile, weight in enumerate(weights)},
        "tags": groups,
        "potentials": {"same": same, "pairs": pairs},
    }
    return girih.load(spec, size=size, **more), weights, tables


@pytest.mark.parametrize("seed", range(4))
def test_the_field_and_the_score_have_every_pairs_factor(seed):
    problem, weights, tables = many_tiles(seed, (9, 7))
    couplings, tiles = problem.pairs.couplings, np.arange(TILES)
    assert couplings.table.shape[1] <= 16
    for port, table in enumerate([tables["x"], tables["x"].T, tables["y"], tables["y"].T]):
        assert np.allclose(couplings.at(port, tiles[:, None], tiles), table / table.max())
    result = girih.solve(problem, "wfc", seed)
    level = result.tiles
    parts = [weights[level], tables["x"][level[:, :-1], level[:, 1:]]]
    parts.append(tables["y"][level[:-1], level[1:]])
    assert result.log_score == pytest.approx(sum(np.log(part).sum() for part in parts))


@pytest.mark.parametrize("seed", range(4))
def test_beliefs_and_the_best_level_of_a_column(seed):
    problem, weights, tables = many_tiles(seed, (1, 3))
    down = tables["y"] * weights
    middle = (weights @ down) * down.sum(axis=1)
    assert girih.marginals(problem)[1, 0] == pytest.approx(middle / middle.sum())
    best = ((weights[:, None] * down).max(axis=0) * down.max(axis=1)).max()
    assert girih.solve(problem, "anneal", seed).log_score == pytest.approx(math.log(best))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("how", ["cells", "warm cells", "blocks", "wfc"])
def test_a_cell_follows_its_neighbours(seed, how):
    _, weights, tables = many_tiles(seed, (1, 1))
    legal = [tile for tile in np.argsort(-weights) if tables["y"][tile, tile]]
    (north, east, west), copies = legal[1:4], 1500
    drawing = np.tile([[0, north, 0], [west, -1, east]], copies)
    constraints = [girih.Pin(level=drawing[None, 1], at=[0, 1]), girih.Pin(int(north), sides="top")]
    constraints += [girih.Count(0, min=0)] * (how == "blocks")
    problem = many_tiles(
        seed, None, mask=[".#." * copies, "###" * copies], constraints=constraints
    )[0]
    odds = weights * tables["x"][west] * tables["x"][:, east] * tables["y"][north]
    options = {"warm cells": {"temperature": 2}, "blocks": {"sweeps": 8}}.get(how, {})
    odds = odds ** (1 / options.get("temperature", 1))
    odds /= odds.sum()
    if how == "wfc":
        drawn = girih.solve(problem, "wfc", seed).tiles[1, 1::3]
    else:
        drawn = girih.solve(problem, "gibbs", seed, **{"sweeps": 1} | options).tiles[1, 1::3]
    found = np.bincount(drawn, minlength=TILES) / copies
    assert (abs(found - odds) < 4.5 * np.sqrt(odds / copies) + 0.001).all()


@pytest.mark.parametrize("seed", range(6))
def test_a_relation_from_a_table_and_between_thin_patterns(seed):
    random = np.random.default_rng(seed)
    table = (random.random((4, 5)) < 0.6)[random.integers(4, size=9)][:, random.integers(5, size=9)]
    relation = Relation.from_table(table)
    assert (relation.table() == table).all()
    assert (relation.supported == table.any(axis=1)).all()
    assert relation.label_counts <= (4, 5)

    sample = {"rows": random.integers(4, size=(8, 8)).tolist(), "n": [3, 1]}
    problem = girih.load({"sample": sample, "adjacency": {"forbid": [[0, "above", [1, 2]]]}})
    blocks, legal = problem.rules.blocks, problem.rules.adjacency["y"].table()
    found = pattern_relation(problem.rules, problem.grid.axes[1]).table()
    assert (found == legal[blocks[:, None], blocks[None]].all(axis=2)).all()
