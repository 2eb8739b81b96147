"""Numbers and lists as messages word them."""

from collections.abc import Iterable, Iterator
from itertools import count


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: Iterable[str], last: str = "and", most: int = 6) -> str:
    """Such as "a, b and c", or "a, b and 9 more"."""
    shown = list(words)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def numbered(stem: str, between: str = "") -> Iterator[str]:
    """Names to try until one is free: "a", "a2", "a3" and so on."""
    yield stem
    yield from (f"{stem}{between}{number}" for number in count(2))


def named(names: Iterable[str], last: str = "and") -> str:
    return listed((f'"{name}"' for name in names), last)
