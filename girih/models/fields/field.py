"""A problem as a Markov random field over its cells, and the score of a level."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from girih.models.domains import BySlot
from girih.models.problem import Derived, Problem
from girih.models.rules.rules import LAST_RESORT
from girih.util.arrays import Floats, Ints, number_rows

ENERGY_STEP = 2.0**-20


@dataclass(frozen=True, eq=False)
class Field:
    """A level's odds are the product of a factor for each cell and each pair of neighbours.

    What adjacency, pins and bans forbid has the factor 0, and a weight of 0 has a tiny one.
    Windows of the overlapping model and other constraints are no part of it.
    """

    existing: Ints
    neighbours: Ints  # [cell, port]; -1 where there is none, or only the cell itself
    pairs: Floats  # [port, tile, the neighbour's tile]; each port's largest is 1
    cells: BySlot[np.float64]  # [cell, tile]; each row's largest is 1

    @property
    def tiles(self) -> int:
        return int(self.pairs.shape[1])

    @cached_property
    def pair_logs(self) -> Floats:
        return logs(self.pairs)

    @cached_property
    def cell_logs(self) -> BySlot[np.float64]:
        return BySlot(self.cells.kinds, logs(self.cells.rows))

    def derived(self, make: Callable[..., Derived], *helpers: object) -> Derived:
        """`make(self, *helpers)`, worked out once: for the tables of a sampler."""
        if make not in self._derived:
            self._derived[make] = make(self, *helpers)
        derived: Derived = self._derived[make]
        return derived

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    def times(self, factors: BySlot[np.float64]) -> "Field":
        """This field with a further factor for each cell and tile."""
        return replace(self, cells=_product(self.cells, factors))

    def log_odds(self, level: Ints) -> float:
        """In bits, and exact, so that every CPU ranks levels alike."""
        return _total(level.ravel(), self.existing, self.cell_logs, self.neighbours, self.pair_logs)


def field_of(problem: Problem) -> Field:
    """Ask for it through `problem.derived`."""
    grid, rules, tiles = problem.grid, problem.rules, len(problem.palette)
    pairs = problem.potentials.by_port(grid, tiles)
    for index, axis in enumerate(grid.axes):
        if axis.name in rules.adjacency:
            legal = rules.adjacency[axis.name].table()
            pairs[2 * index : 2 * index + 2] *= [legal, legal.T]
    pairs = _scaled(pairs.reshape(-1, tiles * tiles)).reshape(pairs.shape)

    weights = _tile_factors(problem)
    weights[weights == 0] = weights[weights > 0].min(initial=1) * LAST_RESORT
    scores = problem.cell_factors
    cells = BySlot(scores.kinds, _scaled(_weighted(scores.rows, weights)))
    if not rules.overlapping:
        allowed = np.zeros((len(problem.allowed.rows), tiles))
        allowed[:, rules.blocks[:, 0]] = problem.allowed.rows
        if not allowed.all():
            cells = _product(cells, BySlot(problem.allowed.kinds[problem.slots.owner], allowed))
    neighbours = grid.neighbours
    for port in range(0, len(pairs), 2):
        if (looped := neighbours[:, port] == grid.numbers.ravel().clip(0)).any():
            own = np.stack([np.ones(tiles), pairs[port].diagonal()])
            cells = _product(cells, BySlot(looped.astype(np.int32), own))
            neighbours = neighbours.copy()
            neighbours[looped, port : port + 2] = -1
    return Field(grid.existing, neighbours, pairs, cells)


def log_score(problem: Problem, level: Ints) -> float:
    """The natural logarithm of the product of a level's weights, scores and pair potentials."""
    weights = _tile_factors(problem)
    if not problem.is_soft and (weights == 1).all():
        return 0.0
    cells, pairs = problem.derived(_score_tables)
    return _total(level.ravel(), problem.grid.existing, cells, problem.grid.neighbours, pairs)


def logs(factors: Floats) -> Floats:
    """In bits, rounded so that sums are exact and a CPU's last digit does not show."""
    with np.errstate(divide="ignore"):
        rounded: Floats = np.round(np.log2(factors) / ENERGY_STEP) * ENERGY_STEP
    return rounded


def _tile_factors(problem: Problem) -> Floats:
    """The tiles' weights. The field model's include their shares of the examples."""
    rules, weights = problem.rules, problem.palette.weights.copy()
    if rules.pair_counts is not None:
        weights[rules.blocks[:, 0]] *= rules.counts / rules.counts.sum()
    return weights


def _weighted(rows: Floats, weights: Floats) -> Floats:
    return rows if (weights == 1).all() else rows * weights


def _score_tables(problem: Problem) -> tuple[BySlot[np.float64], Floats]:
    weights, scores = _tile_factors(problem), problem.cell_factors
    rows = np.log(_weighted(scores.rows, np.where(weights > 0, weights, 1)))
    pairs = np.ones((0, 0, 0))
    if problem.potentials.pairs:
        pairs = problem.potentials.by_port(problem.grid, len(weights))
    return BySlot(scores.kinds, rows), np.log(pairs)


def _total(
    level: Ints, existing: Ints, cells: BySlot[np.float64], neighbours: Ints, pairs: Floats
) -> float:
    tiles = cells.rows.shape[1]
    own = level if len(existing) == len(level) else level.take(existing)
    places = own if len(cells.rows) == 1 else cells.kinds.take(existing) * np.intp(tiles) + own
    total = cells.rows.take(places).sum()
    # Counted from 1, so that a hole and a missing neighbour read a row and a column of zeros.
    shifted = np.append(level + 1, 0)
    rows = shifted[:-1] * (tiles + 1)
    for port in range(0, len(pairs), 2):
        table = np.zeros((tiles + 1, tiles + 1))
        table[1:, 1:] = pairs[port]
        total += table.take(rows + shifted.take(neighbours[:, port])).sum()
    return float(total)


def _product(first: BySlot[np.float64], second: BySlot[np.float64]) -> BySlot[np.float64]:
    base = max(len(first.rows), len(second.rows))
    firsts, kinds = number_rows([first.kinds, second.kinds], base)
    rows = first.rows[first.kinds[firsts]] * second.rows[second.kinds[firsts]]
    return BySlot(kinds.astype(np.int32), _scaled(rows))


def _scaled(rows: Floats) -> Floats:
    # numpy is slow along short rows.
    largest = reduce(np.maximum, rows.T) if len(rows) > rows.shape[1] else rows.max(axis=1)
    scaled: Floats = rows / np.where(largest > 0, largest, 1)[:, None]
    return scaled
