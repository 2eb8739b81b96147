"""A new kind of constraint needs only its `faults`."""

from itertools import product

import numpy as np
import pytest

import girih
from girih import Connected, Count, MaxRun, Mirror, Path
from tests.primitives import FINDERS, New, balanced, even_rows, no_knights_move, small_patches

FREE = {"tiles": {"A": {}, "B": {}}}
ROOMS = ["#######.#", "#...###.#", "#........", "#...#####", "##.######", "##.######"]

each_finder = pytest.mark.parametrize("find", FINDERS)


def free(size, *constraints):
    return girih.load(FREE, size=size, constraints=list(constraints))


def is_kept(find, tiles):
    return not any(True for _ in find(tiles, np.arange(tiles.size).reshape(tiles.shape)))


@each_finder
@pytest.mark.parametrize("backend", ["wfc", "auto"])
def test_a_large_level_is_found_and_is_not_blank(find, backend):
    problem = free(48, New(find))
    first, again, other = (girih.solve(problem, backend, seed).tiles for seed in (1, 1, 2))
    assert is_kept(find, first)
    assert all(0.2 < quarter.mean() < 0.8 for quarter in first.reshape(4, -1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("find", [no_knights_move, small_patches, even_rows])
@pytest.mark.parametrize(
    "others",
    [
        [Count("B", min=160, max=160)],
        [Connected("A"), Count("B", min="20%"), Path([0, 0], [-1, -1], "A", min_length=50)],
        [Mirror("y"), MaxRun("A", 8)],
    ],
)
def test_it_holds_beside_counts_routes_and_local_constraints(find, others):
    result = girih.solve(free(24, New(find), *others), "wfc", 1)
    assert is_kept(find, result.tiles)
    assert "mending by faults" in result.stats["steps"]


def test_it_holds_under_overlapping_patterns_and_draws_a_tile_of_no_weight():
    rooms = girih.load(ROOMS, n=2, symmetry=8, size=24, constraints=[New(even_rows)])
    assert is_kept(even_rows, girih.solve(rooms, "wfc", 1).tiles)
    rare = girih.load({"tiles": {"A": {}, "B": {"weight": 0}}}, size=6, constraints=[New(balanced)])
    assert girih.solve(rare, "wfc", 1).tiles.sum() == 18


@each_finder
@pytest.mark.parametrize("backend", ["auto", "wfc", "csp"])
def test_counts_and_proofs_agree_with_brute_force(find, backend):
    every = (np.reshape(tiles, (2, 4)) for tiles in product(range(2), repeat=8))
    levels = [tiles for tiles in every if is_kept(find, tiles)]
    assert girih.count(free((4, 2), New(find)), backend) == len(levels)
    for total in (3, 8):
        problem = free((4, 2), New(find), Count("B", min=total, max=total))
        expected = sum(tiles.sum() == total for tiles in levels)
        assert girih.count(problem, backend) == expected
        assert (girih.solve(problem, backend, 1).status == "solved") == bool(expected)


def test_a_solver_with_no_encoding_for_it_refuses(tmp_path):
    problem = free(4, New(even_rows))
    for backend in ("asp", "cpsat"):
        with pytest.raises(girih.Unsupported, match=r'even_rows must hold; "wfc" can'):
            girih.solve(problem, backend)
    with pytest.raises(girih.Unsupported):
        girih.export(problem, tmp_path / "a.lp")


def test_it_is_verified_sampled_and_explained():
    problem = free((3, 1), New(even_rows))
    (found,) = girih.verify(problem, ["BAA"])
    assert found.message.startswith("even_rows must hold, but it does not at [0, 0]")
    assert is_kept(even_rows, girih.solve(problem, "gibbs", 1).tiles)
    odd = free((3, 1), New(even_rows), Count("B", min=3), MaxRun("A", 2))
    assert [entry.kind for entry in girih.solve(odd).conflict] == ["new", "count"]


@pytest.mark.parametrize("as_check", [False, True])
def test_a_large_level_is_repaired_with_few_changes(as_check):
    def has_even_rows(level):
        return is_kept(even_rows, level.tiles)

    broken = girih.solve(free((256, 128), New(even_rows)), seed=1).tiles.copy()
    broken[70, 70] ^= 1
    problem = free((256, 128), girih.Check(has_even_rows) if as_check else New(even_rows))
    assert girih.solve(problem, seed=1, repair=broken).stats["changed"] == 1


def test_an_animation_shows_the_draft_and_not_each_window():
    problem, frames = free(16, New(no_knights_move)), []
    watched = girih.solve(problem, seed=1, on_frame=frames.append)
    assert 0 < len(frames) <= 61
    assert np.array_equal(watched.tiles, girih.solve(problem, seed=1).tiles)
