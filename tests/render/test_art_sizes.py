"""Art of several sizes is refused in one line, or drawn whole; it is never stretched."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import label
from typer.testing import CliRunner

import girih
from girih.cli import app
from girih.formats.vox_file import encode_volume
from girih.models.tiles.voxels import Volume
from girih.render.animation import Animation
from girih.render.pictures import preview

RED, BLUE = (255, 0, 0, 255), (0, 0, 255, 255)
REFUSAL = 'the art of "tree" is 4x8 pixels, but that of "grass" is 4x4'


@pytest.fixture
def mixed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGBA", (4, 4), RED).save("grass.png")
    Image.new("RGBA", (4, 8), BLUE).save("tree.png")
    tiles = 'grass = {image = "grass.png"}\ntree = {image = "tree.png"}\nsky = {color = "#00ff00"}'
    (tmp_path / "p.toml").write_text(f"[tiles]\n{tiles}\n[grid]\nsize = [3, 1]\n")
    return girih.solve(girih.load("p.toml", complete=[["grass", "tree", "sky"]]), seed=1)


@pytest.mark.parametrize("name", ["level.png", "level.tmx"])
def test_a_file_with_pictures_is_refused(mixed, name, tmp_path):
    with pytest.raises(girih.InputError, match=REFUSAL):
        mixed.save(name)
    assert not list(tmp_path.glob("level*"))


def test_every_way_to_draw_is_refused(mixed):
    for draw in (mixed.image, lambda: mixed.image(routes=True), lambda: Animation(mixed.problem)):
        with pytest.raises(girih.InputError, match=REFUSAL):
            draw()


@pytest.mark.parametrize(
    "command",
    [
        "generate p.toml -o l.json -o l.ldtk -o l.vox",
        "generate p.toml --count 2 -o b.npy",
        "inspect p.toml -o sheet.png",
        "lint p.toml --report lint.html",
    ],
)
def test_what_needs_no_picture_of_a_level_goes_on(mixed, command):
    assert CliRunner().invoke(app, command).exit_code == 0


def test_a_preview_gives_all_art_the_room_of_the_largest(mixed):
    pixels = np.asarray(preview(mixed.level))
    assert pixels.shape == (8, 12, 4)
    assert not pixels[:4, :4].any()
    assert (pixels[4:, :4] == RED).all() and (pixels[:, 4:8] == BLUE).all()
    assert (pixels[:, 8:] == (0, 255, 0, 255)).all()


def test_voxels_of_another_size_are_refused_but_a_colour_fills_its_cell(tmp_path):
    tiles = {"air": {"color": "#00ff00"}}
    for name, shape in [("block", (2, 2, 2)), ("tower", (5, 2, 2))]:
        volume = Volume(np.ones(shape, int), np.array([[0] * 4, RED], np.uint8))
        (tmp_path / f"{name}.vox").write_bytes(encode_volume(volume))
        tiles[name] = {"image": tmp_path / f"{name}.vox"}
    result = girih.solve(girih.load({"tiles": tiles}, size=(2, 2, 2)), seed=1)
    for name in ("level.vox", "level.png"):
        with pytest.raises(girih.InputError, match='"tower" is 2x2x5 voxels, but that of "block"'):
            result.save(tmp_path / name)
    del tiles["tower"]
    girih.solve(girih.load({"tiles": tiles}, size=(2, 2, 2)), seed=1).save(tmp_path / "level.vox")
    assert girih.load(tmp_path / "level.vox", n=1).rules.example_cells.sum() == 4**3


@pytest.mark.parametrize("name", ["isometric_grass_and_water.tmx", "perspective_walls.tmx"])
def test_a_route_is_dotted_on_the_editors_own_picture(corpus, name):
    route = {"kind": "path", "tiles": {"not": []}, "from": [0, 0], "to": [5, 0]}
    problem = girih.load(corpus / "tiled/examples" / name, n=1, size=6, constraints=[route])
    result = girih.solve(problem, seed=1)
    plain, dotted = np.asarray(result.image()), np.asarray(result.image(routes=True))
    assert plain.shape == dotted.shape
    assert label((plain != dotted).any(axis=2))[1] == 6
