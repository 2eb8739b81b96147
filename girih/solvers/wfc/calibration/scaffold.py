"""A streamliner for rules under which a large level freezes into stripes.

Nested outlines are contour lines of a height. A growing front drifts to the steepest slope, where
hardly a choice is left. A torus has no room for such a slope, so a lattice of lines copied from
one keeps the whole level flat.
"""

import math
from dataclasses import replace

import numpy as np

from girih.models.problem import Problem
from girih.models.rules.shares import wanted_frequencies
from girih.models.slots import Slots
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words, pack
from girih.solvers.wfc.calibration.trials import trial_draft
from girih.solvers.wfc.engine import start_domains
from girih.solvers.wfc.kernels.order import UNDIVIDED
from girih.solvers.wfc.prepared import Prepared
from girih.util.arrays import Ints

_FEW_CHOICES = 0.1  # for each slot of a torus
_SIDE, _TORI = 48, 8
_STIFF = 1.5  # how many times over local restarts redraw one of those, on average
_PITCH = 59  # between the lines; a prime, so that their patterns seldom repeat


def flat_torus(problem: Problem, run: Run) -> Ints | None:
    """A torus's patterns if the level may freeze: the rules leave few choices and resist closing.

    Of several, it is the one whose frequencies are nearest to the sample's.
    """
    grid, rules = problem.grid, problem.rules
    is_plane = grid.kind == "square" and grid.mask is None and not any(grid.wrap)
    if not (is_plane and rules.overlapping and rules.heights is None) or grid.cells <= UNDIVIDED:
        return None
    torus = Prepared(Problem(rules, replace(grid, size=(_SIDE, _SIDE), wrap=(True, True))))
    if (start := start_domains(torus, run)) is None:
        return None
    trials = []
    for seed in range(_TORI):
        if (trial := trial_draft(torus, run, start, seed)) is None or trial.freedom > _FEW_CHOICES:
            break
        trials.append(trial)
    if sum(trial.redrawn for trial in trials) < _STIFF * _TORI:
        return None
    wanted = wanted_frequencies(rules) * len(start)
    return min(
        (trial.patterns for trial in trials),
        key=lambda found: math.fsum(np.abs(np.bincount(found, minlength=len(wanted)) - wanted)),
    )


def scaffolded(slots: Slots, start: Words, torus: Ints) -> Words:
    """Domains with the lattice of a torus's patterns, wherever they allow those."""
    rows, columns = np.divmod(slots.frame[slots.anchors], slots.grid.size[0])
    lines = np.flatnonzero((rows % _PITCH == _PITCH // 2) | (columns % _PITCH == _PITCH // 2))
    patterns = torus.reshape(_SIDE, _SIDE)[rows[lines] % _SIDE, columns[lines] % _SIDE]
    copied = start[lines] & pack(patterns[:, None] == np.arange(len(slots.rules.patterns)))
    domains = start.copy()
    domains[lines] = np.where(copied.any(axis=1, keepdims=True), copied, start[lines])
    return domains
