import inspect
import subprocess
import sys

import numpy as np
import pytest

import girih
from girih.solvers.options import BUILT_IN_OPTIONS

FREE = {"tiles": {"A": {}, "B": {}}}
COAST = {"tiles": {"W": {}, "S": {}, "L": {}}, "adjacency": {"forbid": [["W", "L"]]}}


def weighted(a, b):
    return {"tiles": {"A": {"weight": a}, "B": {"weight": b}}}


def test_public_names_exist_and_load_lazily():
    assert all(hasattr(girih, name) for name in girih.__all__)
    code = "import sys, girih.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("art", "variants"), [([[1, 2], [3, 4]], 8), ([[1, 1], [1, 1]], 1)])
def test_variants_follow_from_the_art(art, variants):
    image = np.dstack([np.array(art, np.uint8)] * 3)
    problem = girih.load({"tiles": {"t": {"image": image, "rotate": True, "mirror": True}}})
    assert len(problem.tile_names) == variants


def test_a_partly_drawn_level_comes_back_as_indices_and_names():
    result = girih.solve(girih.load(COAST, complete=["W?L"]))
    assert [result.tile_names[tile] for tile in result.tiles[0]] == ["W", "S", "L"]


def test_weights_are_odds():
    problem = girih.load(weighted(3, 1), size=(1, 1))
    share = np.mean([girih.solve(problem, seed=seed).tiles == 0 for seed in range(2000)])
    assert share == pytest.approx(0.75, abs=0.03)


def test_weight_zero_is_a_last_resort():
    problem = girih.load(weighted(1, 0), size=(4, 4), constraints=[girih.Pin(tiles="B", at=[1, 2])])
    assert np.argwhere(girih.solve(problem, seed=1).tiles == 1).tolist() == [[2, 1]]


def test_without_weights_every_cell_is_decided_and_every_seed_differs():
    problem = girih.load(FREE, size=(8, 8))
    levels = np.array([girih.solve(problem, seed=seed).tiles for seed in range(100)])
    assert set(levels.ravel()) == {0, 1}
    assert len(np.unique(levels, axis=0)) == 100


@pytest.mark.parametrize(("a", "b"), [(0, 1), (70, -3)])
def test_integer_arrays_in_and_out(a, b):
    drawing = np.array([[a, -1, -1], [-1, -1, -1]])
    example = np.array([[a, b], [b, a]])
    result = girih.solve(girih.load(example, wrap_input=True, complete=drawing))
    assert np.asarray(result).tolist() == result.values.tolist() == [[a, b, a], [b, a, b]]
    exact = girih.load(example, n=2, size=np.array([2, 2]))
    assert girih.solve(exact).values.tolist() == example.tolist()


def test_verify_takes_indices_rows_and_results():
    problem = girih.load(COAST, size=(3, 1))
    assert girih.verify(problem, girih.solve(problem)) == []
    assert [found.cells for found in girih.verify(problem, np.array([[1, 0, 2]]))] == [
        [[1, 0], [2, 0]]
    ]
    assert [found.kind for found in girih.verify(problem, ["WS", "LS"])] == ["adjacency"]
    assert [(found.kind, found.cells) for found in girih.verify(problem, ["WX"])] == [
        ("tile", [[1, 0]])
    ]


def test_only_a_solved_result_has_a_picture():
    assert girih.solve(girih.load(FREE))._repr_png_().startswith(b"\x89PNG")
    result = girih.solve(girih.load(COAST, complete=["WL"]))
    assert result._repr_png_() is None
    with pytest.raises(girih.InputError, match="unsatisfiable"):
        result.image()


def test_a_path_in_place_of_a_problem_is_an_input_error():
    for call in (girih.solve, girih.count, girih.lint, girih.marginals, girih.World):
        with pytest.raises(girih.InputError, match="call `load` first"):
            call("coast.toml")


def test_a_files_options_for_another_backend_give_way_but_a_callers_do_not():
    problem = girih.load({"tiles": {"A": {}, "B": {}}, "solve": {"order": "scanline"}}, size=2)
    assert girih.solve(problem, "csp").status == "solved"
    with pytest.raises(girih.InputError, match='unknown option for csp: "order"'):
        girih.solve(problem, "csp", order="fewest")
    with pytest.raises(girih.InputError, match='did you mean "fewest"'):
        girih.solve(problem, order="fewer")


def test_an_integer_example_is_read_by_its_values_or_refused_if_that_is_unclear():
    problem = girih.load(np.array([[1, 2, 3], [3, 1, 1]]), n=1, size=(6, 6))
    result = girih.solve(problem, seed=1)
    assert girih.verify(problem, result.tiles) == girih.verify(problem, result.values) == []
    assert (girih.solve(problem, repair=result.values).tiles == result.tiles).all()
    with pytest.raises(girih.InputError, match="tile indices or the tiles' own values"):
        girih.solve(problem, repair=np.ones((6, 6), int))
    again = girih.load(np.array([[1, 2, 3]]), n=1, complete=result)
    assert (girih.solve(again).values == result.values).all()


def test_an_example_of_one_window_teaches_its_pairs():
    problem = girih.load(np.array([[0, 1], [1, 0]]), size=(5, 4))
    assert repr(problem) == "<Problem 5x4 square, 2 tiles, 2 patterns, 0 constraints>"
    values = girih.solve(problem).values
    assert (values[1:] != values[:-1]).all()


def test_signatures_and_docstrings_show_every_keyword():
    for function in (girih.load, girih.solve, girih.export):
        for keyword in inspect.signature(function).parameters:
            assert f"{keyword}: " in function.__doc__
    assert all(f"`{option}`" in girih.solve.__doc__ for option in BUILT_IN_OPTIONS)
    with pytest.raises(girih.InputError, match='did you mean "size"'):
        girih.load(FREE, sise=3)


@pytest.mark.parametrize("backend", ["auto", "wfc", "asp", "cpsat", "csp", "gibbs"])
def test_a_huge_bound_is_no_crash(backend):
    huge, ends = 10**30, ([0, 0], [2, 1], "A")
    for status, constraint in [
        ("solved", girih.Count("A", max=huge)),
        ("solved", girih.Path(*ends, max_length=huge)),
        ("solved", girih.Separation("A", huge)),
        ("solved", girih.MaxRun("A", huge)),
        ("unsatisfiable", girih.Count("A", min=huge)),
        ("unsatisfiable", girih.Count("A", min=huge, max=huge)),
        ("unsatisfiable", girih.Path(*ends, min_length=huge)),
    ]:
        problem = girih.load(FREE, size=(3, 2), constraints=[constraint])
        assert girih.solve(problem, backend, 1).status == status
