"""The default backend: native search first, and an exact solver for what that cannot settle."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from girih.errors import Unsupported
from girih.models.arrays import Bools, Ints
from girih.models.problem import Problem
from girih.solvers import backend_named
from girih.solvers.backend import Backend, OutOfTime, Run
from girih.solvers.wfc import Wfc, new_ladder, prune
from girih.solvers.wfc.ladder import Ladder
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.windows import around, opened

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
        if (ladder := new_ladder(problem, run, **options)) is None:
            return None
        while not ladder.climb():
            if ladder.spent < _WORK_TO_START or len(problem.slots) > _MOST_OPTIONS:
                continue
            from girih.solvers.exact import GaveUp

            if (domains := prune(problem, run)) is None:
                return None
            with suppress(GaveUp):
                if (level := _fill_windows(problem, ladder, domains)) is not None:
                    return level
            if _is_worth_it(ladder, domains):
                with suppress(GaveUp):
                    return _fill(problem, ladder, domains, "the whole level")
        return ladder.level

    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        if options or not problem.derived(Prepared).mendable:
            return super().levels(problem, run, **options)
        return backend_named("asp").levels(problem, run)


def _fill_windows(problem: Problem, ladder: Ladder, domains: Bools) -> Ints | None:
    """Solve exactly round the last few faults that mending has left, with all else as it is."""
    if ladder.stuck is None:
        return None
    patterns, slots = ladder.stuck.search.wave.patterns, problem.slots
    level = slots.tiles(patterns).ravel()
    found = (fault for part in problem.global_primitives for fault in part.faults(level))
    faults = [fault.cells for fault in islice(found, _MOST_FAULTS + 1) if len(fault.cells)]
    if not 0 < len(faults) <= _MOST_FAULTS:
        return None
    random = np.random.default_rng([ladder.run.seed, ladder.rounds])
    centres = np.concatenate([random.permutation(cells)[:2] for cells in faults])
    narrowed = opened(patterns, domains, around(slots, slots.owner[centres], 4 + ladder.rounds))
    return _fill(problem, ladder, narrowed, "windows") if _is_worth_it(ladder, narrowed) else None


def _is_worth_it(ladder: Ladder, domains: Bools) -> bool:
    return bool(np.count_nonzero(domains) <= min(ladder.spent // _WORK_PER_OPTION, _MOST_OPTIONS))


def _fill(problem: Problem, ladder: Ladder, domains: Bools, what: str) -> Ints | None:
    ladder.run.note(f"asp on {what}")
    turn = replace(ladder.run, seed=(ladder.run.seed + ladder.rounds) % 2**64)
    solver: Any = backend_named("asp")
    conflicts = ladder.spent // _WORK_PER_CONFLICT
    try:
        patterns = solver.fill(problem, domains, turn, conflicts=conflicts)
    except Unsupported:  # out of memory; going on would give another level than a larger machine
        raise OutOfTime from None
    return None if patterns is None else problem.slots.tiles(patterns)
