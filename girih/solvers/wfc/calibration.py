"""Weights and domains tuned on trial drafts: what a search makes of them depends on the rules.

The trials have seeds of their own, so the result belongs to the problem and is worked out once.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from girih.models.constraints.primitives import Sum
from girih.models.constraints.routes import Connected, Route
from girih.models.domains import BySlot
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words
from girih.solvers.weights import STEPS_PER_DOUBLING, aim_within, tilted
from girih.solvers.wfc.engine import Search, arc_consistent
from girih.solvers.wfc.kernels.search import DONE, RESTART
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.streamliners import closed, is_strands, needs_maze, with_mazes, without
from girih.util.arrays import Bools, Floats, Ints

Weights = BySlot[np.float64]

_COUNT_ROUNDS = 10
_COUNT_SLOTS = 4096  # a round pools drafts until it has seen so many slots
_FREQUENCY_ROUNDS, _FREQUENCY_SLOTS = 30, 16_000
_SMALLEST_DRAFT = 400  # a smaller one costs as much as this many slots


class Calibration(NamedTuple):
    """How best to draft a problem."""

    weights: BySlot[np.float64]
    start: Words  # arc consistent, but perhaps narrower than the rules demand
    draft: Words  # narrower still, for the draft but not for its mending
    mazes: list[Route]  # the routes that are too long to come about by themselves
    guessed: bool  # whether any of those three narrows the domains


def calibrated(prepared: Prepared, run: Run, start: Words, match_frequencies: bool) -> Calibration:
    known = prepared.problem.derived(_calibrations)
    if match_frequencies not in known:
        trials = _Trials(prepared, run.child(stats=run.stats), start)
        known[match_frequencies] = _calibrate(trials, match_frequencies)
    return known[match_frequencies]


def _calibrations(_: Problem) -> dict[bool, Calibration]:
    return {}


def draft_work(prepared: Prepared) -> int:
    """The work in which a draft nearly always ends if it is going to. In 3D more of them do not."""
    problem = prepared.problem
    work = len(problem.slots) * (200 + len(problem.rules.patterns))
    return work // 4 if len(problem.grid.size) == 3 else work


class _Trials:
    def __init__(self, prepared: Prepared, run: Run, start: Words) -> None:
        self.prepared, self.run, self.start = prepared, run, start
        self.slots = prepared.problem.slots
        self._seed = 0

    def drafts(self, weights: Weights, slots: int) -> list[Ints]:
        """The patterns of a few drafts; none if one of them is too hard to be worth it."""
        drafts: list[Ints] = []
        for _ in range(-(-slots // max(len(self.start), _SMALLEST_DRAFT))):
            self._seed += 1
            search = Search(
                self.prepared, self.run, self.start, RESTART, seed=self._seed, weights=weights
            )
            if search.advance(draft_work(self.prepared)) != DONE:
                return []
            drafts.append(search.wave.patterns)
            self.run.check_time()
        return drafts

    def levels(self, weights: Weights, slots: int = 1) -> list[Ints]:
        return [self.slots.tiles(draft).ravel() for draft in self.drafts(weights, slots)]

    def narrow(self, domains: Words) -> None:
        """Draft from these domains from now on, unless propagation finds that none can."""
        if (start := arc_consistent(self.prepared, self.run, domains)) is not None:
            self.start = start


def _calibrate(trials: _Trials, match_frequencies: bool) -> Calibration:
    prepared, slots = trials.prepared, trials.slots
    weights, widest = prepared.weights, trials.start
    if match_frequencies:
        weights = _toward_frequencies(trials, weights)
    for network in (part.network for part in prepared.unpropagated if isinstance(part, Connected)):
        if any(is_strands(network, level) for level in trials.levels(weights)):
            trials.narrow(closed(slots, trials.start, network))
    start = trials.start
    sums = [part for part in prepared.unpropagated if isinstance(part, Sum)]
    routes = [part for part in prepared.unpropagated if isinstance(part, Route)]
    if mazes := [route for route in routes if needs_maze(slots, start, route)]:
        # Their walls would leave less floor than the level has by nature.
        sums += _natural_shares(trials, weights, mazes[0].network.present[0], sums)
        trials.start = with_mazes(prepared, trials.run, start, mazes, seed=0)
    weights, levels = _toward_counts(trials, weights, sums) if sums else (weights, [])
    trials.start = start
    for total in sums if levels else ():
        if _mean_count(total, levels) > 2 * total.high + 16:
            trials.narrow(without(slots, trials.start, total))
    return Calibration(
        weights, start, trials.start, mazes, trials.start is not widest or bool(mazes)
    )


def _toward_frequencies(trials: _Trials, weights: Weights) -> Weights:
    """Scale each pattern's weight until drafts use it as often as the examples and weights say.

    Neighbours force most slots, so the patterns that fit in most places come out too often.
    """
    rules = trials.slots.rules
    wanted = rules.counts * rules.palette.weights[rules.blocks].mean(axis=1)
    wanted = wanted / wanted.sum() if wanted.any() else wanted

    def try_out(factors: Floats, slots: int) -> tuple[float, Floats]:
        """How far off the drafts are, and how many times too rare each pattern is."""
        drafts = trials.drafts(BySlot(weights.kinds, weights.rows * factors), slots)
        if not drafts:
            return math.inf, np.ones(len(wanted))
        seen = np.bincount(np.concatenate(drafts), minlength=len(wanted))
        return math.fsum(np.abs(seen / seen.sum() - wanted)), (wanted * seen.sum() + 2) / (seen + 2)

    factors, rounds = np.ones(len(wanted)), []
    for number in range(_FREQUENCY_ROUNDS):
        miss, shortfall = try_out(factors, _FREQUENCY_SLOTS)
        rounds.append((miss, number, factors))
        if miss == math.inf:
            break
        change = np.sqrt(shortfall if 2 * number < _FREQUENCY_ROUNDS else np.sqrt(shortfall))
        factors = (factors * change).clip(2.0**-20, 2.0**20)
    # A round may have been lucky, so the best few and the plain weights get a longer trial.
    finalists = [factors for *_, factors in [rounds[0], *sorted(rounds[1:])[:4]]]
    best = min(finalists, key=lambda factors: try_out(factors, 4 * _FREQUENCY_SLOTS)[0])
    return BySlot(weights.kinds, weights.rows * best)


def _natural_shares(trials: _Trials, weights: Weights, tiles: Bools, sums: list[Sum]) -> list[Sum]:
    """A count that keeps some tiles nearly as common as in a draft, unless the user counts them."""
    cells = trials.slots.grid.existing
    if any(len(total.cells) == len(cells) and np.array_equal(total.tiles, tiles) for total in sums):
        return []
    levels = [level[cells] for level in trials.levels(weights)]
    return [Sum(cells, tiles, int(0.8 * tiles[level].sum()), len(cells)) for level in levels]


def _toward_counts(
    trials: _Trials, weights: Weights, sums: Sequence[Sum]
) -> tuple[Weights, list[Ints]]:
    """Tilt the weights until drafts come near each count by themselves; and some drafts.

    Mending could meet a count alone, but the level would then be patched all over.
    """
    steps, gains, last_errors = [0] * len(sums), [1.0] * len(sums), [0.0] * len(sums)
    best: tuple[Weights, list[Ints]] = weights, []
    least_miss = math.inf
    for _ in range(_COUNT_ROUNDS):
        tried = weights
        for total, step in zip(sums, steps, strict=True):
            tried = tilted(trials.slots, tried, total, step) if step else tried
        levels = trials.levels(tried, _COUNT_SLOTS)
        if not levels:
            break
        miss = 0.0
        for number, total in enumerate(sums):
            error = _error(total, _mean_count(total, levels), 0.5 / len(levels))
            gains[number] *= 0.5 if error * last_errors[number] < 0 else 1.2
            steps[number] += round(STEPS_PER_DOUBLING * gains[number] * error)
            last_errors[number] = error
            miss += abs(error)
        if miss < least_miss:
            best, least_miss = (tried, levels), miss
        if not miss:
            break
    return best


def _mean_count(total: Sum, levels: list[Ints]) -> float:
    return sum(int(total.tiles[level[total.cells]].sum()) for level in levels) / len(levels)


def _error(total: Sum, found: float, least: float) -> float:
    """By how many doublings the odds of a counted tile fall short; 0 if they are near enough."""
    cells, wanted = len(total.cells), aim_within(total, found)
    if abs(wanted - found) <= math.sqrt(min(wanted, cells - wanted) + least) / 2:
        return 0.0
    odds = [(count + least) / (cells - count + least) for count in (wanted, found)]
    return round(math.log2(odds[0] / odds[1]), 3)  # rounded, to be the same on every machine
