"""The backend on python-constraint: a plain reference, for small grids."""

from collections.abc import Iterable

import numpy as np

from girih.encodings.candidates import Candidates
from girih.encodings.csp import Variables
from girih.models.constraints.primitives import Clausal, Primitive, SolverProgram, Sum, holds
from girih.models.problem import Problem
from girih.models.slots import Slots
from girih.solvers.backend import Run
from girih.solvers.exact.base import ExactBackend, encodable
from girih.solvers.exact.searcher import GaveUp, Picks, Wanted
from girih.solvers.worker import Offer


class Csp(ExactBackend):
    name = "csp"
    bytes_per_literal = 200

    def takes(self, primitive: Primitive) -> bool:
        return not isinstance(primitive, SolverProgram)

    def search(self, problem: Problem, candidates: Candidates, run: Run, wanted: Wanted) -> Picks:
        task = problem.slots, candidates, encodable(problem), wanted.conflicts
        return self.in_worker(_search, run, *task)


def _search(
    offer: Offer,
    slots: Slots,
    candidates: Candidates,
    primitives: list[Primitive],
    conflicts: int | None,
) -> None:
    """A solution that fails on a whole level counts as a conflict."""
    variables = Variables(slots, candidates, primitives)
    if variables.refuted:
        return
    whole = [part for part in primitives if not isinstance(part, Sum | Clausal)]
    rows = candidates.patterns.lists()
    ranks = [
        {pattern: rank for rank, pattern in enumerate(rows[slot])} for slot in candidates.order
    ]
    solutions: Iterable[dict[int, int]] = variables.problem.getSolutionIter() if ranks else [{}]
    for tried, solution in enumerate(solutions):
        if tried == conflicts:
            raise GaveUp
        picks = np.array([rank[solution[number]] for number, rank in enumerate(ranks)], np.intp)
        if holds(whole, slots.tiles(candidates.chosen(picks))) and not offer(picks):
            return
