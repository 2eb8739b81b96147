"""Saving, following other programs' edits, samples and dropped files."""

import codecs
import json
import math
import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import girih
from girih.cli import app
from tests.studios import COAST, SAMPLES, until

VILLAGE = ["example.tmx", "village.tsx", "village.png"]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def edit(path, old, new):
    """As an editor saves: another file takes its place."""
    Path("draft").write_text(Path(path).read_text("utf-8").replace(old, new, 1), "utf-8")
    Path("draft").replace(path)


def generated(problem, seed):
    outcome = CliRunner().invoke(app, ["generate", problem, "--seed", seed, "-o", "out.json"])
    assert outcome.exit_code == 0, outcome.output
    return girih.load("out.json", n=1).rules.drawn_examples[0].names


def test_the_saved_problem_has_the_same_rules_and_pins_on_the_command_line(start):
    studio = start()
    studio.paint("land", (4, 4), (5, 5), (6, 5))
    studio.stroke("lock", (10, 5), (11, 5), (11, 6))
    studio.do("tag", tag="dry", name="sand")
    studio.do("constrain", old=None, new={"kind": "count", "tiles": "dry", "max": 40})
    studio.do("new_seed", seed="7")
    assert "error" not in studio.do("save", path="coast.toml")
    assert Path("coast.toml").read_text().startswith(COAST)
    assert np.array_equal(generated("coast.toml", "7"), studio.names)

    again = start()
    assert (again["pinned"], again["locked"]) == (studio["pinned"], studio["locked"])
    assert len(again["file"]["constraints"]) == 2
    again.stroke("erase", *np.ndindex(16, 12))
    again.do("save", path="coast.toml")
    assert "studio" not in Path("coast.toml").read_text()


def test_pins_are_saved_in_3d_and_beside_a_tile_that_is_a_question_mark(start):
    Path("cube.toml").write_text('tiles = { "?" = {}, a = {} }\ngrid.size = [4, 4, 3]\n')
    studio = start("cube.toml")
    studio.do("stroke", tool="paint", brush="?", cells=[0, 5, 38])
    studio.do("stroke", tool="lock", cells=[2, 19, 47])
    studio.do("save", path="cube.toml")
    again = start("cube.toml", seed=2)
    assert (again["pinned"], again["locked"]) == ([0, 5, 38], [2, 19, 47])
    assert np.array_equal(again.names[again.session.pinned], studio.names[again.session.pinned])


def test_a_windows_file_keeps_its_line_endings_and_mark(start):
    original = codecs.BOM_UTF8 + COAST.replace("\n", "\r\n").encode()
    Path("coast.toml").write_bytes(original)
    studio = start()
    studio.paint("land", (5, 5))
    studio.do("save", path="coast.toml")
    saved = Path("coast.toml").read_bytes()
    assert saved.startswith(original) and saved.count(b"\n") == saved.count(b"\r\n")


def test_flags_are_saved_as_tables_with_paths_from_the_new_file(start):
    shutil.copytree(SAMPLES / "meadow", "art")
    Path("levels").mkdir()
    studio = start("art/meadow.tsx", complete="art/sketch.tmx", connected="road")
    studio.do("save", path="../levels/meadow.toml")
    saved = girih.load("levels/meadow.toml")
    assert [one.kind for one in saved.constraints] == ["pin", "connected"]
    assert not girih.verify(saved, studio.session.result.tiles)
    edit("levels/meadow.toml", '"connected"', '"connected"\nname = "mine"')
    until(lambda: studio.session.base.constraints[1].name == "mine")


@pytest.mark.parametrize("ending", girih.catalog().writes)
def test_a_level_is_saved_in_every_format(start, ending):
    studio = start()
    assert "error" not in studio.do("save", path=f"level{ending}")
    assert Path(f"level{ending}").stat().st_size
    if ending != ".vox":  # it is read as 3D
        assert not girih.verify(studio.session.problem, f"level{ending}")
    studio.paint("land", (5, 5), (6, 6))
    assert studio.do("save", path=f"level{ending}").keys() == {"ids", "notices"}


def test_nothing_is_written_before_a_save(start):
    studio, before = start(), contents()
    studio.paint("land", (5, 5))
    studio.do("set", table="shares", key="sand", value="30%")
    studio.do("open_sample", name="hamlet")
    studio.studio.drop({"rows.txt": b"ab\nba\n"})
    studio.rest()
    assert studio["file"]["name"] == "rows.txt" and contents() == before


def test_a_file_that_has_changed_on_disk_is_never_replaced(start, monkeypatch):
    studio = start()
    monkeypatch.setattr(girih.ProblemFile, "changed", lambda _: set())  # it has yet to notice
    studio.do("save", path="level.csv")
    studio.paint("land", (5, 5), (6, 6))
    for name in ("coast.toml", "level.csv"):
        status = Path(name).stat()
        Path(name).write_text(Path(name).read_text().replace("water", "wader"))
        os.utime(name, ns=(status.st_atime_ns, status.st_mtime_ns))
        before = contents()
        assert "changed on disk" in studio.do("save", path=name, replace=True)["error"]
        assert contents() == before


def test_another_file_is_replaced_only_as_it_was_when_asked(start):
    studio, other = start(), Path("other.csv")
    other.write_text("mine")
    assert "exists" in studio.do("save", path="other.csv")
    other.write_text("newer")
    assert "exists" in studio.do("save", path="other.csv", replace=True)
    assert other.read_text() == "newer"
    studio.do("save", path="other.csv", replace=True)
    assert "water" in other.read_text()


def test_no_save_replaces_an_input_or_leaves_the_folders(start, tmp_path, monkeypatch):
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    Path("rows.txt").write_text("aab\nabb\naab\n")
    studio = start("rows.txt", model="adjacent")
    assert "input" in studio.do("save", path="rows.txt", replace=True)["error"]
    for path in ("../level.txt", str(tmp_path / "level.txt")):
        assert "within" in studio.do("save", path=path)["error"]
    assert not (tmp_path / "level.txt").exists()


@pytest.mark.parametrize("path", ["../mask.txt", "/levels/mask.txt", "C:mask.txt", "..\\mask.txt"])
def test_a_form_names_no_file_beyond_the_folder(start, path):
    reply = start().do("constrain", old=None, new={"kind": "ban", "tiles": "land", "mask": path})
    assert "beyond the folder" in reply["error"]


def test_an_edit_in_a_text_editor_shows_and_unsaved_work_stays(start):
    studio = start()
    studio.paint("land", (5, 5))
    studio.do("tag", tag="dry", name="land")
    edit("coast.toml", 'tiles = "water"', 'tiles = "sand"  # a beach')
    until(lambda: studio.names[0, 0] == "sand")
    studio.rest()
    assert "undo stops here" in studio.do("undo")["error"]
    assert studio.names[5, 5] == "land" and studio.names[0, 0] == "sand"
    studio.do("save", path="coast.toml")
    assert "# a beach" in Path("coast.toml").read_text()
    assert "dry" in girih.load("coast.toml").palette


def test_a_pin_that_is_edited_in_the_file_moves(start):
    studio = start()
    studio.paint("land", (5, 5))
    studio.do("save", path="coast.toml")
    studio.paint("sand", (9, 9))
    edit("coast.toml", "[5, 5]", "[6, 5]")
    until(lambda: studio["pinned"] == [86, 153])


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("[grid]", "[grid", "TOML"),
        ('kind = "pin"', 'kind = "pim"', 'mean "pin"'),
        ('sides = "all"', 'sides = "all"\n[[constraint]]\nkind = "ban"\ntiles = "water"', "yet"),
    ],
)
def test_a_broken_edit_is_reported_until_it_is_mended(start, old, new, words):
    studio = start()
    before = studio.names
    edit("coast.toml", old, new)
    until(lambda: words in (studio["trouble"] or ""))
    edit("coast.toml", new, old)
    until(lambda: studio["trouble"] is None)
    studio.rest()
    assert np.array_equal(studio.names, before) and studio["clash"] is None


def test_an_edit_of_the_example_shows(start):
    Path("rows.txt").write_text("aab\nabb\naab\n")
    studio = start("rows.txt", model="adjacent", size=6)
    edit("rows.txt", "abb", "acb")
    until(lambda: len(studio["brushes"]) == 3)


@pytest.mark.parametrize("goes_on", [False, True])
def test_what_is_drawn_in_a_saved_level_is_painted(start, goes_on):
    studio = start()
    studio.do("save", path="level.tmx")
    if goes_on:
        before, studio = studio.names, start(repair="level.tmx", seed=2)
        assert np.array_equal(studio.names, before)
    name = "land" if studio.names[5, 5] != "land" else "water"
    tiles = studio.session.result.tiles.copy()
    tiles[5, 5] = studio.session.base.tile_names.index(name)
    drawn = girih.load("coast.toml").with_constraints([])
    girih.Result(drawn, girih.Status.SOLVED, tiles, "hand", 0, {}).save("level.tmx")
    until(lambda: studio["pinned"] == [85])
    assert studio.names[5, 5] == name


@pytest.mark.parametrize("name", ["hamlet", "meadow"])
def test_a_sample_is_copied_by_its_first_save(start, name):
    studio = start(None)
    studio.do("open_sample", name=name)
    Path(name).mkdir()
    studio.do("save", path="level.tmx")
    studio.do("save", path=f"{name}.toml")
    assert "samples" not in Path(f"{name}-2/level.tmx").read_text()
    assert not girih.verify(girih.load(f"{name}-2/{name}.toml"), f"{name}-2/level.tmx")


def test_every_sample_that_is_offered_is_a_problem(start):
    offered = start(None)["catalog"]["samples"]
    assert {"quest", "meadow", "towers"} <= {one["name"] for one in offered}
    assert all(one["about"] and "girih" not in one["about"] for one in offered)


def test_a_dropped_map_asks_for_its_tileset_and_picture(start):
    studio = start(None)
    files = {name: (SAMPLES / "village" / name).read_bytes() for name in VILLAGE}
    files["example.tmx"] = files["example.tmx"].replace(b"village.tsx", b"../sets/village.tsx")
    for name, missing in zip(VILLAGE, [["village.tsx"], ["village.png"], []], strict=True):
        studio.studio.drop({name: files[name]})
        studio.rest()
        assert studio["file"]["missing"] == missing
    assert studio["level"]["solved"] and studio["trouble"] is None
    studio.do("save", path="level.tmx")
    assert "../sets/village.tsx" in Path("example/maps/level.tmx").read_text()
    assert Path("example/sets/village.png").read_bytes() == files["village.png"]


def test_a_drop_asks_before_it_ends_unsaved_work(start):
    studio, news = start(), []
    studio.paint("land", (5, 5))
    with studio.studio.screen.listening(news.append):
        studio.studio.drop({"rows.txt": b"ab\nba\n"})
        studio.rest()
    assert {"choose": ["rows.txt"]} in [one for one in news if isinstance(one, dict)]
    assert studio["pinned"] == [85]


def test_what_keeps_the_first_level_from_being_made_stays_on_show(start):
    stray = '[[constraint]]\nname = "painted in the studio"\nkind = "pin"\ntiles = "land"\n'
    Path("coast.toml").write_text(COAST + stray + "at = [99, 0]\n")
    studio = start()
    assert "outside" in studio["trouble"]
    edit("coast.toml", "[99, 0]", "[5, 5]")
    until(lambda: studio["pinned"] == [85] and studio["level"]["solved"])


def test_an_object_that_is_moved_in_a_saved_level_moves(start):
    Path("coast.toml").write_text(COAST + "[objects.chest]\ncount = 1\n")
    studio = start()
    studio.do("save", path="level.json")
    level = json.loads(Path("level.json").read_text())
    level["objects"][0] |= {"x": 7, "y": 3}
    Path("level.json").write_text(json.dumps(level))
    until(lambda: studio.session.result.objects == [girih.Object("chest", 7, 3)])


@pytest.mark.parametrize("size", [(7, 6), (5, 4, 2)])
def test_random_edits_are_saved_as_the_same_problem(start, size):
    more = "[tiles.hut]\nsize = [2, 1]\n[objects.chest]\ncount = [1, 4]\n"
    more += '[tags]\ndry = ["sand", "land"]\n'
    Path("coast.toml").write_text(COAST.split("[grid]")[0] + more)
    studio, chance = start(size=size), random.Random(1)
    cells = range(math.prod(size))
    for step in range(40):
        tool = chance.choice(["paint", "paint", "paint", "lock", "erase", "redo"])
        brush = chance.choice(["water", "dry", "hut", "chest", ""])
        chosen = chance.sample(cells, 1 if brush == "hut" else 3)
        assert "crashed" not in str(studio.do("stroke", tool=tool, cells=chosen, brush=brush))
        if step % 8 == 7:
            assert "error" not in studio.do("save", path="coast.toml")
            saved = girih.solve(girih.load("coast.toml"), seed=step).level
            meant = girih.solve(studio.session.problem, seed=step).level
            assert np.array_equal(saved.names, meant.names) and saved.objects == meant.objects
    again = start()
    assert (again["pinned"], again["locked"]) == (studio["pinned"], studio["locked"])
    assert not again["file"]["constraints"] and studio["locked"]


@pytest.mark.parametrize(
    "folder, name", [("godot/hexagonal_map", "map.tscn"), ("ldtk", "AutoLayers_1_basic.ldtk")]
)
def test_a_dropped_folder_is_saved_with_all_that_its_level_needs(start, corpus, folder, name):
    studio, files = start(None), (corpus / folder).rglob("*.*")
    studio.studio.drop({one.relative_to(corpus).as_posix(): one.read_bytes() for one in files})
    studio.do("open_dropped", name=f"{folder}/{name}")
    assert "error" not in studio.do("save", path=f"level{Path(name).suffix}")
    [saved] = Path().rglob("level.*")
    assert "girih-" not in saved.read_text("utf-8")  # the temporary folder
    assert all(tile.art is not None for tile in girih.load(saved).palette)


def test_what_clashed_in_a_saved_level_comes_again_with_its_next_save(start):
    studio = start()
    studio.stroke("paint", *((x, y) for x in range(16) for y in range(12)), brush="water")
    studio.stroke("erase", *((x, y) for x in range(16) for y in range(12)))
    studio.do("save", path="level.tmx")
    tiles, free = studio.session.result.tiles.copy(), girih.load("coast.toml").with_constraints([])

    def draw(name, *cells):
        tiles.flat[list(cells)] = free.tile_names.index(name)
        girih.Result(free, girih.Status.SOLVED, tiles, "hand", 0, {}).save("level.tmx")

    draw("land", 80, 88)  # the first lies on the border
    until(lambda: studio["clash"])
    draw("water", 80)
    until(lambda: studio["pinned"] == [88])
    assert studio.names[5, 8] == "land" and not studio["clash"]


def test_a_saved_level_leaves_the_rules_and_pins_unsaved(start):
    studio = start()
    studio.do("new_seed")
    studio.do("save", path="level.png")
    assert not studio["file"]["has_work"]
    studio.paint("land", (5, 5))
    studio.do("save", path="level.png")
    assert studio["file"]["has_work"]
    studio.do("save", path="coast.toml")
    assert not studio["file"]["has_work"]


def test_a_pin_is_edited_in_a_file_that_also_has_a_mask(start):
    Path("coast.toml").write_text(COAST + "[objects.chest]\ncount = 1\n")
    studio = start()
    studio.paint("", (2, 2), (3, 3))
    studio.paint("land", (5, 5))
    studio.do("save", path="coast.toml")
    edit("coast.toml", "[5, 5]", "[6, 5]")
    until(lambda: studio["pinned"] == [34, 51, 86])


def test_a_file_beside_an_ldtk_project_is_no_change_to_it(corpus, tmp_path):
    shutil.copytree(corpus / "ldtk/atlas", tmp_path / "atlas")
    file = girih.ProblemFile(shutil.copy(corpus / "ldtk/Entities.ldtk", tmp_path))
    file.load()  # its built-in icons have no path
    file.save()
    assert not file.changed() | file.changed()


def test_a_save_that_changes_nothing_is_no_change(tmp_path):
    (rows := tmp_path / "rows.txt").write_text("aab\nabb\naab\n")
    file = girih.ProblemFile(rows, model="adjacent")
    file.load()
    os.utime(rows, (1, 1))
    assert not file.changed() | file.changed()
    edit(rows, "abb", "acb")
    assert file.changed() | file.changed() == {rows}


def test_a_project_that_is_only_read_is_never_replaced(start):
    girih.solve(girih.load("coast.toml"), seed=7).save("game.ldtk")
    before = Path("game.ldtk").read_bytes()
    reply = start(mask="game.ldtk").do("save", path="game.ldtk", replace=True)
    assert "would replace an input" in reply["error"]
    assert Path("game.ldtk").read_bytes() == before


def test_a_project_with_files_for_its_levels_gains_one_at_each_save(start):
    girih.solve(girih.load("coast.toml"), seed=1).save(first := Path("first.ldtk"))
    first.write_text(json.dumps(json.loads(first.read_text()) | {"externalLevels": True}))
    girih.solve(girih.load(first, n=1), seed=2).save("game.ldtk")
    for level in Path("game").iterdir():  # as LDtk lays it out
        level.write_text(json.dumps(json.loads(level.read_text()), indent=1))
    studio = start("game.ldtk", n=1)
    for levels in (3, 4):
        studio.do("new_seed")
        assert "error" not in studio.do("save", path="game.ldtk", replace=True)
        assert len(json.loads(Path("game.ldtk").read_text())["levels"]) == levels
        assert len(list(Path("game").iterdir())) == levels


def test_a_file_of_jumps_is_found_from_another_folder(tmp_path):
    (tmp_path / "jumps.json").write_text('{"solid": ["land"], "jumps": [[[0, -1], [1, -1]]]}')
    route = """[[constraint]]\nkind = "path"\nfrom = [3, 3]\nto = [5, 3]
        moves = { solid = "land", jumps = "jumps.json" }"""
    (tmp_path / "coast.toml").write_text(COAST + route)
    (saved := tmp_path / "sub" / "saved.toml").parent.mkdir()
    girih.ProblemFile(tmp_path / "coast.toml").save(saved)
    assert girih.load(saved).constraints[-1].moves.jumps


def test_one_layer_of_a_cube_grid_opens_as_a_drawing(tmp_path):
    (path := tmp_path / "cube.toml").write_text("[tiles]\na = {}\nb = {}\n[grid]\nsize = [2, 2, 2]")
    (drawing := tmp_path / "layer.txt").write_text("a?b\nbb?\n")
    assert girih.ProblemFile(path, complete=drawing).load().grid.size == (3, 2, 1)
