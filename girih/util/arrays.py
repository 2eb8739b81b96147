"""Array types, and exact numbering and look-up of integer rows."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Pixels = NDArray[np.uint8]  # [y, x, RGBA]

_LARGEST_CODE = 2**62
_LARGEST_TABLE = 2**18  # entries of a direct look-up table that still sits in the cache
_PIECE = 2**16


def ranked(values: Ints) -> tuple[Ints, Ints]:
    """The distinct values in order, and each value's rank. Small ones need no sorting."""
    if not values.size or values.min() < 0 or (most := int(values.max())) > values.size:
        distinct, ranks = np.unique(values, return_inverse=True)
        return distinct, ranks.reshape(values.shape)
    is_present = np.zeros(most + 1, bool)
    is_present[values] = True
    return np.flatnonzero(is_present), (is_present.cumsum() - 1)[values]


def number_rows(
    columns: Iterable[Ints], base: int, check: Callable[[int], None] | None = None
) -> tuple[Ints, Ints]:
    """Number the distinct rows of a table, given as columns of values below `base`.

    Returns the position of one row of each number, and every row's number. `check` is told how
    many rows differ so far, and may raise.
    """
    codes: Ints = np.zeros(1, np.int64)
    span = 1
    for column in columns:
        if span * base > _LARGEST_CODE:
            distinct, codes = ranked(codes)
            span = len(distinct)
            if check:
                check(span)
        codes = codes * base + column.ravel()
        span *= base
    distinct, numbers = ranked(codes)
    if check:
        check(len(distinct))
    representatives = np.empty(len(distinct), np.intp)
    representatives[numbers] = np.arange(len(numbers))
    return representatives, numbers


def pieces(length: int) -> list[slice]:
    """Parts of a long array, so that what is worked out for one stays in the cache."""
    return [slice(first, first + _PIECE) for first in range(0, length, _PIECE)]


def group(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """Sort positions by key: those of key k are `members[starts[k] : starts[k + 1]]`."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=count))])
    return starts, np.argsort(keys, kind="stable")


class RowFinder:
    """Finds many rows at once among a fixed set of rows whose values are below `base`.

    It reads a few columns at a time into a code, and swaps the code for its rank among the
    known ones, so it needs no hash and is exact for any number of columns.
    """

    def __init__(self, rows: Ints, base: int) -> None:
        self._base = base
        self._stages: dict[int, tuple[Ints, Ints | None]] = {}
        codes: Ints = np.zeros(len(rows), np.intp)
        span = 1
        for position, column in enumerate(rows.T):
            codes = codes * base + column
            span *= base
            if span * base > _LARGEST_TABLE or position == rows.shape[1] - 1:
                known, codes = ranked(codes)
                table = None
                if span <= _LARGEST_TABLE:
                    table = np.full(span, len(known), np.int32)
                    table[known] = np.arange(len(known))
                self._stages[position] = (np.append(known, span), table)
                span = len(known) + 1
        self.numbers = codes
        """The number of each known row; equal rows share one."""
        self.missing = span - 1
        """The number that `find` gives to a row that is not known."""

    def find(self, columns: Sequence[Ints]) -> Ints:
        codes = columns[0].astype(np.int32)
        for position, column in enumerate(columns):
            stage = self._stages.get(position)
            if stage and stage[1] is None:
                codes = codes.astype(np.int64)
            if position:
                codes *= self._base
                codes += column
            if stage:
                codes = self._rank(codes, *stage)
        return codes

    @staticmethod
    def _rank(codes: Ints, known: Ints, table: Ints | None) -> NDArray[np.int32]:
        if table is not None:
            return table.take(codes).astype(np.int32, copy=False)
        ranks = np.searchsorted(known, codes)
        return np.where(known[ranks] == codes, ranks, len(known) - 1).astype(np.int32)
