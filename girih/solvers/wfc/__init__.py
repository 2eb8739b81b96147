"""The native backend: Wave Function Collapse, with local repair and complete backtracking."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from girih.models.arrays import Bools, Ints
from girih.models.problem import Problem
from girih.solvers.backend import Backend, Run
from girih.solvers.native.bits import Words, pack, unpack
from girih.solvers.wfc.engine import COUNTED, Order, Propagator, start_domains
from girih.solvers.wfc.ladder import Ladder
from girih.solvers.wfc.prepared import Prepared


class Wfc(Backend):
    name = "wfc"
    options: ClassVar[Mapping[str, Any]] = {
        "propagator": Propagator,
        "order": Order,
        "local_repair": bool,
        "match_frequencies": bool,
    }

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        ladder = new_ladder(problem, run, **options)
        while ladder is not None and not ladder.climb():
            pass
        return None if ladder is None else ladder.level

    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        if (ladder := new_ladder(problem, run, **options)) is None:
            return
        if not problem.slots.outlines.all():
            ladder.start = _one_of_each_look(problem, ladder.start)
        yield from ladder.levels(ladder.complete_search(), np.inf)


def new_ladder(problem: Problem, run: Run, **options: Any) -> Ladder | None:
    """None if propagation alone proves that there is no level."""
    prepared = problem.derived(Prepared)
    run.stats.update(dict.fromkeys(COUNTED, 0))
    start = start_domains(prepared, run)
    return None if start is None else Ladder(prepared, run, start, **options)


def prune(problem: Problem, run: Run) -> Bools | None:
    """`[slot, pattern]`: what propagation leaves; None if it proves that there is no level."""
    start = start_domains(problem.derived(Prepared), run)
    return None if start is None else unpack(start, len(problem.rules.patterns))


def _one_of_each_look(problem: Problem, start: Words) -> Words:
    domains = unpack(start, len(problem.rules.patterns))
    slots, patterns = np.nonzero(domains)
    kept = problem.slots.first_of_each_look(slots, patterns)
    domains[:] = False
    domains[slots[kept], patterns[kept]] = True
    return pack(domains)
