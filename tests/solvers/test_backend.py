"""What backends declare, and the runs that they are given."""

import threading

import psutil
import pytest

import girih
from girih.api import run_solve
from girih.api.settings import merge_settings
from girih.solvers import _BUILT_IN, backend_named, worker
from girih.solvers.backend import Backend, Exporter, Lister, OutOfTime, Refiller, Run
from girih.solvers.options import BUILT_IN_OPTIONS

FREE = {"tiles": {"A": {}, "B": {}}}


def test_what_each_backend_can_do():
    def able(kind):
        return [name for name in _BUILT_IN if isinstance(backend_named(name), kind)]

    assert able(Lister) == ["asp", "auto", "cpsat", "csp", "wfc"]
    assert able(Exporter) == ["asp", "cpsat"]
    assert able(Refiller) == ["anneal", "auto", "gibbs", "wfc"]
    assert {key for name in _BUILT_IN for key in backend_named(name).options} == BUILT_IN_OPTIONS


def test_a_backend_may_state_its_options_as_a_dict_of_types(monkeypatch):
    class Plain(Backend):
        name, options = "plain", {"tile": int}

        def solve(self, problem, run, tile=0):
            return 0 * problem.grid.numbers + tile

    monkeypatch.setattr("girih.api.settings.backend_named", lambda name: Plain())
    problem = girih.load(FREE, size=2)
    assert girih.solve(problem, tile=1).tiles.all()
    with pytest.raises(girih.InputError, match="option tile"):
        girih.solve(problem, tile="one")
    with pytest.raises(girih.Unsupported, match="cannot list"):
        girih.count(problem)


def test_a_child_ends_with_its_parent_and_either_cancels_both():
    run = Run(1, time_limit=1000)
    brief, child = run.child(seconds=0), run.child(seconds=10**6)
    with pytest.raises(OutOfTime):
        brief.check_time()
    assert 0 < child.seconds_left <= 1000
    child.cancel()
    with pytest.raises(OutOfTime):
        run.check_time()


@pytest.mark.parametrize("backend", ["auto", "wfc", "asp", "cpsat", "csp", "gibbs"])
def test_another_thread_cancels_a_run_that_has_no_limit(backend):
    problem = girih.load(FREE, size=12, constraints=[girih.Check(lambda _: False)])
    settings = merge_settings(problem, {"backend": backend, "time_limit": float("inf")})
    run = settings.new_run()
    threading.Timer(0.2, run.cancel).start()
    assert run_solve(settings, run).status == "unknown"


def test_cancelling_ends_a_worker_that_is_busy():
    worker.end_idle_workers()
    before = set(psutil.Process().children())
    slow = girih.AspRules("n(1..9000). :- n(A), n(B), n(C), A * B * C = -1.")
    settings = merge_settings(girih.load(FREE, size=2), {"rules": slow, "time_limit": float("inf")})

    def on_progress(stage, _):
        if stage == "solving":
            threading.Timer(1, run.cancel).start()

    run = settings.new_run(on_progress)
    assert run_solve(settings, run).status == "unknown"
    assert set(psutil.Process().children()) <= before
