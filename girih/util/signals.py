"""Ctrl-C and other requests to stop. Python handles them in the main thread alone."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_STOPS: list[int] = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]


class _Terminated(SystemExit):
    """Raised for SIGTERM and the like. Its code is 128 plus the signal, as in a shell."""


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
    """Let the block clean up before a signal such as SIGTERM ends the process.

    It is only for blocks that need it: a handler cannot run while native code is busy.
    """
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise _Terminated(128 + number)

    try:
        with _handling(lambda handler: handler == signal.SIG_DFL, unwind):
            yield
    finally:
        if received and os.name != "nt":  # there, it would exit with 3
            signal.raise_signal(received[0])


def raise_again(unraisable: Any) -> None:
    """A `sys.unraisablehook`. Python drops a request to stop that it raises in a finaliser."""
    if isinstance(error := unraisable.exc_value, KeyboardInterrupt | _Terminated):
        number = getattr(error, "code", 128 + signal.SIGINT) - 128
        threading.Timer(0.01, _thread.interrupt_main, [number]).start()
    else:
        sys.__unraisablehook__(unraisable)


@contextmanager
def _handling(
    replaces: Callable[[Any], bool], handler: Callable[[int, Any], None]
) -> Iterator[dict[int, Any]]:
    """Install `handler` wherever `replaces` accepts the old one. Yields the old ones."""
    handlers = {number: signal.getsignal(number) for number in _STOPS} if _in_main_thread() else {}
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
