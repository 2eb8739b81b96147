"""A problem as a Markov random field over its cells, and the score of a level."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from girih.models.domains import BySlot, product, require_rows, scaled
from girih.models.fields.couplings import Couplings, Pairs, logs
from girih.models.problem import Problem
from girih.models.rules.rules import LAST_RESORT
from girih.util.arrays import Floats, Ints, number_rows

_MOST_DISMANTLED = 1024  # kinds of tiles; the work grows with the cube of it


@dataclass(frozen=True, eq=False)
class Field:
    """A level's odds are the product of a factor for each cell and each pair of neighbours.

    What adjacency, pins and bans forbid has the factor 0, and a weight of 0 has a tiny one.
    Windows of the overlapping model and other constraints are no part of it.
    """

    existing: Ints
    neighbours: Ints  # [cell, port]; -1 where there is none, or only the cell itself
    pairs: Pairs
    cells: BySlot[np.float64]  # [cell, tile]; each row's largest is 1

    @property
    def tiles(self) -> int:
        return self.pairs.tiles

    @property
    def ports(self) -> int:
        return int(self.neighbours.shape[1])

    @property
    def coupling_logs(self) -> Couplings:
        return self.pairs.logs

    @cached_property
    def cell_logs(self) -> BySlot[np.float64]:
        return BySlot(self.cells.kinds, logs(self.cells.rows))

    @cached_property
    def forbids_pairs(self) -> bool:
        return not all(relation.is_free for relation in self.pairs.relations)

    @cached_property
    def leaves_each_cell_a_tile(self) -> bool:
        rows, kinds = self.cells.rows, self.cells.kinds
        return bool(rows.min() > 0 or rows.any(axis=1).take(kinds[self.existing]).all())

    @cached_property
    def is_dismantlable(self) -> bool:
        """Whether it is proved that changing one cell at a time leads to every legal level.

        It does if the tiles fold into one: each gives way to a tile that fits wherever it does
        (Brightwell and Winkler's dismantlable graphs).
        """
        if not self.forbids_pairs:
            return True
        rows = self.cells.rows[np.unique(self.cells.kinds[self.existing])]
        is_pin = np.count_nonzero(rows, axis=1) == 1
        pinned, rows = rows[is_pin].any(axis=0), rows[~is_pin]
        rows = np.unique((rows > 0) * 1 + (rows > 2 * LAST_RESORT), axis=0)
        # Tiles that are alike in all of this fold into any one of them.
        sides = [side for relation in self.pairs.relations for side in (relation, relation.reverse)]
        tiles = number_rows([*(side.near for side in sides), pinned, *rows], self.tiles + 2)[0]
        if len(tiles) > _MOST_DISMANTLED:
            return False
        rows, pinned = rows[:, tiles], pinned[tiles]
        takes_over = np.array([(rows >= column[:, None]).all(axis=0) for column in rows.T])
        left = np.asarray(rows.any(axis=0))
        while np.count_nonzero(left) > 1:
            ends = tiles[:, None], tiles[left | pinned]
            legal = np.hstack([side.allows(*ends) for side in sides], dtype=np.float32)
            gives_way = (legal @ (1 - legal).T == 0) & takes_over & left
            gives_way &= ~np.tril(gives_way.T)  # of two that could, just the first does
            if not (folding := gives_way.any(axis=1) & left).any():
                return False
            left &= ~folding
        return True

    def times(self, factors: BySlot[np.float64]) -> "Field":
        """This field with a further factor for each cell and tile."""
        return replace(self, cells=product(self.cells, factors))

    def pinned(self, level: Ints) -> "Field":
        """This field with each cell held to its tile in a level; -1 leaves it free."""
        used, kinds = np.unique(level.ravel(), return_inverse=True)
        rows = (used[:, None] == np.arange(self.tiles)) | (used[:, None] < 0)
        return self.times(BySlot(kinds, rows.astype(float)))

    def log_odds(self, level: Ints) -> float:
        """In bits, and exact, so that every CPU ranks levels alike."""
        return _total(level, self.existing, self.neighbours, self.cell_logs, self.pairs.legal_logs)


def field_of(problem: Problem) -> Field:
    """Ask for it through `problem.derived`."""
    grid, rules, tiles = problem.grid, problem.rules, len(problem.palette)
    weights = _tile_factors(problem)
    weights[weights == 0] = weights[weights > 0].min(initial=1) * LAST_RESORT
    scores = problem.cell_factors
    cells = BySlot(scores.kinds, scaled(scores.rows * weights))
    allowed = problem.allowed
    if not rules.overlapping and (len(rules.blocks) < tiles or not allowed.rows.all()):
        require_rows(len(allowed.rows), tiles)
        rows = np.zeros((len(allowed.rows), tiles))
        rows[:, rules.blocks[:, 0]] = allowed.rows
        cells = product(cells, BySlot(allowed.kinds[problem.slots.owner], rows))
    neighbours = grid.neighbours
    for port in range(0, neighbours.shape[1], 2):
        if (looped := neighbours[:, port] == grid.numbers.ravel().clip(0)).any():
            own = np.stack([np.ones(tiles), problem.pairs.couplings.equal[port]])
            cells = product(cells, BySlot(looped.astype(np.int32), own))
            neighbours = neighbours.copy()
            neighbours[looped, port : port + 2] = -1
    return Field(grid.existing, neighbours, problem.pairs, cells)


def log_score(problem: Problem, level: Ints) -> float:
    """The natural logarithm of the product of a level's weights, scores and pair potentials."""
    if not problem.is_soft:  # and so needs no table of neighbours
        if (logs := problem.derived(_log_weights)) is None:
            return 0.0
        return math.fsum(np.bincount(level.ravel() + 1, minlength=len(logs) + 1)[1:] * logs)
    grid = problem.grid
    return _total(level, grid.existing, grid.neighbours, *problem.derived(_score_tables))


def _log_weights(problem: Problem) -> Floats | None:
    weights = _tile_factors(problem)
    return None if (weights == 1).all() else np.log(np.where(weights > 0, weights, 1))


def _tile_factors(problem: Problem) -> Floats:
    """The tiles' weights. The field model's include their shares of the examples."""
    rules, weights = problem.rules, problem.palette.weights.copy()
    if rules.pair_counts is not None:
        weights[rules.blocks[:, 0]] *= rules.counts / rules.counts.sum()
    return weights


def _score_tables(problem: Problem) -> tuple[BySlot[np.float64], Couplings]:
    weights, scores = _tile_factors(problem), problem.cell_factors
    rows = np.log(scores.rows * np.where(weights > 0, weights, 1))
    return BySlot(scores.kinds, rows), problem.pairs.soft.mapped(np.log)


def _total(
    level: Ints, existing: Ints, neighbours: Ints, cells: BySlot[np.float64], pairs: Couplings
) -> float:
    level = level.ravel()
    tiles = cells.rows.shape[1]
    own = level if len(existing) == len(level) else level.take(existing)
    places = own if len(cells.rows) == 1 else cells.kinds.take(existing) * np.intp(tiles) + own
    total = cells.rows.take(places).sum()
    for port in range(0, len(pairs.table), 2):
        others = neighbours[:, port]
        total += pairs.at(port, level, level.take(others)).sum(where=others >= 0)
    return float(total)
