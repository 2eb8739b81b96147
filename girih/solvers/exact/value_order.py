"""The order in which an exact solver tries slots and patterns.

Left alone, such solvers make blank or striped levels. Taking each slot in turn, and the first of
its patterns that still fits from a weighted shuffle, draws as Wave Function Collapse does.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from girih.encodings.candidates import Candidates
from girih.encodings.ragged import Ragged
from girih.models.constraints.primitives import Allowed, Primitive, Sum
from girih.models.constraints.routes import Connected
from girih.models.problem import Problem
from girih.models.slots import Slots
from girih.solvers.backend import Run
from girih.solvers.wfc.calibration import tuned_weights
from girih.util.arrays import Bools, Ints

MANY_SLOTS = 64  # open ones; from so many on, a level can look wrong although it is valid
_BATCH = 2**17  # patterns shuffled between two looks at the clock


def reweighted(problem: Problem, run: Run, planting: bool = True) -> Problem:
    """The problem with weights that are calibrated to its shares, counts and terrains.

    With `planting`, as in a search of the whole level, `shuffle` meets a rare count's minimum.
    """
    has_counts = any(isinstance(part, Sum) for part in problem.global_primitives)
    aimed = problem.derived(_TO_CALIBRATE[planting]) if has_counts else problem
    return problem.with_weights(tuned_weights(aimed, run))


def _to_calibrate(planting: bool, problem: Problem) -> Problem:
    """The problem with its pins, and with those of its counts that weights are to meet."""
    # Without feedback, weights for a count can tip overlapping patterns into one texture.
    may_tip = problem.rules.overlapping and problem.rules.heights is None
    parts: list[Primitive] = []
    for part, _ in problem.requirements:
        if isinstance(part, Sum) and is_rare(part):
            rest = replace(part, low=0, high=max(part.high - part.low, 0))
            parts.append(rest if planting or may_tip else part)
        elif isinstance(part, Allowed if may_tip else Allowed | Sum):
            parts.append(part)
    return problem.with_primitives(parts)


_TO_CALIBRATE = [partial(_to_calibrate, planting) for planting in (False, True)]


def is_rare(total: Sum) -> bool:
    """Whether a count is about so few cells that their places are drawn before the rest."""
    return 0 < total.low <= max(2, len(total.cells) // 50)


def shuffle(
    problem: Problem,
    domains: Bools,
    random: np.random.Generator,
    run: Run,
    first: Ints | None = None,
) -> Candidates:
    """The patterns of `domains[slot, pattern]`, shuffled by weight, after any in `first`."""
    slots, weights = problem.slots, problem.weights
    owners, patterns = np.divmod(np.flatnonzero(domains), domains.shape[1])  # quicker in 1D
    lengths = np.bincount(owners, minlength=len(slots))
    places = np.flatnonzero(lengths[owners] > 1)
    open_owners, open_patterns = owners[places], patterns[places]
    planted, wished = np.zeros(len(slots), bool), np.zeros(len(places), bool)
    if first is not None:
        wished = open_patterns == first[open_owners]
    else:
        for total in _to_plant(problem, lengths > 1):
            wishes = _planted(slots, total, domains, lengths, planted, random)
            wished |= wishes[open_owners, open_patterns]
    cuts = np.searchsorted(open_owners, open_owners[::_BATCH]).tolist()
    for start, stop in pairwise([*cuts, len(places)]):
        run.check_time()
        batch, tried = open_owners[start:stop], open_patterns[start:stop]
        # A race of exponential times is a weighted shuffle.
        times = random.standard_exponential(len(batch)) / weights.rows[weights.kinds[batch], tried]
        patterns[places[start:stop]] = tried[np.lexsort((times, ~wished[start:stop], batch))]
    if not slots.outlines.all():
        kept = slots.first_of_each_look(owners, patterns)
        patterns, lengths = patterns[kept], np.bincount(owners[kept], minlength=len(slots))
    order = np.flatnonzero(lengths > 1)
    return Candidates(Ragged(lengths, patterns), order[np.argsort(~planted[order], kind="stable")])


def _to_plant(problem: Problem, is_open: Bools) -> Iterator[Sum]:
    """Counts whose cells are drawn first. In reading order, they would all come at the end."""
    parts = problem.global_primitives
    yield from (part for part in parts if isinstance(part, Sum) and is_rare(part))
    for part in parts:
        if isinstance(part, Connected) and np.count_nonzero(is_open) >= MANY_SLOTS:
            # Else a part that closes in the first rows would leave the rest of the level blank.
            cells = problem.grid.existing[is_open[problem.slots.owner[problem.grid.existing]]]
            yield Sum(cells[-len(cells) // 10 :], part.network.present[0], 1, len(cells))


def _planted(
    slots: Slots,
    total: Sum,
    domains: Bools,
    lengths: Ints,
    planted: Bools,
    random: np.random.Generator,
) -> Bools:
    """Mark slots for the cells that a count still lacks; returns the patterns that would count."""
    owners = slots.owner[total.cells]
    counting = total.tiles[slots.rules.blocks].T[slots.owner_offset[total.cells]] & domains[owners]
    ways = counting.sum(axis=1)
    lacking = total.low - np.count_nonzero(ways == lengths[owners])
    free = np.flatnonzero((ways > 0) & (ways < lengths[owners]) & ~planted[owners])
    drawn = random.permutation(free)[: max(lacking, 0)]
    planted[owners[drawn]] = True
    wishes = np.zeros(domains.shape, bool)
    wishes[owners[drawn]] = counting[drawn]
    return wishes
