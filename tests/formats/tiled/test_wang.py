from collections import Counter
from itertools import product

import numpy as np
import pytest
from PIL import Image

import girih
from girih.formats.tiled.maps import Map
from girih.models.tiles.poses import POSES
from tests.tiled_files import H, assert_tiled_draws, layer, run_tiled, tileset, tmx, wang_set

GRASS, WATER, CORNER = "01010101", "02020202", "02010101"
SHORE = {0: GRASS, 1: WATER, 2: CORNER, 3: "02020101", 4: "01020202"}


def labels(problem):
    return {tile.name: "".join(map(str, tile.wang.id)) for tile in problem.palette}


def allowing(**flags):
    return "<transformations " + " ".join(f'{key}="1"' for key in flags) + "/>"


def test_a_turned_tile_is_written_with_flags(tmp_path):
    problem = girih.load(tileset(tmp_path, allowing(rotate=1) + wang_set({0: CORNER})), size=(2, 2))
    assert labels(problem) == {
        "0 0": CORNER,
        "0 1": "01010102",
        "0 2": "01010201",
        "0 3": "01020101",
    }
    assert problem.palette.select("0").all()
    girih.solve(problem, seed=1).save(tmp_path / "a.tmx")
    gids = Map.read(tmp_path / "a.tmx").gids(0)
    assert set((gids >> 28).flat) == {0x0, 0xA, 0xC, 0x6}


@pytest.mark.parametrize(
    ("flags", "variants"),
    [
        ({}, 1),
        ({"hflip": 1}, 2),
        ({"hflip": 1, "vflip": 1}, 4),
        ({"rotate": 1, "vflip": 1}, 8),
        ({"rotate": 1, "hflip": 1, "preferuntransformed": 1}, 4),
    ],
)
def test_transformations(tmp_path, flags, variants):
    path = tileset(tmp_path, allowing(**flags) + wang_set({0: CORNER}))
    assert len(girih.load(path).palette) == variants


def test_labels_turn_with_the_art_that_tiled_draws(tmp_path):
    colours = list("abcdefgh")
    body = allowing(rotate=1, hflip=1) + wang_set({0: "12345678"}, "mixed", colours)
    palette = girih.load(tileset(tmp_path, body)).palette
    for pose in POSES:
        posed, variant = palette[0].posed(pose), palette[palette.names.index(f"0 {pose}")]
        assert (posed.look, posed.edges, posed.wang) == (variant.look, variant.edges, variant.wang)
    result = girih.solve(girih.load(tmp_path / "set.tsx", size=(6, 6)), seed=1)
    result.save(tmp_path / "a.tmx")
    assert_tiled_draws(tmp_path / "a.tmx", result.image())


def test_tiles_with_one_label_share_it_by_probability(tmp_path):
    body = '<tile id="1" probability="10"/>' + wang_set({0: GRASS, 1: GRASS})
    tiles = girih.solve(girih.load(tileset(tmp_path, body), size=(100, 100)), seed=1).tiles
    assert Counter(tiles.flat)[0] / tiles.size == pytest.approx(1 / 11, abs=0.01)


def test_each_coloured_place_scales_the_weight(tmp_path):
    body = wang_set(SHORE).replace('probability="1"/><wangtile', 'probability="0.5"/><wangtile')
    palette = girih.load(tileset(tmp_path, body)).palette
    assert palette.weights.tolist() == [1, 1 / 16, 1 / 2, 1 / 4, 1 / 8]
    assert [sorted(tile.tags) for tile in palette] == [["grass"], ["water"], [], [], []]


def test_no_colour_matches_only_itself(tmp_path):
    path = tileset(tmp_path, wang_set({0: "10101010", 1: "10001010"}, "edge"))
    assert girih.count(girih.load(path, size=(2, 1))) == 2


def test_older_forms_give_the_same_labels(tmp_path):
    hexadecimal = (
        '<wangsets><wangset name="land"><wangcornercolor name="grass"/>'
        '<wangcornercolor name="water"/><wangtile tileid="0" wangid="0x10101020"/>'
        "</wangset></wangsets>"
    )
    terrains = (
        '<terraintypes><terrain name="grass"/><terrain name="water"/></terraintypes>'
        '<tile id="0" terrain="0,1,0,0"/>'
    )
    for body in (hexadecimal, terrains):
        problem = girih.load(tileset(tmp_path, body))
        assert labels(problem) == {"0": CORNER}
        assert problem.palette[0].wang.wang_set.colours == ("grass", "water")


@pytest.mark.parametrize("ending", [".tsj", ".json"])
def test_tiled_s_own_json_gives_the_same_rules(tmp_path, ending):
    path = tileset(tmp_path, allowing(rotate=1) + wang_set(SHORE))
    run_tiled("tiled", "--export-tileset", "json", path, path.with_suffix(ending))
    assert labels(girih.load(path.with_suffix(ending))) == labels(girih.load(path))


def test_a_drawn_tile_stays_as_it_was_turned(tmp_path):
    path = tileset(tmp_path, allowing(rotate=1) + wang_set({0: GRASS}))
    sketch = tmx(tmp_path / "sketch.tmx", (2, 1), layer([[1, 0]]))
    assert girih.count(girih.load(path, complete=sketch)) == 4


def test_a_colour_may_be_named_like_a_tile(tmp_path):
    palette = girih.load(tileset(tmp_path, wang_set(SHORE, colours="12"))).palette
    assert np.flatnonzero(palette.select("tag 1")).tolist() == [0]


def test_refusals(tmp_path):
    with pytest.raises(girih.InputError, match=r"set\.tsx: there is no Wang set.*--match-edges"):
        girih.load(tileset(tmp_path))
    with pytest.raises(girih.InputError, match='unknown Wang set "lend"; did you mean "land"'):
        girih.load(tileset(tmp_path, wang_set(SHORE)), subset="lend")
    with pytest.raises(girih.InputError, match="tile 0 has a colour that"):
        girih.load(tileset(tmp_path, wang_set({0: "03030303"})))
    tileset(tmp_path)
    squares = tmx(tmp_path / "a.tmx", (1, 1), layer([[1]]))
    hexes = tmx(tmp_path / "hex.tmx", (1, 1), layer([[0]]), orientation="hexagonal")
    with pytest.raises(girih.InputError, match="hex cells are not those that the rules are for"):
        girih.load(squares, complete=hexes)


def corner_set(colours):
    """Every way to colour four corners."""
    ids = ("0" + "0".join(corners) for corners in product(colours, repeat=4))
    return wang_set(dict(enumerate(digits for digits in ids if int(digits))))


def sixteen_tiles(folder, body, clear=False):
    path = tileset(folder, body)
    pixels = np.random.default_rng(0).integers(256, size=(16, 16, 4), dtype=np.uint8)
    pixels[..., 3] = 255 * (pixels[..., 3] > 128 * clear - 1)
    Image.fromarray(pixels).save(folder / "set.png")
    return path


def test_terrain_over_nothing_has_blank_cells(tmp_path):
    path = sixteen_tiles(tmp_path, corner_set("01"), clear=True)
    assert girih.count(girih.load(path, size=(2, 1))) == 2**6
    sketch = tmx(tmp_path / "a.tmx", (3, 1), layer([[0, 0, 1]]))
    assert girih.count(girih.load(path, complete=sketch)) == 2**4
    assert girih.solve(girih.load(path, repair=sketch)).stats["changed"] == 1
    girih.solve(girih.load(path, size=(2, 1), constraints=[girih.Pin("empty")])).save(sketch)
    assert Map.read(sketch).gids(0).tolist() == [[0, 0]]
    assert girih.verify(girih.load(path), sketch) == []


def test_opaque_terrain_leaves_no_holes(tmp_path):
    assert "empty" not in girih.load(sixteen_tiles(tmp_path, corner_set("01"))).tile_names


def test_a_tile_that_was_flipped_by_hand_counts_and_stays(tmp_path):
    path = sixteen_tiles(tmp_path, corner_set("12"))
    drawn = 9 | H  # tile 8 has water at the top right
    sketch = tmx(tmp_path / "a.tmx", (2, 1), layer([[drawn, 0]]))
    problem = girih.load(path, complete=sketch)
    assert girih.count(problem) == 2**2
    girih.solve(problem, seed=1).save(done := tmp_path / "b.tmx")
    first, second = Map.read(done).gids(0)[0]
    assert (first, (second - 1) & 3) == (drawn, 0)
    assert girih.verify(girih.load(path), done) == []
    assert girih.verify(girih.load(path), tmx(done, (2, 1), layer([[drawn, 16]])))


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("side", [0, 2])
def test_hexagons_take_corners_as_diamonds_do(tmp_path, axis, side):
    """Two by two cells have ten corners, of which one cell has four."""
    path = sixteen_tiles(tmp_path, corner_set("12"))
    grid = {"orientation": "hexagonal", "hexsidelength": side, "staggeraxis": axis}
    sketch = tmx(tmp_path / "a.tmx", (2, 2), layer([[16, 0], [0, 0]]), **grid)
    assert girih.count(girih.load(path, complete=sketch)) == 2**6


@pytest.mark.parametrize("kind", ["hex", "staggered"])
def test_a_tileset_fills_the_grid_that_is_asked_for(tmp_path, kind):
    problem = girih.load(sixteen_tiles(tmp_path, corner_set("12")), kind=kind, size=(5, 6))
    girih.solve(problem, seed=1).save(path := tmp_path / "a.tmx")
    assert Map.read(path).kind == kind
    assert girih.verify(problem, path) == []
    assert not [found for found in girih.lint(problem).findings if found.severity == "error"]


def test_wang_sets_with_one_name_are_told_apart(tmp_path):
    first, second = wang_set({0: GRASS}), wang_set({1: WATER})
    path = tileset(tmp_path, (first + second).replace("</wangsets><wangsets>", ""))
    assert girih.load(path, subset="land (2)").tile_names == ("1",)
    with pytest.raises(girih.InputError, match=r'choose "land \(1\)", "land \(2\)"'):
        girih.load(path, subset="land")
