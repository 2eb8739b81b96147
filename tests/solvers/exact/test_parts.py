"""Levels that are too large for one formula: drafts by blocks, and windows that mend them."""

from dataclasses import replace

import numpy as np
import pytest

import girih
from girih import Acyclic, Connected, Count, Loops, MaxRun, Path, Pin, Reachable, Separation
from girih.solvers import backend_named
from girih.solvers.backend import Run
from girih.solvers.exact import portfolio
from girih.solvers.exact.searcher import Wanted
from girih.solvers.exact.value_order import shuffle

pytestmark = pytest.mark.parametrize("backend", ["cpsat", "asp"])

TILES = {"tiles": {"A": {}, "B": {"weight": 1.5}, "C": {"weight": 0.02}, "D": {"weight": 0.02}}}
CORNERS = [0, 0], [-1, -1]
CASES = {
    "tree": [Connected("B"), Acyclic("B")],
    "loops": [Connected("B"), Loops("B", min=2, max=3)],
    "ends in walls": [Path(*CORNERS, "B", min_length=40)],
    "ends that move": [Path("C", "D", ["B", "C", "D"], min_length=25, max_length=30)],
    "targets": [Pin("B", at=[0, 0]), Reachable([0, 0], "C", ["B", "C"]), Count("C", min=4)],
    "clauses": [MaxRun("A", 2), MaxRun("B", 3), Separation("C", 6)],
}


@pytest.fixture
def no_whole_search(monkeypatch):
    monkeypatch.setattr(portfolio.Portfolio, "_whole", lambda *_: pytest.fail("searched whole"))


@pytest.mark.usefixtures("no_whole_search")
@pytest.mark.parametrize("case", CASES)
def test_windows_meet_each_kind_of_constraint(backend, case):
    result = girih.solve(girih.load(TILES, size=18, constraints=CASES[case]), backend, 1)
    assert result.status == "solved"
    assert result.stats["blocks"] > 0


@pytest.mark.usefixtures("no_whole_search")
@pytest.mark.parametrize("name", ["dungeon", "platformer", "kingdom", "quest"])
def test_a_sample_needs_only_small_formulas(backend, name):
    result = girih.solve(girih.load(f"samples/{name}/{name}.toml"), backend, 4, time_limit=120)
    assert result.status == "solved"
    assert result.stats["variables"] < 30_000


def test_a_side_view_has_its_ground_at_the_bottom(backend):
    names = girih.solve(girih.load("samples/ladders/ladders.toml"), backend, 5).level.names
    assert (names[-1] == "X").all()
    assert (names[0] == ".").all()


def test_a_seed_gives_the_same_level_by_parts(backend):
    problem = girih.load(TILES, size=16, constraints=CASES["tree"])
    levels = [girih.solve(problem, backend, seed).tiles.tobytes() for seed in (1, 1, 2)]
    assert levels[0] == levels[1] != levels[2]


def test_the_solver_makes_the_choices_of_a_draft(backend, monkeypatch):
    """With no rules between neighbours, each cell has what the solver last gave it."""
    kind, level = type(backend_named(backend)), np.full(40 * 40, -1)
    search = kind.search

    def watched(self, problem, candidates, run, wanted):
        for picks in search(self, problem, candidates, run, wanted):
            level[candidates.order] = candidates.chosen(picks)[candidates.order]
            yield picks

    monkeypatch.setattr(kind, "search", watched)
    result = girih.solve(girih.load(TILES, size=40, connected="B"), backend, 1)
    assert min(result.stats["blocks"], result.stats["windows"]) > 1
    assert np.array_equal(result.tiles.ravel(), level)


def test_blocks_that_all_fail_leave_the_proof_to_the_whole_problem(backend):
    """Propagation does not see that a ring of odd length has no two-colouring."""
    spec = {"tiles": {"A": {}, "B": {}}, "adjacency": {"forbid": [["A", "A"], ["B", "B"]]}}
    result = girih.solve(girih.load(spec, size=(15, 16), wrap=True), backend, 1)
    assert result.status == "unsatisfiable"
    assert result.stats["blocks"] > 0


def test_a_level_with_holes_is_drafted(backend):
    rows = ["#######.#", "#...###.#", "#........", "#...#####", "##.######", "##.######"]
    mask = np.random.default_rng(1).random((20, 20)) > 0.1
    result = girih.solve(girih.load(rows, n=2, symmetry=8, mask=mask), backend, 1)
    assert result.status == "solved"
    assert result.stats["blocks"] > 0


def test_only_a_local_search_overlooks_a_fault_elsewhere(backend):
    problem, run = girih.load(TILES, size=(6, 1), constraints=[MaxRun("A", 1)]), Run(1)
    domains = np.eye(4, dtype=bool)[[0, 0, 1, 0, 0, 1]]
    domains[4, 1] = True
    whole = shuffle(problem, domains, np.random.default_rng(1), run)
    search = backend_named(backend).search
    assert not list(search(problem, whole, run, Wanted()))
    (picks,) = search(problem, replace(whole, local=True), run, Wanted())
    assert whole.chosen(picks)[4] == 1
