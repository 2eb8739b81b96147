"""The kernel that draws single cells given their neighbours, a vector of cells at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.solvers.jit import lanes
from girih.solvers.jit.bits import Words, signed, unsigned
from girih.solvers.jit.decorators import inline, kernel, routine
from girih.solvers.jit.lanes import FEW, LANES, SIDE, WIDTH
from girih.util.arrays import Ints

Singles = NDArray[np.float32]

BATCH = 16  # chunks whose neighbours are copied together, so that no load waits for a store
GREEDY = 2.0**60  # a beta, or 1 / temperature, at which only the best tiles are drawn
_TIE = 2.0**-16  # in bits: a greedy cell stays as it is unless it gains more


class Tables(NamedTuple):
    """Factors, or their logarithms. A missing neighbour counts as one more tile.

    Where it stays small, `pairs` has one port for two opposite ones, and a row for each two tiles.
    """

    pairs: Singles  # [block, port, neighbour, tile of SIDE]; with `FEW`, [1, port, tile, neighbour]
    labels: Ints  # [port, neighbour]: what `pairs` goes by in its place; empty if it is dense
    boosts: Singles  # [port, tile]: what `pairs` then lacks for two equal tiles
    cells: Singles  # [kind of chunk, tile, lane]; zeros fill up the last block
    kinds: Ints  # [chunk]
    shared: Singles  # [tile]: the same, if all cells are alike; else empty
    tiles: int
    are_logs: bool


class Scratch(NamedTuple):
    """One thread's memory."""

    near: Ints  # [chunk of a batch, port, lane], and a spare chunk: the neighbours' tiles
    offsets: Ints  # [port, lane]: of the rows of pair factors that one chunk's neighbours pick
    cells: Singles  # [1, tile, lane]: its own factors, with the boosts
    totals: Singles  # [lane]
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
    near, ports = scratch.near, scratch.near.shape[1]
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
                    if tables.are_logs:
                        _draw(state, tables, scratch, chunk, chunk - batch, key, beta, True)
                    else:
                        _draw(state, tables, scratch, chunk, chunk - batch, key, beta, False)


@inline
def _draw(
    state: Ints,
    tables: Tables,
    scratch: Scratch,
    chunk: int,
    at: int,
    key: int,
    beta: float,
    are_logs: bool,
) -> None:
    """Draw one chunk, which is `at` a place in its batch."""
    odds, tiles, kind = scratch.odds, tables.tiles, signed(tables.kinds[unsigned(chunk)])
    if tiles > FEW:
        _weigh_many(tables, scratch, kind, at, are_logs)
    for lane in range(0, WIDTH, LANES):
        place = chunk * WIDTH + lane
        if tiles > FEW:
            total = lanes.load(scratch.totals, lane)
        else:
            total = _weigh_few(tables, scratch, kind, at, lane, are_logs)
        if are_logs:
            total = _sum_powers(odds, lane, tiles, beta, state, place)
        bar = lanes.times(total, lanes.shares(key, place))
        lanes.store_counts(_first_above(odds, lane, tiles, bar), state, place)


@inline
def _all(number: float) -> Any:
    return lanes.spread(np.float32(number))


@inline
def _combine(first: Any, second: Any, are_logs: bool) -> Any:
    return lanes.plus(first, second) if are_logs else lanes.times(first, second)


@inline
def _combine_squares(first: Any, second: Any, are_logs: bool) -> Any:
    return lanes.square_plus(first, second) if are_logs else lanes.square_times(first, second)


@inline
def _weigh_few(
    tables: Tables, scratch: Scratch, kind: int, at: int, lane: int, are_logs: bool
) -> Any:
    """Fill some lanes of `odds` with each tile's logarithm, or with running totals of factors.

    It combines opposite ports first, as the tables of other CPUs do, and so rounds like them.
    """
    pairs, near, tiles, ports = tables.pairs, scratch.near, tables.tiles, scratch.near.shape[1]
    own, at, step = kind * tiles * WIDTH + lane, at * ports * WIDTH + lane, 2 * tiles * SIDE
    total = _all(0)
    if ports == 4:  # the neighbours stay in registers
        across, down = _opposites(near, at), _opposites(near, at + 2 * WIDTH)
        for tile in range(tiles):
            weight = _joint(pairs, tile * SIDE, step, across, are_logs)
            weight = _combine(
                weight, _joint(pairs, tile * SIDE + step, step, down, are_logs), are_logs
            )
            weight = _combine(weight, lanes.load(tables.cells, own + tile * WIDTH), are_logs)
            total = weight if are_logs else lanes.plus(total, weight)
            lanes.store(total, scratch.odds, tile * WIDTH + lane)
        return total
    for tile in range(tiles):
        weight = _all(0 if are_logs else 1)
        for axis in range(ports // 2):
            picks = _opposites(near, at + 2 * axis * WIDTH)
            weight = _combine(
                weight, _joint(pairs, tile * SIDE + axis * step, step, picks, are_logs), are_logs
            )
        weight = _combine(weight, lanes.load(tables.cells, own + tile * WIDTH), are_logs)
        total = weight if are_logs else lanes.plus(total, weight)
        lanes.store(total, scratch.odds, tile * WIDTH + lane)
    return total


@inline
def _opposites(near: Ints, at: int) -> Any:
    return lanes.load_picks(near, at), lanes.load_picks(near, at + WIDTH)


@inline
def _joint(pairs: Singles, row: int, step: int, picks: Any, are_logs: bool) -> Any:
    first = lanes.look_up(pairs, row, picks[0])
    return _combine(first, lanes.look_up(pairs, row + step // 2, picks[1]), are_logs)


@inline
def _weigh_many(tables: Tables, scratch: Scratch, kind: int, at: int, are_logs: bool) -> None:
    """The same for a whole chunk. Each cell reads rows of pair factors, which are transposed."""
    pairs, offsets, totals, cells = tables.pairs, scratch.offsets, scratch.totals, tables.cells
    blocks, ports, neighbours, _ = pairs.shape
    is_even = len(tables.shared) > 0 and len(tables.labels) == 0
    if len(tables.labels):
        _read_labels(tables, scratch, kind, at)
        cells, kind = scratch.cells, 0
    else:
        near, joined = scratch.near, 1 if ports < scratch.near.shape[1] else 0
        for port in range(min(ports, near.shape[1])):
            first, scale = unsigned(port << joined), joined * (tables.tiles + 1)
            for lane in range(WIDTH):
                row = near[unsigned(at), first, lane] * scale
                row += near[unsigned(at), first + unsigned(joined), lane]
                offsets[unsigned(port), lane] = row * SIDE
    for lane in range(0, WIDTH, LANES):
        lanes.store(_all(0), totals, lane)
    for block in range(blocks):
        first, step = block * ports * neighbours * SIDE, neighbours * SIDE
        for lane in range(0, WIDTH, SIDE):
            square = lanes.pick_square(pairs, first, offsets, lane)
            for port in range(1, ports):
                more = lanes.pick_square(pairs, first + port * step, offsets, port * WIDTH + lane)
                square = _combine_squares(square, more, are_logs)
            if is_even:  # which spares a seventh of the loads
                own = lanes.load_square(tables.shared, block * SIDE, 0)
                square = _combine_squares(square, own, are_logs)
            square = lanes.transposed(square)
            if not is_even:
                own = lanes.load_square(cells, (kind * blocks + block) * SIDE * WIDTH + lane, WIDTH)
                square = _combine_squares(square, own, are_logs)
            if not are_logs:
                square = lanes.running_totals(square, totals, lane)
            lanes.store_square(square, scratch.odds, block * SIDE * WIDTH + lane)


@routine
def _read_labels(tables: Tables, scratch: Scratch, kind: int, at: int) -> None:
    """Fill `offsets` by the neighbours' labels, and `cells`."""
    near, cells = scratch.near, scratch.cells
    for tile in range(tables.tiles):
        lanes.copy(tables.cells, (kind * cells.shape[1] + tile) * WIDTH, cells, tile * WIDTH)
    for port in range(near.shape[1]):
        for lane in range(WIDTH):
            tile = near[at, port, lane]
            scratch.offsets[port, lane] = tables.labels[port, tile] * SIDE
            if tile < tables.boosts.shape[1]:
                own, boost = cells[0, tile, lane], tables.boosts[port, tile]
                cells[0, tile, lane] = own + boost if tables.are_logs else own * boost


@inline
def _sum_powers(odds: Singles, lane: int, tiles: int, beta: float, state: Ints, place: int) -> Any:
    """Turn logarithms into running totals of factors, each raised to the power beta."""
    best = _all(-np.inf)
    for tile in range(tiles):
        weight = lanes.load(odds, tile * WIDTH + lane)
        if beta >= GREEDY:
            now = lanes.load_whole(state, place)
            weight = lanes.plus_if_equal(weight, _all(_TIE), now, _all(tile))
            lanes.store(weight, odds, tile * WIDTH + lane)
        best = lanes.larger(best, weight)
    total = _all(0)
    for tile in range(tiles):
        gap = lanes.minus(lanes.load(odds, tile * WIDTH + lane), best)
        total = lanes.plus(total, lanes.power_of_two(lanes.times(gap, _all(beta))))
        lanes.store(total, odds, tile * WIDTH + lane)
    return total


@inline
def _first_above(totals: Singles, lane: int, tiles: int, bar: Any) -> Any:
    passed = lanes.no_counts()
    for tile in range(tiles - 1):
        passed = lanes.count_at_most(passed, lanes.load(totals, tile * WIDTH + lane), bar)
    return passed
