"""Redraws the inside of a block of a soft field."""

import numpy as np

from girih.models.constraints.kinds import Pin
from girih.models.fields.field import field_of
from girih.models.level import Level
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.mcmc import SWEEPS, beta_at
from girih.solvers.mcmc.chain import Sampler, balanced, begin, is_hard, moves_by_cells
from girih.solvers.mcmc.schedule import cooling
from girih.solvers.mcmc.site_kernel import GREEDY
from girih.solvers.options import SamplerOptions
from girih.solvers.wfc import Wfc
from girih.util.arrays import Bools, Ints

_SETTLING_SWEEPS = 8


class SampledRefill:
    """A `Refill`. Each block starts afresh, so that all have had the same sweeps and look alike.

    Under hard rules, the native search gives that start: unlike a chain's own, it is bounded.
    """

    def __init__(
        self, block: Problem, free: Bools, run: Run, options: SamplerOptions, anneal: bool
    ) -> None:
        block = block if anneal else balanced(block)
        self._block, self._free, self._threads = block, free, options.threads
        self._native = Wfc().refill(block, free, run) if is_hard(block) else None
        self._field, self._by_cells = block.derived(field_of), moves_by_cells(block)
        sweeps, temperature = options.sweeps or SWEEPS, options.temperature
        if anneal and temperature != 0:
            falling = cooling(self._field, sweeps, is_hard(block), temperature).clip(max=GREEDY)
            self._schedule = np.append(falling, [GREEDY] * _SETTLING_SWEEPS)
        else:
            self._schedule = np.full(sweeps, beta_at(temperature))

    def __call__(self, tiles: Ints, seed: int) -> bool:
        run = Run(seed)
        if self._native is not None:
            self._native(tiles, seed)
        sampler = self._sampler(tiles, run)
        sampler.sweep(self._schedule, run)
        np.copyto(tiles, sampler.level.reshape(tiles.shape), where=self._free)
        return True

    def _sampler(self, tiles: Ints, run: Run) -> Sampler:
        """As pins, the walls would call for a slower chain, to reach their every corner."""
        block, walls = self._block, np.where(self._free, -1, tiles)
        if not self._by_cells:
            pins = Pin(level=Level(walls, block.palette), free="")
            block = block.with_constraints([*block.constraints, pins])
        sampler = begin(block, run, None if self._native is None else tiles, self._threads)
        assert sampler is not None, "the block is a level"
        if self._by_cells:
            sampler.field = self._field.pinned(walls)
        return sampler
