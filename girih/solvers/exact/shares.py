"""Feedback that brings an exact solver's level to its shares and counts.

Weights alone miss a share by many points, and a bound alone is met in the last rows. So the solver
draws windows again, with the weights tilted toward what is lacking, and those that help are kept.
"""

import math
from collections.abc import Sequence

import numpy as np

from girih.models.constraints.primitives import Sum, holds
from girih.models.domains import BySlot
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.exact.windows import Redraw
from girih.solvers.lns import window_round
from girih.solvers.weights import ShareRange, share_ranges
from girih.util.arrays import Ints

_RADIUS = 6
_GAIN = 20  # the cells that a window is expected to bring
_MOST_STALLS = 6  # tries in a row that gain nothing
_TOO_SLOW = 0.7  # the share of a lack that, if it is still left, doubles the tilt
_MOST_TILT = 16  # doublings of a weight; too few to bring in a tile of weight 0


def steer_to_shares(
    problem: Problem, patterns: Ints, counts: Sequence[Sum], redraw: Redraw, run: Run
) -> Ints:
    """A level that is near the rules' shares and some counts, or as near as windows bring it."""
    slots, random = problem.slots, np.random.default_rng(run.seed)
    ranges = share_ranges(slots, counts)
    level, tilt, stalls = slots.tiles(patterns).ravel(), 2, 0
    while stalls < _MOST_STALLS and (far := _far(problem, counts, level)):
        part = far[random.integers(len(far))]
        lack = _lack(part, level)
        wrong = part.cells[part.tiles[level[part.cells]] != (lack > 0)]
        windows = math.ceil(abs(lack) / (_GAIN * 2**stalls))
        window = window_round(problem, random.choice(wrong, windows), _RADIUS + stalls)
        tilted = _tilted(problem, part, tilt if lack > 0 else -tilt)
        turn = run.child(int(random.integers(2**63)), stats=run.stats)
        drawn = redraw(tilted, patterns, window, turn)
        stalls += 1
        if drawn is None:
            continue
        offered = slots.tiles(drawn).ravel()
        if (left := _lack(part, offered) / lack) < 0:
            tilt //= 2
        elif left > _TOO_SLOW:
            tilt = min(max(2 * tilt, 1), _MOST_TILT)
        if _miss(ranges, offered) < _miss(ranges, level):
            patterns, level, stalls = drawn, offered, 0
    return patterns


def _far(problem: Problem, counts: Sequence[Sum], level: Ints) -> list[ShareRange]:
    """The ranges that a level is far from. A count that holds is left alone."""
    broken = [count for count in counts if not holds([count], level)]
    return [part for part in share_ranges(problem.slots, broken) if not part.is_near(level)]


def _lack(part: ShareRange, level: Ints) -> float:
    """The cells by which a level is short of a range; negative if it has too many."""
    share = part.share(level)
    return (part.nearest(share) - share) * len(part.cells)


def _miss(ranges: Sequence[ShareRange], level: Ints) -> float:
    return math.fsum(abs(_lack(part, level)) for part in ranges)


def _tilted(problem: Problem, part: ShareRange, doublings: int) -> Problem:
    counted = part.tiles[problem.rules.blocks].mean(axis=1)
    # Rounded, so that a CPU's last digit does not show.
    factors = np.exp2(doublings * counted).astype(np.float32)
    return problem.with_weights(BySlot(problem.weights.kinds, problem.weights.rows * factors))
