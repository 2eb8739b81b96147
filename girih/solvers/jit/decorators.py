"""numba's decorator, set up once: no allocation, no checks, and a cache that cannot go stale."""

import hashlib
import os
import tempfile
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

from girih.solvers.backend import Run

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels work in arrays that Python owns. Without `_nrt=False` numba counts references to
# them, atomically, in every call.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk."""
    folder = _cache_folder()
    default, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return cast(Function, numba.njit(cache=bool(folder), nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = default


def routine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _callee(function)


def inline(function: Function) -> Function:
    """Compile a function into the kernels that call it, so that its arguments cost nothing."""
    return _callee(function, forceinline=True)


def _callee(function: Function, **options: bool) -> Function:
    """numba would compile it anew for each width of integer and each constant that it is given.

    LLVM makes use of both anyway, so it is compiled for one: that halves the time.
    """
    dispatcher = numba.njit(no_cpython_wrapper=True, **options, **_OPTIONS)(function)
    find = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: find(tuple(map(_plain, kinds)), named)
    return cast(Function, dispatcher)


def _plain(kind: Any) -> Any:
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)


def compiled(function: Function, run: Run) -> Function:
    """A kernel that tells the run if it has to be compiled, and gives it that time back."""

    def call(*arguments: Any) -> Any:
        _caller.run = run
        try:
            return function(*arguments)
        finally:
            _caller.run = None

    return cast(Function, call)


class _Caller(threading.local):
    run: Run | None = None
    depth = 0  # compiling one function compiles those that it calls
    since = 0.0


class _Compiling(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _caller.depth += 1
        if _caller.run is not None and _caller.depth == 1:
            _caller.since = time.monotonic()
            _caller.run.report("compiling")

    def on_end(self, _: object) -> None:
        _caller.depth -= 1
        if _caller.run is not None and _caller.depth == 0:
            seconds = time.monotonic() - _caller.since
            _caller.run.clock.origin += seconds
            _caller.run.tally("compile_seconds", seconds)


_caller = _Caller()
event.register("numba:compile", _Compiling())


@cache
def _cache_folder() -> str:
    """A folder named after all compiled sources; empty if none can be written.

    numba notices a change only in a kernel's own file, not in what the kernel calls.
    """
    digest = hashlib.sha256(f"bounds checks: {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        if b"girih.solvers.jit" in (source := path.read_bytes()) or path.parent.name == "jit":
            digest.update(source)
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("girih"))
    folder = root / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return str(folder)
