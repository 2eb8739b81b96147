"""The order in which the native searches take turns, so that users need not choose."""

from collections.abc import Iterator
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from girih.models.constraints.primitives import Predicate, holds
from girih.models.matching import patterns_in
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words
from girih.solvers.lns import PlainLns, least_radius
from girih.solvers.options import Consistency, Order, WfcOptions
from girih.solvers.wfc.bounds import is_hopeless
from girih.solvers.wfc.calibration import calibrated
from girih.solvers.wfc.calibration.planting import with_plants
from girih.solvers.wfc.calibration.trials import draft_work
from girih.solvers.wfc.engine import Search
from girih.solvers.wfc.kernels.order import UNDIVIDED
from girih.solvers.wfc.kernels.search import BACKTRACK, DONE, EXHAUSTED, PAUSED, RESTART, STEP
from girih.solvers.wfc.lns import Lns
from girih.solvers.wfc.memory import deep_consistency
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.refill import Refills
from girih.solvers.wfc.streamliners import with_mazes
from girih.util.arrays import Ints
from girih.util.seeds import seed_of_turn

_LEAST_WORK = 100_000
_LARGE = 64 * 64  # slots; backtracking is then unlikely to do better than scanline order
_TINY = 32  # open slots
_SECOND_CHANCE = 4  # a fresh draft gets this much less work than the one that is stuck
_LNS_SHARE = 8  # the search over windows gets so many times the work of a draft
_MAZE_TURNS = 8  # looks at whether a maze has stalled, in the work of a draft
_MAZE_WORK = 30  # for each slot, of laying one out
_PLAIN_STALLS = 500  # tries in vain, after which the plain search gets a new draft
_WORK_BEFORE_EXAMPLE = 40_000_000  # about a second; a level of its own is worth waiting for
_EXAMPLE_WINDOWS = 100
_PYTHON_WORK = 4_000  # what a look at a level from Python costs, besides its cells


class _Draft(NamedTuple):
    search: Search
    start: Words  # what the search over windows clears slots to


class Portfolio:
    """Rounds of searches; each round has twice the work of the last.

    A draft by local restarts, then large neighbourhood search for any counts and routes, nearly
    always ends the first round. That proves nothing, so backtracking has a turn in each round too.
    Scanline order suits some rules that defeat the others, but leaves a grain, so it is a fallback.
    """

    level: Ints | None = None
    refuted = False

    def __init__(self, prepared: Prepared, run: Run, start: Words, options: WfcOptions) -> None:
        self.prepared, self.run, self.start = prepared, run, start
        self.propagator, self.order = options.propagator, options.order
        self.restarts = options.local_repair
        self.calibration = calibrated(prepared, run, start, options)
        self.work = max(draft_work(prepared), _LEAST_WORK)
        self.rounds = 0
        self.spent = 0
        """The work that the rounds so far have taken."""
        self.unfinished: Ints | None = None
        """The patterns of the last round's draft, if it still breaks a count or route."""
        self._stuck: Lns | None = None  # the search over windows that is to go on
        self._plain: PlainLns | None = None  # the same, for primitives known only by their faults
        self._draft: _Draft | None = None
        self._scanline: _Draft | None = None
        # Whether the first draft differs only by seed, and is small enough to keep.
        self._repeats = not prepared.problem.global_primitives and len(start) <= UNDIVIDED
        self._first: Search | None = None  # the first draft, if later solves can use its memory
        self._seeds = map(seed_of_turn, repeat(run.seed), count())

    @property
    def _drops_streamliners(self) -> bool:
        """They may be a bad guess, so every third round does without."""
        return self.calibration.guessed and self.rounds % 3 == 2

    @property
    def _is_tiny(self) -> bool:
        """Backtracking may then go through every level, where no window will ever help."""
        return bool(np.count_nonzero(np.bitwise_count(self.start).sum(axis=1) > 1) <= _TINY)

    def run_round(self) -> bool:
        """Play one round; True if that gave a level or a refutation."""
        self.unfinished = None
        if self._drops_streamliners and self._stuck is None:
            self._draft = self._scanline = None
        if self.restarts:
            self._improve(self.work)
        drafting = self._draft is not None and self._stuck is None
        if drafting and self.order is None and (self.rounds or len(self.start) > _LARGE):
            self._draft_otherwise()
        if self.level is None:
            self._backtrack(self.work * _LNS_SHARE if self._is_tiny else self.work // 2)
        if self.level is None and not self.refuted and self.spent > _WORK_BEFORE_EXAMPLE:
            self._vary_example()
        self.rounds, self.work = self.rounds + 1, 2 * self.work
        if self.level is not None and self._first is not None:
            del self._first.run
            self.calibration.idle[self.propagator] = self._first
            self._first = self._draft = None
        return self.level is not None or self.refuted

    def levels(self, search: Search, work: float) -> Iterator[Ints]:
        """The levels that a complete search comes to, within that much work."""
        unpropagated, slots = self.prepared.unpropagated, search.slots
        limit = search.work + work
        while (outcome := search.advance(limit - search.work)) not in (PAUSED, EXHAUSTED):
            self.run.check_time()
            if unpropagated:
                search.registers.work += self._look_work()
            if outcome == DONE:
                level = search.level()
                if holds(unpropagated, level):
                    yield level
            if outcome == DONE or is_hopeless(slots, search.wave.domains, unpropagated):
                search.reject()
        self.refuted = outcome == EXHAUSTED

    def complete_search(self) -> Search:
        mode = STEP if self.prepared.needs_lns else BACKTRACK
        return self._new(
            mode, self.start, self.order, self.propagator or deep_consistency(self.prepared.tables)
        )

    def _improve(self, work: int) -> None:
        """Go on with the draft and the search over its windows; start anew if it is in vain."""
        limit = self.spent + work
        while self.spent < limit and self.level is None:
            if self._plain is None:
                draft = self._draft = self._draft or self._new_draft(self.order)
                if self._stuck is None and not self._finished(draft.search, limit - self.spent):
                    return
                if self.prepared.needs_lns and not self._meets_goals(draft, work):
                    if self._draft is None and self.calibration.mazes:
                        continue  # with another maze
                    return
                self._draft = None
                self._offer(draft.search)
            if self._plain is not None:
                self._search_plainly(self._plain, work)
            self.run.check_time()

    def _finished(self, search: Search, work: int) -> bool:
        before = search.work
        try:
            return search.advance(work) == DONE
        finally:
            self._count(search, before)

    def _meets_goals(self, draft: _Draft, work: int) -> bool:
        lns = self._stuck = self._stuck or Lns(*draft)
        # A maze may have a gate that the rules cannot pass, so it is left as soon as it stalls.
        # Without one, such a long route gains too slowly to be worth more than a turn.
        mazes, before = self.calibration.mazes, draft.search.work
        unwalled = bool(mazes) and self._drops_streamliners
        turns = _LNS_SHARE * _MAZE_TURNS if mazes and not unwalled else 1
        for _ in range(turns):
            nearest = lns.nearest
            met = lns.advance(work if unwalled else _LNS_SHARE * work // turns)
            if met or lns.nearest >= nearest:
                break
        self.spent += draft.search.work - before
        self.unfinished = None if met else draft.search.wave.patterns
        if met:
            self._stuck = None
        elif unwalled or lns.nearest >= nearest:
            self._draft = self._stuck = None
        return met

    def _offer(self, search: Search) -> None:
        """A check in Python says nothing of where it fails, so a new draft is as good as any."""
        checked, level = self.prepared.checked, search.level()
        self.spent += self._look_work()
        if holds(checked, level):
            self.level = level
        elif not all(isinstance(part, Predicate) for part in checked):
            run = self.run.child(next(self._seeds))
            self._plain = PlainLns(self.prepared.problem, search.wave.patterns, checked, run)

    def _search_plainly(self, lns: PlainLns, work: int) -> None:
        refills, gains = Refills(lns.problem, self.run, self.calibration.weights), lns.gains
        if refills.improve(lns, _LNS_SHARE * work):
            self.level = lns.level
        elif lns.gains == gains and lns.stalls > _PLAIN_STALLS:
            self._plain = None
        self.spent += refills.work

    def _vary_example(self) -> None:
        """An example keeps its own rules, however hard they are: redraw it window by window."""
        problem, run = self.prepared.problem, self.run.child(next(self._seeds))
        shape = problem.grid.shape
        corners = [tiles[tuple(map(slice, shape))] for _, tiles in problem.rules.examples]
        if not (corners := [corner for corner in corners if corner.shape == shape]):
            return
        refills = Refills(problem, run, self.calibration.weights)
        patterns = patterns_in(problem, corners[0])
        if (kept := refills.redraw(patterns, patterns[:0], run)) is not None:
            lns = PlainLns(problem, kept, self.prepared.checked, run)
            for cell in lns.random.choice(problem.grid.existing, (_EXAMPLE_WINDOWS, 1)):
                radius = least_radius(problem) + int(lns.random.integers(max(shape) // 4 + 1))
                lns.attempt(lns.window(cell, radius), refills.redraw)
            if not lns.faults:
                self.run.note("windows of the example")
                self.level = lns.level
        self.spent += refills.work

    def _backtrack(self, work: int) -> None:
        search = self.complete_search()
        try:
            self.level = next(self.levels(search, work), None)
        finally:
            self._count(search, 0)

    def _count(self, search: Search, work_before: int) -> None:
        search.report()
        self.spent += search.work - work_before

    def _draft_otherwise(self) -> None:
        """Afresh, since the draft may just have begun badly, and then in scanline order."""
        draft = self._new_draft(None)
        if not self._finished(draft.search, self.work // _SECOND_CHANCE):
            draft = self._scanline = self._scanline or self._new_draft("scanline")
            if not self._finished(draft.search, 2 * self.work):
                return
        self._draft, self._scanline = draft, None
        self._improve(2 * self.work)

    def _look_work(self) -> int:
        return (_PYTHON_WORK + 4 * len(self.start)) * len(self.prepared.unpropagated)

    def _new_draft(self, order: Order | None) -> _Draft:
        found = self.calibration
        start, draft, mazes, plantings = found.start, found.draft, found.mazes, found.plantings
        if self._drops_streamliners:
            start = draft = self.start
        elif mazes:
            start = draft = with_mazes(self.prepared, self.run, start, mazes, next(self._seeds))
            self.spent += _MAZE_WORK * len(start)
        if plantings and not self._drops_streamliners:
            draft = with_plants(self.prepared, self.run, draft, plantings, next(self._seeds))
        return _Draft(self._new(RESTART, draft, order, self.propagator), start)

    def _new(
        self, mode: int, start: Words, order: Order | None, propagator: Consistency | None
    ) -> Search:
        order, propagator = order or "fewest", propagator or "bitset"
        step = f"{'repair' if mode == RESTART else 'backtracking'} ({order}, {propagator})"
        self.run.note(step)
        seed, reusable = next(self._seeds), self._repeats and mode == RESTART and not self._first
        if reusable and (idle := self.calibration.idle.pop(self.propagator, None)):
            self._first = idle
            idle.repeat(self.run, seed)
            return idle
        search = Search(
            self.prepared,
            self.run,
            start,
            mode,
            seed=seed,
            order=order,
            propagator=propagator,
            weights=self.calibration.weights,
            tactics=self.calibration.tactics,
        )
        self._first = search if reusable else self._first
        return search
