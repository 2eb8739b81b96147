"""Large neighbourhood search for counts and routes, in which the solver draws each window.

A solver notices a part that is cut off only when the whole level is drawn, and then searches for
very long. In a window that does not matter, and all outside it shrinks to a few nodes.
"""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from girih.models.constraints.loops import Loops
from girih.models.constraints.play import Reach
from girih.models.constraints.primitives import Clausal, Primitive, Sum
from girih.models.constraints.routes import Acyclic, Connected, Route
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.exact.goals import Goal, goal_of
from girih.solvers.lns import least_radius, window_round
from girih.util.arrays import Ints

Redraw = Callable[[Problem, Ints, Ints, Run], Ints | None]
"""From a problem, each slot's pattern and a window, to other patterns; None if it finds none."""

_RANKS = (Clausal, Connected, Acyclic, Sum, Loops, Route, Primitive)  # the order of meeting them
_CHEAP = (Clausal, Connected, Sum)  # the others are encoded only once a window has broken them
_RADIUS, _WIDEST = 3, 12
_FEW_CENTRES = 4  # cells; a window round fewer is one step wider
_CAREFUL_TRIES = 6  # failures in a row, after which a window may harm other goals
_HARD_WINDOW = 4  # more stalls for a window in which the solver had to leave the shuffled order


def meet_goals(problem: Problem, patterns: Ints, redraw: Redraw, run: Run, patience: int) -> Ints:
    """A level that meets every primitive; or the last, once `patience` windows gain nothing."""
    search = _Search(problem, patterns, redraw, run)
    stalls, best = 0, [math.inf]
    while (broken := [goal for goal in search.goals if goal.miss]) and stalls < patience:
        first = [goal for goal in broken if _rank(goal.part) == _rank(broken[0].part)]
        stalls += 1 + _HARD_WINDOW * search.step(first[search.random.integers(len(first))])
        ranks, misses = zip(*((_rank(goal.part), goal.miss) for goal in search.goals), strict=True)
        by_rank = np.bincount(ranks, misses).tolist()
        if by_rank < best:
            best, stalls = by_rank, 0
    return search.patterns


def _rank(part: Primitive) -> int:
    """A route that must not exist comes before the others, which would be in its way."""
    return 2 * _kind_rank(part) + (isinstance(part, Route) and part.reachable)


def _kind_rank(part: Primitive) -> int:
    return next(rank for rank, kind in enumerate(_RANKS) if isinstance(part, kind))


class _Search:
    def __init__(self, problem: Problem, patterns: Ints, redraw: Redraw, run: Run) -> None:
        self._problem, self._redraw, self._run = problem, redraw, run
        self.random = np.random.default_rng(run.seed)
        self.patterns, self.goals = patterns, self._judged(patterns)
        self._failures = 0  # in a row
        self._widths: Counter[Primitive] = Counter()  # each 2 add a step to its windows' radius

    def step(self, culprit: Goal) -> int:
        """Try a window. Returns in how many searches the solver had to leave the shuffled order.

        A goal's windows widen while they fail, and narrow when they help or are too hard to solve.
        Under overlapping patterns a hard one more often lacks room, so it widens too.
        """
        part, stats = culprit.part, self._run.stats
        before = stats.get("unordered_searches", 0)
        self._failures = 0 if self._improves(culprit) else self._failures + 1
        hard: int = stats.get("unordered_searches", 0) - before
        widens = self._failures and (not hard or self._problem.rules.overlapping)
        self._widths[part] = self._widths[part] + 1 if widens else self._widths[part] * 2 // 3
        return hard

    def _improves(self, culprit: Goal) -> bool:
        """Try one window. It stays if the culprit comes nearer and no goal that is kept suffers."""
        problem = self._problem
        centres, demand = culprit.move(self.random, self.goals)
        radius = _RADIUS + least_radius(problem) // 2 + self._widths[culprit.part] // 2
        radius += len(centres) < _FEW_CENTRES
        window = window_round(problem, centres, radius)
        if 2 * len(window) > len(problem.slots) or radius > _WIDEST:
            self._widths[culprit.part] //= 2
            return False
        kept = [goal for goal in self.goals if self._is_kept(goal, culprit)]
        asked = {goal: goal.eased(0) for goal in kept if isinstance(goal.part, _CHEAP)}
        asked[culprit] = demand
        while True:
            self._run.tally("windows", 1)
            turn = self._run.child(int(self.random.integers(2**63)), stats=self._run.stats)
            eased = problem.with_primitives(list(asked.values()))
            if (drawn := self._redraw(eased, self.patterns, window, turn)) is None:
                return False
            after = dict(zip(self.goals, self._judged(drawn), strict=True))
            harmed = [goal for goal in kept if after[goal].miss > goal.miss]
            if after[culprit].miss >= culprit.miss or any(goal in asked for goal in harmed):
                return False
            if not harmed:
                self.patterns, self.goals = drawn, list(after.values())
                return True
            asked |= {goal: goal.eased(0) for goal in harmed}

    def _is_kept(self, goal: Goal, culprit: Goal) -> bool:
        """Whether a window must do it no harm. Ever fewer are kept while windows fail."""
        if goal.miss and not isinstance(goal.part, Sum | Reach):
            return False
        if _kind_rank(goal.part) >= _kind_rank(culprit.part):
            return self._failures < _CAREFUL_TRIES
        return self._failures < 2 * _CAREFUL_TRIES or not isinstance(goal.part, Sum)

    def _judged(self, patterns: Ints) -> list[Goal]:
        problem = self._problem
        level = problem.slots.tiles(patterns)
        self._run.drafts.offer(lambda: level)
        parts = sorted(problem.global_primitives, key=_rank)
        return [goal_of(part, problem.grid, level.ravel()) for part in parts]
