import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import girih
from girih.models.slots import pattern_relation
from girih.problem_file.gumin_jobs import job_of, read_entries

REFERENCE = json.loads((Path(__file__).parents[1] / "reference/gumin-samples.json").read_text())
ENTRIES = REFERENCE["entries"]


@pytest.mark.parametrize(
    "number", range(len(ENTRIES)), ids=[entry["attributes"]["name"] for entry in ENTRIES]
)
def test_every_entry_of_samples_xml_matches_the_reference_and_is_solved(corpus, number):
    expected = ENTRIES[number]
    job = job_of(read_entries(corpus / "gumin/samples.xml")[number], corpus / "gumin")
    problem = girih.load(job.source, **job.flags)
    assert problem.grid.size == (expected["width"], expected["height"])
    assert len(problem.rules.patterns) == expected["patterns"]
    assert problem.rules.weights.sum() == pytest.approx(expected["sum_weights"])
    pairs = [pattern_relation(problem.rules, axis).pair_count for axis in problem.grid.axes]
    assert pairs == [expected["pairs_left_right"], expected["pairs_above_below"]]
    result = girih.solve(problem, seed=1, **job.options)
    if (expected["attributes"]["name"], expected["width"]) == ("Chess", 47):
        assert result.status == "unsatisfiable"
    else:
        assert result.status == "solved"
        assert len(np.unique(result.tiles)) > 1


@pytest.mark.parametrize(
    "name", ["Castle", "Circles", "Circuit", "FloorPlan", "Knots", "Rooms", "Summer"]
)
def test_a_picture_of_a_tileset_reads_back(corpus, tmp_path, name):
    problem = girih.load(corpus / f"gumin/tilesets/{name}.xml", size=(9, 7))
    girih.solve(problem, seed=1).save(tmp_path / "level.png", scale=2)
    assert girih.verify(problem, tmp_path / "level.png") == []


def tileset(path, tiles, rules="", more=""):
    path.write_text(f"<set {more}><tiles>{tiles}</tiles><neighbors>{rules}</neighbors></set>")
    return path


@pytest.mark.parametrize(
    ("letter", "variants"), [("X", 1), ("I", 2), ("\\", 2), ("T", 4), ("L", 4), ("F", 8), ("P", 8)]
)
def test_each_variant_has_the_whole_weight(tmp_path, letter, variants):
    path = tileset(tmp_path / "a.xml", f'<tile name="a" symmetry="{letter}" weight="2.5"/>')
    problem = girih.load(path)
    assert problem.tile_names == tuple(f"a {number}" for number in range(variants))
    assert problem.palette.weights.tolist() == [2.5] * variants


def test_the_old_layout_turns_art_counter_clockwise_and_p_mirrors_first(tmp_path):
    art = np.array([[10, 20], [30, 40]], np.uint8)
    Image.fromarray(art).save(tmp_path / "a.png")
    f, p = (
        girih.load(tileset(tmp_path / "data.xml", f'<tile name="a" symmetry="{letter}"/>')).palette
        for letter in "FP"
    )
    assert f[1].art[..., 0].tolist() == [[20, 40], [10, 30]]
    assert f[5].art[..., 0].tolist() == np.fliplr(np.rot90(art)).tolist()
    assert p[5].art[..., 0].tolist() == np.rot90(np.fliplr(art)).tolist()


@pytest.mark.parametrize(
    ("tiles", "rules", "message"),
    [
        ('<tile name="a" symmetry="Q"/>', "", 'unknown symmetry "Q"'),
        ('<tile name="a" weight="x"/>', "", "not a number"),
        ('<tile name="a" weight="-1"/>', "", "0 or more"),
        ("<tile/>", "", "has no name"),
        ('<tile name="wall"/>', '<neighbor left="wal" right="wall"/>', 'did you mean "wall"'),
        ('<tile name="a"/>', '<neighbor left="a 9" right="a"/>', "from 0 to 7"),
        ("<tile", "", "cannot read the XML"),
    ],
)
def test_a_bad_tileset_is_named_with_the_cause(tmp_path, tiles, rules, message):
    with pytest.raises(girih.InputError, match=rf"bad\.xml: .*{message}"):
        girih.load(tileset(tmp_path / "bad.xml", tiles, rules))
