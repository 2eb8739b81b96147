"""The errors that users meet."""

import difflib
from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """A file, option or object that girih cannot use. The message names the cause."""


class Unsupported(Exception):
    """A backend was asked for what it cannot honour. The message names one that can."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones; it suggests the nearest."""
    names = list(known)
    message = f'unknown {what} "{name}"'
    if nearest := difflib.get_close_matches(str(name), names, n=1, cutoff=0.5):
        return InputError(f'{message}; did you mean "{nearest[0]}"?')
    if not names:
        return InputError(f"{message}; there are none")
    return InputError(f"{message}; choose from {quoted(names)}")


def quoted(names: Iterable[str], most: int = 12) -> str:
    """The first few names, for a message."""
    shown = [f'"{name}"' for name in islice(names, most + 1)]
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "..."])
