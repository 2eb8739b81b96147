"""Timed runs of one backend on one problem, in a process that may crash or hang."""

import json
import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import cloudpickle  # type: ignore[import-untyped]
import psutil

from girih.errors import InputError, Unsupported
from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.rules.rules import Rules
from girih.models.topology.grid import Grid
from girih.solvers.backend import Backend, OutOfTime, Run, require_taken
from girih.solvers.objects import solve_whole
from girih.solvers.objects.side_view import in_one_play
from girih.solvers.worker import Offer, Worker
from girih.util.arrays import Ints

Outcome = Literal["solved", "unsatisfiable", "unknown", "unsupported", "failed"]

GRACE_SECONDS = 10  # past its time limit, after which a backend counts as hung
_WARM_UP_SECONDS = 2
_LOADING_SECONDS = 60
_COMPILING_SECONDS = 900


@dataclass(frozen=True, eq=False)
class Setup:
    """A backend with its options, on a problem of one size."""

    name: str  # of the problem
    problem: Problem
    backend: Backend
    options: Mapping[str, Any]  # as the backend takes them
    time_limit: float
    chosen: Mapping[str, Any]  # the options that set it apart, as the user gave them

    @property
    def label(self) -> str:
        """The backend and those options, as `--backends` takes them."""
        options = (
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in self.chosen.items()
        )
        return ":".join([self.backend.name, *options])


@dataclass(frozen=True, eq=False)
class Trial:
    """One run. One that is unsupported or has failed has a message instead of times."""

    seed: int
    status: Outcome
    contents: Ints | None = None  # as in `Result`
    message: str | None = None
    seconds: float | None = None
    build_seconds: float | None = None  # of those, on tables and encoding
    cpu_seconds: float | None = None
    compile_seconds: float = 0  # in none of the others
    peak_bytes: int | None = None  # of its process so far, with the solver's own


class Runner:
    """Runs a setup on seed after seed. A process that is lost costs one run, and is replaced."""

    def __init__(self, setup: Setup, on_compiling: Callable[[], None]) -> None:
        self._setup, self._on_compiling = setup, on_compiling
        self._worker: Worker | None = None
        try:
            # Unlike pickle, this carries a check that was written in a script or a notebook.
            self._pickled: bytes = cloudpickle.dumps(setup)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"the problem cannot be sent to another process: {error}") from None

    def run(self, seed: int) -> Trial:
        trial = self._attempt(seed)
        if not trial.compile_seconds:
            return trial
        self.close()  # the compiler's memory would count as the backend's
        again = self._attempt(seed)
        return replace(again, compile_seconds=trial.compile_seconds + again.compile_seconds)

    def close(self) -> None:
        if self._worker is not None:
            self._worker.end()
            self._worker = None

    def _attempt(self, seed: int) -> Trial:
        try:
            require_taken(self._setup.backend, self._setup.problem)
            return self._watched(seed)
        except InputError:
            raise
        except Unsupported as error:
            return Trial(seed, "unsupported", message=str(error))
        except MemoryError:
            trial = Trial(seed, "unsupported", message="it needs more memory than is free")
        except OutOfTime:
            trial = Trial(seed, "failed", message="it ran on past its time limit, and was ended")
        except Exception as error:
            trial = Trial(seed, "failed", message=f"it crashed: {type(error).__name__}: {error}")
        self.close()
        return trial

    def _watched(self, seed: int) -> Trial:
        cold = self._worker is None
        worker = self._worker = self._worker or Worker(nested=True)
        deadline = time.monotonic() + _LOADING_SECONDS
        room = psutil.virtual_memory().available * 3 // 4 + worker.memory
        offers = worker.run(_task, self._pickled, seed, cold, deadline=deadline, most_bytes=room)
        for offer in offers:
            if isinstance(offer, Trial):
                held = worker.memory
                trial = replace(offer, peak_bytes=max(held, worker.peak_memory))
            elif offer == "compiling":
                self._on_compiling()
                worker.deadline += _COMPILING_SECONDS
            else:
                worker.deadline = time.monotonic() + offer + GRACE_SECONDS
        return trial


def _task(offer: Offer, pickled: bytes, seed: int, cold: bool) -> None:
    """Offers the seconds that each step may take, "compiling" if it must, and last the trial."""
    setup: Setup = pickle.loads(pickled)
    # Runs that are not timed load the code that this problem needs, and start the backend's own
    # worker, which a time limit may have ended.
    warm_ups = [replace(setup, problem=_trivial(), options={}, time_limit=_LOADING_SECONDS)]
    if cold:
        warm_ups.insert(0, replace(setup, time_limit=min(setup.time_limit, _WARM_UP_SECONDS)))
    compiling = 0.0
    for warm_up in warm_ups:
        with suppress(Unsupported):
            compiling += _timed(offer, warm_up, seed).compile_seconds
    trial = _timed(offer, setup, seed)
    offer(replace(trial, compile_seconds=compiling + trial.compile_seconds))


def _trivial() -> Problem:
    return Problem(Rules.of_tiles(Level.from_rows(["ab"]).palette, {}), Grid((2, 2), (False,) * 2))


def _timed(offer: Offer, setup: Setup, seed: int) -> Trial:
    """A run from nothing: on a copy of the problem for which no table has been made."""
    watch = _Stopwatch()

    class Timed(Problem):
        """Its tables count as building, and so do those of the problems that are made from it."""

        derived = watch.building()(Problem.derived)
        derived_from_slots = watch.building()(Problem.derived_from_slots)

    problem = Timed(*(getattr(setup.problem, part.name) for part in fields(Problem)))

    def on_progress(stage: str, _: float | None) -> None:
        if stage == "compiling":
            offer(stage)
        else:
            watch.turn_to("build" if stage == "encoding" else "solve")

    offer(setup.time_limit)
    cpu = _workers_cpu_seconds() + time.process_time()
    run = Run(seed, setup.time_limit, on_progress)
    try:
        with watch.building():
            _ = problem.allowed, problem.weights, problem.global_primitives
        for asked in filter(None, (in_one_play(problem), problem)):  # as `solve` does
            if (tiles := solve_whole(setup.backend, asked, run, **setup.options)) is not None:
                break
        status: Outcome = "unsatisfiable" if tiles is None else "solved"
    except OutOfTime:
        tiles, status = None, "unknown"
    watch.turn_to("done")
    compiling, spent = run.stats.get("compile_seconds", 0), watch.seconds
    seconds = spent["build"] + spent["solve"] - compiling
    cpu = max(time.process_time() + _workers_cpu_seconds() - cpu - compiling, 0)
    return Trial(seed, status, tiles, None, seconds, min(spent["build"], seconds), cpu, compiling)


def _workers_cpu_seconds() -> float:
    """Of this process's workers, living or not."""
    process = psutil.Process()
    workers = [child.cpu_times() for child in process.children(recursive=True)]
    own = process.cpu_times()
    ended = own.children_user + own.children_system
    return ended + sum(times.user + times.system for times in workers)


class _Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._stage, self._since = "solve", time.perf_counter()

    def turn_to(self, stage: str) -> None:
        now = time.perf_counter()
        self.seconds[self._stage] += now - self._since
        self._stage, self._since = stage, now

    @contextmanager
    def building(self) -> Iterator[None]:
        before = self._stage
        self.turn_to("build")
        try:
            yield
        finally:
            self.turn_to(before)
