"""Which pairs the map model infers."""

import pytest

import girih
from girih.models.rules.inferred import seen_and_inferred
from tests.maps import VILLAGE, layered


def may_touch(problem, left, right):
    first, second = map(problem.tile_names.index, (left, right))
    return problem.rules.adjacency["x"].table()[first, second]


def test_whatever_ends_may_stand_beside_whatever_begins():
    problem = girih.load(layered(["." * 9], [" ab  c  d"]), model="map")
    assert may_touch(problem, ".+b", ".+c")
    assert may_touch(problem, ".+c", ".+a")


def test_a_thing_stays_whole():
    problem = girih.load(layered(["." * 8], [" AB  CD "]), model="map")
    torn = [(".+A", "."), (".", ".+B"), (".+A", ".+D"), (".+B", ".+D")]
    assert not any(may_touch(problem, *pair) for pair in torn)


def test_a_joint_holds_though_its_art_leaves_the_edge_bare():
    problem = girih.load(layered(["." * 12], [" ab ab cd   "]), model="map")
    assert not may_touch(problem, ".+a", ".")
    assert may_touch(problem, ".+c", ".")


def test_ground_that_looks_alike_shares_its_neighbours():
    problem = girih.load(layered(["..,..;..~~"]), model="map")
    assert may_touch(problem, ",", ";")
    assert may_touch(problem, ",", "~")
    assert not may_touch(problem, "~", ".")


def test_a_seam_that_the_example_hides_stays_hidden():
    problem = girih.load(layered(["...~~~"], ["  AB  "]), model="map")
    assert not may_touch(problem, ".", "~")


def test_a_negative_example_takes_out_an_inferred_pair():
    example, negative = layered(["..,..;.."]), layered([",;"])
    assert not may_touch(girih.load(example, model="map", negative=negative), ",", ";")


def test_a_map_keeps_its_names_and_its_own_rules():
    problem, seen = girih.load(VILLAGE), girih.load(VILLAGE, model="adjacent")
    assert problem.tile_names == seen.tile_names
    assert problem.grid.size == (40, 28)
    assert not girih.verify(problem, VILLAGE)
    known, inferred = seen_and_inferred(problem.rules)
    assert inferred > known == sum(part.pair_count for part in seen.rules.adjacency.values())


def test_n_asks_for_the_overlapping_model():
    assert girih.load(VILLAGE, n=2).rules.overlapping
    with pytest.raises(girih.InputError, match='n has no meaning with model = "map"'):
        girih.load(VILLAGE, n=2, model="map")
