"""`symmetry` and `mirror` turn tiles that have a direction. The picture is the oracle."""

import json
from itertools import product

import numpy as np
import pytest
from PIL import Image

import girih
from girih.formats.levels.registry import read_level
from girih.formats.tiled import flips
from girih.models.level import Level
from girih.models.rules.learned import Sample, posed_examples, seen_pairs
from girih.models.tiles.poses import FLAT, POINTED, POSES, compose, posed_array, ring_poses
from girih.models.tiles.tile import Tile
from tests.tiled_files import assert_tiled_draws, layer, tmx

ROAD = 220
EXAMPLE = [[0] * 7, [0, 1, 2, 2, 3, 0, 0], [0] * 7, [0, 0, 0, 1, 3, 0, 0], [0] * 7]


def roads():
    """Grass, and a road's west end, middle and east end. The ends have a fleck each."""
    art = np.full((4, 8, 8, 3), (60, 140, 60), np.uint8)
    art[1, 3:5, 3:] = art[2, 3:5] = art[3, 3:5, :5] = ROAD
    art[1, 1, 2] = art[3, 6, 1] = 0
    return art


def screenshot():
    return np.vstack([np.hstack(row) for row in roads()[EXAMPLE]])


def road_of(result):
    return np.array(result.image())[..., 0] == ROAD


def assert_seamless(road):
    assert (road[:, 7:-1:8] == road[:, 8::8]).all()
    assert (road[7:-1:8] == road[8::8]).all()


def road_map(folder, rows=EXAMPLE, **grid):
    Image.fromarray(np.hstack(roads())).save(folder / "set.png")
    (folder / "set.tsx").write_text(
        '<tileset name="set" tilewidth="8" tileheight="8"><image source="set.png"/></tileset>'
    )
    body = layer((np.array(rows) + 1).tolist())
    return tmx(folder / "a.tmx", np.shape(rows)[::-1], body, tilewidth=8, tileheight=8, **grid)


@pytest.mark.parametrize("model", [{"n": 2}, {"model": "adjacent"}])
@pytest.mark.parametrize("symmetry", ["rotate", "all"])
def test_a_map_s_roads_turn_by_flags(tmp_path, model, symmetry):
    problem = girih.load(road_map(tmp_path), symmetry=symmetry, size=(16, 16), **model)
    result = girih.solve(problem, seed=1)
    assert_seamless(road := road_of(result))
    assert road[:, ::8].any()
    assert road[::8].any()
    assert problem.palette.select("0").sum() == 1  # grass has no direction
    assert problem.palette.select("2").sum() == 2
    result.save(tmp_path / "b.tmx")
    assert (
        girih.verify(problem, tmp_path / "b.tmx") == girih.verify(problem, tmp_path / "a.tmx") == []
    )
    assert_tiled_draws(tmp_path / "b.tmx", result.image())


@pytest.mark.parametrize("model", [{"n": 2}, {"model": "adjacent"}])
def test_a_screenshot_s_tiles_turn_only_into_one_another(model):
    problem = girih.load(screenshot(), tile_size=8, symmetry="all", size=(16, 16), **model)
    assert problem.palette.posed(4).tolist() == [0, 3, 2, 1]
    assert problem.palette.posed(1).tolist() == [0, -1, -1, -1]
    assert_seamless(road_of(girih.solve(problem, seed=1)))


@pytest.mark.parametrize("source", ["screenshot", "map", "map without an east end"])
def test_a_mirrored_level_has_mirrored_roads(tmp_path, source):
    rows = EXAMPLE if source == "map" else [[0, 0, 0, 0], [0, 1, 2, 2], [0, 0, 0, 0]]
    given, flags = (
        (screenshot(), {"tile_size": 8})
        if source == "screenshot"
        else (road_map(tmp_path, rows), {})
    )
    rules = [girih.Mirror("x"), girih.Pin("1", at=[1, 1])]
    problem = girih.load(given, model="adjacent", size=(10, 6), constraints=rules, **flags)
    assert_seamless(road := road_of(girih.solve(problem, seed=1)))
    assert (road == road[:, ::-1]).all()


@pytest.mark.parametrize("key", ["image", "exits"])
def test_a_text_example_turns_by_what_its_tiles_are_given(key):
    given = {
        "image": [roads()[2], roads()[2].swapaxes(0, 1)],
        "exits": [["east", "west"], ["north", "south"]],
    }
    tiles = {name: {key: value} for name, value in zip("-|", given[key], strict=True)}
    sample = {"rows": ["---...", "....|.", "....|."], "model": "adjacent", "symmetry": "rotate"}
    problem = girih.load({"sample": sample, "tiles": tiles})
    assert girih.verify(problem, ["|", "|", "|"]) == girih.verify(problem, ["--."]) == []
    assert girih.verify(problem, ["-", "-"])
    assert girih.verify(problem, ["||"])


def test_a_sprite_that_cannot_be_flipped_still_appears_in_a_mirrored_level():
    sprite = np.zeros((8, 8, 4), np.uint8)
    sprite[:, :3] = 255
    tiles = {
        "sprite": {"image": sprite},
        "end": {"image": roads()[1]},
        "grass": {"image": roads()[0]},
    }
    assert girih.load({"tiles": tiles}).palette.mirrored("x").tolist() == [0, -1, 2]


def test_tall_tiles_are_mirrored_but_not_tipped_over(tmp_path):
    path = road_map(tmp_path, [[0, 1, 0], [0, 0, 0], [0, 0, 0]])
    path.write_text(path.read_text().replace('tileheight="8"', 'tileheight="4"'))
    names = girih.load(path, model="adjacent", symmetry="all").tile_names
    assert set(names) == {"0", "1 0", "1 4"}


def test_diamonds_turn_only_as_their_art_can(tmp_path):
    path = road_map(tmp_path, [[1, 0], [0, 0]], orientation="isometric")
    palette = girih.load(path, model="adjacent", symmetry="all").palette
    end = palette[palette.names.index("1 0")]
    assert {pose: name for pose, name in end.turns.items() if name and pose}.keys() == {2, 5, 7}
    transposed = palette[palette.names.index(end.turns[7])]
    assert (posed_array(np.arange(4).reshape(2, 2), 7) == [[0, 2], [1, 3]]).all()
    assert (transposed.art == end.art[:, ::-1]).all()


@pytest.mark.parametrize("ring", [POINTED, FLAT])
def test_flags_turn_hexagons(ring):
    def tip(code):
        probe = np.zeros((41, 41, 4), np.uint8)
        probe[8:11, 24:27] = 255
        drawn = flips.flipped(probe, code, True)[..., 3]
        y, x = np.argwhere(drawn).mean(axis=0) - (np.array(drawn.shape) - 1) / 2
        return complex(x, -y)

    for first, (number, pose) in product([0, 2, 8, 5], enumerate(ring_poses(ring))):
        turned = tip(first) * np.exp(1j * np.pi * number / 3)
        wanted = -turned.conjugate() if number >= 6 else turned
        assert abs(tip(flips.posed(first, pose, ring)) - wanted) < 2


@pytest.mark.parametrize("kind", ["square", "hex", "staggered"])
@pytest.mark.parametrize("stagger", ["y-odd", "y-even", "x-odd", "x-even"])
def test_posed_examples_have_the_pairs_that_are_learnt(kind, stagger):
    plain = Level.from_values(np.arange(12).reshape(3, 4))
    example = Level(plain.tiles, plain.palette, kind, None if kind == "square" else stagger)
    palette, posed = posed_examples(Sample([example], "all"))
    copies = Sample([Level.on(grid, tiles, palette) for grid, tiles in posed])
    found, wanted = (
        {
            axis: sorted(zip(*pairs, strict=True))
            for axis, pairs in seen_pairs(sample, palette).items()
        }
        for sample in (copies, Sample([example], "all"))
    )
    assert found == wanted


def test_ldtk_flips_tiles_and_makes_no_quarter_turn(tmp_path):
    girih.solve(girih.load(["01"], size=(4, 1), model="adjacent", symmetry=2)).save(
        path := tmp_path / "a.ldtk"
    )
    Image.fromarray(np.hstack(roads())).save(tmp_path / "set.png")
    table = json.loads(path.read_text())
    sheet = {"uid": 9, "relPath": "set.png", "tileGridSize": 8, "spacing": 0, "padding": 0}
    table["defs"]["tilesets"] = [
        sheet | {"__cWid": 4, "enumTags": [{"enumValueId": "end", "tileIds": [1]}]}
    ]
    table["defs"]["layers"][0] |= {"__type": "Tiles", "gridSize": 8}
    rows = np.array([[0, 0, 0, 0], [0, 1, 2, 2], [0, 0, 0, 0]])
    cells = [{"px": [8 * x, 8 * y], "t": int(rows[y, x]), "f": 0} for y, x in np.ndindex(3, 4)]
    drawn = {"__type": "Tiles", "__gridSize": 8, "__cHei": 3, "__tilesetDefUid": 9}
    table["levels"][0]["layerInstances"][0] |= drawn | {"gridTiles": cells, "intGridCsv": []}
    path.write_text(json.dumps(table))
    problem = girih.load(path, model="adjacent", symmetry="all", size=(12, 12))
    assert {tile.name for tile in problem.palette if "end" in tile.tags} >= {"1", "1x"}
    result = girih.solve(problem, seed=1)
    assert_seamless(road := road_of(result))
    assert not road[::8].any()
    result.save(tmp_path / "b.ldtk")
    assert read_level(tmp_path / "b.ldtk").names.tolist() == result.level.names.tolist()
    (tmp_path / "set.png").write_bytes(b"not a picture")
    undecoded = girih.solve(girih.load(path, n=(4, 3), size=(4, 3)))
    assert len(undecoded.image().getcolors()) == 3


@pytest.mark.parametrize("length", [4, 8])
def test_top_and_bottom_edges_follow_the_art(length):
    ring = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)][:: 8 // length]
    art = np.arange(36, dtype=np.uint8).reshape(3, 3, 4)
    for pose, second in product(POSES, POSES):
        tile = Tile("t", art=art, edges={"up": tuple(str(art[at][0]) for at in ring)})
        posed = tile.posed(pose).posed(second)
        assert posed.edges["up"] == tuple(str(posed.art[at][0]) for at in ring)
        assert posed.edges == tile.posed(compose(second, pose)).edges


def test_the_halves_of_a_stair_face_the_same_way():
    slope = ["high", "high", "low", "low"]
    foot = {"rotate": True, "edges": ["step", "air", "air", "air", slope, "ground"]}
    head = {"rotate": True, "edges": ["air", "air", "landing", "air", "sky", slope]}
    assert girih.count(girih.load({"tiles": {"foot": foot, "head": head}}, size=(1, 1, 2))) == 4
    foot["edges"][4] = ["high", "low"]
    with pytest.raises(girih.InputError, match="its up edge cannot turn"):
        girih.load({"tiles": {"foot": foot}}, size=(1, 1, 2))


def test_art_of_two_sizes_is_not_matched():
    tiles = {"small": {"image": roads()[0]}, "big": {"image": np.hstack(roads()[:2])}}
    with pytest.raises(girih.InputError, match="16x8"):
        girih.load({"tiles": tiles}, match_edges=True)
