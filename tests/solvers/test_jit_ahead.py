"""Kernels that call each other, and those that a second process compiles."""

import importlib
import os
import sys
import threading
from pathlib import Path

import numba
import psutil
import pytest
from filelock import FileLock

import girih
from girih.solvers import wfc
from girih.solvers.backend import Run
from girih.solvers.jit import ahead, cache
from girih.solvers.jit.decorators import compiled, expecting
from girih.solvers.wfc import lns
from girih.solvers.wfc.prepared import Prepared

SOURCE = """
from girih.solvers.jit.decorators import kernel, routine

@kernel
def first(number: int) -> int:
    return number + 1

@routine
def between(number: int) -> int:
    return first(number) * first(2)

@kernel
def later(number: int) -> int:
    return between(number) + first(number)

@kernel
def mislabelled(number: int) -> int:
    return number / 2

@kernel
def misled(number: int) -> int:
    return mislabelled(number)
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives the kernels as a new process would find them."""
    (tmp_path / "two_kernels.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)

    def load():
        sys.modules.pop("two_kernels", None)
        return importlib.import_module("two_kernels")

    yield load
    sys.modules.pop("two_kernels", None)


def kept():
    return sorted(path.name.partition("-")[0] for path in cache.folder().glob("*.kernel"))


def both(kernels, rehearse=None):
    run = Run(0)
    with expecting(kernels.later, rehearse or (lambda _: kernels.later(0))):
        assert compiled(kernels.first, run)(1) == 2
    assert compiled(kernels.later, run)(4) == 20
    return run


def test_a_kernel_that_another_calls_is_compiled_once_and_found_again(fresh):
    assert fresh().later(4) == 20
    assert kept() == ["first", "later"]
    assert "compile_seconds" not in both(fresh()).stats
    next(cache.folder().glob("first-*")).unlink()
    assert compiled(fresh().later, run := Run(0))(4) == 20
    assert run.stats["compile_seconds"] > 0


def test_a_kernel_that_another_calls_must_return_what_it_says(fresh):
    with pytest.raises(TypeError, match="mislabelled returns float64"):
        fresh().misled(1)


def test_a_second_process_compiles_the_later_kernel_and_ends(fresh):
    kernels, children = fresh(), set(psutil.Process().children())
    kernels.later._compiler = None
    run = both(kernels)
    assert run.clock.elapsed < run.stats["compile_seconds"]
    assert kept() == ["first", "later"]
    assert set(psutil.Process().children()) <= children


def test_a_kernel_that_the_rehearsal_calls_too_is_then_called_directly(fresh):
    kernels = fresh()
    both(kernels, lambda _: kernels.later(kernels.first(0)))
    kernels.first.compile = None
    assert kernels.first(1) == 2


def test_the_time_that_compiling_takes_is_given_back_once(fresh):
    compiled(fresh().later, run := Run(0))(4)
    assert 0 <= run.clock.elapsed < run.stats["compile_seconds"]


@pytest.mark.parametrize("reason", ["one core", "embedded", "unwritable", "cached", "under way"])
def test_no_process_is_started_in_vain(reason, fresh, monkeypatch):
    if reason == "one core":
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    elif reason == "embedded":
        monkeypatch.setattr(sys, "executable", "blender")
    elif reason == "unwritable":
        cache.folder().touch()
    elif reason == "cached":
        fresh().first(1)
    else:
        cache.folder().mkdir()
        lock = FileLock(cache.lock_path("later"), thread_local=False)
        lock.acquire()
        threading.Timer(1, lock.release).start()
    monkeypatch.setattr(ahead, "Worker", lambda: pytest.fail("a process was started"))
    both(fresh())
    assert reason != "under way" or not lock.is_locked


def test_a_rehearsal_or_a_process_that_fails_does_no_harm(fresh, tmp_path):
    both(fresh(), lambda _: 1 / 0)
    for path in cache.folder().glob("*.kernel"):
        path.unlink()
    kernels = fresh()
    (tmp_path / "two_kernels.py").write_text("import os; os._exit(1)")
    both(kernels)
    assert kept() == ["first", "later"]


def test_the_search_over_windows_is_rehearsed_with_the_types_that_it_gets(monkeypatch):
    def spy(*arguments):
        signatures.append(tuple(map(numba.typeof, arguments)))
        raise KeyboardInterrupt

    signatures = []
    problem = girih.load(Path(__file__).parents[2] / "samples/quest/quest.toml")
    monkeypatch.setattr(lns, "improve", spy)
    with pytest.raises(KeyboardInterrupt):
        wfc._rehearse_lns(problem.derived(Prepared), Run(0))
    with pytest.raises(KeyboardInterrupt):
        wfc.Wfc().search(problem, Run(0))
    assert signatures[0] == signatures[1]
