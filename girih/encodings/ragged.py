"""Tables whose rows differ in length, such as clauses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from girih.util.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Ragged:
    """Rows of differing lengths, laid end to end."""

    lengths: Ints
    values: Ints

    @classmethod
    def of(cls, table: Ints, kept: Bools) -> "Ragged":
        return cls(kept.sum(axis=1), table[kept])

    @classmethod
    def of_columns(cls, *columns: Ints | int) -> "Ragged":
        """Rows of one length. A column that is a number stands in every row."""
        table = np.stack(np.broadcast_arrays(*columns), axis=1)
        return cls(np.full(len(table), len(columns)), table.ravel())

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        none = np.zeros(0, np.int64)
        lengths = np.concatenate([none, *(part.lengths for part in parts)])
        return cls(lengths, np.concatenate([none, *(part.values for part in parts)]))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths

    @property
    def owners(self) -> Ints:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def places(self, rows: Ints) -> "Ragged":
        """Where the values of some rows lie in `values`."""
        lengths = self.lengths[rows]
        shifts = self.starts[rows] - (np.cumsum(lengths) - lengths)
        return Ragged(lengths, np.repeat(shifts, lengths) + np.arange(lengths.sum()))

    def __neg__(self) -> "Ragged":
        return Ragged(self.lengths, -self.values)

    def only(self, kept: Bools) -> "Ragged":
        """Some of the rows."""
        return Ragged(self.lengths[kept], self.values[np.repeat(kept, self.lengths)])

    def between(self, before: Sequence[Ints | int], after: Sequence[int] = ()) -> "Ragged":
        """The rows, with some columns before and after each."""
        lengths = self.lengths + len(before) + len(after)
        rows = Ragged(lengths, np.empty(lengths.sum(), np.int64))
        for place, column in enumerate(before):
            rows.values[rows.starts + place] = column
        for place, column in enumerate(after, -len(after)):
            rows.values[rows.starts + lengths + place] = column
        shifts = np.repeat(rows.starts + len(before) - self.starts, self.lengths)
        rows.values[shifts + np.arange(len(shifts))] = self.values
        return rows

    def lists(self) -> list[list[int]]:
        values = self.values.tolist()
        return [values[a:b] for a, b in pairwise([*self.starts.tolist(), len(values)])]
