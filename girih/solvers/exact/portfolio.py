"""How an exact solver finds one level: by blocks and windows, or else on the whole problem.

The solver makes every choice either way. Only the search of the whole problem proves anything.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from girih.encodings.builder import ENCODED
from girih.models.constraints.primitives import Clausal, Sum, holds
from girih.models.constraints.routes import Route
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.exact.blocks import draft
from girih.solvers.exact.searcher import GaveUp, Searcher, Wanted, checks_of
from girih.solvers.exact.shares import steer_to_shares
from girih.solvers.exact.value_order import MANY_SLOTS, is_rare, reweighted, shuffle
from girih.solvers.exact.windows import meet_goals
from girih.solvers.lns import PlainLns
from girih.util.arrays import Bools, Ints
from girih.util.seeds import seed_of_turn

_LEAST_FOR_PARTS = 200  # open slots; with fewer, the whole level is as quick as a window
_PART_CONFLICTS = 400  # for a block or a window
_PATIENCE = 20  # windows; each draft gets so many more than the last
_REDRAWN_RADIUS = 6
# The whole problem gets a turn once the blocks and windows so far have cost as much as it would.
# Each of them is worth so many of its options, and adds so many conflicts to its limit.
_OPTIONS_PER_PART, _CONFLICTS_PER_PART = 300, 50


class Portfolio:
    def __init__(self, backend: Searcher, problem: Problem, domains: Bools, run: Run) -> None:
        self._backend, self._problem, self._domains, self._run = backend, problem, domains, run
        self._is_open = domains.sum(axis=1) > 1
        self._open_slots = int(self._is_open.sum())
        parts = problem.global_primitives
        self._counts = [part for part in parts if isinstance(part, Sum) and not is_rare(part)]
        self._by_parts = (
            backend.takes_parts
            and all(isinstance(part, ENCODED) for part in parts)
            and self._open_slots >= _LEAST_FOR_PARTS
            and run.on_work is None  # in a race with the native search, it is there for the proof
        )

    def solve(self) -> Ints | None:
        """A pattern for each slot, or None if it is proved that there is no level."""
        self._problem = reweighted(self._problem, self._run, planting=not self._by_parts)
        return self._in_turns() if self._by_parts else self._at_once()

    def solve_in_parts(self, turns: int) -> Ints | None:
        """The same from a few drafts and their windows alone, so that None proves nothing."""
        if not self._by_parts:
            return None
        self._problem = reweighted(self._problem, self._run, planting=False)
        drafts = map(self._draft, range(turns))
        return next((patterns for patterns, is_valid in drafts if is_valid), None)

    def has_level(self) -> bool:
        find = partial(self._backend.find, self._problem, self._domains, self._run)
        return (self._in_turns() if self._by_parts else find()) is not None

    def _in_turns(self) -> Ints | None:
        """Drafts and their windows take turns with ever longer searches of the whole problem."""
        problem, stats = self._problem, self._run.stats
        parts = problem.global_primitives
        on_networks = sum(not isinstance(part, Sum | Clausal) for part in parts)
        options = self._domains[self._is_open].sum() * (1 + on_networks)  # roughly, what it costs
        for turn in count():
            patterns, is_valid = self._draft(turn)
            if is_valid:
                return patterns
            solved = stats.get("blocks", 0) + stats.get("windows", 0)
            if options <= _OPTIONS_PER_PART * solved:
                with suppress(GaveUp):
                    conflicts = _CONFLICTS_PER_PART * solved << turn
                    return self._whole(problem, self._run_of(turn), patterns, conflicts)
        return None

    def _draft(self, turn: int) -> tuple[Ints | None, bool]:
        """What blocks and windows come to, and whether that meets every primitive."""
        problem, parts, run = self._problem, self._problem.global_primitives, self._run_of(turn)
        local = problem.with_primitives([part for part in parts if isinstance(part, Clausal)])
        if (patterns := draft(problem, self._domains, partial(self._block, local), run)) is None:
            return None, False
        patterns = steer_to_shares(local, patterns, self._counts, self._in_order, run)
        patterns = meet_goals(problem, patterns, self._window, run, _PATIENCE * (turn + 2))
        return patterns, holds(parts, problem.slots.tiles(patterns))

    def _run_of(self, turn: int) -> Run:
        return self._run.child(seed_of_turn(self._run.seed, turn), stats=self._run.stats)

    def _at_once(self) -> Ints | None:
        """One search of the whole problem. Shares and counts are first tried by windows."""
        problem, run = self._problem, self._run
        if not (self._counts or problem.rules.shares) or self._open_slots < MANY_SLOTS:
            return self._whole(problem, run)
        # A route would be encoded anew for each window, which costs more than all the rest.
        later = [*self._counts, *(p for p in problem.global_primitives if isinstance(p, Route))]
        rest = [part for part, _ in problem.requirements if part not in later]
        relaxed = problem.with_primitives(rest)
        if (patterns := self._whole(relaxed, run)) is None:
            return None
        patterns = steer_to_shares(relaxed, patterns, self._counts, self._in_order, run)
        if holds(later, problem.slots.tiles(patterns)):
            return patterns
        return self._whole(problem, run, patterns)

    def _whole(
        self, problem: Problem, run: Run, first: Ints | None = None, conflicts: int | None = None
    ) -> Ints | None:
        """A level that follows the weights even if the solver left their order."""
        before = run.stats.get("unordered_searches")
        patterns = self._backend.find(problem, self._domains, run, conflicts, first)
        in_order = run.stats.get("unordered_searches") == before
        if patterns is None or in_order or checks_of(problem) or self._open_slots < MANY_SLOTS:
            return patterns
        # A solver's own search leaves blank stretches, so each window is drawn again.
        cells, lns = problem.grid.existing, PlainLns(problem, patterns, [], run)
        redraw = partial(self._in_order, problem, local=False)
        lns.sweep(cells[self._is_open[problem.slots.owner[cells]]], _REDRAWN_RADIUS, redraw, 2)
        return lns.patterns

    def _block(self, problem: Problem, domains: Bools, order: Ints, run: Run) -> Ints | None:
        shuffled = shuffle(problem, domains, np.random.default_rng(run.seed), run)
        order = order[shuffled.patterns.lengths[order] > 1]  # over a hole, some look the same
        candidates = replace(shuffled, order=order, local=True)
        with suppress(GaveUp):
            wanted = Wanted(conflicts=_PART_CONFLICTS)
            for picks in list(self._backend.search(problem, candidates, run, wanted)):
                return candidates.chosen(picks)
        return None

    def _window(
        self, problem: Problem, patterns: Ints, window: Ints, run: Run, local: bool = True
    ) -> Ints | None:
        arguments = problem, self._domains, patterns, window, run, _PART_CONFLICTS
        return self._backend.redraw(*arguments, local=local and self._by_parts)

    def _in_order(
        self, problem: Problem, patterns: Ints, window: Ints, run: Run, local: bool = True
    ) -> Ints | None:
        """`_window`, or None if the solver had to leave the order of the weights."""
        turn = run.child()  # with stats of its own
        drawn = self._window(problem, patterns, window, turn, local)
        if drawn is None or "unordered_searches" in turn.stats:
            return None
        run.tally("windows_redrawn", 1)
        return drawn
