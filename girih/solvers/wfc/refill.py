"""The native search on a level of which a part is given."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from girih.models.domains import BySlot
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words, pack, unpack
from girih.solvers.lns import PlainLns
from girih.solvers.wfc.engine import Search, start_domains
from girih.solvers.wfc.kernels.search import BACKTRACK, DONE, EXHAUSTED, PAUSED, PRUNE, RESTART
from girih.solvers.wfc.lns import Lns
from girih.solvers.wfc.memory import deep_consistency
from girih.solvers.wfc.prepared import Prepared
from girih.util.arrays import Bools, Ints

SEARCH_WORK = 5_000  # what starting a search from Python costs
_FAULT_WORK = 100  # and what a fault that Python lists costs
_FIRST_TURN = 20_000
_WINDOW_WORK = 200_000  # for a window, besides some for each slot
_STALLS_BY_WEIGHT = 16  # after so many, every other window is drawn without regard to weights

Pins = Mapping[int, Bools]
"""The patterns that some slots are limited to."""


class Answer(NamedTuple):
    patterns: Ints | None  # for each slot, if a way to fill the grid was found
    refuted: bool  # proved that there is none


class Refills:
    """Many small searches of one problem. `work` adds up what they have cost.

    They draw by `weights` or, if there are none, all patterns alike.
    """

    def __init__(
        self, problem: Problem, run: Run, weights: BySlot[np.float64] | None = None
    ) -> None:
        self.problem, self.run, self.work = problem, run, 0
        self._prepared = problem.derived(Prepared)
        patterns = len(problem.rules.patterns)
        self._even = BySlot(np.zeros(len(problem.slots), np.int32), np.ones((1, patterns)))
        self._weights = weights or self._even

    def narrowed(self, pins: Pins, slots: Ints | slice = slice(None)) -> Bools | None:
        """`[slot, pattern]`: what propagation leaves to some slots; None if it refutes the pins."""
        start = self._start(pins)
        return None if start is None else unpack(start[slots], len(self.problem.rules.patterns))

    def fill(self, pins: Pins, seed: int, work: int) -> Answer:
        """Under local constraints. Backtracking and local restarts take ever longer turns."""
        if (start := self._start(pins)) is None:
            return Answer(None, True)
        limit, turn = self.work + work, _FIRST_TURN + 200 * len(start)
        while self.work < limit:
            for mode in (BACKTRACK, RESTART):
                search = Search(
                    self._prepared, self.run, start, mode, seed=seed + turn, weights=self._weights
                )
                if (outcome := self._advance(search, turn)) != PAUSED:
                    found = search.wave.patterns if outcome == DONE else None
                    return Answer(found, outcome == EXHAUSTED)
            turn *= 2
        return Answer(None, False)

    def greedy_succeeds(self, seed: int) -> bool:
        """Whether lowest entropy first, with full propagation, meets no contradiction."""
        if (start := self._start({})) is None:
            return False
        run, propagator = self.run.child(), deep_consistency(self._prepared.tables)
        search = Search(
            self._prepared, run, start, BACKTRACK, seed=seed, order="entropy", propagator=propagator
        )
        outcome = PAUSED
        while outcome == PAUSED and not run.stats.get("backtracks"):
            run.check_time()
            outcome = search.advance(10 * SEARCH_WORK)
            search.report()
        # The counter leaves out entropies, which cost more the more patterns there are.
        self.work += search.work * (1 + len(self.problem.rules.patterns) // 64) + SEARCH_WORK
        return outcome == DONE and not run.stats["backtracks"]

    def near(self, patterns: Ints, work: int) -> Lns | None:
        """A search whose level keeps the rules, and of `patterns` all that it can; -1 is free.

        Its `advance` then meets the counts and routes with small changes. None if work ran out.
        """
        if (start := self._start({})) is None:
            return None
        search = self._keeping(start, patterns, self.run, work, evenly=False)
        return None if search is None else Lns(search, start, gentle=True)

    def redraw(self, patterns: Ints, window: Ints, run: Run, evenly: bool = False) -> Ints | None:
        """A `Redraw` that keeps the rules and all primitives that the search has code for."""
        if (start := self._start({})) is None:
            return None
        kept = patterns.copy()
        kept[window] = -1
        work = _WINDOW_WORK + 50 * len(kept)
        if (search := self._keeping(start, kept, run, work, evenly)) is None:
            return None
        if self._prepared.needs_lns:
            before, met = search.work, Lns(search, start, gentle=True).advance(work)
            self.work += search.work - before + SEARCH_WORK
            if not met:
                return None
        return search.wave.patterns

    def improve(self, lns: PlainLns, work: float) -> bool:
        """Go on with a plain search for at most that much work; True once it has no fault."""
        self.run.note("mending by faults")
        limit = self.work + work
        while lns.faults and self.work < limit:
            seen = lns.faults_seen
            evenly = lns.stalls > _STALLS_BY_WEIGHT and lns.random.random() < 0.5
            lns.step(partial(self.redraw, evenly=evenly))
            self.work += 2 * SEARCH_WORK + _FAULT_WORK * (lns.faults_seen - seen)
            self.run.report("mending")
        return not lns.faults

    def _keeping(
        self, start: Words, patterns: Ints, run: Run, work: int, evenly: bool
    ) -> Search | None:
        word, bit = np.divmod(patterns, 64)
        fits = (start[np.arange(len(start)), word] >> bit.astype(np.uint64)) & 1 == 1
        weights, kept = self._even if evenly else self._weights, np.where(fits, patterns, -1)
        search = Search(
            self._prepared, run, start, RESTART, seed=run.seed, weights=weights, keeping=kept
        )
        return search if self._advance(search, work) == DONE else None

    def _start(self, pins: Pins) -> Words | None:
        start = start_domains(self._prepared, self.run)
        if start is None or not pins:
            return start
        start = start.copy()
        start[list(pins)] &= pack(np.array(list(pins.values())))
        search = Search(self._prepared, self.run, start, PRUNE, order="scanline")
        return search.wave.domains[:-1] if self._advance(search, np.inf) == DONE else None

    def _advance(self, search: Search, work: float) -> int:
        outcome = search.advance(work)
        self.work += search.work + SEARCH_WORK
        return outcome
