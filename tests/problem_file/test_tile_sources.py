"""Tiles as people have them: sheets, folders, plain tilesets, and additions to a sample."""

from itertools import product
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from PIL import Image

import girih
from girih.problem_file.examples import _in_order

SAMPLES = Path(girih.__file__).parents[1] / "samples"
MATCH = {"match_edges": True}


def corner_tiles():
    """All sixteen, of 8x8 pixels."""
    colours = np.array([[40, 90, 200], [60, 170, 60]], np.uint8)
    corners = np.array(list(product([0, 1], repeat=4))).reshape(16, 2, 2)
    return colours[corners.repeat(4, 1).repeat(4, 2)]


def sheet(tiles, margin=0, spacing=0, last=0):
    side = margin + 4 * 8 + 3 * spacing + last
    pixels = np.full((side, side, 3), 255, np.uint8)
    for number, art in enumerate(tiles):
        y, x = margin + np.array(divmod(number, 4)) * (8 + spacing)
        pixels[y : y + 8, x : x + 8] = art
    return pixels


@pytest.mark.parametrize(
    ("margin", "spacing", "last"), [(0, 1, 0), (1, 2, 1), (2, 0, 0), (0, 2, 2), (3, 1, 3)]
)
def test_a_sheet_with_margin_and_spacing(margin, spacing, last):
    pixels = sheet(corner_tiles(), margin, spacing, last)
    problem = girih.load(pixels, tile_size=8, margin=margin, spacing=spacing, size=(2, 1), **MATCH)
    assert np.array_equal([tile.art[..., :3] for tile in problem.palette], corner_tiles())
    assert girih.count(problem) == 64


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"tile_size": 8}, "35x35.*has it a margin or spacing"),
        ({"tile_size": 8, "spacing": 2}, "with a margin of 0 and a spacing of 2"),
        ({"tile_size": 8, "margin": 99}, "not a whole number"),
        ({"spacing": 1}, "only with tile_size"),
    ],
)
def test_a_sheet_that_does_not_fit_its_gaps_is_refused(flags, message):
    with pytest.raises(girih.InputError, match=message):
        girih.load(sheet(corner_tiles(), spacing=1), **flags)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiles").mkdir()
    for number, art in enumerate(corner_tiles()):
        Image.fromarray(art).save(f"tiles/t{number:02}.png")
    Path("tiles/._t00.png").write_bytes(b"as macOS leaves them")
    Path("tiles/notes.txt").write_text("not a tile")


@pytest.mark.parametrize(
    "source",
    ["tiles", "tiles/*.png", {"sample": {"path": "tiles"}}, {"tileset": {"path": "tiles/t*"}}],
)
def test_a_folder_or_glob_of_pictures_is_a_set_of_tiles(folder, source):
    problem = girih.load(source, size=(2, 1), **MATCH)
    assert problem.tile_names == tuple(f"t{number:02}" for number in range(16))
    assert girih.count(problem) == 64


def test_pictures_have_the_same_order_and_names_on_every_system(tmp_path):
    paths = [PureWindowsPath(name) for name in ("a/b.png", "aB.png", "Z.png", "a.png")]
    assert [path.as_posix() for path in _in_order(paths)] == ["Z.png", "a.png", "a/b.png", "aB.png"]
    Image.new("RGB", (2, 2)).save(tmp_path / "cafe\N{COMBINING ACUTE ACCENT}.png")
    assert girih.load(tmp_path, **MATCH).tile_names == ("café",)


def test_pictures_of_one_name_stay_apart_and_another_size_is_named(folder):
    Path("tiles/more").mkdir()
    Image.fromarray(corner_tiles()[0]).save("tiles/more/t00.png")
    assert {"t00", "more/t00"} < set(girih.load("tiles/**/*.png", **MATCH).tile_names)
    Image.new("RGB", (9, 8)).save("tiles/odd.png")
    with pytest.raises(girih.InputError, match='"odd" is 9x8'):
        girih.load("tiles", **MATCH)
    with pytest.raises(girih.InputError, match="give match_edges"):
        girih.load("tiles")


def test_a_piece_joins_by_its_pixels(folder):
    lake = {"size": [2, 1], "image": np.hstack(corner_tiles()[[0, 15]])}
    tables = {"tileset": {"path": "tiles"}, "tiles": {"lake": lake}, "adjacency": MATCH}
    assert girih.count(girih.load(tables, size=(3, 1))) == 256 + 4 + 4


def test_lint_names_the_least_tolerance_that_joins_soft_edges():
    noise = np.random.default_rng(1).integers(0, 9, (16, 8, 8, 3), np.uint8)
    flags = {"tile_size": 8, "size": (2, 2), **MATCH}

    def hints(pixels, **more):
        findings = girih.lint(girih.load(pixels, **flags, **more)).findings
        return [found for found in findings if found.code == "near-edges"]

    (hint,) = hints(soft := sheet(corner_tiles() + noise))
    tolerance = hint.details["tolerance"]
    assert f"tolerance = {tolerance}" in hint.remedy
    assert girih.count(girih.load(soft, **flags, tolerance=tolerance)) == 2**9
    assert girih.count(girih.load(soft, **flags, tolerance=tolerance - 1)) < 2**9
    assert hints(soft, tolerance=tolerance) == hints(sheet(corner_tiles())) == []


def test_voxels_match_by_their_faces(tmp_path):
    blocks = {"post": np.zeros((3, 3, 3), int), "base": np.zeros((3, 3, 3), int)}
    blocks["post"][:, 1, 1] = blocks["base"][1:, 1, 1] = 1
    for name, block in blocks.items():
        colours = {"tiles": {"0": {}, "1": {"color": "#aa5500"}}}
        girih.solve(girih.load(colours, size=(3, 3, 3), complete=block)).save(
            tmp_path / f"{name}.vox"
        )
    tiles = {name: {"image": tmp_path / f"{name}.vox"} for name in blocks}
    tables = {"tiles": tiles | {"air": {"color": "#00000000"}}, "adjacency": MATCH}
    levels = girih.levels(girih.load(tables, size=(1, 1, 2)))
    stacks = {tuple(result.level.names.ravel()) for result in levels}
    assert stacks == {("air", "air"), ("air", "base"), ("base", "post"), ("post", "post")}
    assert girih.count(girih.load(tmp_path, size=(2, 1, 1), **MATCH)) == 4
    tables["tiles"]["flat"] = {"image": corner_tiles()[1, 3:6, 3:6]}
    with pytest.raises(girih.InputError, match='"flat" has a flat picture'):
        girih.load(tables, size=(1, 1, 2))


PAIRS = [["0", "above", ["0", "1"]], [["1", "2"], "above", "2"]]
PAIRS += [[name, "left-of", name] for name in "012"]


@pytest.mark.parametrize(
    "lists", [{"only": PAIRS}, {"allow": PAIRS}, {"only": PAIRS[:2], "allow": PAIRS[2:]}]
)
def test_a_plain_tileset_with_pairs_listed_by_hand(tmp_path, lists):
    pixels = np.zeros((8, 32, 4), np.uint8)  # tile 0 is air, and tile 3 an empty place
    pixels[:, 8:16], pixels[:, 16:24] = (0, 200, 0, 255), (90, 50, 0, 255)
    Image.fromarray(pixels).save(tmp_path / "side.png")
    (tmp_path / "side.tsx").write_text(
        '<tileset name="side" tilewidth="8" tileheight="8" tilecount="4" columns="4">'
        '<image source="side.png" width="32" height="8"/></tileset>'
    )
    tables = {"tileset": {"path": tmp_path / "side.tsx"}, "adjacency": lists}
    problem = girih.load(tables, size=(2, 3))
    assert (problem.tile_names, girih.count(problem)) == (("0", "1", "2"), 5)
    girih.solve(problem, seed=1).save(tmp_path / "level.tmx")
    assert 'source="side.tsx"' in (tmp_path / "level.tmx").read_text()
    assert girih.verify(problem, tmp_path / "level.tmx") == []


@pytest.mark.parametrize(
    ("adjacency", "added"),
    [
        ({"allow": [["X", "A"]]}, {"XA", "AX"}),
        ({"allow": [["new", "left-of", "A"]]}, {"XA", "AX", "BX"}),
        ({"forbid": [["X", "B"]]}, {"XA", "AX", "XX"}),
    ],
)
def test_a_new_tile_beside_a_sample(adjacency, added):
    tables = {"sample": {"rows": ["AAB"] * 3}, "tiles": {"X": {"tags": "new"}}}
    levels = girih.levels(girih.load(tables | {"adjacency": adjacency}, size=(2, 1)))
    assert {"".join(result.level.names[0]) for result in levels} == {"AA", "AB", *added}


def test_a_slip_is_no_new_tile_and_patterns_take_none():
    tables = {"sample": {"rows": [["water", "land"]] * 2}, "tiles": {"watr": {"color": "#0000ff"}}}
    with pytest.raises(girih.InputError, match=r'did you mean "water".*to add a tile'):
        girih.load(tables | {"adjacency": {"allow": [["water", "water"]]}})
    with pytest.raises(girih.InputError, match='need model = "adjacent"'):
        girih.load(tables | {"adjacency": {"allow": [["watr", "land"]]}}, n=2)


def test_a_new_tile_keeps_to_a_side_views_rules():
    sample = {"rows": ["..", "..", "##"], "model": "adjacent", "ground": True, "by_row": True}
    tables = {"sample": sample, "tiles": {"o": {}}, "adjacency": {"allow": [["o", [".", "#"]]]}}
    assert girih.count(girih.load(tables, size=(1, 3))) == 2


def test_a_piece_beside_a_hand_made_map(tmp_path):
    art = {"image": SAMPLES / "hamlet/hamlet.png", "rect": [128, 16, 48, 32]}
    tables = {
        "sample": {"path": SAMPLES / "village/example.tmx"},
        "tiles": {"plot": {"size": [3, 2], **art}},
        "adjacency": {"allow": [["plot", ["0", "1", "2"]]]},
    }
    problem = girih.load(tables, size=24, constraints=[girih.Count("plot", 3, 3)])
    result = girih.solve(problem, seed=1)
    assert problem.rules.is_map
    assert result.level.holds("plot").sum() == 18
    result.save(tmp_path / "level.tmx")
    assert girih.verify(problem, tmp_path / "level.tmx") == []


def test_free_marks_the_undrawn_cells_of_an_example():
    assert girih.load(["AB*", "BA*"], free="*", n=2).tile_names == ("A", "B")
    with pytest.raises(girih.InputError, match="there is none"):
        girih.load({"tiles": {"A": {}}}, free="*")
