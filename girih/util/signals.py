"""Ctrl-C and other requests to stop. Python handles them in the main thread alone."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_STOPS: list[int] = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]


@contextmanager
def deferred() -> Iterator[Callable[[], None]]:
    """Run signal handlers only when the block ends, or calls the function that it is given."""
    pending: list[int] = []
    handlers: dict[int, Any] = {}

    def deliver() -> None:
        while pending and _in_main_thread():
            number = pending.pop()
            handlers[number](number, None)

    try:
        with _handling(callable, lambda number, _: pending.append(number)) as handlers:
            yield deliver
    finally:
        deliver()


@contextmanager
def unwinding() -> Iterator[None]:
    """Let the block clean up before a signal such as SIGTERM ends the process."""
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise SystemExit(128 + number)

    try:
        with _handling(lambda handler: handler == signal.SIG_DFL, unwind):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _handling(
    replaces: Callable[[Any], bool], handler: Callable[[int, Any], None]
) -> Iterator[dict[int, Any]]:
    """Put a handler in the place of some others, which the block is given."""
    handlers = {number: signal.getsignal(number) for number in _STOPS if _in_main_thread()}
    replaced = {number: old for number, old in handlers.items() if replaces(old)}
    try:
        for number in replaced:
            signal.signal(number, handler)
        yield replaced
    finally:
        for number, old in replaced.items():
            signal.signal(number, old)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
