"""Redoing and repairing change nothing outside their task, and no name is taken to be unique."""

import json
import os
from dataclasses import replace
from xml.etree.ElementTree import tostring

import numpy as np
import pytest

import girih
from girih.formats.levels.registry import encode
from girih.formats.saved import Saved
from girih.formats.tiled.maps import Map
from girih.formats.xml_files import read_xml
from girih.util.files import write_files
from tests.tiled_files import H, csv, layer, tileset, tmx, wang_set

PAIRS = {"model": "adjacent"}
DEADLY = (
    '<tile id="1"><properties><property name="deadly" type="bool" value="true"/></properties>'
    "</tile>"
)


@pytest.fixture(autouse=True)
def art(tmp_path):
    tileset(tmp_path, wang_set({0: "01010101", 1: "01010101"}))
    (tmp_path / "out").mkdir()


def gids(path):
    map_ = Map.read(path)
    return np.array([map_.gids(at) for at in range(len(map_.layers))])


def saved(source, path, **flags):
    girih.solve(girih.load(source, **flags), seed=1).save(path)
    return path


def embedded(first, body="", name="art", image="set.png"):
    return (
        f'<tileset firstgid="{first}" name="{name}" tilewidth="4" tileheight="4" tilecount="8" '
        f'columns="4"><image source="{image}" width="16" height="8"/>{body}</tileset>'
    )


def but_for_cells(path):
    root = Map.read(path).root
    for parent in root.iter("layer"):
        parent.remove(parent.find("data"))
    for element in root.iter():
        element.tail, element.text = None, (element.text or "").strip()
        if element.tag in ("map", "layer", "objectgroup"):  # old files gain these
            element.attrib.pop("nextlayerid" if element.tag == "map" else "id", None)
        if element.get(key := "value" if element.get("type") == "file" else "source"):
            element.set(key, os.path.realpath(element.get(key)))
    return tostring(root)


def test_a_redo_leaves_all_else_of_every_real_map(corpus, tmp_path):
    paths = sorted([*corpus.glob("maps/**/*.tmx"), *corpus.glob("tiled/**/*.tmx")])
    assert len(paths) >= 19
    for path in paths:
        before = gids(path)
        out = saved(path, tmp_path / "a.tmx", **PAIRS, complete=path, redo=(1, 1, 3, 2))
        after = gids(out)
        after[:, 1:3, 1:4] = before[:, 1:3, 1:4]
        assert np.array_equal(after, before), path
        assert but_for_cells(out) == but_for_cells(path), path


@pytest.mark.parametrize("rules", ["set.tsx", "a.tmx"])
@pytest.mark.parametrize("task", ["redo", "repair"])
def test_chunks_and_their_padding_stay(tmp_path, rules, task):
    cells = np.pad(np.full((3, 4), 2), [(5, 8), (2, 10)])
    chunks = f'<chunk x="-16" y="0" width="16" height="16">{csv(cells)}</chunk>'
    chunks += f'<chunk x="16" y="16" width="16" height="16">{csv(0 * cells)}</chunk>'
    body = layer([[0]], data=f'<data encoding="csv">{chunks}</data>')
    path = tmx(tmp_path / "a.tmx", (5, 5), body, infinite=1)
    flags = {"repair": path} if task == "repair" else {"complete": path, "redo": (3, 5, 2, 2)}
    out = saved(tmp_path / rules, tmp_path / "b.tmx", **flags)
    assert np.array_equal(gids(out) > 0, gids(path) > 0)
    assert [chunk.get("x") for chunk in read_xml(out).iter("chunk")] == ["-16", "16"]


def test_a_redo_keeps_blanks_and_strange_tiles_outside_and_replaces_them_inside(tmp_path):
    path = tmx(tmp_path / "a.tmx", (5, 1), layer([[0, 7, 8, 0, 2]]))
    out = saved(tmp_path / "set.tsx", tmp_path / "b.tmx", complete=path, redo=(2, 0, 2, 1))
    assert np.minimum(gids(out), [9, 9, 1, 1, 9]).tolist() == [[[0, 7, 1, 1, 2]]]
    assert gids(out)[0, 0, 2] < 3


def test_a_redo_completes_no_stack_outside(tmp_path):
    example = tmx(tmp_path / "a.tmx", (3, 1), layer([[1, 1, 1]]) + layer([[0, 0, 3]], "top"))
    path = tmx(tmp_path / "b.tmx", (3, 1), layer([[1, 1, 0]]) + layer([[0, 0, 3]], "top"))
    out = saved(example, tmp_path / "c.tmx", **PAIRS, complete=path, redo=(0, 0, 1, 1))
    assert np.array_equal(gids(out), gids(path))


def test_a_blank_is_a_tile_to_redo_and_repair(tmp_path):
    path = tmx(tmp_path / "a.tmx", (6, 1), layer([[1, 1, 0, 0, 1, 0]]))
    assert girih.count(girih.load(path, **PAIRS, complete=path, redo=(0, 0, 1, 1))) == 2
    assert np.array_equal(gids(saved(path, tmp_path / "b.tmx", **PAIRS, repair=path)), gids(path))


def test_a_question_mark_that_is_a_tile_stays_in_a_redo():
    rows = ["?a?", "a?a"]
    problem = girih.load(rows, **PAIRS, complete=rows, redo=(0, 0, 1, 1))
    assert girih.solve(problem).level.names.tolist() == [[*row] for row in rows]


def test_a_3d_level_is_redone_in_place_and_serves_as_an_example(tmp_path):
    rules = {"tiles": {"a": {}, "b": {}}}
    result = girih.solve(girih.load(rules, size=(4, 3, 3)), seed=2)
    result.save(path := tmp_path / "a.tmx")
    problem = girih.load(rules, kind="cube", complete=path, redo=(0, 0, 1, 2, 1, 1))
    assert girih.count(problem) == 4
    (redone := girih.solve(problem, seed=1)).save(path, tmp_path / "a.png")
    assert np.array_equal(gids(path) - 1, redone.tiles)
    again = girih.solve(girih.load(path, n=(4, 3, 3), size=(4, 3, 3)))
    again.save(out := tmp_path / "b.tmx", tmp_path / "b.png")
    assert np.array_equal(gids(out), gids(path))


def test_a_real_map_with_blanks_is_repaired_by_its_own_rules(corpus, tmp_path):
    path = corpus / "tiled/examples/perspective_walls.tmx"
    assert np.array_equal(gids(saved(path, tmp_path / "a.tmx", **PAIRS, repair=path)), gids(path))


def test_a_sheet_that_is_embedded_twice_is_two_tilesets(tmp_path):
    body = embedded(1) + embedded(9, DEADLY) + layer([[1, 2, 10, 10, 2, 1]])
    path = tmx(tmp_path / "a.tmx", (6, 1), body, sets=())
    problem = girih.load(path, **PAIRS)
    assert [tile.name for tile in problem.palette if "deadly" in tile.tags] == ["art (2):1"]
    for ending in ("tmx", "tmj"):
        out = saved(path, tmp_path / f"out/b.{ending}", **PAIRS, complete=path, redo=(0, 0, 1, 1))
        assert gids(out)[0, 0, 1:].tolist() == [2, 10, 10, 2, 1]
        assert girih.verify(problem, out) == []
    # Another map has only the second, under another name.
    other = tmx(tmp_path / "c.tmx", (2, 1), embedded(1, DEADLY) + layer([[2, 2]]), sets=())
    assert girih.verify(problem, other) == []


def test_tilesets_of_one_name_without_pictures_are_told_apart(tmp_path):
    body = embedded(1, image="a.png") + embedded(9, image="b.png") + layer([[1, 9]])
    assert len(girih.load(tmx(tmp_path / "a.tmx", (2, 1), body, sets=()), **PAIRS).palette) == 2


def test_layers_of_one_name_are_told_apart(tmp_path):
    body = layer([[1, 1, 1]], "L") + layer([[2, 2, 2]], "L")
    example = tmx(tmp_path / "a.tmx", (3, 1), body)
    path = tmx(tmp_path / "b.tmx", (3, 1), layer([[5, 0, 0]], "signs") + body)
    assert girih.verify(girih.load(example), path) == []
    out = saved(example, tmp_path / "c.tmx", complete=path, redo=(0, 0, 2, 1))
    assert np.array_equal(gids(out), gids(path))


def test_rules_for_one_layer_redo_that_layer(tmp_path):
    path = tmx(tmp_path / "a.tmx", (3, 1), layer([[1, 1, 1]]) + layer([[1, 2, 0]], "top"))
    out = saved(path, tmp_path / "b.tmx", **PAIRS, layers="top", complete=path, redo=(1, 0, 1, 1))
    assert np.array_equal(gids(out), gids(path))


def test_no_example_loses_a_layer(tmp_path):
    first = tmx(tmp_path / "a.tmx", (1, 1), "".join(layer([[1]], name) for name in "abc"))
    second = tmx(tmp_path / "b.tmx", (1, 1), layer([[1]], "a") + layer([[2]], "d"))
    assert girih.load([first, second], **PAIRS).tile_names == ("0+0+0", "0+++1")


def test_art_that_cannot_be_decoded_is_done_without(tmp_path):
    (tmp_path / "a.aseprite").write_bytes(b"\xf8\0\0\0\xe0\xa5" + bytes(200))
    body = embedded(1, image="a.aseprite") + layer([[1, 2], [2, 1]])
    result = girih.solve(girih.load(tmx(tmp_path / "a.tmx", (2, 2), body, sets=()), size=(4, 4)))
    assert len(result.image().getcolors()) == 2
    result.save(out := tmp_path / "out/b.tmx")
    assert read_xml(out).find("tileset/image").get("source") == "../a.aseprite"


def test_paths_through_links_lead_to_the_same_files(tmp_path):
    game = tmp_path / "deep/game"
    game.mkdir(parents=True)
    (game / "art").symlink_to(tmp_path)
    (game / "maps").symlink_to(tmp_path / "out")
    out = saved(game / "art/set.tsx", game / "a.tmx", size=(2, 2))
    assert read_xml(out).find("tileset").get("source") == "art/set.tsx"
    out = saved(out, game / "maps/b.tmx", size=(2, 2))
    link = out.parent / read_xml(out).find("tileset").get("source")
    assert link.samefile(tmp_path / "set.tsx")
    assert link.samefile(os.path.normpath(link))  # as Tiled reads it
    beside = tmx(game / "maps/c.tmx", (1, 1), layer([[1]]), ["../set"])
    assert (
        read_xml(saved(beside, beside, complete=beside)).find("tileset").get("source")
        == "../set.tsx"
    )


@pytest.mark.parametrize("has_project", [False, True])
def test_files_inside_classes_are_followed(tmp_path, has_project):
    if has_project:
        inner = [{"name": "script", "type": "file"}, {"name": "note", "type": "string"}]
        outer = [{"name": "inner", "type": "class", "propertyType": "Inner"}]
        types = [{"name": "Inner", "members": inner}, {"name": "Outer", "members": outer}]
        (tmp_path / "a.tiled-project").write_text(json.dumps({"propertyTypes": types}))
    (tmp_path / ("hello" if has_project else "a.lua")).touch()
    value = {"inner": {"script": "a.lua", "note": "hello"}}
    path = saved(tmp_path / "set.tsx", tmp_path / "a.tmj", size=(2, 2))
    entry = {"name": "p", "type": "class", "propertytype": "Outer", "value": value}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"properties": [entry]}))
    out = saved(path, tmp_path / "out/b.tmj", complete=path)
    [entry] = json.loads(out.read_text())["properties"]
    assert entry["value"] == {"inner": {"script": "../a.lua", "note": "hello"}}


def test_json_from_before_tiled_1_2_has_its_properties(tmp_path):
    size = {"tilewidth": 4, "tileheight": 4}
    sheet = {"firstgid": 1, "image": "set.png", **size, "tileproperties": {"1": {"deadly": True}}}
    sheet["tilepropertytypes"] = {"1": {"deadly": "bool"}}
    cells = {"type": "tilelayer", "width": 2, "height": 1, "data": [1, 2 | H]}
    table = {"width": 2, "height": 1, **size, "tilesets": [sheet], "layers": [cells]}
    (old := tmp_path / "old.json").write_text(json.dumps(table))
    assert girih.load(old, **PAIRS).palette.select("deadly").tolist() == [False, True]


def test_a_repair_replaces_a_stack_that_the_rules_lack(tmp_path):
    ground = layer([[1, 1, 1, 2, 2, 2]])
    example = tmx(tmp_path / "a.tmx", (6, 1), ground + layer([[0, 3, 0, 0, 0, 0]], "top"))
    path = tmx(tmp_path / "b.tmx", (6, 1), ground + layer([[0, 3, 0, 0, 3, 0]], "top"))
    out = saved(example, tmp_path / "c.tmx", **PAIRS, repair=path)
    assert np.array_equal(gids(out), gids(example))


def test_blank_layers_are_filled_if_no_cell_is_free(tmp_path):
    body = layer([[1, 1, 2]]) + layer([[0, 3, 0]], "trees") + layer([[0, 0, 0]], "roofs")
    example = tmx(tmp_path / "a.tmx", (3, 1), body)
    path = tmx(tmp_path / "b.tmx", (3, 1), layer([[1, 1, 2]]))
    assert np.array_equal(
        gids(saved(example, tmp_path / "c.tmx", **PAIRS, complete=path)), gids(example)
    )
    # With a marker, its cells are the only ones to change, and there is no tree for this one.
    assert not girih.count(girih.load(example, **PAIRS, complete=path, free="1"))


def test_a_tile_of_girihs_that_is_named_empty_is_no_blank(tmp_path):
    rules = {"tiles": {"empty": {}, "wall": {}}}
    (result := girih.solve(girih.load(rules, size=(4, 4)), seed=1)).save(path := tmp_path / "a.tmx")
    assert girih.count(girih.load(rules, complete=path)) == 1
    tiles = np.where(np.eye(4, k=3), -1, result.tiles)
    write_files(encode(Saved(replace(result.level, tiles=tiles)), [path]))
    assert girih.count(girih.load(rules, complete=path)) == 2


def test_a_map_that_is_named_json_stays_a_map_when_it_is_edited_in_place(tmp_path):
    [rules] = tmp_path.glob("*.tsx")
    path = saved(rules, tmp_path / "map.tmj", size=4).rename(tmp_path / "map.json")
    before = json.loads(path.read_text())
    after = json.loads(saved(rules, path, complete=path, redo=(1, 1, 2, 2)).read_text())
    assert after["tilesets"] == before["tilesets"] and gids(path).shape == (1, 4, 4)
    other = saved(rules, tmp_path / "other.json", complete=path)
    assert "tile_names" in json.loads(other.read_text())
