"""Makes a broken level valid while keeping as much of it as local search can."""

from collections.abc import Iterator

import numpy as np

from girih.models.constraints.changes import Changes
from girih.models.constraints.primitives import Predicate
from girih.models.matching import patterns_in
from girih.models.problem import Problem
from girih.solvers.backend import OutOfTime, Run
from girih.solvers.wfc.engine import Search, start_domains
from girih.solvers.wfc.kernels.search import DONE, RESTART
from girih.solvers.wfc.lns import Lns
from girih.solvers.wfc.prepared import Prepared
from girih.util.arrays import Ints

_WORK_PER_SLOT = 2000
_LEAST_WORK = 1_000_000
_WORK_PER_CHANGE = 20_000  # to spend on taking back one more change, for each that there is


def restored(problem: Problem, original: Ints, begin: Ints, run: Run) -> Ints | None:
    """A valid level near `original`, found by starting from `begin`; None if none was found."""
    limit = Changes(original.ravel(), problem.grid.cells)
    prepared = problem.with_constraints([*problem.constraints, limit]).derived(Prepared)
    if (start := start_domains(prepared, run)) is None:
        return None
    patterns = patterns_in(problem, begin)
    word, bit = np.divmod(patterns, 64)
    patterns[(start[np.arange(len(start)), word] >> bit.astype(np.uint64)) & 1 == 0] = -1
    search = Search(prepared, run, start, RESTART, seed=run.seed, keeping=patterns)
    work = max(_WORK_PER_SLOT * len(start), _LEAST_WORK)
    if search.advance(work) != DONE:
        return None
    best = None
    try:
        for level in _ever_nearer(Lns(search, start, gentle=True), limit, work):
            best = level
            run.check_time()
    except OutOfTime:
        if best is None:
            raise
    return best


def _ever_nearer(lns: Lns, limit: Changes, work: int) -> Iterator[Ints]:
    """Valid levels, each with fewer changes than the last."""
    search, changes, stride = lns.search, limit.most + 1, 1
    checks = [part for part in search.prepared.unpropagated if isinstance(part, Predicate)]
    while changes:
        if lns.advance(work):
            level = search.level()
            if any(any(check.faults(level.ravel())) for check in checks):
                return  # mending knows nothing of a user's own checks
            yield level
            changes = len(limit.changed(level.ravel()))
            stride = changes // 8 + 1
        elif stride == 1:
            return
        else:
            stride = 1
        lns.limit_changes(changes - stride)
        work = _LEAST_WORK // 4 + _WORK_PER_CHANGE * changes
