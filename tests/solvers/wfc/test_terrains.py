"""A Wang set alone gives large areas, or a sparse network."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import girih

MEADOW = Path(__file__).parents[3] / "samples/meadow/meadow.tsx"


def wang_set(folder, kind, probabilities, art=None, extra=""):
    """A complete set, with its colours named a, b and so on."""
    labels = list(product(range(1, len(probabilities) + 1), repeat=4))
    pixels = np.zeros((3, 3 * len(labels), 3), np.uint8)
    for number, label in enumerate(labels if art else ()):
        for (y, x), colour in zip([(0, 1), (1, 2), (2, 1), (1, 0)], label, strict=True):
            pixels[y, 3 * number + x] = art[colour - 1]
    Image.fromarray(pixels).save(folder / "art.png")
    form = "0,{},0,{},0,{},0,{}" if kind == "corner" else "{},0,{},0,{},0,{},0"
    colours = [
        f'<wangcolor name="{name}" color="#000000" probability="{probability}"/>'
        for name, probability in zip("abc", probabilities, strict=False)
    ]
    tiles = [f'<wangtile tileid="{n}" wangid="{form.format(*c)}"/>' for n, c in enumerate(labels)]
    (folder / "set.tsx").write_text(
        f'<tileset name="set" tilewidth="3" tileheight="3" tilecount="{len(labels)}" '
        f'columns="{len(labels)}"><image source="art.png" width="{3 * len(labels)}" height="3"/>'
        f'{extra}<wangsets><wangset name="set" type="{kind}">{"".join(colours + tiles)}</wangset>'
        "</wangsets></tileset>"
    )
    return folder / "set.tsx"


def transitions(problem, tiles):
    places = problem.palette[0].wang.wang_set.places
    mixed = [len({tile.wang.id[at] for at in places}) > 1 for tile in problem.palette]
    return np.take(mixed, tiles).mean()


@pytest.mark.parametrize("backend", ["auto", "asp"])
def test_a_corner_set_gives_large_areas_of_each_terrain(tmp_path, backend):
    problem = girih.load(wang_set(tmp_path, "corner", [1, 1, 1]), size=32)
    first, second = (girih.solve(problem, backend, seed).level for seed in (1, 2))
    for level in first, second:
        assert transitions(problem, level.tiles) < 0.35
        assert min(level.holds(name).mean() for name in "abc") > 0.1
    assert (first.tiles != second.tiles).mean() > 0.4


@pytest.mark.parametrize(
    "name", ["examples/desert", "tests/wangtiles/grassAndWater", "tests/wangtiles/wangblob"]
)
def test_tileds_own_sets(corpus, name):
    problem = girih.load(corpus / f"tiled/{name}.tsx", size=48)
    assert 0.03 < transitions(problem, girih.solve(problem, seed=1).tiles) < 0.4


def test_probabilities_still_count(tmp_path):
    never = '<tile id="6" probability="0"/>'
    problem = girih.load(wang_set(tmp_path, "corner", [1, 0.5, 0], extra=never), size=64)
    level = girih.solve(problem, seed=1).level
    assert 3 < level.holds("a").sum() / level.holds("b").sum() < 9
    assert problem.palette.weights[level.tiles].all()
    meadow = girih.solve(girih.load(MEADOW, size=128), seed=1).level
    assert meadow.holds("tree").sum() / meadow.holds("grass").sum() == pytest.approx(
        1.2 / 7.7, 0.15
    )
    assert not meadow.holds("house").any()


@pytest.mark.parametrize(("art", "ground"), [((0, 255), "a"), ((255, 0), "b")])
def test_an_edge_set_gives_sparse_roads_on_the_colour_that_looks_plain(tmp_path, art, ground):
    problem = girih.load(wang_set(tmp_path, "edge", [1, 1], art), size=48)
    assert 0.7 < girih.solve(problem, seed=1).level.holds(ground).mean() < 0.9
    shared = girih.load({"tileset": {"path": tmp_path / "set.tsx"}, "shares": {ground: "50%"}})
    assert abs(girih.solve(shared, seed=1).level.holds(ground).mean() - 0.5) < 0.07


@pytest.mark.parametrize(
    "tables",
    [
        {"shares": {"water": "60%"}},
        {"constraint": [{"kind": "count", "tiles": "water", "min": "58%"}]},
    ],
)
def test_a_share_or_count_widens_the_lakes(tables):
    problem = girih.load({"tileset": {"path": MEADOW}} | tables, size=48)
    for seed in range(4):
        level = girih.solve(problem, seed=seed).level
        assert abs(level.holds("water").mean() - 0.6) < 0.05
        assert transitions(problem, level.tiles) < 0.35


def test_a_pinned_terrain_spreads():
    problem = girih.load(MEADOW, size=48, constraints=[girih.Pin("water", rect=[20, 20, 8, 8])])
    levels = [girih.solve(problem, seed=seed).level for seed in range(8)]
    assert np.mean([level.holds("water")[[19, 28], 20:28] for level in levels]) > 0.5


def test_a_world_has_large_areas_too():
    problem = girih.load(MEADOW)
    assert transitions(problem, girih.World(problem, seed=1).rect(0, 0, 96, 96).tiles) < 0.45


def test_two_terrains_make_no_maze_in_the_zone_of_a_third(corpus):
    """No tile of this set has three colours, so a border between two can only go on."""
    path = corpus / "tiled/examples/orthogonal-outside.tmx"
    problem = girih.load({"tileset": {"path": path}}, size=32)
    for seed in range(6):
        assert transitions(problem, girih.solve(problem, seed=seed).tiles) < 0.33
