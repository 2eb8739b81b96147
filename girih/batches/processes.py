"""An executor on this machine's cores.

`ProcessPoolExecutor` would fork, or run the user's script again in each worker.
"""

import math
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from girih.solvers.backend import OnProgress
from girih.solvers.worker import Offer, Worker, WorkerDied

_TRIES = 3  # if so many workers die in one task, it is taken to be the cause


class Processes(ThreadPoolExecutor):
    """Each thread waits on a `Worker` of its own. Shutting down ends their work at once.

    A task gets the keyword `on_progress`. Each stage that tasks report is passed on once.
    """

    def __init__(self, jobs: int, on_progress: OnProgress | None = None) -> None:
        super().__init__(jobs)
        self._on_progress = on_progress
        self._stages: set[str] = set()
        self._workers: dict[int, Worker] = {}  # by thread
        self._lock = threading.Lock()
        self._ended = False

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        return super().submit(self._run, partial(task, *arguments, **named))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._ended = True
            for worker in self._workers.values():
                worker.end()
        super().shutdown(wait, cancel_futures=True)

    def _run(self, call: Callable[..., Any], tries: int = _TRIES) -> Any:
        try:
            offers = self._worker().run(_offer, call, deadline=math.inf, most_bytes=sys.maxsize)
            for is_stage, value in offers:
                if is_stage:
                    self._report(value)
        except WorkerDied:
            if tries == 1:
                raise
            return self._run(call, tries - 1)
        return value

    def _report(self, stage: str) -> None:
        with self._lock:
            if self._on_progress is not None and stage not in self._stages:
                self._stages.add(stage)
                self._on_progress(stage, None)

    def _worker(self) -> Worker:
        thread = threading.get_ident()
        with self._lock:
            if self._ended:
                raise WorkerDied("the executor has shut down")
            if thread not in self._workers or not self._workers[thread].alive:
                self._workers[thread] = Worker(nested=True)
            return self._workers[thread]


def _offer(offer: Offer, call: Callable[..., Any]) -> None:
    value = call(on_progress=lambda stage, _: offer((True, stage)))
    offer((False, value))
