"""Chooses how large a world's blocks are, and what redraws them."""

import math
from typing import Any

import numpy as np

from girih.errors import Unsupported
from girih.models.problem import Problem
from girih.solvers.backend import Backend, Run
from girih.util.arrays import Bools, Ints
from girih.worlds.layers import LAYERS, Cut, Layers, Redraw, repeated
from girih.worlds.plane import resized
from girih.worlds.wfc_blocks import NativeRedraw

# Twice a prime, so that the blocks and the background do not fall into step.
_PERIODS = (46, 34, 22, 14, 10)
# Where single cells move, patches are wide; blocks must be several times as wide.
_SWEPT_PERIODS = {"gibbs": (134, 94), "anneal": (214, 134, 94)}
_MOST_FAILURES = 0.1
_NATIVE_OPTIONS = {"order", "propagator", "match_frequencies"}
_SAMPLER_OPTIONS = {"sweeps", "temperature", "threads"}


def world_backend(solver: Backend, options: dict[str, Any]) -> str:
    """The backend that draws the blocks."""
    name = solver.name.replace("auto", "wfc")
    if name not in ("wfc", "gibbs", "anneal"):
        raise Unsupported(f'the backend "{name}" cannot make a world; "wfc" and "gibbs" can')
    for key in options.keys() - (_NATIVE_OPTIONS if name == "wfc" else _SAMPLER_OPTIONS):
        raise Unsupported(f'a world made by "{name}" cannot take the option "{key}"')
    return name


def plan_blocks(
    problem: Problem, background: Ints, wall: int, backend: str, options: dict[str, Any], run: Run
) -> tuple[Cut, Redraw]:
    if backend == "wfc":
        return _largest_filled(problem, background, _cuts(_PERIODS, wall), options, run)
    from girih.solvers.mcmc.chain import is_hard, moves_by_cells
    from girih.worlds.field_blocks import SampledRedraw

    probe = resized(problem, wall + 2, wall + 2)
    cuts = _cuts((_SWEPT_PERIODS[backend] if moves_by_cells(probe) else ()) + _PERIODS, wall)
    cut, native = cuts[0], None
    if is_hard(probe):
        cut, native = _largest_filled(problem, background, cuts, {}, run)
    return cut, SampledRedraw(*_block(problem, cut), native, backend == "anneal", **options)


def _cuts(periods: tuple[int, ...], wall: int) -> list[Cut]:
    least = 2 * math.ceil(LAYERS * (wall + 1) / 2)  # so that no cell is in every layer's walls
    return sorted({Cut(max(period, least), wall) for period in periods}, reverse=True)


def _largest_filled(
    problem: Problem, background: Ints, cuts: list[Cut], options: dict[str, Any], run: Run
) -> tuple[Cut, NativeRedraw]:
    """The largest blocks that the search nearly always fills: they have the fewest walls."""
    for cut in cuts:
        native = NativeRedraw(*_block(problem, cut), run, **options)
        native.warm_up(repeated(background, 0, 0, cut.side, cut.side), run)
        Layers(background, cut, native, seed=0).read(0, 0, 1, 1)
        if native.failures <= _MOST_FAILURES * native.tries:
            break
    return cut, native


def _block(problem: Problem, cut: Cut) -> tuple[Problem, Bools]:
    """A block's problem, and which of its cells are not walls."""
    block = resized(problem, cut.side, cut.side)
    free = np.zeros(block.grid.shape, bool)
    free[..., cut.wall : -cut.wall, cut.wall : -cut.wall] = True
    return block, free
