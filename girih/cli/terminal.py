"""What commands print. Answers go to standard output; progress and errors to standard error."""

import dataclasses
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from typing import Any

QUIET_SECONDS = 0.5  # shorter work gets no bar


class Exit(IntEnum):
    DONE = 0
    NO = 1
    BAD_INPUT = 2
    UNKNOWN = 3
    INTERRUPTED = 130


EXIT_OF_STATUS = {"solved": Exit.DONE, "unsatisfiable": Exit.NO, "unknown": Exit.UNKNOWN}


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def complain(message: str) -> None:
    tell("girih: " + "\\n".join(message.splitlines()))


def print_json(report: dict[str, Any]) -> None:
    def plain(value: Any) -> Any:
        return (
            dataclasses.asdict(value) if dataclasses.is_dataclass(type(value)) else value.tolist()
        )

    print(json.dumps(report, default=plain))


def out_of_time(error: Exception, as_json: bool, answer: str) -> Exit:
    """Say that a question is left open. In the JSON, the key of its answer is null."""
    tell(f"unknown: {error}")
    if as_json:
        print_json({"status": "unknown", answer: None})
    return Exit.UNKNOWN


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
            tell("girih: compiling the solver; this happens once, and can take half a minute")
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
