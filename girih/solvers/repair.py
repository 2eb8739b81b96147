"""Minimal perturbation: the valid level that is nearest to a given one."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from girih.errors import Unsupported
from girih.models.constraints.changes import Changes
from girih.models.constraints.primitives import Allowed, SolverProgram, holds
from girih.models.matching import patterns_in
from girih.models.problem import Problem
from girih.models.verifier import violations
from girih.solvers.backend import OutOfTime, Run
from girih.solvers.exact.searcher import GaveUp
from girih.solvers.lns import PlainLns, Redraw, least_radius
from girih.solvers.maps import fill_blanks
from girih.solvers.wfc import is_map
from girih.solvers.wfc.lns import Lns
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.refill import Refills
from girih.util.arrays import Bools, Ints

if TYPE_CHECKING:
    from girih.solvers.exact.asp import Asp

_WORK_PER_SLOT = 2000
_LEAST_WORK = 1_000_000
_WORK_PER_CHANGE = 20_000  # to spend on taking back one more change, for each that there is
_QUICK_WORK = 15_000_000  # for all of them together, if no proof is wanted
_PLAIN_SHARE = 10  # the plain search may take so many times the work of the compiled one
_WIDER = (5, 2, 0, 2, 5)  # than the least, the windows of each sweep that takes changes back
_PAIRED_TRIES = 200
_MOST_OPTIONS = 60_000  # slots times patterns, beyond which no proof is tried
_WINDOW_CONFLICTS, _PROOF_CONFLICTS = 500, 20_000


def repair_level(
    problem: Problem,
    original: Ints,
    run: Run,
    afresh: Callable[[], Ints | None],
    prove: bool = True,
) -> Ints | None:
    """The valid level nearest to `original` that can be found; None if no level is valid.

    Cells of -1 are filled at no cost. `afresh` gives any valid level, if none is found nearby.
    The stats get `changed`, the number of cells, and `optimal`, whether no fewer would do.
    Without `prove`, for someone who waits, no proof is tried and the last few changes may stay.
    At the time limit it gives the nearest so far, if it has one.
    """
    repair = _Repair(problem, np.where(problem.grid.numbers >= 0, original, -1), run, prove)
    try:
        repair.search(afresh)
        blanks = (original < 0) & (problem.grid.numbers >= 0)
        if repair.best is not None and is_map(problem) and blanks.any():
            repair.best = fill_blanks(problem, repair.best, blanks, run)
    except OutOfTime:
        if repair.best is None:
            raise
    if repair.best is not None:
        run.stats.update(changed=repair.changes, optimal=repair.changes <= repair.least)
    return repair.best


class _Repair:
    best: Ints | None = None
    least = 0  # no level has fewer changes

    def __init__(self, problem: Problem, original: Ints, run: Run, prove: bool) -> None:
        self.problem, self.original, self.run, self._proves = problem, original, run, prove
        self._any_change = Changes(original.ravel(), 0)
        self._prepared = problem.derived(Prepared)
        self._programs = [one for one in self._prepared.checked if isinstance(one, SolverProgram)]
        self._checks = [one for one in self._prepared.checked if one not in self._programs]
        self._work = max(_WORK_PER_SLOT * len(problem.slots), _LEAST_WORK)

    @property
    def changes(self) -> int:
        assert self.best is not None
        return self._changes_in(self.best)

    def search(self, afresh: Callable[[], Ints | None]) -> None:
        if self._is_valid(self.original):
            self.best = self.original
            return
        # The original is broken, so one change is the least unless filling its blanks is enough.
        self.least = int(np.array_equal(self.original < 0, self.problem.grid.numbers < 0))
        draft = self._descend(self.original)
        if self.best is None and self._programs:
            self.best = self._exactly_near(self.original if draft is None else draft)
        elif self.best is None:
            if draft is not None:
                self.best = self._plainly_near(draft)
            if self.best is None and (fresh := afresh()) is not None:
                self.best = fresh
                self._descend(fresh)
        if self.best is None:
            return
        if self._checks and not self._programs:
            self._take_back(self._restore, _PAIRED_TRIES)
        with suppress(Unsupported):  # clingo's encoding does not fit in memory
            options = len(self.problem.slots) * len(self.problem.rules.patterns)
            if self._proves and options <= _MOST_OPTIONS:
                self._prove()
            if self._programs:
                self._take_back(self._restore_exactly, 0)

    def _is_valid(self, level: Ints) -> bool:
        """A solver's program is run by its backend, which unlike the verifier keeps to a limit."""
        problem = self.problem
        if not self._programs:
            return not violations(problem, level)
        rest = [part for part, _ in problem.requirements if part not in self._programs]
        if violations(problem.with_primitives(rest), level):
            return False
        patterns = patterns_in(problem, level)
        return _asp().redraw(problem, None, patterns, patterns[:0], self.run) is not None

    def _descend(self, begin: Ints) -> Ints | None:
        """The level nearest to the original that the compiled search comes to from another.

        That search knows nothing of checks and programs, so only a level that passes is kept.
        """
        limit = Changes(self.original.ravel(), self.problem.grid.cells)
        refills = Refills(self.problem.with_more([limit]), self.run, self._prepared.weights)
        lns, level = refills.near(patterns_in(self.problem, begin), self._work), None
        spare = math.inf if self._proves else _QUICK_WORK
        for level in () if lns is None else _ever_nearer(lns, limit, self._work, spare):
            if not self._programs:
                self._keep(level)
            self.run.check_time()
        return level

    def _plainly_near(self, draft: Ints) -> Ints | None:
        lns = PlainLns(self.problem, patterns_in(self.problem, draft), self._checks, self.run)
        refills = Refills(self.problem, self.run, self._prepared.weights)
        for sideways in (False, True):  # the first keeps near, and the second crosses plateaus
            lns.sideways = sideways
            if refills.improve(lns, _PLAIN_SHARE * self._work):
                return lns.level
        return None

    def _exactly_near(self, draft: Ints) -> Ints | None:
        """The draft itself, or else what a complete search finds that tries its patterns first."""
        if self._is_valid(draft):
            return draft
        problem, domains = self.problem, self._domains
        if domains is None:
            return None
        patterns = _asp().find(problem, domains, self.run, first=patterns_in(problem, draft))
        return None if patterns is None else problem.slots.tiles(patterns)

    def _take_back(self, restore: Redraw, paired_tries: int) -> None:
        """Put the original back window by window, wherever checks and programs let it stand."""
        assert self.best is not None
        problem, radius = self.problem, least_radius(self.problem)

        def redraw(patterns: Ints, window: Ints, run: Run) -> Ints | None:
            drawn = restore(patterns, window, run)
            return drawn if drawn is not None and self._keep(problem.slots.tiles(drawn)) else None

        lns = PlainLns(problem, patterns_in(problem, self.best), [self._any_change], self.run)
        for wider in _WIDER:
            if self.changes > self.least:
                lns.sweep(lns.faults[0][1], radius + wider, redraw, overlap=1)
        for _ in range(paired_tries):  # one change may make up for another
            if self.changes > max(self.least, 1):
                lns.attempt(lns.window(lns.random.choice(lns.faults[0][1], 2), radius), redraw)

    def _restore(self, patterns: Ints, window: Ints, run: Run) -> Ints | None:
        restored = patterns.copy()
        restored[window] = self._wanted[window]
        return Refills(self.problem, self.run).redraw(restored, window[:0], run)

    def _restore_exactly(self, patterns: Ints, window: Ints, run: Run) -> Ints | None:
        return _asp().redraw(
            self._fewer, self._domains, patterns, window, run, _WINDOW_CONFLICTS, self._wanted
        )

    def _prove(self) -> None:
        """Have clingo find the fewest changes, by unsatisfiable cores, unless it gives up."""
        assert self.best is not None
        if self.changes <= self.least or (domains := self._domains) is None:
            return
        self.run.note("asp for the least change")
        nearest = self.best
        with suppress(GaveUp):
            for level in _asp().nearest(self.problem, domains, self._any_change, self.run):
                nearest = min(nearest, level, key=self._changes_in)
            self.least = self._changes_in(nearest)
        with suppress(GaveUp):
            if self._changes_in(nearest) < self.changes:
                # Optimising ignores weights and checks, so it only says which cells are to stay.
                cells = np.flatnonzero((nearest == self.original) & (nearest >= 0))
                kept = Allowed.as_in(nearest, cells, self.problem.palette)
                self._draw(self.problem.with_more([kept]))
            while self._checks and self.changes > self.least:
                if not self._draw(self._fewer):
                    self.least = self.changes

    def _draw(self, problem: Problem) -> bool:
        """Take any level of a stricter problem as the best. False if it is proved to have none."""
        if (domains := _asp().domains(problem, self.run)) is None:
            return False
        if (patterns := _asp().find(problem, domains, self.run, _PROOF_CONFLICTS)) is not None:
            self.best = problem.slots.tiles(patterns)
        return patterns is not None

    def _keep(self, level: Ints) -> bool:
        """Take a level as the best if it is no worse and passes the checks."""
        no_worse = self.best is None or self._changes_in(level) <= self.changes
        if kept := no_worse and holds(self._checks, level):
            self.best = level
        return kept

    def _changes_in(self, level: Ints) -> int:
        return len(self._any_change.changed(level.ravel()))

    @property
    def _fewer(self) -> Problem:
        return self.problem.with_more([Changes(self.original.ravel(), self.changes - 1)])

    @cached_property
    def _wanted(self) -> Ints:
        return patterns_in(self.problem, self.original)

    @cached_property
    def _domains(self) -> Bools | None:
        return _asp().domains(self.problem, self.run)


def _asp() -> "Asp":
    from girih.solvers.exact.asp import Asp

    return Asp()


def _ever_nearer(lns: Lns, limit: Changes, work: float, spare: float) -> Iterator[Ints]:
    """Levels that meet the counts and routes, each with fewer changes than the last.

    `work` is for the first, and `spare` for all others together.
    """
    changes, stride, end = limit.most + 1, 1, math.inf
    while changes and work > 0:
        if lns.advance(work):
            end = min(end, lns.search.work + spare)
            yield (level := lns.search.level())
            changes = len(limit.changed(level.ravel()))
            stride = changes // 8 + 1
        elif stride == 1:
            return
        else:
            stride = 1
        lns.limit_changes(changes - stride)
        work = min(_LEAST_WORK // 4 + _WORK_PER_CHANGE * changes, end - lns.search.work)
