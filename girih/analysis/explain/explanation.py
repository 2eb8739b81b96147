"""What is said of a result that has no level."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from PIL.Image import Image

from girih.models.constraints.kinds import Constraint
from girih.models.verifier import Violation
from girih.render.pictures import png_bytes


@dataclass(frozen=True)
class Entry(Violation):
    """With the constraint that it speaks of; None if it speaks of the rules."""

    constraint: Constraint | None = field(default=None, compare=False, repr=False)


class Explanation(list[Entry]):
    """Entries under a heading, with advice on what to change and a picture."""

    @cached_property
    def advice(self) -> list[str]:
        """Causes, and what to change. It is worked out when first read."""
        return list(dict.fromkeys(self._advice()))

    def lines(self) -> list[str]:
        """The heading, and then a line for each entry."""
        raise NotImplementedError

    def image(self) -> Image:
        raise NotImplementedError

    def png(self) -> bytes:
        """That picture as the bytes of a file."""
        return png_bytes(self.image())

    def as_dicts(self) -> list[dict[str, Any]]:
        return [{"kind": one.kind, "message": one.message, "cells": one.cells} for one in self]

    def __str__(self) -> str:
        return "\nhint: ".join(["\n  - ".join(self.lines()), *self.advice])

    def _advice(self) -> Iterator[str]:
        raise NotImplementedError
