"""What commands print. Answers go to standard output; progress and errors to standard error."""

import dataclasses
import errno
import json
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import IntEnum
from typing import Any

from girih.errors import InputError, Unsupported

QUIET_SECONDS = 0.5  # shorter work gets no bar


class Exit(IntEnum):
    DONE = 0
    NO = 1
    BAD_INPUT = 2
    UNKNOWN = 3
    CRASHED = 4
    INTERRUPTED = 130
    BROKEN_PIPE = 141


EXIT_OF_STATUS = {"solved": Exit.DONE, "unsatisfiable": Exit.NO, "unknown": Exit.UNKNOWN}


def tell(message: str) -> None:
    with suppress(OSError):  # the work goes on if nobody listens
        print(message, file=sys.stderr, flush=True)


def complain(message: str) -> None:
    tell("girih: " + "\\n".join(message.splitlines()))


def print_json(report: dict[str, Any]) -> None:
    def plain(value: Any) -> Any:
        return (
            dataclasses.asdict(value) if dataclasses.is_dataclass(type(value)) else value.tolist()
        )

    print(json.dumps(report, default=plain))


def report_failure(error: BaseException, as_json: bool, answer: str | None = None) -> Exit:
    """Say why a command ended early. At a time limit, the JSON has null for the key `answer`."""
    if isinstance(error, KeyboardInterrupt):
        complain("interrupted")
        return Exit.INTERRUPTED
    if isinstance(error, BrokenPipeError) or (
        os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EINVAL
    ):
        return Exit.BROKEN_PIPE
    status, message = _diagnosis(error)
    complain(message)
    if as_json:
        is_open = status is Exit.UNKNOWN
        about: dict[str, Any] = {answer: None} if is_open and answer else {"message": message}
        with suppress(OSError):
            print_json({"status": "unknown" if is_open else "error"} | about)
    return status


def _diagnosis(error: BaseException) -> tuple[Exit, str]:
    if isinstance(error, MemoryError):
        return Exit.BAD_INPUT, "out of memory; try a smaller --size, or fewer tiles or patterns"
    if isinstance(error, InputError | Unsupported | OSError):
        return Exit.BAD_INPUT, str(error)
    with suppress(Exception):  # the error may be that these cannot be imported
        from girih.solvers.backend import OutOfTime
        from girih.solvers.worker import WorkerDied

        if isinstance(error, OutOfTime):
            return Exit.UNKNOWN, str(error) or "the time limit was reached"
        if isinstance(error, WorkerDied):
            return Exit.CRASHED, str(error)
    tell("".join(traceback.format_exception(error)).rstrip())
    return Exit.CRASHED, f"crashed with {error!r}; this is a bug in girih or in its installation"


@contextmanager
def notices() -> Iterator[list[str]]:
    """What the block's writers say is left to do in their files. It is listed when that ends."""
    from girih.formats.saved import Notice

    messages: list[str] = []
    with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
        yield messages
    messages += [str(warning.message) for warning in caught]


@contextmanager
def progress() -> Iterator[Callable[[str, float | None], None]]:
    """A function for `on_progress`. On a terminal, it shows a bar once the work proves long."""
    started = time.monotonic()
    compiling = False
    show: Callable[[str, float | None], None] | None = None

    def report(stage: str, done: float | None) -> None:
        nonlocal compiling, show
        if stage == "compiling" and not compiling:
            compiling = True
            tell("girih: compiling the solver; this happens once, and takes about ten seconds")
        elif show is None and sys.stderr.isatty() and time.monotonic() - started > QUIET_SECONDS:
            show = stack.enter_context(_bar())
        if show is not None:
            show(stage, done)

    with ExitStack() as stack:
        yield report


@contextmanager
def _bar() -> Iterator[Callable[[str, float | None], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done: bar.update(
            task, description=stage, completed=done, total=None if done is None else 1
        )
