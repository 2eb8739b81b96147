"""Pictures and files of levels that are not square."""

import io

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from scipy.ndimage import binary_fill_holes

import girih
from girih.formats.levels.registry import encode
from girih.formats.saved import Saved
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile
from girih.models.topology.staggered import STAGGERS
from girih.render.animation import Animation
from girih.render.pictures import draw

TILES = {"tiles": {"A": {"color": "#ff0000"}, "B": {"color": "#0000ff"}}}
SQUARE = {"cells": [[0, 0], [1, 0], [1, 1], [0, 1]], "edges": [[0, 1], [1, 2], [2, 3], [3, 0]]}
GRIDS = [
    {"kind": "hex", "stagger": "x-even", "size": [5, 4]},
    {"kind": "staggered", "size": [5, 4]},
    {"size": [3, 4, 2]},
    {"graph": SQUARE},
]


def solved(grid):
    problem = girih.load(TILES | {"grid": grid, "adjacency": {"forbid": [["B", "B"]]}})
    return problem, Level.on(problem.grid, girih.solve(problem, seed=1).tiles, problem.palette)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("ending", [".png", ".json", ".csv", ".txt", ".npy"])
def test_a_saved_level_reads_back(grid, ending, tmp_path):
    problem, level = solved(grid)
    path = tmp_path / f"level{ending}"
    path.write_bytes(encode(Saved(level, scale=4), [path])[path])
    assert girih.verify(problem, path) == []
    assert (
        girih.solve(girih.load(TILES | {"grid": grid}, complete=path)).tiles == level.tiles
    ).all()


def test_a_json_level_remembers_its_stagger(tmp_path):
    path = tmp_path / "level.json"
    path.write_bytes(encode(Saved(solved(GRIDS[0])[1]), [path])[path])
    assert girih.load(path, n=2).grid.stagger == "x-even"
    with pytest.raises(girih.InputError, match="cannot teach"):
        girih.load(path, stagger="y-odd")


@pytest.mark.parametrize("kind", ["hex", "staggered"])
@pytest.mark.parametrize("stagger", STAGGERS)
def test_cells_touch_in_the_picture_just_where_they_are_neighbours(kind, stagger):
    palette = Palette(Tile(f"#0000{cell:02x}") for cell in range(20))
    level = Level(np.arange(20).reshape(4, 5), palette, kind, stagger)
    pixels = np.asarray(draw(level, 24)).astype(int)
    cells = np.where(pixels[..., 3] > 0, pixels[..., 2], -1)
    assert (binary_fill_holes(cells >= 0) == (cells >= 0)).all()
    shared = np.zeros((21, 21), int)
    for lines in (cells, cells.T):
        np.add.at(shared, (lines[1:], lines[:-1]), 1)
    for cell, neighbours in enumerate(level.grid().neighbours):
        touching = set(np.flatnonzero((shared + shared.T)[cell, :20] > 6)) - {cell}
        assert touching == set(neighbours) - {-1}


def test_the_nearest_voxel_hides_the_others():
    palette = Palette([Tile("#ff0000"), Tile("#0000ff")])
    tiles = np.zeros((2, 2, 2), int)
    tiles[0, 1, 0] = 1
    assert not np.asarray(draw(Level(tiles, palette)))[..., 2].any()
    tiles[1, 0, 1] = 1
    picture = draw(Level(tiles, palette))
    assert picture.getpixel((picture.width // 2, picture.height // 2))[0] == 0


def test_a_changed_isometric_picture_is_not_believed(tmp_path):
    problem, level = solved(GRIDS[2])
    path = tmp_path / "level.png"
    path.write_bytes(encode(Saved(level), [path])[path])
    with Image.open(path) as picture:
        notes = PngInfo()
        notes.add_text("girih", picture.info["girih"])
        picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(path, pnginfo=notes)
    with pytest.raises(girih.InputError, match="cannot be told"):
        girih.verify(problem, path)


def test_masks_come_from_pictures_text_and_voxels(tmp_path):
    Image.fromarray(np.array([[255, 0, 255]], np.uint8)).save(tmp_path / "mask.png")
    (tmp_path / "mask.txt").write_text("#.#\n")
    girih.solve(girih.load(TILES, mask=tmp_path / "mask.txt"), seed=1).save(tmp_path / "mask.vox")
    for name in ("mask.png", "mask.txt", "mask.vox"):
        tiles = girih.solve(girih.load(TILES, mask=tmp_path / name), seed=1).tiles
        assert (tiles.ravel() >= 0).tolist() == [True, False, True]


@pytest.mark.parametrize("grid", GRIDS)
def test_an_animation_ends_on_the_picture_of_the_level(grid):
    problem, level = solved(grid)
    animation = Animation(problem, 4)
    girih.solve(problem, seed=1, on_frame=animation.add)
    with Image.open(io.BytesIO(animation.finish(level))) as gif:
        gif.seek(gif.n_frames - 1)
        picture = np.asarray(draw(level, 4))
        shown = picture[..., 3] > 0
        assert (np.asarray(gif.convert("RGBA"))[shown] == picture[shown]).all()


def test_the_last_frame_of_an_animation_has_the_objects():
    problem = girih.load(TILES | {"objects": {"gem": {"count": 1, "color": "#00ff00"}}}, size=3)
    animation = Animation(problem)
    result = girih.solve(problem, seed=1, on_frame=animation.add)
    with Image.open(io.BytesIO(animation.finish(result.level))) as gif:
        gif.seek(gif.n_frames - 1)
        assert gif.convert("RGB").getpixel(tuple(result.objects[0].position)) == (0, 255, 0)
