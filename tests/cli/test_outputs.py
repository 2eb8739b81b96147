"""No output takes the place of another, or of an input."""

import json
import os
from pathlib import Path

import pytest

import girih.api

ROUTE = '[[constraint]]\nkind = "path"\ntiles = "S"\nfrom = [0, 0]\nto = [2, 1]\n'


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def refuse(run, monkeypatch):
    """Checks that a command is refused before any backend is chosen, and changes nothing."""
    Path("route.toml").write_text(Path("coast.toml").read_text() + ROUTE)
    run("generate coast.toml --size 4 --seed 1 -o a.png -o a.txt -o a.tmx -o a.npy -o a.ldtk")
    Path("learnt.toml").write_text('[sample]\npath = "a.png"\nn = 2\n')
    Path("rules.lp").write_text("unused.")
    Path("sub").mkdir()

    def check(line, message):
        before = contents()
        monkeypatch.setattr("girih.solvers.backend.Run.__init__", None)
        done = run(line)
        assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
        assert message in done.stderr
        assert contents() == before

    return check


@pytest.mark.parametrize(
    "line",
    [
        "generate route.toml -o q.png --route q.png",
        "generate route.toml -o q.png --explain sub/../q.png",
        "generate route.toml --route q.png --explain Q.PNG",
        "generate route.toml -o \u00e9.png -o e\u0301.png",
        "generate route.toml -o q.txt -o q.txt",
        "compare coast.toml --report q.html -o Q.html",
        "marginals coast.toml -o q.npy -o Q.npy",
        "world coast.toml --rect 0,0,4,4 -o q.npy -o ./q.npy",
    ],
)
def test_two_outputs_cannot_share_a_name(refuse, line):
    refuse(line, "another output has this name")


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_links_do_not_hide_a_clash(refuse):
    Path("soft.gif").symlink_to("new.png")
    Path("here").symlink_to(".")
    Path("hard.csv").hardlink_to("a.txt")
    Path("loop.txt").symlink_to("loop.txt")
    os.mkfifo("pipe.txt")
    refuse("generate coast.toml -o new.png --animate soft.gif", "as new.png")
    refuse("generate coast.toml -o new.png -o here/new.png", "as new.png")
    refuse("generate coast.toml -o a.txt -o hard.csv", "as a.txt")
    refuse("generate a.png -o here/a.png", "would replace an input")
    refuse("generate coast.toml -o loop.txt", "symbolic links")
    refuse("generate coast.toml -o pipe.txt", "no plain file")


@pytest.mark.parametrize("flags", ["--route q.tiles.png", "-o Q.tiles-2.png"])
def test_no_output_takes_the_name_of_a_maps_picture(refuse, flags):
    refuse(f"generate route.toml -o q.tmx {flags}", "the map q.tmx may need this name")


@pytest.mark.parametrize(
    "line",
    [
        "generate a.png -o a.png",
        "generate a.npy -o a.npy",
        "generate learnt.toml -o a.png",
        "generate learnt.toml --explain a.png",
        "generate a.tmx -o a.tmx",
        "generate a.tmx -o a.tiles.png",
        "generate coast.toml --mask a.txt -o a.txt",
        "generate coast.toml --mask a.ldtk -o a.ldtk",
        "generate route.toml --complete a.png --route a.png",
        "inspect learnt.toml -o a.png",
        "marginals learnt.toml -o a.png",
        "world learnt.toml --rect 0,0,4,4 -o a.png",
        "export coast.toml --option rules=rules.lp -o rules.lp",
    ],
)
def test_no_output_replaces_an_input(refuse, line):
    refuse(line, "would replace an input")


def test_what_an_editor_saves_during_an_edit_in_place_stays(run, monkeypatch):
    level, solve = Path("level.txt"), girih.api.solve
    level.write_text("W?L\n")

    def solve_while_it_is_saved(*arguments, **keywords):
        level.write_text("L?W\n")
        return solve(*arguments, **keywords)

    monkeypatch.setattr(girih.api, "solve", solve_while_it_is_saved)
    result = run("generate coast.toml --complete level.txt -o level.txt")
    assert result.exit_code != 0
    assert "level.txt has changed on disk" in result.stderr
    assert level.read_text() == "L?W\n"


def test_a_level_or_a_project_can_be_edited_in_place(run):
    Path("level.txt").write_text("W?L\n")
    assert run("generate coast.toml --complete level.txt -o level.txt").exit_code == 0
    assert Path("level.txt").read_text() == "WSL\n"
    assert run("generate coast.toml --repair level.txt -o level.txt").exit_code == 0
    run("generate coast.toml --size 4 --seed 1 -o game.ldtk")
    assert run("generate game.ldtk --n 1 --size 4 -o game.ldtk").exit_code == 0
    assert len(json.loads(Path("game.ldtk").read_text())["levels"]) == 2
