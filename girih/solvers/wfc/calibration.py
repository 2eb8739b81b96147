"""Weights tuned on trial drafts, since what a search makes of a weight depends on the rules.

The trials have seeds of their own, so the weights belong to the problem and are worked out once.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from girih.models.arrays import Ints
from girih.models.domains import BySlot
from girih.models.primitives import Sum
from girih.solvers.backend import Run
from girih.solvers.native.bits import Words
from girih.solvers.steering import STEPS_PER_DOUBLING, aim_within, tilted
from girih.solvers.wfc.engine import Search
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.search import DONE, REPAIR

Weights = BySlot[np.float64]

_COUNT_ROUNDS = 10
_COUNT_SLOTS = 4096  # a round pools drafts until it has seen so many slots
_MOST_DRAFTS = 12


def calibrated(prepared: Prepared, run: Run, start: Words, match_frequencies: bool) -> Weights:
    """The weights to draft with."""
    if match_frequencies not in prepared.calibrated:
        trials = _Trials(prepared, replace(run, on_frame=None), start)
        weights = prepared.problem.weights
        if sums := [part for part in prepared.unguarded if isinstance(part, Sum)]:
            weights = _toward_counts(trials, weights, sums)
        run.deadline = trials.run.deadline
        prepared.calibrated[match_frequencies] = weights
    return prepared.calibrated[match_frequencies]


class _Trials:
    def __init__(self, prepared: Prepared, run: Run, start: Words) -> None:
        self.prepared, self.run, self.start = prepared, run, start
        self.slots = prepared.problem.slots
        self._seed = 0

    def drafts(self, weights: Weights, slots: int) -> list[Ints]:
        """The patterns of a few drafts; none if one of them is too hard to be worth it."""
        drafts: list[Ints] = []
        for _ in range(min(-(-slots // len(self.start)), _MOST_DRAFTS)):
            self._seed += 1
            search = Search(
                self.prepared, self.run, self.start, REPAIR, seed=self._seed, weights=weights
            )
            if search.advance(len(self.start) * (200 + weights.rows.shape[1])) != DONE:
                return []
            drafts.append(search.wave.patterns)
            self.run.check_time()
        return drafts


def _toward_counts(trials: _Trials, weights: Weights, sums: Sequence[Sum]) -> Weights:
    """Tilt the weights until drafts come near each count by themselves.

    Mending could meet a count alone, but the level would then be patched all over.
    """
    steps, gains, last_errors = [0] * len(sums), [1.0] * len(sums), [0.0] * len(sums)
    best, least_miss = weights, math.inf
    for _ in range(_COUNT_ROUNDS):
        tried = weights
        for total, step in zip(sums, steps, strict=True):
            tried = tilted(trials.slots, tried, total, step) if step else tried
        levels = [trials.slots.tiles(draft).ravel() for draft in trials.drafts(tried, _COUNT_SLOTS)]
        if not levels:
            break
        miss = 0.0
        for number, total in enumerate(sums):
            found = sum(np.count_nonzero(total.tiles[level[total.cells]]) for level in levels)
            error = _error(total, found / len(levels), 0.5 / len(levels))
            gains[number] *= 0.5 if error * last_errors[number] < 0 else 1.2
            steps[number] += round(STEPS_PER_DOUBLING * gains[number] * error)
            last_errors[number] = error
            miss += abs(error)
        if miss < least_miss:
            best, least_miss = tried, miss
        if not miss:
            break
    return best


def _error(total: Sum, found: float, least: float) -> float:
    """By how many doublings the odds of a counted tile fall short; 0 if they are near enough."""
    cells, wanted = len(total.cells), aim_within(total, found)
    if abs(wanted - found) <= math.sqrt(min(wanted, cells - wanted) + least) / 2:
        return 0.0
    odds = [(count + least) / (cells - count + least) for count in (wanted, found)]
    return round(math.log2(odds[0] / odds[1]), 3)  # rounded, to be the same on every machine
