"""Every complete backend, in every mode, gives the same answers as enumeration."""

import json
from itertools import product
from pathlib import Path

import pytest

import girih
from girih.solvers import _BUILT_IN, backend_named
from girih.solvers.backend import Lister
from tests.brute import Brute
from tests.tiny import KINDS, all_levels, tiny
from tests.tiny_spaces import MAKERS, tiny_space

CASES = Path(__file__).parent / "cases"
COUNTS = {
    case: count
    for case, count in json.loads((CASES / "counts.json").read_text()).items()
    if not case.startswith("spaces/wang")
}
COMPLETE = [name for name in _BUILT_IN if isinstance(backend_named(name), Lister)]
WFC_MODES = [
    {"backend": "wfc", "propagator": propagator, "order": order, "local_repair": repair}
    for propagator, order, repair in product(
        ["ac4", "bitset"], ["entropy", "fewest", "scanline"], [False, True]
    )
]
MODES = [{"backend": name} for name in COMPLETE] + WFC_MODES


@pytest.fixture(params=MODES, ids=lambda mode: "-".join(map(str, mode.values())))
def mode(request):
    return request.param


def expected_status(count):
    return "solved" if count else "unsatisfiable"


@pytest.mark.parametrize("case", COUNTS)
def test_known_cases(case, mode):
    problem = girih.load(CASES / f"{case}.toml")
    assert girih.solve(problem, seed=1, **mode).status == expected_status(COUNTS[case])
    if not mode.get("local_repair"):  # listing never repairs
        assert girih.count(problem, **mode) == COUNTS[case]


@pytest.mark.parametrize("seed", range(4 * len(KINDS)))
def test_random_problems(seed, mode):
    assert_same_levels(tiny(seed)[0], all_levels(seed), seed, mode)


@pytest.mark.parametrize("backend", [name for name in COMPLETE if name != "auto"])
@pytest.mark.parametrize(("space", "seed"), list(product(MAKERS, range(len(KINDS)))))
def test_random_problems_on_other_grids(space, seed, backend):
    problem, _, expected = tiny_space(space, seed)
    assert_same_levels(problem, expected, seed, {"backend": backend})


def assert_same_levels(problem, expected, seed, mode):
    result = girih.solve(problem, seed=seed, **mode)
    assert result.status == expected_status(len(expected))
    assert not expected or tuple(result.tiles.flat) in expected
    if not mode.get("local_repair"):
        listed = [tuple(level.tiles.flat) for level in girih.levels(problem, seed=seed, **mode)]
        assert sorted(listed) == sorted(expected)


def test_patterns_that_differ_only_beyond_the_grid_do_not_multiply_the_work(mode):
    sample = {"rows": ["BAAAB", "AAABA", "AABAA"], "n": 3, "wrap_input": True, "symmetry": 8}
    spec = {"sample": sample, "grid": {"size": [8, 1]}}
    assert girih.count(girih.load(spec), **mode) == len(Brute(spec).levels())


def test_a_python_check_is_honoured(mode):
    problem = girih.load({"tiles": {"A": {}, "B": {}}, "grid": {"size": [2, 2]}})
    problem = problem.with_constraints([girih.Check(is_diagonal)])
    assert girih.count(problem, **mode) == 2
    assert is_diagonal(girih.solve(problem, seed=1, **mode))


def is_diagonal(level):
    return (level.tiles == level.tiles[::-1, ::-1]).all() and len(set(level.tiles.flat)) == 2
