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
GREEDY = 2.0**60  # a beta, or 1 / temperature, at which only the best tiles are drawn
_TIE = 2.0**-16  # in bits: a greedy cell stays as it is unless it gains more


class Tables(NamedTuple):
    """Factors, or their logarithms. A missing neighbour counts as one more tile."""

    pairs: Singles  # [port, block, neighbour, tile of ROW]; with fewer, [port, 1, tile, neighbour]
    labels: Ints  # [port, neighbour]: what `pairs` goes by in its place; empty if it is dense
    boosts: Singles  # [port, tile]: what `pairs` then lacks for two equal tiles
    cells: Singles  # [kind of chunk, tile, lane]
    kinds: Ints  # [chunk]
    are_logs: bool


class Scratch(NamedTuple):
    """One thread's memory."""

    near: Ints  # [chunk of a batch, port, lane], and a spare chunk: the neighbours' tiles
    labels: Ints  # [port, lane]: those of one chunk's neighbours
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
    betas: Singles,
) -> None:
    """For each key and beta, draw the chunks of each span: a first and an end."""
    near, odds = scratch.near, scratch.odds
    ports, tiles = near.shape[1], tables.cells.shape[1]
    for sweep in range(len(keys)):
        key, beta = keys[sweep], betas[sweep]
        for span in range(len(spans)):
            for batch in range(spans[span, 0], spans[span, 1], BATCH):
                end = min(batch + BATCH, spans[span, 1])
                # Each copy is a whole vector; the next one overwrites what is too much.
                for run in range(run_starts[batch], run_starts[end]):
                    to = signed(runs[unsigned(run), 0]) - batch * ports * WIDTH
                    lanes.copy(state, signed(runs[unsigned(run), 1]), near, to)
                for chunk in range(batch, end):
                    at = (chunk - batch) * ports * WIDTH
                    if tables.are_logs:
                        _weigh(tables, scratch, chunk, at, True)
                        total = _sum_powers(odds, tiles, beta, state, chunk * WIDTH)
                    else:
                        total = _weigh(tables, scratch, chunk, at, False)
                    bar = lanes.times(total, lanes.shares(key, chunk * WIDTH))
                    lanes.store_whole(_first_above(odds, tiles, bar), state, chunk * WIDTH)


@inline
def _all(number: float) -> Any:
    return lanes.spread(np.float32(number))


@inline
def _combine(first: Any, second: Any, are_logs: bool) -> Any:
    return lanes.plus(first, second) if are_logs else lanes.times(first, second)


@inline
def _weigh(tables: Tables, scratch: Scratch, chunk: int, at: int, are_logs: bool) -> Any:
    """Fill `odds` with each tile's logarithm, or with running totals of the factors."""
    pairs, cells, near, odds = tables.pairs, tables.cells, scratch.near, scratch.odds
    ports, tiles = near.shape[1], cells.shape[1]
    own = tables.kinds[unsigned(chunk)] * tiles * WIDTH
    if len(tables.labels):
        _weigh_by_labels(tables, scratch, at // (ports * WIDTH), are_logs)
    elif tiles >= ROW:
        _weigh_by_rows(pairs, near, at, scratch, are_logs)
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
def _weigh_by_labels(tables: Tables, scratch: Scratch, chunk: int, are_logs: bool) -> None:
    near, odds = scratch.near[chunk], scratch.odds
    for port in range(len(near)):
        for lane in range(WIDTH):
            scratch.labels[port, lane] = tables.labels[port, near[port, lane]]
    _weigh_by_rows(tables.pairs, scratch.labels, 0, scratch, are_logs)
    for port in range(len(near)):
        for lane in range(WIDTH):
            tile = near[port, lane]
            if tile < tables.boosts.shape[1]:
                weight, boost = odds[tile, lane], tables.boosts[port, tile]
                odds[tile, lane] = weight + boost if are_logs else weight * boost


@inline
def _weigh_by_rows(pairs: Singles, near: Ints, at: int, scratch: Scratch, are_logs: bool) -> None:
    """With many tiles, each cell reads whole rows of pair factors, which are then transposed."""
    (ports, blocks, neighbours, _), rows, odds = pairs.shape, scratch.rows, scratch.odds
    for block in range(blocks):
        for lane in range(0, WIDTH, WIDTH // ROW):
            weight = _all(0 if are_logs else 1)
            for port in range(ports):
                first = (port * blocks + block) * neighbours * ROW
                factor = lanes.look_up_rows(pairs, first, near, at + port * WIDTH + lane)
                weight = _combine(weight, factor, are_logs)
            lanes.store(weight, rows, lane * ROW)
        for lane in range(0, WIDTH, ROW):
            lanes.transpose(rows, lane * ROW, odds, block * ROW * WIDTH + lane)


@inline
def _sum_powers(odds: Singles, tiles: int, beta: float, state: Ints, place: int) -> Any:
    """Turn logarithms into running totals of factors, each raised to the power beta."""
    best = _all(-np.inf)
    for tile in range(tiles):
        weight = lanes.load(odds, tile * WIDTH)
        if beta >= GREEDY:
            now = lanes.load_whole(state, place)
            weight = lanes.plus_if_equal(weight, _all(_TIE), now, _all(tile))
            lanes.store(weight, odds, tile * WIDTH)
        best = lanes.larger(best, weight)
    total = _all(0)
    for tile in range(tiles):
        gap = lanes.minus(lanes.load(odds, tile * WIDTH), best)
        total = lanes.plus(total, lanes.power_of_two(lanes.times(gap, _all(beta))))
        lanes.store(total, odds, tile * WIDTH)
    return total


@inline
def _first_above(totals: Singles, tiles: int, bar: Any) -> Any:
    passed = _all(0)
    for tile in range(tiles - 1):
        passed = lanes.plus_if_at_most(passed, _all(1), lanes.load(totals, tile * WIDTH), bar)
    return passed
