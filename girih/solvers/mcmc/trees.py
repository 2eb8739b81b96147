"""The best level of a field without loops, such as a single row: Viterbi's algorithm."""

import numpy as np

from girih.models.fields.couplings import Couplings
from girih.models.fields.field import Field
from girih.solvers.backend import Run
from girih.util.arrays import Floats, Ints


def best_of_forest(field: Field, run: Run) -> Ints | None:
    """None if the cells hold a loop. The field must have a legal level."""
    if np.count_nonzero(field.neighbours[:, ::2] >= 0) >= len(field.existing):
        return None
    if (order := _parents_first(field)) is None:
        return None
    pairs, tiles = field.pairs.logs, np.arange(field.tiles)
    best = field.cell_logs.dense()  # [cell, tile]: of the subtree under each cell
    for cell, parent, port in reversed(order):
        if parent >= 0:
            best[parent] += _best_beside(pairs, port, best[cell])
        run.check_time()
    level = np.full(len(field.neighbours), -1, np.int32)
    draws = np.random.default_rng(run.seed).random(len(order))
    for (cell, parent, port), draw in zip(order, draws, strict=True):
        odds = best[cell] + (pairs.at(port, level[parent], tiles) if parent >= 0 else 0)
        ties = np.flatnonzero(odds == odds.max())
        level[cell] = ties[int(draw * len(ties))]
        run.check_time()
    return level


def _best_beside(pairs: Couplings, port: int, scores: Floats) -> Floats:
    """For each tile, the most that it gets from a neighbour whose tiles have these scores."""
    if pairs.is_dense:
        return np.asarray((pairs.table[port] + scores).max(axis=1))
    # Besides the tile itself, just the best two of each label can win.
    order = np.lexsort((-scores, pairs.labels[port ^ 1]))
    labels = pairs.labels[port ^ 1, order]
    rivals = order[labels != np.append([-1, -1], labels)[:-2]]
    totals = pairs.at(port, np.arange(len(scores))[:, None], rivals) + scores[rivals]
    return np.asarray(np.maximum(totals.max(axis=1), pairs.equal[port] + scores))


def _parents_first(field: Field) -> list[tuple[int, int, int]] | None:
    """Each cell with its parent, or -1, and the parent's port that leads to it."""
    neighbours = field.neighbours.tolist()
    order, seen = [], set()
    for root in field.existing.tolist():
        pending = [] if root in seen else [(root, -1, -2)]
        while pending:
            order.append(step := pending.pop())
            cell, _, entered_by = step
            if cell in seen:
                return None
            seen.add(cell)
            for port, other in enumerate(neighbours[cell]):
                if other >= 0 and port != entered_by ^ 1:
                    pending.append((other, cell, port))
    return order
