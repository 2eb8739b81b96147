"""The default backend: the native search and clingo, with equal work for each until one is done."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from girih.errors import Unsupported
from girih.models.constraints.primitives import Primitive
from girih.models.problem import Problem
from girih.solvers import backend_named
from girih.solvers.backend import Backend, Run
from girih.solvers.lns import PlainLns
from girih.solvers.options import SamplerOptions
from girih.solvers.wfc import Wfc, is_map, new_portfolio
from girih.solvers.wfc.portfolio import Portfolio
from girih.solvers.wfc.prepared import Prepared
from girih.util.arrays import Ints

_WORK_TO_START = 8_000_000  # what starting clingo's process costs
_WINDOW_SHARE = 0.25  # of the native search's work, that clingo may add on its last few faults
_MOST_FAULTS = 8


class Auto(Wfc):
    name = "auto"

    def takes(self, primitive: Primitive) -> bool:
        return True

    def choose(self, problem: Problem, options: Mapping[str, Any]) -> Backend:
        """A soft problem goes to a soft backend, and an option to the backend that has it."""
        named = options.keys() - {"threads"}  # many have that
        if is_map(problem) and not named:
            return self
        if problem.has_program:
            return backend_named("asp")
        if options.get("optimize"):
            return backend_named("cpsat")
        if named:
            soft = not named.isdisjoint(SamplerOptions.__struct_fields__)
        else:
            # Scores are weights to the native search, which is far quicker at counts and routes.
            soft = bool(problem.potentials.pairs) if problem.global_primitives else problem.is_soft
            soft = soft and not problem.rules.overlapping
        return backend_named("gibbs") if soft else self

    def search(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        if problem.has_program:
            return backend_named("asp").solve(problem, run)
        if (portfolio := new_portfolio(problem, run, **options)) is None:
            return None
        race = _Race(portfolio)
        if race.settles_within(_WORK_TO_START):
            return portfolio.level
        from girih.solvers.worker import WorkerDied

        run.note("asp on the whole level")
        exact = replace(run.child(stats=run.stats), on_work=race.keep_up)
        with suppress(_Settled):
            with suppress(Unsupported, WorkerDied):  # it does not fit in memory
                return backend_named("asp").solve(problem, exact)
            race.keep_up(math.inf)
        return portfolio.level

    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        if not problem.has_program and (options or not problem.derived(Prepared).needs_lns):
            return super().levels(problem, run, **options)
        from girih.solvers.exact.asp import Asp

        return Asp().levels(problem, run)


class _Settled(Exception):
    """The native search has the answer."""


class _Race:
    """Clingo announces each step before it takes it, and the native search goes first.

    Both are counts of work, so the winner does not depend on the clock.
    """

    def __init__(self, portfolio: Portfolio) -> None:
        self._portfolio = portfolio
        self._on_whole = self._on_windows = 0.0  # clingo's work

    def keep_up(self, work: float) -> None:
        if self.settles_within(work):
            raise _Settled

    def settles_within(self, work: float) -> bool:
        portfolio = self._portfolio
        self._on_whole += work
        while portfolio.spent + self._on_windows < self._on_whole:
            if portfolio.run_round() or self._solves_windows():
                return True
        return False

    def _solves_windows(self) -> bool:
        """Solve exactly round the last few faults of a draft, with all else as it is."""
        portfolio, problem = self._portfolio, self._portfolio.prepared.problem
        if portfolio.unfinished is None or portfolio.spent < _WORK_TO_START:
            return False
        from girih.solvers.exact.asp import Asp
        from girih.solvers.exact.searcher import GaveUp
        from girih.solvers.worker import WorkerDied

        def on_work(work: float) -> None:
            if self._on_windows + work > _WINDOW_SHARE * portfolio.spent:
                raise GaveUp
            self._on_windows += work

        run = replace(portfolio.run.child(portfolio.run.seed + portfolio.rounds), on_work=on_work)
        lns = PlainLns(problem, portfolio.unfinished, problem.global_primitives, run)
        faults = [lns.random.permutation(cells)[:2] for _, cells in lns.faults if len(cells)]
        if not 0 < len(faults) <= _MOST_FAULTS:
            return False
        portfolio.run.note("asp on windows")
        window = lns.window(np.concatenate(faults), 4 + portfolio.rounds)
        with suppress(GaveUp, Unsupported, WorkerDied):
            lns.attempt(window, partial(Asp().redraw, problem, Asp().domains(problem, run)))
        portfolio.level = None if lns.faults else lns.level
        return not lns.faults
