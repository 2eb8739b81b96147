"""The compile cache, tried on kernels that compile in a moment."""

import errno
import os
import random
import signal
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from numba.core.codegen import JITCodeLibrary

from girih.solvers.backend import Run
from girih.solvers.jit import cache, decorators
from girih.solvers.jit.decorators import compiled, kernel, routine
from girih.solvers.jit.records import records
from girih.solvers.jit.structs import Struct

SOURCE = """
import numpy as np
from girih.solvers.jit import bits
from girih.solvers.jit.decorators import inline, kernel

STEP = 1
TABLE = np.zeros(2000, np.int64)
UNUSED = 5

@inline
def helper(number):
    return number + STEP + TABLE[1000]

@kernel
def tiny(number):
    return helper(number) + np.int64(bits.count_bits(np.uint64(0)))
"""
KEYS = """
import importlib, pkgutil, numba, girih
from girih.solvers.jit.cache import KernelCache
for module in pkgutil.walk_packages(girih.__path__, "girih."):
    if module.name.startswith(("girih.solvers.wfc", "girih.solvers.mcmc", "girih.worlds")):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(getattr(value, "cache", None), KernelCache):
                print(value.cache.path(()))
"""
Pair = namedtuple("Pair", "first second")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return cache.folder()


def call(source=SOURCE, argument=1):
    """What a new process would get, and whether it would compile."""
    scope = {"__name__": "girih"}
    exec(source, scope)
    run = Run(0)
    return compiled(scope["tiny"], run)(argument), "compile_seconds" in run.stats


def test_only_a_change_in_what_a_kernel_uses_compiles_it_again():
    assert call() == (2, True)
    assert call() == (2, False)
    assert call("# a comment\n" + SOURCE.replace("UNUSED = 5", "UNUSED = 6")) == (2, False)
    assert call(SOURCE.replace("STEP = 1", "STEP = 2")) == (3, True)
    assert call(SOURCE.replace("number + STEP", "number - STEP")) == (0, True)
    assert call(SOURCE + "TABLE[1000] = 7") == (9, True)
    assert call(SOURCE.replace("count_bits", "lowest_bit")) == (66, True)
    assert call(argument=1.5) == (2.5, True)
    assert call() == (2, False)


def test_a_kernels_own_options_are_part_of_the_key(monkeypatch):
    source = SOURCE + "@kernel\ndef tiny(number):\n    return 1 // number"
    assert call(source, 0) == (0, True)
    monkeypatch.setitem(decorators._OPTIONS, "error_model", "python")
    with pytest.raises(ZeroDivisionError):
        call(source, 0)


def test_the_order_of_an_arguments_fields_is_part_of_the_key(monkeypatch):
    source = SOURCE.replace("helper(number) +", "number.first +")
    assert call(source, Pair(3, 4)) == (3, True)
    swapped = namedtuple("Pair", "second first")
    monkeypatch.setitem(globals(), "Pair", swapped)
    assert call(source, swapped(3, 4)) == (4, True)


def test_every_kernel_has_the_same_key_in_each_process():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", KEYS], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        )
        for seed in "12"
    )
    assert first == second and "advance-" in first


def test_a_damaged_file_is_made_again(folder):
    call(SOURCE + "STEP = 9")
    [other] = folder.iterdir()
    call()
    [path] = set(folder.iterdir()) - {other}
    whole = path.read_bytes()
    damaged = [b"", whole[:100], whole[:-1], bytes(len(whole)), other.read_bytes()]
    for place in (0, *random.Random(0).sample(range(len(whole)), 3)):
        damaged.append(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
    for content in damaged:
        path.write_bytes(content)
        assert [call(), call()] == [(2, True), (2, False)]


@pytest.mark.parametrize("fault", ["a file for the folder", "a folder for the file", "full disk"])
def test_a_cache_that_cannot_be_written_is_done_without(fault, folder, monkeypatch, caplog):
    def fill(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    if fault == "a file for the folder":
        folder.touch()
    elif fault == "a folder for the file":
        call()
        [path] = folder.iterdir()
        path.unlink()
        path.mkdir()
    else:
        monkeypatch.setattr(Path, "write_bytes", fill)
    assert [call(), call()] == [(2, True)] * 2
    assert caplog.text.count("cannot write") == 1
    assert not list(folder.glob(".*"))


def test_processes_that_compile_at_once_leave_one_good_file(folder):
    command = [sys.executable, "-c", f"__name__ = 'girih'\nimport girih{SOURCE}print(tiny(1))"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [process.communicate()[0] for process in running] == ["2\n"] * 2
    assert len(list(folder.iterdir())) == 1
    assert call() == (2, False)


def test_only_our_files_that_have_long_been_unused_are_removed(folder):
    call()
    [used] = folder.iterdir()
    gone = ["a.kernel", ".girih-0.tmp", "0123/wfc_4/a.nbi", "0123/wfc_4/a.nbc"]
    for path in [used, *(folder / name for name in [*gone, "notes.txt"])]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (time.time() - 40 * 24 * 3600,) * 2)
    (folder / "recent.kernel").touch()
    call()
    call(SOURCE + "STEP = 9")
    left = {path.name for path in folder.iterdir()}
    assert len(left) == 4 and left > {used.name, "notes.txt", "recent.kernel"}


@pytest.mark.parametrize("is_cached", [False, True])
def test_ctrl_c_in_a_callback_from_llvm_is_not_swallowed(is_cached, monkeypatch):
    class Interrupting:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def finalize(library):
        Interrupting()
        return original(library)

    if is_cached:
        call()
    original = JITCodeLibrary._finalize_specific
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(JITCodeLibrary, "_finalize_specific", finalize)
            call()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, handler)
    assert call()[0] == 2


class Inner(NamedTuple):
    scale: float
    flag: bool


class Outer(NamedTuple):
    whole: np.ndarray
    inner: Inner
    strided: np.ndarray
    counter: np.void
    small: np.int32


@routine
def weigh(outer):
    whole, (scale, flag), strided, counter, _ = outer
    counter.count += whole.size + len(whole[1])
    total = whole[1:][0, 2, 3] + strided[1, 2] + strided[2][1] + outer.small
    for value in outer.whole[1, 1]:
        total += value
    return total * scale if flag else -total


@kernel
def weigh_twice(outer: Outer, other: Outer) -> float:
    return weigh(outer) + 1000 * weigh(other)


@kernel
def weigh_again(outer: Outer, other: Outer):
    return weigh_twice(other, outer)


def test_named_tuples_that_are_passed_by_address_read_as_in_python():
    def outer(first, flag):
        numbers = np.arange(first, first + 60)
        counter = records(type("Counter", (), {"__annotations__": {"count": int}}), 1)[0]
        strided = numbers.astype(np.float32).reshape(6, 10)[::2, ::3]
        return Outer(numbers.reshape(3, 4, 5), Inner(0.5, flag), strided, counter, np.int32(-7))

    one, other = outer(0, True), outer(100, False)
    assert weigh_twice(one, other) == weigh.py_func(one) + 1000 * weigh.py_func(other)
    assert weigh_again(other, one) == weigh_twice(one, other)
    assert one.counter.count == other.counter.count == 4 * 64
    assert isinstance(weigh_twice.signatures[0][0], Struct)


def test_bounds_are_checked_on_request():
    source = SOURCE.replace("TABLE[1000]", "TABLE[number]") + "tiny(2000)"
    command = [sys.executable, "-c", f"__name__ = 'girih'\nimport girih{source}"]
    checking = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    assert b"IndexError" in subprocess.run(command, env=checking, capture_output=True).stderr
