"""What the page sends, and how it reaches a method."""

import inspect
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

import girih

Method = TypeVar("Method")


def command(method: Method) -> Method:
    """The page may call this method. What it gives is checked against the annotations."""
    vars(method)["is_command"] = True
    return method


class Command(msgspec.Struct):
    do: str
    ids: list[str] = []
    keys: dict[str, Any] = {}

    def absorb(self, later: "Command") -> bool:
        """Join the next part of one drag to this one, so that a slow solve is made once for all."""
        cells, more = self.keys.get("cells"), later.keys.get("cells")
        if not (isinstance(cells, list) and isinstance(more, list) and self.keys.get("drag")):
            return False
        if (self.do, self.keys | {"cells": more}) != (later.do, later.keys):
            return False
        cells += more
        self.ids += later.ids
        return True

    def run(self, owners: Iterable[object]) -> None:
        """Call the method of its name that one of the owners has marked as a `command`."""
        methods = (getattr(owner, self.do, None) for owner in owners)
        if (method := next((one for one in methods if hasattr(one, "is_command")), None)) is None:
            raise girih.InputError(f'"{self.do}" cannot be done now')
        signature = inspect.signature(method)
        try:
            keys = {
                name: msgspec.convert(value, signature.parameters[name].annotation)
                for name, value in signature.bind(**self.keys).arguments.items()
            }
        except (TypeError, msgspec.ValidationError) as error:
            raise girih.InputError(f"{self.do}: {error}") from None
        method(**keys)
