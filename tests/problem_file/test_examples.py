import json

import numpy as np
import pytest
from PIL import Image

import girih
from girih.models.slots import pattern_relation
from tests import tiled_files

RED, BLUE = (255, 0, 0), (0, 0, 255)
SHAPE = np.array([[0, 0, 1], [0, 2, 1], [1, 1, 1]])


def picture(colours):
    return np.array(colours, np.uint8)


def pairs(problem):
    return [pattern_relation(problem.rules, axis).pair_count for axis in problem.grid.axes]


def patterns(problem):
    return sorted(np.array(problem.tile_names)[problem.rules.patterns].tolist())


def test_an_image_is_cut_into_tiles(tmp_path):
    image = picture([[RED, RED, BLUE, BLUE]] * 2)
    problem = girih.load(image, tile_size=2, model="adjacent", size=(2, 1))
    assert (problem.tile_names, pairs(problem)) == (("0", "1"), [1, 0])
    result = girih.solve(problem)
    assert (np.array(result.image())[..., :3] == image).all()
    result.save(tmp_path / "a.png")
    assert girih.verify(problem, tmp_path / "a.png") == []
    with pytest.raises(girih.InputError, match="4x2, which is not a whole number of 3x2 tiles"):
        girih.load(image, tile_size=(3, 2))


def test_several_images_share_their_tiles():
    images = [picture([[RED, RED, BLUE, BLUE]]), picture([[BLUE, BLUE, RED, BLUE]])]
    problem = girih.load({"sample": {"path": images, "tile_size": [2, 1], "n": [2, 1]}})
    assert patterns(problem) == [[["0", "1"]], [["1", "2"]]]


def test_rules_come_from_the_pixels_of_edges():
    tiles = {"black": {"color": "#000000"}, "white": {"color": "#ffffff"}}
    assert girih.count(girih.load({"tiles": tiles}, match_edges=True, size=(2, 2))) == 2
    sheet = picture([[RED, BLUE, BLUE, BLUE, (250, 0, 0), RED]])
    assert pairs(girih.load(sheet, tile_size=(2, 1), match_edges=True)) == [3, 3]
    assert pairs(girih.load(sheet, tile_size=(2, 1), match_edges=True, tolerance=5)) == [4, 3]
    with pytest.raises(girih.InputError, match='the tile "a" has none'):
        girih.load({"tiles": {"a": {}}}, match_edges=True)


def test_csv_and_arrays_come_back_with_their_own_values(tmp_path):
    np.save(tmp_path / "a.npy", [[7, -2], [-2, 7]])
    (tmp_path / "a b.CSV").write_bytes("\ufeff7;-2\r\n-2;7\r\n\r\n".encode())
    for name in ("a.npy", "a b.CSV"):
        result = girih.solve(girih.load(tmp_path / name, n=(2, 1), size=(3, 1)), seed=1)
        assert result.values.tolist() in ([[7, -2, 7]], [[-2, 7, -2]])


def test_a_heading_is_not_taken_for_tiles(tmp_path):
    (tmp_path / "a.csv").write_text("Level one,\n1E+00,2\n2,1\n")
    with pytest.raises(girih.InputError, match="row 1 is a heading"):
        girih.load(tmp_path / "a.csv")


def test_every_kind_of_png_gives_the_same_rules(tmp_path):
    grey = Image.fromarray((SHAPE * 100).astype(np.uint8))
    kinds = {mode: grey.convert(mode) for mode in ("L", "LA", "P", "RGB", "RGBA")}
    kinds["16"] = Image.fromarray((SHAPE * 100 * 257).astype(np.uint16))
    for name, image in kinds.items():
        image.save(path := tmp_path / f"образец {name}.PNG")
        assert patterns(girih.load(path, n=2)) == patterns(girih.load(grey, n=2)), name


def test_all_transparent_pixels_are_one_tile():
    assert len(girih.load(picture([[(1, 2, 3, 0), (9, 9, 9, 0), (*RED, 255)]])).palette) == 2


def test_lossy_and_smoothed_images_are_refused_with_the_cause(tmp_path):
    noise = Image.fromarray(
        np.random.default_rng(1).integers(2, size=(16, 16, 3), dtype="u1") * 255
    )
    noise.save(tmp_path / "renamed.png", "JPEG")
    with pytest.raises(girih.InputError, match=r"renamed\.png: this is a JPEG"):
        girih.load(tmp_path / "renamed.png")
    noise.resize((64, 64), Image.Resampling.BICUBIC).save(tmp_path / "smooth.png")
    with pytest.raises(girih.InputError, match=r"smooth\.png: the image has .* colours.*smoothed"):
        girih.load(tmp_path / "smooth.png")


def test_a_legend_gives_tags(tmp_path):
    (tmp_path / "level.txt").write_text("-X\nXo\n")
    legend = {"tiles": {"X": ["solid", "ground"], "o": ["solid"], "E": ["enemy"]}}
    (tmp_path / "legend.json").write_text(json.dumps(legend))
    (tmp_path / "README.txt").write_text("X = WALL\n- = VOID")
    palette = girih.load(tmp_path / "level.txt", legend=tmp_path / "legend.json").palette
    assert palette.select("solid").tolist() == [False, True, True]
    palette = girih.load(tmp_path / "*.txt", legend=tmp_path / "README.txt").palette
    assert palette.select("WALL").tolist() == [False, True, False]


def test_the_legends_of_the_corpus(corpus):
    mario, zelda = corpus / "vglc/Super Mario Bros", corpus / "vglc/The Legend of Zelda"
    palette = girih.load(mario / "Processed/*.txt", legend=mario / "smb.json").palette
    assert set(np.array(palette.names)[palette.select("pipe")]) == set("<>[]")
    legend = zelda / "Processed/README.txt"
    assert girih.load(zelda / "Processed/*.txt", legend=legend).palette.select("DOOR").sum() == 1
    with pytest.raises(girih.InputError, match=r"zelda\.json: a legend must be"):
        girih.load(zelda / "Processed/tloz1_1.txt", legend=zelda / "zelda.json")


@pytest.mark.parametrize(("kinds", "n"), [(8, 3), (9, 2)])
def test_a_map_of_many_tiles_is_learnt_in_smaller_blocks(tmp_path, kinds, n):
    rows = (np.arange(16).reshape(4, 4) % kinds).tolist()
    tiled_files.tileset(tmp_path)
    path = tiled_files.tmx(tmp_path / "map.tmx", (4, 4), tiled_files.layer(rows))
    assert girih.load(path, model="overlapping").rules.window == (n, n)
    assert girih.load(path, n=3).rules.window == girih.load(rows).rules.window == (3, 3)


def test_an_empty_list_of_examples_is_refused():
    with pytest.raises(girih.InputError, match="empty list"):
        girih.load({"sample": {"path": []}})
