"""Work that cannot be interrupted, in a worker that ends with its run or when memory is short."""

import math
from collections.abc import Callable, Generator
from typing import Any, TypeVar

import psutil

from girih.solvers import worker
from girih.solvers.backend import Run
from girih.util import limits

Value = TypeVar("Value")


def memory_allowance() -> int:
    """The bytes that one search may take."""
    return min(psutil.virtual_memory().available, limits.machine_memory()) // 2


def offers_of(run: Run, task: worker.Task, *arguments: Any) -> Generator[Any, None, None]:
    """Raises `OutOfTime` when the run ends or is cancelled, and `MemoryError`."""
    return worker.offered(
        task, *arguments, deadline=math.inf, most_bytes=memory_allowance(), check=run.check_time
    )


def called_in_worker(run: Run, function: Callable[..., Value], *arguments: Any) -> Value:
    values: list[Value] = list(offers_of(run, _offer_value, function, *arguments))
    return values[0]


def _offer_value(offer: worker.Offer, function: Callable[..., Any], *arguments: Any) -> None:
    offer(function(*arguments))
