"""Single levels of the map model are like their examples, under constraints too."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import girih
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.solvers.backend import Run
from girih.solvers.maps.annealing import Annealing, MapModel
from girih.solvers.wfc.portfolio import Portfolio
from tests.maps import VILLAGE, layered, require_alike, screenshot, village

WALKABLE = {"not": "collides"}


def largest_share(cells):
    labels, _ = ndimage.label(cells)
    return np.bincount(labels[cells]).max() / cells.sum()


@pytest.mark.parametrize("size", [(40, 28), (80, 56), (30, 50)])
def test_a_village_is_like_the_example(size):
    problem = village(size=size)
    for seed in range(3):
        result = girih.solve(problem, seed=seed)
        require_alike(result)
        houses = result.level.holds("house")
        labels, _ = ndimage.label(houses)
        assert np.bincount(labels[houses])[1:].min() >= 9  # none is cut by the border
        trees = result.level.holds("tree")
        assert np.concatenate([trees[0], trees[-1], trees[:, 0], trees[:, -1]]).mean() > 0.6


def test_the_road_is_mostly_one_network_and_the_river_is_long():
    problem = village()
    levels = [girih.solve(problem, seed=seed).level for seed in range(8)]
    assert sum(largest_share(level.holds("road")) > 0.95 for level in levels) >= 6
    assert all(largest_share(level.holds("road")) > 0.7 for level in levels[:5])
    assert all(level.holds("water").any(axis=1).mean() > 0.6 for level in levels)


def test_seeds_differ_and_repeat():
    problem = village()
    first, second = (girih.solve(problem, seed=seed).level for seed in (1, 2))
    assert np.array_equal(first.tiles, girih.solve(village(), "wfc", seed=1).tiles)
    assert (first.holds("house") & second.holds("house")).sum() < 0.6 * first.holds("house").sum()


@pytest.mark.parametrize(
    "constraints",
    [
        [girih.Connected(WALKABLE), girih.Path([0, 5], [-1, -6], tiles="road")],
        [girih.Connected("road"), girih.Count("house", min=130)],
        [girih.Pin("water", rect=[5, 12, 3, 3]), girih.Ban("house", rect=[0, 0, 40, 6])],
        [girih.Separation("barrel", 8), girih.MaxRun("flowers", 1)],
        [girih.Check(lambda level: not level.holds("well")[:, :20].any())],
    ],
    ids=["route", "count", "pins", "nearby", "check"],
)
def test_constraints_keep_the_look(constraints):
    problem = village(constraints=constraints)
    for seed in range(2):
        require_alike(girih.solve(problem, seed=seed))


def test_a_mirrored_village_has_its_houses():
    for seed in range(3):
        level = girih.solve(village(constraints=[girih.Mirror("x")]), seed=seed).level
        houses = level.holds("house")
        assert houses.sum() > 50
        assert not (houses[[0, -1]].any() or houses[:, [0, -1]].any())


def test_no_route_is_not_met_by_a_wall_on_its_end():
    apart = girih.Path([4, 14], [-5, 14], tiles=WALKABLE, reachable=False)
    for seed in range(3):
        level = girih.solve(village(constraints=[apart]), seed=seed).level
        assert not level.holds("collides")[14, [4, -5]].any()


def test_repair_fills_blanks_with_things():
    problem = village()
    example = problem.rules.examples[0].tiles
    torn = Level(np.where(np.arange(40) < 24, -1, example), problem.palette)
    result = girih.solve(problem, seed=1, repair=torn)
    assert np.array_equal(result.tiles[:, 24:], example[:, 24:])
    assert result.level.holds("house")[:, :24].sum() > 50


def test_pair_potentials_steer():
    def changes(**tables):
        level = girih.solve(girih.load({"sample": {"path": VILLAGE}} | tables), seed=1).level
        assert level.holds("house").any()
        return np.count_nonzero(np.diff(level.tiles))

    assert changes(potentials={"same": 1.5}) < 0.9 * changes()


def test_a_part_is_redone_with_things_in_it():
    problem = village(complete=VILLAGE, redo=(0, 0, 24, 28))
    example, result = problem.rules.examples[0].tiles, girih.solve(problem, seed=1)
    assert np.array_equal(result.tiles[:, 24:], example[:, 24:])
    assert (result.tiles[:, :24] != example[:, :24]).mean() > 0.5
    assert result.level.holds("house")[:, :24].sum() > 50


@pytest.mark.parametrize(("tag", "share"), [("water", 0.25), ("tree", 0.1), ("house", 0.02)])
def test_a_share_is_aimed_for(tag, share):
    tables = {"sample": {"path": VILLAGE}, "shares": {tag: f"{100 * share:g}%"}}
    level = girih.solve(girih.load(tables), seed=1).level
    assert level.holds(tag).mean() == pytest.approx(share, abs=0.03)


def test_a_score_and_a_weight_steer():
    tables = {"sample": {"path": VILLAGE}, "tiles": {"rock": {"weight": 0}}}
    tables["score"] = [{"tiles": "house", "value": 0.05, "rect": [0, 0, 20, 28]}]
    level = girih.solve(girih.load(tables), seed=1).level
    assert not level.holds("rock").any()
    assert level.holds("house")[:, 20:].sum() > 5 * level.holds("house")[:, :20].sum()


SIDE_VIEW = [
    *[" " * 40] * 4,
    "        ####            #####           ",
    " " * 40,
    "   ####          ####           ####    ",
    *[" " * 40] * 2,
    "          ####               ###        ",
    "######   #########  ##############   ###",
    "######~~~#########~~##############~~~###",
    "#" * 40,
]


@pytest.mark.parametrize("size", [(40, 13), (80, 26)])
def test_a_side_view_keeps_its_ground_below_and_is_no_noise(size):
    problem = girih.load(screenshot(SIDE_VIEW), tile_size=4, size=size)
    for seed in range(3):
        solid = girih.solve(problem, seed=seed).level.holds("1")
        assert solid[-1].mean() > 0.9
        assert solid[: size[1] // 4].mean() < 0.03
        assert np.count_nonzero(np.diff(solid, axis=1)) < 0.12 * solid.size


@pytest.mark.parametrize("kind", ["hex", "staggered"])
@pytest.mark.parametrize("stagger", ["y-odd", "x-even"])
def test_other_grids(kind, stagger):
    lake = ["." * 16] * 3 + [
        "....~~~~........",
        "...~~~~~~...#...",
        "....~~~~~.......",
        *["." * 16] * 4,
    ]
    problem = girih.load(layered(lake), model="map", kind=kind, stagger=stagger, size=(32, 20))
    water = girih.solve(problem, seed=1).level.holds("~")
    assert water.mean() == pytest.approx(15 / 160, abs=0.02)
    assert not water.ravel()[(problem.grid.neighbours < 0).any(axis=1)].any()


def test_several_examples_all_show():
    first = layered(["." * 8] * 6, [" " * 8, " AB     ", " CD     ", *[" " * 8] * 3])
    second = layered(["." * 6, ".~~~..", ".~~~..", *["." * 6] * 2])
    tables = {"sample": {"path": [first, second], "model": "map"}}
    result = girih.solve(girih.load(tables, size=16), seed=1)
    assert len(np.unique(result.tiles)) == 6


ROOM = ["1^^^^^^^^^^2", *["[..........]"] * 8, "3__________4"]
FURNITURE = [" " * 12, " " * 12, "  AB    E   ", "  CD        ", *[" " * 12] * 6]


@pytest.mark.parametrize("size", [(12, 10), (25, 17), (8, 7)])
def test_a_room_keeps_its_walls(size):
    level = girih.solve(girih.load(layered(ROOM, FURNITURE), model="map", size=size), seed=1).level
    names = np.array(level.names)
    assert set(names[0]) == set("1^2")
    assert set(names[-1]) == set("3_4")
    assert set(names[1:-1, [0, -1]].ravel()) == set("[]")


def test_a_picture_whose_parts_touch_at_corners_stays_whole():
    things = ["   a    ", "  b c   ", " d e f  ", "  g h   ", "   i    "]
    example = layered(["." * 16] * 12, [row.ljust(16) for row in ["", "", *things, *[""] * 5]])
    level = girih.solve(girih.load(example, model="map", size=(32, 24)), seed=1).level
    middles = np.argwhere(level.holds(".+e"))
    assert len(middles) >= 2
    for y, x in middles:
        around = np.array(level.names)[y - 2 : y + 3, x - 2 : x + 3]
        assert "".join(name[-1] for name in around.flat if name != ".") == "abcdefghi"


def test_a_blank_margin_stays_a_margin():
    example = layered([" " * 20] * 14, [*["~" * 14 + " " * 6] * 10, *[" " * 20] * 4])
    palette = [replace(tile, parts=tile.parts[1:]) for tile in example.palette]
    example = replace(example, palette=Palette(palette))
    drawn = girih.solve(girih.load(example, model="map", size=(40, 28)), seed=1).level.holds(" +~")
    assert drawn[:20, :28].mean() > 0.98
    assert drawn.sum() < 1.02 * 20 * 28


def test_an_example_with_no_plain_ground():
    problem = girih.load(["abab", "cdcd"] * 2, model="map", size=(9, 7))
    assert girih.solve(problem, seed=1).status == "solved"


def test_real_maps_mirror_back_and_keep_their_size(corpus):
    town = corpus / "maps/phaser/post-1/assets/tilemaps/tuxemon-town.tmx"
    images = girih.load(town, symmetry="mirror").palette.mirrored("x")
    assert np.array_equal(images[images], np.arange(len(images)))
    hexagons = girih.load(corpus / "tiled/examples/hexagonal-mini.tmx", symmetry="all")
    assert hexagons.grid.size == (20, 20)


def test_the_time_limit_ends_it():
    assert girih.solve(village(size=300), seed=1, time_limit=0.05).status == "unknown"


def test_other_peoples_maps(corpus):
    tiled = ("desert", "sewers", "orthogonal-outside", "rpg/island")
    paths = [
        *corpus.glob("maps/**/*.tmx"),
        *(corpus / f"tiled/examples/{name}.tmx" for name in tiled),
    ]
    assert len(paths) == 13
    for path in paths:
        require_alike(girih.solve(girih.load(path), seed=1))


def test_strict_rules_fall_back_on_the_example_at_its_own_size(monkeypatch):
    monkeypatch.setattr(Portfolio, "_improve", lambda *_: None)
    monkeypatch.setattr(Portfolio, "_backtrack", lambda *_: None)
    monkeypatch.setattr("girih.solvers.wfc.portfolio._WORK_BEFORE_EXAMPLE", -1)
    problem = village(n=2, size=(40, 28))
    result = girih.solve(problem, "wfc", seed=1)
    assert "windows of the example" in result.stats["steps"]
    assert (result.tiles != problem.rules.examples[0].tiles).mean() > 0.2


def test_a_large_level_takes_less_work_and_is_even_from_top_to_bottom():
    problem = girih.load(Path(__file__).parents[3] / "samples/village/example.tmx", size=160)
    annealing = Annealing(problem.tiles_only, Run(1))
    annealing.cool()
    full = MapModel.parameters.work_per_cell * 160**2
    assert annealing._state.registers.work < 0.6 * full and annealing.unlikeness < 0.3
    houses = Level(annealing.level, problem.palette).holds("house").reshape(4, -1).sum(axis=1)
    assert houses.min() > 0.6 * houses.max()
