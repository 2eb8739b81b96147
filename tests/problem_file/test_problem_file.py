import json
import pickle

import numpy as np
import pytest
from PIL import Image

import girih

FREE = "[tiles]\nwater = {}\nland = {}\n"
PIN = f'{FREE}[[constraint]]\nkind = "pin"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there are no rules"),
        ("[tiles", "cannot read the TOML"),
        ("[tile]", 'did you mean "tiles"'),
        ("[tiles]\na = {wieght = 1}", r'\[tiles.a\].*did you mean "weight"'),
        ("[tiles]\na = 1", "expected table"),
        ("[tiles]\na = {weight = nan}", "weight must be"),
        ('[tiles]\na = {color = "red"}', "not a colour"),
        ('[tiles]\na = {edges = ["a"]}', "edges must be 4"),
        ('[tiles]\na = {exits = ["nort"]}', 'did you mean "north"'),
        ('[tiles]\na = {image = "no.png"}', "no.png: No such file"),
        ('[tiles]\na = {tags = ["b"]}\nb = {}', "both a tile and a tag"),
        ('[sample]\nrows = ["AB", "A"]', "row 2 has 1"),
        ('[sample]\nrows = ["AB"]\nmodel = "adjcent"', 'did you mean "adjacent"'),
        ('[sample]\nrows = ["AB"]\nn = 3', "too small"),
        ('[sample]\npath = "*.png"', "no file matches"),
        ("[sample]\npath = 3", "a level must be"),
        ("[tileset]", "needs the key path"),
        (FREE + "[grid]\nsize = [0, 3]", "above 0"),
        (FREE + '[grid]\nsize = "big"', "size: expected array"),
        (FREE + '[grid]\nsize = [2, 2]\nkind = "cube"', "cannot have the size"),
        (FREE + '[grid]\nsize = [2, 2]\nmask = ["#"]', "mask is 1x1"),
        (FREE + '[adjacency]\nforbid = [["watr", "land"]]', 'did you mean "water"'),
        (FREE + '[tags]\nwet = ["watr"]', 'did you mean "water"'),
        (FREE + '[[constraint]]\nkind = "conected"', 'did you mean "connected"'),
        (FREE + '[[constraint]]\nkind = "check"\nfunction = "print"', "Python function"),
        (FREE + '[[constraint]]\nkind = "mirror"\naxis = "w"', 'unknown axis "w"'),
        (PIN + 'tiles = "lnd"', 'constraint 1.*did you mean "land"'),
        (PIN + 'tiles = "land"\nat = [99, 0]', "outside"),
        (PIN + 'tiles = "land"\nwithin = {levl = "a"}', 'did you mean "level"'),
    ],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(girih.InputError, match=rf"^\S*bad\.toml: .*{message}"):
        girih.load(tmp_path / "bad.toml")


def test_paths_are_relative_to_the_file_and_flags_override_it(tmp_path):
    folder = tmp_path / "a [folder]"
    folder.mkdir()
    (folder / "one.txt").write_text("--\nXX\n")
    (folder / "two.txt").write_text("-o\nXX\n")
    (folder / "moves.json").write_text(json.dumps({"solid": ["X", "Q"], "jumps": [[[0, -1]]]}))
    Image.fromarray(np.array([[0, 255, 255], [255] * 3], np.uint8)).save(folder / "mask.png")
    (folder / "p.toml").write_text(
        '\ufeff[sample]\npath = "*.txt"\nn = 2\n[grid]\nmask = "mask.png"\n[solve]\nseed = 4\n'
        '[[constraint]]\nkind = "path"\nfrom = [1, 0]\nto = [2, 0]\nmoves = "moves.json"\n',
        encoding="utf-8",
    )
    problem = pickle.loads(pickle.dumps(girih.load(folder / "p.toml", n=(2, 1))))
    assert (problem.tile_names, problem.rules.window) == (("-", "X", "o"), (1, 2))
    assert problem.grid.mask.tolist() == [[False, True, True], [True] * 3]
    assert problem.constraints[0].moves.solid == ["X"]
    assert girih.solve(problem).seed == 4


def test_only_pixels_are_turned_and_wrapped_by_default():
    pixels = np.arange(27, dtype=np.uint8).reshape(3, 3, 3)
    assert girih.load(pixels).rules.counts.sum() == 9 * 8
    assert girih.load(pixels, ground=True).rules.counts.sum() == 9 * 2
    assert girih.load(pixels[..., 0]).rules.counts.sum() == 1


def test_default_sizes():
    assert girih.load(["AB", "BA"]).grid.size == (48, 48)
    assert girih.load({"tiles": {"a": {}}}).grid.size == (24, 24)
    assert girih.load(["AA", "AA", "AA", "BB"], n=2, by_row=True).grid.size == (48, 4)
    assert girih.load(["AB", "BA"], complete=["A??"]).grid.size == (3, 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"sise": 3}, 'did you mean "size"'),
        ({"subset": "a"}, "only to a tileset"),
        ({"free": "x"}, 'unknown tile or tag "x"'),
        ({"complete": ["A?"], "size": (3, 3)}, "cannot be 3x3"),
    ],
)
def test_a_flag_is_never_dropped(flags, message):
    with pytest.raises(girih.InputError, match=message):
        girih.load(["AB", "BA"], **flags)


@pytest.mark.parametrize("sample", [{}, {"rows": ["AB", "BA"]}])
def test_a_negative_example_outlives_match_edges(sample):
    tables = {
        "sample": sample | {"negative": ["AB"]},
        "tiles": {name: {"color": "#336699"} for name in "AB"},
        "adjacency": {"match_edges": True},
    }
    assert girih.count(girih.load(tables, size=(2, 1))) == 3
