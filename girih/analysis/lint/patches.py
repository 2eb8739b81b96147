"""Small grids that the rules are asked to fill, within a budget of work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from girih.models.level import Level
from girih.models.problem import Problem
from girih.reports.lint import Figure
from girih.solvers.backend import Run
from girih.solvers.wfc import SEARCH_WORK, Answer, Pins, Refills
from girih.util.arrays import Bools, Ints

_PATTERN_WORK = 400  # what building a patch costs for each pattern
_QUESTION_SHARE = 8  # one question may use one part in so many of what is left


@dataclass
class Budget:
    """The work that a check may still do, in the units of the search's counter."""

    run: Run
    left: int = 0
    undecided: int = 0  # questions that the work did not suffice for

    @contextmanager
    def spending(self, refills: Refills) -> Iterator[None]:
        before = refills.work
        yield
        self.left -= refills.work - before


class Patch:
    """A problem without constraints, which is asked many questions."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem, self.slots, self._budget = problem, problem.slots, budget
        self._refills = Refills(problem, budget.run)  # even weights show rare tiles soon
        budget.left -= 4 * SEARCH_WORK + _PATTERN_WORK * len(problem.rules.patterns)

    @cached_property
    def margins(self) -> Ints:
        """How many steps each slot lies from the border."""
        inside = self.slots.outlines[self.slots.outline].all(axis=1)
        margins = inside - 1
        for _ in range(max(self.problem.grid.size)):
            inside = inside & np.append(inside, False)[self.slots.neighbours[:, self.ports]].all(1)
            margins += inside
        return np.asarray(margins)

    @cached_property
    def ports(self) -> Ints:
        """Those through which some slot has a neighbour."""
        return np.flatnonzero((self.slots.neighbours >= 0).any(axis=0))

    @cached_property
    def centre(self) -> int:
        deepest = np.flatnonzero(self.margins == self.margins.max())
        return int(deepest[len(deepest) // 2])

    def level(self, patterns: Ints) -> Level:
        return Level.on(self.problem.grid, self.slots.tiles(patterns), self.problem.palette)

    def figure(self, patterns: Ints, caption: str, marked: int) -> Figure:
        """A picture of the filled patch, with one slot marked."""
        return Figure(self.level(patterns), caption, self.slots.cells(np.array(marked)).tolist())

    def narrowed(self, pins: Pins, slots: Ints | slice = slice(None)) -> Bools | None:
        """The patterns that propagation leaves to some slots; None if it refutes the pins."""
        with self._budget.spending(self._refills):
            return self._refills.narrowed(pins, slots)

    def fill(self, pins: Pins | None = None, seed: int = 0) -> Answer:
        budget, answer = self._budget, Answer(None, False)
        if budget.left > 0:
            with budget.spending(self._refills):
                answer = self._refills.fill(pins or {}, seed, budget.left // _QUESTION_SHARE)
        budget.undecided += answer.patterns is None and not answer.refuted
        return answer
