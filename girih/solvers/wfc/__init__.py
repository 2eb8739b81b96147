"""The native backend: Wave Function Collapse, with local restarts and complete backtracking."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from girih.models.locality import is_large_and_even
from girih.models.problem import Problem
from girih.solvers.backend import Backend, Refill, Run
from girih.solvers.jit.bits import pack, unpack
from girih.solvers.jit.decorators import expecting
from girih.solvers.options import WfcOptions
from girih.solvers.wfc.engine import COUNTED, Search, start_domains
from girih.solvers.wfc.kernels.search import RESTART
from girih.solvers.wfc.lns import Lns
from girih.solvers.wfc.lns.loop import improve
from girih.solvers.wfc.portfolio import Portfolio
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.refill import SEARCH_WORK, Answer, Pins, Refills
from girih.solvers.wfc.side_view import upright
from girih.util.arrays import Bools, Ints

__all__ = ["SEARCH_WORK", "Answer", "Pins", "Refills", "Wfc", "prune", "solve_within"]

_UPRIGHT_ROUNDS = 3


class Wfc(Backend):
    name = "wfc"
    Options = WfcOptions
    is_native = True

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        threads = options.pop("threads", None)  # unlike the others, it changes no level
        if not options and any(one.kind == "progression" for one in problem.constraints):
            from girih.solvers.objects.locks.tiles import solve_locks

            if (fitted := solve_locks(problem, run)) is not None:
                return fitted
        if is_map(problem) and not options:
            from girih.solvers.maps import solve_map

            return solve_map(problem, run, lambda: self.search(problem, run))
        if is_large_and_even(problem):
            from girih.solvers.wfc.large import solve_in_blocks

            level = solve_in_blocks(problem, run, WfcOptions(threads=threads, **options))
        else:
            level = None if options else solve_upright(problem, run)
        return self.search(problem, run, **options) if level is None else level

    def search(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        """The complete search, which draws by weights alone."""
        portfolio = new_portfolio(problem, run, **options)
        while portfolio is not None and not portfolio.run_round():
            pass
        return None if portfolio is None else portfolio.level

    def has_level(self, problem: Problem, run: Run) -> bool:
        return self.search(problem, run) is not None

    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        if (portfolio := new_portfolio(problem, run, **options)) is None:
            return
        if not problem.slots.outlines.all():
            domains = unpack(portfolio.start, len(problem.rules.patterns))
            portfolio.start = pack(problem.slots.one_of_each_look(domains))
        yield from portfolio.levels(portfolio.complete_search(), np.inf)

    def refill(self, problem: Problem, free: Bools, run: Run, **options: Any) -> Refill:
        from girih.solvers.wfc.blocks import BlockRefill

        return BlockRefill(problem, free, run, WfcOptions(**options))


def is_map(problem: Problem) -> bool:
    """Whether its levels are annealed toward the examples. A graph has no patches to copy."""
    return problem.rules.is_map and problem.grid.graph is None


def solve_upright(problem: Problem, run: Run) -> Ints | None:
    """A level of a side view that has things as high as the examples do, if one is soon found."""
    if (stricter := problem.derived(upright)) is None or problem.has_program:
        return None
    run.note("heights of the examples")
    return solve_within(stricter, run, _UPRIGHT_ROUNDS)[0]


def solve_within(problem: Problem, run: Run, rounds: int) -> tuple[Ints | None, bool]:
    """A level, and whether it is proved that there is none. Work ends it, not the clock."""
    if (portfolio := new_portfolio(problem, run)) is None:
        return None, True
    while portfolio.rounds < rounds and not portfolio.run_round():
        pass
    return portfolio.level, portfolio.refuted


def new_portfolio(problem: Problem, run: Run, **options: Any) -> Portfolio | None:
    """None if propagation alone proves that there is no level."""
    prepared = problem.derived(Prepared)
    run.stats.update(dict.fromkeys(COUNTED, 0))
    if prepared.needs_lns and prepared.start is None:
        with expecting(improve, partial(_rehearse_lns, prepared)):
            start_domains(prepared, run)
    start = start_domains(prepared, run)
    return None if start is None else Portfolio(prepared, run, start, WfcOptions(**options))


def _rehearse_lns(prepared: Prepared, run: Run) -> None:
    start = prepared.first_domains()
    Lns(Search(prepared, run, start, RESTART, keeping=np.zeros(len(start), int)), start).advance()


def prune(problem: Problem, run: Run) -> Bools | None:
    """`[slot, pattern]`: what propagation leaves; None if it proves that there is no level."""
    start = start_domains(problem.derived(Prepared), run)
    return None if start is None else unpack(start, len(problem.rules.patterns))
