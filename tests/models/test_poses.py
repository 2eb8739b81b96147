"""Art, edges and exits turn together. A picture's own border is the oracle."""

from itertools import product

import numpy as np
import pytest

from girih.models.rules.authored import Definition, rules_from_definitions
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import POSES, compose, posed_array
from girih.models.tiles.tile import Tile
from girih.models.topology.grid import Grid

BORDERS = {"north": np.s_[0], "east": np.s_[:, -1], "south": np.s_[-1], "west": np.s_[:, 0]}


def drawn(*rows):
    """The fields of a tile whose edges are its border, and whose exits are marked "x"."""
    art = np.array([[[ord(letter)] * 4 for letter in row] for row in rows], np.uint8)
    return {"art": art, **joints_of(art)}


def joints_of(art):
    edges = {side: tuple(map(chr, art[border][:, 0])) for side, border in BORDERS.items()}
    return {"edges": edges, "exits": (frozenset(s for s in edges if "x" in edges[s]),)}


def variants(rows, **turning):
    return rules_from_definitions(
        [Definition("t", drawn(*rows), **turning)], Grid((1, 1), (False, False))
    )


def test_two_poses_compose():
    array = np.arange(9).reshape(3, 3)
    for first, second in product(POSES, POSES):
        twice = posed_array(posed_array(array, first), second)
        assert (twice == posed_array(array, compose(second, first))).all()


@pytest.mark.parametrize("pose", POSES)
def test_edges_and_exits_follow_the_art(pose):
    tile = Tile("t", **drawn("axb", "c.x", "def")).posed(pose)
    assert {"edges": tile.edges, "exits": tile.exits} == joints_of(tile.art)


@pytest.mark.parametrize(
    ("rows", "rotated", "mirrored", "both"),
    [
        (["ab", "cd"], 4, 2, 8),
        (["aa", "aa"], 1, 1, 1),
        (["ab", "bb"], 4, 2, 4),
        (["ab", "ba"], 2, 2, 2),
    ],
)
def test_only_distinct_variants_are_added(rows, rotated, mirrored, both):
    assert len(variants(rows, rotate=True).palette) == rotated
    assert len(variants(rows, mirror=True).palette) == mirrored
    assert len(variants(rows, rotate=True, mirror=True).palette) == both


def test_variants_fit_where_their_pictures_do():
    rules = variants(["aab", "b.a", "bba"], rotate=True, mirror=True)
    for (i, first), (j, second) in product(enumerate(rules.palette), repeat=2):
        assert rules.adjacency["x"].table()[i, j] == (first.art[:, -1] == second.art[:, 0]).all()
        assert rules.adjacency["y"].table()[i, j] == (first.art[-1] == second.art[0]).all()


@pytest.mark.parametrize("rows", [["ab", "cd"], ["ab", "bb"], ["aa", "bb"], ["ab", "ba"]])
@pytest.mark.parametrize(("axis", "dimension"), [("x", 1), ("y", 0)])
def test_the_mirrored_tile_has_the_mirrored_art(rows, axis, dimension):
    family = variants(rows, rotate=True, mirror=True).palette
    one_by_one = Palette(Tile(tile.name, art=tile.art) for tile in family)
    for palette in (family, one_by_one):
        for tile, image in zip(palette, palette.mirrored(axis), strict=True):
            assert (palette[image].art == np.flip(tile.art, dimension)).all()


def test_a_tile_that_is_only_turned_may_have_no_mirror_image():
    assert variants(["ab", "cd"], rotate=True).palette.mirrored("x").tolist() == [-1] * 4
