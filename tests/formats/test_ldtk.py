import json
import pickle
import shutil

import jsonschema
import numpy as np
import pytest

import girih
from girih.formats.ldtk.projects import Project

pytestmark = pytest.mark.filterwarnings("ignore::girih.formats.saved.Notice")


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def values(node, keys):
    if isinstance(node, dict):
        for key, value in node.items():
            yield from [value] if key in keys else values(value, keys)
    elif isinstance(node, list):
        for item in node:
            yield from values(item, keys)


@pytest.fixture
def folder(corpus):
    return corpus / "ldtk"


@pytest.fixture
def validate(folder):
    return jsonschema.Draft7Validator(read(folder / "JSON_SCHEMA.json")).validate


@pytest.fixture
def own(tmp_path):
    """A project made from the level 10/02."""
    (tmp_path / "a.csv").write_text("1,0\n0,2\n")
    girih.solve(girih.load(tmp_path / "a.csv", size=(2, 2))).save(tmp_path / "own.ldtk")
    return tmp_path / "own.ldtk"


def test_integers_become_an_int_grid(own):
    [level] = read(own)["levels"]
    assert level["layerInstances"][0]["intGridCsv"] == [1, 0, 0, 2]
    assert girih.solve(girih.load(own, size=(2, 2))).values.tolist() == [[1, 0], [0, 2]]


def test_a_new_project_fits_the_schema(own, validate):
    validate(read(own))


def test_levels_are_added_beside_those_of_a_world(own):
    table = read(own)
    world = {"levels": table["levels"], "worldLayout": "Free", "worldGridWidth": 256}
    own.write_text(json.dumps(table | {"levels": [], "worlds": [world]}))
    for _ in range(2):
        girih.solve(girih.load(own, size=(2, 2)), seed=1).save(own)
    levels = read(own)["worlds"][0]["levels"]
    assert [level["identifier"] for level in levels[1:]] == ["Generated_1", "Generated_1_2"]
    assert all(np.diff([level["worldX"] for level in levels]) > 32)


def test_every_project_gains_a_valid_level(folder, validate, tmp_path):
    paths = sorted(folder.glob("*.ldtk"))
    assert paths
    for path in paths:
        problem = girih.load(path, size=(11, 9))
        result = pickle.loads(pickle.dumps(girih.solve(problem, seed=1)))
        result.save(out := tmp_path / f"new {path.name}")
        assert girih.verify(problem, path) == girih.verify(problem, out) == []
        validate(read(out))
        project = Project.read(out)
        assert len(project.levels) == len(Project.read(path).levels) + 1
        for ids in ([*values(project.levels, ["iid"])], [level["uid"] for level in project.levels]):
            assert len(set(ids)) == len(ids)
        links = values(project.table, ["relPath", "__tilesetRelPath"])
        moved = {(tmp_path / link).resolve() for link in links if link}
        links = values(read(path), ["relPath"])
        assert moved == {(folder / link).resolve() for link in links if link}


@pytest.mark.parametrize("name", ["Typical_TopDown_example", "SeparateLevelFiles"])
def test_a_real_project_gains_a_batch(folder, validate, tmp_path, name):
    problem = girih.load(path := folder / f"{name}.ldtk", n=2)
    girih.solve_many(problem, 2, seed=1, jobs=1).save(out := tmp_path / "a.ldtk")
    validate(read(out))
    assert len(Project.read(out).levels) == len(Project.read(path).levels) + 2
    assert girih.verify(problem, out) == []
    assert len(girih.load(out, n=2).rules.patterns) == len(problem.rules.patterns)


def test_all_else_stays_and_no_auto_tile_is_stale(folder, tmp_path):
    path = tmp_path / "game.ldtk"
    before = read(shutil.copyfile(folder / "AutoLayers_1_basic.ldtk", path))
    some_walls = {"kind": "count", "tiles": "walls", "min": 9}
    result = girih.solve(girih.load(path, size=(8, 6), constraints=[some_walls]), seed=1)
    result.save(tmp_path / "a.ldtk", tmp_path / "b.ldtk")
    assert (tmp_path / "a.ldtk").read_bytes() == (tmp_path / "b.ldtk").read_bytes()
    after = read(tmp_path / "a.ldtk")
    [layer] = after["levels"].pop()["layerInstances"]
    assert after == before | {"nextUid": before["nextUid"] + 1}
    assert layer["levelId"] == before["nextUid"]
    walls = set(np.flatnonzero(result.values).tolist())
    assert {tile["d"][1] for tile in layer["autoLayerTiles"]} >= walls != set()
    assert all(tile["d"][1] < 8 * 6 for tile in layer["autoLayerTiles"])
    assert layer["intGridCsv"] == result.values.ravel().tolist()
    assert result.level.holds("walls").sum() == sum(layer["intGridCsv"])


def test_tiles_are_written_as_the_editor_writes_them(folder, tmp_path):
    path = folder / "Test_file_for_API_showing_all_features.ldtk"
    [model] = [level for level in read(path)["levels"] if level["identifier"] == "Everything"]
    tiles = model["layerInstances"][-1]
    size = tiles["__cWid"], tiles["__cHei"]
    problem = girih.load(path, layers="Tiles", levels="Everything", size=size, n=size)
    girih.solve(problem).save(tmp_path / "a.ldtk")
    written = read(tmp_path / "a.ldtk")["levels"][-1]["layerInstances"][-1]["gridTiles"]
    assert written == sorted(tiles["gridTiles"], key=lambda tile: tile["d"])


def test_a_redo_keeps_the_project_and_the_rest_of_the_level(folder, validate, tmp_path):
    path = folder / "Typical_TopDown_example.ldtk"
    problem = girih.load(
        path, model="adjacent", layers="Collisions", complete=path, redo=(1, 1, 2, 2)
    )
    girih.solve(problem, seed=1).save(out := tmp_path / "a.ldtk")
    validate(table := read(out))
    old, new = table["levels"][-2:]
    for key in ("t", "px"):
        kept = [
            [*values(layer[part], [key])]
            for level in (old, new)
            for layer in level["layerInstances"]
            for part in ("gridTiles", "entityInstances")
        ]
        assert kept[: len(kept) // 2] == kept[len(kept) // 2 :]
    assert len(set(ids := [*values(table["levels"], ["iid"])])) == len(ids)
    assert set(values(new, ["entityIid"])) <= set(ids) - set(values(old, ["iid"]))


def test_rules_from_elsewhere_add_to_the_project_that_they_repair(own):
    before = read(own)
    rules = {"tiles": {"0": {}, "1": {}, "2": {}}, "constraint": [{"kind": "ban", "tiles": 2}]}
    girih.solve(girih.load(rules, repair=own)).save(own)
    after = read(own)
    [layer] = after["levels"].pop()["layerInstances"]
    assert layer["intGridCsv"][:3] == [1, 0, 0]
    assert after == before | {"nextUid": before["nextUid"] + 1}


def test_a_project_from_before_ldtk_1_is_written_or_refused_by_version(own):
    table = read(own) | {"jsonVersion": "0.9.3"}
    del table["identifierStyle"], table["levels"][0]["iid"]
    table["levels"][0]["layerInstances"][0]["intGrid"] = [{"coordId": 1, "v": 5}]
    own.write_text(json.dumps(table))
    girih.solve(girih.load(own, size=(2, 2))).save(own)
    [layer] = read(own)["levels"][1]["layerInstances"]
    assert layer["intGrid"] == [{"coordId": 0, "v": 0}, {"coordId": 3, "v": 1}]
    own.write_text(json.dumps(table | {"jsonVersion": "0.7.2"}))
    with pytest.raises(girih.InputError, match=r"LDtk 0\.7\.2 is too old"):
        girih.load(own)


def test_a_redo_keeps_values_that_the_rules_lack(own):
    girih.solve(girih.load({"tiles": {"0": {}}}, complete=own, redo=(0, 0, 1, 1))).save(own)
    assert read(own)["levels"][1]["layerInstances"][0]["intGridCsv"] == [0, 0, 0, 2]


def test_tiles_keep_their_names(tmp_path, validate):
    result = girih.solve(girih.load([["#", "-5", "A", "0"]], n=(4, 1), size=(4, 1)))
    result.save(path := tmp_path / "a.ldtk")
    validate(read(path))
    again = girih.load(path, n=(4, 1), size=(4, 1))
    assert girih.solve(again).level.names.tolist() == [["#", "-5", "A", "0"]]
    assert girih.verify(again, path) == girih.verify(result.problem, path) == []


def test_refusals(own):
    with pytest.raises(girih.InputError, match='layer "Levl"; did you mean "Level"'):
        girih.load(own, layers="Levl")
    own.write_text("[]")
    with pytest.raises(girih.InputError, match=r"own\.ldtk: this is not a project"):
        girih.load(own)
