"""Records that kernels, Python and mypy all read by attribute. A class declares their fields."""

from collections.abc import MutableSequence, Sequence
from functools import cache
from operator import itemgetter, setitem
from typing import Annotated, Any, TypeVar, cast

import numpy as np

Record = TypeVar("Record")
Index = Annotated[int, "unsigned"]

_TYPES = {int: np.int64, float: np.float64, bool: np.bool_, Index: np.uint32}


def records(kind: type[Record], rows: int | Sequence[dict[str, Any]]) -> MutableSequence[Record]:
    """An array of so many records of zeros; or one for each dict, with the class's defaults."""
    dtype = layout(cast(type, kind))
    if isinstance(rows, int):
        return cast(MutableSequence[Record], np.zeros(rows, dtype))
    names = kind.__annotations__
    values = [tuple(row.get(name, getattr(kind, name, 0)) for name in names) for row in rows]
    return cast(MutableSequence[Record], np.array(values, dtype))


@cache
def layout(kind: type) -> np.dtype[Any]:
    """The dtype. Its scalars have properties, since those of `np.record` are ten times slower."""
    fields = [(name, _TYPES[annotation]) for name, annotation in kind.__annotations__.items()]
    scalar = type(kind.__name__, (np.void,), {name: _field(name) for name, _ in fields})
    return np.dtype((scalar, np.dtype(fields, align=True)))


def _field(name: str) -> property:
    return property(itemgetter(name), lambda record, value: setitem(record, name, value))
