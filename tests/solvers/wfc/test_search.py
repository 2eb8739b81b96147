from pathlib import Path

import numpy as np
import pytest

import girih
from girih.analysis.measures import frequency_distance
from girih.solvers.backend import Run
from girih.solvers.jit.bits import unpack
from girih.solvers.wfc import engine
from girih.solvers.wfc.engine import Search, arc_consistent, start_domains
from girih.solvers.wfc.kernels import search
from girih.solvers.wfc.kernels.order import log2
from girih.solvers.wfc.prepared import Prepared
from tests.tiny import tiny

SAMPLES = Path(__file__).parents[3] / "samples"
FREE = {"tiles": {"A": {}, "B": {}}}


def endless():
    return Run(0, np.inf)


def noise(seed, side, tiles, **flags):
    """A random example: it has hundreds or thousands of patterns."""
    example = np.random.default_rng(seed).integers(tiles, size=(side, side))
    pins = [girih.Pin(0, at=[2, 2]), girih.Ban(1, sides="left")]
    return girih.load(example, size=(9, 7), wrap_input=True, constraints=pins, **flags)


def slow_fixpoint(problem):
    slots, domains = problem.slots, problem.allowed.dense()
    tables = [relation.table() for relation in slots.relations]
    while True:
        before = domains.sum()
        for slot, port in zip(*np.nonzero(slots.neighbours >= 0), strict=True):
            supported = tables[slots.links[slot, port]][domains[slot]].any(axis=0)
            domains[slots.neighbours[slot, port]] &= supported
        if domains.sum() == before:
            return domains if domains.any(axis=1).all() else None


def local(seed):
    problem = tiny(seed)[0]
    return problem.with_constraints(c for c in problem.constraints if c.kind in ("pin", "ban"))


@pytest.mark.parametrize("propagator", ["ac4", "bitset"])
def test_both_propagators_reach_the_obvious_fixpoint(propagator):
    sizes = [noise(1, 7, 2), noise(2, 11, 2), noise(3, 18, 3), noise(4, 40, 3, wrap=True)]
    for problem in [*map(local, range(60)), *sizes]:
        prepared = Prepared(problem)
        found = arc_consistent(prepared, endless(), prepared.first_domains(), propagator)
        expected = slow_fixpoint(problem)
        if expected is None:
            assert found is None
        else:
            assert (unpack(found, expected.shape[1]) == expected).all()


@pytest.mark.parametrize("order", ["entropy", "fewest", "scanline"])
def test_the_propagators_make_the_same_choices_in_scanline_and_valid_ones_in_any_order(order):
    problem = girih.load(SAMPLES / "dungeon/dungeon.toml", size=(20, 20))
    levels = [
        girih.solve(problem, "wfc", 3, order=order, propagator=name, local_repair=False).tiles
        for name in ("ac4", "bitset")
    ]
    assert all(girih.verify(problem, level) == [] for level in levels)
    assert order != "scanline" or (levels[0] == levels[1]).all()


def test_where_a_search_pauses_changes_nothing(monkeypatch):
    problem = girih.load(SAMPLES / "quest/quest.toml")
    whole = girih.solve(problem, seed=5).tiles
    frames = []
    assert (girih.solve(problem, seed=5, on_frame=frames.append).tiles == whole).all()
    assert len(frames) > 10
    monkeypatch.setattr(engine, "TURN", 777)
    monkeypatch.setattr("girih.solvers.wfc.lns.TURN", 777)
    fresh = girih.load(SAMPLES / "quest/quest.toml")
    assert (girih.solve(fresh, seed=5).tiles == whole).all()


def test_the_trail_grows_when_a_deep_search_needs_it():
    problem = girih.load(SAMPLES / "dungeon/dungeon.toml", size=(24, 24))
    prepared = Prepared(problem)
    deep = Search(prepared, endless(), start_domains(prepared, endless()), search.BACKTRACK)
    before = len(deep.wave.trail)
    assert deep.advance() == search.DONE
    assert len(deep.wave.trail) > before
    assert girih.verify(problem, deep.level()) == []


def test_a_grid_of_several_bands_is_filled_evenly():
    problem = girih.load(SAMPLES / "dungeon/dungeon.toml", size=(100, 600))
    tiles = girih.solve(problem, seed=1).tiles
    commonest = tiles == np.bincount(tiles.ravel()).argmax()
    shares = commonest.reshape(6, -1).mean(axis=1)
    assert shares.max() < 0.9
    assert np.ptp(shares) < 0.15


def test_the_logarithm_is_close():
    values = np.exp(np.random.default_rng(0).uniform(-300, 300, 200))
    assert np.allclose(
        [log2.py_func(value) for value in values], np.log2(values), rtol=0, atol=3e-4
    )


def test_matching_brings_the_frequencies_nearer():
    problem = girih.load(SAMPLES / "dungeon/example.png", size=(48, 48))
    plain, matched = (
        frequency_distance(
            problem,
            [girih.solve(problem, seed=seed, match_frequencies=on).tiles for seed in range(8)],
        )
        for on in (False, True)
    )
    assert matched < 0.8 * plain


@pytest.mark.parametrize(
    "rules",
    [FREE, {"sample": {"path": np.random.default_rng(0).integers(2, size=(20, 20)), "n": 2}}],
)
def test_choices_lean_on_pair_potentials(rules):
    def agreement(same):
        problem = girih.load(rules | {"potentials": {"same": same}}, size=(32, 32))
        tiles = girih.solve(problem, "wfc", 1).tiles
        return (tiles[1:] == tiles[:-1]).mean()

    assert agreement(0.3) + 0.1 < agreement(1) < agreement(3) - 0.1


def test_kernels_are_compiled_for_one_set_of_types():
    for path in sorted(SAMPLES.glob("*/*.toml")):
        girih.solve(girih.load(path), "wfc", 1)
    from girih.solvers.wfc.lns.loop import improve

    assert {len(kernel.signatures) for kernel in (search.begin, search.advance, improve)} == {1}


def test_a_side_view_never_stays_bare(corpus):
    problem = girih.load(corpus / "gumin/samples/Flowers.png", symmetry=2, ground=True, wrap=True)
    for seed in range(30):
        tiles = girih.solve(problem, seed=seed).tiles
        assert (tiles != tiles[0, 0]).mean() > 0.15
