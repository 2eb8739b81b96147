"""The level nearest to a valid one under new pins, by a search that is kept between edits.

A draft clears the slots that the pins rule out, and local restarts widen that as far as they
must. Large neighbourhood search then mends the counts and routes. Of several drafts the nearest
is kept, and its changes are taken back one by one wherever they can be.
"""

from collections.abc import Collection, Iterator
from copy import copy
from itertools import count
from typing import NamedTuple

import numpy as np

from girih.models.constraints.primitives import Allowed, Sum, holds
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.jit.decorators import compiled
from girih.solvers.jit.random import generator
from girih.solvers.jit.records import records
from girih.solvers.wfc.bounds import is_hopeless
from girih.solvers.wfc.edits import kernels
from girih.solvers.wfc.edits.pins import PinnedDomains
from girih.solvers.wfc.engine import TURN, Search, start_domains
from girih.solvers.wfc.kernels.search import DONE, REFILL, RESTART, TRAIL_FULL
from girih.solvers.wfc.lns import Lns
from girih.solvers.wfc.lns.moves import Sweep
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.refill import SEARCH_WORK, Answer
from girih.util.arrays import Ints
from girih.util.seeds import seed_of_turn

# A turn is the work for one draft, and again for its goals. It doubles after a few in vain.
_TURN, _TURN_PER_CELL, _FAILURES_PER_DOUBLING = 100_000, 16, 4
_LEAST_TURN, _SMALL = 10_000, 1024  # a grid of fewer cells has less in proportion
_MOST_TURNS, _MOST_WORK = 120, 20_000_000  # before the search gives up; or else the further turns
_WORK_PER_CHANGE = 4000  # on further drafts, for each avoidable change of the best so far,
_FURTHER_TURNS = 8  # and the most that this comes to
_RADII = 8  # each failure clears one more step round the pins, up to so many
_HOPE = 1.5  # a draft with so many times the changed slots of the best is dropped at once
_PASSES = 3  # over a level that is all new; each begins with wide windows again
_MOST_REJECTED = 8  # drafts that fail a check, which says too little to aim the next by


class _Draft(NamedTuple):
    changes: int
    avoidable: int
    changed_slots: int
    patterns: kernels.Patterns


class Editor(Lns):
    """It holds a whole level with every slot decided, and clears only windows of it."""

    def __init__(self, problem: Problem, level: Ints, run: Run) -> None:
        """`level` is any valid one. The problem has no solver's program."""
        grid = problem.grid
        if not problem.derived(Prepared).needs_lns:  # the kernels need a goal
            problem = problem.with_more([Sum.trivial(problem.palette)])
        prepared = problem.derived(Prepared)
        start = start_domains(prepared, run)
        assert start is not None, "there is a level"
        self._pinned, self._level = PinnedDomains(prepared, start, run), level.ravel().copy()
        patterns = self._pinned.patterns_over(grid.existing, self._level)[1].astype(np.int32)
        search = Search(prepared, run, start, RESTART, keeping=patterns)
        search.registers.horizon = len(patterns)  # all are decided, so none waits for its block
        compiled(kernels.reopen, run)(prepared.tables, search.wave, 1, patterns, 0)
        super().__init__(search, self._pinned.domains, gentle=True)
        self._unmeasured, tiles = copy(self._state.goals), self._state.kept.copy()
        self._original = kernels.Original(
            tiles, patterns, self._pinned.holding, np.empty_like(tiles), np.empty_like(patterns)
        )
        turn = max(_TURN * min(grid.cells, _SMALL) // _SMALL, _LEAST_TURN)
        self._turn = turn + _TURN_PER_CELL * grid.cells

    def edit(self, level: Ints, pins: Collection[Allowed], run: Run) -> Answer:
        """The patterns of a level that meets some pins. `level` is valid without them.

        The stats get `optimal`: whether propagation shows that no fewer changes would do.
        """
        self.search.run = run
        if not self._pinned.pin(pins, run):
            return Answer(None, True)
        self._start_from(level.ravel())
        seeds = (seed_of_turn(run.seed, turn) for turn in count())
        best, refuted = self._best_draft(seeds)
        if best is None:
            return Answer(None, refuted)
        if best.avoidable:
            self._lay_valid(best.patterns, next(seeds))
            self._take_back(max(_FURTHER_TURNS * self._turn, _WORK_PER_CHANGE * best.avoidable))
            if (nearer := self._draft()).changes < best.changes and self._passes_checks():
                best = nearer
        run.stats["optimal"] = not best.avoidable
        return Answer(best.patterns, False)

    def drawn_back(self, level: Ints, run: Run) -> kernels.Patterns:
        """After an edit that failed: any level that meets its pins, with changes taken back."""
        cells = self.search.slots.grid.existing
        patterns = self._pinned.patterns_over(cells, level.ravel())[1].astype(np.int32)
        self.search.run = run
        self._lay_valid(patterns, run.seed)
        for _ in range(_PASSES):
            self._take_back(_MOST_WORK // _PASSES)
        run.stats["optimal"] = False
        return self._draft().patterns if self._passes_checks() else patterns

    def warm_up(self, run: Run) -> None:
        """Compile or load the kernels that an edit may need."""
        self.edit(self._level, [], run)
        self.advance(1)
        self._take_back(1)

    def _best_draft(self, seeds: Iterator[int]) -> tuple[_Draft | None, bool]:
        """And, if there is none, whether it is proved that there can be none."""
        search, prepared = self.search, self.search.prepared
        best, failures, rejected = None, 0, 0
        begun, further = search.work, _FURTHER_TURNS * self._turn
        allowance = max(min(_MOST_TURNS * self._turn, _MOST_WORK), further)
        while search.work - begun < allowance and rejected < _MOST_REJECTED:
            search.run.check_time()
            search.run.tally("drafts", 1)
            search.registers.work += 2 * SEARCH_WORK
            left = allowance - (search.work - begun)
            if not self._makes_draft(next(seeds), failures + rejected, best, left):
                failures += best is None
            elif (draft := self._draft()).changes >= (np.inf if best is None else best.changes):
                continue
            elif self._passes_checks():
                best = draft
                allowance = min(_WORK_PER_CHANGE * draft.avoidable, further)
            else:
                rejected += 1
            is_first_miss = best is None and failures + rejected == 1
            if is_first_miss and is_hopeless(
                search.slots, self._pinned.domains, prepared.unpropagated
            ):
                return None, True
        return best, False

    def _makes_draft(self, seed: int, failures: int, best: _Draft | None, left: int) -> bool:
        """Whether the wave now has a level that meets the goals, and may be better."""
        search, work = self.search, self._turn << failures // _FAILURES_PER_DOUBLING
        self._lay(self._original.patterns, seed, failures % _RADII)
        search.registers.mode = RESTART
        if search.advance(work) != DONE:
            return False
        if best is not None and self._changed_slots > _HOPE * best.changed_slots:
            return False
        is_affordable = left > len(self._level)  # it begins with a survey of the whole level
        return self._judge() or (is_affordable and self.advance(min(work, left)))

    def _take_back(self, work: int) -> None:
        search, sweeps, outcome = self.search, records(kernels.Sweeps, 1)[0], None
        goals = self._model.tables, self._state, self._proposer
        limit = search.work + work
        while outcome != DONE and search.work < limit:
            search.run.check_time()
            wfc = search.prepared.tables, search.wave, self._propagators
            until = min(search.work + TURN, limit)
            take_back = compiled(kernels.take_back, search.run)
            if (outcome := take_back(*wfc, *goals, self._original, sweeps, until)) == TRAIL_FULL:
                search.grow_trail()

    def _start_from(self, level: Ints) -> None:
        if len(cells := np.flatnonzero(level != self._level)):
            slots, patterns = self._pinned.patterns_over(cells, level)
            self._original.patterns[slots] = patterns
            self._original.tiles[cells] = self._level[cells] = level[cells]

    def _lay(self, patterns: kernels.Patterns, seed: int, radius: int = 0) -> None:
        search, margin = self.search, self._propagators.margin
        search.wave.random[:] = generator(seed)
        reopen = compiled(kernels.reopen, search.run)
        reopen(search.prepared.tables, search.wave, margin, patterns, radius)

    def _lay_valid(self, patterns: kernels.Patterns, seed: int) -> None:
        """Lay a level that meets the goals, with their true values for `_take_back` to keep."""
        self._lay(patterns, seed)
        if not self._judge():  # it has assumed the worst of a change too large to follow
            self.advance(1)  # which surveys each goal, and finds nothing to do

    def _judge(self) -> bool:
        """Whether the wave's level meets the goals. Their search forgets all that it has learnt."""
        search, state = self.search, self._state
        search.registers.mode = REFILL
        state.tiles[:] = state.kept[:] = self._original.tiles
        state.gaps[:] = len(state.gaps)
        np.copyto(np.asarray(state.goals), np.asarray(self._unmeasured))
        # Not gentle: to be rid of a second key, the dais round it has to go as well.
        self._sweep = records(Sweep, [{}])[0]
        self._proposer = self._proposer._replace(sweep=self._sweep)
        goals = self._model.tables, state, self._proposer
        judge = compiled(kernels.judge, search.run)
        return judge(search.wave, self._propagators.cells, *goals, self._original)

    def _draft(self) -> _Draft:
        state, original = self._state, self._original
        changes = int(np.count_nonzero(state.tiles != original.tiles))
        listed = compiled(kernels.list_avoidable, self.search.run)(state, self._proposer, original)
        return _Draft(changes, listed, self._changed_slots, self.search.wave.patterns.copy())

    def _passes_checks(self) -> bool:
        checks = self.search.prepared.checked
        return not checks or holds(checks, self.search.level())

    @property
    def _changed_slots(self) -> int:
        return int(np.count_nonzero(self.search.wave.patterns != self._original.patterns))
