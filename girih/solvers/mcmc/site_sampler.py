"""Sweeps that draw every cell once, given its neighbours."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numba
import numpy as np

from girih.models.domains import BySlot, require_rows
from girih.models.fields.couplings import Couplings
from girih.models.fields.field import Field
from girih.models.problem import made_once
from girih.models.rules.relation import number_labels
from girih.solvers.backend import Run
from girih.solvers.jit.arrays import aligned_full
from girih.solvers.jit.decorators import compiled
from girih.solvers.jit.lanes import FEW, SIDE, WIDTH
from girih.solvers.mcmc.layout import Layout, lay_out
from girih.solvers.mcmc.site_kernel import BATCH, Scratch, Singles, Tables, draw_cells
from girih.util.arrays import Floats, Ints

_SMALLEST_PRODUCT = 2.0**-120  # that single precision holds in full
_JOINT_TILES = 32  # up to so many, a table for two opposite neighbours stays in the cache
_TURN_WORK = 2**28  # cells times tiles between looks at the clock: some 40 ms
_THREAD_WORK = 2**20  # cells times tiles in a sweep that repay a thread


class SiteSampler:
    """Without a level to start from, each cell is first drawn by its own factors alone."""

    def __init__(
        self, field: Field, level: Ints | None, seed: int, run: Run, threads: int | None = None
    ) -> None:
        self.field = field
        self._layout = layout = made_once(lay_out, field, run)
        self._keys = np.random.PCG64(seed)
        if threads is None:
            repaid = layout.cells.size * field.tiles // _THREAD_WORK
            threads = min(numba.config.NUMBA_NUM_THREADS, max(repaid, 1))
        # Beyond the last chunk lies the tile that stands for a missing neighbour.
        dtype = np.uint8 if field.tiles < 2**8 else np.uint16
        self._state = aligned_full([layout.cells.size + 2 * WIDTH], field.tiles, dtype)
        self._scratches = [
            Scratch(
                aligned_full([BATCH + 1, field.ports, WIDTH], 0, dtype),
                aligned_full([max(field.ports, 1), WIDTH], 0, np.uint32),
                aligned_full([1, _padded(field.tiles), WIDTH], 0),
                aligned_full([WIDTH], 0),
                aligned_full([_padded(field.tiles), WIDTH], 0),
            )
            for _ in range(min(threads, len(layout.cells)))
        ]
        if level is None:
            tables = self._tables(np.ones(1))
            neutral = np.full_like(tables.pairs, not tables.are_logs)
            tables = tables._replace(pairs=neutral, boosts=tables.boosts[:, :0].copy())
            self._draw(tables, np.ones(1, np.float32), run)
        else:
            self._state[: layout.cells.size] = level.take(layout.cells.ravel()).clip(0)

    @property
    def level(self) -> Ints:
        level = self._state.take(self._layout.places).astype(np.int32)
        if len(self.field.existing) < len(level):
            level[level == self.field.tiles] = -1
        return level

    def sweep(self, betas: Floats, run: Run) -> None:
        tables = self._tables(betas)
        turn = max(_TURN_WORK // (len(self._state) * self.field.tiles), 1)
        for done in range(0, len(betas), turn):
            self._draw(tables, betas[done : done + turn].astype(np.float32), run)
            run.check_time()

    def _tables(self, betas: Floats) -> Tables:
        """Factors are faster; logarithms serve any range and any temperature."""
        can_multiply = (betas == 1).all() and made_once(_fits_single_precision, self.field)
        return made_once(_factor_tables if can_multiply else _log_tables, self.field, self._layout)

    def _draw(self, tables: Tables, betas: Singles, run: Run) -> None:
        _, _, starts, runs, run_starts = self._layout
        colours = np.stack([starts[:-1], starts[1:]], axis=1)
        keys, threads = self._keys.random_raw(len(betas)), len(self._scratches)

        def draw(thread: int, spans: Ints, sweeps: slice) -> None:
            arguments = tables, self._scratches[thread], keys[sweeps], betas[sweeps]
            draw_cells(self._state, runs, run_starts, spans, *arguments)

        compiled(draw, run)(0, colours, slice(None if threads == 1 else 0))
        if threads == 1:
            return
        # A draw depends on its key and place alone, so any split gives the same level.
        splits = [
            np.array(list(pairwise(np.linspace(first, end, threads + 1).astype(starts.dtype))))
            for first, end in colours
        ]
        with ThreadPoolExecutor(threads - 1) as pool:
            for sweep, spans in product(range(len(keys)), splits):
                jobs = [(n, spans[n : n + 1], slice(sweep, sweep + 1)) for n in range(threads)]
                others = [pool.submit(draw, *job) for job in jobs[1:]]
                draw(*jobs[0])
                for other in others:
                    other.result()


def _fits_single_precision(field: Field) -> bool:
    pair, cell = (
        float(factors.min(initial=1) or factors.min(initial=1, where=factors > 0))
        for factors in (field.pairs.couplings.values, field.cells.rows)
    )
    return cell * pair**field.ports >= _SMALLEST_PRODUCT


def _factor_tables(field: Field, layout: Layout) -> Tables:
    cells = _cell_tables(field.cells, layout)
    return Tables(*_pair_tables(field.pairs.couplings, False), *cells, field.tiles, False)


def _log_tables(field: Field, layout: Layout) -> Tables:
    cells = _cell_tables(field.cell_logs, layout)
    return Tables(*_pair_tables(field.pairs.logs, True), *cells, field.tiles, True)


def _padded(tiles: int) -> int:
    """More than a few are taken in whole blocks."""
    return tiles if tiles <= FEW else -(-tiles // SIDE) * SIDE


def _cell_tables(cells: BySlot[np.float64], layout: Layout) -> tuple[Singles, Ints, Singles]:
    """Chunks whose cells are alike share their factors."""
    kinds = cells.kinds.take(layout.cells[: 1 if len(cells.rows) == 1 else None])
    numbers = number_labels([chunk.tobytes() for chunk in kinds])
    kinds = kinds[np.unique(numbers, return_index=True)[1]]
    require_rows(kinds.size, tiles := cells.rows.shape[1])
    table = aligned_full([len(kinds), _padded(tiles), WIDTH], 0)
    table[:, :tiles] = cells.rows.astype(np.float32).take(kinds, axis=0).swapaxes(1, 2)
    return (
        table,
        np.resize(numbers, len(layout.cells)),
        table[: int(len(cells.rows) == 1), :, 0].flatten(),
    )


def _pair_tables(pairs: Couplings, are_logs: bool) -> tuple[Singles, Ints, Singles]:
    (ports, tiles), count = pairs.labels.shape, pairs.table.shape[1]
    rows = pairs.table[np.arange(ports)[:, None], pairs.labels]  # [port, tile, label]
    shape = max(ports, 1), _padded(tiles), SIDE if tiles <= FEW else count + 1
    padded = np.full(shape, not are_logs, np.float32)
    padded[:ports, :tiles, :count] = rows
    if tiles <= FEW:
        padded = padded[None]
    else:
        if ports and tiles <= _JOINT_TILES:
            combine = np.add if are_logs else np.multiply
            padded = combine(padded[::2, :, :, None], padded[1::2, :, None])
        padded = padded.reshape(len(padded), shape[1] // SIDE, SIDE, -1).transpose(1, 0, 3, 2)
    table = aligned_full(padded.shape, 0)
    table[...] = padded
    if pairs.is_dense:
        return table, np.zeros((0, 0), np.uint32), np.zeros((0, 0), np.float32)
    labels = pairs.labels[np.arange(ports) ^ 1]
    unequal = np.take_along_axis(rows, labels[..., None], axis=2)[..., 0]
    with np.errstate(invalid="ignore"):  # where both are forbidden
        boosts = np.nan_to_num(pairs.equal - unequal if are_logs else pairs.equal / unequal)
    return table, np.pad(labels, [(0, 0), (0, 1)], constant_values=count), boosts.astype(np.float32)
