"""Levels as numpy, pandas, spreadsheets, editors and paint programs save them."""

import io
import struct
import warnings
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import girih
from girih.formats.levels.registry import read_level, read_mask
from girih.formats.saved import Notice
from tests import tiled_files

LABELS = np.random.default_rng(0).integers(0, 3, (6, 8))
DIGITS = {"tiles": {"0": {}, "1": {}, "2": {}}}
SAMPLES = Path(__file__).parents[2] / "samples"


def savetxt(array=LABELS, **options):
    np.savetxt(text := io.StringIO(), array, **options)
    return text.getvalue()


def framed(header=True, index=True, mark=",", columns=range(8)):
    """As `DataFrame.to_csv` writes it."""
    rows = [["", *columns]] * header + [[y, *row] for y, row in enumerate(LABELS)]
    return "".join(mark.join(map(str, row[not index :])) + "\n" for row in rows)


TEXTS = {
    "savetxt": savetxt(),
    "integers": savetxt(fmt="%d"),
    "padded": savetxt(fmt="%3d"),
    "tabs": savetxt(fmt="%d", delimiter="\t"),
    "commas": savetxt(delimiter=","),
    "comma and space": savetxt(fmt="%.1f", delimiter=", "),
    "comments": savetxt(fmt="%d", header="my level", footer="end"),
    "comments and commas": savetxt(fmt="%d", delimiter=",", header="my level"),
    "pandas": framed(),
    "pandas with names": framed(columns="abcdefgh"),
    "pandas in quotes": "".join(f'"{line}"\n' for line in framed(mark='","').splitlines()),
    "pandas with tabs": framed(mark="\t"),
    "semicolons": "\ufeff" + savetxt(fmt="%d", delimiter=";", newline="\r\n"),
    "decimal commas": savetxt(fmt="%.2f", delimiter=";").replace(".", ","),
    "sep": "sep=;\r\n" + savetxt(fmt="%d", delimiter=";"),
    "quoted": savetxt(fmt='"%d"', delimiter=","),
    "LDtk": savetxt(fmt="%d", delimiter=",", newline=",\n")[:-2] + "\n",
}


@pytest.mark.parametrize("ending", [".txt", ".csv"])
@pytest.mark.parametrize("form", TEXTS)
def test_numbers_as_people_save_them(tmp_path, form, ending):
    (path := tmp_path / f"level{ending}").write_bytes(TEXTS[form].encode())
    assert read_level(path).values.tolist() == LABELS.tolist()
    assert read_level(path, girih.load(DIGITS).palette).values.tolist() == LABELS.tolist()
    assert read_mask(path).tolist() == (LABELS > 0).tolist()


@pytest.mark.parametrize(("header", "key"), [(True, "header"), (False, "index")])
def test_half_of_pandas_labels_may_be_tiles_so_the_message_says_why(tmp_path, header, key):
    (path := tmp_path / "level.csv").write_text(framed(header, not header))
    for palette in (None, girih.load(DIGITS).palette):
        with pytest.raises(girih.InputError, match=f"counts 0, 1, 2.*{key}=False.*in quotes"):
            read_level(path, palette)


@pytest.mark.parametrize(
    "rows", [np.arange(36).reshape(6, 6), [["", 0, 1], [0, 5, 5], [1, 5, 5]], [["ab"], [1]]]
)
def test_a_level_that_looks_like_a_table_with_labels_reads_back(tmp_path, rows):
    level = read_level(rows)
    problem = girih.load({"tiles": {n: {} for n in level.tile_names}}, mask=level.tiles >= 0)
    girih.Result(problem, girih.Status.SOLVED, level.tiles, "wfc", 1, {}).save(tmp_path / "a.csv")
    assert read_level(tmp_path / "a.csv").names.tolist() == level.names.tolist()


@pytest.mark.parametrize("text", ["1 2\n111\n", "11 \n 11\n", "#,,#\n#,,#\n", '""""""\n"#..#"\n'])
def test_a_drawing_that_is_no_table_has_a_cell_for_each_character(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert read_level(tmp_path / "a.txt").names.tolist() == [[*line] for line in text.splitlines()]


def test_names_between_spaces(tmp_path):
    names = np.array(["sea", "sand", "land"])
    palette = girih.load({"tiles": {name: {} for name in names.tolist()}}).palette
    for name, given in [("a.csv", None), ("a.txt", palette)]:
        np.savetxt(tmp_path / name, names[LABELS], fmt="%s")
        assert read_level(tmp_path / name, given).names.tolist() == names[LABELS].tolist()


def test_tileds_csv_is_read_in_the_tiles_of_its_map(tmp_path):
    tiled_files.tileset(tmp_path)
    rows = [[1, 2, 0], [2 | tiled_files.H, 2 | tiled_files.V, 1 | tiled_files.D | tiled_files.H]]
    path = tiled_files.tmx(tmp_path / "a.tmx", (3, 2), tiled_files.layer(rows))
    (tmp_path / "a.csv").write_text("0,1,-1\n-2147483647,1073741825,-1610612736\n")
    problem = girih.load(path, model="adjacent")
    assert (read_level(tmp_path / "a.csv", problem.palette).names == read_level(path).names).all()
    assert girih.verify(problem, tmp_path / "a.csv") == []


def test_ldtks_csv_is_read_in_the_tiles_of_its_project(tmp_path):
    result = girih.solve(girih.load({"tiles": {"wall": {}, "door": {}}}, mask=LABELS), seed=1)
    result.save(path := tmp_path / "a.ldtk")
    (tmp_path / "a.csv").write_text(
        savetxt(result.tiles + 1, fmt="%d", delimiter=",", newline=",\n")[:-2]
    )
    palette = girih.load(path, n=1).palette
    assert (read_level(tmp_path / "a.csv", palette).names == read_level(path, palette).names).all()


def test_a_merrell_model_with_holes_reads_back(tmp_path):
    (path := tmp_path / "a.txt").write_text(
        "Title\n\nx, y, and z extents\n2 2 2\n\n1 1 1 1 0 0 0 0\n"
    )
    problem = girih.load(path, size=(2, 2, 2), mask=["##", "#."])
    girih.solve(problem, seed=1).save(tmp_path / "b.txt")
    assert girih.verify(problem, tmp_path / "b.txt") == []


def test_missing_numbers_are_holes(tmp_path):
    values = np.where(LABELS == 2, np.nan, LABELS)
    np.save(tmp_path / "a.npy", values)
    np.savetxt(tmp_path / "a.txt", values)
    for name in ("a.npy", "a.txt"):
        assert (read_level(tmp_path / name).values == np.nan_to_num(values, nan=-1)).all()


@pytest.mark.parametrize(
    ("values", "names"), [([-1, 0, 1], "0 1"), ([-1, 1], "-1 1"), ([-2, -1, 0], "-2 -1 0")]
)
def test_minus_one_in_an_array_file_is_a_hole_unless_the_data_is_signed(tmp_path, values, names):
    np.save(tmp_path / "a.npy", [values])
    assert girih.load(tmp_path / "a.npy", n=1).tile_names == tuple(names.split())


@pytest.mark.parametrize(
    "text", ["TRUE,FALSE\nFALSE,TRUE\n", "WAHR;FALSCH\r\nFALSCH;WAHR", "0,-1\n-1,0\n", "x,\n,x\n"]
)
def test_a_mask_from_a_spreadsheet_or_from_tiled(tmp_path, text):
    (tmp_path / "mask.csv").write_text(text)
    assert read_mask(tmp_path / "mask.csv").tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize("ending", [".tmx", ".ldtk"])
def test_an_editors_level_is_a_mask(tmp_path, ending):
    problem = girih.load({"tiles": {"A": {}, "B": {}}}, mask=LABELS)
    girih.solve(problem, seed=1).save(path := tmp_path / f"a{ending}")
    assert read_mask(path).tolist() == (LABELS > 0).tolist()


def test_truth_values_stand_for_the_tiles_0_and_1(tmp_path):
    (tmp_path / "a.csv").write_text("TRUE,FALSE\nFalse,True\n")
    assert read_level(tmp_path / "a.csv", girih.load(DIGITS).palette).values.tolist() == [
        [1, 0],
        [0, 1],
    ]


def test_ldtks_simple_export_is_an_example(tmp_path):
    (path := tmp_path / "walls.csv").write_text("1,1,1,1,\n1,0,0,1,\n1,0,0,1,\n1,1,1,1")
    problem = girih.load(path, n=2, size_of=path)
    assert (problem.grid.size, sorted(problem.tile_names)) == ((4, 4), ["0", "1"])


def test_blank_cells_after_an_example_are_no_part_of_it(tmp_path):
    (path := tmp_path / "a.csv").write_text("1,2,\n3,3,\n,,\n")
    rules = girih.load(path, n=1, ground=True).rules
    assert rules.heights.ground[2].tolist() == [False, False, True]


def test_tileds_blanks_are_free_cells_of_a_drawing(tmp_path):
    (path := tmp_path / "sketch.csv").write_text("0,-1\n-1,2\n")
    assert girih.count(girih.load(DIGITS, complete=path)) == 9


@pytest.mark.parametrize(
    ("name", "dtype", "step"),
    [
        ("a.png", "u2", 1),
        ("a.png", "u2", 300),
        ("a.tif", "u2", 1),
        ("a.tif", "i4", 70000),
        ("a.tif", "f4", 1),
    ],
)
def test_a_label_image_has_a_tile_for_each_number(tmp_path, name, dtype, step):
    Image.fromarray((LABELS * step).astype(dtype)).save(path := tmp_path / name)
    problem = girih.load(path, n=2)
    assert problem.tile_names == ("0", str(step), str(2 * step))
    assert read_level(path, problem.palette).values.tolist() == (LABELS * step).tolist()
    assert girih.verify(problem, path) == []


def test_grey_art_of_16_bits_keeps_its_colours(tmp_path):
    Image.fromarray(np.array([[0, 0x8001, 0xFFFE]], "u2")).save(tmp_path / "a.png")
    assert read_level(tmp_path / "a.png").tile_names == ("#000000", "#808080", "#ffffff")


@pytest.mark.parametrize("step", [1, 200])
def test_labels_in_16_bit_colour_are_refused_and_not_merged(tmp_path, step):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\0" + row.repeat(3).astype(">u2").tobytes() for row in LABELS * step)
    head = struct.pack(">4sIIBBBBB", b"IHDR", 8, 6, 16, 2, 0, 0, 0)
    chunks = map(chunk, [head, b"IDAT" + zlib.compress(rows), b"IEND"])
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
    with pytest.raises(girih.InputError, match="save labels as 16-bit grey"):
        girih.load(tmp_path / "a.png")


def test_labels_are_not_cut_into_tiles_of_one_black():
    with pytest.raises(girih.InputError, match="holds labels"):
        girih.load(Image.fromarray(LABELS.astype("u2")), tile_size=2)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_label_image_is_a_mask(tmp_path, dtype):
    Image.fromarray(LABELS.astype(dtype)).save(tmp_path / "a.png")
    assert read_mask(tmp_path / "a.png").tolist() == (LABELS > 0).tolist()


@pytest.fixture(scope="module")
def art():
    with Image.open(SAMPLES / "dungeon/example.png") as image:
        return image.convert("RGB")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.jpg", {"quality": 100}, "a JPEG"),
        ("a.webp", {"quality": 100}, "a lossy WebP"),
        ("a.webp", {"xmp": b"<x/>"}, "a lossy WebP"),
        ("a.tif", {"compression": "jpeg"}, "a TIFF that holds a JPEG"),
    ],
)
def test_a_lossy_picture_is_refused_by_its_format(tmp_path, art, name, options, cause):
    art.save(path := tmp_path / name, **options)
    for use in (girih.load, lambda path: girih.verify(girih.load(art), path)):
        with pytest.raises(girih.InputError, match=f"this is {cause}.*save the original as PNG"):
            use(path)
    assert read_mask(path).shape == art.size[::-1]


def test_a_lossless_webp_is_an_example(tmp_path, art):
    art.save(tmp_path / "a.webp", lossless=True)
    assert girih.load(tmp_path / "a.webp").tile_names == girih.load(art).tile_names


def test_enlarged_pixel_art_is_named_as_such(art):
    twice, four_times = (art.resize(np.multiply(art.size, k).tolist(), 0) for k in (2, 4))
    with pytest.warns(Notice, match="enlarged.*2x2 blocks.*tile_size 2"):
        girih.load(twice)
    with pytest.raises(girih.InputError, match=r"enlarged.*4x4 blocks.*tile_size 4"):
        girih.load(four_times)
    with pytest.warns(Notice, match="enlarged"):
        girih.load(four_times, n=5)
    cut = girih.load(four_times, tile_size=4, n=3, symmetry=8, wrap_input=True)
    assert len(cut.rules.patterns) == len(girih.load(art).rules.patterns)


@pytest.mark.parametrize("change", ["BILINEAR", "BICUBIC", "LANCZOS", "once a JPEG"])
@pytest.mark.parametrize("colours", [2, 256])
def test_smoothed_pixel_art_is_named_as_such(art, change, colours):
    art = art.crop((0, 0, 20, 20)).quantize(colours).convert("RGB")
    if change == "once a JPEG":
        art.save(file := io.BytesIO(), "JPEG")
        changed = np.array(Image.open(file))
    else:
        changed = art.resize((40, 40), Image.Resampling[change])
    with warnings.catch_warnings(action="error", category=Notice):  # noqa: SIM117
        with pytest.raises((girih.InputError, Notice), match="smoothed, scaled or compressed"):
            girih.load(changed)


@pytest.mark.filterwarnings("error")
def test_real_pixel_art_and_labels_raise_no_doubt(corpus):
    paths = [*corpus.glob("gumin/samples/*.png"), *SAMPLES.glob("**/example.png")]
    labels = Image.fromarray(np.random.default_rng(1).integers(100, size=(32, 32), dtype="u1"))
    for source in [labels, *(path for path in paths if path.stem != "ScaledMaze")]:
        assert len(girih.load(source, n=1).palette) > 1


@pytest.mark.parametrize("text", ["0,1,2\n2,2,1\n1,0,0\n", "0,1\n0,0\n"])
def test_a_short_row_that_may_be_a_header_is_not_read_in_silence(tmp_path, text):
    (path := tmp_path / "level.csv").write_text(text)
    with pytest.warns(Notice, match=r"level\.csv: it is read as tiles, though row 1"):
        assert read_level(path).names.tolist() == [line.split(",") for line in text.split()]


@pytest.mark.parametrize(
    "text", ["sea sand land\nsea sea sand\n", "A B C\nC A B\n", "up  down\nup up\n"]
)
def test_names_between_spaces_are_an_example(tmp_path, text):
    (path := tmp_path / "level.txt").write_text(text)
    assert read_level(path).names.tolist() == [line.split() for line in text.splitlines()]


def test_text_that_may_be_names_or_characters_says_so(tmp_path):
    (path := tmp_path / "level.txt").write_text("wall door\ndoor wall\n")
    with pytest.raises(girih.InputError, match="names between spaces, or a character for each"):
        read_level(path)
    words, letters = ({"tiles": {n: {} for n in names}} for names in (["wall", "door"], "waldor"))
    assert read_level(path, girih.load(words).palette).size == (2, 2)
    assert read_level(path, girih.load(letters).palette).size == (9, 2)


def test_text_tells_a_hole_from_a_tile_that_is_a_space(tmp_path):
    problem = girih.load({"tiles": {" ": {}, "#": {}}}, mask=LABELS)
    (result := girih.solve(problem, seed=1)).save(path := tmp_path / "level.txt")
    assert read_level(path).names.tolist() == result.level.names.tolist()


@pytest.mark.filterwarnings("error")
def test_shaded_pixel_art_and_a_tiny_ramp_raise_no_doubt():
    ramp = np.arange(27, dtype=np.uint8).reshape(3, 3, 3)
    for source in [ramp, *(SAMPLES / f"pipes/pipes/{name}.png" for name in ("crossing", "valve"))]:
        assert len(girih.load(source, n=1).palette) > 8


@pytest.mark.parametrize("mark", ["\t", ",", ";", " "])
def test_symbols_from_a_spreadsheet_are_a_table(tmp_path, mark):
    rows = ["###", "#.#"]
    (path := tmp_path / "level.txt").write_text("".join(mark.join(row) + "\n" for row in rows))
    assert read_level(path).names.tolist() == [list(row) for row in rows]


@pytest.mark.parametrize("text", ["XX XX\nX  X\n", "[[1 2]\n [2 1]]\n"])
def test_a_drawing_with_a_short_line_is_not_taken_for_a_table(tmp_path, text):
    (path := tmp_path / "level.txt").write_text(text)
    with pytest.raises(girih.InputError, match="row 2 has"):
        read_level(path)


def test_an_enlarged_level_whose_note_is_lost_gets_a_notice(art):
    problem = girih.load(art, n=1)
    with pytest.warns(Notice, match="each pixel is read as a cell.*3x3 blocks"):
        girih.verify(problem, art.resize(np.multiply(art.size, 3).tolist(), 0))


def test_letters_over_numbers_are_a_heading(tmp_path):
    (path := tmp_path / "level.csv").write_text("x,y,z\n2,2,1\n1,0,0\n")
    with pytest.raises(girih.InputError, match="row 1 is a heading"):
        read_level(path)


@pytest.mark.parametrize(
    "name", ["\u26f0\ufe0f", "e\u0301", "\U0001f9d1\U0001f3fd\u200d\U0001f33e"]
)
def test_a_character_of_several_code_points_is_one_cell(tmp_path, name):
    (path := tmp_path / "a.txt").write_text(text := f"#{name}{name}\n{name}##\n", "utf-8")
    problem = girih.load(path, n=2, size_of=path)
    assert (problem.grid.size, problem.tile_names) == ((3, 2), ("#", name))
    girih.solve(problem, seed=1, repair=path).save(path)
    assert path.read_text("utf-8") == text
