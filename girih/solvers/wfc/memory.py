"""The arrays that a search works in."""

import numpy as np

from girih.errors import Unsupported
from girih.models.domains import BySlot
from girih.models.slots import Slots
from girih.solvers.jit.arrays import Indices, aligned_full
from girih.solvers.jit.bits import Words
from girih.solvers.jit.random import generator
from girih.solvers.jit.records import layout, records
from girih.solvers.options import Consistency, Order
from girih.solvers.wfc.kernels.feedback import Entry, Target, Term
from girih.solvers.wfc.kernels.order import RANKS, UNDIVIDED
from girih.solvers.wfc.kernels.tables import Tables, row_length
from girih.solvers.wfc.kernels.wave import ENDS, PLACES, SLOTS, Link, Registers, Wave
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.targets import Records, Steered
from girih.util.arrays import Ints

_BLOCK = (64, 64, 16)  # the largest width, height and depth of the blocks of a large grid
_MOST_COUNTERS = 2**30


def deep_consistency(tables: Tables) -> Consistency:
    """The better one for full propagation: with no table, AC-4 does least for a small change."""
    return "ac4" if not len(tables.by_byte) and _counters_fit(tables) else "bitset"


def _counters_fit(tables: Tables) -> bool:
    counters = tables.neighbours.size * int(np.diff(tables.far_starts).max())
    return counters <= _MOST_COUNTERS and tables.near.shape[1] < 2**16


def _by_rows(slots: Slots) -> Indices:
    return _sequence(np.zeros(len(slots), np.uint16))


def _by_blocks(slots: Slots) -> Indices:
    """Square blocks, since a front that only ever moves one way draws things out along it."""
    grid = slots.grid
    if grid.graph is not None:
        return _by_rows(slots)
    cells = slots.frame[slots.anchors]
    cells[cells < 0] = slots.cells(np.flatnonzero(cells < 0)).max(axis=1)
    parts = [-(-length // side) for length, side in zip(grid.size, _BLOCK, strict=False)][::-1]
    places = [np.arange(n) * count // n for n, count in zip(grid.shape, parts, strict=True)]
    if slots.rules.heights is not None and len(parts) == 2:  # a side view grows from its ground
        places[0] = places[0][::-1]
    blocks = np.ravel_multi_index(np.ix_(*places), parts)
    return _sequence(blocks.astype(np.min_scalar_type(blocks.max())).take(cells))


def _sequence(blocks: Ints) -> Indices:
    """`Wave.sequence`, from the number of each slot's block."""
    sequence = np.full((3, len(blocks) + 1), len(blocks), np.uint32)
    sequence[SLOTS, :-1] = np.argsort(blocks, kind="stable")
    sequence[PLACES, sequence[SLOTS]] = np.arange(len(blocks) + 1)
    sizes = np.bincount(blocks)
    sequence[ENDS, :-1] = sizes.cumsum().repeat(sizes)
    return sequence


def _copied(rows: Records) -> Records:
    """As bytes, since numpy copies records field by field."""
    return rows.view(np.uint8).copy().view(rows.dtype)


def new_wave(
    prepared: Prepared,
    start: Words,
    weights: BySlot[np.float64],
    steered: Steered | None,
    seed: int,
    propagator: Consistency,
    order: Order,
) -> Wave:
    tables = prepared.tables
    (slots, words), ports = start.shape, tables.neighbours.shape[1]
    patterns = weights.rows.shape[1]
    counters, counted = (0, 0, 0), (0, 0)
    if propagator == "ac4":
        if not _counters_fit(tables):
            raise Unsupported('this problem is too large for "ac4"; use propagator = "bitset"')
        counters, counted = (slots, ports, np.diff(tables.far_starts).max()), (slots + 1, words)
    sequence = _by_rows if order == "scanline" or slots <= UNDIVIDED else _by_blocks
    # What the kernels write before they read it is left unset: untouched pages cost nothing.
    return Wave(
        registers=records(Registers, 1)[0],
        random=generator(seed),
        start=np.ascontiguousarray(start),
        domains=np.zeros((slots + 1, words), np.uint64),
        sizes=np.zeros(slots + 1, np.uint32),
        sequence=prepared.problem.derived_from_slots(sequence),
        weight_rows=weights.kinds.astype(np.int32, copy=False).view(np.uint32),
        weights=weights.rows.copy() if steered else np.ascontiguousarray(weights.rows),
        zones=np.empty(0, np.uint32),
        zone_factors=np.empty((0, 0)),
        targets=_copied(steered.targets) if steered else np.empty(0, layout(Target)),
        terms=steered.terms if steered else np.empty(0, layout(Term)),
        entries=_copied(steered.entries) if steered else np.empty((0, 0), layout(Entry)),
        fresh=np.empty(slots, np.uint32),
        tallied=np.empty(slots, np.uint32),
        pair_factors=prepared.pair_factors,
        queue=np.empty(1 << slots.bit_length(), np.uint32),
        trail=np.empty(2 * slots + 2, np.uint32),
        trail_domains=np.empty((2 * slots + 2, words), np.uint64),
        listed=np.zeros(slots + 1, np.uint8),
        decisions=np.empty((slots, 3), np.uint32),
        links=np.empty(slots + RANKS, layout(Link)),
        supports=aligned_full([row_length(ports, words)], 0, np.uint64),
        counters=np.empty(counters, np.uint16),
        counted=np.zeros(counted, np.uint64),
        failures=np.zeros(slots + 1, np.uint32),
        ball=np.empty(slots + 1, np.uint32),
        stamps=np.zeros(slots + 1, np.uint32),
        options=np.empty(patterns, np.uint32),
        totals=np.empty(patterns),
        patterns=np.empty(slots, np.int32),
    )
