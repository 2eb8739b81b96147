"""Small grids that the rules are asked to fill, within a budget of work."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from girih.models.domains import BySlot
from girih.models.level import Level
from girih.models.problem import Problem
from girih.reports.lint import Figure
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words, pack
from girih.solvers.wfc.engine import Order, Search, start_domains
from girih.solvers.wfc.kernels.search import BACKTRACK, DONE, EXHAUSTED, PRUNE, RESTART
from girih.solvers.wfc.prepared import Prepared
from girih.util.arrays import Bools, Ints

SEARCH_WORK = 5_000  # what starting a search from Python costs
_PATTERN_WORK = 400  # and what building a patch costs for each pattern
_FIRST_TURN = 20_000
_QUESTION_SHARE = 8  # one question may use one part in so many of what is left

Pins = Mapping[int, Bools]
"""The patterns that some slots are limited to."""


@dataclass
class Budget:
    """The work that a check may still do, in the units of the search's counter."""

    run: Run
    left: int = 0
    undecided: int = 0  # questions that the work did not suffice for


class Answer(NamedTuple):
    patterns: Ints | None  # for each slot, if a way to fill the patch was found
    refuted: bool  # proved that there is none


class Patch:
    """A problem without constraints, which is asked many questions."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem, self.slots, self._budget = problem, problem.slots, budget
        self._prepared = problem.derived(Prepared)
        patterns = len(problem.rules.patterns)
        # Equal weights show rare tiles as soon as common ones.
        self._weights = BySlot(np.zeros(len(self.slots), np.int32), np.ones((1, patterns)))
        budget.left -= 4 * SEARCH_WORK + _PATTERN_WORK * patterns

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

    def narrowed(self, pins: Pins) -> Words | None:
        """The domains that propagation leaves; None if it refutes the pins."""
        start = start_domains(self._prepared, self._budget.run)
        if start is None or not pins:
            return start
        start = start.copy()
        for slot, patterns in pins.items():
            start[slot] &= pack(patterns)
        search, outcome = self._search(start, PRUNE, np.inf)
        return search.wave.domains[:-1] if outcome == DONE else None

    def fill(self, pins: Pins | None = None, seed: int = 0) -> Answer:
        """Complete search and local repair take turns, each time for twice as long."""
        budget = self._budget
        if budget.left > 0:
            if (start := self.narrowed(pins or {})) is None:
                return Answer(None, True)
            floor, turn = (
                budget.left - budget.left // _QUESTION_SHARE,
                _FIRST_TURN + 200 * len(start),
            )
            while budget.left > floor:
                for mode in (BACKTRACK, RESTART):
                    search, outcome = self._search(start, mode, turn, seed + turn)
                    if outcome == DONE:
                        return Answer(search.wave.patterns, False)
                    if outcome == EXHAUSTED:
                        return Answer(None, True)
                turn *= 2
        budget.undecided += 1
        return Answer(None, False)

    def _search(self, start: Words, mode: int, work: float, seed: int = 0) -> tuple[Search, int]:
        run = self._budget.run
        run.check_time()
        order: Order = "scanline" if mode == PRUNE else "fewest"
        search = Search(
            self._prepared, run, start, mode, seed=seed, order=order, weights=self._weights
        )
        outcome = search.advance(work)
        self._budget.left -= search.work + SEARCH_WORK
        return search, outcome
