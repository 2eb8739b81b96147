import math

import numpy as np
import pytest
from PIL import Image

import girih

TILES = {"tiles": {"a": {}, "b": {"weight": 2}}, "grid": {"size": [3, 1]}}


def factors(*scores):
    return girih.load({**TILES, "score": list(scores)}).cell_factors.dense().T.tolist()


def test_pairs_override_same_and_know_their_direction():
    potentials = {"same": 2, "pairs": [["a", "b", 5], ["a", "above", "a", 7]]}
    pairs = girih.load({**TILES, "potentials": potentials}).potentials.pairs
    assert [pairs[axis].dense().tolist() for axis in "xy"] == [[[2, 5], [5, 2]], [[7, 5], [5, 2]]]


@pytest.mark.parametrize("backend", ["wfc", "csp", "gibbs"])
def test_every_result_has_its_log_score(backend):
    spec = {**TILES, "potentials": {"same": 3}, "score": [{"tiles": "a", "value": 5}]}
    result = girih.solve(girih.load(spec, complete=["abb"]), backend)
    assert result.log_score == result.stats["log_score"] == pytest.approx(math.log(5 * 2 * 2 * 3))


def test_a_factor_of_0_is_a_rule():
    problem = girih.load({**TILES, "potentials": {"pairs": [["a", "left-of", "b", 0]]}})
    assert girih.count(problem) == 4
    assert girih.verify(problem, ["abb"])
    scores = [{"tiles": "a", "value": 0, "at": [0, 0]}, {"tiles": "b", "map": [[1, 1, 0]]}]
    assert girih.count(girih.load({**TILES, "score": scores})) == 2


def test_scores_multiply_in_their_regions():
    assert factors(
        {"tiles": "a", "value": 2},
        girih.Score(tiles=["a", "b"], value=3, at=[-1, 0]),
        {"level": ["bab"], "value": 5},
        {"tiles": "b", "value": 7, "within": {"level": ["xyy"], "tiles": "x"}},
    ) == [[2, 10, 6], [35, 1, 15]]


def test_a_map_reads_the_same_however_it_is_saved(tmp_path):
    grey = np.array([[0, 51, 255]], np.uint8)
    Image.fromarray(grey).save(tmp_path / "grey.png")
    Image.fromarray(grey).convert("RGBA").save(tmp_path / "rgba.png")
    Image.fromarray(grey).convert("P").save(tmp_path / "palette.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    np.save(tmp_path / "floats.npy", grey / 255)
    np.save(tmp_path / "bytes.npy", grey)
    for source in [grey, *tmp_path.iterdir()]:
        assert factors({"tiles": "a", "map": source, "value": [1, 11]})[0] == pytest.approx(
            [1, 3, 11]
        )


def test_a_map_is_stretched_over_the_grid():
    assert factors({"tiles": "a", "map": [[1, 3]]})[0] == pytest.approx([1, 2, 3])


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"potentials": {"same": -1}}, r"\[potentials\]: a factor must be 0, or from"),
        ({"potentials": {"same": math.nan}}, "a factor must be"),
        ({"potentials": {"pairs": [["a", "b"]]}}, r"must be \[a, b, factor\]"),
        ({"potentials": {"pairs": [["a", "abov", "b", 2]]}}, 'did you mean "above"'),
        ({"score": [{"tiles": "c", "value": 2}]}, 'score 1: unknown tile or tag "c"'),
        ({"score": [{"value": 2}]}, "score 1: give either tiles or level"),
        ({"score": [{"tiles": "a"}]}, "value must be one number"),
        ({"score": [{"tiles": "a", "map": [[9]], "value": [1, 2]}]}, "the map reaches 9"),
        ({"score": [{"tiles": "a", "map": [[math.nan]]}]}, "finite numbers"),
        ({"score": [{"tiles": "a", "map": "missing.png"}]}, "missing.png: No such file"),
    ],
)
def test_bad_tables(tables, message):
    with pytest.raises(girih.InputError, match=message):
        girih.load({**TILES, **tables})
