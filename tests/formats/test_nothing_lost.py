"""A failed run leaves older files whole, and no file is replaced that was not named."""

import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import girih

COLOURS = {"tiles": {"a": {"color": "#ff0000"}, "b": {"color": "#0000ff"}}}


def level(source=COLOURS, seed=1, **flags):
    return girih.solve(girih.load(source, size=(4, 4), **flags), "csp", seed)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("failing", range(4))
@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), girih.InputError),
        (PermissionError(errno.EACCES, "Permission denied"), girih.InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_in_any_file_leaves_all_as_they_were(
    tmp_path, monkeypatch, error, raised, failing
):
    paths = [tmp_path / f"level.{ending}" for ending in ("png", "tmx", "json")]
    level().save(*paths)
    before, newer = contents(tmp_path), level(seed=2)
    write_bytes, calls = Path.write_bytes, iter(range(9))

    def half_written(path, content):
        if next(calls) == failing:
            write_bytes(path, content[: len(content) // 2])
            raise error
        write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", half_written)
    with pytest.raises(raised):
        newer.save(*paths)
    assert contents(tmp_path) == before


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "level.txt").write_text("old")
    path.chmod(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("this user may write anything")
    with pytest.raises(girih.InputError, match=r"level\.txt: Permission denied"):
        level().save(tmp_path / "other.txt", path)
    assert contents(tmp_path) == {path: b"old"}


def test_a_maps_picture_never_replaces_another(tmp_path):
    level().save(example := tmp_path / "level.tiles.png")
    before = example.read_bytes()
    result = level(example, n=1)
    for _ in range(2):
        result.save(tmp_path / "level.tmx")
    assert example.read_bytes() == before
    assert {path.name for path in tmp_path.iterdir()} == {
        "level.tiles.png",
        "level.tiles-2.png",
        "level.tmx",
    }
    with Image.open(tmp_path / "level.tiles-2.png") as image:
        assert image.size == (32, 16)
    assert not girih.verify(result.problem, tmp_path / "level.tmx")


def test_two_outputs_cannot_share_a_file(tmp_path):
    with pytest.raises(girih.InputError, match=r"also needs the file a\.tiles\.png"):
        level().save(tmp_path / "a.tmx", tmp_path / "a.tiles.png")
    assert not contents(tmp_path)


def test_the_level_files_of_a_project_are_replaced_only_with_it(tmp_path):
    level().save(first := tmp_path / "first.ldtk")
    first.write_text(json.dumps(json.loads(first.read_text()) | {"externalLevels": True}))
    level(first, n=1).save(game := tmp_path / "game.ldtk")
    renamed = shutil.move(game, tmp_path / "renamed.ldtk")
    before = contents(tmp_path)
    with pytest.raises(girih.InputError, match=r"is a level of renamed\.ldtk"):
        level(renamed, n=1).save(game)
    assert contents(tmp_path) == before
    level(shutil.move(renamed, game), n=1).save(game)
    assert len(list(tmp_path.glob("game/*.ldtkl"))) == 3


@pytest.mark.parametrize(
    "rules", ['#script (python)\nopen("ran", "w")\n#end.', '#include "script.lp".', "a(@ran())."]
)
def test_a_problem_file_runs_no_script(tmp_path, monkeypatch, rules):
    monkeypatch.chdir(tmp_path)
    Path("script.lp").write_text('#script (python)\nopen("ran", "w")\n#end.')
    Path("rules.lp").write_text(rules)
    Path("problem.toml").write_text('[tiles.a]\n[solve]\nbackend = "asp"\nrules = "rules.lp"')
    with pytest.raises(girih.InputError, match="script"):
        girih.solve(girih.load("problem.toml"))
    assert not Path("ran").exists()


def test_an_array_is_never_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    np.save(tmp_path / "a.npy", np.array([[Trap()]], object))
    with pytest.raises(girih.InputError, match="cannot read the array"):
        girih.load(tmp_path / "a.npy")
    assert not (tmp_path / "ran").exists()


def test_postscript_is_not_taken_for_an_image(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png", "EPS")
    with pytest.raises(girih.InputError, match="this is not an image"):
        girih.load(tmp_path / "a.png")
