"""Belief propagation: each cell tells its neighbours what the field behind it makes of them."""

import numpy as np

from girih.models.fields.couplings import Couplings
from girih.models.fields.field import Field
from girih.solvers.backend import Run
from girih.solvers.jit.decorators import compiled, inline, kernel
from girih.util import limits
from girih.util.arrays import Floats, Ints

_SETTLED = 1e-8  # the largest change of a message at which a round is the last
_NEARLY_SETTLED = 1e-4  # the same, from round `_UNDAMPED_ROUNDS` on
_UNDAMPED_ROUNDS = 30  # messages that still move may be swinging; damping calms them
_MOST_ROUNDS = 300
_TURN_WORK = 2**24


def beliefs(field: Field, run: Run) -> Floats:
    """`[cell, tile]` odds, exact where the cells hold no loop. A row of 0 shows a contradiction."""
    (cells, ports), tiles = field.neighbours.shape, field.tiles
    labels, is_dense = field.pairs.couplings.table.shape[1], field.pairs.couplings.is_dense
    subject = f"the odds of {tiles:,} tiles in {cells:,} cells"
    limits.require_memory(8 * cells * (ports + 1) * tiles, f"working out {subject}")
    inbox = np.ones((cells, ports, tiles))
    found = np.zeros((cells, tiles))
    tables = field.neighbours, field.pairs.couplings, field.cells.kinds, field.cells.rows
    memory = inbox, found, np.empty((4, tiles))
    parts = 1 + inbox.size * labels // _TURN_WORK
    turns = [
        (turn.copy(), way)
        for way in (1, -1)
        for turn in np.array_split(field.existing[::way], parts)
    ]
    for rounds in range(_MOST_ROUNDS):
        is_early = rounds < _UNDAMPED_ROUNDS
        change = 0.0
        for turn, way in turns:
            rest = is_dense, 0.0 if is_early else 0.3
            change = max(change, compiled(_pass_on, run)(turn, way, *tables, *memory, *rest))
            run.check_time()
        if change <= (_SETTLED if is_early else _NEARLY_SETTLED):
            break
        run.report("propagating beliefs", rounds / _MOST_ROUNDS)
    return found


@kernel
def _pass_on(
    order: Ints,
    way: int,
    neighbours: Ints,
    pairs: Couplings,
    kinds: Ints,
    factors: Floats,
    inbox: Floats,
    found: Floats,
    scratch: Floats,
    is_dense: bool,
    damping: float,
) -> float:
    """Let each cell in turn tell the neighbours that come later. Returns the largest change.

    `way` is 1 if the cells are in rising order, and -1 on the way back.
    """
    ports, tiles, change = inbox.shape[1], inbox.shape[2], 0.0
    own, message = scratch[0], scratch[1]
    for cell in order:
        if way < 0:
            _gather(found[cell], factors[kinds[cell]], inbox[cell], -1)
            _normalise(found[cell])
        for port in range(ports):
            other = neighbours[cell, port]
            if other < 0 or way * (other - cell) < 0:
                continue
            _gather(own, factors[kinds[cell]], inbox[cell], port)
            if is_dense:
                _multiply(own, pairs.table, port, message)
            else:
                _multiply_by_labels(own, pairs, port, message, scratch)
            _normalise(message)
            sent = inbox[other, port ^ 1]
            for tile in range(tiles):
                change = max(change, abs(message[tile] - sent[tile]))
                kept = damping if message[tile] else 0.0
                sent[tile] = kept * sent[tile] + (1 - kept) * message[tile]
    return change


@inline
def _multiply(odds: Floats, table: Floats, port: int, product: Floats) -> None:
    for column in range(table.shape[2]):
        product[column] = odds[0] * table[port, 0, column]
    for row in range(1, table.shape[1]):
        for column in range(table.shape[2]):
            product[column] += odds[row] * table[port, row, column]


@inline
def _multiply_by_labels(
    odds: Floats, pairs: Couplings, port: int, product: Floats, scratch: Floats
) -> None:
    near, far, table = pairs.labels[port], pairs.labels[port ^ 1], pairs.table[port]
    sums, products = scratch[2], scratch[3]
    sums[:] = 0.0
    for tile in range(len(odds)):
        sums[near[tile]] += odds[tile]
    _multiply(sums, pairs.table, port, products)
    for tile in range(len(odds)):
        others = products[far[tile]] - odds[tile] * table[near[tile], far[tile]]
        product[tile] = max(others, 0.0) + odds[tile] * pairs.equal[port, tile]


@inline
def _gather(odds: Floats, factors: Floats, inbox: Floats, skipped: int) -> None:
    for tile in range(len(odds)):
        odds[tile] = factors[tile]
    for port in range(len(inbox)):
        if port != skipped:
            for tile in range(len(odds)):
                odds[tile] *= inbox[port, tile]


@inline
def _normalise(odds: Floats) -> None:
    """Make odds add up to 1. What is possible stays above 0, however small."""
    total = 0.0
    for tile in range(len(odds)):
        total += odds[tile]
    for tile in range(len(odds) if total else 0):
        odds[tile] = max(odds[tile] / total, 1e-40) if odds[tile] else 0.0
