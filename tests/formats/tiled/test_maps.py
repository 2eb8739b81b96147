import base64
import gzip
import json
import pickle
import zlib
from dataclasses import replace

import numpy as np
import pytest
import pytiled_parser
import zstandard

import girih
from girih.formats.levels.registry import encode, read_level
from girih.formats.saved import Saved
from girih.formats.tiled.flips import FLIPS_OF_POSE, flipped
from girih.formats.tiled.maps import Map
from girih.formats.xml_files import read_xml
from girih.models.tiles.poses import POSES, posed_array
from girih.render.pictures import draw
from girih.util.files import write_files
from tests.tiled_files import D, H, V, assert_tiled_draws, csv, layer, run_tiled, tileset, tmx

ROWS = [[1, 2 | H, 3], [0, 2, 8 | D | V]]
NAMES = [["0", "1 4", "2"], ["empty", "1 0", "7 1"]]
RAW = np.array(ROWS, "<u4").tobytes()
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}
DATA = {
    "csv": None,
    "xml": "<data>"
    + "".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for row in ROWS for gid in row)
    + "</data>",
    **{
        f"base64 {name}": f'<data encoding="base64" compression="{name}">\n  '
        f"{base64.b64encode(pack(RAW)).decode()}\n</data>"
        for name, pack in PACKERS.items()
    },
}
FURNITURE = """
<objectgroup id="7" name="things" color="#ff0000">
 <object id="1" name="Ägir &amp; &lt;b&gt;" type="12" x="1.5" y="2" width="3" height="4">
  <properties>
   <property name="script" type="file" value="scripts/a b.lua"/>
   <property name="lines">one
two</property>
   <property name="n" type="int" value="3"/>
   <property name="on" type="bool" value="true"/>
   <property name="digits" value="12"/>
  </properties>
  <ellipse/>
 </object>
 <object id="2" x="0" y="0"><polygon points="0,0 1,2.5 -3,1"/></object>
 <object id="3" x="0" y="0" width="9" height="9" visible="0"><text wrap="1">Hi</text></object>
 <object id="4" gid="2147483650" x="0" y="4" width="4" height="4"/>
</objectgroup>
<group id="8" name="far" offsetx="2">
 <imagelayer id="9" name="sky"><image source="set.png" width="16" height="8"/></imagelayer>
</group>
"""
GRIDS = [
    *({"renderorder": order} for order in ("right-down", "left-up")),
    {"orientation": "isometric", "tileheight": 2},
    *(
        {"orientation": kind, "staggeraxis": axis, "staggerindex": index, "hexsidelength": 2}
        for kind in ("hexagonal", "staggered")
        for axis in "xy"
        for index in ("odd", "even")
    ),
]


@pytest.fixture(autouse=True)
def art(tmp_path):
    tileset(tmp_path, '<tile id="0" type="solid"/><tile id="1" type="solid"/>')
    (tmp_path / "out put").mkdir()


def save(level, path):
    write_files(encode(Saved(level), [path]))
    return path


def gids(path):
    map_ = Map.read(path)
    return {found.name: map_.gids(at).tolist() for at, found in enumerate(map_.layers)}


def chunks(*placed):
    parts = (
        f'<chunk x="{x}" y="{y}" width="16" height="16">{csv(rows)}</chunk>'
        for x, y, rows in placed
    )
    return layer([[0]], data=f'<data encoding="csv">{"".join(parts)}</data>')


@pytest.mark.parametrize("ending", [".tmx", ".TMJ"])
@pytest.mark.parametrize("encoding", DATA)
def test_every_encoding_is_read_and_written(tmp_path, encoding, ending):
    level = read_level(tmx(tmp_path / "a.tmx", (3, 2), layer(ROWS, data=DATA[encoding])))
    assert level.names.tolist() == NAMES
    path = save(level, tmp_path / "out put" / f"b{ending}")
    assert pytiled_parser.parse_map(path).layers[0].data == ROWS
    assert read_level(path).names.tolist() == NAMES


@pytest.mark.parametrize("grid", GRIDS, ids=lambda grid: "-".join(map(str, grid.values())))
def test_tiled_draws_the_same_picture(tmp_path, grid):
    tileset(tmp_path, '<tileoffset x="1" y="-2"/>', "tall")
    random = np.random.default_rng(1)
    flags = [0, H, V, H | V] + [D, D | H, D | V] * (grid.get("orientation") != "hexagonal")
    ground, top = random.integers(1, 17, (2, 5, 6)) | random.choice(flags, (2, 5, 6))
    body = (
        layer(ground.tolist(), more='tintcolor="#ff8040"')
        + layer(ground.tolist(), "hidden", more='visible="0"')
        + '<group name="g" opacity="0.5" offsetx="3">'
        + layer((top * random.integers(2, size=top.shape)).tolist(), "top", more='offsety="-1"')
        + "</group>"
    )
    source = tmx(tmp_path / "a.tmx", (6, 5), body, ("set", "tall"), **grid)
    level = read_level(source)
    path = save(level, tmp_path / "out put/b.tmx")
    assert gids(path) == gids(source)
    assert_tiled_draws(path, draw(level))


@pytest.mark.parametrize("grid", GRIDS[2:], ids=lambda grid: "-".join(map(str, grid.values())))
def test_levels_keep_the_example_s_grid(tmp_path, grid):
    rows = np.random.default_rng(1).integers(1, 3, (4, 4)).tolist()
    source = tmx(tmp_path / "a.tmx", (4, 4), layer(rows), **grid)
    problem = girih.load(source, size=(5, 6), model="adjacent")
    girih.solve(problem, seed=1).save(tmp_path / "b.tmj")
    assert girih.verify(problem, source) == girih.verify(problem, tmp_path / "b.tmj") == []
    written = json.loads((tmp_path / "b.tmj").read_text())
    assert {key: written[key] for key in grid} == grid


def test_a_few_hexagons_are_shown_as_those_of_a_level(tmp_path):
    level = read_level(tmx(tmp_path / "a.tmx", (3, 2), layer(ROWS), **GRIDS[3]))
    assert draw(replace(level, kind="square", stagger=None)) == draw(level)


def test_each_pose_has_the_flags_that_draw_it():
    probe = np.arange(4, dtype=np.uint8).reshape(2, 2)
    for pose in POSES:
        assert np.array_equal(flipped(probe, FLIPS_OF_POSE[pose]), posed_array(probe, pose))


def test_layers_stay_together(tmp_path):
    grass, water, tree = 1, 2, 3
    ground = [[grass, grass, water, water, grass]] * 3
    body = layer(ground) + layer([[tree, 0, 0, 0, 0], [0] * 5, [0, tree, 0, 0, 0]], "trees")
    problem = girih.load(tmx(tmp_path / "a.tmx", (5, 3), body), model="adjacent", size=(20, 20))
    assert set(problem.tile_names) == {"0", "1", "0+2"}
    assert problem.palette.select("trees").sum() == 1
    pickle.loads(pickle.dumps(girih.solve(problem, seed=1))).save(tmp_path / "b.tmx")
    layers = gids(tmp_path / "b.tmx")
    assert list(layers) == ["ground", "trees"]
    assert set(np.array(layers["ground"])[np.array(layers["trees"]) == tree]) == {grass}
    assert set(girih.load(tmp_path / "a.tmx", layers="trees").tile_names) == {"2", "empty"}


def test_maps_agree_by_tileset_and_id_not_by_gid(tmp_path):
    tileset(tmp_path, name="more")
    tmx(tmp_path / "a.tmx", (2, 1), layer([[1, 2]]))
    tmx(tmp_path / "b.tmx", (2, 1), layer([[10, 1]]), ("more", "set"))
    problem = girih.load([tmp_path / "a.tmx", tmp_path / "b.tmx"], model="adjacent", size=(3, 1))
    result = girih.solve(problem, seed=1)
    assert result.level.names.tolist() == [["set:0", "set:1", "more:0"]]
    result.save(tmp_path / "c.tmx")
    assert gids(tmp_path / "c.tmx") == {"ground": [[1, 2, 9]]}


def test_an_infinite_map_has_all_its_chunks(tmp_path):
    body = chunks((-16, 0, np.full((16, 16), 1)), (0, 0, np.full((16, 16), 2)))
    level = read_level(tmx(tmp_path / "a.tmx", (5, 5), body, infinite=1))
    assert level.names.tolist() == [["0"] * 16 + ["1"] * 16] * 16


def test_the_padding_of_chunks_is_not_learnt(tmp_path):
    body = chunks((0, -16, np.pad([[1, 2], [2, 1]], [(3, 11), (0, 14)])))
    level = read_level(tmx(tmp_path / "a.tmx", (5, 5), body, infinite=1, orientation="hexagonal"))
    assert (level.size, level.stagger) == ((2, 2), "y-even")


@pytest.mark.parametrize("ending", [".tmx", ".tmj"])
def test_an_infinite_map_is_completed_in_place(tmp_path, ending):
    example = tmx(tmp_path / "a.tmx", (3, 3), layer([[1, 2, 1], [2, 1, 2], [1, 2, 1]]))
    body = chunks((-16, -32, np.pad([[2]], (0, 15))), (0, -16, np.zeros((16, 16), int)))
    sketch = tmx(tmp_path / "b.tmx", (5, 5), body, infinite=1)
    girih.solve(girih.load(example, complete=sketch, n=2)).save(path := tmp_path / f"c{ending}")
    assert Map.read(path).bounds == (-16, -32, 32, 32)
    assert gids(path)["ground"] == (2 - np.indices((32, 32)).sum(axis=0) % 2).tolist()


@pytest.mark.parametrize("given", [".tmx", ".tmj"])
@pytest.mark.parametrize("wanted", [".tmx", ".tmj"])
def test_completing_keeps_all_else(tmp_path, given, wanted):
    def as_tiled_sees(path):
        run_tiled("tiled", "--export-map", "json", path, tmp_path / "seen.json")
        return json.loads((tmp_path / "seen.json").read_text(encoding="utf-8"))

    example = tmx(tmp_path / "a.tmx", (3, 1), layer([[1, 2, 1]]))
    body = '<properties><property name="music" value="01"/></properties>'
    body += layer([[0, 0, 2]], more='id="1"') + layer([[5, 0, 0]], "signs", more='id="2"')
    sketch = tmx(tmp_path / "b.tmx", (3, 1), body + FURNITURE, nextlayerid=10, nextobjectid=5)
    expected = as_tiled_sees(sketch)
    expected["layers"][0]["data"] = [2, 1, 2]
    if given == ".tmj":
        sketch = (tmp_path / "seen.json").rename(tmp_path / "b.tmj")
    path = tmp_path / "out put" / f"c{wanted}"
    girih.solve(girih.load(example, model="adjacent", complete=sketch)).save(path)
    assert as_tiled_sees(path) == expected


def test_completing_keeps_what_girih_does_not_know(tmp_path):
    example = tmx(tmp_path / "a.tmx", (2, 1), layer([[1, 1]]))
    sketch = tmx(tmp_path / "b.tmx", (2, 1), layer([[0, 1]]) + '<future a="1"/>', novel="yes")
    girih.solve(girih.load(example, complete=sketch)).save(sketch)
    root = read_xml(sketch)
    assert (root.get("novel"), root.find("future").attrib) == ("yes", {"a": "1"})


def test_a_drawing_gains_the_tileset_and_layers_that_it_lacks(tmp_path):
    tileset(tmp_path, name="more")
    example = tmx(tmp_path / "a.tmx", (2, 1), layer([[1, 1]]) + layer([[2, 2]], "top"))
    sketch = tmx(tmp_path / "b.tmx", (2, 1), layer([[0, 0]], "Tile Layer 1"), ["more"])
    girih.solve(girih.load(example, complete=sketch)).save(sketch)
    assert gids(sketch) == {"Tile Layer 1": [[9, 9]], "top": [[10, 10]]}


def test_the_blank_layers_under_a_drawn_tile_are_filled(tmp_path):
    example = tmx(tmp_path / "a.tmx", (2, 1), layer([[1, 2]]) + layer([[0, 3]], "trees"))
    sketch = tmx(tmp_path / "b.tmx", (2, 1), layer([[0, 0]]) + layer([[0, 3]], "trees"))
    girih.solve(girih.load(example, complete=sketch)).save(sketch)
    assert gids(sketch) == gids(example)


def test_a_painted_marker_stands_for_the_tiles_of_its_class(tmp_path):
    tileset(tmp_path, '<tile id="0" type="solid"/>', "markers")
    example = tmx(tmp_path / "a.tmx", (10, 1), layer([[1, 1, 2, 2, 3, 3, 1, 3, 2, 1]]))
    sketch = tmx(tmp_path / "b.tmx", (2, 1), layer([[9, 3]]), ("set", "markers"))
    assert girih.count(girih.load(example, model="adjacent", complete=sketch)) == 2


def test_a_drawn_tile_without_rules_is_refused(tmp_path):
    example = tmx(tmp_path / "a.tmx", (2, 1), layer([[1, 1]]))
    with pytest.raises(girih.InputError, match=r'b\.tmx: .* tile "5" at \[1, 0\]'):
        girih.load(example, complete=tmx(tmp_path / "b.tmx", (2, 1), layer([[1, 6]])))


def test_a_small_hex_example_takes_smaller_patterns(tmp_path):
    example = tmx(tmp_path / "a.tmx", (4, 2), layer([[1] * 4] * 2), orientation="hexagonal")
    assert girih.load(example, model="overlapping").rules.window == (2, 2)


def test_the_user_says_what_a_blank_means(tmp_path):
    example = tmx(tmp_path / "a.tmx", (4, 1), layer([[1, 1, 0, 0]]))
    sketch = tmx(tmp_path / "b.tmx", (2, 1), layer([[1, 0]]))
    with pytest.raises(girih.InputError, match='may be free or the tile "empty"'):
        girih.load(example, complete=sketch)
    assert girih.count(girih.load(example, n=(2, 1), complete=sketch, free="empty")) == 2
    assert girih.count(girih.load(example, n=(2, 1), complete=sketch, free="7")) == 1
    undrawn = girih.load({"sample": {"path": example, "free": "empty", "n": [2, 1]}})
    assert undrawn.tile_names == ("0",)


def test_json_from_a_script_is_read_or_refused_with_the_cause(tmp_path):
    path = save(read_level(tmx(tmp_path / "a.tmx", (3, 2), layer(ROWS))), tmp_path / "a.tmj")
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    assert read_level(path).names.tolist() == NAMES
    path.write_text(path.read_text().replace("tilelayer", "TileLayer"))
    with pytest.raises(girih.InputError, match='unknown type of layer "TileLayer"'):
        read_level(path)


def test_a_name_that_xml_cannot_hold_is_refused(tmp_path):
    result = girih.solve(girih.load({"tiles": {"a\x1b": {}}}, size=(1, 1)))
    with pytest.raises(girih.InputError, match="XML cannot hold the character"):
        result.save(tmp_path / "a.tmx")
    result.save(tmp_path / "a.tmj")
    assert girih.verify(result.problem, tmp_path / "a.tmj") == []


def test_a_map_is_a_mask(tmp_path):
    mask = tmx(tmp_path / "a.tmx", (3, 1), layer([[1, 0, 2]]))
    assert girih.load({"tiles": {"a": {}}}, mask=mask).grid.mask.tolist() == [[True, False, True]]


def test_any_level_is_a_map_that_can_be_edited_and_completed(tmp_path):
    tiles = {"<sea> & co": {"color": "#0000ff"}, "земля": {"color": "#00ff00"}}
    result = girih.solve(girih.load({"tiles": tiles}, size=(4, 3)), seed=1)
    result.save(path := tmp_path / "out put/a.tmx")
    assert pytiled_parser.parse_map(path).properties["girih_seed"] == "1"
    again = girih.solve(girih.load({"tiles": tiles}, complete=path), seed=2)
    again.save(tmp_path / "b.tmj")
    assert (again.tiles == result.tiles).all()
    assert_tiled_draws(tmp_path / "b.tmj", result.image(16))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (layer([[1, 99]]), "no tileset has the tile with gid 99"),
        (layer([[1, 1]], data='<data encoding="csv">1</data>'), "not 2x1 numbers"),
        (layer([[1, 1]], data='<data encoding="csv">1,x</data>'), "cells are damaged"),
        (layer([[1, 1]], data='<data encoding="base64" compression="lzma">AA==</data>'), "lzma"),
        (layer([[0, 0]]), "no tiles to learn from"),
        ("", "no tile layer"),
        ('<tileset firstgid="9" source="gone.tsx"/>', "gone.tsx: No such file"),
    ],
)
def test_a_bad_map_is_refused_with_the_cause(tmp_path, body, cause):
    with pytest.raises(girih.InputError, match=rf"a\.tmx: .*{cause}"):
        girih.load(tmx(tmp_path / "a.tmx", (2, 1), body))
