"""`auto` shares its work between the native search and clingo."""

import numpy as np
import pytest

import girih
from benchmarks.planted import planted_problem
from girih import Connected, Count, Path, Pin
from girih.solvers import auto, proofs
from girih.solvers.exact import base
from girih.solvers.wfc.lns import Lns

FREE = {"tiles": {"A": {}, "B": {}}}
TOO_FAR = [Connected("A"), Count("A", max=9), Pin("A", at=[0, 0]), Pin("A", at=[5, 5])]


@pytest.fixture
def eager(monkeypatch):
    """Clingo gets its first turn after next to no native work."""
    monkeypatch.setattr(auto, "_WORK_TO_START", 1)


@pytest.mark.parametrize(("name", "seed"), [("route128", 1), ("route80", 3), ("hex60", 5011)])
def test_it_solves_long_routes_as_wfc_does(cases, name, seed):
    problem = girih.load(cases / f"long_routes/{name}.toml")
    assert girih.solve(problem, seed=seed).status == "solved"


@pytest.mark.parametrize("seed", range(6))
def test_it_solves_planted_problems(seed):
    problem, level = planted_problem(seed, sides=(48, 56))
    assert girih.verify(problem, level) == []
    assert girih.solve(problem, seed=seed).status == "solved"


@pytest.mark.parametrize("backend", ["auto", "gibbs", "anneal"])
def test_a_score_keeps_the_exact_fallback(backend, monkeypatch):
    monkeypatch.setattr(proofs, "disproof", lambda *_: None)  # the clock says when it is tried
    problem = girih.load(
        FREE | {"score": [{"tiles": "A", "value": 1.1}]}, size=6, constraints=TOO_FAR
    )
    result = girih.solve(problem, backend, seed=1)
    assert result.status == "unsatisfiable"
    assert "asp on the whole level" in result.stats["steps"]


def stall(monkeypatch, until=np.inf):
    """The compiled search over windows gets nowhere until it has spent that much work."""
    advance, spent = Lns.advance, [0]

    def slow(self, work):
        spent[0] += work
        if spent[0] > until:
            return advance(self, work)
        self.search.registers["work"] += work
        return False

    monkeypatch.setattr(Lns, "advance", slow)
    monkeypatch.setattr(auto.Portfolio, "_backtrack", lambda *_: None)


def test_clingo_solves_the_last_faults_of_a_large_level_in_windows(monkeypatch):
    stall(monkeypatch)
    problem = girih.load(FREE, size=64, constraints=[Path([30, 30], [34, 33], "A", max_length=7)])
    result = girih.solve(problem, seed=1)
    assert result.status == "solved"
    assert "asp on windows" in result.stats["steps"]
    assert "conflicts" not in result.stats  # of a search of the whole level


def test_clingo_solves_the_whole_of_a_small_level(monkeypatch):
    stall(monkeypatch)
    monkeypatch.setattr(auto, "_WINDOW_SHARE", 0)
    problem = girih.load(FREE, size=8, constraints=[Connected("A"), Count("A", min=20, max=20)])
    result = girih.solve(problem, seed=1)
    assert "asp on the whole level" in result.stats["steps"]
    assert np.array_equal(result.tiles, girih.solve(problem, "asp", seed=1).tiles)


def test_the_native_search_goes_on_where_clingo_does_not_fit(monkeypatch):
    stall(monkeypatch, until=10**9)
    monkeypatch.setattr(base, "memory_allowance", lambda: 10**4)
    result = girih.solve(girih.load(FREE, size=16, connected="A"), seed=1)
    assert result.status == "solved"
    assert "asp on the whole level" in result.stats["steps"]


def test_clingo_never_gets_ahead_of_the_native_search(monkeypatch, eager):
    keep_up, leads = auto._Race.keep_up, []

    def watched(race, work):
        keep_up(race, work)
        leads.append((race._on_whole + race._on_windows) / race._portfolio.spent)

    monkeypatch.setattr(auto._Race, "keep_up", watched)
    assert (
        girih.solve(girih.load(FREE, size=6, constraints=TOO_FAR), seed=1).status == "unsatisfiable"
    )
    assert len(leads) > 10
    assert 0.5 < max(leads) <= 1.5


def test_the_native_search_can_win_while_clingo_is_searching(monkeypatch, eager):
    stall(monkeypatch, until=3 * 10**7)
    monkeypatch.setattr(auto, "_WINDOW_SHARE", 0)
    problem = girih.load(FREE, size=12, constraints=[Path([0, 0], [-1, -1], "B", min_length=60)])
    result = girih.solve(problem, seed=1)
    assert result.status == "solved"
    assert result.stats["variables"] > 0
    assert result.stats["windows_kept"] > 0


def test_unknown_means_that_the_time_is_up(monkeypatch, eager):
    monkeypatch.setattr(base, "memory_allowance", lambda: 10**4)
    problem = girih.load(FREE, size=12, constraints=[girih.Check(lambda _: False)])
    result = girih.solve(problem, seed=1, time_limit=0.3)
    assert result.status == "unknown"
    assert result.stats["seconds"] >= 0.3
