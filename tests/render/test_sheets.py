"""Pictures laid out in grids, marked cells, and what `inspect` says of tiles."""

import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import girih
from girih.cli import app
from girih.models.level import Level
from girih.render import rule_sheet
from girih.render.overlays import draw_framed
from girih.render.sheets import laid_out, written

MARK = (225, 29, 46, 255)


def test_each_row_and_column_fits_its_largest_picture():
    sizes = [(3, 1), (1, 2), None, (2, 4), (1, 1)]
    pictures = [size and Image.new("RGBA", size, (n, 0, 0, 255)) for n, size in enumerate(sizes, 1)]
    rows = ["".join(map(str, row)) for row in np.asarray(laid_out(pictures, 2, gap=0))[..., 0]]
    assert rows == ["11120", "00020", *["00044"] * 4, "50000"]
    assert laid_out(pictures, gap=1).size == (1 + 4 + 2 + 1, 1 + 3 + 5)


def test_letters_beyond_ascii_can_be_told_apart():
    assert len({written([letter]).tobytes() for letter in "█░éяжλ"}) == 6


@pytest.mark.parametrize("shape", [(2, 3), (2, 1, 3)])
def test_just_the_marked_cells_are_framed(shape):
    palette = Level.from_rows(["ab"]).palette
    level = Level(np.reshape([0, 1, -1, -1, 1, 0], shape), palette)
    marks = (np.asarray(draw_framed(level, [1, 2])) == MARK).all(axis=2)
    cells = marks.reshape(len(marks) // 48, 48, -1, 48).swapaxes(1, 2).reshape(-1, 48, 48)
    assert np.flatnonzero(cells[:, 0, 24]).tolist() == [1, 2]
    assert np.flatnonzero(cells[:, 24, 24]).tolist() == [2]


def inspected(path, *flags):
    return json.loads(CliRunner().invoke(app, ["inspect", str(path), "--json", *flags]).stdout)


@pytest.mark.parametrize("flags", ["--n 2", "--n 2 --symmetry all", "--model adjacent"])
def test_a_share_is_of_the_examples_cells_under_any_model(flags, tmp_path):
    (tmp_path / "example.txt").write_text("aaab\naacb\naaab\n")
    text = '[sample]\npath = "example.txt"\n[tiles]\nb = {weight = 9}\n[tags]\nrare = ["b", "c"]'
    (tmp_path / "p.toml").write_text(text)
    report = inspected(tmp_path / "p.toml", *flags.split())
    shares = {tile["name"]: tile["share"] for tile in report["tile_list"]}
    assert shares == pytest.approx({"a": 8 / 12, "b": 3 / 12, "c": 1 / 12})
    assert report["tag_list"] == [{"tag": "rare", "share": pytest.approx(1 / 3), "tiles": 2}]
    assert "66.7%" in CliRunner().invoke(app, ["inspect", str(tmp_path / "p.toml")]).stdout


def test_authored_tiles_have_weights_and_aims_but_no_share(tmp_path):
    (path := tmp_path / "p.toml").write_text('[tiles]\na = {weight = 3}\nb = {share = "60%"}')
    report = inspected(path)
    assert [(tile["share"], tile["weight"]) for tile in report["tile_list"]] == [
        (None, 3),
        (None, 1),
    ]
    assert report["aims"] == [{"tiles": ["b"], "share": 0.6}]
    assert '60% "b"' in CliRunner().invoke(app, ["inspect", str(path)]).stdout


def test_a_long_name_is_whole_in_the_table_and_on_the_sheet(tmp_path, monkeypatch):
    name = "woodland_ground:139+++woodland_village:253+++++collision:1" * 2
    (path := tmp_path / "p.toml").write_text(f'[tiles]\n"{name}" = {{tags = "wet"}}\n" " = {{}}')
    lines = []
    monkeypatch.setattr(
        rule_sheet, "written", lambda text, *a, **k: written(map(noted, text), *a, **k)
    )

    def noted(line):
        lines.append(line)
        return line

    done = CliRunner().invoke(app, ["inspect", str(path), "-o", str(tmp_path / "sheet.png")])
    assert name in done.stdout
    assert name in "".join(lines) and name not in lines
    assert {"wet", "' '", "weight 1"} <= set(lines)
    assert not any(line.startswith("+") for line in lines)


def test_a_real_maps_shares_add_up(corpus):
    path = corpus / "maps/phaser/post-1/assets/tilemaps/tuxemon-town.tmx"
    shares = {tile["name"]: tile["share"] for tile in inspected(path)["tile_list"]}
    assert sum(shares.values()) == pytest.approx(1)
    assert [40 * 40 * share for share in shares.values()] == pytest.approx(
        girih.load(path, model="adjacent").rules.counts
    )
