"""The weights and domains to draft from, tuned on a few trial drafts.

The trials have seeds of their own, so the result belongs to the problem and is worked out once.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from girih.models.constraints.loops import Loops
from girih.models.constraints.primitives import Primitive, Sum
from girih.models.constraints.routes import Acyclic, Connected, Route
from girih.models.domains import BySlot, product
from girih.models.problem import Problem
from girih.models.rules.shares import wanted_frequencies
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words, unpack
from girih.solvers.options import Consistency, WfcOptions
from girih.solvers.weights import ShareRange, nearest_within, share_ranges
from girih.solvers.wfc.calibration.planting import Planting, counts_to_plant, planting_for
from girih.solvers.wfc.calibration.scaffold import flat_torus, scaffolded
from girih.solvers.wfc.calibration.tactics import Climb, against_holes
from girih.solvers.wfc.calibration.trials import Trials, Weights, draft_work
from girih.solvers.wfc.engine import Search, Tactics, arc_consistent, start_domains
from girih.solvers.wfc.kernels.order import UNDIVIDED
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.streamliners import (
    closed,
    is_strands,
    needs_maze,
    with_few_forks,
    with_mazes,
    without,
    without_ends,
)
from girih.solvers.wfc.targets import Steered, with_targets
from girih.solvers.wfc.terrains import terrains_of
from girih.util.arrays import Bools, Floats, Ints

_DECISIONS = 4000  # feedback acts through them, and has found its biases after about so many
_MOST_TRIALS = 12
_EXPLORING = 0.6  # the share of the trials in which tactics are tried out
_MOST_WASTE = 0.45  # of the work of a draft, on trials that do not end
_NATURAL_SHARE = 0.88  # of the floor in a plain draft, for a draft with a maze
_SLIGHT = 0.01  # a share that is this near to the sample's leaves its frequencies within reach


class Calibration(NamedTuple):
    """How best to draft a problem."""

    weights: BySlot[np.float64]
    start: Words  # arc consistent, but perhaps narrower than the rules demand
    draft: Words  # narrower still, for the draft but not for the search that improves it
    mazes: list[Route]  # the routes that are too long to come about by themselves
    plantings: list[Planting]  # for the counts that only a draft can meet
    guessed: bool  # whether `draft`, `mazes` or `plantings` narrow the domains
    tactics: Tactics | None  # if trials have found them
    idle: dict[Consistency | None, Search]  # finished drafts, whose memory the next can use


def calibrated(prepared: Prepared, run: Run, start: Words, options: WfcOptions) -> Calibration:
    """After a time-out, the next call goes on from the last step that was finished."""
    order = options.order or "fewest"
    known, key = prepared.problem.derived(_calibrations), (options.match_frequencies, order)
    if not isinstance(found := known.setdefault(key, {}), Calibration):
        trials = Trials(prepared, run.child(stats=run.stats), start, order, found)
        found = known[key] = _calibrate(trials, options.match_frequencies)
    return found


def tuned_weights(problem: Problem, run: Run) -> Weights:
    """For a solver with no feedback: calibrated to shares and counts, with this seed's zones."""
    counts = any(isinstance(part, Sum) for part in problem.global_primitives)
    if not (counts or problem.rules.shares or problem.derived(terrains_of)):
        return problem.weights
    prepared = problem.derived(Prepared)
    if (start := start_domains(prepared, run)) is None:
        return problem.weights
    weights = calibrated(prepared, run, start, WfcOptions()).weights
    if not isinstance(weights, Steered) or weights.terrains is None:
        return weights
    zones, factors = weights.terrains.laid_out(start, run.seed)
    zoned = product(weights, BySlot(zones.view(np.int32), factors))
    return BySlot(zoned.kinds, zoned.rows.clip(2.0**-900))


def _calibrations(_: Problem) -> dict[object, Calibration | dict[int, Any]]:
    """For each set of options: the calibration, or the results of its steps so far."""
    return {}


def _calibrate(trials: Trials, match_frequencies: bool | None) -> Calibration:
    prepared, slots, widest = trials.prepared, trials.slots, trials.start
    networks = [part.network for part in prepared.unpropagated if isinstance(part, Connected)]
    forests = [part.network for part in prepared.unpropagated if isinstance(part, Acyclic)]
    totals = counts_to_plant(prepared)
    plain = trials.draft(prepared.weights) if networks or totals or forests else None
    for network in networks:
        if plain is not None and trials.step(is_strands, network, plain.level):
            trials.narrow(closed, network)
            trials.narrow(without_ends, network)
    for network in forests:
        if plain is not None:
            trials.narrow(with_few_forks, network, plain.level, plain.patterns)
    start = trials.start
    found = [] if plain is None else [planting_for(trials, total, plain) for total in totals]
    plantings = [planting for planting in found if planting is not None]
    planted = [planting.total for planting in plantings]
    sums = [part for part in prepared.unpropagated if isinstance(part, Sum) and part not in planted]
    routes = [part for part in prepared.unpropagated if isinstance(part, Route)]
    if mazes := [route for route in routes if trials.step(needs_maze, slots, start, route)]:
        # Their walls would leave less floor than the level has by nature.
        sums += _natural_share(trials, mazes[0].network.present[0], sums)
        trials.start = trials.step(with_mazes, prepared, trials.run, start, mazes, 0)
    ranges = share_ranges(slots, sums)
    wanted = trials.step(_frequencies_to_follow, trials, ranges, match_frequencies)
    weights, tactics, level = _tuned(trials, ranges, wanted)
    drafted = trials.start = start
    if any(map(_forbids_loops, prepared.unpropagated)):
        start = widest  # a closed strand is a cycle, so the search must be free to open the last
    for total in sums:
        if level is not None and total.tiles[level[total.cells]].sum() > 2 * total.high + 16:
            # Not by `narrow`: these domains are meant to miss the count's minimum.
            domains = trials.step(without, slots, trials.start, total)
            if (draft := trials.step(arc_consistent, prepared, trials.run, domains)) is not None:
                trials.start = draft
    if prepared.constrained or trials.start is not drafted:
        tactics = against_holes(trials, weights, tactics)
    if (torus := trials.step(flat_torus, prepared.problem, trials.run)) is not None:
        trials.narrow(scaffolded, torus)
    guessed = trials.start is not widest or bool(mazes or plantings)
    return Calibration(weights, start, trials.start, mazes, plantings, guessed, tactics, {})


def _forbids_loops(part: Primitive) -> bool:
    return isinstance(part, Acyclic) or (isinstance(part, Loops) and not part.high)


def _natural_share(trials: Trials, tiles: Bools, sums: list[Sum]) -> list[Sum]:
    """A count that keeps some tiles nearly as common as in a draft, unless the user counts them."""
    cells = trials.slots.grid.existing
    if any(len(total.cells) == len(cells) and np.array_equal(total.tiles, tiles) for total in sums):
        return []
    if (trial := trials.draft(trials.prepared.weights)) is None:
        return []
    return [Sum(cells, tiles, int(_NATURAL_SHARE * tiles[trial.level[cells]].sum()), len(cells))]


def _frequencies_to_follow(
    trials: Trials, ranges: Sequence[ShareRange], match_frequencies: bool | None
) -> Floats:
    """Each pattern's; all are 0 if patterns are left to their weights.

    By default they are followed under the overlapping model, unless the user has asked for a
    level that differs from the sample in other ways, or for the textbook algorithm by its order.
    """
    problem, rules = trials.prepared.problem, trials.slots.rules
    tile_weights, none = rules.palette.weights, np.zeros(len(rules.patterns))
    by_default = (
        rules.overlapping
        and trials.order != "entropy"
        and not problem.is_soft
        and len(problem.weights.rows) == 1
        and np.isin(tile_weights, (0, tile_weights.max())).all()
    )
    wanted = wanted_frequencies(rules) * unpack(np.bitwise_or.reduce(trials.start), len(none))
    if not (by_default if match_frequencies is None else match_frequencies) or not wanted.any():
        return none
    counted = [(part, part.tiles[rules.blocks].mean(axis=1)) for part in ranges]
    whole = [pair for pair in counted if len(pair[0].cells) == len(problem.grid.existing)]
    wanted = nearest_within(wanted, whole)
    clash = any(part.miss(math.fsum(wanted * cells)) > _SLIGHT for part, cells in counted)
    return none if clash and not match_frequencies else wanted


def _tuned(
    trials: Trials, ranges: Sequence[ShareRange], wanted: Floats
) -> tuple[Weights, Tactics | None, Ints | None]:
    """Weights with their targets, the best tactics, and the last trial's level.

    Each trial begins with the biases that the last has left. A level then needs no run-up, in
    which it would look unlike the rest. A large one learns its frequencies in its first blocks.
    """
    prepared, slots, level, decisions = trials.prepared, trials.slots, None, 0
    terrains, fed_back = prepared.problem.derived(terrains_of), ranges
    if terrains is not None:
        terrains, fed_back = terrains.resized(ranges), terrains.left_to_feedback(ranges)
    elif not ranges and not wanted.any():
        return prepared.weights, None, None
    weights = trials.step(with_targets, slots, trials.start, prepared.weights, fed_back, wanted)
    weights = replace(weights, terrains=terrains)
    learns = ranges or (len(weights.targets) and len(slots) <= UNDIVIDED)
    work = draft_work(prepared) // (1 if ranges else 8)  # frequencies are not worth a long wait
    climb, done = Climb(len(slots.rules.patterns), bool(ranges)), 0
    while learns and done < _MOST_TRIALS and climb.wasted < _MOST_WASTE * draft_work(prepared):
        if max(done / _MOST_TRIALS, decisions / _DECISIONS) >= _EXPLORING:
            climb.next = climb.best or climb.next  # the biases must suit it
        climb.note(trial := trials.draft(weights, work, climb.next), work)
        if trial is None:
            continue
        weights = trials.step(weights.continued, trial.targets, done := done + 1)
        level, decisions = trial.level, decisions + trial.decisions
        if weights.terrains is not None:
            weights = replace(weights, terrains=weights.terrains.resized(ranges, level))
        if decisions >= _DECISIONS and all(part.is_near(level) for part in ranges):
            break
    return weights, climb.best, level
