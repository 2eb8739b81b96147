"""Files that release 0.1.0 read and wrote open whole. Never make those in `0.1.0/` again.

`levels/NAME.*` is the level of seed 1 for `NAME.toml`, and `expected.json` has its names.
The batches are of `coast.toml`, with seed 7.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import girih
from girih.formats.levels.registry import read_level
from girih.formats.saved import Notice

STORED = Path(__file__).parent / "0.1.0"
EXPECTED = json.loads((STORED / "expected.json").read_text("utf-8"))
LEVELS = sorted(path for path in (STORED / "levels").iterdir() if len(path.suffixes) == 1)
BATCHES = {"array.npy": ({}, None), "folder": ({"distinct": True}, "json,png")}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_problem_file_is_solved(name):
    result = girih.solve(girih.load(STORED / f"{name}.toml"), seed=1)
    assert result.tiles.shape == np.shape(EXPECTED[name])


@pytest.mark.parametrize("path", LEVELS, ids=lambda path: path.name)
def test_a_level_has_its_tiles_and_is_valid(path):
    problem = girih.load(STORED / f"{path.stem}.toml")
    assert read_level(path, problem.palette).names.tolist() == EXPECTED[path.stem]
    assert girih.verify(problem, path) == []


def test_a_json_level_keeps_its_tags_and_its_grid():
    assert read_level(STORED / "levels/coast.json").palette.select("dry").sum() == 3
    assert read_level(STORED / "levels/hex.json").grid().stagger == "x-even"


def test_an_enlarged_picture_is_an_example_at_its_own_scale():
    assert read_level(STORED / "levels/dungeon.png").names.tolist() == EXPECTED["dungeon"]


@pytest.mark.parametrize("name", BATCHES)
def test_a_batch_opens_whole_and_is_never_added_to(tmp_path, name):
    shutil.copytree(STORED / "batches", tmp_path, dirs_exist_ok=True)
    before, coast = contents(tmp_path), girih.load(STORED / "coast.toml")
    keywords, formats = BATCHES[name]

    def save(problem, count):
        return girih.solve_many(problem, count, **keywords).save(tmp_path / name, formats)

    for count in (2, 4):
        with pytest.warns(Notice, match=r"girih 0\.1\.0 made this batch"):
            summary = save(coast, count)
        assert (summary.status, summary.solved, summary.resumed) == ("solved", 4, 4)
    with pytest.raises(girih.InputError, match=r"girih 0\.1\.0 made.*--first 4 and another output"):
        save(coast, 5)
    with pytest.raises(girih.InputError, match="level 0 of this batch is not a level of this"):
        save(coast.with_constraints([girih.Ban("water")]), 4)
    assert contents(tmp_path) == before


def test_both_batches_hold_the_same_levels():
    for number, tiles in enumerate(np.load(STORED / "batches/array.npy")):
        assert np.array_equal(
            read_level(STORED / f"batches/folder/level-{number:06}.json").tiles, tiles
        )
