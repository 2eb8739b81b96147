import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from girih.cli import app

CLASH = """
tiles = { W = { color = "#0000ff" }, S = {}, L = { color = "#00ff00" } }
adjacency = { forbid = [["W", "L"]] }
grid = { size = [6, 2] }
constraint = [{ kind = "pin", rows = ["L??WL?", "?????W"] }]
"""


def run(*words):
    return CliRunner().invoke(app, [str(word) for word in words])


@pytest.fixture
def clash(tmp_path):
    (tmp_path / "clash.toml").write_text(CLASH)
    return tmp_path / "clash.toml"


def test_count_prints_the_number(cases, clash):
    assert run("count", cases / "local/island.toml").stdout == "16\n"
    none = run("count", clash, "--json", "--backend", "asp")
    assert (none.exit_code, json.loads(none.stdout)["count"]) == (0, 0)


def test_count_out_of_time_is_unknown(cases):
    words = "count", cases / "local/island.toml", "--size", "20x20", "--time-limit", "0.2"
    plain = run(*words)
    assert (plain.exit_code, plain.stdout) == (3, "")
    assert "at least" in plain.stderr
    assert json.loads(run(*words, "--json").stdout) == {"status": "unknown", "count": None}


def test_generate_names_the_clash_and_marks_it(clash, tmp_path):
    result = run("generate", clash, "-o", tmp_path / "out.png", "--explain", tmp_path / "why.png")
    assert result.exit_code == 1
    assert '"W" is drawn at [3, 0]' in result.stderr
    assert not (tmp_path / "out.png").exists()
    with Image.open(tmp_path / "why.png") as picture:
        side = picture.width // 6
        centres = [picture.getpixel((x * side + side // 2, side // 2)) for x in range(6)]
        frames = [picture.getpixel((x * side, 0)) for x in range(6)]
    assert centres[3:5] == [(0, 0, 255), (0, 255, 0)]
    assert [red > 2 * green for red, green, _ in frames] == [0, 0, 0, 1, 1, 0]


def test_the_json_lists_the_conflict(clash):
    report = json.loads(run("generate", clash, "--json").stdout)
    assert report["conflict_is_minimal"]
    assert report["conflict"] == [
        {"kind": "pin", "message": '"W" is drawn at [3, 0]', "cells": [[3, 0]]},
        {"kind": "pin", "message": '"L" is drawn at [4, 0]', "cells": [[4, 0]]},
    ]


def test_the_picture_must_be_a_png(clash, tmp_path):
    result = run("generate", clash, "--explain", tmp_path / "why.txt")
    assert result.exit_code == 2
    assert "why.txt" in result.stderr


def test_a_gumin_tileset_without_rules_is_told_by_tile_and_side(tmp_path):
    tileset, out = tmp_path / "Lone.xml", tmp_path / "out.png"
    tileset.write_text('<set><tiles><tile name="wall" symmetry="X"/></tiles><neighbors/></set>')
    (tmp_path / "Lone").mkdir()
    Image.new("RGB", (2, 2)).save(tmp_path / "Lone/wall.png")
    result = run("generate", tileset, "--size", "2x1", "-o", out)
    assert result.exit_code == 1
    assert '"wall 0" has no legal neighbour on its east or west side' in result.stderr
    assert run("generate", tileset, "--size", "1x1", "-o", out).exit_code == 0
