"""Redraws the inside of a block with the native search, in one call and with bounded work."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words, pack
from girih.solvers.jit.decorators import compiled, inline, kernel
from girih.solvers.options import WfcOptions
from girih.solvers.wfc.calibration import calibrated
from girih.solvers.wfc.engine import Search, start_domains
from girih.solvers.wfc.kernels.propagators import Propagators
from girih.solvers.wfc.kernels.search import (
    DONE,
    PRUNE,
    RESTART,
    advance,
    advance_constrained,
    begin,
)
from girih.solvers.wfc.kernels.tables import Indices, Tables, as_indices
from girih.solvers.wfc.kernels.wave import Wave
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.targets import Steered
from girih.util.arrays import Bools, Ints

_WORK_PER_SLOT = 200  # and one more for each pattern
_SET_BY_BEGIN = ["head", "tail", "trail_size", "settling", "horizon", "work"]


class _Block(NamedTuple):
    start: Words  # [slot, word]: the domains if no cell is kept
    holding: Words  # [offset, tile, word]: the patterns that have that tile there
    kept: Indices  # each kept cell under each slot: cell, slot and offset
    free: Indices  # each other cell, with its owner and offset
    patterns: Indices  # [pattern, offset]: tiles
    registers: NDArray[Any]  # those with which pruning begins, and the search after it
    budget: int


class BlockRefill:
    """A `Refill`. Nothing of one call is left to steer the next."""

    def __init__(self, block: Problem, free: Bools, run: Run, options: WfcOptions) -> None:
        prepared, slots = block.derived(Prepared), block.slots
        start = start_domains(prepared, run)
        assert start is not None, "a refill is given a valid level"
        pruning = Search(prepared, run, start, PRUNE, order="scanline")
        weights = calibrated(prepared, run, start, options).weights
        search = Search(
            prepared,
            run,
            start.copy(),
            RESTART,
            order=options.order or "fewest",
            propagator=options.propagator or "bitset",
            weights=weights,
        )
        registers = np.concatenate([pruning.wave.registers, search.wave.registers])
        registers[_SET_BY_BEGIN] = 0
        under = slots.cells(np.arange(len(slots)))
        kept = np.nonzero((under >= 0) & ~free.ravel()[under])
        cells, patterns = np.flatnonzero(free), block.rules.blocks
        holding = patterns.T[:, None, :] == np.arange(len(block.palette))[:, None]
        self._block = _Block(
            start,
            pack(holding),
            as_indices(np.stack([under[kept], *kept], axis=1)),
            as_indices(np.stack([cells, slots.owner[cells], slots.owner_offset[cells]], axis=1)),
            as_indices(patterns),
            registers,
            len(slots) * (_WORK_PER_SLOT + len(patterns)),
        )
        search.grow_trail()
        self._terrains = weights.terrains if isinstance(weights, Steered) else None
        self._state = prepared.tables, search.wave, search.propagators, self._block
        # With no work to do, this only compiles, where the run hears of it.
        idle, blank = self._block._replace(budget=0), np.zeros(block.grid.cells, np.int32)
        compiled(_redraw, run)(*self._state[:-1], idle, blank, 0)

    def __call__(self, tiles: Ints, seed: int) -> bool:
        tables, wave, propagators, block = self._state
        if self._terrains is not None:  # the zones go on from the terrains of the kept cells
            domains, (cells, slots, _) = block.start.copy(), block.kept.T
            domains[slots] = block.holding[0, tiles.take(cells)]
            wave = wave._replace(**self._terrains.laid_out(domains, seed))
        return _redraw(tables, wave, propagators, block, tiles.reshape(-1), seed)


@kernel
def _redraw(
    tables: Tables,
    wave: Wave,
    propagators: Propagators | None,
    block: _Block,
    tiles: Ints,
    seed: int,
) -> bool:
    _set_start(wave, block.start)
    for index in range(len(block.kept)):
        cell, slot, offset = block.kept[index, 0], block.kept[index, 1], block.kept[index, 2]
        for word in range(wave.start.shape[1]):
            wave.start[slot, word] &= block.holding[offset, tiles[cell], word]
    _restart(wave, block, 0, seed, False)
    if advance(tables, wave, block.budget) != DONE:
        return False
    _set_start(wave, wave.domains)
    _restart(wave, block, 1, seed, propagators is not None)
    if propagators is None:
        outcome = advance(tables, wave, block.budget)
    else:
        outcome = advance_constrained(tables, wave, propagators, block.budget)
    for index in range(len(block.free) if outcome == DONE else 0):
        cell, slot, offset = block.free[index, 0], block.free[index, 1], block.free[index, 2]
        tiles[cell] = block.patterns[wave.patterns[slot], offset]
    return outcome == DONE


@inline
def _set_start(wave: Wave, domains: Words) -> None:
    for slot in range(len(wave.start)):
        for word in range(wave.start.shape[1]):
            wave.start[slot, word] = domains[slot, word]


@inline
def _restart(wave: Wave, block: _Block, stage: int, seed: int, constrained: bool) -> None:
    wave.registers[0], wave.random[0] = block.registers[stage], seed
    for slot in range(len(wave.sizes)):
        wave.queued[slot] = wave.trailed[slot] = wave.failures[slot] = wave.stamps[slot] = 0
    begin(wave, constrained)
