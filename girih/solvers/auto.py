"""The default backend: native search first, and an exact solver for what that cannot settle."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from girih.errors import Unsupported
from girih.models.problem import Problem
from girih.solvers import backend_named
from girih.solvers.backend import Backend, OutOfTime, Run
from girih.solvers.exact.neighbourhoods import around, opened
from girih.solvers.wfc import Wfc, new_portfolio, prune
from girih.solvers.wfc.portfolio import Portfolio
from girih.solvers.wfc.prepared import Prepared
from girih.util.arrays import Bools, Ints

# An exact solver is called once the native searches have worked about as long as it will take
# to start. So neither side can cost much more than the other would have alone.
_WORK_TO_START = 8_000_000
_WORK_PER_OPTION = 200
_WORK_PER_CONFLICT = 1_000
_MOST_OPTIONS = 400_000  # patterns left in all slots; clingo takes about 1 GB for so many
_MOST_FAULTS = 8
_SOFT_OPTIONS = {"sweeps", "temperature", "start", "threads"}


class Auto(Wfc):
    name = "auto"

    def choose(self, problem: Problem, options: Mapping[str, Any]) -> Backend:
        """A soft problem goes to a soft backend, and an option to the backend that has it."""
        if "rules" in options:
            return backend_named("asp")
        if options.get("optimize"):
            return backend_named("cpsat")
        if options.keys() & _SOFT_OPTIONS:
            return backend_named("gibbs")
        soft = problem.is_soft and not problem.rules.overlapping and not options
        return backend_named("gibbs") if soft else self

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        if (portfolio := new_portfolio(problem, run, **options)) is None:
            return None
        while not portfolio.run_round():
            if portfolio.spent < _WORK_TO_START or len(problem.slots) > _MOST_OPTIONS:
                continue
            from girih.solvers.exact.base import GaveUp

            if (domains := prune(problem, run)) is None:
                return None
            with suppress(GaveUp):
                if (level := _fill_windows(problem, portfolio, domains)) is not None:
                    return level
            if _is_worth_it(portfolio, domains):
                with suppress(GaveUp):
                    return _fill(problem, portfolio, domains, "the whole level")
        return portfolio.level

    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        if options or not problem.derived(Prepared).needs_lns:
            return super().levels(problem, run, **options)
        return backend_named("asp").levels(problem, run)


def _fill_windows(problem: Problem, portfolio: Portfolio, domains: Bools) -> Ints | None:
    """Solve exactly round the last few faults that mending has left, with all else as it is."""
    if portfolio.stuck is None:
        return None
    patterns, slots = portfolio.stuck.search.wave.patterns, problem.slots
    level = slots.tiles(patterns).ravel()
    found = (fault for part in problem.global_primitives for fault in part.faults(level))
    faults = [fault.cells for fault in islice(found, _MOST_FAULTS + 1) if len(fault.cells)]
    if not 0 < len(faults) <= _MOST_FAULTS:
        return None
    random = np.random.default_rng([portfolio.run.seed, portfolio.rounds])
    centres = np.concatenate([random.permutation(cells)[:2] for cells in faults])
    narrowed = opened(patterns, domains, around(slots, slots.owner[centres], 4 + portfolio.rounds))
    return (
        _fill(problem, portfolio, narrowed, "windows")
        if _is_worth_it(portfolio, narrowed)
        else None
    )


def _is_worth_it(portfolio: Portfolio, domains: Bools) -> bool:
    return bool(
        np.count_nonzero(domains) <= min(portfolio.spent // _WORK_PER_OPTION, _MOST_OPTIONS)
    )


def _fill(problem: Problem, portfolio: Portfolio, domains: Bools, what: str) -> Ints | None:
    portfolio.run.note(f"asp on {what}")
    turn = portfolio.run.child(portfolio.run.seed + portfolio.rounds, stats=portfolio.run.stats)
    solver: Any = backend_named("asp")
    conflicts = portfolio.spent // _WORK_PER_CONFLICT
    try:
        patterns = solver.fill(problem, domains, turn, conflicts=conflicts)
    except Unsupported:  # out of memory; going on would give another level than a larger machine
        raise OutOfTime from None
    return None if patterns is None else problem.slots.tiles(patterns)
