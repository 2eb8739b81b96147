"""numba's decorator, set up once: no allocation, no checks, and a cache that cannot go stale.

This folder uses hooks that numba does not document, so `pyproject.toml` caps its version.
"""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.registry import CPUDispatcher

from girih.solvers.backend import Run
from girih.solvers.jit.cache import KernelCache
from girih.solvers.jit.linking import CalleeCompiler, KernelCompiler, RoutineCompiler
from girih.solvers.jit.structs import pass_by_address
from girih.util import signals

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels work in arrays that Python owns. Without `_nrt=False` numba counts references to
# them, atomically, in every call.
_OPTIONS = {"nopython": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk."""
    return cast(Function, Kernel(function))


def routine(function: Function) -> Function:
    """Compile a function that only kernels call. Its loops are neither unrolled nor vectorised."""
    return cast(Function, _Callee(function, RoutineCompiler))


def inline(function: Function) -> Function:
    """Compile a function into each place that calls it, where constant arguments can shape it."""
    return cast(Function, _Callee(function, CalleeCompiler, forceinline=True))


class Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        options = _OPTIONS | {"nogil": True}
        super().__init__(function, {}, options, pipeline_class=KernelCompiler)
        self._cache = KernelCache(function)
        self._as_callee = _Callee(function, CalleeCompiler)
        pass_by_address(function)

    @property
    def _numba_type_(self) -> Any:
        """Another kernel that calls this one gets its own copy, so the cache holds machine code."""
        return self._as_callee._numba_type_

    def compile(self, signature: Any) -> Any:
        # Python drops a KeyboardInterrupt that is raised in LLVM's callbacks and finalisers.
        with (
            signals.deferred() as deliver,
            event.install_listener("numba:run_pass", _BetweenPasses(deliver)),
        ):
            return super().compile(signature)


class _Callee(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], compiler: type, **options: Any) -> None:
        options |= _OPTIONS | {"no_cpython_wrapper": True}
        super().__init__(function, {}, options, pipeline_class=compiler)

    def get_call_template(self, kinds: Any, named: Any) -> Any:
        """numba would compile it anew for each width of integer and each constant that it is given.

        LLVM makes use of both anyway, so it is compiled for one: that halves the time.
        """
        return super().get_call_template(tuple(map(_plain, kinds)), named)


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


class _BetweenPasses(event.Listener):  # type: ignore[misc]
    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call

    def on_start(self, _: object) -> None:
        self._call()

    on_end = on_start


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
