"""Background tasks: they run in steps between commands, and any command interrupts them."""

import itertools
import secrets
from collections.abc import Iterator
from typing import Any

import girih
from girih.studio import panels
from girih.studio.screen import Screen

_SEEDS = 12  # on a sheet
_LINT_SECONDS = 10


class _Interrupted(Exception):
    pass


class Tasks:
    """A task is a generator. The one that was added last goes first."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._waiting: dict[str, Iterator[None]] = {}
        self._session: girih.Session | None = None  # the one that a step may be busy in
        self._is_interrupted = False

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, name: str, task: Iterator[None]) -> None:
        self.drop(name)
        self._waiting[name] = task

    def drop(self, name: str) -> None:
        self._waiting.pop(name, None)

    def interrupt(self, for_good: bool = False) -> None:
        """End the step that is under way; it is made again later. Any thread may call this."""
        self._is_interrupted = True
        if for_good:
            self._waiting = {}
        if (session := self._session) is not None:
            session.cancel()

    def step(self) -> None:
        self._is_interrupted, waiting = False, self._waiting
        for name in list(waiting)[-1:]:
            for _ in itertools.islice(task := waiting.pop(name), 1):
                waiting[name] = task

    def prepare(self, session: girih.Session) -> Iterator[None]:
        """Spare the first stroke its wait."""
        while True:
            self._begin("getting ready", session).prepare()
            if not self._is_interrupted:
                return
            yield

    def explain(
        self, session: girih.Session, result: girih.Result, numbers: dict[int, int]
    ) -> Iterator[None]:
        while True:
            causes = self._begin("finding out why", session).causes(result)
            if not self._is_interrupted:
                break
            yield
        self._screen.show(clash=(clash := panels.clash(result, causes, numbers)))
        is_plain = len(causes) > 1 and any(cause.origin == "stroke" for cause in causes)
        if not is_plain:
            yield
            if (why := result.explanation) is not None:
                self._screen.show(clash=clash | {"advice": why.advice})

    def draw_seeds(self, problem: girih.Problem) -> Iterator[None]:
        other, sheet = girih.Session(problem, start=False), list[dict[str, Any]]()
        while len(sheet) < _SEEDS:
            result = self._begin("drawing seeds", other, len(sheet) / _SEEDS).new_seed(short_seed())
            if result.status == "solved":
                self._screen.show(seeds=(sheet := [*sheet, panels.thumbnail(result)]))
            elif not result.stats.get("cancelled"):
                raise girih.InputError(f"seed {result.seed} gave no level: it is {result.status}")
            yield

    def lint(self, problem: girih.Problem) -> Iterator[None]:
        def report(stage: str, done: float | None) -> None:
            if self._is_interrupted:
                raise _Interrupted
            self._screen.report(stage, done)

        while True:
            try:
                found = girih.lint(problem, _LINT_SECONDS, on_progress=report)
            except _Interrupted:
                yield
            else:
                self._screen.show(lint=panels.lint(found))
                return

    def _begin(
        self, stage: str, session: girih.Session, done: float | None = None
    ) -> girih.Session:
        self._session = session
        self._screen.report(stage, done)
        return session


def short_seed() -> int:
    """One that is easy to note down."""
    return secrets.randbelow(10**5)
