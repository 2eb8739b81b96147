"""Redraws the inside of a block of a soft field."""

import math

import numpy as np

from girih.models.constraints.kinds import Pin
from girih.models.domains import BySlot
from girih.models.fields.field import field_of
from girih.models.level import Level
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.mcmc import SWEEPS, sharpness_at
from girih.solvers.mcmc.chain import Walk, begin, is_hard, moves_by_cells
from girih.solvers.mcmc.schedule import cooling
from girih.solvers.mcmc.site_kernel import GREEDY
from girih.util.arrays import Bools, Ints
from girih.worlds.wfc_blocks import NativeRedraw

_SETTLING_SWEEPS = 8


class SampledRedraw:
    """Each block starts afresh, so that all have had the same sweeps and look alike.

    Under hard rules, `native` gives that start: unlike a sampler's own search, it is bounded.
    """

    def __init__(
        self,
        block: Problem,
        free: Bools,
        native: NativeRedraw | None,
        anneal: bool,
        sweeps: int | None = None,
        temperature: float | None = None,
        threads: int | None = None,
    ) -> None:
        self._block, self._free, self._native, self._threads = block, free, native, threads
        self._field, self._by_cells = block.derived(field_of), moves_by_cells(block)
        sweeps = sweeps or SWEEPS
        if anneal and temperature != 0:
            falling = cooling(self._field, sweeps, is_hard(block), temperature).clip(max=GREEDY)
            self._schedule = np.append(falling, [GREEDY] * _SETTLING_SWEEPS)
        else:
            self._schedule = np.full(
                sweeps, sharpness_at(1 if temperature is None else temperature)
            )

    def __call__(self, tiles: Ints, seed: int) -> None:
        run = Run(seed, math.inf)
        if self._native is not None:
            self._native(tiles, seed)
        walk = self._walk(tiles, run)
        walk.sweep(self._schedule, run)
        np.copyto(tiles, walk.level.reshape(tiles.shape), where=self._free)

    def _walk(self, tiles: Ints, run: Run) -> Walk:
        """As pins, the walls would call for a slower chain, to reach their every corner."""
        block, walls = self._block, np.where(self._free, -1, tiles)
        if not self._by_cells:
            pins = Pin(level=Level(walls, block.palette), free="")
            block = block.with_constraints([*block.constraints, pins])
        walk = begin(block, run, None if self._native is None else tiles, self._threads)
        assert walk is not None, "the block is a level"
        if self._by_cells:
            factors = np.vstack([np.ones(self._field.tiles), np.eye(self._field.tiles)])
            walk.field = self._field.times(BySlot(walls.ravel() + 1, factors))
        return walk
