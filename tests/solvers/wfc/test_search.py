from pathlib import Path

import numpy as np
import pytest

import girih
from girih.solvers.backend import Run
from girih.solvers.jit.bits import log2, unpack
from girih.solvers.wfc import engine, memory
from girih.solvers.wfc.engine import Search, arc_consistent, start_domains
from girih.solvers.wfc.kernels import search, tables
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
    legal = [relation.table() for relation in slots.relations]
    while True:
        before = domains.sum()
        for slot, port in zip(*np.nonzero(slots.neighbours >= 0), strict=True):
            supported = legal[slots.links[slot, port]][domains[slot]].any(axis=0)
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


@pytest.mark.parametrize("largest_table", [0, 2**24])
@pytest.mark.parametrize(("side", "tiles"), [(12, 3), (16, 3), (18, 3), (26, 3)])
def test_the_tables_of_many_patterns_reach_it_too(monkeypatch, side, tiles, largest_table):
    monkeypatch.setattr(tables, "_LARGEST_BYTE_TABLE", largest_table)
    problem = noise(side, side, tiles, symmetry=1)
    prepared, patterns = Prepared(problem), len(problem.rules.patterns)
    assert prepared.tables.tabled.all() == (largest_table > 0 or patterns > 192)
    found = arc_consistent(prepared, endless(), prepared.first_domains(), "bitset")
    assert (unpack(found, patterns) == slow_fixpoint(problem)).all()


@pytest.mark.parametrize(
    ("path", "flags"),
    [
        ("gumin/samples/Water.png", {"wrap": True}),  # some of its drafts overshoot
        ("gumin/samples/Flowers.png", {"ground": True, "symmetry": 2}),
        ("gumin/tilesets/Summer.xml", {}),
    ],
)
@pytest.mark.parametrize("options", [{}, {"order": "entropy", "match_frequencies": True}])
def test_a_seed_gives_the_same_level_whatever_was_solved_before(corpus, path, flags, options):
    problem = girih.load(corpus / path, size=32, **flags)
    for seed in range(12):
        again = girih.solve(problem, seed=seed, **options)
        fresh = girih.solve(girih.load(corpus / path, size=32, **flags), seed=seed, **options)
        assert (again.tiles == fresh.tiles).all()
        assert again.stats["decisions"] == fresh.stats["decisions"]


def test_a_roof_without_an_edge_does_not_cover_the_level(corpus):
    problem = girih.load(corpus / "merrell/samples/city.txt", size=(24, 24, 10))
    assert min(len(np.unique(girih.solve(problem, seed=seed).tiles)) for seed in range(60)) > 4


@pytest.mark.parametrize("seed", range(4))
def test_the_propagators_make_the_same_choices(seed):
    """Both reach one fixpoint, so in a fixed order they decide and backtrack alike."""
    prepared = Prepared(girih.load(SAMPLES / "dungeon/example.png", size=(12, 12)))
    start, answers = start_domains(prepared, endless()), []
    for name in ("ac4", "bitset"):
        options = {"seed": seed, "order": "scanline", "propagator": name}
        complete = Search(prepared, endless(), start, search.BACKTRACK, **options)
        assert complete.advance(10**7) == search.DONE
        answers.append([*complete.wave.patterns, *complete.registers[list(engine.COUNTED)].item()])
    assert answers[0] == answers[1]


@pytest.mark.parametrize("propagator", ["ac4", "bitset"])
@pytest.mark.parametrize("order", ["entropy", "fewest", "scanline"])
def test_each_decision_is_in_the_slot_that_the_order_names(order, propagator):
    prepared = Prepared(girih.load(SAMPLES / "dungeon/example.png", size=(16, 16)))
    start, weights = start_domains(prepared, endless()), prepared.weights.rows[0]
    stepping = Search(prepared, endless(), start, search.STEP, order=order, propagator=propagator)
    checked, outcome = 0, stepping.advance()
    while outcome == search.SETTLED:
        domains, depth = stepping.domains(), stepping.registers.depth
        odds = domains * weights / (domains @ weights)[:, None]
        ranks = {
            "entropy": -(odds * np.log2(odds + ~domains)).sum(axis=1),
            "fewest": domains.sum(axis=1),
            "scanline": np.arange(len(domains)),
        }[order]
        outcome = stepping.advance()
        if depth and stepping.registers.depth == depth + 1:  # the first slot is drawn by lot
            least = ranks[domains.sum(axis=1) > 1].min()
            assert ranks[stepping.wave.decisions[depth, 0]] < least + 0.05  # a bucket's width
            checked += 1
    assert outcome == search.DONE
    assert checked > 10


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


def test_a_grid_of_several_blocks_is_filled_evenly():
    problem = girih.load(SAMPLES / "dungeon/dungeon.toml", size=(100, 600))
    tiles = girih.solve(problem, seed=1).tiles
    commonest = tiles == np.bincount(tiles.ravel()).argmax()
    shares = commonest.reshape(6, -1).mean(axis=1)
    assert shares.max() < 0.9
    assert np.ptp(shares) < 0.15


@pytest.mark.parametrize("match_frequencies", [None, False])
def test_a_large_level_has_no_grain(match_frequencies):
    problem = girih.load(SAMPLES / "dungeon/example.png", size=(600, 600), symmetry=8)
    assert 0.9 < grain(girih.solve(problem, seed=1, match_frequencies=match_frequencies)) < 1.1


@pytest.mark.parametrize("name", ["Knot", "Dungeon", "Nested"])
def test_gumins_samples_have_no_grain(corpus, name):
    problem = girih.load(corpus / f"gumin/samples/{name}.png", size=512)
    for seed in range(4):
        assert 0.9 < grain(girih.solve(problem, seed=seed)) < 1.1


def test_a_large_level_of_contour_lines_does_not_freeze(corpus):
    problem = girih.load(corpus / "gumin/samples/Nested.png", size=400)
    first, second = (girih.solve(problem, seed=seed).tiles for seed in (1, 2))
    assert (
        len(
            np.unique(
                np.lib.stride_tricks.sliding_window_view(first[-99:, -99:], (3, 3)).reshape(-1, 9),
                axis=0,
            )
        )
        > 20
    )
    assert (first != second).mean() > 0.15


def grain(result):
    across, down = (np.count_nonzero(np.diff(result.tiles, axis=axis)) for axis in (1, 0))
    return across / down


@pytest.mark.parametrize(
    "flags",
    [
        {"size": (150, 131), "wrap": True},
        {"size": (9, 3000)},
        {"mask": np.hypot(*np.indices((170, 170)) - 85) % 50 > 6},
    ],
)
def test_the_blocks_hold_each_slot_once(flags):
    problem = girih.load(SAMPLES / "dungeon/example.png", **flags)
    slots, places, ends = memory._by_blocks(problem.slots)
    assert (places[slots] == np.arange(len(problem.slots) + 1)).all()
    assert 400 < np.diff(np.unique(ends)).max() < 66**2
    assert girih.solve(problem, "wfc", 1).stats["steps"] == ["repair (fewest, bitset)"]


def test_the_logarithm_is_close():
    values = np.exp(np.random.default_rng(0).uniform(-300, 300, 200))
    assert np.allclose(
        [log2.py_func(value) for value in values], np.log2(values), rtol=0, atol=3e-4
    )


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
