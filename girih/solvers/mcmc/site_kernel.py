"""The kernel that draws single cells given their neighbours, a vector of cells at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.solvers.jit import lanes
from girih.solvers.jit.bits import Words, signed, unsigned
from girih.solvers.jit.decorators import inline, kernel
from girih.solvers.jit.lanes import ROW, WIDTH
from girih.util.arrays import Ints

Singles = NDArray[np.float32]

BATCH = 16  # chunks whose neighbours are copied together, so that no load waits for a store
GREEDY = 2.0**60  # a sharpness at which only the best tiles are drawn
_TIE = 2.0**-16  # in bits: a greedy cell stays as it is unless it gains more


class Tables(NamedTuple):
    """Factors, or their logarithms. A missing neighbour counts as one more tile."""

    pairs: Singles  # with few tiles [port, tile, neighbour]; else [port, block, neighbour, tile]
    cells: Singles  # [chunk, tile, lane]; a single chunk if all cells are alike
    are_logs: bool


class Scratch(NamedTuple):
    """One thread's memory."""

    near: Ints  # [chunk of a batch, port, lane], and a spare chunk: the neighbours' tiles
    rows: Singles  # [lane, tile of a block]
    odds: Singles  # [tile, lane]


@kernel
def draw_cells(
    state: Ints,
    runs: Ints,
    run_starts: Ints,
    spans: Ints,
    tables: Tables,
    scratch: Scratch,
    keys: Words,
    sharpness: Singles,
) -> None:
    """For each key and sharpness, draw the chunks of each span: a first and an end."""
    pairs, cells, are_logs = tables
    near, rows, odds = scratch
    ports, tiles = near.shape[1], cells.shape[1]
    stride = tiles * WIDTH if len(cells) > 1 else 0
    for sweep in range(len(keys)):
        key, sharp = keys[sweep], sharpness[sweep]
        for span in range(len(spans)):
            for batch in range(spans[span, 0], spans[span, 1], BATCH):
                end = min(batch + BATCH, spans[span, 1])
                # Each copy is a whole vector; the next one overwrites what is too much.
                for run in range(run_starts[batch], run_starts[end]):
                    to = signed(runs[unsigned(run), 0]) - batch * ports * WIDTH
                    lanes.copy(state, signed(runs[unsigned(run), 1]), near, to)
                for chunk in range(batch, end):
                    at, own = (chunk - batch) * ports * WIDTH, chunk * stride
                    if are_logs:
                        _weigh(pairs, cells, own, near, at, rows, odds, True)
                        total = _sum_powers(odds, tiles, sharp, state, chunk * WIDTH)
                    else:
                        total = _weigh(pairs, cells, own, near, at, rows, odds, False)
                    bar = lanes.times(total, lanes.shares(key, chunk * WIDTH))
                    lanes.store_whole(_first_above(odds, tiles, bar), state, chunk * WIDTH)


@inline
def _all(number: float) -> Any:
    return lanes.spread(np.float32(number))


@inline
def _combine(first: Any, second: Any, are_logs: bool) -> Any:
    return lanes.plus(first, second) if are_logs else lanes.times(first, second)


@inline
def _weigh(
    pairs: Singles,
    cells: Singles,
    own: int,
    near: Ints,
    at: int,
    rows: Singles,
    odds: Singles,
    are_logs: bool,
) -> Any:
    """Fill `odds` with each tile's logarithm, or with running totals of the factors."""
    ports, tiles = near.shape[1], cells.shape[1]
    if tiles >= ROW:
        _weigh_by_rows(pairs, tiles, near, at, rows, odds, are_logs)
    total = _all(0)
    for tile in range(tiles):
        weight = lanes.load(cells, own + tile * WIDTH)
        if tiles >= ROW:
            weight = _combine(weight, lanes.load(odds, tile * WIDTH), are_logs)
        else:
            for axis in range(ports // 2):
                row, start = (2 * axis * tiles + tile) * ROW, at + 2 * axis * WIDTH
                ahead = lanes.look_up(pairs, row, near, start)
                behind = lanes.look_up(pairs, row + tiles * ROW, near, start + WIDTH)
                weight = _combine(weight, _combine(ahead, behind, are_logs), are_logs)
        total = weight if are_logs else lanes.plus(total, weight)
        lanes.store(total, odds, tile * WIDTH)
    return total


@inline
def _weigh_by_rows(
    pairs: Singles, tiles: int, near: Ints, at: int, rows: Singles, odds: Singles, are_logs: bool
) -> None:
    """With many tiles, each cell reads whole rows of pair factors, which are then transposed."""
    ports, blocks = near.shape[1], len(odds) // ROW
    for block in range(blocks):
        for lane in range(0, WIDTH, WIDTH // ROW):
            weight = _all(0 if are_logs else 1)
            for port in range(ports):
                first = (port * blocks + block) * (tiles + 1) * ROW
                factor = lanes.look_up_rows(pairs, first, near, at + port * WIDTH + lane)
                weight = _combine(weight, factor, are_logs)
            lanes.store(weight, rows, lane * ROW)
        for lane in range(0, WIDTH, ROW):
            lanes.transpose(rows, lane * ROW, odds, block * ROW * WIDTH + lane)


@inline
def _sum_powers(odds: Singles, tiles: int, sharpness: float, state: Ints, place: int) -> Any:
    """Turn logarithms into running totals of factors, each raised to the sharpness."""
    best = _all(-np.inf)
    for tile in range(tiles):
        weight = lanes.load(odds, tile * WIDTH)
        if sharpness >= GREEDY:
            now = lanes.load_whole(state, place)
            weight = lanes.plus_if_equal(weight, _all(_TIE), now, _all(tile))
            lanes.store(weight, odds, tile * WIDTH)
        best = lanes.larger(best, weight)
    total = _all(0)
    for tile in range(tiles):
        gap = lanes.minus(lanes.load(odds, tile * WIDTH), best)
        total = lanes.plus(total, lanes.power_of_two(lanes.times(gap, _all(sharpness))))
        lanes.store(total, odds, tile * WIDTH)
    return total


@inline
def _first_above(totals: Singles, tiles: int, bar: Any) -> Any:
    passed = _all(0)
    for tile in range(tiles - 1):
        passed = lanes.plus_if_at_most(passed, _all(1), lanes.load(totals, tile * WIDTH), bar)
    return passed
