"""Sweeps that draw every cell once, given its neighbours."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numba
import numpy as np

from girih.models.domains import BySlot
from girih.models.fields.field import Field
from girih.solvers.backend import Run
from girih.solvers.jit.decorators import compiled
from girih.solvers.jit.lanes import ROW, WIDTH, aligned_full
from girih.solvers.mcmc.layout import Layout, lay_out
from girih.solvers.mcmc.site_kernel import BATCH, Scratch, Singles, Tables, draw_cells
from girih.util.arrays import Floats, Ints

_SMALLEST_PRODUCT = 2.0**-120  # that single precision holds in full
_TURN_WORK = 2**28  # cells times tiles between looks at the clock: some 40 ms
_THREAD_WORK = 2**20  # cells times tiles in a sweep that repay a thread


class CellWalk:
    """Without a level to start from, each cell is first drawn by its own factors alone."""

    def __init__(
        self, field: Field, level: Ints | None, seed: int, run: Run, threads: int | None = None
    ) -> None:
        self.field = field
        self._layout = layout = field.derived(lay_out, run)
        self._keys = np.random.PCG64(seed)
        if threads is None:
            repaid = layout.cells.size * field.tiles // _THREAD_WORK
            threads = min(numba.config.NUMBA_NUM_THREADS, max(repaid, 1))
        # Beyond the last chunk lies the tile that stands for a missing neighbour.
        dtype = np.uint8 if field.tiles < 2**8 else np.uint16
        self._state = aligned_full([layout.cells.size + 2 * WIDTH], field.tiles, dtype)
        self._scratches = [
            Scratch(
                aligned_full([BATCH + 1, len(field.pairs), WIDTH], 0, dtype),
                aligned_full([WIDTH, ROW], 0),
                aligned_full([-(-field.tiles // ROW) * ROW, WIDTH], 0),
            )
            for _ in range(min(threads, len(layout.cells)))
        ]
        if level is None:
            tables = self._tables(np.ones(1))
            neutral = np.full_like(tables.pairs, not tables.are_logs)
            self._draw(tables._replace(pairs=neutral), np.ones(1, np.float32), run)
        else:
            self._state[: layout.cells.size] = level.take(layout.cells.ravel()).clip(0)

    @property
    def level(self) -> Ints:
        level = self._state.take(self._layout.places).astype(np.int32)
        if len(self.field.existing) < len(level):
            level[level == self.field.tiles] = -1
        return level

    def sweep(self, sharpness: Floats, run: Run) -> None:
        tables = self._tables(sharpness)
        turn = max(_TURN_WORK // (len(self._state) * self.field.tiles), 1)
        for done in range(0, len(sharpness), turn):
            self._draw(tables, sharpness[done : done + turn].astype(np.float32), run)
            run.check_time()

    def _tables(self, sharpness: Floats) -> Tables:
        """Factors are faster; logarithms serve any range and any temperature."""
        can_multiply = (sharpness == 1).all() and self.field.derived(_fits_single_precision)
        return self.field.derived(_factor_tables if can_multiply else _log_tables, self._layout)

    def _draw(self, tables: Tables, sharpness: Singles, run: Run) -> None:
        _, _, starts, runs, run_starts = self._layout
        colours = np.stack([starts[:-1], starts[1:]], axis=1)
        keys, threads = self._keys.random_raw(len(sharpness)), len(self._scratches)

        def draw(thread: int, spans: Ints, sweeps: slice) -> None:
            arguments = tables, self._scratches[thread], keys[sweeps], sharpness[sweeps]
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
        float(factors.min() or factors.min(initial=1, where=factors > 0))
        for factors in (field.pairs, field.cells.rows)
    )
    return cell * pair ** len(field.pairs) >= _SMALLEST_PRODUCT


def _factor_tables(field: Field, layout: Layout) -> Tables:
    return Tables(_pair_table(field.pairs, 1), _cell_table(field.cells, layout), are_logs=False)


def _log_tables(field: Field, layout: Layout) -> Tables:
    cells = _cell_table(field.cell_logs, layout)
    return Tables(_pair_table(field.pair_logs, 0), cells, are_logs=True)


def _cell_table(cells: BySlot[np.float64], layout: Layout) -> Singles:
    kinds = cells.kinds.take(layout.cells[: 1 if len(cells.rows) == 1 else None])
    table = aligned_full([len(kinds), cells.rows.shape[1], WIDTH], 0)
    table[...] = cells.rows.astype(np.float32).take(kinds, axis=0).swapaxes(1, 2)
    return table


def _pair_table(pairs: Floats, neutral: float) -> Singles:
    ports, tiles, _ = pairs.shape
    padded = np.full((ports, -(-tiles // ROW) * ROW, max(tiles + 1, ROW)), neutral, float)
    padded[:, :tiles, :tiles] = pairs
    if tiles < ROW:
        padded = padded[:, :tiles]
    else:
        padded = padded.reshape(ports, -1, ROW, tiles + 1).swapaxes(2, 3)
    table = aligned_full([padded.size], 0)
    table[:] = padded.ravel()
    return table
