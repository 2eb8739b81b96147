"""Compiled kernels on disk, in place of numba's cache.

numba's notices a change only in a kernel's own file, runs damaged machine code, and raises if it
cannot write. Here a file is named by a hash of all that went into it, and starts with a checksum.
"""

import hashlib
import inspect
import logging
import os
import pickle
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from girih.errors import InputError
from girih.solvers.jit import calls, linking, structs
from girih.util.files import write_files

_PLAIN = (int, float, str, type(None))
_UNUSED_SECONDS = 30 * 24 * 3600
_OUR_FILES = ("*.kernel", ".girih-*.tmp", "*/*/*.nb[ic]")  # the last are those of girih 0.1


class KernelCache:
    """The files of one kernel: one for each signature that it has been compiled for."""

    def __init__(self, kernel: Any) -> None:
        self._kernel, self._context = kernel, kernel.targetctx

    def load(self, signature: Any) -> Any:
        try:
            path = self.path(signature)
            content = path.read_bytes()
        except OSError:
            return None
        if content[:32] != _checksum(path, payload := content[32:]):
            return None
        with suppress(OSError):
            os.utime(path)
        # Readying numba to compile takes a quarter of a small run. Only its allocator needs that.
        if b"NRT_" in payload:
            self._context.refresh()
        called, parts = pickle.loads(payload)
        for call in called:
            call.variable()
        result = CompileResult._rebuild(self._context, *parts)
        result.library.calls = called
        return result

    def save(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses in this process
            return
        path = self.path(signature)
        payload = dumps((result.library.calls, result._reduce()))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _remove_unused(path.parent)
            write_files({path: _checksum(path, payload) + payload})
        except (OSError, InputError):
            _warn_once(path.parent)

    def path(self, signature: Any) -> Path:
        versions = numba.__version__, llvmlite.__version__, np.__version__, sys.version
        target = self._context.codegen().magic_tuple(), numba.config.BOUNDSCHECK, numba.config.OPT
        key = _hash((versions, target, _compiler(), tuple(signature), self._kernel))
        return folder() / f"{self._kernel.__name__}-{key}.kernel"


def folder() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "girih-kernels") if chosen else user_cache_path("girih")


@cache
def _compiler() -> str:
    """A hash of the modules that shape the machine code of every kernel."""
    modules: Any = calls, linking, structs
    return _hash(tuple(module.__spec__.loader.get_code(module.__name__) for module in modules))


def lock_path(name: str) -> Path:
    """Of the file that is locked while a second process compiles a kernel."""
    return folder() / f"{name}.lock"


def _hash(root: Any) -> str:
    """Of all in a value that can change compiled code: of a function, also what it calls and reads.

    With each value wait the names that the code in hand looks up, in its globals or in a module.
    """
    words: list[str] = []
    seen: dict[int, int] = {}  # functions, and where their words start
    waiting: list[tuple[Any, tuple[str, ...]]] = [(root, ())]
    while waiting:
        value, names = waiting.pop()
        parts: Iterable[Any] = ()
        if isinstance(value, _PLAIN):
            words.append(repr(value))
        elif id(value) in seen:
            words.append(f"as {seen[id(value)]}")
        elif isinstance(value, tuple):
            words.append(f"{type(value)} {getattr(value, '_fields', len(value))}")
            parts = value
        elif hasattr(value, "__wrapped__"):  # a dispatcher or an intrinsic
            seen[id(value)] = len(words)
            words.append(repr(getattr(value, "targetoptions", None)))
            parts = [inspect.unwrap(value)]
        elif isinstance(value, FunctionType):
            seen[id(value)] = len(words)
            words.append(f"{value.__module__}.{value.__qualname__}")
            if value.__module__.partition(".")[0] not in ("numba", "numpy"):
                names, scope = _names(value.__code__), value.__globals__
                cells = (cell.cell_contents for cell in value.__closure__ or ())
                read = (scope[name] for name in names if name in scope)
                parts = [value.__code__, value.__defaults__, *cells, *read]
        elif isinstance(value, CodeType):
            words += [value.co_code.hex(), " ".join(value.co_names), " ".join(value.co_varnames)]
            parts = [value.co_consts]
        elif isinstance(value, ModuleType):
            words.append(value.__name__)
            if value.__name__.startswith("girih."):
                parts = [vars(value)[name] for name in names if name in vars(value)]
        elif isinstance(value, numba.types.BaseTuple):  # its name leaves out those of the fields
            parts = [getattr(value, "instance_class", None), tuple(value)]
        elif isinstance(value, type):  # with the fields of a named tuple, or the members of an enum
            members = ("_fields", "_field_defaults", "__members__")
            words.append(repr([value, *(getattr(value, name, None) for name in members)]))
        elif isinstance(value, np.ndarray):
            parts = [value.dtype, value.shape, value.tobytes()]
        else:
            words.append(repr(value))
        waiting += [(part, names) for part in parts]
    return hashlib.sha256("\0".join(words).encode()).hexdigest()[:32]


def _names(code: CodeType) -> tuple[str, ...]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return sum(map(_names, inner), code.co_names)


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _remove_unused(folder: Path) -> None:
    for path in [path for pattern in _OUR_FILES for path in folder.glob(pattern)]:
        with suppress(OSError):
            status = path.stat()
            if max(status.st_atime, status.st_mtime) < time.time() - _UNUSED_SECONDS:
                path.unlink()
                for parent in path.relative_to(folder).parents[:-1]:
                    (folder / parent).rmdir()  # only if it is empty


@cache
def _warn_once(folder: Path) -> None:
    logging.getLogger("girih").warning(
        "girih: cannot write to %s, so each run compiles again; set NUMBA_CACHE_DIR", folder
    )
