"""Work in a process that can be ended, whatever it is doing.

`multiprocessing` would import the user's script again, which fails without a `__main__` guard.
So a worker is a plain interpreter that exchanges pickles over its standard streams.
"""

import atexit
import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import IO, Any, Literal

import psutil

from girih.errors import InputError
from girih.solvers.backend import OutOfTime

Offer = Callable[[Any], bool]
"""Hands a value to the caller, and answers whether the caller wants another."""

Task = Callable[..., None]
"""An importable function of an `Offer` and of picklable arguments."""

_Message = tuple[Literal["offer", "done", "error", "died"], Any]

_WATCH_SECONDS = 0.05
_LEAVING_SECONDS = 1  # for a task to return once its caller has left, as on Ctrl-C
_MOST_IDLE_BYTES = 2**30
_idle: dict[int, list["Worker"]] = defaultdict(list)  # by owner, since a fork copies the list


class WorkerDied(RuntimeError):
    """The process ended without an answer."""


class Worker:
    """A process that runs tasks, one at a time. It ends with its parent.

    It has a temporary folder of its own, which goes with it, since a killed task cannot clear up.
    If its tasks start workers of their own, it must be `nested`: those then count as part of it.
    """

    def __init__(self, nested: bool = False, folder: str | None = None) -> None:
        self.deadline = 0.0  # of the task; the caller may move it while it holds a value
        self.peak_memory = 0  # the most that it has been seen to hold
        # On Windows a virtual environment's interpreter is a launcher, and the real one its child.
        self._has_children = nested or os.name == "nt"
        self._scratch = tempfile.mkdtemp(prefix="girih-")
        paths = os.pathsep.join(map(os.path.abspath, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()", self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=os.environ | {"PYTHONPATH": paths},
            # Ctrl-C goes to the parent alone.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._watched = psutil.Process(self._process.pid)
        self._inbox: queue.SimpleQueue[_Message] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def memory(self) -> int:
        """The bytes that it holds."""
        held = 0
        for process in self._family():
            with suppress(psutil.NoSuchProcess):
                held += process.memory_info().rss
        self.peak_memory = max(self.peak_memory, held)
        return held

    def run(
        self,
        task: Task,
        *arguments: Any,
        deadline: float,
        most_bytes: int,
        check: Callable[[], None] = lambda: None,
    ) -> Generator[Any, None, None]:
        """What the task offers. It waits while the caller holds a value.

        The task's own errors are raised here. `OutOfTime`, `MemoryError` and Ctrl-C end the worker,
        as does an error from `check`, which is called often while the task works.
        """
        busy = wanted = True
        self.deadline = deadline
        try:
            # Pickled twice, so that the worker can read it at once and import what it needs later.
            self._send(pickle.dumps((task, arguments), pickle.HIGHEST_PROTOCOL))
            while (message := self._receive(most_bytes, check))[0] == "offer":
                try:
                    yield message[1]
                except GeneratorExit:
                    wanted = False
                    self.deadline = min(self.deadline, time.monotonic() + _LEAVING_SECONDS)
                    if sys.is_finalizing() or not self.alive:
                        return
                self._send(wanted)
            if message[0] == "died":
                raise WorkerDied(f"the solver's process ended with status {self._process.wait()}")
            busy = False
            if message[0] == "error":
                raise message[1]
        except OutOfTime:
            if wanted:
                raise
        finally:
            if busy:
                self.end()

    def end(self) -> None:
        for process in (family := self._family()):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()
        if os.name == "nt":  # their files cannot be removed until they have gone
            psutil.wait_procs(family[1:], _LEAVING_SECONDS)
        shutil.rmtree(self._scratch, ignore_errors=True)
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()

    def _family(self) -> list[psutil.Process]:
        if self._has_children:
            with suppress(psutil.NoSuchProcess):
                return [self._watched, *self._watched.children(recursive=True)]
        return [self._watched]

    def _send(self, message: object) -> None:
        assert self._process.stdin is not None
        with suppress(OSError):  # the listener reports a death
            _write(self._process.stdin, message)

    def _receive(self, most_bytes: int, check: Callable[[], None]) -> _Message:
        while (left := self.deadline - time.monotonic()) > 0:
            check()
            with suppress(queue.Empty):
                return self._inbox.get(timeout=min(left, _WATCH_SECONDS))
            if self.memory > most_bytes:
                raise MemoryError
        raise OutOfTime

    def _listen(self) -> None:
        assert self._process.stdout is not None
        try:
            with self._process.stdout as stream, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self._inbox.put(pickle.load(stream))
        finally:
            self._inbox.put(("died", None))


def offered(task: Task, *arguments: Any, **limits: Any) -> Generator[Any, None, None]:
    """`Worker.run` on a worker that is kept for the next task, so that small ones are cheap."""
    idle = _idle[os.getpid()]
    try:
        while not (worker := idle.pop()).alive:
            worker.end()
    except IndexError:
        worker = Worker(folder=tempfile.gettempdir())  # it may outlive the caller's folder
    try:
        yield from worker.run(task, *arguments, **limits)
    finally:
        if worker.alive and worker.memory < _MOST_IDLE_BYTES:
            idle.append(worker)
        else:
            worker.end()


@atexit.register
def end_idle_workers() -> None:
    idle = _idle[os.getpid()]
    while idle:
        idle.pop().end()


def serve() -> None:
    """The worker's side."""
    tempfile.tempdir = scratch = sys.argv[1]
    # What a solver prints must not reach the pickles. And on Windows, a thread that waits on
    # standard input stalls the loading of any DLL that asks about that stream.
    requests, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(requests))
        finally:  # the parent has gone
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(0)

    def offer(value: object) -> bool:
        _write(outbox, ("offer", value))
        return bool(inbox.get())

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            task, arguments = pickle.loads(inbox.get())
            task(offer, *arguments)
            _write(outbox, ("done", None))
        except Exception as error:
            if not isinstance(error, InputError):
                error.add_note(traceback.format_exc())
            _write(outbox, ("error", error))


def _write(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    stream.flush()
