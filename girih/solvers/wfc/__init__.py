"""The native backend: Wave Function Collapse, with local repair and complete backtracking."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from girih.models.problem import Problem
from girih.solvers.backend import Backend, Run
from girih.solvers.jit.bits import Words, pack, unpack
from girih.solvers.wfc.engine import COUNTED, Consistency, Order, start_domains
from girih.solvers.wfc.portfolio import Portfolio
from girih.solvers.wfc.prepared import Prepared
from girih.util.arrays import Bools, Ints


class Wfc(Backend):
    name = "wfc"
    options: ClassVar[Mapping[str, Any]] = {
        "propagator": Consistency,
        "order": Order,
        "local_repair": bool,
        "match_frequencies": bool,
    }

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        portfolio = new_portfolio(problem, run, **options)
        while portfolio is not None and not portfolio.run_round():
            pass
        return None if portfolio is None else portfolio.level

    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        if (portfolio := new_portfolio(problem, run, **options)) is None:
            return
        if not problem.slots.outlines.all():
            portfolio.start = _one_of_each_look(problem, portfolio.start)
        yield from portfolio.levels(portfolio.complete_search(), np.inf)


def new_portfolio(problem: Problem, run: Run, **options: Any) -> Portfolio | None:
    """None if propagation alone proves that there is no level."""
    prepared = problem.derived(Prepared)
    run.stats.update(dict.fromkeys(COUNTED, 0))
    start = start_domains(prepared, run)
    return None if start is None else Portfolio(prepared, run, start, **options)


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
