"""Compiling a kernel in a second process, since numba compiles one at a time.

That process only fills the cache. If it cannot start or fails, the kernel is compiled as usual.
"""

import gc
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from girih.solvers.jit.cache import folder, lock_path
from girih.solvers.worker import Offer, Worker

_MOST_SECONDS = 180  # to wait for it, in case its owner has been suspended
_WATCH_SECONDS = 0.05


def start(kernel: Any, find_signature: Callable[[], Any]) -> None:
    """Do nothing if there is no core to spare, or some process has started on the kernel."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # In a frozen or embedded Python, the executable is the application.
    if cores == 1 or not Path(sys.executable or "").name.lower().startswith("python"):
        return
    with ExitStack() as held:
        try:
            folder().mkdir(parents=True, exist_ok=True)
            held.enter_context(_lock(kernel))
            worker = Worker()
        except (OSError, NotImplementedError):
            return
        held.callback(worker.end)
        if (signature := find_signature()) is not None:
            arguments = held.pop_all(), worker, kernel, signature
            threading.Thread(target=_see_through, args=arguments, daemon=True).start()


def wait(kernel: Any, check: Callable[[], None]) -> None:
    """Until no second process, of this run or another, is compiling the kernel."""
    deadline = time.monotonic() + _MOST_SECONDS
    while time.monotonic() < deadline:
        try:
            with _lock(kernel):
                return
        except Timeout:
            check()
            time.sleep(_WATCH_SECONDS)
        except (OSError, NotImplementedError):
            return


def _lock(kernel: Any) -> BaseFileLock:
    """Taking it raises `Timeout`, an `OSError`, if it is held."""
    return FileLock(lock_path(kernel.__name__), timeout=0, thread_local=False)


def _see_through(held: ExitStack, worker: Worker, kernel: Any, signature: Any) -> None:
    with held, suppress(Exception):
        deadline = time.monotonic() + _MOST_SECONDS
        list(worker.run(_compile, kernel, signature, deadline=deadline, most_bytes=sys.maxsize))


def _compile(_: Offer, kernel: Any, signature: Any) -> None:
    gc.disable()
    kernel.make(signature)
