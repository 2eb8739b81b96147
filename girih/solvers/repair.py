"""Minimal perturbation: the valid level that is nearest to a given one."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from girih.errors import Unsupported
from girih.models.constraints.changes import Changes
from girih.models.constraints.kinds import Reduced
from girih.models.constraints.primitives import SolverProgram
from girih.models.matching import patterns_in
from girih.models.problem import Problem
from girih.models.verifier import violations
from girih.solvers.backend import OutOfTime, Run
from girih.solvers.exact.base import ExactBackend, GaveUp
from girih.solvers.lns import PlainLns, holds, least_radius
from girih.solvers.wfc.lns import Lns
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.refill import Refills
from girih.util.arrays import Ints

_WORK_PER_SLOT = 2000
_LEAST_WORK = 1_000_000
_WORK_PER_CHANGE = 20_000  # to spend on taking back one more change, for each that there is
_PLAIN_SHARE = 10  # the plain search may take so many times the work of the compiled one
_WIDER = (0, 2, 5)  # than the least, the windows of each sweep that takes changes back
_PAIRED_TRIES = 200
_MOST_OPTIONS = 60_000  # slots times patterns, beyond which no proof is tried
_WINDOW_CONFLICTS, _PROOF_CONFLICTS = 500, 20_000


def repair_level(
    problem: Problem, original: Ints, run: Run, afresh: Callable[[], Ints | None]
) -> Ints | None:
    """The valid level nearest to `original` that can be found; None if no level is valid.

    Cells of -1 are filled at no cost. `afresh` gives any valid level, if none is found nearby.
    The stats get `changed`, the number of cells, and `optimal`, whether no fewer would do.
    At the time limit it gives the nearest so far, if it has one.
    """
    repair = _Repair(problem, np.where(problem.grid.numbers >= 0, original, -1), run)
    try:
        repair.search(afresh)
    except OutOfTime:
        if repair.best is None:
            raise
    if repair.best is not None:
        run.stats.update(changed=repair.changes, optimal=repair.changes <= repair.least)
    return repair.best


class _Repair:
    best: Ints | None = None
    least = 0  # no level has fewer changes

    def __init__(self, problem: Problem, original: Ints, run: Run) -> None:
        self.problem, self.original, self.run = problem, original, run
        self._any_change = Changes(original.ravel(), 0)
        parts = [part for part, _ in problem.requirements]
        self._programs = [part for part in parts if isinstance(part, SolverProgram)]
        self._work = max(_WORK_PER_SLOT * len(problem.slots), _LEAST_WORK)

    @property
    def changes(self) -> int:
        assert self.best is not None
        return len(self._any_change.changed(self.best.ravel()))

    def search(self, afresh: Callable[[], Ints | None]) -> None:
        if self._is_valid(self.original):
            self.best = self.original
            return
        # The original is broken, so one change is the least unless filling its blanks can mend it.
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
        with suppress(Unsupported):
            if self.problem.derived(Prepared).checked:
                self._take_back_by_windows(self.best)
            if len(self.problem.slots) * len(self.problem.rules.patterns) <= _MOST_OPTIONS:
                self._prove()

    def _is_valid(self, level: Ints) -> bool:
        """A solver's program is run by its backend, which unlike the verifier keeps to a limit."""
        problem = self.problem
        if not self._programs:
            return not violations(problem, level)
        rest = [part for part, _ in problem.requirements if part not in self._programs]
        if violations(problem.with_constraints([Reduced(rest)]), level):
            return False
        patterns = patterns_in(problem, level)
        return _asp().redraw(problem, None, patterns, patterns[:0], self.run) is not None

    def _descend(self, begin: Ints) -> Ints | None:
        """The level nearest to the original that the compiled search comes to from another.

        That search knows nothing of checks and programs, so only a level that passes is kept.
        """
        limit = Changes(self.original.ravel(), self.problem.grid.cells)
        refills = Refills(self._under(limit), self.run, self.problem.derived(Prepared).weights)
        lns = refills.near(patterns_in(self.problem, begin), self._work)
        level, checked = None, self.problem.derived(Prepared).checked
        for level in () if lns is None else _ever_nearer(lns, limit, self._work):
            if not self._programs and holds(checked, level):
                self._keep(level)
            self.run.check_time()
        return level

    def _plainly_near(self, draft: Ints) -> Ints | None:
        problem, prepared = self.problem, self.problem.derived(Prepared)
        lns = PlainLns(problem, patterns_in(problem, draft), prepared.checked, self.run)
        refills = Refills(problem, self.run, prepared.weights)
        for sideways in (False, True):  # the first keeps near, and the second crosses plateaus
            lns.sideways = sideways
            if refills.improve(lns, _PLAIN_SHARE * self._work):
                return lns.level
        return None

    def _exactly_near(self, draft: Ints) -> Ints | None:
        """The draft itself, or else what a complete search finds that tries its patterns first."""
        if self._is_valid(draft):
            return draft
        problem, asp = self.problem, _asp()
        if (domains := asp.domains(problem, self.run)) is None:
            return None
        patterns = asp.find(problem, domains, self.run, first=patterns_in(problem, draft))
        return None if patterns is None else problem.slots.tiles(patterns)

    def _take_back_by_windows(self, level: Ints) -> None:
        """Put the original back window by window, wherever checks and programs let it stand."""
        problem, slots, prepared = self.problem, self.problem.slots, self.problem.derived(Prepared)
        wanted, refills = patterns_in(problem, self.original), Refills(problem, self.run)
        domains = _asp().domains(problem, self.run) if self._programs else None

        def redraw(patterns: Ints, window: Ints, run: Run) -> Ints | None:
            if self._programs:
                fewer = self._under(Changes(self.original.ravel(), self.changes - 1))
                drawn = _asp().redraw(
                    fewer, domains, patterns, window, run, _WINDOW_CONFLICTS, wanted
                )
            else:
                restored = patterns.copy()
                restored[window] = wanted[window]
                drawn = refills.redraw(restored, window[:0], run)
            if drawn is None or not (self._programs or holds(prepared.checked, slots.tiles(drawn))):
                return None
            self._keep(slots.tiles(drawn))
            return drawn

        lns = PlainLns(problem, patterns_in(problem, level), [self._any_change], self.run)
        for wider in (*reversed(_WIDER), *_WIDER[1:]):
            if self.changes > self.least:
                lns.sweep(lns.faults[0][1], least_radius(problem) + wider, redraw, overlap=1)
        for _ in range(
            0 if self._programs else _PAIRED_TRIES
        ):  # one change may make up for another
            if self.changes > max(self.least, 1):
                cells = lns.random.choice(lns.faults[0][1], 2)
                lns.attempt(lns.window(cells, least_radius(problem)), redraw)

    def _prove(self) -> None:
        """Ask clingo for fewer changes, until it proves that none will do or gives up."""
        with suppress(GaveUp):
            while self.changes > self.least:
                self.run.note("asp for the least change")
                fewer, asp = self._under(Changes(self.original.ravel(), self.changes - 1)), _asp()
                domains, patterns = asp.domains(fewer, self.run), None
                if domains is not None:
                    patterns = asp.find(fewer, domains, self.run, _PROOF_CONFLICTS)
                if patterns is None:
                    self.least = self.changes
                else:
                    self.best = self.problem.slots.tiles(patterns)

    def _keep(self, level: Ints) -> None:
        if self.best is None or len(self._any_change.changed(level.ravel())) <= self.changes:
            self.best = level

    def _under(self, limit: Changes) -> Problem:
        return self.problem.with_constraints([*self.problem.constraints, limit])


def _asp() -> ExactBackend:
    from girih.solvers.exact.asp import Asp

    return Asp()


def _ever_nearer(lns: Lns, limit: Changes, work: int) -> Iterator[Ints]:
    """Levels that meet the counts and routes, each with fewer changes than the last."""
    changes, stride = limit.most + 1, 1
    while changes:
        if lns.advance(work):
            yield (level := lns.search.level())
            changes = len(limit.changed(level.ravel()))
            stride = changes // 8 + 1
        elif stride == 1:
            return
        else:
            stride = 1
        lns.limit_changes(changes - stride)
        work = _LEAST_WORK // 4 + _WORK_PER_CHANGE * changes
