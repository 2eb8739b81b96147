"""Many tiles take little memory, and what cannot fit is refused before any is taken."""

import tracemalloc

import numpy as np
import pytest
from typer.testing import CliRunner

import girih
from girih.cli import app
from girih.render.animation import Animation
from girih.util import limits

MB = 10**6
PIPES = {"tiles": {"none": {"edges": [0] * 4}, "bend": {"edges": [1, 1, 0, 0], "rotate": True}}}


def free(tiles, **more):
    return {"tiles": {f"t{tile}": {} for tile in range(tiles)}, **more}


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


WORK = {
    "gibbs": lambda problem: girih.solve(problem, "gibbs", 1, sweeps=2, on_frame=len).level,
    "anneal": lambda problem: girih.solve(problem, "anneal", 1, sweeps=2).level,
    "blocks": lambda problem: (
        girih.solve(problem.with_constraints([girih.Count("t0", 1)]), "gibbs", 1, sweeps=1).level
    ),
    "wfc": lambda problem: girih.solve(problem, "wfc", 1).level,
    "marginals": girih.marginals,
}


@pytest.mark.parametrize("work", WORK)
def test_8000_tiles_need_no_table_of_all_pairs(work):
    potentials = {"same": 3, "pairs": [["t1", {"not": "t2"}, 2]]}
    WORK[work](girih.load(free(300, potentials=potentials), size=3))  # compiles
    spec = free(8000, potentials=potentials)
    assert peak_of(lambda: WORK[work](girih.load(spec, size=8))) < 8000**2


@pytest.mark.parametrize("backend", ["gibbs", "anneal"])
def test_a_score_on_a_map_of_4000_tiles_needs_no_table_of_all_pairs(backend):
    def work(side):
        sample = {"path": np.arange(side**2).reshape(side, side), "model": "adjacent"}
        problem = girih.load({"sample": sample, "score": [{"tiles": 5, "value": 2}]}, size=4)
        assert girih.solve(problem, backend, 1, sweeps=1).status == "solved"

    work(17)  # compiles
    assert peak_of(lambda: work(64)) < 2 * 4096**2


@pytest.fixture
def small_machine(monkeypatch):
    monkeypatch.setattr(limits, "machine_memory", lambda: 200 * MB)


def refused_early(work, subject):
    def run():
        with pytest.raises(girih.InputError, match=f"{subject}.* GB of memory.* 0.2 GB") as error:
            work()
        assert "\n" not in str(error.value)

    return peak_of(run) < 100 * MB


@pytest.mark.parametrize("backend", ["auto", "wfc", "gibbs", "anneal", "cpsat", "asp", "csp"])
def test_every_backend_refuses_a_grid_that_cannot_fit(small_machine, backend):
    problem = girih.load(PIPES, size=2048)
    girih.solvers.backend_named(backend)
    assert refused_early(lambda: girih.solve(problem, backend), "solving size 2048x2048")


def test_constraints_are_not_worked_out_for_a_grid_that_cannot_fit(small_machine):
    assert refused_early(lambda: girih.load(free(2), size=4096, connected="t0"), "solving")
    assert refused_early(lambda: girih.load(free(2, potentials={}), size=4096), "4096x4096")


def test_odds_pictures_and_tables_that_cannot_fit(small_machine):
    problem = girih.load(free(2000), size=128)
    assert refused_early(lambda: girih.marginals(problem), "odds")
    assert refused_early(lambda: girih.marginals(problem, "gibbs"), "odds")
    assert refused_early(lambda: Animation(problem), "animating")
    assert refused_early(lambda: girih.solve(problem, "wfc").image(scale=64), "a picture")
    scores = [{"tiles": "t0", "map": np.random.default_rng(1).random((128, 128))}]
    assert refused_early(lambda: girih.load(free(2000, score=scores), size=128), "a weight")
    example = np.arange(2500).reshape(50, 50)
    assert refused_early(lambda: girih.load(example, model="field"), "each pair")


def test_the_command_says_so_in_one_line(small_machine, tmp_path):
    (tmp_path / "p.toml").write_text("[tiles]\nA = {}\nB = {}\n")
    words = ["generate", str(tmp_path / "p.toml"), "--size", "4096", "-o", str(tmp_path / "l.npy")]
    done = CliRunner().invoke(app, words)
    assert done.exit_code == 2
    assert "GB of memory" in done.stderr and len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("backend", ["wfc", "gibbs"])
def test_the_estimate_is_near_what_is_taken(backend, monkeypatch):
    spec = PIPES if backend == "wfc" else free(4, potentials={"same": 2})
    options = {"sweeps": 1} if backend == "gibbs" else {}
    girih.solve(girih.load(spec, size=4), backend, 1, **options)
    asked = []
    monkeypatch.setattr(limits, "require_memory", lambda size, *_: asked.append(size))
    peak = peak_of(lambda: girih.solve(girih.load(spec, size=256), backend, 1, **options))
    assert 0.6 < max(asked) / peak < 1.6
