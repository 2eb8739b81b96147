"""Marginals, chains and learnt fields, through the public names and the command line."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import girih
from girih.analysis.fitting import pair_shares
from girih.cli import app
from girih.models.fields.potentials import Potentials
from girih.models.topology.graph import Graph
from girih.models.topology.grid import Grid
from tests.fields import CASES, exact, potts, reference_problem, tables

SAMPLES = Path(__file__).parents[1] / "samples" / "fields"


def exact_marginals(problem):
    tiles = np.eye(len(problem.palette) + 1, len(problem.palette))
    odds = sum(share * tiles[list(level)] for level, share in exact(problem).items())
    return odds.reshape(*problem.grid.shape, -1)


@pytest.mark.parametrize("mask", [["######"], ["#", "#", "#"], ["#.#", "###", ".#."]], ids=str)
def test_beliefs_are_exact_without_loops(mask):
    random = np.random.default_rng(1)
    across, down = random.uniform(0.2, 3, (2, 3, 3))
    across[0, 1] = 0
    spec = tables(random.uniform(0.2, 3, (len(mask), len(mask[0]), 3)), across, down)
    spec["grid"]["mask"] = mask
    problem = girih.load(spec, constraints=[girih.Ban("s2", at=[0, 0])])
    assert girih.marginals(problem) == pytest.approx(exact_marginals(problem), abs=1e-9)


@pytest.mark.parametrize("name", CASES)
def test_beliefs_are_close_on_grids(name):
    found = girih.marginals(reference_problem(CASES[name]))
    assert abs(found - CASES[name]["marginals"]).mean() < 0.03


def test_marginals_honour_constraints_by_sampling():
    score = [{"tiles": "s1", "value": 4, "at": [0, 0]}]
    problem = potts(2, 2, (3, 2), score=score, constraint=[girih.Count("s1", max=2)])
    assert girih.marginals(problem) == pytest.approx(exact_marginals(problem), abs=0.05)
    with pytest.raises(girih.Unsupported, match='"gibbs" does'):
        girih.marginals(problem, "beliefs")
    with pytest.raises(girih.InputError, match="no level"):
        girih.marginals(potts(1, 0, (3, 1)))


def test_the_marginals_command(tmp_path):
    outputs = ["-o", str(tmp_path / "heat.png"), "-o", str(tmp_path / "odds.npy")]
    path = SAMPLES / "biomes" / "biomes.toml"
    done = CliRunner().invoke(app, ["marginals", str(path), "--size", "16x12", "--json", *outputs])
    odds = np.load(tmp_path / "odds.npy")
    assert odds.sum(axis=2) == pytest.approx(np.ones((12, 16)))
    assert list(json.loads(done.stdout)["shares"].values()) == pytest.approx(odds.mean(axis=(0, 1)))
    assert len(Image.open(tmp_path / "heat.png").getcolors(10**6)) > 50


@pytest.mark.parametrize("constraints", [[], [girih.Count("s0", min="40%")]])
def test_a_chain_goes_on_as_gibbs_does_even_after_pickling(constraints):
    problem = potts(3, 3, (20, 14), constraint=constraints)
    chain = girih.Chain(problem, seed=5)
    first = chain.step()
    chain = pickle.loads(pickle.dumps(chain))
    last = chain.step(6)
    assert (first.tiles == girih.solve(problem, "gibbs", 5, sweeps=1).tiles).all()
    assert (last.tiles == girih.solve(problem, "gibbs", 5, sweeps=7).tiles).all()
    assert last.stats["ticks"] == 7
    assert repr(chain) == "<Chain at tick 7, seed 5>"


def test_without_coupling_each_cell_follows_the_transition_matrix():
    transition = np.array([[0.8, 0.2, 0], [0, 0.5, 0.5], [1, 0, 0]])
    problem = potts(3, 1, (128, 128), constraint=[girih.Pin(tiles="s2", at=[0, 0])])
    chain = girih.Chain(problem, seed=1, transition=transition)
    before, after = chain.step(0).tiles.ravel()[1:], chain.step().tiles.ravel()[1:]
    counts = np.bincount(before * 3 + after, minlength=9).reshape(3, 3)
    assert counts / counts.sum(axis=1, keepdims=True) == pytest.approx(transition, abs=0.025)
    assert not counts[transition == 0].any()
    with pytest.raises(girih.InputError, match="3 rows of 3 numbers"):
        girih.Chain(problem, transition=transition[:2])


@pytest.mark.parametrize("states", [2, 3, 8, 16, 64])
@pytest.mark.parametrize("side", [24, 96])
def test_the_default_coupling_makes_patches(states, side):
    level = girih.solve(potts(states, "auto", (side, side)), "gibbs", 1).tiles
    assert 0.5 < (level[1:] == level[:-1]).mean() < 0.99
    assert np.bincount(level.ravel()).max() < 0.85 * level.size


KITE = Graph([[0, 0]] * 5, [[0, 1], [1, 2], [2, 0], [2, 3, "east", "west"], [3, 4], [4, 2]])


@pytest.mark.parametrize(
    "grid",
    [
        Grid((3, 2), (False, False), kind="hex"),
        Grid((len(KITE), 1), (False, False), kind="graph", graph=KITE),
    ],
)
def test_a_field_on_hexagons_and_on_a_graph(grid):
    square = potts(2, 1, (3, 2), constraint=[girih.Pin(tiles="s1", at=[0, 0])])
    pairs = {axis.name: np.array([[2, 0.7], [0.7, len(axis.name) / 4]]) for axis in grid.axes}
    problem = replace(square, grid=grid, potentials=Potentials().times(pairs))
    found = girih.marginals(problem, "gibbs")
    assert found == pytest.approx(exact_marginals(problem), abs=0.07)
    best = max(level.log_score for level in girih.levels(problem, "wfc"))
    assert girih.solve(problem, "anneal", 1).log_score == pytest.approx(best)


@pytest.mark.parametrize("same", [1.5, 3.2])
def test_a_learnt_field_has_the_examples_pair_frequencies(same):
    pairs = [["s0", "above", "s1", 2.5], ["s2", "left-of", "s0", 0.1]]
    source = potts(3, same, (64, 64), potentials={"same": same, "pairs": pairs})
    example = girih.solve(source, "gibbs", 1)
    problem = girih.load(example.level, model="field", size=(128, 128))
    wanted = pair_shares(example.tiles, source.grid, 3)
    levels = [girih.solve(problem, "gibbs", seed).tiles for seed in range(8)]
    for axis, shares in wanted.items():
        found = np.mean([pair_shares(level, problem.grid, 3)[axis] for level in levels], axis=0)
        assert abs(found - shares).sum() / 2 < 0.06


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*/*.toml")), ids=lambda path: path.stem)
def test_a_sample_shows_all_its_tiles(sample):
    result = girih.solve(girih.load(sample), seed=1)
    counts = np.bincount(result.tiles.ravel(), minlength=len(result.tile_names))
    assert counts.min() > 0.02 * result.tiles.size


@pytest.mark.parametrize("use", [girih.marginals, girih.Chain])
def test_options_that_steer_another_backend_are_left_out_but_its_rules_are_not(use):
    problem = potts(3, 3, (4, 3))
    use(replace(problem, settings={"backend": "wfc", "order": "scanline"}))
    with pytest.raises(girih.InputError, match="rules"):
        use(replace(problem, settings={"backend": "asp", "rules": "mine.lp"}))
