"""Factors for pairs of neighbouring tiles, stored by label as relations are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from girih.models.rules.relation import Relation
from girih.util import limits
from girih.util.arrays import Floats, Ints, number_rows

ENERGY_STEP = 2.0**-20
FEW_TILES = 256  # for so few, a table of all pairs is small and quickest
_BYTES_PER_PAIR = 200  # of labels: on all sides, with the tables that a sampler makes of them


@dataclass(frozen=True, eq=False)
class PairFactors:
    """Along one axis, tile a with tile b next has `table[near[a], far[b]]`, unless a is b."""

    near: Ints
    far: Ints
    table: Floats
    equal: Floats  # [tile]: with itself next; 0 just where the table has 0 for it

    @classmethod
    def by_tiles(cls, table: Floats) -> "PairFactors":
        return cls(np.arange(len(table)), np.arange(len(table)), table, table.diagonal())

    @classmethod
    def of_relation(cls, relation: Relation) -> "PairFactors":
        """1 for what is legal, and 0 for the rest."""
        require_pairs(max(relation.label_counts))
        table = relation.label_table().astype(float)
        return cls(relation.near, relation.far, table, table[relation.near, relation.far])

    def times(self, other: "PairFactors") -> "PairFactors":
        rows, near = number_rows([self.near, other.near], len(self.near))
        columns, far = number_rows([self.far, other.far], len(self.near))
        require_pairs(max(len(rows), len(columns)))
        first, second = (
            part.table[np.ix_(part.near[rows], part.far[columns])] for part in (self, other)
        )
        return PairFactors(near, far, first * second, self.equal * other.equal)

    def dense(self) -> Floats:
        """`[tile, next tile]`."""
        table = self.table.take(self.near, axis=0).take(self.far, axis=1)
        np.fill_diagonal(table, self.equal)
        return table


class Couplings(NamedTuple):
    """`PairFactors` or their logarithms, as a cell sees them at each port. Kernels can read it.

    With few tiles, each is its own label and the table alone says all.
    """

    labels: Ints  # [port, tile]; the neighbour's is that of the opposite port
    table: Floats  # [port, label, the neighbour's label]
    equal: Floats  # [port, tile]

    @classmethod
    def of(cls, axes: Sequence[PairFactors], tiles: int) -> "Couplings":
        if tiles <= FEW_TILES:
            axes = [PairFactors.by_tiles(axis.dense()) for axis in axes]
        side = max((max(axis.table.shape) for axis in axes), default=1)
        require_pairs(side)
        table = np.empty((2 * len(axes), side, side))
        for number, axis in enumerate(axes):
            # Spare labels repeat a real one, so the table holds no other values.
            rows, columns = (np.arange(side) % length for length in axis.table.shape)
            table[2 * number] = axis.table.take(rows, axis=0).take(columns, axis=1)
            table[2 * number + 1] = table[2 * number].T
        labels = np.array([(axis.near, axis.far) for axis in axes], np.uint32).reshape(-1, tiles)
        return cls(labels, table, np.reshape([(axis.equal,) * 2 for axis in axes], (-1, tiles)))

    @property
    def is_dense(self) -> bool:
        return bool(self.labels.shape[1] <= FEW_TILES)

    @property
    def values(self) -> Floats:
        """`[port, entry]`: each factor at least once."""
        table = self.table.reshape(len(self.table), self.table.shape[1] ** 2)
        return np.asarray(table if self.is_dense else np.hstack([table, self.equal]))

    def at(self, port: int, tiles: Any, others: Any) -> Floats:
        """For tiles with other tiles as their neighbours at a port. They are broadcast."""
        table: Floats = self.table[port]
        if self.is_dense:
            return np.asarray(table.take(tiles * np.intp(len(table)) + others, mode="wrap"))
        unequal: Floats = table[self.labels[port, tiles], self.labels[port ^ 1, others]]
        return np.where(tiles == others, self.equal[port, tiles], unequal)

    def mapped(self, function: Callable[[Floats], Floats]) -> "Couplings":
        return Couplings(self.labels, function(self.table), function(self.equal))

    def scaled(self) -> "Couplings":
        """With 1 as each port's largest factor."""
        largest = self.values.max(axis=1, keepdims=True)
        largest[largest == 0] = 1
        return Couplings(self.labels, self.table / largest[..., None], self.equal / largest)


@dataclass(frozen=True, eq=False)
class Pairs:
    """A problem's potentials and adjacency. Their product may be large, so it waits to be used."""

    factors: Sequence[PairFactors]  # for each axis of the grid; none without potentials
    relations: Sequence[Relation]  # for each axis
    tiles: int

    @cached_property
    def soft(self) -> Couplings:
        """The potentials alone. If there are none, it has no ports."""
        return Couplings.of(self.factors, self.tiles)

    @cached_property
    def couplings(self) -> Couplings:
        """With 0 for what is forbidden, and 1 as each port's largest."""
        axes = list(map(PairFactors.of_relation, self.relations))
        axes = list(map(PairFactors.times, self.factors, axes)) or axes
        return Couplings.of(axes, self.tiles).scaled()

    @cached_property
    def logs(self) -> Couplings:
        return self.couplings.mapped(logs)

    @cached_property
    def legal_logs(self) -> Couplings:
        """They rank legal levels as `logs` does, but need not know what is forbidden."""
        return self.logs if self.factors and self.soft.is_dense else self.soft.scaled().mapped(logs)


def logs(factors: Floats) -> Floats:
    """In bits, rounded so that sums are exact and a CPU's last digit does not show."""
    with np.errstate(divide="ignore"):
        rounded: Floats = np.round(np.log2(factors) / ENERGY_STEP) * ENERGY_STEP
    return rounded


def require_pairs(labels: int) -> None:
    subject = f"a factor for each pair of {labels:,} kinds of tiles"
    limits.require_memory(labels**2 * _BYTES_PER_PAIR, subject)
