"""numba's decorator, set up once: no allocation, no checks, and a cache that cannot go stale.

This folder uses hooks that numba does not document, so `pyproject.toml` caps its version.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from girih.solvers.backend import Run
from girih.solvers.jit.cache import KernelCache, lock_path
from girih.solvers.jit.calls import callee_type, plain
from girih.solvers.jit.linking import InlineCompiler, KernelCompiler, RoutineCompiler
from girih.solvers.jit.structs import pass_by_address
from girih.util import signals

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels work in arrays that Python owns. Without `_nrt=False` numba counts references to
# them, atomically, in every call.
_OPTIONS = {"nopython": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk. Other kernels may call it too."""
    return cast(Function, _Kernel(function))


def routine(function: Function) -> Function:
    """Compile a function that only kernels call. Its loops are neither unrolled nor vectorised."""
    return cast(Function, _Callee(function, RoutineCompiler))


def inline(function: Function) -> Function:
    """Compile a function into each place that calls it, where constant arguments can shape it."""
    return cast(Function, _Callee(function, InlineCompiler, forceinline=True))


def compiled(function: Function, run: Run) -> Function:
    """A kernel that tells the run if it has to be compiled, and gives it that time back."""

    def call(*arguments: Any) -> Any:
        _caller.run = run
        try:
            return function(*arguments)
        finally:
            _caller.run = None

    return cast(Function, call)


@contextmanager
def expecting(later: Any, rehearse: Callable[[Run], object]) -> Iterator[None]:
    """If the block has to compile a kernel, have a second process compile a later one meanwhile.

    That needs the types of its arguments. So `rehearse` is run, up to its first call of `later`.
    """
    _caller.expected = None if later.overloads else (later, rehearse)
    try:
        yield
    finally:
        _caller.expected = None


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    _numba_type_ = None

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, {}, _OPTIONS | {"nogil": True}, pipeline_class=KernelCompiler)
        self.cache = KernelCache(self)
        self._numba_type_ = callee_type(self)
        pass_by_address(function)

    def __reduce__(self) -> str:
        return str(self.__name__)

    def compile(self, signature: Any) -> Any:
        """numba calls this when the arguments are of new types."""
        if _caller.rehearsed is self:
            raise _Reached(signature)
        # Python drops a KeyboardInterrupt that is raised in LLVM's callbacks and finalisers.
        with (
            global_compiler_lock,
            signals.deferred() as deliver,
            event.install_listener("numba:run_pass", _BetweenPasses(deliver)),
        ):
            if signature not in self.overloads:
                if (code := self.cache.load(signature)) is not None:
                    self._install(code)
                else:
                    with _compiling():
                        self._compile_missing(signature, deliver)
            return self.overloads[signature].entry_point

    def _compile_missing(self, signature: Any, check: Callable[[], None]) -> None:
        _start_expected()
        if lock_path(self.__name__).exists():
            from girih.solvers.jit import ahead

            ahead.wait(self, check)
        if signature not in self.overloads:  # a rehearsal may have needed it
            self._install(self.make(signature))

    def _install(self, code: Any) -> None:
        for call in code.library.calls:
            call.connect()
        self.add_overload(code)

    def make(self, signature: Any) -> Any:
        """Compile it into the cache, unless another process has."""
        if (code := self.cache.load(signature)) is None:
            self.cache.save(signature, code := self._compiler.compile(signature, None))
        return code


class _Callee(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], compiler: type, **options: Any) -> None:
        options |= _OPTIONS | {"no_cpython_wrapper": True}
        super().__init__(function, {}, options, pipeline_class=compiler)

    def get_call_template(self, kinds: Any, named: Any) -> Any:
        return super().get_call_template(plain(kinds), named)


class _Caller(threading.local):
    run: Run | None = None
    expected: tuple[Any, Callable[[Run], object]] | None = None
    rehearsed: Any = None


class _Reached(BaseException):
    """Ends a rehearsal, with the signature."""


class _BetweenPasses(event.Listener):  # type: ignore[misc]
    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call

    def on_start(self, _: object) -> None:
        self._call()

    on_end = on_start


@contextmanager
def _compiling() -> Iterator[None]:
    run, since = _caller.run, time.monotonic()
    _caller.run = None  # the kernels that this one calls are part of its time
    try:
        if run is not None:
            run.report("compiling")
        yield
    finally:
        _caller.run = run
        if run is not None:
            run.clock.origin += (seconds := time.monotonic() - since)
            run.tally("compile_seconds", seconds)


def _start_expected() -> None:
    if _caller.expected is not None:
        from girih.solvers.jit import ahead

        (later, rehearse), _caller.expected = _caller.expected, None
        ahead.start(later, lambda: _signature(later, rehearse))


def _signature(later: Any, rehearse: Callable[[Run], object]) -> Any:
    _caller.rehearsed = later
    try:
        with suppress(Exception):  # if it matters, the real run will meet it too
            rehearse(Run(0))
    except _Reached as reached:
        return reached.args[0]
    finally:
        _caller.rehearsed = None


_caller = _Caller()
